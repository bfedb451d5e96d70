//! The side of a lease that plays the zone.

use std::convert::Infallible;
use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::lease::{EndOnDrop, Lease};
use super::writer::{CheckpointJob, Writer};
use super::{Health, HostError, Loss, Receipt, Tasks, Tenure, Timing};
use crate::migration::background::{BACKGROUND, keeps_real_time};
use crate::migration::{BoxError, Checkpoint, Zone};

/// The right to play a zone, won by [`Standby::take_over`](super::Standby::take_over).
///
/// Two tasks on the runtime that made it renew the lease and write checkpoints. The methods that
/// are not async never wait for them and need no runtime, so a game's own thread can call them. A
/// game loop that shares a single-threaded runtime with those tasks must yield every frame, or
/// nothing is written. If that runtime shuts down, or the store panics, the lease ends.
///
/// While a long frame or restore holds the runtime up, a thread of the crate's renews the lease
/// instead: within [`Timing::restore`] or a game's [`max_frame_gap`](crate::migration::Game::max_frame_gap),
/// and otherwise for a minute.
///
/// Dropping a host is like a crash: checkpoints in progress may be lost, and the zone stays taken
/// until the lease lapses. Prefer [`hand_over`](Self::hand_over) or [`release`](Self::release).
#[derive(Debug)]
pub struct Host {
    pub(super) lease: Arc<Lease>,
    pub(super) writer: Arc<Writer>,
    runtime: Handle,
}

impl Host {
    pub(super) fn start(lease: Lease) -> Self {
        let host =
            Self { lease: Arc::new(lease), writer: Arc::default(), runtime: Handle::current() };
        let lease = Arc::clone(&host.lease);
        host.spawn(async move { lease.keep().await });
        let (lease, writer) = (Arc::clone(&host.lease), Arc::clone(&host.writer));
        host.spawn(async move { _ = lease.ended.run_until_cancelled(writer.run(&lease)).await });
        let (lease, runtime) = (Arc::clone(&host.lease), host.runtime.clone());
        if keeps_real_time(&runtime) {
            BACKGROUND.spawn(async move {
                lease.ended.run_until_cancelled(lease.cover_for(runtime)).await
            });
        }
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

    /// Whether this host's [`Fleet`](crate::migration::Fleet) wants the zone in another process, which
    /// is ready for it. A game that plays its own frames asks before each, and then
    /// [hands over](Self::hand_over). [`Game::run`](crate::migration::Game::run) does so by itself.
    #[must_use]
    pub fn is_wanted(&self) -> bool {
        self.lease.is_wanted()
    }

    /// A token that is cancelled when the lease ends, for any reason. Cancelling it affects
    /// nobody else.
    ///
    /// If renewals fail, it fires a fifth of a lease before the store lets another host start. In
    /// a [hand-over](Self::hand_over) the game has already stopped, and it fires afterwards.
    pub fn lost(&self) -> CancellationToken {
        self.lease.ended.child_token()
    }

    /// How the lease and its checkpoints are faring. It is cheap enough to ask on every frame.
    pub fn health(&self) -> Health {
        self.lease.health()
    }

    /// A way for other tasks to ask [`is_held`](Self::is_held) and [`health`](Self::health).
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
        self.submit(frame, encode, drop)
    }

    pub(in crate::migration) fn submit<E: Into<BoxError>>(
        &self,
        frame: u64,
        encode: impl FnOnce() -> Result<Vec<u8>, E> + Send + 'static,
        on_durable: impl FnOnce(Checkpoint) + Send + 'static,
    ) -> Receipt {
        let encode = Box::new(|| encode().map_err(Into::into));
        let job = CheckpointJob { encode, on_durable: Box::new(on_durable), taken: Instant::now() };
        self.writer.submit(&self.lease, frame, job)
    }

    /// The last of this host's checkpoints that the store has confirmed.
    ///
    /// `host.durable() >= Some(receipt)` says that no later host will start from before `receipt`.
    pub fn durable(&self) -> Option<Receipt> {
        self.lease.record.borrow().durable
    }

    /// The last failure to encode or write, unless a checkpoint has become durable since.
    ///
    /// A host whose store is full plays on for as long as it can renew. This is how to notice.
    pub fn checkpoint_error(&self) -> Option<HostError> {
        self.lease.record.borrow().error.clone()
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

/// What a game asks of its host.
impl Host {
    pub(in crate::migration) fn timing(&self) -> Timing {
        self.lease.link.timing
    }

    pub(in crate::migration) fn tasks(&self) -> Tasks {
        Tasks { runtime: self.runtime.clone(), lease: Arc::clone(&self.lease) }
    }

    /// Ends the lease unless this is called again within `limit`.
    pub(crate) fn expect_frame_within(&self, limit: Option<Duration>) {
        // A deadline that has passed counts, whether or not anyone has seen it.
        if self.is_held() {
            let deadline = limit.and_then(|limit| Instant::now().checked_add(limit));
            self.lease.change_deadlines(|deadlines| deadlines.frame = deadline);
        }
    }

    /// Allows for loading the game, and for all that its first frame sets up.
    pub(crate) fn expect_first_frame(&self) {
        self.expect_frame_within(Some(self.timing().restore));
    }

    /// Allows for a hand-over or a release on top of `limit`.
    pub(crate) fn expect_hand_over(&self, limit: Option<Duration>) {
        let hand_over = self.lease.link.timing.longest_hand_over();
        self.expect_frame_within(limit.map(|limit| limit.saturating_add(hand_over)));
    }

    pub(crate) fn limit_unsaved(&self, limit: impl FnOnce(Option<Duration>) -> Duration) {
        self.lease.change_deadlines(|it| it.max_unsaved = Some(limit(it.max_unsaved)));
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.lease.end(Loss::Released);
    }
}
