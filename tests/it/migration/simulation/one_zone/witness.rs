//! The one store, and what must hold of everything that the processes do.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Mutex, MutexGuard};

use arborway::migration::store::{Command, MemoryStore, OwnerId, Stamp, ZoneState};
use arborway::migration::{Checkpoint, HostError, Loss, Store, StoreError, Tenure, Zone};
use arborway::prelude::*;
use arborway::{Ending, Exit};
use futures::future::BoxFuture;

use super::process::{FRAME, FRAMES, Forest, MAX_UNSAVED};
use crate::migration::simulation::Tally;

/// What came about, so that a run that tries too little fails too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Event {
    AgentEnded,
    BoardClash,
    CleanEnd,
    Expired,
    FramesLost,
    Misfit,
    Refusal,
    Stalled,
    TakeOver,
    Unsaved,
}

pub(super) const EVENTS: usize = Event::Unsaved as usize + 1;

struct Term {
    tenure: Tenure,
    /// How many frames the zone had when it stopped.
    frames: u64,
    /// Once it is over, whether its process was killed or was told of an error.
    is_loss_known: Option<bool>,
}

#[derive(Default)]
struct Seen {
    last_write: Option<(Stamp, OwnerId)>,
    terms: BTreeMap<u64, Term>,
    /// The terms that led to the latest.
    lineage: Vec<(u64, u64)>,
    tally: Tally<Event>,
    broken: Vec<&'static str>,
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
        self.seen().broken.extend((!holds).then_some(rule));
    }

    pub(super) fn note(&self, event: Event) {
        *self.seen().tally.entry(event).or_default() += 1;
    }

    pub(super) fn took_over(&self, tenure: &Tenure, stage: &Stage<(), Forest>, forest: &Forest) {
        self.note(Event::TakeOver);
        let (epoch, mut seen) = (tenure.health().epoch, self.seen());
        // A checkpoint has no exits, so the world learns of these only from the host's health.
        let missing: Vec<_> =
            forest.wolves.iter().filter(|&&id| stage.agent(id).is_none()).collect();
        let reported: u64 =
            seen.terms.values().map(|it| it.tenure.health().unsaveable_agents).sum();
        seen.lineage.clone_from(&forest.terms);
        let term = Term { tenure: tenure.clone(), frames: stage.frames(), is_loss_known: None };
        let is_new = seen.terms.insert(epoch, term).is_none();
        drop(seen);
        self.check(is_new, "an epoch has one term");
        self.check(missing.iter().all(|id| forest.hexed.contains(id)), "only hexed agents go");
        self.check(missing.len() as u64 <= reported, "every missing agent was reported");
    }

    pub(super) fn begins_frame(
        &self,
        tenure: &Tenure,
        stage: &Stage<(), Forest>,
        forest: &Forest,
        pack: &SharedBoard,
    ) {
        let (health, frames) = (tenure.health(), stage.frames());
        let mut seen = self.seen();
        let is_latest = seen.terms.keys().next_back() == Some(&health.epoch);
        seen.terms.entry(health.epoch).and_modify(|term| term.frames = frames + 1);
        drop(seen);
        self.check(is_latest, "no host plays after its successor has begun");

        let on_boards = stage.agents().map(|(id, ())| stage.board(id).unwrap().get(&FRAMES));
        let in_world = forest.terms.last().map_or(0, |&(_, frames)| frames);
        let agree =
            on_boards.chain([pack.get(&FRAMES), Some(in_world)]).all(|it| it == Some(frames));
        self.check(agree, "stage, world, the game's board and every wolf's are at one frame");
        self.check(health.trial.is_none_or(|trial| trial.result.is_ok()), "every trial restores");
        health.name_clash.inspect(|_| self.note(Event::BoardClash));
    }

    pub(super) fn left(&self, id: AgentId, exit: &Exit<()>, forest: &Forest) {
        self.note(Event::AgentEnded);
        let is_told = exit.ending == Ending::Unsaveable && exit.error.is_some();
        self.check(
            forest.hexed.contains(&id) && is_told,
            "only hexed agents end, and with a cause",
        );
    }

    pub(super) fn ended(&self, tenure: &Tenure, result: &Result<(), HostError>) {
        match result {
            Ok(()) => self.note(Event::CleanEnd),
            Err(HostError::Lost { cause: Loss::Expired, .. }) => self.note(Event::Expired),
            Err(HostError::Lost { cause: Loss::Stalled, .. }) => self.note(Event::Stalled),
            Err(HostError::Lost { cause: Loss::Unsaved, .. }) => self.note(Event::Unsaved),
            Err(_) => {}
        }
        self.close(tenure.health().epoch, result.is_err());
    }

    /// A term that had ended cleanly before the kill has no excuse.
    pub(super) fn killed(&self, epoch: u64) {
        self.close(epoch, true);
    }

    fn close(&self, epoch: u64, is_loss_known: bool) {
        self.seen()
            .terms
            .entry(epoch)
            .and_modify(|it| _ = it.is_loss_known.get_or_insert(is_loss_known));
    }

    /// Compares what each term played and confirmed with what the last one inherited.
    pub(super) fn verdict(&self) -> Tally<Event> {
        let (mut terms, lineage) = {
            let mut seen = self.seen();
            (std::mem::take(&mut seen.terms), BTreeMap::from_iter(seen.lineage.clone()))
        };
        terms.pop_last();
        for (epoch, term) in terms {
            let inherited = lineage.range(..=epoch).next_back().map_or(0, |(_, &frames)| frames);
            let durable = term.tenure.health().durable.map_or(0, |receipt| receipt.frame());
            self.check(inherited >= durable, "nothing that was reported durable is lost");
            if inherited < term.frames {
                self.note(Event::FramesLost);
                self.check(
                    term.is_loss_known == Some(true),
                    "no frame is lost without a kill or an error",
                );
                // The limit, one interval, and the frames that make up for a stall.
                let most = MAX_UNSAVED.div_duration_f32(FRAME) as u64 + 5 + 6;
                self.check(term.frames - inherited <= most, "the loss is within the limit");
            }
        }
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
            if let Command::Write { owner, checkpoint } = command
                && state.saved_stamp() == Some(checkpoint.stamp())
            {
                let stamp = checkpoint.stamp();
                let last = self.seen().last_write.replace((stamp, *owner));
                let follows = |(last, by): (Stamp, _)| {
                    last.epoch < stamp.epoch || (last <= stamp && by == *owner)
                };
                self.check(last.is_none_or(follows), "two hosts never write in turn");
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
