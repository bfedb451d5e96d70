//! What may start during a stop, and whose answer counts.

use arborway::Ending;
use arborway::prelude::*;

use crate::support::*;

/// Winds down for two frames, and then claims `answer`.
fn claiming(answer: Outcome) -> Branch {
    Work { cleanup: Some(2), answer, ..Work::new("a") }.node()
}

async fn tidy(cx: Cx<Npc>) -> Outcome {
    note("tidy");
    cx.wait(FRAME * 2).await?;
    note("tidied");
    Ok(())
}

#[test]
fn a_stop_is_not_undone_when_its_cause_goes_away() {
    let blip = |tree| Scenario::new(tree).at(3, Cue::Set(A, true)).at(4, Cue::Set(A, false));
    blip(guard(A.is(false), long("a", 3)).boxed())
        .play()
        .tells("0 start a, 3 stop a, 6 clean a")
        .ends(6, FAILED);
    blip(reactive_selector(vec![flag(A), long("a", 3)]).boxed())
        .play()
        .tells("0 start a, 3 stop a, 6 clean a, 6 start a");
}

#[test]
fn on_stop_runs_only_after_a_stop() {
    play(ok("a", 1).on_stop(tidy)).tells("0 start a, 1 done a").ends(1, Ok(()));
    play(ends("a", 1, STOPPED).on_stop(tidy)).tells("0 start a, 1 done a").ends(1, FAILED);
    let unbegun = sequence(vec![long("a", 0), ok("b", 1).on_stop(tidy).boxed()]);
    Scenario::new(unbegun).stop_at(1).play().tells("0 start a, 1 stop a, 1 clean a");
}

#[test]
fn finally_runs_after_any_end_and_keeps_the_outcome() {
    for outcome in [Ok(()), FAILED, SKIPPED, ERROR] {
        play(ends("a", 1, outcome).finally(ends("b", 1, FAILED)))
            .tells("0 start a, 1 done a, 1 start b, 2 done b")
            .ends(2, outcome);
    }
}

#[test]
fn a_cleanup_runs_after_its_child_has_ended_or_been_dropped() {
    let stopped = |child: Branch| Scenario::new(child.on_stop(tidy)).stop_at(1).play();
    stopped(long("a", 2)).tells("0 start a, 1 stop a, 3 clean a, 3 tidy, 5 tidied");
    stopped(Work::deaf("a")).tells("0 start a, 1 drop a, 1 tidy, 3 tidied");
    stopped(long("a", 99).grace(FRAME).boxed())
        .tells("0 start a, 1 stop a, 2 drop a, 2 tidy, 4 tidied")
        .by(Ending::Stopped);
}

#[test]
fn a_cleanup_does_not_hear_a_second_request() {
    let tree = long("a", 0).on_stop(tidy).boxed().timeout(FRAME);
    let record = Scenario::new(tree).stop_at(2).play();
    record.tells("0 start a, 1 stop a, 1 clean a, 1 tidy, 3 tidied").ends(3, STOPPED);
}

/// Each way to have `branch` running under a mask from frame 0, and a request come on frame 1.
fn masks(branch: &Branch) -> [Scenario; 2] {
    let after_success = succeed().boxed().finally(branch.clone()).boxed();
    [branch.clone().uninterruptible().boxed(), after_success].map(|m| Scenario::new(m).stop_at(1))
}

#[test]
fn all_works_as_usual_beneath_a_mask() {
    let timed = long("b", 1).timeout(FRAME * 2).boxed();
    let raced = race(vec![long("c", 1), ok("d", 1)]).boxed();
    let branch = selector(vec![ends("a", 2, FAILED), timed, raced]).boxed();
    let usual = play(branch.clone()).ends(7, Ok(())).story();
    for masked in masks(&branch) {
        masked.play().tells(&usual).ends(7, STOPPED).by(Ending::Stopped);
    }
}

#[test]
fn a_mask_does_not_hide_the_deadline() {
    for masked in masks(&long("a", 0)) {
        masked.grace(4).play().tells("0 start a, 5 drop a").by(Ending::GraceExpired);
    }
}

#[test]
fn nothing_starts_after_a_mask_has_ended() {
    let tree = sequence(vec![ok("a", 3).uninterruptible().boxed(), said("b")]);
    Scenario::new(tree).stop_at(1).play().tells("0 start a, 3 done a").ends(3, STOPPED);
}

#[test]
fn the_old_branch_has_ended_before_the_new_one_starts() {
    let old = || join(vec![long("a", 1), long("b", 3)]).boxed();
    let fails_on_3 = wait(FRAME * 3).boxed().invert().boxed();
    let alarm = guard(A.is(true), said("new")).stops(Stops::LowerAndRestart).boxed();
    let trees = [
        selector(vec![race(vec![old(), fails_on_3]).boxed(), said("new")]).boxed(),
        selector(vec![old().timeout(FRAME * 3).boxed(), said("new")]).boxed(),
        selector(vec![guard(A.is(false), old()).boxed(), said("new")]).boxed(),
        selector(vec![alarm, old()]).boxed(),
        reactive_selector(vec![sequence(vec![flag(A), said("new")]).boxed(), old()]).boxed(),
    ];
    for tree in trees {
        let record = Scenario::new(tree).at(3, Cue::Set(A, true)).play();
        record.tells("0 start a, 0 start b, 3 stop a, 3 stop b, 4 clean a, 6 clean b, 6 new");
    }
}

#[test]
fn a_stopped_leafs_answer_is_in_its_event_and_steers_nothing() {
    for answer in [Ok(()), FAILED, SKIPPED, STOPPED, ERROR] {
        let cases = [
            (Scenario::new(claiming(answer)).stop_at(3), STOPPED),
            (Scenario::new(claiming(answer).timeout(FRAME * 3)), FAILED),
            (Scenario::new(race(vec![claiming(answer), ok("b", 3)])), Ok(())),
            (Scenario::new(try_join(vec![claiming(answer), ends("b", 3, FAILED)])), FAILED),
            (Scenario::new(guard(A.is(false), claiming(answer))).at(3, Cue::Set(A, true)), FAILED),
            (Scenario::new(claiming(answer).on_error(said("handler"))).stop_at(3), STOPPED),
        ];
        for (scenario, outcome) in cases {
            let record = scenario.play();
            assert_eq!(record.ends(5, outcome).outcomes_of("a"), [answer]);
            assert!(record.error.is_none() && record.frames_of("handler").is_empty());
        }
    }
}

#[test]
fn a_node_that_had_already_decided_still_ends_stopped() {
    let decided = [
        race(vec![long("a", 4), ok("b", 1)]).boxed(),
        join(vec![long("a", 4), ends("b", 1, ERROR)]).boxed(),
        long("a", 4).timeout(FRAME).ends_with(Ok(())).boxed(),
        ok("a", 1).finally(ok("b", 4)).boxed(),
        ends("a", 1, ERROR).finally(ok("b", 4)).boxed(),
    ];
    for node in decided {
        let record = Scenario::new(node.named("decided")).stop_at(2).play();
        assert_eq!(record.ends(5, STOPPED).outcomes_of("decided"), [STOPPED]);
        assert!(record.error.is_none());
    }
}

#[test]
fn a_stopped_that_nobody_asked_for_reads_as_failed() {
    let quitter = || ends("a", 1, STOPPED);
    let record = play(quitter());
    assert_eq!(record.ends(1, FAILED).by(Ending::Finished).outcomes_of("a"), [STOPPED]);
    play(quitter().invert()).ends(1, Ok(()));
    play(selector(vec![quitter(), said("b")])).ends(1, Ok(()));
    play(quitter().retry(2)).ends(2, FAILED);
    play(effect("a", |_: &mut Npc, _| STOPPED).boxed().invert()).ends(0, Ok(()));
}

fn faulty(name: &'static str, frames: u32) -> Branch {
    act(name, async move |cx| {
        let _ = cx.wait(FRAME * frames).await;
        Err(format!("{name} broke")).or_error()
    })
}

#[test]
fn an_error_in_a_parallel_stops_the_siblings_and_then_rises() {
    let children = || vec![faulty("loser", 9), long("a", 2), faulty("first", 1)];
    let parallels = [
        race(children()),
        race_ok(children()),
        join(children()),
        try_join(children()),
        parallel(1, children()),
    ];
    for node in parallels {
        let record = play(selector(vec![node.named("all").boxed(), said("next")]));
        record.tells("0 start a, 1 stop a, 3 clean a").ends(3, ERROR);
        assert_eq!(record.error.unwrap().to_string(), "tree/selector/all/first: first broke");
    }
}

#[test]
fn an_error_from_a_cleanup_is_only_an_event() {
    let record = play(ok("a", 1).finally(faulty("cleanup", 1)));
    assert_eq!(record.ends(2, Ok(())).outcomes_of("cleanup"), [ERROR]);
    assert!(record.error.is_none());

    let record = play(faulty("a", 1).finally(faulty("cleanup", 1)));
    assert_eq!(record.error.unwrap().to_string(), "tree/finally/a: a broke");

    let stopped = long("a", 0).finally(faulty("cleanup", 1)).boxed().timeout(FRAME).boxed();
    let record = play(selector(vec![stopped, faulty("later", 1)]));
    assert_eq!(record.error.unwrap().to_string(), "tree/selector/later: later broke");
}

#[test]
fn force_stop_runs_no_cleanup_and_overrides_a_request() {
    let tree = Scenario::new(long("a", 5).on_stop(tidy).boxed().finally(said("finally")));
    let forced = tree.at(3, Cue::ForceStop);
    forced.play().tells("0 start a, 3 drop a").ends(3, STOPPED).by(Ending::Forced);
    forced.clone().stop_at(3).play().tells("0 start a, 3 drop a").by(Ending::Forced);
    forced.stop_at(1).play().tells("0 start a, 1 stop a, 3 drop a").by(Ending::Forced);
}
