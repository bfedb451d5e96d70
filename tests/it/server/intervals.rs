//! Agents that think less often.

use std::time::Duration;

use arborway::prelude::*;
use arborway::testing::FRAME;
use futures::future::Either;
use futures::stream::{FuturesUnordered, StreamExt};

use super::Server;
use crate::scene::*;

const HIT: Topic<u32> = Topic::new("hit");
const HOUR: Duration = Duration::from_hours(1);

/// Adds up `cx.dt`, in frames.
fn walk() -> Branch {
    action("walk", async |cx: Cx<u32>| {
        loop {
            cx.with(|walked, _| *walked += cx.dt().div_duration_f64(FRAME).round() as u32);
            cx.next_frame().await?;
        }
    })
    .boxed()
}

#[test]
fn each_agent_thinks_once_an_interval_and_their_turns_are_spread() {
    let think = effect("think", |own: &mut u32, all: &mut u32| (*own, *all) = (*own + 1, *all + 1));
    let (mut stage, tree) = (Stage::new(), Tree::new("far", forever(think)));
    for _ in 0..1000 {
        let id = stage.spawn(&tree, 0);
        stage.set_interval(id, FRAME * 10).unwrap();
    }
    for _ in 0..30 {
        let mut thinkers = 0;
        stage.tick(&mut thinkers, FRAME);
        assert!((50..150).contains(&thinkers), "{thinkers} of 1,000 thought in one frame of ten");
    }
    assert!(stage.agents().all(|(_, &thoughts)| thoughts == 3));
}

#[test]
fn an_agent_neither_gains_nor_loses_time_as_its_interval_changes() {
    for change_at in 1..12 {
        let mut server = Server::unobserved(walk());
        let id = server.id;
        server.up_to(change_at).set_interval(id, FRAME * 10).unwrap();
        for frame in change_at..60 {
            match frame {
                25 => server.stage.set_interval(id, FRAME * 7).unwrap(),
                45 => server.stage.set_interval(id, Duration::ZERO).unwrap(),
                _ => {}
            }
            let before = *server.stage.agent(id).unwrap();
            let walked = *server.up_to(frame + 1).agent(id).unwrap();
            let was_polled = walked != before || frame >= 45;
            assert!(!was_polled || u64::from(walked) == frame + 1, "{walked} after frame {frame}");
        }
    }
}

#[test]
fn a_pause_is_not_owed_to_the_agent() {
    let mut server = Server::unobserved(walk());
    let id = server.id;
    server.stage.set_interval(id, FRAME * 5).unwrap();
    server.up_to(10).pause(id).unwrap();
    server.up_to(110).resume(id).unwrap();
    assert!((16..=20).contains(server.up_to(120).agent(id).unwrap()));
}

#[test]
fn setting_the_same_interval_on_every_frame_changes_nothing() {
    let mut server = Server::unobserved(forever(count("think")));
    let id = server.id;
    (0..30).for_each(|frame| server.up_to(frame).set_interval(id, FRAME * 10).unwrap());
    assert_eq!(server.up_to(30).agent(id), Some(&3));
}

#[test]
fn a_stop_and_its_wind_down_do_not_wait_for_a_turn() {
    let mut server = Server::new(lingering("work", 2));
    let id = server.id;
    server.up_to(1).set_interval(id, HOUR).unwrap();
    server.up_to(5).request_stop(id).unwrap();
    server.expect("work@0..7!");
}

#[test]
fn a_flush_that_begins_no_tree_takes_no_time_from_its_first_step() {
    let mut server = Server::unobserved(walk());
    let id = server.id;
    server.stage.set_interval(id, HOUR).unwrap();
    assert_eq!(server.up_to(5).agent(id), Some(&0));
    server.node(5, "walk").silently().start().unwrap();
    server.stage.resume(id).unwrap();
    server.stage.flush(&mut ());
    assert_eq!(server.up_to(6).agent(id), Some(&6));
}

#[test]
fn a_message_and_a_demand_do_not_wait_for_a_turn() {
    let hear = on_event(&HIT, |_: &mut u32, _, _| ()).boxed();
    let mut server =
        Server::new(sequence([hear, reactive_selector([during(6..), long("work")]).boxed()]));
    let id = server.id;
    server.up_to(1).set_interval(id, HOUR).unwrap();
    server.up_to(5).send(id, &HIT, 1).unwrap();
    server.up_to(9).recheck(id).unwrap();
    server.expect("hit@0..5, work@5..9!");
}

#[test]
fn a_message_does_not_wait_behind_a_key_that_is_waiting_for_a_turn() {
    const ALARM: Key<bool> = Key::new("alarm");
    let mut wide = vec![idle().boxed(); 100];
    wide[0] = wait_until(ALARM.is(false)).boxed();
    wide[1] = on_event(&HIT, |_: &mut u32, _, _| ()).boxed();
    let unordered = action("listen", async |cx: Cx<u32>| {
        let alarmed = async {
            _ = cx.board().observe(&ALARM).changed().await;
            std::future::pending().await
        };
        let waits = [Either::Left(alarmed), Either::Right(cx.receive(&HIT))];
        FuturesUnordered::from_iter(waits).next().await.unwrap().map(drop)
    });
    for root in [race(wide).boxed(), unordered.boxed()] {
        let mut server = Server::unobserved(root);
        let id = server.id;
        server.up_to(1).set_interval(id, HOUR).unwrap();
        server.up_to(3).board(id).unwrap().set(&ALARM, true);
        server.up_to(5).send(id, &HIT, 1).unwrap();
        server.up_to(6);
        assert_eq!(server.exits(), [(0, Ok(()))]);
    }
}

#[test]
fn a_message_hurries_the_first_turn_only_if_it_is_still_unread() {
    for (sent_at, line) in [(2, "hit@0..2, think@2, think@3, think@4"), (5, "hit@0..5, think@5")] {
        let hear = on_event(&HIT, |_: &mut u32, _, _| ()).boxed();
        let mut server = Server::new(sequence([hear, forever(count("think")).boxed()]));
        let id = server.id;
        server.up_to(sent_at).send(id, &HIT, 1).unwrap();
        server.up_to(5).set_interval(id, HOUR).unwrap();
        server.expect(line);
    }
}

#[test]
fn a_message_to_a_reader_that_is_awake_hurries_no_later_key() {
    const ALARM: Key<bool> = Key::new("alarm");
    const ECHO: Topic<u32> = Topic::new("echo");
    let echo = on_event(&ECHO, |_: &mut u32, _, hit| {
        let cx = Cx::<u32>::current();
        cx.send(cx.id(), &HIT, hit).is_ok()
    });
    let hear = join((echo, on_event(&HIT, |_: &mut u32, _, _| ())));
    let mut server = Server::new(sequence((hear, wait_until(ALARM.is(true)))));
    let id = server.id;
    server.up_to(1).set_interval(id, HOUR).unwrap();
    server.up_to(5).send(id, &HIT, 1).unwrap();
    server.stage.send(id, &ECHO, 2).unwrap();
    server.up_to(9).board(id).unwrap().set(&ALARM, true);
    server.expect("echo@0..5, hit@0..5, wait_until@5..");
}

#[test]
fn a_start_by_hand_does_not_wait_for_a_turn() {
    let mut server = Server::new(sequence([lingering("travel", 2), long("fight")]));
    let id = server.id;
    server.up_to(1).set_interval(id, HOUR).unwrap();
    server.up_to(5).node(id, "fight").unwrap().start().unwrap();
    server.expect("travel@0..7!, fight@7..");
}

#[test]
fn timers_and_keys_wait_for_a_turn_and_are_not_lost() {
    const ALARM: Key<bool> = Key::new("alarm");
    let mut server =
        Server::new(join([wait(FRAME * 2).boxed(), wait_until(ALARM.is(true)).boxed()]));
    let id = server.id;
    server.up_to(1).set_interval(id, HOUR).unwrap();
    server.up_to(3).board(id).unwrap().set(&ALARM, true);
    server.expect("wait@0.., wait_until@0..");
    server.stage.tick(&mut (), HOUR);
    assert_eq!(server.exits(), [(0, Ok(()))]);
}
