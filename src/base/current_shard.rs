//! What a thread knows while it ticks one shard of many.
//!
//! Shards that run side by side must not see each other's work, or the result would depend on
//! timing. So whatever they share stands still for a [`Round`], and changes to it are
//! [deferred](defer) to the merge that follows.

use std::cell::{Cell, RefCell};
use std::num::NonZeroU64;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use super::lock;
use super::unwind::{Panic, catch};

pub(crate) const MAX_SHARDS: usize = 256;

/// A change that waits for the merge.
pub(crate) type Deferred = Box<dyn FnOnce() + Send>;

/// Tells a shard from all others in the process. Those of one stage sort in the order of its merge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ShardId(NonZeroU64);

impl ShardId {
    /// The shard that this thread is ticking.
    #[inline]
    pub(crate) fn current() -> Option<Self> {
        CURRENT.get()
    }

    /// Whether both are shards of one stage.
    pub(crate) fn is_beside(self, other: Self) -> bool {
        self.0.get() / MAX_SHARDS as u64 == other.0.get() / MAX_SHARDS as u64
    }

    /// For keeping it in an atomic. It is never zero.
    pub(crate) fn to_bits(self) -> u64 {
        self.0.get()
    }

    fn number(self) -> usize {
        (self.0.get() % MAX_SHARDS as u64) as usize
    }
}

thread_local! {
    static CURRENT: Cell<Option<ShardId>> = const { Cell::new(None) };
    static TICK: RefCell<Option<ShardTick>> = const { RefCell::new(None) };
}

/// One shard's part in a round.
struct ShardTick {
    round: Arc<Round>,
    deferred: Vec<Deferred>,
}

/// The shards of one stage, each of which is ticked once between two merges.
///
/// Their ticks must begin in the order of their shards, since one may wait for those before it.
pub(crate) struct Round {
    first: ShardId,
    is_over: Mutex<Vec<bool>>,
    progress: Condvar,
}

impl Round {
    pub(crate) fn new(shards: usize) -> Arc<Self> {
        static STAGES: AtomicU64 = AtomicU64::new(0);
        let earlier = STAGES.fetch_add(1, Ordering::Relaxed);
        let first = NonZeroU64::MIN.saturating_add((earlier + 1) * MAX_SHARDS as u64 - 1);
        let is_over = Mutex::new(vec![false; shards]);
        Arc::new(Self { first: ShardId(first), is_over, progress: Condvar::new() })
    }

    /// Starts the round afresh.
    pub(crate) fn begin(&self) {
        lock(&self.is_over).fill(false);
    }

    /// Whether this thread is in the middle of one of its shards' ticks.
    pub(crate) fn is_on_this_thread(&self) -> bool {
        ShardId::current().is_some_and(|shard| shard.is_beside(self.first))
    }

    /// Runs `work` as a shard's tick. What it defers is added to `deferred`, even if it panics.
    pub(crate) fn tick_shard(
        self: &Arc<Self>,
        shard: usize,
        deferred: &mut Vec<Deferred>,
        work: impl FnOnce(),
    ) -> Result<(), Panic> {
        let tick = ShardTick { round: Arc::clone(self), deferred: std::mem::take(deferred) };
        let outer_id = CURRENT.replace(Some(ShardId(self.first.0.saturating_add(shard as u64))));
        let outer = TICK.replace(Some(tick));
        let result = catch(work);
        *deferred = TICK.replace(outer).expect("inner ticks put it back").deferred;
        CURRENT.set(outer_id);

        lock(&self.is_over)[shard] = true;
        self.progress.notify_all();
        result
    }
}

/// Makes a change at the merge if this thread is ticking a shard, and otherwise now.
pub(crate) fn defer(change: impl FnOnce() + Send + 'static) {
    if ShardId::current().is_none() {
        return change();
    }
    TICK.with_borrow_mut(|tick| {
        tick.as_mut().expect("it is set with the id").deferred.push(Box::new(change));
    });
}

/// Blocks until the shards before this thread's have ended their ticks.
pub(crate) fn wait_for_earlier_shards() {
    let round = || TICK.with_borrow(|tick| Some(Arc::clone(&tick.as_ref()?.round)));
    if let Some(shard) = ShardId::current()
        && let Some(round) = round()
    {
        let is_early = |is_over: &mut Vec<bool>| is_over[..shard.number()].contains(&false);
        let waited = round.progress.wait_while(lock(&round.is_over), is_early);
        drop(waited.unwrap_or_else(PoisonError::into_inner));
    }
}
