//! Leaves that do not survive a move, and their cures.

use super::*;

#[test]
fn a_plain_wait_starts_over() {
    assert_eq!(
        report(check(action("cast", |cx: Cx<u32>| cx.wait(FRAME * 8)))),
        "the tree does not survive a move after frame 0, while running mage/cast
in frame 8, the outcome differs
  unmoved: Ok(())
  moved:   still running
in frame 8, the next event differs
  unmoved: mage/cast ended: succeeded
  moved:   none"
    );
}

#[test]
fn a_price_is_paid_twice() {
    assert_eq!(
        report(check(sequence((wait(FRAME * 3), careless(pay))))),
        "the tree does not survive a move after frame 3, while running mage/sequence/cast
in frame 4, the agent differs
  unmoved: 90
  moved:   80"
    );
}

#[test]
#[should_panic = "Do what must happen once in `cx.once`"]
fn the_assertion_fails_with_advice() {
    check(careless(pay)).assert_same();
}

#[test]
fn a_message_is_lost_unless_it_is_recorded() {
    let collect = |is_recorded: bool| {
        let leaf = action("collect", async move |cx: Cx<u32>| {
            let mail = cx.receive(&MAIL);
            let coins = if is_recorded { cx.once_async("mail", mail).await } else { mail.await }?;
            cx.wait_named("count", FRAME * 3).await?;
            cx.once("keep", |purse, _| *purse += coins)
        });
        check(leaf).at(2, |trial| _ = trial.send(&MAIL, 5))
    };
    let difference = collect(false).first_difference().unwrap();
    assert_eq!((difference.moves, difference.frame), (vec![2], 5));
    collect(true).assert_same();
}

#[test]
fn steps_built_in_nodes_and_recording_leaves_survive() {
    let walk = step("walk", |x: &mut u32, _, step: Step<u32>| {
        (*x, *step.state) = (*x + 1, *step.state + 1);
        if *step.state == 3 { Progress::Done(Ok(())) } else { Progress::Running }
    });
    let cast = action("cast", async |cx: Cx<u32>| {
        cx.once("pay", |mana, _| *mana -= 10)?;
        cx.wait_named("chant", FRAME * 4).await
    });
    let chores = random_sequence((walk, cast, wait(FRAME * 3).jitter(FRAME * 2)));
    let alarm = guard(A.is(true), stand_in("flee").frames(3)).stops(Stops::LowerAndRestart);
    let root = forever(selector((alarm, chores))).finally(stand_in("rest").frames(4));
    check(root)
        .at(20, |trial| _ = trial.set(&A, true))
        .at(22, |trial| _ = trial.set(&A, false))
        .at(40, |trial| _ = trial.request_stop())
        .assert_same();
}

#[test]
fn a_fault_that_takes_two_moves_is_found() {
    let cast = action("cast", async |cx: Cx<u32>| {
        let starts = cx.progress::<u32>()?.unwrap_or(0) + 1;
        cx.record(starts);
        (starts < 3).or_error()?;
        cx.wait_named("chant", FRAME * 8).await
    });
    let report = report(check(cast));
    assert!(report.starts_with("the tree does not survive a move after each of frames 0 to 1,"));
    let error = "the error differs\n  unmoved: none\n  moved:   mage/cast: a requirement does not";
    assert!(report.contains(error), "{report}");
}

#[test]
fn a_panic_after_a_move_is_reported_with_the_move() {
    let spend_all = |cx: Cx<u32>| cx.with(|it, _| *it = it.checked_sub(100).expect("no mana"));
    assert_eq!(
        report(check(careless(spend_all))),
        "the tree does not survive a move after frame 0, while running mage/cast
in frame 1, it panicked: no mana"
    );
}

#[test]
fn a_spawned_agent_is_moved_and_compared_too() {
    let summoner = |imp: Tree<u32>| {
        let summon =
            effect("summon", move |_: &mut u32, _| Cx::<u32>::current().spawn(&imp, 50).map(drop));
        check(sequence((summon, wait(FRAME * 9))))
    };
    summoner(Tree::new("imp", wait(FRAME * 4))).assert_same();
    let report = report(summoner(Tree::new("imp", careless(pay))));
    assert!(report.contains("after frame 1, while running imp/cast, mage/"), "{report}");
    assert!(report.ends_with("agent 1v0 differs\n  unmoved: 40\n  moved:   30"), "{report}");
}
