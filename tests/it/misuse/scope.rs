//! Reaching an agent or a world that is not, or is already, on loan.

use std::future::pending;
use std::mem;
use std::panic::panic_any;
use std::pin::Pin;

use arborway::observe::Observer;
use futures::{FutureExt, poll};

use super::*;

#[test]
fn a_cx_on_another_thread_reaches_nothing_while_its_leaf_runs() {
    let leaf = action("share", async |cx: Cx<u32>| {
        let abroad = || {
            let attempts = move || (cx.try_with(|n, _| *n = 9), panics(|| cx.with(|n, _| *n = 9)));
            assert_eq!(thread::spawn(attempts).join().unwrap(), (None, true));
        };
        abroad();
        cx.with(|_, _| abroad());
        Ok(())
    });
    assert_eq!(finish(leaf, 1), 1);
}

#[test]
fn a_cx_that_is_kept_past_its_run_reaches_only_whoever_is_being_polled() {
    let keep = action("keep", async |cx: Cx<Option<Cx<u32>>>| {
        cx.with(|kept, _| *kept = Some(Cx::current()));
        Ok(())
    });
    let kept = finish(keep, None).unwrap();
    assert_eq!(kept.try_with(|n, _| *n), None);
    assert!(panics(|| kept.id()) && panics(|| kept.next_frame().now_or_never()));

    let reuse = action("reuse", async move |_: Cx<u32>| kept.try_with(|n, _| *n += 1).or_fail());
    assert_eq!(finish(reuse, 1), 2);
}

#[test]
fn a_cx_of_nearly_the_right_types_is_refused() {
    type Narrow = fn(&'static u8) -> u8;
    let leaf = action("cast", async |_: Cx<fn(&u8) -> u8>| {
        // As a supertype it could be given a function that keeps its argument.
        assert!(Cx::<Narrow>::current().try_with(|_, _| ()).is_none());
        assert!(Cx::<(), fn(&u8) -> u8>::current().try_with(|_, _| ()).is_none());
        assert!(panics(|| Cx::<String>::current().peek(7.into(), String::len)));
        Ok(())
    });
    assert_eq!(finish(leaf, |byte| *byte)(&7), 7);
}

#[test]
fn a_stage_inside_a_leaf_cannot_reach_the_outer_agent() {
    let outer = action("host", async |cx: Cx<u32>| {
        let guest = action("guest", async move |_: Cx<u32>| {
            loop {
                cx.with(|n, _| *n += 1);
                cx.next_frame().await?;
            }
        });
        let mut inner = Stage::new();
        let id = inner.spawn(&Tree::new("guest", guest), 100);
        let handle = inner.handle();
        for _ in 0..3 {
            // Between the inner turns the outer scope is current, and its agent is lent already.
            let mut between = Box::pin(handle.with(move |_, _| cx.try_with(|n, _| *n = 0)));
            assert!(poll!(&mut between).is_pending());
            cx.with(|n, _| {
                tick(&mut inner, 1);
                *n += 1;
            });
            assert_eq!(between.await, Ok(None));
            tick(&mut inner, 1);
            cx.next_frame().await?;
        }
        assert_eq!(inner.agent(id), Some(&106));
        Ok(())
    });
    assert_eq!(finish(outer, 0), 3);
}

#[test]
fn an_agent_can_be_the_world_of_a_stage_that_it_ticks() {
    let outer = action("host", async |cx: Cx<String>| {
        let write = effect("write", move |_: &mut u8, text: &mut String| {
            assert!(cx.try_with(|text, _| text.clear()).is_none());
            text.push('!');
        });
        let mut inner = Stage::new();
        inner.spawn(&Tree::new("guest", write), 0);
        cx.with(|text, _| inner.tick(text, FRAME));
        inner.drain_exits().next().unwrap().1.outcome
    });
    assert_eq!(finish(outer, "hi".to_owned()), "hi!");
}

#[tokio::test(start_paused = true)]
async fn a_run_inside_a_leaf_is_polled_and_dropped_in_a_scope_of_its_own() {
    struct Farewell;

    impl Drop for Farewell {
        fn drop(&mut self) {
            Cx::<u32>::current().with(|n, _| *n += 1000);
        }
    }

    let nested = |frames| {
        let guest = action("guest", async move |cx: Cx<u32>| {
            let _farewell = Farewell;
            cx.wait(FRAME * frames).await
        });
        action("host", async move |cx: Cx<u32>| {
            let exit = cx.until_stopped(Tree::new("guest", guest).run(1)).await?;
            cx.with(|n, _| *n += exit.agent);
            Ok(())
        })
    };
    let root = sequence((nested(2), nested(50).timeout(FRAME * 2)));
    let exit = Tree::new("host", root).run(0).await;
    assert_eq!((exit.outcome, exit.agent), (Err(Halt::Failed), 1001));
}

#[test]
fn a_leaf_that_catches_a_panic_has_its_own_loan_back() {
    let leaf = action("catch", async |cx: Cx<u32>| {
        assert!(panics(|| cx.with(|_, _| panic!("boom"))));
        assert!(panics(|| cx.with(|_, _| cx.with(|_, _| ()))));
        // A refusal does not release the loan that caused it.
        cx.with(|_, _| {
            assert!(panics(|| cx.with(|_, _| ())));
            assert!(cx.try_with(|_, _| ()).is_none());
        });

        let mut inner = Stage::new();
        inner.set_propagate_panics(true);
        inner.spawn(&Tree::new("bomb", effect("bomb", |_: &mut u32, _| -> () { panic!() })), 0);
        assert!(panics(|| tick(&mut inner, 1)));
        cx.with(|n, _| *n += 1);
        Ok(())
    });
    assert_eq!(finish(leaf, 1), 2);
}

#[test]
fn a_neighbour_stays_in_place_while_it_is_peeked_at() {
    let mut stage = Stage::new();
    let idler = Tree::new("idler", idle());
    let neighbour = stage.spawn(&idler, "neighbour".to_owned());
    let crowd = action("crowd", async move |cx: Cx<String>| {
        let peeked = cx.peek(neighbour, |name| {
            (0..500).for_each(|_| _ = cx.spawn(&idler, String::new()));
            cx.force_stop(neighbour);
            cx.with(|own, _| {
                assert!(panics(|| cx.peek(cx.id(), String::len)));
                own.push_str(name);
            });
        });
        peeked.or_fail()
    });
    stage.spawn(&Tree::new("crowd", crowd), String::new());
    tick(&mut stage, 1);
    let left: Vec<_> = stage.drain_exits().map(|(_, exit)| (exit.ending, exit.agent)).collect();
    let expected = [Ending::Finished, Ending::Forced].map(|end| (end, "neighbour".to_owned()));
    assert_eq!((left, stage.len()), (expected.into(), 500));
}

#[test]
fn an_observer_never_gets_an_agent_that_is_lent() {
    let (mut stage, reached) = (Stage::new(), Arc::new(Mutex::new(Vec::new())));
    let note = Arc::clone(&reached);
    stage.add_observer(Observer::new(move |_| {
        note.lock().unwrap().extend(Cx::<u32>::current().try_with(|n, _| *n));
    }));
    let odd_inside = effect("odd inside", |n: &mut u32, _| {
        *n += 1;
        Cx::<u32>::current().board().set(&Key::new("n"), *n);
        *n += 1;
    });
    let id = stage.spawn(&Tree::new("tree", forever(odd_inside)), 0);
    tick(&mut stage, 3);
    assert_eq!(stage.agent(id), Some(&6));
    assert!(reached.lock().unwrap().iter().all(|n| n % 2 == 0));
}

#[test]
fn a_pending_wait_can_stray_to_another_agent_or_out_of_the_tree() {
    type Wait = Pin<Box<dyn Future<Output = Outcome> + Send>>;
    let strays = Arc::new(Mutex::new(Vec::<Wait>::new()));
    let (give, take) = (Arc::clone(&strays), Arc::clone(&strays));
    let giver = action("give", async move |cx: Cx<u32>| {
        for _ in 0..2 {
            let mut wait: Wait = Box::pin(cx.wait(FRAME * 2));
            // Under a waker that is not the leaf's, so that it has an alarm there.
            assert!(wait.as_mut().now_or_never().is_none());
            give.lock().unwrap().push(wait);
        }
        Ok(())
    });
    finish(giver, 0);
    let taker = action("take", async move |cx: Cx<u32>| {
        let wait = take.lock().unwrap().pop().unwrap();
        wait.await?;
        cx.with(|frame, _| *frame = cx.frame() as u32);
        Ok(())
    });
    assert_eq!(finish(taker, 0), 2);
    let last = strays.lock().unwrap().pop().unwrap();
    assert!(panics(|| last.now_or_never()));
}

#[test]
fn a_leaf_that_leaks_a_wait_still_ends_at_its_deadline() {
    let leak = action("leak", async |cx: Cx<()>| {
        let mut wait = Box::pin(cx.shield(pending::<()>()));
        assert!(poll!(&mut wait).is_pending());
        mem::forget(wait);
        pending().await
    });
    let mut stage = Stage::new();
    let id = stage.spawn(&Tree::new("tree", leak), ());
    tick(&mut stage, 1);
    stage.request_stop_within(id, FRAME * 2).unwrap();
    tick(&mut stage, 3);
    assert_eq!(stage.drain_exits().next().unwrap().1.ending, Ending::GraceExpired);
}

#[test]
fn a_panic_whose_payload_panics_in_drop_ends_that_agent_alone() {
    struct Payload;

    impl Drop for Payload {
        fn drop(&mut self) {
            panic!("boom");
        }
    }

    /// Panics with such a payload when it is dropped.
    struct Mine;

    impl Drop for Mine {
        fn drop(&mut self) {
            panic_any(Payload);
        }
    }

    let bomb = || effect("bomb", |_: &mut u32, _| -> () { panic_any(Payload) });
    let mine = || {
        action("mine", async |_: Cx<u32>| {
            let _mine = Mine;
            pending().await
        })
    };
    for root in [bomb().boxed(), join((mine(), mine(), bomb())).boxed()] {
        let mut stage = Stage::new();
        stage.spawn(&Tree::new("bomb", root), 0);
        let next = stage.spawn(&counter(), 0);
        tick(&mut stage, 2);
        assert_eq!(stage.agent(next), Some(&2));
        assert_eq!(stage.drain_exits().next().unwrap().1.ending, Ending::Panicked);
    }
}
