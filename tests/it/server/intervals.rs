//! Agents that think less often.

use std::time::Duration;

use arborway::prelude::*;
use arborway::testing::FRAME;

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
