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
use std::thread::LocalKey;

use tokio::task::LocalSet;
use tokio::task::coop::{RestoreOnPending, has_budget_remaining, poll_proceed, unconstrained};

/// How many budgets one leaf may spend in a frame.
const BUDGETS_IN_A_FRAME: u16 = 128;

type KeptGuard = Cell<ManuallyDrop<Option<Budget>>>;

thread_local! {
    /// Never dropped, so that it is still there for the destructors of other thread-locals.
    static FULL: KeptGuard = const { Cell::new(ManuallyDrop::new(None)) };
    /// The guard that was taken from a budget of two.
    static TWO: KeptGuard = const { Cell::new(ManuallyDrop::new(None)) };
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
pub(crate) fn with_budget<T>(work: impl FnOnce(Budget) -> T) -> T {
    without_budget(
        #[inline(always)]
        || {
            refill();
            work(Budget::lend())
        },
    )
}

/// Runs `work`, and says whether it had one of tokio's channels, locks or timers answer. A `select!`
/// or `join!` by itself spends nothing, and nor does work that has [its own](with_budget) budget.
pub(crate) fn notice_spending<T>(work: impl FnOnce() -> T) -> (T, bool) {
    without_budget(|| {
        if take_guard(&TWO).is_none() {
            spend_all_but_two();
        }
        TWO.set(ManuallyDrop::new(Some(Budget::lend())));
        (work(), !has_budget_remaining())
    })
}

#[cold]
fn spend_all_but_two() {
    refill();
    let mut guards = Vec::new();
    while has_budget_remaining() {
        guards.push(Budget::lend());
    }
    // Each guard puts back what there was before it was taken.
    let two = guards.swap_remove(guards.len() - 2);
    drop(guards);
    drop(two);
}

fn take_guard(kept: &'static LocalKey<KeptGuard>) -> Option<Budget> {
    ManuallyDrop::into_inner(kept.replace(ManuallyDrop::new(None)))
}

/// What is spent while this lives is made good when it is dropped.
pub(crate) struct Budget {
    _guard: RestoreOnPending,
}

impl Budget {
    #[inline(always)]
    fn lend() -> Self {
        match poll_proceed(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(_guard) => Self { _guard },
            Poll::Pending => unreachable!("the budget has just been filled"),
        }
    }

    #[inline(always)]
    pub(crate) fn renew(self) -> Self {
        drop(self);
        Self::lend()
    }
}

/// Polls a leaf's future, and again at once whenever it stops for want of budget. `refills` counts
/// those times.
#[inline(always)]
pub(crate) fn poll_leaf<F: Future>(
    mut future: Pin<&mut F>,
    waker: &Waker,
    refills: &Cell<u16>,
) -> Result<Poll<F::Output>, Spent> {
    loop {
        let polled = future.as_mut().poll(&mut Context::from_waker(waker));
        if polled.is_ready() || has_budget_remaining() {
            return Ok(polled);
        }
        std::hint::cold_path();
        refill();
        if refills.replace(refills.get() + 1) + 1 == BUDGETS_IN_A_FRAME {
            return Err(Spent);
        }
    }
}

#[inline(never)]
fn refill() {
    if take_guard(&FULL).is_none() {
        take_first_guard();
        drop(take_guard(&FULL));
    }
    FULL.set(ManuallyDrop::new(Some(Budget::lend())));
}

/// A local task begins with a full budget, and needs no runtime.
#[cold]
fn take_first_guard() {
    let tasks = pin!(LocalSet::new());
    tasks.spawn_local(async { FULL.set(ManuallyDrop::new(Some(Budget::lend()))) });
    let _ = tasks.poll(&mut Context::from_waker(Waker::noop()));
}
