//! How often a node looks again at something.

use std::sync::Arc;
use std::task::Waker;

use serde::{Deserialize, Serialize};

use super::scope::Turn;
use crate::base::Name;
use crate::base::recycled::Recycled;
use crate::base::time::{FrameStamp, Nanos, Time};
use crate::base::wakers::{Subscriber, TaskId};
use crate::board::Board;

/// A task that watches some keys until this is dropped.
struct Subscription {
    board: Board,
    keys: Arc<[Name]>,
    id: TaskId,
    /// As of the last look.
    stamp: u64,
}

impl Subscription {
    fn new(board: &Board, keys: Arc<[Name]>, waker: &Waker) -> Self {
        let mut new = Self { board: board.clone(), keys, id: TaskId::new(), stamp: 0 };
        new.renew(waker);
        new
    }

    fn is_stale(&mut self, waker: &Waker) -> bool {
        self.watch(waker) != self.stamp
    }

    fn renew(&mut self, waker: &Waker) {
        self.stamp = self.watch(waker);
    }

    fn watch(&self, waker: &Waker) -> u64 {
        self.board.watch(&self.keys, Subscriber::Task(self.id, waker));
        self.board.stamp(&self.keys)
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        self.board.unwatch(&self.keys, Subscriber::Task(self.id, Waker::noop()));
    }
}

/// When a look is due. There is never more than one in a frame.
#[derive(Clone, Debug)]
pub(crate) enum Pace {
    /// Zero is every frame.
    Every(Nanos),
    /// Whenever one of these keys has changed.
    Keys(Arc<[Name]>),
    /// Not even on demand.
    Never,
}

/// When one agent last looked.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Ticker {
    next: Time,
    /// The agent's count of demands at the last look.
    demands: u32,
    #[serde(skip)]
    frame: FrameStamp,
    #[serde(skip)]
    subscription: Option<Recycled<Subscription>>,
}

impl Ticker {
    /// Work that took time has ended, and a second poll in this frame must not start it again.
    pub(crate) fn spend_frame(&mut self, turn: Turn<'_>) {
        self.frame = turn.frame;
    }

    /// What a snapshot keeps of it.
    pub(crate) fn saved(&self) -> Self {
        Self { next: self.next, demands: self.demands, ..Self::default() }
    }

    /// Stops listening for keys, until the next look.
    pub(crate) fn unsubscribe(&mut self) {
        self.subscription = None;
    }
}

impl Pace {
    pub(crate) const EVERY_FRAME: Self = Self::Every(Nanos::ZERO);
    /// Only when a look is demanded.
    pub(crate) const ON_DEMAND: Self = Self::Every(Nanos::ENDLESS);

    /// Whether to look now. If so, the look counts as taken.
    #[inline(always)]
    pub(crate) fn take_look(&self, ticker: &mut Ticker, turn: Turn<'_>) -> bool {
        // While the tree catches up, a change is the leaf's own, made after the look would have been.
        let is_due = ticker.frame != turn.frame
            && !turn.coast.is_catching_up()
            && self.wants_look(ticker, turn);
        if is_due {
            self.note_look(ticker, turn);
        }
        is_due
    }

    /// Notes a look that is about to be taken, due or not.
    #[inline(always)]
    pub(crate) fn note_look(&self, ticker: &mut Ticker, turn: Turn<'_>) {
        ticker.frame = turn.frame;
        if !self.is_every_frame() {
            self.plan_next_look(ticker, turn);
        }
    }

    #[inline(always)]
    fn is_every_frame(&self) -> bool {
        matches!(self, Self::Every(Nanos::ZERO))
    }

    #[inline(never)]
    fn plan_next_look(&self, ticker: &mut Ticker, turn: Turn<'_>) {
        match self {
            Self::Never => {}
            Self::Every(interval) => {
                ticker.next = turn.now.after(*interval);
                ticker.demands = demands(turn);
            }
            Self::Keys(keys) => match &mut ticker.subscription {
                Some(subscription) => subscription.renew(turn.waker),
                None => {
                    let board = turn.extras().board();
                    let subscription = Subscription::new(board, Arc::clone(keys), turn.waker);
                    ticker.subscription = Some(Recycled::new(subscription));
                }
            },
        }
    }

    /// Counts the interval from now, for a look that took time. A demand made meanwhile stands.
    pub(crate) fn note_answer(&self, ticker: &mut Ticker, turn: Turn<'_>) {
        let demands = ticker.demands;
        self.note_look(ticker, turn);
        ticker.demands = demands;
    }

    /// Notes a choice that was made earlier in this poll, perhaps without a look at everything. So
    /// it puts off no look that is on its way, and a demand made in this poll stands.
    pub(crate) fn note_choice(&self, ticker: &mut Ticker, turn: Turn<'_>) {
        let promised = Some(ticker.next).filter(|&next| next > turn.now);
        self.note_look(ticker, turn);
        ticker.next = promised.unwrap_or(ticker.next);
        let has_new_demand = turn.extras.get().is_some_and(|extras| extras.is_nudged.get());
        ticker.demands = ticker.demands.wrapping_sub(has_new_demand.into());
    }

    /// Asks to be woken for the next look. Call it whenever the node stays pending.
    #[inline]
    pub(crate) fn sleep(&self, ticker: &mut Ticker, turn: Turn<'_>) {
        if self.wants_look(ticker, turn) {
            turn.wake_next_frame();
        } else if let Self::Every(_) = self {
            turn.wake_at(ticker.next);
        }
    }

    #[inline(always)]
    fn wants_look(&self, ticker: &mut Ticker, turn: Turn<'_>) -> bool {
        self.is_every_frame() || self.has_news(ticker, turn)
    }

    #[inline(never)]
    fn has_news(&self, ticker: &mut Ticker, turn: Turn<'_>) -> bool {
        match self {
            Self::Never => false,
            Self::Every(_) => turn.now >= ticker.next || ticker.demands != demands(turn),
            Self::Keys(_) => {
                let subscription = ticker.subscription.as_mut();
                subscription.is_none_or(|subscription| subscription.is_stale(turn.waker))
            }
        }
    }
}

fn demands(turn: Turn<'_>) -> u32 {
    turn.extras.get().map_or(0, |extras| extras.demands.get())
}
