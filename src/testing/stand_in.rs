//! A leaf that does nothing, for as long as it is told to.

#![allow(missing_debug_implementations, reason = "rules cannot be named outside the crate")]

use crate::base::time::FrameStamp;
use crate::node::kit::*;

/// A leaf that stands in for one of the game's. Unless told otherwise, it succeeds at once.
///
/// It fits every agent and world, and is restored exactly. One that ends at once counts as an
/// [`effect`](crate::node::effect) in a re-check.
pub fn stand_in(name: impl Into<Name>) -> StandIn {
    let rule = Acting { outcome: Ok(()), frames: Some(0), cleanup: 0 };
    Node::leaf(name, rule)
}

/// The node made by [`stand_in`].
pub type StandIn = Node<Acting>;

impl StandIn {
    /// Ends this many frames after it starts.
    pub fn frames(mut self, frames: u32) -> Self {
        self.rule.frames = Some(frames);
        self
    }

    /// Runs until it is stopped.
    pub fn never_ends(mut self) -> Self {
        self.rule.frames = None;
        self
    }

    /// Ends with a failure.
    pub fn fails(self) -> Self {
        self.ends_with(Err(Halt::Failed))
    }

    /// Ends with `outcome`.
    pub fn ends_with(mut self, outcome: Outcome) -> Self {
        self.rule.outcome = outcome;
        self
    }

    /// Takes this many frames to stop when it is asked.
    pub fn cleanup(mut self, frames: u32) -> Self {
        self.rule.cleanup = frames;
        self
    }
}

#[derive(Clone)]
pub struct Acting {
    outcome: Outcome,
    frames: Option<u32>,
    cleanup: u32,
}

fits_any!(Acting);

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Count {
    /// The frames in which it has been polled, since it started or since it was asked to stop.
    frames: u32,
    is_stopping: bool,
    #[serde(skip)]
    counted_in: FrameStamp,
}

impl Count {
    fn pass(&mut self, frames: u32, node: &Scope<'_>) -> Poll<()> {
        if std::mem::replace(&mut self.counted_in, node.frame) != node.frame {
            self.frames = self.frames.saturating_add(1);
        }
        if self.frames > frames {
            return Poll::Ready(());
        }
        node.wake_next_frame();
        Poll::Pending
    }
}

impl Rule for Acting {
    type State = Count;

    const SHAPE: Shape = Shape::Leaf;

    fn kind(&self) -> &'static str {
        "stand_in"
    }

    fn poll(&self, count: &mut Count, node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        self.frames.map_or(Poll::Pending, |frames| count.pass(frames, node).map(|()| self.outcome))
    }

    fn stop(&self, count: &mut Count, node: &mut Active<'_>, _: Request) -> Poll<Outcome> {
        if !count.is_stopping {
            *count = Count { is_stopping: true, ..Count::default() };
        }
        count.pass(self.cleanup, node).map(stopped)
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        match (self.frames, node.tests) {
            (Some(0), Tests::InstantLeaves) => Poll::Ready(node.conclude(self.outcome)),
            _ => Poll::Pending,
        }
    }
}
