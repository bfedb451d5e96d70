//! What a driver keeps for the agents that it has been told something about.

use std::sync::Arc;

use tokio::sync::oneshot;

use crate::SnapshotError;
use crate::base::time::Nanos;
use crate::driver::exit::Exit;
use crate::driver::tokens::Tokens;
use crate::engine::build::tree::Definition;
use crate::model::clock::Clock;
use crate::model::node_id::NodeId;
use crate::model::node_map::NodeMap;
use crate::model::stop::Silent;
use crate::tree_state::mapping::Mapping;
use crate::tree_state::tables::Memory;

/// A clock and tokens last, and cost a turn little. Instructions are soon carried out.
#[derive(Default)]
pub(in crate::driver) struct Controls {
    pub(in crate::driver) clock: Clock,
    pub(in crate::driver) tokens: Tokens,
    pub(in crate::driver) instructions: Option<Box<Instructions>>,
}

#[derive(Default)]
pub(in crate::driver) struct Instructions {
    /// A shorter grace period, for the next poll to apply.
    pub(in crate::driver) within: Option<Nanos>,
    pub(in crate::driver) next: Option<NextTree>,
    pub(in crate::driver) home: Option<HomeTree>,
    pub(in crate::driver) silent: Vec<Silent>,
    pub(in crate::driver) reload: Option<Arc<Mapping>>,
    /// Why the next turn is to end the agent.
    pub(in crate::driver) unsaveable: Option<Box<SnapshotError>>,
    pub(in crate::driver) debug: DebugFlags,
}

impl Instructions {
    /// Whether the agent would do the same without them.
    pub(in crate::driver) fn is_blank(&self) -> bool {
        let Self { within, next, home, silent, reload, unsaveable, debug } = self;
        *debug == DebugFlags::default()
            && silent.is_empty()
            && matches!((within, next, home, reload, unsaveable), (None, None, None, None, None))
    }
}

/// How one agent is being looked at. None of it is saved.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::driver) struct DebugFlags {
    /// Whether an observer has chosen it.
    pub(in crate::driver) is_chosen: bool,
    pub(in crate::driver) is_traced: bool,
    /// Whether it is to be paused after its next frame.
    pub(in crate::driver) is_stepping: bool,
    /// Whether it was paused when observers last heard of it.
    pub(super) was_paused: bool,
}

/// What to run once the present tree has stopped.
pub(in crate::driver) struct NextTree {
    pub(in crate::driver) tree: Arc<Definition>,
    pub(in crate::driver) start_at: Option<NodeId>,
    /// Set if the tree is temporary: it is run for a script, and the agent comes back afterwards.
    pub(in crate::driver) script: Option<Reply>,
}

/// Whoever awaits a temporary tree. After a restore there is nobody.
pub(in crate::driver) type Reply = Option<oneshot::Sender<Exit<()>>>;

/// The way back from a temporary tree.
pub(in crate::driver) struct HomeTree {
    pub(in crate::driver) tree: Arc<Definition>,
    pub(in crate::driver) memory: NodeMap<Memory>,
    pub(in crate::driver) reply: Reply,
}
