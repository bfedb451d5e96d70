//! Tokio's cooperative budget, lent to one agent at a time.
//!
//! Under the budget of the task that ticks, agents would spend each other's, and ready channels
//! would say `Pending` at arbitrary points. With none, a leaf that drains an endless channel would
//! never return. So each agent's turn has a budget of its own.
//!
//! Tokio has no call that sets a budget. But the guard from `poll_proceed` puts the budget back as
//! it was when it is dropped, and one that was taken from a full budget is kept to fill it again.

use std::cell::Cell;
use std::future::poll_fn;
use std::mem::ManuallyDrop;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

use tokio::task::LocalSet;
use tokio::task::coop::{RestoreOnPending, has_budget_remaining, poll_proceed, unconstrained};

/// How many budgets one leaf may spend in a frame.
const BUDGETS_IN_A_FRAME: u32 = 128;

thread_local! {
    /// Never dropped, so that it is still there for the destructors of other thread-locals.
    static FULL: Cell<ManuallyDrop<Poll<RestoreOnPending>>> =
        const { Cell::new(ManuallyDrop::new(Poll::Pending)) };
}

/// A leaf has spent all that it may in this frame.
pub(crate) struct Spent;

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

/// Runs `work` with a full budget, which it must [renew](Budget::renew) for each later turn.
#[inline(always)]
pub(crate) fn with_budget<T>(work: impl FnOnce(&mut Budget) -> T) -> T {
    without_budget(
        #[inline(always)]
        || {
            refill();
            work(&mut Budget(guard()))
        },
    )
}

pub(crate) struct Budget(Poll<RestoreOnPending>);

impl Budget {
    /// Makes good what the last turn spent.
    #[inline(always)]
    pub(crate) fn renew(&mut self) {
        self.0 = Poll::Pending;
        self.0 = guard();
    }
}

/// What is spent from now on is made good when this is dropped.
#[inline(always)]
fn guard() -> Poll<RestoreOnPending> {
    poll_proceed(&mut Context::from_waker(Waker::noop()))
}

/// Polls a leaf's future, and again at once whenever it stops for want of budget.
#[inline(always)]
pub(crate) fn poll_leaf<F: Future>(
    mut future: Pin<&mut F>,
    waker: &Waker,
) -> Result<Poll<F::Output>, Spent> {
    let mut budgets = 0;
    loop {
        let polled = future.as_mut().poll(&mut Context::from_waker(waker));
        if polled.is_ready() || has_budget_remaining() {
            return Ok(polled);
        }
        std::hint::cold_path();
        refill();
        budgets += 1;
        if budgets == BUDGETS_IN_A_FRAME {
            return Err(Spent);
        }
    }
}

#[inline(never)]
fn refill() {
    let take = || ManuallyDrop::into_inner(FULL.replace(ManuallyDrop::new(Poll::Pending)));
    if take().is_pending() {
        take_first_guard();
        drop(take());
    }
    FULL.set(ManuallyDrop::new(guard()));
}

/// A local task begins with a full budget, and needs no runtime.
#[cold]
fn take_first_guard() {
    let tasks = pin!(LocalSet::new());
    tasks.spawn_local(async { FULL.set(ManuallyDrop::new(guard())) });
    let _ = tasks.poll(&mut Context::from_waker(Waker::noop()));
}
