//! The one store, and what must hold of everything that the fleet does.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Mutex, MutexGuard};

use arborway::LifelongId;
use arborway::migration::store::{Command, MemoryStore, ZoneState};
use arborway::migration::{Checkpoint, HostError, Save, Store, StoreError, Tenure, Zone};
use arborway::prelude::*;
use futures::future::BoxFuture;

use super::game::{Npc, PURSE, TRADERS, ZONES};
use crate::migration::simulation::Tally;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Event {
    Arrival,
    CleanEnd,
    FramesLost,
    LateMessage,
    Refusal,
    Return,
    SavedInTransit,
    TakeOver,
}

pub(super) const EVENTS: usize = Event::TakeOver as usize + 1;

/// A zone's latest.
struct Term {
    tenure: Tenure,
    process: usize,
    frames: u64,
    has_ended_well: bool,
    agents: usize,
    in_transit: usize,
}

#[derive(Default)]
struct Seen {
    saved: BTreeMap<Zone, Snapshot>,
    ids: BTreeMap<u32, LifelongId>,
    terms: BTreeMap<Zone, Term>,
    /// For each agent, after how many trips and where it last acted.
    last_acts: BTreeMap<u32, (u32, Zone, Tenure)>,
    are_borders_closed: bool,
    tally: Tally<Event>,
    broken: Vec<&'static str>,
}

impl Seen {
    fn check(&mut self, holds: bool, rule: &'static str) {
        self.broken.extend((!holds).then_some(rule));
    }

    fn note(&mut self, event: Event) {
        *self.tally.entry(event).or_default() += 1;
    }

    /// Counts what would be left if every process died now.
    fn count(&mut self) {
        let (mut npcs, mut is_any_in_transit) = (Vec::new(), false);
        for snapshot in self.saved.values() {
            let parties = snapshot.in_transit(|zone| self.saved.get(zone)).unwrap();
            is_any_in_transit |= !parties.is_empty();
            for snapshot in parties.iter().chain([snapshot]) {
                let agents = snapshot.agents::<Npc>().zip(snapshot.lifelong_ids());
                npcs.extend(agents.map(|(npc, id)| (npc.unwrap().1, id.unwrap())));
            }
        }
        if is_any_in_transit {
            self.note(Event::SavedInTransit);
        }
        npcs.sort_by_key(|(npc, _)| npc.number);
        let mut made: Vec<u32> =
            self.saved.keys().map(|zone| zone.as_str().parse().unwrap()).collect();
        made.sort_unstable();
        let numbers = made.iter().flat_map(|zone| zone * TRADERS * 2..(zone + 1) * TRADERS * 2);
        self.check(npcs.iter().map(|(npc, _)| npc.number).eq(numbers), "each agent exists once");
        let coins: u32 = npcs.iter().map(|(npc, _)| npc.coins + npc.owed).sum();
        self.check(coins == made.len() as u32 * TRADERS * PURSE, "no coin is made or lost");
        for (npc, id) in npcs {
            let first = *self.ids.entry(npc.number).or_insert(id);
            self.check(first == id, "an agent keeps its lifelong id");
        }
    }
}

pub(super) struct Witness {
    seed: u64,
    store: MemoryStore,
    seen: Mutex<Seen>,
}

impl Witness {
    pub(super) fn new(seed: u64) -> Self {
        Self { seed, store: MemoryStore::new(), seen: Mutex::default() }
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap()
    }

    /// A panic would end only the task that it is in.
    pub(super) fn check(&self, holds: bool, rule: &'static str) {
        self.seen().check(holds, rule);
    }

    pub(super) fn note(&self, event: Event) {
        self.seen().note(event);
    }

    pub(super) fn are_borders_open(&self) -> bool {
        !self.seen().are_borders_closed
    }

    pub(super) fn close_borders(&self) {
        self.seen().are_borders_closed = true;
    }

    pub(super) fn took_over(
        &self,
        zone: &Zone,
        tenure: &Tenure,
        process: usize,
        stage: &Stage<Npc>,
    ) {
        let (tenure, frames, mut seen) = (tenure.clone(), stage.frames(), self.seen());
        let term =
            Term { tenure, process, frames, has_ended_well: false, agents: 0, in_transit: 0 };
        seen.note(Event::TakeOver);
        if let Some(last) =
            seen.terms.insert(zone.clone(), term).filter(|last| last.frames > frames)
        {
            seen.note(Event::FramesLost);
            seen.check(!last.has_ended_well, "no frame is lost without a kill or an error");
        }
    }

    pub(super) fn played(&self, zone: &Zone, tenure: &Tenure, stage: &Stage<Npc>) {
        let mut seen = self.seen();
        let term = seen.terms.get_mut(zone).unwrap();
        let is_latest = term.tenure.health().epoch == stage.epoch();
        (term.frames, term.agents, term.in_transit) =
            (stage.frames(), stage.len(), stage.figures().in_transit);
        seen.check(is_latest, "no host plays after its successor has begun");
        for (id, npc) in stage.agents() {
            let unread = format!("{:?}", stage.mailbox(id).unwrap());
            let is_all_there = unread == format!("{{\"coin\": {}}}", npc.owed)
                || (npc.owed, &*unread) == (0, "{}");
            seen.check(is_all_there, "unread messages follow their agent");
            let act = (npc.trips, zone.clone(), tenure.clone());
            if let Some((trips, place, tenure)) = seen.last_acts.insert(npc.number, act) {
                // A zone that had let it in and then crashed may refuse it the second time.
                let follows = npc.trips > trips
                    || npc.trips == trips && (place == *zone || !tenure.is_held());
                seen.check(follows, "no agent acts in two places");
            }
        }
    }

    pub(super) fn ended(&self, zone: &Zone, tenure: &Tenure, result: &Result<(), HostError>) {
        let mut seen = self.seen();
        if result.is_ok() {
            seen.note(Event::CleanEnd);
            let Term { tenure: latest, has_ended_well, .. } = seen.terms.get_mut(zone).unwrap();
            *has_ended_well |= latest.health().epoch == tenure.health().epoch;
        }
    }

    /// Checks that every zone is played, by three or four processes with even shares, and that every
    /// agent is in one. Gives the zones' epochs.
    #[track_caller]
    pub(super) fn assert_at_rest(&self) -> Vec<u64> {
        self.verdict();
        let (seed, seen, mut shares) = (self.seed, self.seen(), BTreeMap::<_, u32>::new());
        for term in seen.terms.values().filter(|term| term.tenure.is_held()) {
            *shares.entry(term.process).or_default() += 1;
        }
        let mut shares = Vec::from_iter(shares.into_values());
        shares.sort_unstable();
        assert!(
            shares == [2, 2, 2] || shares == [1, 1, 2, 2],
            "seed {seed}: the shares are {shares:?}"
        );
        let sum = |figure: fn(&Term) -> usize| seen.terms.values().map(figure).sum::<usize>();
        let everyone = (ZONES * TRADERS * 2) as usize;
        assert_eq!((sum(|it| it.agents), sum(|it| it.in_transit)), (everyone, 0), "seed {seed}");
        seen.terms.values().map(|term| term.tenure.health().epoch).collect()
    }

    #[track_caller]
    pub(super) fn verdict(&self) -> Tally<Event> {
        let seen = self.seen();
        assert!(seen.broken.is_empty(), "seed {} breaks: {}", self.seed, seen.broken[0]);
        seen.tally.clone()
    }
}

impl Store for Witness {
    fn apply<'a>(
        &'a self,
        zone: &'a Zone,
        command: &'a Command,
    ) -> BoxFuture<'a, Result<ZoneState, StoreError>> {
        Box::pin(async move {
            let state = self.store.apply(zone, command).await?;
            if let Command::Write { checkpoint, .. } = command
                && state.saved_stamp() == Some(checkpoint.stamp())
                && !zone.as_str().starts_with("arborway-")
            {
                let snapshot = Save::<()>::from_bytes(checkpoint.payload()).unwrap().snapshot;
                let mut seen = self.seen();
                seen.saved.insert(zone.clone(), snapshot);
                seen.count();
            }
            Ok(state)
        })
    }

    fn load<'a>(&'a self, zone: &'a Zone) -> BoxFuture<'a, Result<Option<Checkpoint>, StoreError>> {
        self.store.load(zone)
    }
}

impl fmt::Debug for Witness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.store.fmt(f)
    }
}
