//! Panics, and the messages for a `Cx` that is misused.

use std::future::pending;
use std::panic::{AssertUnwindSafe, catch_unwind};

use arborway::Ending;
use arborway::prelude::*;

use crate::support::*;

fn bomb(frames: u32) -> Branch {
    act("bomb", async move |cx| {
        let _ = cx.wait(FRAME * frames).await;
        panic!("boom")
    })
}

/// Panics when it is dropped, and is not listening.
fn mine(name: &'static str) -> Branch {
    struct Mine;

    impl Drop for Mine {
        fn drop(&mut self) {
            panic!("boom");
        }
    }

    act(name, async |_| {
        let _mine = Mine;
        pending().await
    })
}

#[track_caller]
fn panic_of(record: &Record) -> String {
    let error = record.by(Ending::Panicked).error.as_ref().unwrap();
    assert!(error.is_panic() && record.end.unwrap().1 == ERROR);
    error.to_string()
}

#[test]
fn a_panic_ends_the_agent_with_the_nodes_path() {
    let tree = join(vec![long("a", 3), bomb(2)]).boxed().on_error(said("handler"));
    let record = play(tree.boxed().finally(said("finally")));
    record.tells("0 start a, 2 drop a").ends(2, ERROR);
    assert_eq!(panic_of(&record), "tree/finally/on_error/join/bomb: panicked: boom");
    assert_eq!((record.outcomes_of("bomb"), record.outcomes_of("a")), (vec![ERROR], vec![STOPPED]));
}

#[test]
fn a_panic_in_any_closure_is_blamed_on_its_node() {
    let closures = [
        condition("it", |_: &Npc, _| panic!("boom")).boxed(),
        effect("it", |_: &mut Npc, _| -> Outcome { panic!("boom") }).boxed(),
        step("it", |_: &mut Npc, _, _: Step<'_>| panic!("boom")).boxed(),
        wait_with(|_: &Npc, _| panic!("boom")).boxed(),
        switch(|_: &Npc, _| panic!("boom"), vec![said("b")]).boxed(),
        said("b").run_while(|_: &Npc, _| (), |_, _, ()| panic!("boom")).boxed(),
        act("it", |_| -> std::future::Ready<Outcome> { panic!("boom") }),
        act("it", async |cx| cx.with(|_, _| panic!("boom"))),
    ];
    for node in closures {
        let record = play(sequence(vec![ok("a", 1), node.named("it")]));
        assert_eq!(panic_of(&record), "tree/sequence/it: panicked: boom");
    }
}

#[test]
fn a_panic_during_a_stop_ends_the_agent() {
    let record = Scenario::new(join(vec![long("a", 3), bomb(9)])).stop_at(2).play();
    record.tells("0 start a, 2 stop a, 2 drop a");
    assert_eq!(panic_of(&record), "tree/join/bomb: panicked: boom");
}

#[test]
fn a_panic_in_drop_at_a_request_is_blamed_on_the_dropped_leaf() {
    let raced = play(race(vec![mine("mine"), ok("winner", 2)]));
    assert_eq!(panic_of(&raced), "tree/race/mine: panicked: boom");
    let stopped = Scenario::new(join(vec![long("a", 1), mine("mine"), long("b", 1)])).stop_at(2);
    assert_eq!(panic_of(&stopped.play()), "tree/join/mine: panicked: boom");
}

#[test]
fn a_panic_in_drop_at_a_force_stop_or_a_deadline_still_drops_the_rest() {
    let tree = Scenario::new(join(vec![long("a", 1), mine("mine"), long("b", 1)]));
    for scenario in [tree.clone().at(2, Cue::ForceStop), tree.clone().grace(0).stop_at(2)] {
        let record = scenario.play();
        record.tells("0 start a, 0 start b, 2 drop a, 2 drop b");
        assert!(panic_of(&record).ends_with("panicked: boom"));
    }
    for driver in Driver::BOTH {
        let record = tree.clone().at(2, Cue::DropDriver).play_on(driver);
        assert_eq!(record.frames_of("drop b").len(), 1);
    }
}

#[test]
fn two_panics_in_drop_do_not_abort_the_process() {
    let scenario = Scenario::new(join(vec![mine("a"), mine("b")])).at(2, Cue::ForceStop);
    assert!(panic_of(&scenario.play()).ends_with("panicked: boom"));
}

#[test]
fn with_in_a_guard_of_a_dropped_stage_says_to_use_try_with() {
    struct Rash(std::sync::mpsc::Sender<String>);

    impl Drop for Rash {
        fn drop(&mut self) {
            let panic = catch_unwind(|| Cx::<Npc>::current().with(|_, _| ())).unwrap_err();
            let text = panic.downcast_ref::<&str>().map(ToString::to_string);
            self.0.send(text.or_else(|| panic.downcast_ref().cloned()).unwrap()).unwrap();
        }
    }

    let (sender, messages) = std::sync::mpsc::channel();
    let leaf = act("a", async move |_| {
        let _rash = Rash(sender);
        pending().await
    });
    Scenario::new(leaf).at(1, Cue::DropDriver).play_on(Driver::Stage);
    assert!(messages.try_recv().unwrap().contains("try_with"));
}

#[test]
fn a_panic_in_drop_after_another_panic_keeps_the_first() {
    let record = play(join(vec![mine("mine"), bomb(1)]));
    assert_eq!(panic_of(&record), "tree/join/bomb: panicked: boom");
}

/// A bomb that goes off on frame 1, between two agents that count frames.
fn crowd() -> (Stage<Npc>, Npc) {
    let (mut stage, npc) = (Stage::new(), Npc::default());
    for root in [forever(said("before")).boxed(), bomb(1), forever(said("after")).boxed()] {
        stage.spawn(&Tree::new("tree", root), npc.clone());
    }
    stage.tick(&mut (), FRAME);
    (stage, npc)
}

#[test]
fn a_panic_ends_that_agent_alone() {
    let (mut stage, npc) = crowd();
    (0..2).for_each(|_| stage.tick(&mut (), FRAME));
    assert_eq!(npc.story(), "0 before, 0 after, 1 before, 1 after, 2 before, 2 after");
    assert_eq!(
        stage.drain_exits().map(|(_, exit)| exit.ending).collect::<Vec<_>>(),
        [Ending::Panicked]
    );
}

#[test]
fn a_stage_can_pass_panics_on() {
    let (mut stage, npc) = crowd();
    stage.set_propagate_panics(true);
    let panic = catch_unwind(AssertUnwindSafe(|| stage.tick(&mut (), FRAME))).unwrap_err();
    assert_eq!(panic.downcast_ref(), Some(&"boom"));
    stage.tick(&mut (), FRAME);
    assert_eq!(npc.story(), "0 before, 0 after, 1 before, 2 before, 2 after");
    assert_eq!(stage.drain_exits().len(), 1);
}

#[test]
#[should_panic = "give a spawned task copies of what it needs"]
fn a_cx_outside_its_tree_says_what_to_do() {
    Cx::<Npc>::current().with(|_, _| ());
}

#[test]
fn a_misused_cx_inside_a_tree_says_what_to_do() {
    let cx = Cx::<Npc>::current();
    let cases = [
        (
            act("a", async |cx| cx.with(|_, _| cx.with(|_, _| Ok(())))),
            "already lent; use the references",
        ),
        (
            effect("a", move |_: &mut Npc, _| cx.with(|_, _| ())).boxed(),
            "already lent; use the references",
        ),
        (
            act("a", async |_| Cx::<u8>::current().with(|_, _| Ok(()))),
            "use the `Cx` that the leaf was given",
        ),
        (
            effect("a", move |_: &mut Npc, _| drop(cx.stop_token())).boxed(),
            "only inside an async leaf",
        ),
        (act("a", async |cx| tokio::spawn(cx.wait(FRAME)).await.unwrap()), "used outside its tree"),
    ];
    for (leaf, advice) in cases {
        let message = panic_of(&play(leaf));
        assert!(message.contains(advice), "{message}");
    }
}
