//! Where the game loop and the sockets meet. Each leaves the other only its latest word, so
//! neither ever waits for the other and nothing piles up.

use std::collections::BTreeMap;
use std::error::Error;
use std::mem;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use arborway::migration::store::{self, ZoneState};
use arborway::migration::{Advert, Game, Standby, Tenure};
use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use crate::geometry::Vec2;
use crate::npc::Npc;
use crate::view::View;
use crate::world::World;

pub(crate) const MAX_PLAYERS: usize = 64;
const FRAMES_PER_VIEW: u64 = 2;

/// A random number that a page makes up, and by which any host knows its player.
pub(crate) type Token = u64;

/// The keys that a player is holding.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub(crate) struct Input {
    x: i8,
    y: i8,
    pub strike: bool,
}

impl Input {
    pub(crate) fn heading(self) -> Vec2 {
        Vec2(self.x.into(), self.y.into()).at_most(1.0)
    }
}

/// What a host says of itself in the store.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Peer {
    pub name: String,
    pub address: SocketAddr,
}

impl Peer {
    pub(crate) fn to_advert(&self) -> Result<Advert, Box<dyn Error>> {
        Ok(Advert::new(serde_json::to_string(self)?)?)
    }

    fn from_advert(advert: &Advert) -> Option<Self> {
        serde_json::from_str(advert.as_str()).ok()
    }
}

/// Who plays the world and who is next. Pages keep a socket open to both.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Hosts {
    /// This process.
    here: SocketAddr,
    host: Option<Peer>,
    standby: Option<Peer>,
}

impl Hosts {
    /// The host's address, if it is another process.
    pub(crate) fn other_host(&self) -> Option<SocketAddr> {
        self.host.as_ref().map(|host| host.address).filter(|&address| address != self.here)
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct Status {
    role: Role,
    epoch: u64,
    frame: u64,
    npcs: usize,
    players: usize,
    /// The frame that this host took over at.
    first_frame: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(rename_all = "lowercase")]
enum Role {
    Host,
    #[default]
    Standby,
}

pub(crate) struct Lobby {
    state: Mutex<State>,
    hosts: watch::Sender<Hosts>,
    /// Its receivers are the seats.
    is_closed: watch::Sender<bool>,
}

#[derive(Default)]
struct State {
    seats: BTreeMap<u64, Occupant>,
    seats_given: u64,
    wants_a_move: bool,
    first_frame: u64,
    playing: Option<(Tenure, Status)>,
    standing_by: Status,
}

struct Occupant {
    token: Token,
    input: Input,
    steered: Option<Instant>,
    /// So that a tap between two frames still counts.
    has_struck: bool,
    view: watch::Sender<Option<Arc<View>>>,
}

impl Lobby {
    pub(crate) fn new(here: SocketAddr, zone: &ZoneState) -> Self {
        let lobby = Self {
            state: Mutex::default(),
            hosts: watch::Sender::new(Hosts { here, host: None, standby: None }),
            is_closed: watch::Sender::new(false),
        };
        lobby.note(zone);
        lobby
    }

    /// Keeps up with what the store says of the zone, for ever.
    pub(crate) async fn follow(self: Arc<Self>, standby: Standby) {
        loop {
            sleep(Duration::from_millis(100)).await;
            if let Ok(zone) = standby.inspect().await {
                self.note(&zone);
            }
        }
    }

    pub(crate) fn hosts(&self) -> watch::Receiver<Hosts> {
        self.hosts.subscribe()
    }

    fn note(&self, zone: &ZoneState) {
        let (epoch, frame) = (zone.stamp.epoch, zone.saved.map_or(0, |saved| saved.frame));
        self.state().standing_by = Status { epoch, frame, ..Status::default() };
        let peer = |seat: &Option<store::Seat>| Peer::from_advert(&seat.as_ref()?.advert);
        self.set_hosts(peer(&zone.holder), peer(&zone.standby));
    }

    fn set_hosts(&self, host: Option<Peer>, standby: Option<Peer>) {
        self.hosts.send_if_modified(|hosts| {
            let new = Hosts { here: hosts.here, host, standby };
            mem::replace(hosts, new) != *hosts
        });
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// # For the game loop
impl Lobby {
    pub(crate) fn begin_term(&self, game: &Game<Npc, World>) {
        let mut state = self.state();
        (state.first_frame, state.wants_a_move) = (game.stage().frames(), false);
        drop(state);
        self.show(game);
    }

    pub(crate) fn take_inputs(&self) -> BTreeMap<Token, Input> {
        let mut state = self.state();
        // Of two sockets with one token, the one that spoke last is obeyed.
        let mut seats: Vec<_> = state.seats.values_mut().collect();
        seats.sort_by_key(|seat| seat.steered);
        let take = |seat: &mut Occupant| {
            let strike = mem::take(&mut seat.has_struck) || seat.input.strike;
            (seat.token, Input { strike, ..seat.input })
        };
        seats.into_iter().map(take).collect()
    }

    pub(crate) fn take_move_request(&self) -> bool {
        mem::take(&mut self.state().wants_a_move)
    }

    /// Publishes the last frame that was played.
    pub(crate) fn show(&self, game: &Game<Npc, World>) {
        let (stage, world, mut state) = (game.stage(), game.world(), self.state());
        let status = Status {
            role: Role::Host,
            epoch: stage.epoch(),
            frame: stage.frames(),
            npcs: stage.len(),
            players: world.players.len(),
            first_frame: Some(state.first_frame),
        };
        state.playing = Some((game.host().tenure(), status));

        // The seats take turns, which spreads the work over the frames.
        let due = state
            .seats
            .iter()
            .filter(|&(id, _)| (id + status.frame).is_multiple_of(FRAMES_PER_VIEW));
        let due: Vec<_> = due.map(|(_, seat)| (seat.token, seat.view.clone())).collect();
        drop(state);
        for (token, view) in due {
            view.send_replace(View::of(token, status, stage, world).map(Arc::new));
        }
    }

    /// No frames are played for now, and the zone may be another's at any moment.
    pub(crate) fn pause(&self) {
        let mut state = self.state();
        if let Some((_, Status { epoch, frame, .. })) = state.playing.take() {
            state.standing_by = Status { epoch, frame, ..Status::default() };
        }
    }

    pub(crate) fn announce_heir(&self, heir: &Advert) {
        self.set_hosts(Peer::from_advert(heir), None);
    }

    /// Gives the sockets a moment to tell their pages where the world has gone.
    pub(crate) async fn close(&self) {
        self.is_closed.send_replace(true);
        let _ = timeout(Duration::from_millis(200), self.is_closed.closed()).await;
    }
}

/// # For the web server
impl Lobby {
    /// Asks the lease, so that a process that has just thawed does not claim to be the host.
    pub(crate) fn status(&self) -> Status {
        let state = self.state();
        match &state.playing {
            Some((tenure, status)) if tenure.is_held() => *status,
            _ => state.standing_by,
        }
    }

    /// What to tell a page for which there is no seat.
    pub(crate) fn refusal(&self) -> News {
        News::Full { players: MAX_PLAYERS, hosts: self.hosts.borrow().clone() }
    }

    /// A seat for one socket, unless all are taken.
    pub(crate) fn sit(self: &Arc<Self>, token: Token) -> Option<Seat> {
        let mut state = self.state();
        if state.seats.len() >= MAX_PLAYERS {
            return None;
        }
        state.seats_given += 1;
        let (id, (view, views)) = (state.seats_given, watch::channel(None));
        state.seats.insert(
            id,
            Occupant { token, input: Input::default(), steered: None, has_struck: false, view },
        );
        let (mut hosts, is_closed) = (self.hosts.subscribe(), self.is_closed.subscribe());
        hosts.mark_changed();
        Some(Seat { lobby: Arc::clone(self), id, views, hosts, is_closed })
    }
}

/// One socket's place in the lobby, until it is dropped.
pub(crate) struct Seat {
    lobby: Arc<Lobby>,
    id: u64,
    views: watch::Receiver<Option<Arc<View>>>,
    hosts: watch::Receiver<Hosts>,
    is_closed: watch::Receiver<bool>,
}

/// What a page is sent.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum News {
    Hosts(Hosts),
    View(Arc<View>),
    Full { players: usize, hosts: Hosts },
}

impl Seat {
    /// Waits for something that the page has not had, or gives `None` when the lobby closes. It is
    /// cancel safe.
    pub(crate) async fn news(&mut self) -> Option<News> {
        loop {
            tokio::select! {
                biased;
                Ok(()) = self.hosts.changed() => {
                    return Some(News::Hosts(self.hosts.borrow_and_update().clone()));
                }
                _ = self.is_closed.wait_for(|&is_closed| is_closed) => return None,
                Ok(()) = self.views.changed() => {
                    if let Some(view) = self.views.borrow_and_update().clone() {
                        return Some(News::View(view));
                    }
                }
            }
        }
    }

    pub(crate) fn steer(&self, input: Input) {
        if let Some(seat) = self.lobby.state().seats.get_mut(&self.id) {
            (seat.input, seat.steered) = (input, Some(Instant::now()));
            seat.has_struck |= input.strike;
        }
    }

    pub(crate) fn ask_for_a_move(&self) {
        self.lobby.state().wants_a_move = true;
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.lobby.state().seats.remove(&self.id);
    }
}
