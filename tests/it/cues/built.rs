//! Cues that nodes are built with.

use std::collections::BTreeSet;
use std::sync::Arc;

use arborway::testing::stand_in;
use arborway::xml::{Loader, Registry};
use arborway::{BuildProblem, ShardedStage};

use super::*;

#[test]
fn a_cue_is_shown_while_its_node_runs() {
    let day = sequence((frames(2).cue(&POSE, Walk), frames(3), frames(1).cue(&POSE, Rest)));
    assert_eq!(story(day, 9), "0: Walk 0..2, 2:, 5: Rest 5..6, 6:");
}

#[test]
fn ten_looped_swings_are_ten_changes_and_ten_runs() {
    let mut client = Client::of(forever(frames(10).cue(&POSE, Swing)));
    let runs: BTreeSet<_> = (0..100).map(|_| client.play(1).shown[0].run).collect();
    assert_eq!((runs.len(), client.told.len()), (10, 10));
}

#[test]
fn a_cue_has_what_a_cast_bar_needs() {
    let mut client = Client::of(frames(4).cue(&POSE, Raise));
    let cue = client.play(2).shown[0];
    let at = |frame: u32| cue.progress(FRAME * frame).unwrap();
    assert_eq!([at(0), at(2), at(5), at(9)], [0.0, 0.25, 1.0, 1.0]);
    assert_eq!(postcard::from_bytes(&postcard::to_stdvec(&cue).unwrap()), Ok(cue));
}

#[test]
fn cues_come_parents_first_and_by_key() {
    const LOUD: CueKey<bool> = CueKey::new("loud");
    let arms = join((idle().cue(&POSE, Raise).cue(&LOUD, true), idle().cue(&POSE, Swing)));
    let mut client = Client::of(arms.cue(&POSE, Walk));
    assert_eq!(client.play(1).story(), "0: Walk 0.. Raise 0.. Swing 0..");
    assert_eq!(client.shown.iter().map(|cue| cue.run).collect::<BTreeSet<_>>().len(), 3);
    assert_eq!(client.stage.cues(client.id, &LOUD).len(), 1);
    assert_eq!(client.stage.cues(client.id, &CueKey::<u8>::new("pose")), []);
}

#[test]
fn an_end_is_given_only_when_nothing_else_can_take_time() {
    let ends = |node: Boxed<()>| story(node.cue(&POSE, Swing), 5).replace("Swing 0..", "");
    let hit = || effect("hit", |_: &mut (), _| {});
    let cases = [
        (sequence((hit(), frames(3), hit())).boxed(), "0: 3, 3:"),
        (sequence((frames(1), frames(2))).boxed(), "0: , 1: 3, 3:"),
        (frames(3).invert().cooldown(FRAME).boxed(), "0: 3, 3:"),
        (frames(9).timeout(FRAME * 3).boxed(), "0: 3, 3:"),
        (idle().timeout(FRAME * 3).boxed(), "0: , 3:"),
        (frames(1).at_least(FRAME * 3).boxed(), "0: 3, 3:"),
        (hit().at_least(FRAME * 3).boxed(), "0: 3, 3:"),
        (frames(1).repeat(3).boxed(), "0: , 3:"),
        (frames(1).finally(frames(2)).boxed(), "0: , 1: 3, 3:"),
        (frames(3).finally(hit()).boxed(), "0: 3, 3:"),
        (join((frames(1), frames(3))).boxed(), "0: , 3:"),
        (wait(Duration::MAX).boxed(), "0: "),
        (routine("r", async |r: Routine<()>| r.wait(FRAME * 3).await).boxed(), "0: 3, 3:"),
        (
            routine("deaf", async |r: Routine<()>| r.wait(Duration::MAX).await)
                .timeout(FRAME * 3)
                .boxed(),
            "0: , 3:",
        ),
        (action("a", |cx: Cx<()>| cx.wait_named("w", FRAME * 3)).boxed(), "0: 3, 3:"),
    ];
    for (place, (node, expected)) in cases.into_iter().enumerate() {
        assert_eq!(ends(node), expected, "case {place}");
    }
}

#[test]
fn a_branch_that_is_tried_and_fails_at_once_is_no_change() {
    let attack = sequence((fail(), frames(9))).cue(&POSE, Swing);
    assert_eq!(story(forever(selector((attack, succeed()))), 5), "");
}

#[test]
fn a_cue_lasts_through_a_wind_down_and_ends_however_its_node_does() {
    type Order = fn(&mut Stage<()>, AgentId);
    let orders: [(Order, _); 6] = [
        (|stage, id| stage.request_stop(id).unwrap(), 4),
        (|stage, id| stage.force_stop(id).unwrap(), 2),
        (|stage, id| stage.suspend(id).unwrap(), 2),
        (|stage, id| stage.switch_tree(id, &Tree::new("other", idle())).unwrap(), 4),
        (|stage, id| stage.node(id, "cast").unwrap().end(Ok(())).unwrap(), 2),
        (|stage, id| stage.node(id, "idle").unwrap().mirror_start().unwrap(), 2),
    ];
    for (order, end) in orders {
        let cast = stand_in("cast").never_ends().cleanup(2).cue(&POSE, Raise);
        let mut client = Client::of(sequence((cast, idle())));
        let id = client.play(2).id;
        order(&mut client.stage, id);
        assert_eq!(client.play(4).story(), format!("0: Raise 0.., {end}:"));
    }
}

#[test]
fn a_change_in_a_flush_is_told_with_the_next_tick() {
    let mut client = Client::of(idle().cue(&POSE, Rest));
    let id = client.play(2).id;
    client.stage.force_stop(id).unwrap();
    client.stage.flush(&mut ());
    assert_eq!(client.play(2).story(), "0: Rest 0.., 2:");
}

#[test]
fn a_pause_holds_the_bar_and_keeps_the_run() {
    let mut client = Client::of(frames(5).cue(&POSE, Raise));
    let (id, run) = (client.play(2).id, client.shown[0].run);
    client.stage.pause(id).unwrap();
    client.play(3).migrate().stage.resume(id).unwrap();
    assert_eq!(client.play(1).shown[0].run, run);
    assert_eq!(client.play(5).story(), "0: Raise 0..5, 2: Raise 0.., 5: Raise 3..8, 8:");
}

#[test]
fn a_cue_that_nobody_could_see_is_refused() {
    let problem = |node: Boxed<()>| Tree::try_new("npc", node).unwrap_err().problem;
    let hit = effect("hit", |_: &mut (), _| {});
    assert_eq!(problem(hit.cue(&POSE, Swing).boxed()), BuildProblem::CueNeverShown);
    let in_a_test = guard(frames(1).cue(&POSE, Rest), idle());
    assert_eq!(problem(in_a_test.boxed()), BuildProblem::CueNeverShown);

    let too_deep = (0..200).fold(serde_json::Value::Null, |inner, _| vec![inner].into());
    let unencodable = idle().cue(&CueKey::new("deep"), too_deep);
    assert!(matches!(problem(unencodable.boxed()), BuildProblem::CueValue(_)));
}

#[test]
fn a_file_sets_cues_and_a_wrong_value_is_refused_at_load() {
    let load = |value: &str| {
        let file = format!(
            r#"<root BTCPP_format="4"><BehaviorTree>
                 <Pose value="{value}"><Sleep msec="{}" _post="done := true"/></Pose>
               </BehaviorTree></root>"#,
            FRAME.as_millis() * 3,
        );
        Loader::new(Registry::<()>::new().cue("Pose", &POSE)).load_str("npc.xml", &file)
    };
    assert_eq!(story(load("Rest").unwrap().tree.subtree(), 5), "0: Rest 0..3, 3:");
    assert!(load("Rset").unwrap_err().to_string().contains("Rset"));
    assert!(load("{pose}").unwrap_err().to_string().contains("cannot be a key"));
    assert!(
        Registry::<()>::new().cue("Pose", &POSE).palette().contains(r#"<Decorator ID="Pose">"#)
    );
}

#[test]
fn shards_give_the_changes_of_all() {
    let (mut stage, world) = (ShardedStage::<u32, ()>::new(3), Arc::new(()));
    let tree = Tree::new("npc", forever(wait_with(|n: &u32, _| FRAME * *n).cue(&POSE, Swing)));
    let ids = [2, 3, 2, 3].map(|length| stage.spawn(&tree, length));
    (0..3).for_each(|_| _ = stage.tick(&world, FRAME));
    assert_eq!(stage.cue_changes().collect::<Vec<_>>(), [ids[0], ids[2]]);
    assert_eq!(describe(&stage.cues(ids[1], &POSE)), "Swing 0..3");
}
