//! Stories that span restores, zones and trees.

use arborway::history::Recorder;
use arborway::migration::{Border, Zone};
use arborway::prelude::*;

use super::{Game, stays, told};
use crate::support::{A, FRAME};

fn errand() -> Tree<u32> {
    Tree::new("npc", sequence((wait(FRAME * 5).named("walk"), stays("knock"))))
}

#[test]
fn a_story_goes_on_after_a_hand_over() {
    let mut game = Game::of(&errand(), Recorder::new(1 << 20));
    let snapshot = game.tick(3).stage.snapshot().unwrap();
    game.stage.suspend_all();
    game.stage.flush(&mut ());
    game.stage = Stage::restore(&snapshot, [&errand()]).unwrap();
    game.stage.set_recorder(game.recorder.clone());
    game.tick(3).assert_told(
        0,
        &[
            "0 spawned on tree `npc`",
            "0 walk started",
            "2 left the stage: it was suspended, to live on elsewhere",
            "2 was restored here, on tree `npc`",
            "2 walk is running",
            "5 walk succeeded",
            "5 knock started",
        ],
    );
}

#[test]
fn lost_frames_stay_in_the_story_and_the_old_stage_is_no_longer_heard() {
    let mut game = Game::of(&errand(), Recorder::new(1 << 20));
    let snapshot = game.tick(3).stage.snapshot().unwrap();
    game.tick(10);
    let board = game.stage.board(game.id).unwrap();
    let restored = Stage::restore(&snapshot, [&errand()]).unwrap();
    let mut old = std::mem::replace(&mut game.stage, restored);
    game.stage.set_recorder(game.recorder.clone());
    board.set(&A, true);
    old.force_stop_all();
    old.tick(&mut (), FRAME);
    assert!(old.recorder().is_none());
    game.tick(3).assert_told(
        1,
        &[
            "5 walk succeeded",
            "5 knock started",
            "2 (what was told from frame 3 on was undone by a restore)",
            "2 was restored here, on tree `npc`",
            "2 walk is running",
            "5 walk succeeded",
            "5 knock started",
        ],
    );
}

#[test]
fn another_world_s_agent_of_the_same_id_has_a_story_of_its_own() {
    let recorder = Recorder::new(1 << 20);
    Game::of(&errand(), recorder.clone()).tick(9);
    let expected = ["0 spawned on tree `other`", "0 sit started"];
    Game::of(&Tree::new("other", stays("sit")), recorder).tick(1).assert_told(0, &expected);
}

#[test]
fn the_game_s_own_board_is_followed_once_a_restored_one_has_become_it() {
    let mut game = Game::of(&errand(), Recorder::new(1 << 20));
    game.stage.share_board(game.id, &SharedBoard::new("squad")).unwrap();
    let snapshot = game.tick(1).stage.snapshot().unwrap();
    game.stage = Stage::restore(&snapshot, [&errand()]).unwrap();
    game.stage.set_recorder(game.recorder.clone());
    let own = SharedBoard::new("squad");
    game.stage.keep_board(&own);
    game.tick(1);
    own.set(&A, true);
    game.assert_told(1, &["1 key `a` = true on board `squad`"]);
}

#[test]
fn both_zones_tell_of_a_crossing() {
    let (tree, recorder) = (errand(), Recorder::new(1 << 20));
    let (mut west, mut east) = (Game::of(&tree, Recorder::new(1 << 20)), Stage::new());
    east.set_recorder(recorder.clone());
    let zone = |name| Zone::new(name).unwrap();
    let mut out = Border::new(zone("west"), &mut west.stage, [&tree], |_, _, _| {});
    let mut into = Border::new(zone("east"), &mut east, [&tree], |_, _, _| {});
    let lifelong = west.stage.lifelong_id(west.id).unwrap();
    west.tick(2);
    west.stage.send_to_zone([west.id], &zone("east"), &mut ()).unwrap();
    for (_, letter) in out.outgoing(&mut west.stage, &mut ()) {
        into.receive(&letter, &mut east, &mut ()).unwrap();
    }
    west.assert_told(
        1,
        &["1 was sent to zone `east`", "1 left the stage: it was suspended, to live on elsewhere"],
    );
    let history = recorder.history();
    let story = history.story(history.find(&lifelong.to_string()).unwrap()).unwrap();
    assert_eq!(
        told(&story, 0),
        ["0 was restored here, on tree `npc`", "0 walk is running", "0 came from zone `west`"]
    );
}

#[test]
fn parties_that_are_bound_to_a_board_leave_nothing_behind() {
    let (tree, recorder, camp) = (errand(), Recorder::new(1 << 20), SharedBoard::new("camp"));
    let (mut west, mut east, zone) = (Stage::new(), Stage::new(), |name| Zone::new(name).unwrap());
    east.set_recorder(recorder.clone());
    let mut out = Border::new(zone("west"), &mut west, [&tree], |_, _, _| {});
    let own = camp.clone();
    let mut into =
        Border::new(zone("east"), &mut east, [&tree], move |_, _, it| it.bind_board("squad", &own));
    for _ in 0..100 {
        let id = west.spawn(&tree, 0);
        west.share_board(id, &SharedBoard::new("squad")).unwrap();
        west.send_to_zone([id], &zone("east"), &mut ()).unwrap();
        for (_, letter) in out.outgoing(&mut west, &mut ()) {
            into.receive(&letter, &mut east, &mut ()).unwrap();
        }
    }
    east.tick(&mut (), FRAME);
    let before = recorder.used_bytes();
    camp.set(&A, true);
    assert!(recorder.used_bytes() - before < 1000, "{}", recorder.used_bytes() - before);
    for (id, _) in east.agents() {
        let told = told(&recorder.story(id).unwrap(), 0);
        assert_eq!(
            told.iter().filter(|line| line.contains("key `a` = true")).count(),
            1,
            "{told:?}"
        );
    }
}

#[test]
fn edits_and_switches_are_told() {
    let mut game = Game::of(&errand(), Recorder::new(1 << 20));
    let edited = Tree::new("npc", sequence((wait(FRAME * 5).named("walk"), stays("ring"))));
    game.tick(2).stage.replace_tree(&edited);
    game.tick(4);
    game.stage.switch_tree(game.id, &Tree::new("ghost", stays("haunt"))).unwrap();
    game.tick(1).assert_told(
        1,
        &[
            "2 carried on in an edit of tree `npc`",
            "2 walk is running",
            "5 walk succeeded",
            "5 ring started",
            "6 ring was asked to stop: the agent is to run another tree",
            "6 ring stopped",
            "6 switched to tree `ghost`",
            "6 haunt started",
        ],
    );
}

#[test]
fn a_recorder_can_be_turned_on_and_off_while_the_stage_runs() {
    let mut game = Game::of(&errand(), Recorder::new(1 << 20));
    game.stage.set_recorder(None);
    game.recorder = Recorder::new(1 << 20);
    for _ in 0..4 {
        game.tick(2);
        game.stage.set_recorder(game.recorder.clone());
    }
    game.stage.set_recorder(None);
    game.stage.board(game.id).unwrap().set(&A, true);
    game.stage.force_stop_all();
    let expected = [
        "1 recording began, on tree `npc`",
        "1 walk is running",
        "5 walk succeeded",
        "5 knock started",
    ];
    game.tick(1).assert_told(0, &expected);
}
