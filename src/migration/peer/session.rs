//! One peer's part in a game: whose term it is, and what the peers say to each other.
//!
//! It has no stage. Its owner plays while it [hosts](Session::own_epoch), and gives it the saves.

use std::collections::BTreeMap;
use std::mem;
use std::time::Duration;

use serde::de::DeserializeOwned;
use tokio_util::sync::CancellationToken;

use super::PeerError;
use super::heir::Heir;
use super::hosting::{Hosting, Saved};
use super::limits::{HAND_OVER, LONGEST_FRAME, SILENCE, STATUS_PERIOD};
use super::message::{Body, HostStatus, Message, Term};
use crate::base::time::{Nanos, Time};
use crate::migration::{Save, SaveError};
use crate::{FormatError, Stage};

/// The game saves its world as a `W`.
pub(crate) struct Session<W> {
    pub(crate) id: u64,
    pub(crate) period: Nanos,
    /// The sum of the frames.
    now: Time,
    /// Whom the lobby has named.
    named: Option<u64>,
    /// The lobby's other members, each with when it is next due a message.
    others: BTreeMap<u64, Time>,
    pub(crate) is_quitting: bool,
    /// The highest that it knows of.
    pub(super) term: Option<Term>,
    role: Role,
    /// It outlasts its term, until the next has sent one.
    pub(super) copy: Option<Save<W>>,
    retry_at: Time,
}

enum Role {
    Heir(Heir),
    Host(Box<Hosting>),
}

impl<W: DeserializeOwned> Session<W> {
    pub(crate) fn new(id: u64) -> Self {
        Self {
            id,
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

    /// Hosts this stage, in a new term.
    pub(crate) fn start<A: Send, V>(&mut self, stage: &mut Stage<A, V>) {
        self.role = Role::Host(Box::new(Hosting::new(stage.keep_checkpoints())));
        self.copy = None;
        self.begin_term_after(stage.epoch());
        self.own_epoch().into_iter().for_each(|epoch| stage.set_epoch(epoch));
    }

    /// That of its term, if it is the host. A message may begin a new one for the same stage.
    pub(crate) fn own_epoch(&self) -> Option<u64> {
        self.hosting().and(self.term).map(|term| term.epoch)
    }

    pub(crate) fn set_lobby(&mut self, host: u64, members: impl IntoIterator<Item = u64>) {
        let others = members.into_iter().filter(|&member| member != self.id);
        let due = |member| (member, self.others.get(&member).copied().unwrap_or_default());
        (self.named, self.others) = (Some(host), others.map(due).collect());
    }

    /// If it is this peer's turn to host, has `open` restore its copy. The caller is given the
    /// copy, and is then to [`start`](Self::start).
    pub(crate) fn open_if_due<T>(
        &mut self,
        open: impl FnOnce(&mut Save<W>) -> Result<T, PeerError>,
    ) -> Result<Option<(T, Save<W>)>, PeerError> {
        let is_free = matches!(&self.role, Role::Heir(heir) if heir.is_host_done(self.now));
        if !is_free || self.named.is_none() || !self.is_to_play() || self.now < self.retry_at {
            return Ok(None);
        }
        let opened = self.copy.as_mut().ok_or(PeerError::NoCopy).and_then(open);
        let opened = opened.inspect_err(|_| self.retry_at = self.now.after(SILENCE))?;
        Ok(self.copy.take().map(|copy| (opened, copy)))
    }

    /// Says whether this peer is to play the frame.
    pub(crate) fn begin_frame(&mut self) -> bool {
        let is_to_play = self.is_to_play();
        let Role::Host(hosting) = &mut self.role else { return false };
        hosting.set_heirs(&self.others);
        if is_to_play {
            hosting.play();
        }
        is_to_play
    }

    /// Calls `save` if the heirs are due an update, and then stops or leaves as the lobby says.
    pub(crate) fn end_frame(
        &mut self,
        save: impl FnOnce() -> Result<Saved, SaveError>,
    ) -> Result<(), PeerError> {
        let is_to_play = self.is_to_play();
        let Role::Host(hosting) = &mut self.role else { return Ok(()) };
        let stopped_for = match is_to_play {
            true => hosting.update_if_due((self.now, self.period), save).map(|()| Nanos::ZERO),
            false => hosting.stop(self.now, save),
        };
        let stopped_for = hosting.offer().and(stopped_for).map_err(PeerError::Save)?;
        let is_overdue = stopped_for > HAND_OVER;
        if self.is_quitting && (is_overdue || hosting.is_handed_over()) {
            self.become_heir(Heir::default());
        }
        if is_overdue { Err(PeerError::NoTakeOver) } else { Ok(()) }
    }

    pub(crate) fn advance(&mut self, dt: Duration) {
        self.now = self.now.advanced(LONGEST_FRAME.min(dt.into()));
    }

    pub(crate) fn receive(&mut self, from: u64, bytes: &[u8]) -> Result<(), PeerError> {
        // A host's last frame may come after the lobby's word that it has left.
        if !self.others.contains_key(&from) && self.host() != Some(from) {
            return Ok(());
        }
        let message = Message::from_bytes(bytes, from).map_err(SaveError::from);
        message
            .and_then(|it| self.hear(from, it))
            .map_err(|cause| PeerError::Message { from, cause })
    }

    pub(crate) fn outgoing(&mut self) -> Vec<(u64, Vec<u8>)> {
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

    fn begin_term_after(&mut self, epoch: u64) {
        let term = Term::after(self.term.map_or(epoch, |known| known.epoch.max(epoch)), self.id);
        self.term = Some(term);
        if let Role::Host(hosting) = &mut self.role {
            hosting.begin_term();
        }
    }

    /// A host that this ends keeps its last update as its copy.
    fn become_heir(&mut self, heir: Heir) {
        if let Role::Host(hosting) = mem::replace(&mut self.role, Role::Heir(heir)) {
            self.copy = hosting.latest_save().and_then(|save| open_save(save).ok());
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
            self.become_heir(Heir::new((host, silence), self.now));
        }
    }
}

impl<W> Session<W> {
    pub(crate) fn host(&self) -> Option<u64> {
        self.term.map(|term| term.host)
    }

    pub(super) fn lost(&self) -> CancellationToken {
        self.hosting().map(|hosting| hosting.lost.child_token()).unwrap_or_else(|| {
            let lost = CancellationToken::new();
            lost.cancel();
            lost
        })
    }

    fn hosting(&self) -> Option<&Hosting> {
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
