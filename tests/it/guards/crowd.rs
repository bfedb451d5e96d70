//! Agents that idle under key guards are not polled.

use std::task::Poll;

use arborway::prelude::*;
use arborway::testing::FRAME;

const ALARM: Key<bool> = Key::new("alarm");
const RAIN: Key<bool> = Key::new("rain");
const GOSSIP: Key<u32> = Key::new("gossip");

/// The world is the list of who has been polled.
type Polls = Vec<AgentId>;

/// Never wakes, and notes each poll that reaches it.
fn probe(name: &'static str) -> Boxed<(), Polls> {
    let note = |cx: Cx<(), Polls>| {
        std::future::poll_fn(move |_| {
            cx.with(|(), polls| polls.push(cx.id()));
            Poll::Pending
        })
    };
    action(name, note).boxed()
}

fn sentry(test: Boxed<(), Polls>) -> Tree<(), Polls> {
    let alert = guard(test, probe("alert")).stops(Stops::BothAndRestart);
    Tree::new("sentry", selector((alert, probe("doze"))))
}

fn polled(stage: &mut Stage<(), Polls>, frames: u32) -> Polls {
    let mut polls = Vec::new();
    (0..frames).for_each(|_| stage.tick(&mut polls, FRAME));
    polls
}

#[test]
fn a_hundred_thousand_idle_for_nothing_and_a_write_wakes_only_its_watcher() {
    let (mut stage, tree) = (Stage::new(), sentry(ALARM.is(true).boxed()));
    let ids: Vec<_> = (0..100_000).map(|_| stage.spawn(&tree, ())).collect();
    assert_eq!(polled(&mut stage, 1), ids);
    assert_eq!(polled(&mut stage, 100), []);

    let alarmed: Vec<_> = ids.iter().copied().step_by(1000).collect();
    alarmed.iter().for_each(|&id| stage.board(id).unwrap().set(&ALARM, true));
    stage.board(ids[1]).unwrap().set(&GOSSIP, 1);
    assert_eq!(polled(&mut stage, 10), alarmed);
    assert_eq!(stage.running(ids[0]).last().unwrap().name(), "alert");

    alarmed.iter().for_each(|&id| stage.board(id).unwrap().set(&ALARM, true));
    assert_eq!(polled(&mut stage, 10), []);
}

#[test]
fn a_write_to_a_shared_board_wakes_only_those_who_watch_that_key_there() {
    let (red, blue) = (SharedBoard::new("red"), SharedBoard::new("blue"));
    let mut stage = Stage::new();
    let [red_guard, red_farmer, blue_guard] =
        [(&red, ALARM), (&red, RAIN), (&blue, ALARM)].map(|(squad, key)| {
            let id = stage.spawn(&sentry(key.is(true).boxed()), ());
            stage.share_board(id, squad).unwrap();
            id
        });
    polled(&mut stage, 1);

    red.set(&GOSSIP, 1);
    assert_eq!(polled(&mut stage, 3), []);
    for (squad, key, woken) in
        [(&red, ALARM, red_guard), (&red, RAIN, red_farmer), (&blue, ALARM, blue_guard)]
    {
        squad.set(&key, true);
        assert_eq!(polled(&mut stage, 3), [woken]);
    }
}

#[test]
fn a_test_made_only_of_key_conditions_sleeps_and_any_other_polls() {
    let keys =
        || sequence((ALARM.is(true), selector((RAIN.is_set().invert(), GOSSIP.is_above(3)))));
    let mixed = sequence((keys(), condition("awake", |(): &(), _: &Polls| true)));
    for (test, polls) in [(keys().boxed(), 1), (mixed.boxed(), 10)] {
        let mut stage = Stage::new();
        stage.spawn(&sentry(test), ());
        assert_eq!(polled(&mut stage, 10).len(), polls);
    }
}

#[test]
fn a_guard_that_has_ended_no_longer_wakes_its_agent() {
    let watch = guard(ALARM.is_not_set(), wait(FRAME));
    let mut stage = Stage::new();
    let id = stage.spawn(&Tree::new("sentry", sequence((watch, probe("doze")))), ());
    assert_eq!(polled(&mut stage, 3), [id]);
    stage.board(id).unwrap().set(&ALARM, true);
    assert_eq!(polled(&mut stage, 3), []);
}
