//! Ordinary code that must not cost an agent, or its neighbours, their lives.

use std::future::poll_fn;
use std::pin::pin;

use arborway::Ending;
use arborway::prelude::*;
use arborway::testing::FRAME;
use serde::{Deserialize, Serialize};

type Census = Vec<AgentId>;

#[test]
fn a_scan_of_all_ids_may_meet_its_own() {
    fn sum(ids: &Census) -> u32 {
        let cx = Cx::<u32, Census>::current();
        ids.iter().filter_map(|&id| cx.peek(id, |number| *number)).sum()
    }
    let sees_all = condition("sees all", |_: &u32, ids: &Census| sum(ids) == 111);
    let sums_others = effect("sums others", |own: &mut u32, ids: &mut Census| *own = sum(ids));
    let (scanner, idler) =
        (Tree::new("scanner", sequence((sees_all, sums_others))), Tree::new("idler", idle()));
    let mut stage = Stage::new();
    let mut ids = vec![stage.spawn(&idler, 1), stage.spawn(&scanner, 10), stage.spawn(&idler, 100)];
    stage.tick(&mut ids, FRAME);
    let left: Vec<_> = stage.drain_exits().map(|(_, exit)| (exit.outcome, exit.agent)).collect();
    assert_eq!(left, [(Ok(()), 101)]);
}

#[test]
fn two_step_states_that_panic_when_dropped_end_only_their_agent() {
    #[derive(Default, Serialize, Deserialize)]
    struct Bomb;

    impl Drop for Bomb {
        fn drop(&mut self) {
            panic!("bang");
        }
    }

    let fuse = |name| step(name, |(): &mut (), (): &mut (), _: Step<'_, Bomb>| Progress::Running);
    let mut stage = Stage::new();
    let sapper = stage.spawn(&Tree::new("sapper", join((fuse("left"), fuse("right")))), ());
    stage.spawn(&Tree::new("idler", idle()), ());
    stage.tick(&mut (), FRAME);
    stage.force_stop(sapper).unwrap();
    stage.tick(&mut (), FRAME);
    let left: Vec<_> = stage.drain_exits().map(|(id, exit)| (id, exit.ending)).collect();
    assert_eq!((left, stage.len()), (vec![(sapper, Ending::Panicked)], 1));
}

#[test]
fn a_key_that_changed_while_nobody_watched_still_preempts() {
    const ALARM: Key<bool> = Key::new("alarm");
    let rally =
        guard(ALARM.is(true), effect("rally", |rallies: &mut u32, _: &mut ()| *rallies += 1));
    let rally = rally.stops(Stops::BothAndRestart).finally(wait(FRAME * 3));
    let mut stage = Stage::new();
    let id = stage.spawn(&Tree::new("sentry", selector((rally, guard(ALARM.is_set(), idle())))), 0);
    stage.board(id).unwrap().set(&ALARM, false);
    stage.tick(&mut (), FRAME);
    stage.board(id).unwrap().set(&ALARM, true);
    (0..5).for_each(|_| stage.tick(&mut (), FRAME));
    assert_eq!(stage.agent(id), Some(&1));
}

#[test]
fn a_decorators_function_sees_each_poll_of_its_child() {
    let march = step("march", |_: &mut u32, (): &mut (), _: Step<'_>| Progress::Running);
    let counted = march.decorate("counted", async |cx: Cx<u32>, child| {
        let mut child = pin!(child.run());
        poll_fn(|task| {
            cx.with(|polls, ()| *polls += 1);
            child.as_mut().poll(task)
        })
        .await
    });
    let mut stage = Stage::new();
    let id = stage.spawn(&Tree::new("marcher", counted), 0);
    (0..5).for_each(|_| stage.tick(&mut (), FRAME));
    assert_eq!(stage.agent(id), Some(&5));
}

#[test]
fn a_wide_parallel_hears_the_keys_and_timers_of_branches_that_have_ended() {
    const CALL: Key<bool> = Key::new("call");
    let counts =
        |name: &'static str| effect(name, move |(): &mut (), log: &mut Vec<&str>| log.push(name));
    let on_call = guard(CALL.is(true), counts("called")).stops(Stops::LowerAndRestart);
    let is_late = condition("late", |(): &(), log: &Vec<&str>| log.contains(&"called"));
    let on_time = guard(is_late, counts("late")).stops(Stops::LowerAndRestart).every(FRAME * 4);
    let mut children = vec![on_call.boxed(), on_time.boxed()];
    children.extend((0..100).map(|_| idle().boxed()));
    let (mut stage, mut log) = (Stage::new(), Vec::new());
    let id = stage.spawn(&Tree::new("wide", parallel(100, children)), ());
    stage.tick(&mut log, FRAME);
    stage.board(id).unwrap().set(&CALL, true);
    let seen = [(); 5].map(|()| {
        stage.tick(&mut log, FRAME);
        log.len()
    });
    assert_eq!(seen, [1, 1, 1, 2, 2]);
}
