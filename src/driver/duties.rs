//! What a driver keeps for the few agents that it has been given instructions about.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Waker};

use tokio::sync::oneshot;
use tokio_util::sync::{CancellationToken, WaitForCancellationFutureOwned};

use super::exit::Exit;
use super::observing::Scrutiny;
use super::saving::mapping::Mapping;
use crate::SnapshotError;
use crate::base::time::Nanos;
use crate::engine::definition::Definition;
use crate::engine::extras::Memory;
use crate::engine::stop::{Silent, Stop};
use crate::model::clock::Clock;
use crate::model::label::NodeId;
use crate::model::node_map::NodeMap;

#[derive(Default)]
pub(super) struct Duties {
    pub(super) clock: Clock,
    pub(super) tokens: Tokens,
    /// A shorter grace period, for the next poll to apply.
    pub(super) within: Option<Nanos>,
    pub(super) next: Option<Next>,
    pub(super) errand: Option<Errand>,
    pub(super) silent: Vec<Silent>,
    pub(super) reload: Option<Arc<Mapping>>,
    /// Why the next turn is to end the agent.
    pub(super) unsaveable: Option<Box<SnapshotError>>,
    pub(super) scrutiny: Scrutiny,
}

impl Duties {
    /// Whether the agent would do the same without them.
    pub(super) fn is_empty(&self) -> bool {
        let Self { clock, tokens, within, next, errand, silent, reload, unsaveable, scrutiny } =
            self;
        (*clock, *scrutiny) == Default::default()
            && tokens.0.is_empty()
            && silent.is_empty()
            && matches!((within, next, errand, reload, unsaveable), (None, None, None, None, None))
    }
}

/// Tokens that stop an agent or a whole stage.
#[derive(Default)]
pub(super) struct Tokens(Vec<(Stop, Pin<Box<WaitForCancellationFutureOwned>>)>);

impl Tokens {
    pub(super) fn add(&mut self, stop: Stop, token: CancellationToken) {
        self.0.push((stop, Box::pin(token.cancelled_owned())));
    }

    /// The strongest stop whose token has been cancelled since the last call.
    #[inline]
    pub(super) fn poll(&mut self, waker: &Waker) -> Option<Stop> {
        if self.0.is_empty() { None } else { self.poll_each(waker) }
    }

    fn poll_each(&mut self, waker: &Waker) -> Option<Stop> {
        let mut task = Context::from_waker(waker);
        let fired = self.0.extract_if(.., |(_, token)| token.as_mut().poll(&mut task).is_ready());
        fired.map(|(stop, _)| stop).max_by_key(|stop| stop.rank())
    }
}

/// What to run once the present tree has stopped.
pub(super) struct Next {
    pub(super) tree: Arc<Definition>,
    pub(super) start_at: Option<NodeId>,
    /// Set if the agent is to come back afterwards.
    pub(super) errand: Option<Reply>,
}

/// Whoever awaits an errand. After a restore there is nobody.
pub(super) type Reply = Option<oneshot::Sender<Exit<()>>>;

/// The way back from a tree that is being run for someone else.
pub(super) struct Errand {
    pub(super) home: Arc<Definition>,
    pub(super) memory: NodeMap<Memory>,
    pub(super) reply: Reply,
}
