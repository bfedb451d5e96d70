//! A game that one of its players hosts, with no store.

mod error;
mod heir;
mod hosting;
mod limits;
mod link;
mod message;
mod patch;

use std::collections::BTreeMap;
use std::time::Duration;
use std::{fmt, mem};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio_util::sync::CancellationToken;

pub use self::error::PeerError;
use self::heir::Heir;
use self::hosting::Hosting;
use self::limits::{HAND_OVER, LONGEST_FRAME, SILENCE, STATUS_PERIOD};
use self::message::{Body, HostStatus, Message, Term};
use super::save::{Save, SaveError};
use crate::base::time::{Nanos, Time};
use crate::{FormatError, RestoreError, Snapshot, Stage};

type Open<A, W> = dyn FnMut(&Snapshot, &mut W) -> Result<Stage<A, W>, RestoreError> + Send;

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
    id: u64,
    open: Box<Open<A, W>>,
    period: Nanos,
    /// The sum of the frames.
    now: Time,
    /// Whom the lobby has named.
    named: Option<u64>,
    /// The lobby's other members, each with when it is next due a message.
    others: BTreeMap<u64, Time>,
    is_quitting: bool,
    /// The highest that it knows of.
    term: Option<Term>,
    role: Role<A, W>,
    /// It outlasts its term, until the next has sent one.
    copy: Option<Save<W>>,
    retry_at: Time,
}

enum Role<A: Send + 'static, W: 'static> {
    Heir(Heir),
    Host(Box<Hosting<A, W>>),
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
    /// stage, and gives that whatever is not saved, such as observers.
    pub fn new(
        id: u64,
        open: impl FnMut(&Snapshot, &mut W) -> Result<Stage<A, W>, RestoreError> + Send + 'static,
    ) -> Self {
        Self {
            id,
            open: Box::new(open),
            period: Duration::from_millis(100).into(),
            now: Time::ZERO,
            named: None,
            others: BTreeMap::new(),
            is_quitting: false,
            term: None,
            role: Role::Heir(Heir::default()),
            copy: None,
            retry_at: Time::ZERO,
        }
    }

    /// Sets how far apart its updates are when it hosts: 100 ms by default. A crash loses the frames
    /// since the last that arrived.
    #[must_use]
    pub fn update_every(mut self, period: Duration) -> Self {
        self.period = period.into();
        self
    }

    /// Hosts this game, in place of any that it knows of. Only the peer that begins a session calls it.
    pub fn start(&mut self, stage: Stage<A, W>, world: W) {
        let epoch = stage.epoch();
        self.set_role(Role::Host(Box::new(Hosting::new(stage, world))));
        self.copy = None;
        self.begin_term_after(epoch);
    }

    /// Passes on what the lobby says: who is to host, and who is in the game. Call it on every frame,
    /// or whenever either changes. The peers need not all hear it at once.
    ///
    /// A host that is no longer named stops playing, and sends its last frame. The peer that is named
    /// takes over once it has that frame, or once the host has been silent for half a second.
    pub fn set_lobby(&mut self, host: u64, members: impl IntoIterator<Item = u64>) {
        let others = members.into_iter().filter(|&member| member != self.id);
        let due = |member| (member, self.others.get(&member).copied().unwrap_or_default());
        (self.named, self.others) = (Some(host), others.map(due).collect());
    }

    /// Leaves the game for good. A host stops playing, and sends its last frame to every heir. Go on
    /// with the loop, and stay in the lobby, until [`is_host`](Self::is_host) is false, which is
    /// within five seconds.
    pub fn quit(&mut self) {
        self.is_quitting = true;
    }

    /// Call it once a frame, on every peer, with the real time since the last call. It takes over or
    /// hands over as the lobby says, and calls `work` if this peer is to play.
    ///
    /// Do all of a frame in `work`: inputs, the tick, and taking the [exits](Stage::drain_exits), which
    /// are not saved. No update then shows half of one.
    pub fn frame(
        &mut self,
        dt: Duration,
        work: impl FnOnce(&mut Stage<A, W>, &mut W),
    ) -> Result<(), PeerError> {
        let played = self.take_over_if_due().and_then(|()| self.host_frame(work));
        self.now = self.now.advanced(LONGEST_FRAME.min(dt.into()));
        played
    }

    /// Takes a message from another peer. The transport must vouch for who sent it. One from
    /// outside the lobby is ignored, as are those that are late or repeated.
    pub fn receive(&mut self, from: u64, bytes: &[u8]) -> Result<(), PeerError> {
        // A host's last frame may come after the lobby's word that it has left.
        if !self.others.contains_key(&from) && self.host() != Some(from) {
            return Ok(());
        }
        let message = Message::from_bytes(bytes, from).map_err(SaveError::from);
        message
            .and_then(|it| self.hear(from, it))
            .map_err(|cause| PeerError::Message { from, cause })
    }

    /// The messages to send now, each with whom it is for. Call it after each frame, and send them on
    /// an unreliable channel.
    pub fn outgoing(&mut self) -> Vec<(u64, Vec<u8>)> {
        let (mut messages, now) = (Vec::new(), self.now);
        let Some(term) = self.term else { return messages };
        for (&to, due) in &mut self.others {
            let before = messages.len();
            let status = match &mut self.role {
                Role::Heir(heir) => Body::Heir(heir.status(now)),
                Role::Host(hosting) => {
                    let status = hosting.status(now);
                    hosting.send(to, now, |part| {
                        let body = Body::Host(status, Some(part));
                        messages.push((to, Message { term, body }.to_bytes()));
                    });
                    Body::Host(status, None)
                }
            };
            if messages.len() == before && *due <= now {
                messages.push((to, Message { term, body: status }.to_bytes()));
            }
            if messages.len() > before {
                *due = now.after(STATUS_PERIOD);
            }
        }
        messages
    }

    fn is_to_play(&self) -> bool {
        !self.is_quitting && self.named.is_none_or(|named| named == self.id)
    }

    fn take_over_if_due(&mut self) -> Result<(), PeerError> {
        let is_free = matches!(&self.role, Role::Heir(heir) if heir.is_host_done(self.now));
        if !is_free || self.named.is_none() || !self.is_to_play() || self.now < self.retry_at {
            return Ok(());
        }
        self.take_over().inspect_err(|_| self.retry_at = self.now.after(SILENCE))
    }

    fn take_over(&mut self) -> Result<(), PeerError> {
        let mut copy = self.copy.take().ok_or(PeerError::NoCopy)?;
        match (self.open)(&copy.snapshot, &mut copy.world) {
            Ok(stage) => self.start(stage, copy.world),
            Err(cause) => {
                self.copy = Some(copy);
                return Err(PeerError::Restore(cause));
            }
        }
        Ok(())
    }

    fn host_frame(&mut self, work: impl FnOnce(&mut Stage<A, W>, &mut W)) -> Result<(), PeerError> {
        let is_to_play = self.is_to_play();
        let Role::Host(hosting) = &mut self.role else { return Ok(()) };
        hosting.set_heirs(&self.others);
        let stopped_for = match is_to_play {
            true => hosting.play((self.now, self.period), work).map(|()| Nanos::ZERO),
            false => hosting.stop(self.now),
        };
        let stopped_for = hosting.offer().and(stopped_for).map_err(PeerError::Save)?;
        let is_overdue = stopped_for > HAND_OVER;
        if self.is_quitting && (is_overdue || hosting.is_handed_over()) {
            self.set_role(Role::Heir(Heir::default()));
        }
        if is_overdue { Err(PeerError::NoTakeOver) } else { Ok(()) }
    }

    fn begin_term_after(&mut self, epoch: u64) {
        let term = Term::after(self.term.map_or(epoch, |known| known.epoch.max(epoch)), self.id);
        self.term = Some(term);
        if let Role::Host(hosting) = &mut self.role {
            hosting.begin_term(term.epoch);
        }
    }

    /// A host that this ends keeps its last update as its copy.
    fn set_role(&mut self, role: Role<A, W>) {
        if let Role::Host(hosting) = mem::replace(&mut self.role, role) {
            self.copy = hosting.latest_save().and_then(|save| open_save(save).ok());
            hosting.end();
        }
    }

    fn hear(&mut self, from: u64, message: Message<'_>) -> Result<(), SaveError> {
        let is_member = self.others.contains_key(&from);
        if is_member && Some(message.term) > self.term {
            self.hear_of_higher(message.term, message.word_of_host());
        }
        match (&mut self.role, message.body) {
            _ if Some(message.term) != self.term => {}
            (Role::Host(hosting), Body::Heir(status)) if status.host.sent_at <= self.now => {
                hosting.hear(from, status);
            }
            (Role::Host(_), _) => {}
            (Role::Heir(_), Body::Heir(_)) if !is_member => {}
            (Role::Heir(heir), Body::Heir(status)) => heir.hear_heir(status, self.now),
            (Role::Heir(heir), Body::Host(status, part)) => {
                heir.hear_host(status, self.now, is_member);
                if let Some(part) = part {
                    // The sooner it hears, the smaller its next patch.
                    self.others.entry(from).and_modify(|due| *due = Time::ZERO);
                    self.copy = heir.add(part, open_save)?.or(self.copy.take());
                }
            }
        }
        Ok(())
    }

    /// A game that is being played is not given up for one whose host is gone, nor for one that has
    /// stopped and had no more players.
    fn hear_of_higher(&mut self, term: Term, (host, silence): (HostStatus, Nanos)) {
        let is_gone = term.host == self.id || silence >= SILENCE;
        let playing = self.hosting().filter(|hosting| hosting.is_playing() && self.is_to_play());
        let stands = playing.is_some_and(|hosting| {
            is_gone || host.stop.is_some_and(|it| it.followers <= hosting.followers(self.now))
        });
        if stands {
            self.begin_term_after(term.epoch);
        } else {
            self.term = Some(term);
            self.set_role(Role::Heir(Heir::new((host, silence), self.now)));
        }
    }
}

/// # Between frames
impl<A: Send + 'static, W: 'static> Peer<A, W> {
    /// The host of the highest term that it knows of. Peers that can reach each other settle on one.
    pub fn host(&self) -> Option<u64> {
        self.term.map(|term| term.host)
    }

    /// Whether it has the stage: to play, or stopped until an heir has it.
    pub fn is_host(&self) -> bool {
        self.hosting().is_some()
    }

    /// The stage, if it is the host.
    pub fn stage(&self) -> Option<&Stage<A, W>> {
        self.hosting().map(|hosting| &hosting.stage)
    }

    /// The world, if it is the host.
    pub fn world(&self) -> Option<&W> {
        self.hosting().map(|hosting| &hosting.world)
    }

    /// If it is an heir, the frame that it would carry on from.
    pub fn copy(&self) -> Option<&Save<W>> {
        self.copy.as_ref()
    }

    /// A token that is cancelled when it is no longer the host, which may be already. Its stage is
    /// suspended by the same. Give it to whatever else only a host may do.
    pub fn lost(&self) -> CancellationToken {
        self.hosting().map(|hosting| hosting.lost.child_token()).unwrap_or_else(|| {
            let lost = CancellationToken::new();
            lost.cancel();
            lost
        })
    }

    fn hosting(&self) -> Option<&Hosting<A, W>> {
        match &self.role {
            Role::Host(hosting) => Some(hosting),
            Role::Heir(_) => None,
        }
    }
}

fn open_save<W: DeserializeOwned>(bytes: &[u8]) -> Result<Save<W>, SaveError> {
    let save = Save::from_expanded(bytes)?;
    if !save.snapshot.0.header.is_whole {
        return Err(FormatError::malformed("it has only some of the agents").into());
    }
    Ok(save)
}

impl<A: Send + 'static, W: 'static> fmt::Debug for Peer<A, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Peer")
            .field("id", &self.id)
            .field("term", &self.term)
            .field("stage", &self.stage())
            .finish_non_exhaustive()
    }
}
