//! What users of other libraries keep asking for.

use arborway::prelude::*;
use arborway::testing::{FRAME, Trial};
use arborway::{Mailbox, SendError};

use crate::scene::*;

#[test]
fn finally_runs_however_the_child_ends() {
    let tidy = |child: Branch| scene(child.finally(succeeds("tidy", 2)));
    tidy(succeeds("a", 1)).expect("a@0..1, tidy@1..3 => ok@3");
    tidy(fails("a", 1)).expect("a@0..1, tidy@1..3 => failed@3");
    tidy(ends("a", 1, Halt::Error)).expect("a@0..1, tidy@1..3 => error@3");
    tidy(long("a")).stop(1).expect("a@0..1!, tidy@1..3 => stopped@3");
}

#[test]
fn on_stop_runs_only_after_a_stop() {
    let root = || succeeds("a", 3).on_stop(async |cx: Cx<u32>| cx.wait(FRAME * 2).await);
    scene(root()).expect("a@0..3 => ok@3");
    scene(root()).stop(1).expect("a@0..1!, cleanup@1..3 => stopped@3");
}

#[test]
fn a_utility_selector_re_scores_with_hysteresis() {
    let root =
        || utility(|_: &u32, _| [2.0, 2.0, frame() as f32], ["eat", "drink", "flee"].map(long));
    scene(root()).expect("eat@0..");
    scene(root().every(FRAME)).expect("eat@0..3!, flee@3..");
    scene(root().every(FRAME).margin(4.0)).expect("eat@0..7!, flee@7..");
}

#[test]
fn a_random_selector_follows_its_weights() {
    let pick = random_selector(["rare", "never", "common"].map(|name| succeeds(name, 0)));
    let picked = Trial::new(forever(pick.weights([1.0, 0.0, 3.0])), 0).ticks(1000).ran();
    let times = |name| picked.iter().filter(|&other| other == name).count();
    assert!((200..300).contains(&times("rare")) && times("rare") + times("common") == 1000);
}

#[test]
fn an_uninterruptible_branch_finishes_within_the_grace_period() {
    let swing = || sequence([succeeds("wind up", 3), succeeds("hit", 2)]).uninterruptible();
    scene(swing()).stop(1).expect("wind up@0..3, hit@3..5 => stopped@5");
    scene(swing().grace(FRAME * 3)).stop(1).expect("wind up@0..3, hit@3..4! => stopped@4");
}

#[test]
fn messages_wake_one_agent_or_many_and_mailboxes_are_bounded() {
    const NOISE: Topic<u32> = Topic::new("noise");
    let tree = Tree::new(
        "listener",
        forever(on_event(&NOISE, |heard: &mut u32, _, loudness| *heard += loudness)),
    );
    let mut stage = Stage::new();
    let ids = [0; 3].map(|agent| stage.spawn(&tree, agent));
    stage.tick(&mut (), FRAME);
    stage.send(ids[0], &NOISE, 1).unwrap();
    assert_eq!(stage.broadcast(&NOISE, &10, |id, _| id != ids[0]), 2);
    stage.tick(&mut (), FRAME);
    assert_eq!(ids.map(|id| stage.agent(id).copied()), [1, 10, 10].map(Some));

    (0..Mailbox::CAPACITY).for_each(|_| stage.send(ids[0], &NOISE, 0).unwrap());
    assert_eq!(stage.send(ids[0], &NOISE, 7), Err(SendError::Full(7)));
}

#[test]
fn on_error_catches_errors_alone() {
    let careful = |child: Branch| scene(child.on_error(succeeds("recover", 1)));
    careful(ends("a", 1, Halt::Error)).expect("a@0..1, recover@1..2 => ok@2");
    careful(fails("a", 1)).expect("a@0..1 => failed@1");
}

#[test]
fn only_so_many_agents_are_in_a_limited_branch_at_once() {
    let (mut stage, tree) = (Stage::new(), Tree::new("wolf", wait(FRAME * 2).limit(&Pool::new(2))));
    (0..5).for_each(|wolf| _ = stage.spawn(&tree, wolf));
    let mut done = Vec::new();
    for frame in 0..9 {
        stage.tick(&mut (), FRAME);
        done.extend(stage.drain_exits().map(|(_, exit)| (exit.agent, frame)));
    }
    assert_eq!(done, [(0, 2), (1, 2), (2, 4), (3, 4), (4, 6)]);
}
