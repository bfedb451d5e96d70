//! The one deadline of a request, and who can bring it forward.

use std::time::Duration;

use arborway::Ending;
use arborway::prelude::*;

use crate::support::*;

/// It would wind down for longer than any test lasts.
fn slow() -> Branch {
    long("a", 10_000)
}

#[track_caller]
fn drops_on(frame: u64, scenario: Scenario) {
    assert_eq!(scenario.play().frames_of("drop a"), [frame]);
}

#[test]
fn the_grace_period_is_five_seconds() {
    let record = Scenario::new(slow()).stop_at(3).frames(600).play();
    record.tells("0 start a, 3 stop a, 503 drop a").ends(503, STOPPED).by(Ending::GraceExpired);
    assert_eq!(record.expiries(), [(503, "a")]);
    drops_on(503, Scenario::new(slow().timeout(FRAME * 3)).frames(600));
}

#[test]
fn the_driver_sets_the_grace_period_of_inner_requests_too() {
    drops_on(7, Scenario::new(slow()).grace(4).stop_at(3));
    drops_on(7, Scenario::new(slow().timeout(FRAME * 3)).grace(4));
}

#[test]
fn a_node_sets_the_grace_period_of_the_requests_inside_it() {
    let inner = slow().timeout(FRAME * 3).boxed();
    drops_on(5, Scenario::new(inner.clone().grace(FRAME * 2)).grace(4));
    drops_on(12, Scenario::new(inner.clone().grace(FRAME * 9)).grace(4));
    let beside = join(vec![idle().boxed().grace(FRAME * 9).boxed(), inner]);
    drops_on(7, Scenario::new(beside).grace(4));
}

#[test]
fn a_cleanup_that_ends_at_the_deadline_is_in_time() {
    let record = Scenario::new(long("a", 4)).grace(4).stop_at(3).play();
    record.tells("0 start a, 3 stop a, 7 clean a").by(Ending::Stopped);
    assert_eq!(record.expiries(), []);
}

/// Every node that can ask, asking `slow` to stop on frame 3 and allowing it `within`.
fn askers(within: Duration) -> Vec<Scenario> {
    let alarm = guard(A.is(true), said("b")).stops(Stops::LowerAndRestart).stop_within(within);
    let pick = |_: &Npc, _: &()| usize::from(Cx::<Npc>::current().get(&A) == Some(true));
    let askers = [
        slow().timeout(FRAME * 3).stop_within(within).boxed(),
        race(vec![slow(), wait(FRAME * 3).boxed()]).stop_within(within).boxed(),
        guard(A.is(false), slow()).stop_within(within).boxed(),
        selector(vec![alarm.boxed(), slow()]).boxed(),
        reactive_selector(vec![flag(A), slow()]).stop_within(within).boxed(),
        switch(pick, vec![slow(), said("b")]).stop_within(within).boxed(),
    ];
    askers.map(|asker| Scenario::new(asker).grace(4).at(3, Cue::Set(A, true))).into()
}

#[test]
fn the_node_that_asks_can_shorten_the_grace_period_but_not_lengthen_it() {
    for (within, deadline) in [(2, 5), (9, 7)] {
        for asker in askers(FRAME * within) {
            let record = asker.play();
            assert_eq!(record.frames_of("drop a"), [deadline]);
            assert_eq!(record.expiries().len(), 1);
            record.by(Ending::Finished);
        }
    }
}

#[test]
fn with_no_grace_a_listener_is_dropped_unasked() {
    for asker in askers(Duration::ZERO) {
        let record = asker.play();
        assert_eq!((record.frames_of("stop a"), record.frames_of("drop a")), (vec![], vec![3]));
    }
}

#[test]
fn inner_settings_only_shorten_a_request() {
    drops_on(5, Scenario::new(slow().grace(FRAME * 2)).grace(4).stop_at(3));
    drops_on(7, Scenario::new(slow().grace(FRAME * 9)).grace(4).stop_at(3));
    let asked_first = slow().timeout(FRAME).boxed().grace(FRAME * 20);
    drops_on(7, Scenario::new(asked_first).grace(4).stop_at(3));
}

#[test]
fn a_later_request_only_shortens_the_first() {
    let first = slow().timeout(FRAME * 3).boxed();
    drops_on(9, Scenario::new(first.clone()).grace(6).stop_at(5));
    drops_on(9, Scenario::new(slow()).grace(6).stop_at(3).stop_at(5));
    drops_on(6, Scenario::new(first.clone().timeout(FRAME * 5).stop_within(FRAME)).grace(6));
    let death = guard(A.is(false), first).stop_within(Duration::ZERO);
    drops_on(5, Scenario::new(death).grace(6).at(5, Cue::Set(A, true)));
    let runs_out_meanwhile = slow().timeout(FRAME * 5).stop_within(FRAME);
    drops_on(6, Scenario::new(runs_out_meanwhile).grace(6).stop_at(3));
}

#[test]
fn a_stage_can_bring_its_own_request_forward_but_not_back() {
    for (first, second, deadline) in [(9, 2, 4), (3, 9, 4), (9, 0, 2)] {
        let mut stage = Stage::new();
        let npc = Npc::default();
        let id = stage.spawn(&Tree::new("tree", slow()), npc.clone());
        for within in [first, second] {
            stage.tick(&mut (), FRAME);
            stage.request_stop_within(id, FRAME * within).unwrap();
        }
        (0..20).for_each(|_| stage.tick(&mut (), FRAME));
        assert_eq!(npc.story(), format!("0 start a, 1 stop a, {deadline} drop a"));
    }
}

#[test]
fn nested_cleanups_share_the_deadline_and_those_not_begun_are_dropped() {
    let nested = ["b", "c", "d"]
        .into_iter()
        .fold(long("a", 2), |child, name| child.finally(ok(name, 2)).boxed());
    let record = Scenario::new(nested).grace(5).stop_at(1).play();
    record.tells("0 start a, 1 stop a, 3 clean a, 3 start b, 5 done b, 5 start c, 6 drop c");
    assert_eq!(record.expiries(), [(6, "finally")]);
}

#[test]
fn a_deadline_is_not_left_behind_for_the_next_lap() {
    let record =
        Scenario::new(forever(slow().timeout(FRAME * 2).boxed())).grace(3).frames(16).play();
    assert_eq!(record.frames_of("stop a"), [2, 7, 12]);
    assert_eq!(record.frames_of("drop a"), [5, 10, 15]);

    // Here the outer deadline cuts the inner stop short.
    let inner = slow().timeout(FRAME * 2).boxed();
    let outer = inner.timeout(FRAME * 3).stop_within(Duration::ZERO).boxed();
    let record = Scenario::new(forever(outer)).grace(3).frames(10).play();
    assert_eq!(record.frames_of("stop a"), [2, 5, 8]);
    assert_eq!(record.frames_of("drop a"), [3, 6, 9]);
}
