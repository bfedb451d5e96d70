//! The side of a lease that plays the zone, and the side that waits for it.

mod error;
mod hand_over;
mod lease;
mod link;
mod standby;
mod timing;
mod writer;

use std::convert::Infallible;
use std::error::Error;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;

pub use self::error::{HostError, Loss};
use self::lease::{EndOnDrop, Lease};
pub use self::standby::Standby;
pub use self::timing::Timing;
pub use self::writer::Receipt;
use self::writer::{Job, Writer};
use super::{BoxError, Zone};

/// The right to play a zone, won by [`Standby::take_over`].
///
/// Two tasks on the runtime that made it renew the lease and write checkpoints. The methods that
/// are not async never wait for them and need no runtime, so a game's own thread can call them. A
/// game loop that shares a single-threaded runtime with those tasks must yield every frame. If
/// that runtime shuts down, or the store panics, the lease ends.
///
/// Dropping a host is like a crash: checkpoints in progress may be lost, and the zone stays taken
/// until the lease lapses. Prefer [`hand_over`](Self::hand_over) or [`release`](Self::release).
#[derive(Debug)]
pub struct Host {
    lease: Arc<Lease>,
    writer: Arc<Writer>,
}

impl Host {
    fn start(lease: Lease) -> Self {
        let host = Self { lease: Arc::new(lease), writer: Arc::default() };
        let lease = Arc::clone(&host.lease);
        host.spawn(async move { lease.keep().await });
        let (lease, writer) = (Arc::clone(&host.lease), Arc::clone(&host.writer));
        host.spawn(async move { _ = lease.ended.run_until_cancelled(writer.run(&lease)).await });
        host
    }

    /// The lease ends with the task. Tokio says nothing when one panics, or when a runtime that
    /// shuts down drops one, even before its first poll.
    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        let guard = EndOnDrop::new(&self.lease);
        tokio::spawn(async move {
            let _guard = guard;
            task.await;
        });
    }

    /// The zone that it holds.
    pub fn zone(&self) -> &Zone {
        &self.lease.link.zone
    }

    /// The lease's epoch, which is above that of every earlier host. Other services can use it to
    /// turn a deposed host away.
    pub fn epoch(&self) -> u64 {
        self.lease.epoch
    }

    /// Whether the zone is still this host's. Ask before every frame. Once false, it stays false.
    ///
    /// This reads the clock, so it is right in a process that has just thawed, before any task has
    /// run to cancel [`lost`](Self::lost). It cancels that token itself if need be.
    #[must_use]
    pub fn is_held(&self) -> bool {
        self.loss().is_none()
    }

    /// Why [`is_held`](Self::is_held) is false, if it is.
    pub fn loss(&self) -> Option<Loss> {
        self.lease.loss()
    }

    /// A token that is cancelled when the lease ends, for any reason. Cancelling it affects
    /// nobody else.
    ///
    /// If renewals fail, it fires a fifth of a lease before the store lets another host start. In
    /// a [hand-over](Self::hand_over) the game has already stopped, and it fires afterwards.
    pub fn lost(&self) -> CancellationToken {
        self.lease.ended.child_token()
    }

    /// A way for other tasks, such as a health check, to ask [`is_held`](Self::is_held).
    pub fn tenure(&self) -> Tenure {
        Tenure(Arc::clone(&self.lease))
    }

    /// Queues `payload` as the checkpoint of `frame`. See [`checkpoint_with`](Self::checkpoint_with).
    pub fn checkpoint(&self, frame: u64, payload: Vec<u8>) -> Receipt {
        self.checkpoint_with(frame, || Ok::<_, Infallible>(payload))
    }

    /// Queues a checkpoint of `frame`, to be encoded on tokio's blocking pool and then written.
    ///
    /// The latest wins: one that is still waiting is dropped without being encoded, so a slow store
    /// costs the memory of two checkpoints and never holds up the caller. A write that fails is
    /// tried again until there is a newer one.
    pub fn checkpoint_with<F, E>(&self, frame: u64, encode: F) -> Receipt
    where
        F: FnOnce() -> Result<Vec<u8>, E> + Send + 'static,
        E: Into<Box<dyn Error + Send + Sync>>,
    {
        self.submit(frame, encode, || {})
    }

    pub(super) fn submit<E: Into<BoxError>>(
        &self,
        frame: u64,
        encode: impl FnOnce() -> Result<Vec<u8>, E> + Send + 'static,
        on_durable: impl FnOnce() + Send + 'static,
    ) -> Receipt {
        let encode = Box::new(|| encode().map_err(Into::into));
        self.writer.submit(&self.lease, frame, Job { encode, on_durable: Box::new(on_durable) })
    }

    /// The last of this host's checkpoints that the store has confirmed.
    ///
    /// `host.durable() >= Some(receipt)` says that no later host will start from before `receipt`.
    pub fn durable(&self) -> Option<Receipt> {
        self.writer.progress.borrow().durable
    }

    /// The last failure to encode or write, unless a checkpoint has become durable since.
    ///
    /// A host whose store is full plays on for as long as it can renew. This is how to notice.
    pub fn checkpoint_error(&self) -> Option<HostError> {
        self.writer.progress.borrow().error.clone()
    }

    /// Waits until this host's `receipt`, or a later one, is durable, and gives that one.
    ///
    /// The future borrows nothing and is cancel safe. It waits out a store that is full or away.
    ///
    /// # Errors
    ///
    /// [`HostError::Lost`] if the lease ends first, in which case the checkpoint may or may not
    /// have been stored. [`HostError::Encode`] or [`HostError::Store`] if it, or the one that
    /// superseded it, can never be written.
    pub fn wait_durable(
        &self,
        receipt: Receipt,
    ) -> impl Future<Output = Result<Receipt, HostError>> + Send + use<> {
        let (lease, writer) = (Arc::clone(&self.lease), Arc::clone(&self.writer));
        async move { writer.wait(&lease, receipt).await }
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.lease.end(Loss::Released);
    }
}

/// A view of one [`Host`]'s lease, which does not keep it alive. Made by [`Host::tenure`].
#[derive(Clone, Debug)]
pub struct Tenure(Arc<Lease>);

impl Tenure {
    /// Whether the zone is still that host's. Like [`Host::is_held`], it reads the clock.
    #[must_use]
    pub fn is_held(&self) -> bool {
        self.0.loss().is_none()
    }
}
