//! Naming a leaf that holds the thread too long.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::base::lock;
use crate::{AgentId, NodeRef};

/// Times every leaf of a [stage](crate::Stage::set_watchdog), and logs a warning for each poll that
/// takes longer than a limit. Clones are the same watchdog, and work from any thread.
///
/// It takes every agent off the fast path, so turn it on when [the ticks](crate::Stage::figures)
/// are slow. A test that a reactive node re-checks counts as that node's time.
///
/// ```
/// use std::time::Duration;
/// use arborway::{observe::Watchdog, prelude::*, testing::FRAME};
///
/// let plan = effect("plan", |(), _| std::thread::sleep(Duration::from_millis(2)));
/// let mut stage = Stage::new();
/// stage.spawn(&Tree::new("general", plan), ());
///
/// let watchdog = Watchdog::new(Duration::from_millis(1));
/// stage.set_watchdog(watchdog.clone());
/// stage.tick(&mut (), FRAME);
/// assert_eq!(watchdog.take_slowest().unwrap().node.path(), "general/plan");
/// ```
#[derive(Clone, Debug)]
pub struct Watchdog {
    limit: Duration,
    state: Arc<Mutex<State>>,
}

#[derive(Debug, Default)]
struct State {
    holder: Option<(AgentId, NodeRef, Instant)>,
    slowest: Option<SlowLeaf>,
}

/// A leaf that has held the thread for longer than a [`Watchdog`] allows.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SlowLeaf {
    /// Whose leaf it is.
    pub agent: AgentId,
    /// The leaf, or any other node that runs the game's code.
    pub node: NodeRef,
    /// For how long, by the wall clock.
    pub held: Duration,
}

impl Watchdog {
    /// Allows each leaf `limit` in one poll. Use it for one stage at a time.
    pub fn new(limit: Duration) -> Self {
        Self { limit, state: Arc::default() }
    }

    /// The leaf that is over the limit at this moment. Called from another thread, it names a leaf
    /// that never returns.
    pub fn stuck(&self) -> Option<SlowLeaf> {
        self.judge(lock(&self.state).holder.clone()?)
    }

    /// The slowest leaf that has gone over the limit since the last call.
    pub fn take_slowest(&self) -> Option<SlowLeaf> {
        lock(&self.state).slowest.take()
    }

    pub(super) fn hand_to(&self, agent: AgentId, node: NodeRef) {
        lock(&self.state).holder = Some((agent, node, Instant::now()));
    }

    pub(super) fn release(&self) {
        let holder = lock(&self.state).holder.take();
        let Some(slow) = holder.and_then(|holder| self.judge(holder)) else { return };
        let SlowLeaf { agent, node, held } = &slow;
        tracing::warn!(target: "arborway", %agent, node = node.path(), ?held, "held the thread");
        let slowest = &mut lock(&self.state).slowest;
        if slowest.as_ref().is_none_or(|slowest| slowest.held < slow.held) {
            *slowest = Some(slow);
        }
    }

    fn judge(&self, (agent, node, since): (AgentId, NodeRef, Instant)) -> Option<SlowLeaf> {
        let held = since.elapsed();
        (held > self.limit).then_some(SlowLeaf { agent, node, held })
    }
}
