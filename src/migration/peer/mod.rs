//! A game that one of its players hosts, with no store.

mod error;
mod heir;
pub(crate) mod hosting;
mod limits;
mod link;
mod message;
mod patch;
pub(crate) mod session;

use std::fmt;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio_util::sync::CancellationToken;

pub use self::error::PeerError;
use self::hosting::{encode_update, snapshot_for_heirs};
use self::session::Session;
use super::save::Save;
use crate::{RestoreError, Snapshot, Stage};

type Open<A, W> = dyn FnMut(&Snapshot, &mut W) -> Result<Stage<A, W>, RestoreError> + Send;
type Prepare<A, W> = dyn FnMut(&mut Stage<A, W>) + Send;

/// One player's machine, in a game that any of them can host. `docs/peers.md` is the manual.
///
/// The host plays the stage and its world, and streams both to the other peers, its *heirs*. When the
/// game's lobby names another host, that one carries on. A peer is bytes in and out: it has no
/// socket, clock or runtime, and its messages may be lost, repeated or reordered.
///
/// ```
/// # use arborway::{migration::{Peer, PeerError}, prelude::*, testing::FRAME};
/// let sheep = Tree::new("sheep", forever(effect("graze", |_: &mut (), eaten: &mut u32| *eaten += 1)));
/// let mut peers = [0, 1].map(|id| {
///     let sheep = sheep.clone();
///     Peer::new(id, move |snapshot, _world| Stage::restore(snapshot, [&sheep]))
/// });
/// let (mut stage, mut frames) = (Stage::new(), 0);
/// stage.spawn(&sheep, ());
/// peers[0].start(stage, 0);
///
/// for host in [0, 0, 0, 1, 1, 1, 1] {
///     peers.iter_mut().for_each(|peer| peer.set_lobby(host, [0, 1]));
///     for me in 0..2 {
///         let peer = &mut peers[me as usize];
///         peer.frame(FRAME, |stage, eaten| {
///             stage.tick(eaten, FRAME);
///             frames += 1;
///         })?;
///         for (to, bytes) in peer.outgoing() {
///             peers[to as usize].receive(me, &bytes)?;
///         }
///     }
/// }
/// assert_eq!((peers[0].is_host(), peers[1].world()), (false, Some(&frames)));
/// # Ok::<(), PeerError>(())
/// ```
///
/// Dropping a host is like a crash, and its agents are suspended, since they live on elsewhere.
#[doc(alias = "listen server", alias = "host migration", alias = "coop", alias = "p2p")]
pub struct Peer<A: Send + 'static, W: 'static = ()> {
    open: Box<Open<A, W>>,
    prepare: Box<Prepare<A, W>>,
    session: Session<W>,
    /// For as long as the session has this peer host.
    game: Option<Hosted<A, W>>,
}

struct Hosted<A: Send + 'static, W: 'static> {
    stage: Stage<A, W>,
    world: W,
}

impl<A: Send + 'static, W: 'static> Drop for Hosted<A, W> {
    fn drop(&mut self) {
        // Dropping the stage would otherwise be a ForceStop.
        self.stage.suspend_all();
    }
}

impl<A, W> Peer<A, W>
where
    A: Serialize + Send + 'static,
    W: Serialize + DeserializeOwned + 'static,
{
    /// The most bytes in one of [`outgoing`](Self::outgoing)'s messages: 1,150.
    pub const MAX_MESSAGE: usize = limits::MAX_MESSAGE;

    /// A peer with no game yet. `id` is what the lobby calls it, such as its Steam id.
    ///
    /// `open` is called whenever it takes over, with the last frame that it was sent. It restores the
    /// stage.
    pub fn new(
        id: u64,
        open: impl FnMut(&Snapshot, &mut W) -> Result<Stage<A, W>, RestoreError> + Send + 'static,
    ) -> Self {
        Self {
            open: Box::new(open),
            prepare: Box::new(|_| {}),
            session: Session::new(id),
            game: None,
        }
    }

    /// Has `prepare` called for each stage that this peer hosts, whether it [starts](Self::start) that or
    /// takes it over. Give the stage there what a snapshot does not hold: observers, a recorder, labels.
    #[must_use]
    pub fn on_host(mut self, prepare: impl FnMut(&mut Stage<A, W>) + Send + 'static) -> Self {
        self.prepare = Box::new(prepare);
        self
    }

    /// Sets how far apart its updates are when it hosts: 100 ms by default. A crash loses the frames
    /// since the last that arrived.
    #[must_use]
    pub fn update_every(mut self, period: Duration) -> Self {
        self.session.period = period.into();
        self
    }

    /// Hosts this game, in place of any that it knows of. Only the peer that begins a session calls it.
    pub fn start(&mut self, mut stage: Stage<A, W>, world: W) {
        self.session.start(&mut stage);
        stage.suspend_all_on(self.session.lost());
        self.end_game();
        (self.prepare)(&mut stage);
        self.game = Some(Hosted { stage, world });
    }

    /// Passes on what the lobby says: who is to host, and who is in the game. Call it on every frame,
    /// or whenever either changes. The peers need not all hear it at once.
    ///
    /// A host that is no longer named stops playing, and sends its last frame. The peer that is named
    /// takes over once it has that frame, or once the host has been silent for half a second.
    pub fn set_lobby(&mut self, host: u64, members: impl IntoIterator<Item = u64>) {
        self.session.set_lobby(host, members);
    }

    /// Leaves the game for good. A host stops playing, and sends its last frame to every heir. Go on
    /// with the loop, and stay in the lobby, until [`is_host`](Self::is_host) is false, which is
    /// within five seconds.
    pub fn quit(&mut self) {
        self.session.is_quitting = true;
    }

    /// Call it once a frame, on every peer, with the real time since the last call. It takes over or
    /// hands over as the lobby says, and if this peer is to play, calls `work` and gives its result.
    ///
    /// Do all of a frame in `work`: inputs, the tick, and taking the [exits](Stage::drain_exits), which
    /// are not saved. No update then shows half of one.
    pub fn frame<T>(
        &mut self,
        dt: Duration,
        work: impl FnOnce(&mut Stage<A, W>, &mut W) -> T,
    ) -> Result<Option<T>, PeerError> {
        let played = self.take_over_if_due().and_then(|()| self.host_frame(work));
        self.session.advance(dt);
        played
    }

    /// Takes a message from another peer. The transport must vouch for who sent it. One from
    /// outside the lobby is ignored, as are those that are late or repeated.
    pub fn receive(&mut self, from: u64, bytes: &[u8]) -> Result<(), PeerError> {
        let received = self.session.receive(from, bytes);
        self.follow_session();
        received
    }

    /// The messages to send now, each with whom it is for. Call it after each frame, and send them on
    /// an unreliable channel.
    pub fn outgoing(&mut self) -> Vec<(u64, Vec<u8>)> {
        self.session.outgoing()
    }

    fn take_over_if_due(&mut self) -> Result<(), PeerError> {
        let mut open = |copy: &mut Save<W>| (self.open)(&copy.snapshot, &mut copy.world);
        let opened = self.session.open_if_due(|copy| open(copy).map_err(PeerError::Restore))?;
        opened.into_iter().for_each(|(stage, copy)| self.start(stage, copy.world));
        Ok(())
    }

    fn host_frame<T>(
        &mut self,
        work: impl FnOnce(&mut Stage<A, W>, &mut W) -> T,
    ) -> Result<Option<T>, PeerError> {
        let Some(Hosted { stage, world }) = &mut self.game else { return Ok(None) };
        let played = self.session.begin_frame().then(|| work(stage, world));
        let ended =
            self.session.end_frame(|| encode_update(snapshot_for_heirs(stage, world)?, &*world));
        self.follow_session();
        ended.map(|()| played)
    }

    fn follow_session(&mut self) {
        match self.game.as_mut().zip(self.session.own_epoch()) {
            Some((game, epoch)) => game.stage.set_epoch(epoch),
            None => self.end_game(),
        }
    }

    /// Its token has been cancelled. This suspends the agents while there is a world for their
    /// `Drop` guards.
    fn end_game(&mut self) {
        if let Some(Hosted { stage, world }) = &mut self.game.take() {
            stage.flush(world);
        }
    }
}

/// # Between frames
impl<A: Send + 'static, W: 'static> Peer<A, W> {
    /// The host of the highest term that it knows of. Peers that can reach each other settle on one.
    pub fn host(&self) -> Option<u64> {
        self.session.host()
    }

    /// Whether it has the stage: to play, or stopped until an heir has it.
    pub fn is_host(&self) -> bool {
        self.game.is_some()
    }

    /// The stage, if it is the host.
    pub fn stage(&self) -> Option<&Stage<A, W>> {
        self.game.as_ref().map(|game| &game.stage)
    }

    /// The world, if it is the host.
    pub fn world(&self) -> Option<&W> {
        self.game.as_ref().map(|game| &game.world)
    }

    /// If it is an heir, the frame that it would carry on from.
    pub fn copy(&self) -> Option<&Save<W>> {
        self.session.copy.as_ref()
    }

    /// A token that is cancelled when it is no longer the host, which may be already. Its stage is
    /// suspended by the same. Give it to whatever else only a host may do.
    pub fn lost(&self) -> CancellationToken {
        self.session.lost()
    }
}

impl<A: Send + 'static, W: 'static> fmt::Debug for Peer<A, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Peer")
            .field("id", &self.session.id)
            .field("term", &self.session.term)
            .field("stage", &self.stage())
            .finish_non_exhaustive()
    }
}
