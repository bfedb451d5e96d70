//! A deploy with an edited tree. A restore and a hot reload are one mechanism, so each case runs on both.

use std::pin::pin;

use arborway::{Restore, RestoreError};
use futures::FutureExt;

use super::*;

fn tree(root: impl Behavior<Diary>) -> Tree<Diary> {
    Tree::new("mage", root.boxed())
}

fn seq(children: impl Into<Vec<Branch>>) -> Branch {
    sequence(children.into()).boxed()
}

/// Edits the tree on frame 3, in both ways, and checks the diary 20 frames on.
#[track_caller]
fn carries_on(old: impl Behavior<Diary>, new: impl Behavior<Diary>, told: &str) {
    let (mut host, new) = (after(3, &tree(old)).0, tree(new));
    let mut heir = moved(&host, &new);
    assert_eq!(host.replace_tree(&new), 1);
    for (how, stage) in [("restored", &mut heir), ("reloaded", &mut host)] {
        tick(stage, 20);
        assert_eq!(story(stage), told, "{how}");
    }
}

#[track_caller]
fn refusal(old: impl Behavior<Diary>, new: impl Behavior<Diary>) -> RestoreError {
    Stage::restore(&through_bytes(&after(3, &tree(old)).0), [&tree(new)]).unwrap_err()
}

#[track_caller]
fn gone(old: impl Behavior<Diary>, new: impl Behavior<Diary>) -> String {
    match refusal(old, new) {
        RestoreError::NodeGone { path, .. } => path,
        other => panic!("{other}"),
    }
}

#[test]
fn a_changed_number_keeps_the_deadline_and_holds_from_the_next_run() {
    let laps = |frames, laps| seq([pause("rest", frames), say("up")]).repeat(laps);
    carries_on(laps(5, 2), laps(2, 3), "5 up, 7 up, 9 up");
}

#[test]
fn a_changed_number_in_a_guards_test_keeps_the_guard() {
    const MANA: Key<u32> = Key::new("mana").with_default(|| 50);
    let guarded = |least| guard(MANA.is_above(least), cast(5));
    carries_on(guarded(10), guarded(20), "0 pay, 5 hit");
}

#[test]
fn siblings_of_other_names_can_come_and_go() {
    let new = seq([say("before"), pause("ponder", 1), cast(5), say("after")]);
    carries_on(seq([say("begin"), cast(5), say("gone")]), new, "0 begin, 0 pay, 5 hit, 5 after");
}

#[test]
fn the_branches_of_a_parallel_can_be_reordered() {
    let rest = || seq([pause("rest", 7), say("up")]);
    carries_on(join(vec![cast(5), rest()]), join(vec![rest(), cast(5)]), "0 pay, 5 hit, 7 up");
}

#[test]
fn a_new_decorator_takes_over_a_running_node() {
    let old = || seq([cast(9), say("next")]);
    carries_on(old(), old().finally(say("tidy")), "0 pay, 9 hit, 9 next, 9 tidy");
    carries_on(old(), seq([cast(9).timeout(FRAME * 2).boxed(), say("next")]), "0 pay, 8 fizzle");
    carries_on(cast(9).at_least(FRAME), cast(9).invert().at_least(FRAME), "0 pay, 9 hit");
}

#[test]
fn a_new_decorator_of_ones_own_does_not_inherit_anothers_record() {
    let announce = |child: Branch, name: &'static str| {
        let run = async move |cx: Cx<Diary>, child: Child| {
            cx.once("announce", |diary, _| write(diary, name))?;
            child.run().await
        };
        child.decorate(name, run).boxed()
    };
    let new = announce(announce(cast(5), "inner"), "outer");
    carries_on(announce(cast(5), "outer"), new, "0 outer, 0 pay, 3 inner, 5 hit");
}

#[test]
fn twins_are_told_apart_by_their_order_unless_their_number_changes() {
    let old = || seq([pause("rest", 1), say("one"), pause("rest", 5), say("two")]);
    let spaced = seq([say("zero"), pause("rest", 1), say("one"), pause("rest", 5), say("two")]);
    carries_on(old(), spaced, "1 one, 6 two");
    for count in [1, 3] {
        assert_eq!(gone(old(), seq(vec![pause("rest", 1); count])), "mage/sequence/rest[1]");
    }
}

#[test]
fn a_node_with_an_id_can_be_renamed_and_gain_twins() {
    let new = seq([pause("nap", 1), pause("nap", 1).id("mine"), say("up")]);
    carries_on(seq([pause("rest", 5).id("mine")]), new, "5 up");
}

#[test]
fn a_node_with_an_id_can_move_to_another_branch_with_all_beneath_it() {
    let plain = || seq([cast(5), say("done")]).id("spell");
    let decorated = || seq([cast(5), say("done")]).timeout(FRAME * 9).id("spell").boxed();
    for spell in [&plain as &dyn Fn() -> Branch, &decorated] {
        let old = seq([seq([spell()]).named("fight"), seq([]).named("flee")]);
        let new = seq([seq([say("no")]).named("fight"), seq([spell(), say("run")]).named("flee")]);
        carries_on(old, new, "0 pay, 5 hit, 5 done, 5 run");
    }
}

#[test]
fn a_running_node_that_is_gone_is_named() {
    assert_eq!(gone(seq([cast(5)]), seq([pause("cast", 5)])), "mage/sequence/cast");
    assert_eq!(gone(seq([pause("a", 5)]), seq([pause("b", 5)])), "mage/sequence/a");
    assert_eq!(gone(cast(5).finally(say("tidy")), cast(5)), "mage/finally");
}

#[test]
fn nodes_that_can_no_longer_run_together_are_refused() {
    let both = || vec![pause("a", 5).id("a"), pause("b", 5).id("b")];
    let new = join(vec![seq(both())]);
    assert_eq!(gone(join(both()), new), "mage/join/b");
}

fn counter<S: Default + Serialize + DeserializeOwned + Send + 'static>() -> Branch {
    step("count", |diary: &mut Diary, _, step: Step<'_, S>| {
        if step.is_start {
            write(diary, "start");
        }
        Progress::Running
    })
    .boxed()
}

#[test]
fn progress_that_no_longer_decodes_is_named() {
    let walk = || {
        action("walk", async |cx: Cx<Diary>| {
            cx.record(7u32);
            cx.wait(FRAME * 9).await
        })
    };
    let refusals = [
        ("mage/count", refusal(counter::<u32>(), counter::<String>())),
        ("mage/walk", refusal(walk().records::<u32>(), walk().records::<String>())),
    ];
    for (node, refusal) in refusals {
        let RestoreError::Progress { path, cause, .. } = refusal else { panic!("{refusal}") };
        assert!(path == node && cause.contains("expected a string"), "{path}: {cause}");
    }
    carries_on(counter::<u32>(), counter::<i128>(), "0 start");
}

#[test]
fn a_misfit_starts_again_with_what_its_nodes_remembered() {
    let day = |work| {
        let shout = say("shout").cooldown(FRAME * 6).boxed();
        tree(seq([say("unpack").run_once().boxed(), shout, work]))
    };
    let (mut host, new) = (after(3, &day(counter::<u32>())).0, day(counter::<String>()));
    let snapshot = through_bytes(&host);
    let mut heir = Restore::new(&snapshot, [&new]).restart_misfits(|_, _| {}).into_stage().unwrap();
    host.replace_tree(&new);
    for stage in [&mut heir, &mut host] {
        tick(stage, 5);
        assert_eq!(story(stage), "0 unpack, 0 shout, 0 start, 6 shout, 6 start");
    }
}

#[test]
fn a_cooldown_that_counts_from_the_end_begins_when_a_misfit_is_restarted() {
    let day = |work| tree(seq([say("begin"), work]).cooldown(FRAME * 4).after_child());
    let (snapshot, new) = (through_bytes(&after(3, &day(pause("a", 9))).0), day(pause("b", 9)));
    let mut heir = Restore::new(&snapshot, [&new]).restart_misfits(|_, _| {}).into_stage().unwrap();
    tick(&mut heir, 5);
    assert_eq!(story(&mut heir), "0 begin, 6 begin");
}

#[test]
fn a_reload_lets_a_misfit_wind_down_first() {
    let mut stage = after(3, &tree(cast(50))).0;
    stage.replace_tree(&tree(seq([say("new"), idle().boxed()])));
    tick(&mut stage, 5);
    assert_eq!(story(&mut stage), "0 pay, 6 fizzle, 6 new");
}

#[test]
fn a_misfit_on_an_errand_still_comes_home() {
    let (mut stage, id) = after(1, &tree(seq([say("home"), idle().boxed()])));
    let (handle, errand) = (stage.handle(), Tree::new("errand", idle()));
    let mut script = pin!(handle.run_on(id, &errand));
    assert!(script.as_mut().now_or_never().is_none());
    tick(&mut stage, 1);
    stage.replace_tree(&Tree::new("errand", seq([pause("go", 2), say("done")])));
    tick(&mut stage, 4);
    assert_eq!(story(&mut stage), "0 home, 4 done, 4 home");
    assert_eq!(script.now_or_never().unwrap().unwrap().outcome, Ok(()));
}

#[test]
fn one_snapshot_can_hold_two_editions_of_a_tree() {
    let (mut host, first) = after(2, &tree(seq([cast(5), idle().boxed()])));
    let new = tree(seq([say("new"), cast(5), idle().boxed()]));
    let second = host.spawn(&new, Diary::new());
    tick(&mut host, 1);
    let mut heir = moved(&host, &new);
    tick(&mut heir, 5);
    assert_eq!(heir.agent(first).unwrap(), &["0 pay", "5 hit"]);
    assert_eq!(heir.agent(second).unwrap(), &["2 new", "2 pay", "7 hit"]);
}

#[test]
fn hundreds_of_trees_keep_their_own_agents() {
    let trees: Vec<Tree<u32>> = (0..600).map(|n| Tree::new(n.to_string(), idle())).collect();
    let mut host = Stage::new();
    trees.iter().zip(0..).for_each(|(tree, n)| _ = host.spawn(tree, n));
    let heir = Stage::restore(&through_bytes(&host), &trees).unwrap();
    let fits = heir.agents().filter(|&(id, n)| heir.tree(id).unwrap().name() == n.to_string());
    assert_eq!(fits.count(), 600);
}
