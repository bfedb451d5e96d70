//! Cues through imports, reloads and stored snapshots. Whole restores are in every `story`.

use super::*;
use crate::saving::golden;

fn boss(opening: Pose) -> Tree<()> {
    let cast = routine("cast", async |r: Routine<()>| {
        r.set_cue(&POSE, Swing)?;
        r.wait(FRAME * 6).await
    });
    Tree::new(
        "npc",
        join((frames(8).cue(&POSE, opening), cast, join((idle(), idle().id("watch"))))),
    )
}

#[test]
fn an_import_is_a_change_and_keeps_the_run_and_the_time_left() {
    let mut old = Client::of(boss(Raise).subtree());
    let id = old.play(3).id;
    let mut new = Stage::new();
    tick(&mut new, 13);
    let snapshot = old.stage.snapshot_of([id]).unwrap();
    let id = Restore::new(&snapshot, [&old.tree]).add_to(&mut new).unwrap()[&id];
    tick(&mut new, 1);
    assert_eq!(new.cue_changes().collect::<Vec<_>>(), [id]);
    assert_eq!(describe(&new.cues(id, &POSE)), "Raise 10..18 Swing 10..16");
    assert!(new.cues(id, &POSE).iter().map(|it| it.run).eq(old.shown.iter().map(|it| it.run)));
}

#[test]
fn a_reload_shows_the_edited_value_in_the_same_run() {
    let mut client = Client::of(boss(Raise).subtree());
    client.play(2).stage.replace_tree(&boss(Rest));
    let told = client.play(2).story();
    assert_eq!(told, "0: Raise 0..8 Swing 0..6, 2: Rest 0..8 Swing 0..6");
}

#[test]
fn an_agent_that_starts_from_the_top_has_no_cue_left_over() {
    let mut client = Client::of(boss(Raise).subtree());
    let snapshot = client.play(2).stage.snapshot().unwrap();
    let quiet = routine("cast", async |r: Routine<()>| r.wait(FRAME * 6).await);
    let edited = Tree::new("npc", join((quiet,)));
    let restore = Restore::new(&snapshot, [&edited]).restart_misfits(|_, _| {});
    let mut stage = restore.into_stage().unwrap();
    tick(&mut stage, 1);
    assert_eq!(stage.cues(client.id, &POSE), []);
}

#[test]
fn stored_cues_and_a_stored_mirror_start_carry_on() {
    let snapshot = golden::file("v1.cues.snapshot", || {
        let mut client = Client::of(boss(Raise).subtree());
        let id = client.play(2).id;
        client.stage.node(id, "watch").unwrap().mirror_start().unwrap();
        client.stage.snapshot().unwrap()
    });
    assert!(snapshot.to_json().contains(r#""pose": "Swing""#));
    let mut stage = Stage::restore(&snapshot, [&boss(Raise)]).unwrap();
    let id = snapshot.ids().next().unwrap();
    stage.resume(id).unwrap();
    tick(&mut stage, 4);
    assert_eq!(describe(&stage.cues(id, &POSE)), "Raise 0..8 Swing 0..6");
    tick(&mut stage, 1);
    assert_eq!(describe(&stage.cues(id, &POSE)), "Raise 0..8");
}
