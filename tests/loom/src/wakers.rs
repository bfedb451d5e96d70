//! The wakers of a stage's agents, and of a wide parallel's children.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;

use loom::future::block_on;
use loom::sync::atomic::{AtomicBool, Ordering::Relaxed};
use loom::thread;

use crate::base::wakers::Wakers;
use crate::base::weakened;
use crate::model;

/// One slot twice, two of a group, and two of different groups.
const PAIRS: [[usize; 2]; 3] = [[0, 0], [0, 1], [0, 64]];

fn wakers() -> Wakers {
    let mut wakers = Wakers::default();
    wakers.grow(128);
    wakers
}

/// Two threads each get something ready and wake its slot, while the owner polls what is woken.
macro_rules! a_woken_slot_finds_what_it_was_woken_for {
    ($wakers:ty) => {
        for slots in PAIRS {
            model(move || {
                let mut wakers = <$wakers>::default();
                wakers.grow(128);
                let ready = Arc::new([false; 2].map(AtomicBool::new));
                let threads = [0, 1].map(|which| {
                    let (waker, ready) = (wakers.waker(slots[which]).clone(), Arc::clone(&ready));
                    thread::spawn(move || {
                        ready[which].store(true, Relaxed);
                        waker.wake();
                    })
                });
                let mut found = [false; 2];
                let mut tick = || {
                    wakers.drain(|slot| {
                        for which in (0..2).filter(|&which| slots[which] == slot) {
                            found[which] |= ready[which].load(Relaxed);
                        }
                    });
                };
                tick();
                threads.into_iter().for_each(|thread| thread.join().unwrap());
                tick();
                assert_eq!(found, [true; 2], "a wake-up was lost");
            });
        }
    };
}

#[test]
fn a_woken_slot_finds_what_it_was_woken_for() {
    a_woken_slot_finds_what_it_was_woken_for!(Wakers);
}

#[test]
#[should_panic = "a wake-up was lost"]
fn with_one_ordering_weakened_it_does_not() {
    a_woken_slot_finds_what_it_was_woken_for!(weakened::Wakers);
}

#[test]
fn a_wake_that_has_returned_is_in_the_next_drain_whatever_other_threads_are_doing() {
    for [theirs, ours] in PAIRS {
        model(move || {
            let wakers = wakers();
            let waker = wakers.waker(theirs).clone();
            let thread = thread::spawn(move || waker.wake());
            wakers.waker(ours).wake_by_ref();
            let mut woken = Vec::new();
            wakers.drain(|slot| woken.push(slot));
            assert!(woken.contains(&ours));
            thread.join().unwrap();
        });
    }
}

#[test]
fn and_so_is_its_parents() {
    for [theirs, ours] in PAIRS {
        model(move || {
            let (stage, parallel) = (wakers(), wakers());
            parallel.forward_to(&stage.waker(7));
            let waker = parallel.waker(theirs).clone();
            let thread = thread::spawn(move || waker.wake());
            parallel.waker(ours).wake_by_ref();
            let mut woken = Vec::new();
            stage.drain(|slot| woken.push(slot));
            assert_eq!(woken, [7]);
            thread.join().unwrap();
        });
    }
}

#[test]
fn a_sleeping_parent_hears_of_every_wake() {
    for slots in &PAIRS[1..] {
        model(move || {
            let wakers = wakers();
            for waker in slots.map(|slot| wakers.waker(slot).clone()) {
                thread::spawn(move || waker.wake());
            }
            let mut left = 2;
            block_on(poll_fn(|task| {
                wakers.forward_to(task.waker());
                wakers.drain(|_| left -= 1);
                if left == 0 { Poll::Ready(()) } else { Poll::Pending }
            }));
        });
    }
}
