use std::sync::mpsc::channel;
use std::thread;
use std::time::Duration;

use arborway::observe::{Census, Observer, Watchdog};
use arborway::prelude::*;
use arborway::testing::{FRAME, stand_in};

use super::{alarm, sentry, tick};

#[test]
fn polls_count_only_the_agents_that_were_due() {
    let busy = Tree::new("busy", step("walk", |_, _, _: Step| Progress::Running));
    let asleep = Tree::new("asleep", idle());
    for is_observed in [false, true] {
        let mut stage = Stage::new();
        let tree_of = |n| if n % 4 == 0 { &asleep } else { &busy };
        let ids: Vec<_> = (0..200).map(|n| stage.spawn(tree_of(n), ())).collect();
        stage.set_traced(ids[70], true).unwrap();
        if is_observed {
            stage.add_observer(Observer::new(|_| {}).nodes_only());
        }
        tick(&mut stage, 2);
        let figures = stage.figures();
        assert_eq!((figures.agents, figures.polls, figures.total_polls), (200, 150, 350));

        stage.force_stop(ids[0]).unwrap();
        stage.force_stop(ids[1]).unwrap();
        tick(&mut stage, 1);
        let later = stage.figures();
        assert_eq!((later.agents, later.polls), (198, 151));
        assert_eq!(later.total_tick_time, figures.total_tick_time + later.tick_time);
    }
}

#[test]
fn preemptions_expiries_and_panics_are_counted_once_each() {
    let mut stage = Stage::new();
    let guard = stage.spawn(&sentry(), ());
    let stubborn = stand_in("linger").never_ends().cleanup(100).timeout(FRAME);
    stage.spawn(&Tree::new("stubborn", stubborn), ());
    stage.spawn(&Tree::new("faulty", condition("boom", |(), _| panic!("boom"))), ());
    stage.set_grace(FRAME * 4);
    tick(&mut stage, 1);
    for is_on in [true, false] {
        alarm(&stage, guard, is_on);
        tick(&mut stage, 5);
    }
    let figures = stage.figures();
    assert_eq!((figures.preemptions, figures.expired_graces, figures.panics), (2, 1, 1));
}

#[test]
fn another_thread_names_a_leaf_while_it_is_stuck() {
    let (watchdog, (release, released)) = (Watchdog::new(Duration::from_millis(1)), channel());
    let stuck = effect("block", |released: &mut std::sync::mpsc::Receiver<()>, _| {
        released.recv().unwrap();
    });
    let mut stage = Stage::new();
    let id = stage.spawn(&Tree::new("ogre", sequence((succeed(), stuck))), released);
    stage.set_watchdog(watchdog.clone());

    let ticker = thread::spawn(move || stage.tick(&mut (), FRAME));
    let is_block = || watchdog.stuck().is_some_and(|slow| slow.node.name() == "block");
    while !is_block() && !ticker.is_finished() {
        thread::yield_now();
    }
    watchdog.take_slowest();
    release.send(()).unwrap();
    ticker.join().unwrap();
    assert_eq!(watchdog.take_slowest().map(|slow| slow.agent), Some(id));
    assert_eq!(watchdog.stuck(), None);
}

#[test]
fn a_census_is_taken_in_slices_and_names_agents_in_pages() {
    let (tree, mut stage) = (sentry(), Stage::new());
    let ids: Vec<_> = (0..300).map(|_| stage.spawn(&tree, ())).collect();
    let fighters: Vec<_> = ids.iter().copied().step_by(3).collect();
    fighters.iter().for_each(|&id| alarm(&stage, id, true));
    stage.force_stop(ids[1]).unwrap();
    tick(&mut stage, 1);

    let mut census = Census::new();
    stage.advance_census(&mut census, 299);
    assert!(!census.is_complete());
    stage.advance_census(&mut census, 299);
    let [fight, doze] = ["fight", "doze"].map(|name| tree.find(name).unwrap());
    assert_eq!(Vec::from_iter(census.trees()), [(tree.root(), 299)]);
    assert_eq!([census.agents_in(&fight), census.agents_in(&doze)], [100, 199]);

    let (first, rest) = fighters.split_at(Census::MAX_NAMED);
    assert_eq!(census.first_in(&fight), first);
    let mut more = Census::after(first[first.len() - 1]);
    stage.advance_census(&mut more, usize::MAX);
    assert_eq!(more.first_in(&fight), rest);
}

#[test]
fn a_census_of_a_tree_for_each_agent_stays_bounded() {
    let mut stage = Stage::new();
    (0..Census::MAX_TREES + 5).for_each(|_| _ = stage.spawn(&sentry(), ()));
    let mut census = Census::new();
    stage.advance_census(&mut census, usize::MAX);
    assert_eq!((census.trees().count(), census.uncounted()), (Census::MAX_TREES, 5));
}
