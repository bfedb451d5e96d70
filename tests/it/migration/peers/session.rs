//! Peers on links that lose, repeat and reorder, each with its own view of the lobby.

use std::collections::{BTreeMap, BTreeSet};

use arborway::Tree;
use arborway::migration::PeerError;
use fastrand::Rng;

use super::cave::{self, Bug, Bugs, Cave, DT, Player};

pub(crate) struct Session {
    pub(crate) trees: [Tree<Bug, Cave>; 2],
    pub(crate) peers: BTreeMap<u64, Player>,
    pub(crate) loss: f32,
    /// These reach each other, and nobody else.
    pub(crate) cut_off: BTreeSet<u64>,
    pub(crate) frame: u64,
    /// How many bytes each has been sent, lost or not.
    pub(crate) sent_to: BTreeMap<u64, usize>,
    pub(crate) errors: Vec<(u64, PeerError)>,
    rng: Rng,
    air: Vec<Datagram>,
}

struct Datagram {
    arrives: u64,
    from: u64,
    to: u64,
    bytes: Vec<u8>,
}

impl Session {
    pub(crate) fn new(seed: u64, peers: u64, game: (usize, u64)) -> Self {
        let mut session = Self::empty(seed);
        session.begin(peers, game);
        session
    }

    pub(crate) fn empty(seed: u64) -> Self {
        Self {
            trees: cave::trees(),
            peers: BTreeMap::new(),
            loss: 0.05,
            cut_off: BTreeSet::new(),
            frame: 0,
            sent_to: BTreeMap::new(),
            errors: Vec::new(),
            rng: Rng::with_seed(seed),
            air: Vec::new(),
        }
    }

    /// Peer 0 hosts `bugs` of the tree that has this place.
    pub(crate) fn begin(&mut self, peers: u64, (tree, bugs): (usize, u64)) {
        (0..peers).for_each(|id| self.launch(id));
        let (stage, cave) = cave::new_game(&self.trees[tree], bugs);
        self.peer(0).start(stage, cave);
        self.name(0);
    }

    pub(crate) fn launch(&mut self, id: u64) {
        self.peers.insert(id, cave::player(id, &self.trees));
    }

    pub(crate) fn peer(&mut self, id: u64) -> &mut Player {
        self.peers.get_mut(&id).unwrap()
    }

    pub(crate) fn members(&self) -> Vec<u64> {
        self.peers.keys().copied().collect()
    }

    /// The lobby tells everyone at once.
    pub(crate) fn name(&mut self, host: u64) {
        let members = self.members();
        self.peers.values_mut().for_each(|peer| peer.set_lobby(host, members.clone()));
    }

    pub(crate) fn hosts(&self) -> Vec<u64> {
        self.peers.iter().filter(|(_, peer)| peer.is_host()).map(|(id, _)| *id).collect()
    }

    pub(crate) fn play(&mut self, frames: u32) {
        (0..frames).for_each(|_| self.step(|_, stage, cave| stage.tick(cave, DT)));
    }

    /// Each message takes from one to four frames, which is up to 200 ms.
    pub(crate) fn step(&mut self, mut work: impl FnMut(u64, &mut Bugs, &mut Cave)) {
        self.frame += 1;
        for (&id, peer) in &mut self.peers {
            for it in self.air.extract_if(.., |it| it.to == id && it.arrives <= self.frame) {
                peer.receive(it.from, &it.bytes).unwrap();
            }
            let played = peer.frame(DT, |stage, cave| work(id, stage, cave));
            self.errors.extend(played.err().map(|error| (id, error)));
            for (to, bytes) in peer.outgoing() {
                assert!(bytes.len() <= Player::MAX_MESSAGE);
                *self.sent_to.entry(to).or_default() += bytes.len();
                let is_linked = self.cut_off.contains(&id) == self.cut_off.contains(&to);
                let is_lost = self.rng.f32() < self.loss || !is_linked;
                let copies = if is_lost { 0 } else { 1 + usize::from(self.rng.u8(..50) == 0) };
                for bytes in vec![bytes; copies] {
                    let arrives = self.frame + self.rng.u64(1..5);
                    self.air.push(Datagram { arrives, from: id, to, bytes });
                }
            }
        }
        self.air.retain(|it| it.arrives > self.frame);
    }

    /// How many frames this heir's copy is behind the only host's stage.
    pub(crate) fn lag(&self, heir: u64) -> u64 {
        let [host] = self.hosts()[..] else { panic!("the hosts are {:?}", self.hosts()) };
        let (stage, copy) = (self.peers[&host].stage().unwrap(), self.peers[&heir].copy().unwrap());
        assert_eq!(copy.snapshot.epoch(), stage.epoch());
        stage.frames() - copy.snapshot.frames()
    }
}
