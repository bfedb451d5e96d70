//! What a leaf can reach while it runs.

mod board;
mod crowd;
pub(crate) mod cues;
pub(crate) mod listen;
mod listing;
mod named_wait;
pub(crate) mod notes;
pub(crate) mod or_halt;
pub(crate) mod saving;
mod ticket;
pub(crate) mod urgent;
mod waits;

use std::fmt;
use std::marker::PhantomData;
use std::time::Duration;

pub use self::or_halt::OrHalt;
pub use self::saving::{IdempotencyKey, Recordable};
pub use self::ticket::{Ticket, TooLate};
use crate::engine::build::fits::Types;
use crate::engine::context::scope::{Scope, is_hidden, with_current};
use crate::{AgentId, TreeError};

/// A leaf's key to its agent, the world, the clock and its own stop.
///
/// It is zero-sized and `Copy`. It finds the agent that is being polled on this thread, as a
/// task-local would, which is why leaves need no lifetimes and no locks.
///
/// ```
/// use arborway::prelude::*;
/// use arborway::testing::Trial;
///
/// struct Wolf { x: u32 }
///
/// async fn trot(cx: Cx<Wolf>) -> Outcome {
///     while cx.with(|wolf, _| wolf.x < 3) {
///         cx.with(|wolf, _| wolf.x += 1);
///         cx.next_frame().await?;
///     }
///     Ok(())
/// }
///
/// let mut trial = Trial::new(action("trot", trot), Wolf { x: 0 });
/// assert_eq!(trial.finish(), Ok(()));
/// assert_eq!((trial.agent().x, trial.frame()), (3, 3));
/// ```
///
/// # Panics
///
/// Its methods panic outside a tree, such as in a spawned task: send results back over a channel.
/// Those that concern one leaf (its waits, token and progress) also panic outside an async leaf.
/// [`try_with`](Self::try_with) and [`is_suspending`](Self::is_suspending) never panic.
pub struct Cx<A, W = ()>(Types<A, W>);

impl<A: 'static, W: 'static> Cx<A, W> {
    /// A key for code that is not handed one, such as a [`condition`](crate::node::condition) that
    /// reads the clock. For the board, [`Board::current`](crate::Board::current) is shorter.
    #[inline]
    pub const fn current() -> Self {
        Self(PhantomData)
    }

    /// Lends the agent and the world to `work`. The loan cannot span an `.await`.
    ///
    /// # Panics
    ///
    /// If they are already lent, as they are inside another `with` and inside any node's closure.
    #[inline]
    #[track_caller]
    pub fn with<T>(self, work: impl FnOnce(&mut A, &mut W) -> T) -> T {
        match with_current(|scope| scope.map(|scope| scope.try_lend(work))) {
            Some(Ok(result)) => result,
            Some(Err(refusal)) => refusal.panic::<A, W>(),
            None => outside_a_tree(),
        }
    }

    /// Like [`with`](Self::with), but gives `None` instead of panicking. Use it in `Drop` guards,
    /// which have no world to reach when a whole stage is dropped.
    pub fn try_with<T>(self, work: impl FnOnce(&mut A, &mut W) -> T) -> Option<T> {
        with_current(|scope| scope?.try_lend(work).ok())
    }

    /// Whether the leaf is being dropped silently, to carry on elsewhere. A `Drop` guard should
    /// then leave the world as it is.
    pub fn is_suspending(self) -> bool {
        with_current(|scope| scope.is_some_and(|scope| scope.is_silent.get()))
    }

    /// The agent's id on its stage.
    pub fn id(self) -> AgentId {
        in_tree(|scope| scope.agent().id)
    }

    /// The agent's clock: game time, less the time that it has spent paused. Its origin depends on
    /// the driver, so compare one reading only with another.
    pub fn now(self) -> Duration {
        in_tree(|scope| scope.now.into())
    }

    /// The game time that this turn stands for: the length of the frame, or, for an agent that
    /// [thinks at an interval](crate::Stage::set_interval), the time since its last poll.
    pub fn dt(self) -> Duration {
        in_tree(|scope| scope.dt.into())
    }

    /// The number of the current frame, from 0.
    pub fn frame(self) -> u64 {
        in_tree(|scope| scope.tick.frame)
    }

    /// The next number in `0.0..1.0` from the agent's own generator, which follows from the seed
    /// and survives a restore.
    ///
    /// The seed is 0 by default, so every awaited run of a tree rolls the same numbers unless it is
    /// given a [`fresh_seed`](crate::Run::fresh_seed).
    pub fn random(self) -> f64 {
        in_tree(|scope| scope.roll())
    }

    /// Has this agent's reactive nodes look again by the next frame, whatever their interval.
    pub fn recheck(self) {
        in_tree(|scope| {
            scope.state().demand_recheck();
            scope.wake_next_frame();
        });
    }

    /// Adds a line to the agent's story, as [`history::note`](crate::history::note) does.
    pub fn note(self, text: impl fmt::Display) {
        notes::note(text);
    }

    /// The last error that an [`on_error`](crate::Decorate::on_error) of this agent caught.
    pub fn caught_error(self) -> Option<TreeError> {
        in_tree(|scope| scope.caught_error())
    }
}

impl<A, W> Clone for Cx<A, W> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A, W> Copy for Cx<A, W> {}

impl<A, W> fmt::Debug for Cx<A, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Cx")
    }
}

#[inline(always)]
pub(crate) fn in_tree<T>(work: impl FnOnce(&Scope<'_>) -> T) -> T {
    with_current(
        #[inline(always)]
        |scope| work(scope.unwrap_or_else(|| outside_a_tree())),
    )
}

#[inline(always)]
pub(crate) fn in_leaf<T>(work: impl FnOnce(&Scope<'_>) -> T) -> T {
    in_tree(
        #[inline(always)]
        |scope| {
            if !scope.leaf.is_polling() {
                outside_a_leaf();
            }
            work(scope)
        },
    )
}

#[cold]
#[track_caller]
fn outside_a_tree() -> ! {
    assert!(
        !is_hidden(),
        "a routine used a `Cx` or `Board::current` directly, which a move would repeat; use the methods of `r`, or do it inside `r.with`"
    );
    panic!(
        "a `Cx` was used outside its tree; it works only while its leaf is polled, so give a spawned task copies of what it needs and await its result"
    )
}

#[cold]
fn outside_a_leaf() -> ! {
    panic!("this method of `Cx` works only inside an async leaf, such as an `action`")
}
