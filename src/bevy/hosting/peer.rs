//! Hosting among the players' own machines.

use std::time::Duration;
use std::{fmt, mem};

use bevy_ecs::prelude::*;
use tokio::time::Instant;

use super::exit::{fail_exit, is_exiting};
use super::status::{Hosting, ZoneGained, gain, lose, set_duty, stage_of};
use crate::bevy::brains::Duty;
use crate::bevy::zone::contents::Contents;
use crate::bevy::zone::record::SavedZone;
use crate::bevy::{Brains, Mode};
use crate::migration::peer::hosting::{encode_update, snapshot_for_heirs};
use crate::migration::peer::session::Session;
use crate::migration::{Loss, PeerError, SaveError};

/// The resource through which a [`HostPlugin::peer`](super::HostPlugin::peer) meets the game's lobby and
/// transport. Its methods are those of a [`Peer`](crate::migration::Peer), whose rules it follows.
#[derive(Resource)]
pub struct LocalPeer {
    session: Session<SavedZone>,
    is_starting: bool,
    error: Option<PeerError>,
}

impl LocalPeer {
    /// Hosts a new zone from the next frame on, unless it is the host. Only the peer that begins a
    /// session calls it.
    pub fn start(&mut self) {
        self.is_starting = true;
    }

    /// Passes on what the lobby says: who is to host, and who is in the game.
    pub fn set_lobby(&mut self, host: u64, members: impl IntoIterator<Item = u64>) {
        self.session.set_lobby(host, members);
    }

    /// Takes a message from another peer. The transport must vouch for who sent it.
    pub fn receive(&mut self, from: u64, bytes: &[u8]) -> Result<(), PeerError> {
        self.session.receive(from, bytes)
    }

    /// The messages to send now, each with whom it is for. Call it in every frame, and send them on an
    /// unreliable channel.
    pub fn outgoing(&mut self) -> Vec<(u64, Vec<u8>)> {
        self.session.outgoing()
    }

    /// The host of the highest term that it knows of.
    pub fn host(&self) -> Option<u64> {
        self.session.host()
    }

    /// The last failure to take over, save or hand over since the last call. Each is logged too.
    pub fn take_error(&mut self) -> Option<PeerError> {
        self.error.take()
    }

    pub(super) fn new(id: u64, period: Duration) -> Self {
        let mut session = Session::new(id);
        session.period = period.into();
        Self { session, is_starting: false, error: None }
    }

    fn note(&mut self, result: Result<(), PeerError>) {
        if let Err(error) = result {
            if self.error.as_ref() != Some(&error) {
                tracing::error!(peer = self.session.id, %error);
            }
            self.error = Some(error);
        }
    }
}

impl fmt::Debug for LocalPeer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LocalPeer")
            .field("id", &self.session.id)
            .field("host", &self.host())
            .finish_non_exhaustive()
    }
}

#[derive(Resource)]
pub(super) struct PeerHost<W: Mode> {
    contents: Contents<W>,
    last_frame: Option<Instant>,
}

fn has_zone(world: &World) -> bool {
    world.resource::<Hosting>().has_zone()
}

fn peer_of(world: &mut World) -> &mut LocalPeer {
    world.resource_mut::<LocalPeer>().into_inner()
}

impl<W: Mode> PeerHost<W> {
    pub(super) fn new(contents: Contents<W>) -> Self {
        Self { contents, last_frame: None }
    }

    pub(super) fn begin_frame(world: &mut World) {
        world.resource_scope(|world, this: Mut<Self>| {
            this.contents.follow_reloads(stage_of(world));
            this.follow_session(world);
            let is_new = mem::take(&mut peer_of(world).is_starting);
            if !has_zone(world) {
                let taken = this.take_over_if_due(world, is_new);
                peer_of(world).note(taken);
            }
            let duty = match (has_zone(world), peer_of(world).session.begin_frame()) {
                (true, true) => Duty::Play,
                (true, false) => Duty::HandOver,
                (false, _) => Duty::StandBy,
            };
            set_duty::<W>(world, duty);
        });
    }

    fn take_over_if_due(&self, world: &mut World, is_new: bool) -> Result<(), PeerError> {
        if is_new {
            self.contents.keep_boards(world);
        } else {
            let session = &mut peer_of(world).session;
            let opened = session.open_if_due(|copy| self.contents.check(copy).map_err(refusal))?;
            let Some((checked, copy)) = opened else { return Ok(()) };
            self.contents.load(world, &copy, &checked).map_err(refusal)?;
        }
        world.resource_scope(|world, mut peer: Mut<LocalPeer>| {
            peer.session.start(stage_of::<W>(world));
        });
        let epoch = stage_of::<W>(world).epoch();
        gain::<W>(world, ZoneGained { epoch, is_new });
        Ok(())
    }

    /// A message may have begun a new term, of this peer's or of another's.
    fn follow_session(&self, world: &mut World) {
        if !has_zone(world) {
            return;
        }
        let session = &peer_of(world).session;
        let (is_quitting, epoch) = (session.is_quitting, session.own_epoch());
        if let Some(epoch) = epoch {
            return stage_of::<W>(world).set_epoch(epoch);
        }
        lose(world, &self.contents, if is_quitting { Loss::Released } else { Loss::Deposed });
    }

    pub(super) fn end_frame(world: &mut World) {
        world.resource_scope(|world, mut this: Mut<Self>| {
            this.follow_session(world);
            if has_zone(world) && !is_exiting(world) {
                this.end_hosted_frame(world);
                this.follow_session(world);
            }
            let now = Instant::now();
            let dt = this.last_frame.replace(now).map_or(Duration::ZERO, |last| now - last);
            peer_of(world).session.advance(dt);
        });
    }

    fn end_hosted_frame(&self, world: &mut World) {
        let is_asked_to_exit = world.resource::<Hosting>().held_exit.is_some();
        peer_of(world).session.is_quitting |= is_asked_to_exit;
        world.resource_scope(|world, mut peer: Mut<LocalPeer>| {
            let ended = peer.session.end_frame(|| {
                let snapshot = Brains::<W>::lend(world, snapshot_for_heirs);
                let snapshot = snapshot.expect("no tick is under way between two frames")?;
                encode_update(snapshot, self.contents.save(world)?)
            });
            if ended.is_err() {
                fail_exit(world);
            }
            peer.note(ended);
        });
    }
}

fn refusal(error: SaveError) -> PeerError {
    match error {
        SaveError::Restore(cause) => PeerError::Restore(cause),
        other => PeerError::Load(other),
    }
}
