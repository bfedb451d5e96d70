//! User code that a board or a mailbox calls, and that uses it in turn. Under a lock it would hang.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::rc::Rc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, RawWaker, RawWakerVTable, Wake, Waker};
use std::time::Duration;

use arborway::prelude::*;
use arborway::testing::FRAME;
use arborway::{ShardedStage, WorldView};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::json;

thread_local! {
    static HOOK: RefCell<Option<Rc<dyn Fn()>>> = const { RefCell::new(None) };
    static CALLS: RefCell<BTreeSet<&'static str>> = const { RefCell::new(BTreeSet::new()) };
}

fn set_hook(hook: impl Fn() + 'static) {
    HOOK.set(Some(Rc::new(hook)));
}

/// Runs the hook, but not from within itself.
fn call(kind: &'static str) {
    if let Some(hook) = HOOK.take() {
        hook();
        HOOK.set(Some(hook));
        CALLS.with_borrow_mut(|calls| calls.insert(kind));
    }
}

/// Checks that `test` ends, and that it has run the hook from just these kinds of call.
fn ends_after(kinds: &[&str], test: impl FnOnce() + Send + 'static) {
    let (done, calls) = mpsc::channel();
    std::thread::spawn(move || {
        test();
        drop(HOOK.take());
        done.send(CALLS.take()).unwrap();
    });
    match calls.recv_timeout(Duration::from_secs(60)) {
        Ok(calls) => assert_eq!(Vec::from_iter(calls), kinds),
        Err(RecvTimeoutError::Timeout) => panic!("it deadlocked"),
        Err(RecvTimeoutError::Disconnected) => panic!("it panicked"),
    }
}

#[derive(Debug)]
struct Nosy(u32);

impl Clone for Nosy {
    fn clone(&self) -> Self {
        call("clone");
        Self(self.0)
    }
}

impl PartialEq for Nosy {
    fn eq(&self, other: &Self) -> bool {
        call("eq");
        self.0 == other.0
    }
}

impl Drop for Nosy {
    fn drop(&mut self) {
        call("drop");
    }
}

impl Serialize for Nosy {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        call("serialize");
        self.0.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Nosy {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        call("deserialize");
        u32::deserialize(deserializer).map(Self)
    }
}

fn nosy_waker() -> Waker {
    static VTABLE: RawWakerVTable = RawWakerVTable::new(
        |data| {
            call("clone waker");
            RawWaker::new(data, &VTABLE)
        },
        |_| call("wake"),
        |_| call("wake"),
        |_| call("drop waker"),
    );
    // SAFETY: none of the functions uses the data.
    unsafe { Waker::new(std::ptr::null(), &VTABLE) }
}

const NOSY: Key<Nosy> = Key::new("nosy").with_default(|| {
    call("default");
    Nosy(0)
});
const OTHER: Key<u32> = Key::new("other");
const LETTER: Topic<Nosy> = Topic::new("letter");
const NOTE: Topic<u32> = Topic::new("note");

/// A line of three boards, all of which the hook locks.
fn hooked_line() -> (SharedBoard, SharedBoard) {
    let top = SharedBoard::new("top");
    let bottom = top.child("middle").child("bottom");
    let hooked = bottom.clone();
    set_hook(move || assert!(!hooked.is_set("missing")));
    (top, bottom)
}

#[test]
fn a_value_may_use_the_board_that_reads_writes_or_removes_it() {
    ends_after(&["clone", "default", "drop", "eq"], || {
        let (top, bottom) = hooked_line();
        assert_eq!(top.update(&NOSY, |old| Nosy(old.unwrap().0 + 1)).0, 1);
        [2, 2].into_iter().for_each(|number| bottom.set(&NOSY, Nosy(number)));
        assert_eq!(bottom.get(&NOSY).unwrap().0, 2);
        bottom.set(&Key::new("nosy"), 3);
        bottom.set(&NOSY, Nosy(4));
        bottom.set_local(&NOSY, Nosy(5));
        bottom.unset(&NOSY);
        top.reset();
    });
}

#[test]
fn a_values_serde_may_use_the_board() {
    ends_after(&["clone", "deserialize", "drop", "eq", "serialize"], || {
        let (top, bottom) = hooked_line();
        top.set(&NOSY, Nosy(1));
        bottom.set_json("nosy", &json!(2)).unwrap();
        assert_eq!(bottom.get_json("nosy"), Some(json!(2)));
        assert_eq!(bottom.get(&Key::<u8>::new("nosy")), Some(2));

        let mut stage = Stage::<()>::new();
        stage.keep_board(&bottom);
        Stage::<()>::restore(&stage.snapshot().unwrap(), []).unwrap().keep_board(&bottom);
        top.unset(&NOSY);
        top.set_json("nosy", &json!(3)).unwrap();
        assert_eq!(bottom.get(&NOSY).unwrap().0, 3);
        bottom.set(&NOSY, Nosy(3));
    });
}

#[test]
fn a_value_may_use_the_board_in_a_shard_and_at_the_merge() {
    ends_after(&["clone", "drop", "eq"], || {
        let (top, bottom) = hooked_line();
        top.set(&NOSY, Nosy(0));
        let board = bottom.clone();
        let write = effect("write", move |_: &mut (), _: &mut WorldView<(), ()>| {
            board.set(&NOSY, Nosy(7));
            board.update(&NOSY, |old| Nosy(old.unwrap().0 + 1));
        });
        let (mut stage, tree) = (ShardedStage::new(2), Tree::new("writer", write));
        stage.set_threads(1);
        (0..2).for_each(|_| _ = stage.spawn(&tree, ()));
        stage.tick(&Arc::new(()), FRAME).into_iter().for_each(drop);
        assert_eq!(bottom.get(&NOSY).unwrap().0, 8);
    });
}

#[test]
fn a_comparison_that_writes_its_own_key_is_overwritten() {
    ends_after(&["clone", "drop", "eq"], || {
        let board = SharedBoard::new("board");
        board.set(&NOSY, Nosy(0));
        let hooked = board.clone();
        set_hook(move || {
            if CALLS.with_borrow(BTreeSet::is_empty) {
                hooked.set(&NOSY, Nosy(9));
            }
        });
        board.set(&NOSY, Nosy(1));
        assert_eq!(board.get(&NOSY).unwrap().0, 1);
    });
}

#[test]
fn an_observers_waker_may_use_the_board() {
    ends_after(&["clone waker", "drop waker", "wake"], || {
        let (top, bottom) = hooked_line();
        let (mut observer, nosy) = (bottom.observe(&OTHER), nosy_waker());
        let mut changed = pin!(observer.changed());
        let mut poll = |waker| changed.as_mut().poll(&mut Context::from_waker(waker));
        assert!([&nosy, Waker::noop(), &nosy].into_iter().all(|waker| poll(waker).is_pending()));
        top.set(&OTHER, 1);
        assert_eq!(poll(&nosy), Poll::Ready(Some(1)));
    });
}

#[test]
fn a_waker_that_panics_costs_no_other_its_wake() {
    struct Tripwire(AtomicU32);

    impl Wake for Tripwire {
        fn wake(self: Arc<Self>) {
            self.0.fetch_add(1, Ordering::Relaxed);
            panic!("tripped");
        }
    }

    let (board, wire) = (SharedBoard::new("board"), Arc::new(Tripwire(0.into())));
    let waker = Waker::from(Arc::clone(&wire));
    let mut observers = [(); 3].map(|()| board.observe(&OTHER));
    let mut waits = observers.each_mut().map(|observer| Box::pin(observer.changed()));
    for wait in &mut waits {
        assert!(wait.as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
    }
    assert!(catch_unwind(AssertUnwindSafe(|| board.set(&OTHER, 1))).is_err());
    assert_eq!((wire.0.load(Ordering::Relaxed), board.get(&OTHER)), (3, Some(1)));
}

#[test]
fn the_waker_of_a_wide_parallel_may_wake_its_children() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    ends_after(&["clone waker", "drop waker", "wake"], move || {
        let (_entered, wakers) = (runtime.enter(), Arc::new(Mutex::new(Vec::<Waker>::new())));
        let kept = Arc::clone(&wakers);
        let child = action("child", move |_: Cx<()>| {
            let kept = Arc::clone(&kept);
            poll_fn(move |task| {
                kept.lock().unwrap().push(task.waker().clone());
                Poll::<Outcome>::Pending
            })
        });
        let tree = Tree::new("wide", join(vec![child.boxed(); 200]));
        let (mut run, nosy) = (pin!(tree.run(())), nosy_waker());
        let mut poll = |waker| run.as_mut().poll(&mut Context::from_waker(waker)).is_pending();
        assert!(poll(&nosy));
        let [first, last] = [0, 199].map(|index| wakers.lock().unwrap()[index].clone());
        set_hook(move || last.wake_by_ref());
        first.wake();
        assert!(poll(Waker::noop()) && poll(&nosy));
    });
}

#[test]
fn a_message_may_use_the_mailbox_that_saves_or_drops_it() {
    ends_after(&["drop", "serialize"], || {
        let mut stage = Stage::<()>::new();
        let id = stage.spawn(&Tree::new("deaf", idle()), ());
        let mailbox = stage.mailbox(id).unwrap();
        mailbox.send(&LETTER, Nosy(1)).unwrap();
        set_hook(move || _ = mailbox.send(&NOTE, 1));
        stage.snapshot().unwrap();
    });
}

#[test]
fn a_readers_waker_may_use_the_mailbox() {
    ends_after(&["clone waker", "drop waker", "wake"], || {
        let read = action("read", async |cx: Cx<()>| {
            let (mut note, nosy) = (pin!(cx.receive(&NOTE)), nosy_waker());
            let mut poll = |waker| note.as_mut().poll(&mut Context::from_waker(waker));
            assert!([&nosy, Waker::noop(), &nosy].into_iter().all(|it| poll(it).is_pending()));
            cx.send(cx.id(), &NOTE, 1).or_fail()?;
            cx.next_frame().await
        });
        let mut stage = Stage::new();
        let id = stage.spawn(&Tree::new("reader", read), ());
        let mailbox = stage.mailbox(id).unwrap();
        set_hook(move || _ = format!("{mailbox:?}"));
        (0..3).for_each(|_| stage.tick(&mut (), FRAME));
        assert_eq!(stage.drain_exits().next().unwrap().1.outcome, Ok(()));
    });
}

#[test]
fn unread_messages_that_panic_when_dropped_do_not_leave_the_tick() {
    struct Bomb(Arc<AtomicU32>);

    impl Drop for Bomb {
        fn drop(&mut self) {
            self.0.fetch_add(1, Ordering::Relaxed);
            panic!("dropped");
        }
    }

    let (mut stage, drops) = (Stage::<()>::new(), Arc::new(AtomicU32::new(0)));
    let id = stage.spawn(&Tree::new("mayfly", succeed()), ());
    for topic in ["a", "a", "b"] {
        stage.send(id, &Topic::transient(topic), Bomb(Arc::clone(&drops))).unwrap();
    }
    stage.tick(&mut (), FRAME);
    assert_eq!((stage.drain_exits().count(), drops.load(Ordering::Relaxed)), (1, 3));
}
