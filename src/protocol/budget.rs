//! Tokio's cooperative budget, lent to one leaf at a time.
//!
//! Under the budget of the task that ticks, agents would spend each other's, and ready channels
//! would say `Pending` at arbitrary points. With none, a leaf that drains an endless channel would
//! never return. So drivers poll with none, and each poll of a leaf's future gets one of its own.
//!
//! Tokio has no call that sets a budget. But the guard from `poll_proceed` puts the budget back as
//! it was when it is dropped, so one that was taken from a full budget is kept for that.

use std::cell::Cell;
use std::future::poll_fn;
use std::mem::ManuallyDrop;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

use tokio::task::LocalSet;
use tokio::task::coop::{RestoreOnPending, has_budget_remaining, poll_proceed, unconstrained};

/// How many budgets a leaf may spend in one frame. Each is 127 operations.
const BUDGETS_IN_A_FRAME: u32 = 128;

thread_local! {
    /// Never dropped with the thread, which spares each use a check.
    static FULL: Cell<ManuallyDrop<Option<RestoreOnPending>>> =
        const { Cell::new(ManuallyDrop::new(None)) };
}

/// A leaf has spent all that it may in this frame.
pub(super) struct Spent;

/// Runs `work` outside any budget, and then puts the task's own back.
#[inline(always)]
pub(crate) fn without_budget<T>(work: impl FnOnce() -> T) -> T {
    let mut work = Some(work);
    let once = poll_fn(|_| work.take().map_or(Poll::Pending, |work| Poll::Ready(work())));
    match pin!(unconstrained(once)).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(output) => output,
        Poll::Pending => unreachable!("the first poll does the work"),
    }
}

/// Polls a leaf's future, and again at once whenever it stops for want of budget.
#[inline(always)]
pub(super) fn poll_leaf<F: Future>(
    mut future: Pin<&mut F>,
    waker: &Waker,
) -> Result<Poll<F::Output>, Spent> {
    without_budget(|| {
        for _ in 0..BUDGETS_IN_A_FRAME {
            refill();
            let polled = future.as_mut().poll(&mut Context::from_waker(waker));
            if polled.is_ready() || has_budget_remaining() {
                return Ok(polled);
            }
        }
        Err(Spent)
    })
}

#[inline(always)]
fn refill() {
    drop(ManuallyDrop::into_inner(FULL.take()).or_else(first_guard));
    keep_guard();
}

#[inline(always)]
fn keep_guard() {
    if let Poll::Ready(guard) = poll_proceed(&mut Context::from_waker(Waker::noop())) {
        FULL.set(ManuallyDrop::new(Some(guard)));
    }
}

/// A local task begins with a full budget, and needs no runtime.
#[cold]
fn first_guard() -> Option<RestoreOnPending> {
    let tasks = pin!(LocalSet::new());
    tasks.spawn_local(async { keep_guard() });
    let _ = tasks.poll(&mut Context::from_waker(Waker::noop()));
    ManuallyDrop::into_inner(FULL.take())
}
