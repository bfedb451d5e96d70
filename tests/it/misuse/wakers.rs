//! Wakers that outlive what they wake.

use std::future::poll_fn;
use std::task::{Poll, Waker};

use super::*;

type Kept = Arc<Mutex<Vec<Waker>>>;

/// Counts its polls, and gives its waker away each time.
fn sleeper(kept: &Kept) -> Boxed<u32> {
    let kept = Arc::clone(kept);
    let leaf = action("sleep", move |cx: Cx<u32>| {
        poll_fn(move |task| {
            cx.with(|polls, _| *polls += 1);
            kept.lock().unwrap().push(task.waker().clone());
            Poll::Pending
        })
    });
    leaf.boxed()
}

fn use_up(waker: Waker) {
    waker.wake_by_ref();
    drop(waker.clone());
    waker.wake();
}

#[test]
fn wakers_are_used_on_other_threads_before_during_and_after_their_stages_drop() {
    let (kept, mut stage) = (Kept::default(), Stage::new());
    // The children of a wide parallel have wakers of their own.
    let trees = [sleeper(&kept), join(vec![sleeper(&kept); 70]).boxed()];
    for tree in trees.map(|root| Tree::new("tree", root)).iter().cycle().take(66) {
        stage.spawn(tree, 0);
    }
    tick(&mut stage, 1);
    let wakers = kept.lock().unwrap().clone();
    wakers.iter().cloned().for_each(use_up);
    tick(&mut stage, 1);
    assert_eq!(stage.agents().map(|(_, polls)| polls).sum::<u32>(), 2 * 33 * 71);

    thread::scope(|threads| {
        threads.spawn(|| wakers.iter().cloned().for_each(use_up));
        drop(stage);
    });
    kept.lock().unwrap().clear();
    thread::spawn(|| wakers.into_iter().for_each(use_up)).join().unwrap();
}

#[test]
fn the_waker_of_an_agent_that_has_left_costs_the_next_in_its_place_one_poll_at_most() {
    let (kept, mut stage) = (Kept::default(), Stage::new());
    let tree = Tree::new("tree", sleeper(&kept));
    let old = stage.spawn(&tree, 0);
    tick(&mut stage, 1);
    let stale = kept.lock().unwrap().pop().unwrap();
    stage.force_stop(old).unwrap();
    tick(&mut stage, 1);
    stale.wake_by_ref();
    tick(&mut stage, 1);

    let new = stage.spawn(&tree, 0);
    tick(&mut stage, 1);
    use_up(stale);
    tick(&mut stage, 3);
    assert_eq!(stage.agent(new), Some(&2));
}
