//! What a routine, or one section of it, has done, and what it waits for.

use std::mem;
use std::task::Poll;

use smallvec::SmallVec;

use super::line::{OwnAnswer, StepId};
use super::nesting::Level;
use super::relay::Relay;
use super::signal::KeptSignal;
use super::subtree::{Asker, Subtree};
use super::ticket::Reply;
use crate::base::codec::UNIT;
use crate::base::time::{FrameStamp, Time};
use crate::base::unwind::catch_each;
use crate::engine::context::turn::Turn;
use crate::engine::walk::entry::TreeView;
use crate::model::stop::Request;
use crate::model::tree_error::Cause;

#[derive(Default)]
pub(super) struct Journal {
    /// Encoded [`Line`](super::line::Line)s.
    pub(super) lines: Vec<u8>,
    /// How many steps they have.
    pub(super) steps: u32,
    /// The size of the future that began them. While it has that size, it likely has that layout.
    pub(super) size: u32,
    /// Whether its function has been polled.
    pub(super) has_begun: bool,
    /// Whether it was loaded, and its function has yet to catch up with it.
    pub(super) needs_replay: bool,
    /// Whether it was loaded for a section that had been dropped, but for its trees.
    pub(super) is_abandoned: bool,
    /// Whether there may be a tree among its open steps, or theirs.
    pub(super) may_have_trees: bool,
    /// In order. Those that are over stay until they are half, so that removal is cheap.
    open: SmallVec<[Open; 1]>,
    over: u32,
    /// Made when a step is first polled with a combinator's waker.
    pub(super) relay: Option<Box<Relay>>,
    /// What its function is polled with.
    pub(super) signal: KeptSignal,
}

/// A step that has begun and not ended.
pub(super) struct Open {
    pub(super) step: StepId,
    pub(super) standing: Standing,
    /// Whether it began after the stop was reported, and so is deaf to it.
    pub(super) is_cleanup: bool,
    pub(super) begun_in: FrameStamp,
    pub(super) kept: Kept,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    Awaited,
    /// Its future was dropped, and it has trees that are winding down.
    Abandoned,
    Over,
}

/// What an open step has that a snapshot must reach.
#[derive(Default)]
pub(super) enum Kept {
    #[default]
    Nothing,
    Deadline(Time),
    /// The node and the count of an idempotency key.
    Key(u64, u64),
    Ticket(Box<dyn Reply>),
    /// A ticket or a tree has ended, and the function has yet to hear of it.
    Answer(OwnAnswer),
    Tree(Box<Subtree>),
    Section(Box<Section>),
    /// A tree or a section that a replay has yet to come to.
    Unloaded(Vec<u8>),
}

#[derive(Default)]
pub(super) struct Section {
    /// The encoded state that the lap began with.
    pub(super) state: Vec<u8>,
    pub(super) journal: Journal,
}

impl Open {
    pub(super) fn has_running_trees(&self) -> bool {
        match &self.kept {
            Kept::Tree(tree) => tree.has_begun(),
            Kept::Section(section) => section.journal.open().any(Self::has_running_trees),
            _ => false,
        }
    }

    /// Asks its trees to stop. They are `Above`'s to wind down if that stop `is_asked` of them.
    pub(super) fn abandon(&mut self, is_asked: bool) {
        self.standing = Standing::Abandoned;
        match &mut self.kept {
            Kept::Tree(tree) => {
                tree.ask(if is_asked && !self.is_cleanup { Asker::Above } else { Asker::Routine });
            }
            Kept::Section(section) => section.journal.abandon_all(is_asked),
            _ => {}
        }
    }
}

/// One pass over a routine's trees.
pub(super) struct TreeTurns<'a> {
    pub(super) turn: Turn<'a>,
    pub(super) above: Option<Request>,
    /// Whether running trees have had their turn, so that only those with news get another.
    pub(super) is_repeat: bool,
    /// Whether to begin trees. That waits until no abandoned one is left.
    pub(super) may_begin: bool,
    pub(super) has_abandoned: bool,
    pub(super) has_unbegun: bool,
    pub(super) wake_at: Time,
    pub(super) cause: &'a mut Option<Cause>,
}

impl Journal {
    pub(super) fn open(&self) -> impl Iterator<Item = &Open> {
        self.open.iter().filter(|open| open.standing != Standing::Over)
    }

    pub(super) fn open_mut(&mut self) -> impl Iterator<Item = &mut Open> {
        self.open.iter_mut().filter(|open| open.standing != Standing::Over)
    }

    pub(super) fn open_count(&self) -> usize {
        self.open.len() - self.over as usize
    }

    #[inline]
    pub(super) fn get(&mut self, step: StepId) -> Option<&mut Open> {
        let place = self.open.binary_search_by_key(&step, |open| open.step).ok()?;
        Some(&mut self.open[place]).filter(|open| open.standing != Standing::Over)
    }

    pub(super) fn push(&mut self, open: Open) {
        self.open.push(open);
    }

    /// Gives what the step had, which may run users' code as it is dropped.
    #[must_use]
    pub(super) fn close(&mut self, step: StepId) -> Kept {
        self.forget_waker(step);
        let Some(open) = self.get(step) else { return Kept::Nothing };
        open.standing = Standing::Over;
        let kept = mem::take(&mut open.kept);
        self.over += 1;
        self.compact();
        kept
    }

    fn compact(&mut self) {
        if self.over as usize * 2 >= self.open.len() {
            self.open.retain(|open| open.standing != Standing::Over);
            self.over = 0;
        }
    }

    #[inline]
    pub(super) fn forget_waker(&mut self, step: StepId) {
        self.relay.iter_mut().for_each(|relay| relay.remove(step));
    }

    /// Has every step looked at in the next poll, at any depth.
    pub(super) fn make_all_due(&mut self) {
        self.relay.iter_mut().for_each(|relay| relay.make_all_due());
        for open in self.open_mut() {
            if let Kept::Section(section) = &mut open.kept {
                section.journal.make_all_due();
            }
        }
    }

    /// Its function has been dropped.
    pub(super) fn abandon_all(&mut self, is_asked: bool) {
        self.open_mut().for_each(|open| open.abandon(is_asked));
    }

    pub(super) fn visit_trees(&self, visit: &mut dyn FnMut(TreeView<'_>)) {
        for open in self.open() {
            match &open.kept {
                Kept::Tree(tree) => visit(tree.view()),
                Kept::Section(section) => section.journal.visit_trees(visit),
                _ => {}
            }
        }
    }

    /// Gives its trees their turns. Says whether the function has anything new to hear.
    pub(super) fn poll_trees(&mut self, turns: &mut TreeTurns<'_>) -> bool {
        if !mem::take(&mut self.may_have_trees) {
            return false;
        }
        let (_level, mut has_news) = (Level::enter(), false);
        for open in self.open.iter_mut().filter(|open| open.standing != Standing::Over) {
            let is_news = match &mut open.kept {
                Kept::Tree(tree) => turns
                    .poll(tree, open.standing)
                    .map(|answer| {
                        open.kept = Kept::Answer(answer);
                    })
                    .is_ready(),
                Kept::Section(section) => section.journal.poll_trees(turns),
                _ => false,
            };
            let is_gone = open.standing == Standing::Abandoned && !open.has_running_trees();
            if is_gone {
                (open.standing, self.over) = (Standing::Over, self.over + 1);
                drop(mem::take(&mut open.kept));
            } else if is_news {
                self.relay.iter_mut().for_each(|relay| relay.make_due(open.step));
            }
            // The end of a function waits for the trees that it abandoned.
            has_news |= is_news || is_gone;
            self.may_have_trees |= match &open.kept {
                Kept::Section(section) => section.journal.may_have_trees,
                kept => matches!(kept, Kept::Tree(_)),
            };
        }
        self.compact();
        has_news
    }
}

impl TreeTurns<'_> {
    fn poll(&mut self, tree: &mut Subtree, standing: Standing) -> Poll<OwnAnswer> {
        let is_abandoned = standing == Standing::Abandoned;
        if !tree.has_begun() && (is_abandoned || !self.may_begin) {
            self.has_unbegun |= !is_abandoned;
            return Poll::Pending;
        }
        if (tree.has_news || !self.is_repeat)
            && let Poll::Ready((outcome, error)) = tree.poll(self.turn, self.above)
        {
            *self.cause = error.map(Cause::given).or(self.cause.take());
            return Poll::Ready(outcome.map(|()| UNIT.to_vec()));
        }
        self.has_abandoned |= is_abandoned;
        self.wake_at = self.wake_at.min(tree.wake_at);
        Poll::Pending
    }
}

impl Drop for Journal {
    #[inline]
    fn drop(&mut self) {
        // Two trees whose leaves panic as they are dropped must not abort the process.
        if !self.open.is_empty()
            && let Err(panic) = catch_each(self.open.drain(..), drop)
            && !std::thread::panicking()
        {
            panic.resume();
        }
    }
}
