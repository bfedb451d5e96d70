//! Seeded sessions with crashes, partitions, rival claims, hand-overs and late joins.
//!
//! Each host hatches and kills bugs of its own choosing, so rival games differ, and a mixture of two
//! would show.

use std::collections::{BTreeMap, BTreeSet};

use arborway::migration::PeerError;
use arborway::{CancellationToken, Snapshot};
use fastrand::Rng;

use super::cave::{self, Bug, Bugs, Cave, DT, POSE, Pose};
use super::session::Session;
use crate::generate::seeds;

/// These live for ever. The later ones are walkers.
const SPITTERS: u64 = 6;

struct Simulation {
    session: Session,
    rng: Rng,
    /// What the lobby has yet to tell whom, and when: the host and the members.
    post: BTreeMap<u64, (u64, u64, Vec<u64>)>,
    named: u64,
    /// The world after each frame of each epoch.
    history: BTreeMap<(u64, u64), Cave>,
    /// Who has played in each epoch, and its token.
    terms: BTreeMap<u64, (u64, CancellationToken)>,
    had_two_hosts: bool,
}

fn check_roster<'a>(bugs: impl Iterator<Item = &'a Bug>, cave: &Cave) {
    let mut names: Vec<_> = bugs.map(|bug| bug.name).collect();
    names.sort_unstable();
    assert!(names.iter().eq(&cave.roster), "the bugs are {names:?}, and not {:?}", cave.roster);
    assert!((0..SPITTERS).all(|name| cave.roster.contains(&name)));
}

fn check_host(stage: &Bugs, cave: &Cave) {
    check_roster(stage.agents().map(|(_, bug)| bug), cave);
    let is_spitting = |id| stage.cues(id, &POSE).iter().any(|cue| cue.value == Pose::Spit);
    let spitting = stage.agents().filter(|(id, _)| is_spitting(*id)).count();
    assert_eq!(cave.paid, cave.landed + spitting as u32);
}

fn check_copy(snapshot: &Snapshot, cave: &Cave) {
    let bugs: Vec<Bug> = snapshot.agents().map(|it| it.unwrap().1).collect();
    check_roster(bugs.iter(), cave);
}

impl Simulation {
    fn new(seed: u64) -> Self {
        let (post, named, history, terms, had_two_hosts) = Default::default();
        let (session, rng) = (Session::new(seed, 4, (0, SPITTERS)), Rng::with_seed(!seed));
        Self { session, rng, post, named, history, terms, had_two_hosts }
    }

    fn play(&mut self, frames: u64) {
        for _ in 0..frames {
            let now = self.session.frame;
            for (to, (_, host, members)) in self.post.extract_if(.., |_, it| it.0 <= now) {
                self.session.peers.entry(to).and_modify(|peer| peer.set_lobby(host, members));
            }
            self.frame();
            // A game asks its lobby for another host, as the manual says.
            for (peer, error) in std::mem::take(&mut self.session.errors) {
                assert!(matches!(error, PeerError::NoCopy | PeerError::NoTakeOver), "{error}");
                if peer == self.named && error == PeerError::NoCopy {
                    self.named = self.any_with_the_game(None).unwrap();
                    self.tell_all();
                }
            }
        }
    }

    fn frame(&mut self) {
        let Self { session, rng, history, .. } = self;
        let walker = session.trees[1].clone();
        session.step(|_, stage, cave| {
            let victim = stage.agents().nth(rng.usize(..200)).filter(|it| it.1.name >= SPITTERS);
            victim.map(|it| it.0).into_iter().for_each(|id| stage.force_stop(id).unwrap());
            if rng.u8(..30) == 0 {
                cave::hatch(stage, cave, &walker, rng.u64(SPITTERS..));
            }
            stage.tick(cave, DT);
            stage.drain_exits().for_each(|(_, exit)| assert!(cave.roster.remove(&exit.agent.name)));
            check_host(stage, cave);
            let repeated = history.insert((stage.epoch(), stage.frames()), cave.clone());
            assert!(repeated.is_none(), "a frame was played twice in one epoch");
        });
        for (&id, peer) in &self.session.peers {
            if let Some(stage) = peer.stage() {
                assert_eq!(self.terms.entry(stage.epoch()).or_insert((id, peer.lost())).0, id);
            }
            if let Some(copy) = peer.copy().filter(|_| self.session.frame.is_multiple_of(4)) {
                check_copy(&copy.snapshot, &copy.world);
                let played = self.history.get(&(copy.snapshot.epoch(), copy.snapshot.frames()));
                assert!(played.is_none_or(|played| *played == copy.world));
            }
        }
        self.had_two_hosts |= self.session.hosts().len() > 1;
    }

    fn any_with_the_game(&mut self, except: Option<u64>) -> Option<u64> {
        let peers = self.session.peers.iter().filter(|(id, _)| Some(**id) != except);
        let able = peers.filter(|(_, peer)| peer.is_host() || peer.copy().is_some());
        self.rng.choice(able.map(|(id, _)| *id).collect::<Vec<_>>())
    }

    fn any(&mut self) -> u64 {
        self.rng.choice(self.session.members()).unwrap()
    }

    /// Each hears it within a second.
    fn tell(&mut self, host: u64, members: &[u64]) {
        for &member in members {
            let when = self.session.frame + self.rng.u64(..20);
            self.post.insert(member, (when, host, members.to_vec()));
        }
    }

    fn tell_all(&mut self) {
        self.tell(self.named, &self.session.members());
    }

    fn mishap(&mut self) {
        let (host, heir) = (self.named, self.any_with_the_game(Some(self.named)));
        let length = self.rng.u64(15..70);
        match (self.rng.u8(..6), heir) {
            (0, Some(heir)) => {
                self.session.peers.remove(&host);
                self.named = heir;
            }
            (1, Some(heir)) => {
                self.session.peers.remove(&host);
                let (members, rival) = (self.session.members(), self.any());
                self.named = heir;
                self.tell_all();
                self.post.insert(rival, (0, rival, members));
                self.play(length);
            }
            (2, _) => {
                let sides = self.session.members().into_iter().partition(|_| self.rng.bool());
                let (apart, rest): (Vec<_>, Vec<_>) = sides;
                for side in [&apart, &rest].into_iter().filter(|side| !side.is_empty()) {
                    self.tell(if side.contains(&host) { host } else { side[0] }, side);
                }
                self.session.cut_off = BTreeSet::from_iter(apart);
                self.play(length);
                self.session.cut_off.clear();
                self.named = self.any();
            }
            (3, Some(_)) => {
                self.session.peer(host).quit();
                self.play(length);
                self.session.peers.remove(&host);
                self.named = self.any();
            }
            (4, _) => self.named = self.any(),
            _ => {}
        }
        if self.session.peers.len() < 4 {
            // A newcomer, or one who has come back.
            let free = (0..8).filter(|id| !self.session.peers.contains_key(id));
            let id = self.rng.choice(free.collect::<Vec<_>>()).unwrap();
            self.session.launch(id);
        }
        self.tell_all();
    }

    fn check_settled(&self) {
        let Self { session, named, terms, .. } = self;
        assert_eq!(session.hosts(), [*named]);
        assert!(session.peers.values().all(|peer| peer.host() == Some(*named)));
        assert!(session.members().into_iter().all(|id| id == *named || session.lag(id) < 20));
        assert!(terms.values().all(|(host, lost)| host == named || lost.is_cancelled()));
        assert!(session.peers[named].world().unwrap().landed > 0);
    }
}

#[test]
fn all_peers_end_on_one_host_with_no_bug_lost_or_doubled() {
    let (mut terms, mut with_two_hosts) = (0, 0);
    for seed in seeds(12) {
        println!("ARBORWAY_SEED={seed}");
        let mut simulation = Simulation::new(seed);
        simulation.play(40);
        for _ in 0..6 {
            simulation.mishap();
            let calm = simulation.rng.u64(5..50);
            simulation.play(calm);
        }
        simulation.play(120);
        simulation.check_settled();
        terms += simulation.terms.len();
        with_two_hosts += u32::from(simulation.had_two_hosts);
    }
    println!("{terms} terms; {with_two_hosts} sessions had two hosts at some time");
}
