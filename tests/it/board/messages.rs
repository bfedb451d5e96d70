//! Messages that wake an agent.

use arborway::prelude::*;
use arborway::testing::FRAME;
use arborway::{Mailbox, SendError};

use crate::scene::*;

const HIT: Topic<u32> = Topic::new("hit");
const CHAT: Topic<u32> = Topic::new("chat");

/// Appends the digit that it is sent to the agent.
fn hear() -> Branch {
    on_event(&HIT, |heard: &mut u32, _, digit| *heard = *heard * 10 + digit).boxed()
}

#[test]
fn messages_wake_the_agent_and_are_read_in_order() {
    let scene = scene(hear().repeat(3)).send(2, &CHAT, 9).send(4, &HIT, 1).send(4, &HIT, 2);
    assert_eq!(scene.send(8, &HIT, 3).expect("hit@0..4, hit@4, hit@5..8 => ok@8").agent, 123);
}

#[test]
fn a_message_that_came_earlier_counts() {
    scene(sequence([succeeds("nap", 3), hear()]))
        .send(1, &HIT, 1)
        .expect("nap@0..3, hit@3 => ok@3");
}

#[test]
fn a_message_pre_empts_a_branch_by_way_of_a_race() {
    let root = sequence((race([hear(), lingering("graze", 2)]), long("bolt")));
    scene(root).send(3, &HIT, 1).expect("hit@0..3, graze@0..5!, bolt@5..");
}

#[test]
fn a_reader_that_is_stopped_leaves_the_message_unread() {
    let root = selector([guard(during(..3), hear()).boxed(), hear()]);
    assert_eq!(scene(root).send(3, &HIT, 7).expect("hit@0..3!, hit@3 => ok@3").agent, 7);
}

#[test]
fn one_message_goes_to_one_of_two_readers() {
    scene(join([hear(), hear()]))
        .send(2, &HIT, 1)
        .send(5, &HIT, 2)
        .expect("hit@0..2, hit@0..5 => ok@5");
}

#[test]
fn a_message_of_another_type_is_an_error() {
    let played =
        scene(hear()).send(1, &Topic::new("hit"), "ouch".to_owned()).expect("hit@0..1 => error@1");
    assert!(played.error.unwrap().starts_with("scene/hit: a `hit` message is not a `u32`"));
}

#[test]
fn a_full_topic_hands_the_message_back_and_blocks_no_other() {
    let mut stage = Stage::new();
    let id = stage.spawn(&Tree::new("deaf", hear()), 0);
    (0..Mailbox::CAPACITY).for_each(|_| stage.send(id, &CHAT, 0).unwrap());
    assert_eq!(stage.send(id, &CHAT, 5), Err(SendError::Full(5)));
    assert_eq!(stage.send(id, &HIT, 1), Ok(()));
}

#[test]
fn a_message_to_an_agent_that_has_left_is_handed_back() {
    let mut stage = Stage::new();
    let id = stage.spawn(&Tree::new("mayfly", succeed()), 0);
    let mailbox = stage.mailbox(id).unwrap();
    stage.tick(&mut (), FRAME);
    assert_eq!(stage.send(id, &HIT, 1), Err(SendError::Gone(1)));
    assert_eq!(mailbox.send(&HIT, 2), Err(SendError::Gone(2)));
    assert_eq!(mailbox.send(&HIT, 3).unwrap_err().into_message(), 3);
}

#[test]
fn a_broadcast_reaches_those_that_it_picks() {
    let (mut stage, tree) = (Stage::new(), Tree::new("listener", hear()));
    (1..=4).for_each(|agent| _ = stage.spawn(&tree, agent));
    stage.tick(&mut (), FRAME);
    assert_eq!(stage.broadcast(&HIT, &9, |_, agent| agent % 2 == 0), 2);
    stage.tick(&mut (), FRAME);
    assert_eq!(stage.drain_exits().map(|(_, exit)| exit.agent).collect::<Vec<_>>(), [29, 49]);
}

#[test]
fn a_leafs_message_arrives_in_this_tick_if_the_readers_turn_is_still_to_come() {
    let (mut stage, listener) = (Stage::new(), Tree::new("listener", hear()));
    let before = stage.spawn(&listener, 0);
    let shouter = stage.spawn(&Tree::new("shouter", idle()), 0);
    let after = stage.spawn(&listener, 0);
    stage.tick(&mut (), FRAME);
    let shout = action("shout", async move |cx: Cx<u32>| {
        cx.next_frame().await?;
        [before, after].into_iter().try_for_each(|id| cx.send(id, &HIT, 1).or_fail())
    });
    stage.switch_tree(shouter, &Tree::new("shouter", shout)).unwrap();
    let leavers = [(); 3].map(|()| {
        stage.tick(&mut (), FRAME);
        stage.drain_exits().map(|(id, _)| id).collect::<Vec<_>>()
    });
    assert_eq!(leavers, [vec![], vec![shouter, after], vec![before]]);
}
