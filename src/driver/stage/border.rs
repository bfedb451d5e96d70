//! What a stage has to tell other zones, and when it may.
//!
//! Letters may be lost, repeated or overtaken. Each agent still exists once, because:
//!
//! 1. A party leaves the stage and joins its queue in one step, and snapshots hold both.
//! 2. A letter has a party only once a snapshot of that step is durable, so no heir has its agents.
//! 3. A letter has all the parties before its last, so the last number taken stands for them all.
//! 4. Taking a party and noting its number are one step, and so are refusing it and sending it back.
//! 5. A letter confirms a number only once a snapshot of that step is durable.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use crate::base::random::fresh;
use crate::base::time::{Nanos, Time};
use crate::model::names::Zone;
use crate::snapshot::crossings::{Crossings, Letter, Number, Numbered, Party, Received, Series};

/// A letter takes no further party once it has this many bytes of them.
const LETTER_BYTES: usize = 1 << 20;
/// A letter that is not answered is repeated, and then ever more rarely.
const FIRST_WAIT: Nanos = Nanos(2_000_000_000);
const LONGEST_WAIT: Nanos = Nanos(8_000_000_000);
/// How often those who have come back and were not let in try again.
const RETURN_INTERVAL: Nanos = Nanos(1_000_000_000);
/// While no snapshot becomes durable, further changes share the last of these places.
const MAX_UNSAVED: usize = 1024;
/// Of each zone, and of all those that have been forgotten, whose last letters may yet come again.
const SERIES_KEPT: usize = 8;
const FORGOTTEN_KEPT: usize = 1024;

fn forgotten() -> Zone {
    Zone::new("arborway-forgotten").expect("the name is short")
}

#[derive(Default)]
pub(in crate::driver) struct BorderState {
    crossings: Crossings,
    /// Whether anything takes its letters.
    pub(in crate::driver) is_open: bool,
    /// The zones that it has something to tell.
    links: BTreeMap<Zone, Link>,
    /// The sums over all its parties.
    agents: usize,
    bytes: usize,
    returns_at: Time,
}

/// How far the crossings with one zone have come.
#[derive(Clone, Default, PartialEq)]
struct Progress {
    last_queued: Option<Number>,
    received: Received,
}

#[derive(Default)]
struct Link {
    has_changed: bool,
    /// Each with the mark of the first snapshot that has it, oldest first.
    unsaved: VecDeque<(u64, Progress)>,
    saved: Progress,
    told: Progress,
    owes_answer: bool,
    repeat_at: Time,
    wait: Nanos,
}

impl BorderState {
    /// The snapshot need not have been durable, so everything waits for the next.
    pub(in crate::driver) fn restored(crossings: Crossings) -> Self {
        let link = |zone: &Zone| (zone.clone(), Link { has_changed: true, ..Link::default() });
        Self {
            links: crossings.leaving.keys().map(link).collect(),
            agents: crossings.parties().map(|party| party.agents as usize).sum(),
            bytes: crossings.parties().map(|party| party.snapshot.0.len()).sum(),
            crossings,
            ..Self::default()
        }
    }

    pub(super) fn crossings(&self) -> &Crossings {
        &self.crossings
    }

    pub(super) fn agents(&self) -> usize {
        self.agents
    }

    pub(in crate::driver) fn bytes(&self) -> usize {
        self.bytes
    }

    fn link(&mut self, zone: &Zone) -> &mut Link {
        self.links.entry(zone.clone()).or_insert(Link { has_changed: true, ..Link::default() })
    }

    fn count_in(&mut self, party: &Party) {
        self.agents += party.agents as usize;
        self.bytes += party.snapshot.0.len();
    }

    fn count_out(&mut self, party: &Party) {
        self.agents -= party.agents as usize;
        self.bytes -= party.snapshot.0.len();
    }

    pub(in crate::driver) fn queue(&mut self, to: &Zone, party: Party, epoch: u64) {
        self.count_in(&party);
        self.link(to).has_changed = true;
        let Crossings { series, last, leaving, .. } = &mut self.crossings;
        if *series == 0 {
            *series = fresh().max(1);
        }
        *last = Number { epoch: epoch.max(last.epoch), count: last.count.saturating_add(1) };
        leaving.entry(to.clone()).or_default().push_back((*last, Arc::new(party)));
    }

    /// Lets go of the parties that a letter confirms, and notes whether it wants an answer.
    pub(in crate::driver) fn hear(&mut self, letter: &Letter) {
        if letter.is_repeat {
            self.link(&letter.from).owes_answer = true;
        }
        let Some(confirmed) = letter.received.last(self.crossings.series) else { return };
        if confirmed > self.crossings.last {
            tracing::error!(target: "arborway", zone = %letter.to, by = %letter.from, "the zone was restored from before crossings that had been confirmed, so some agents exist twice");
            self.crossings.last = confirmed;
        }
        let mut queue = self.crossings.leaving.remove(&letter.from).unwrap_or_default();
        while let Some((_, party)) = queue.pop_front_if(|(number, _)| *number <= confirmed) {
            self.count_out(&party);
            self.link(&letter.from).wait = Nanos::ZERO;
        }
        if !queue.is_empty() {
            self.crossings.leaving.insert(letter.from.clone(), queue);
        }
    }

    /// Says whether the party is new. If it is, the caller must place it or queue it.
    pub(in crate::driver) fn take(&mut self, from: &Zone, series: Series, number: Number) -> bool {
        let received = &mut self.crossings.received;
        let last_from = |zone: &Zone| received.get(zone)?.last(series);
        let is_new = Some(number) > last_from(from).or_else(|| last_from(&forgotten()));
        if is_new {
            received.entry(from.clone()).or_default().note(series, number, SERIES_KEPT);
            let link = self.link(from);
            (link.has_changed, link.owes_answer) = (true, true);
        }
        is_new
    }

    pub(in crate::driver) fn keep_returned(&mut self, from: Zone, party: Arc<Party>) {
        self.count_in(&party);
        self.crossings.returned.push_back((from, party));
    }

    /// How many of those that have come back are due another try.
    pub(in crate::driver) fn returns_due(&mut self, now: Time) -> usize {
        if self.crossings.returned.is_empty() || now < self.returns_at {
            return 0;
        }
        self.returns_at = now.after(RETURN_INTERVAL);
        self.crossings.returned.len()
    }

    pub(in crate::driver) fn next_returned(&mut self) -> Option<(Zone, Arc<Party>)> {
        self.crossings.returned.pop_front().inspect(|(_, party)| self.count_out(party))
    }

    pub(in crate::driver) fn forget(&mut self, zone: &Zone) {
        self.links.remove(zone);
        let received = &mut self.crossings.received;
        for (series, last) in received.remove(zone).into_iter().flat_map(Received::into_entries) {
            received.entry(forgotten()).or_default().note(series, last, FORGOTTEN_KEPT);
        }
        for (_, party) in self.crossings.leaving.remove(zone).into_iter().flatten() {
            let refusal = Some("the zone is gone".to_owned());
            let party = Party { refusal, ..Arc::unwrap_or_clone(party) };
            self.crossings.returned.push_back((zone.clone(), Arc::new(party)));
        }
    }

    /// Has all changes so far wait for a snapshot of this `mark`. Says whether there were any.
    pub(in crate::driver) fn await_snapshot(&mut self, mark: u64) -> bool {
        let mut any = false;
        for (zone, link) in self.links.iter_mut().filter(|(_, link)| link.has_changed) {
            let queue = self.crossings.leaving.get(zone);
            let progress = Progress {
                last_queued: queue.and_then(VecDeque::back).map(|&(number, _)| number),
                received: self.crossings.received.get(zone).cloned().unwrap_or_default(),
            };
            link.unsaved.truncate(MAX_UNSAVED - 1);
            link.unsaved.push_back((mark, progress));
            (link.has_changed, any) = (false, true);
        }
        any
    }

    /// The letters that are due from zone `here`, now that the snapshot of mark `durable` is.
    pub(in crate::driver) fn letters(
        &mut self,
        here: &Zone,
        durable: u64,
        now: Time,
    ) -> Vec<Letter> {
        let (crossings, mut letters) = (&self.crossings, Vec::new());
        self.links.retain(|zone, link| {
            while let Some((_, saved)) = link.unsaved.pop_front_if(|(mark, _)| *mark <= durable) {
                link.saved = saved;
            }
            let queue = crossings.leaving.get(zone);
            if let Some((parties, is_repeat)) =
                link.next_letter(queue.unwrap_or(&VecDeque::new()), now)
            {
                let (from, to, received) =
                    (here.clone(), zone.clone(), link.saved.received.clone());
                letters.push(Letter {
                    from,
                    to,
                    series: crossings.series,
                    parties,
                    received,
                    is_repeat,
                });
            }
            queue.is_some() || link.owes_answer
        });
        letters
    }
}

impl Link {
    /// If a letter is due, its parties, and whether it is a repeat.
    fn next_letter(
        &mut self,
        queue: &VecDeque<Numbered>,
        now: Time,
    ) -> Option<(Vec<Numbered>, bool)> {
        let mut bytes = 0;
        let fits = |(number, party): &&Numbered| {
            let has_room = bytes < LETTER_BYTES;
            bytes += party.snapshot.0.len();
            has_room && Some(*number) <= self.saved.last_queued
        };
        let parties = queue.range(..queue.iter().take_while(fits).count());
        let last = parties.clone().next_back().map(|&(number, _)| number);

        let is_new = last > self.told.last_queued;
        let is_repeat = last.is_some() && now >= self.repeat_at;
        // Or its last party would lie in an inbox, for a zone that is made anew to take again.
        let is_emptied = queue.is_empty() && self.told.last_queued.is_some();
        let is_all_saved = self.unsaved.is_empty();
        let answers =
            self.owes_answer && (is_all_saved || self.saved.received != self.told.received);
        if is_new || is_repeat {
            self.wait = Nanos(self.wait.0 << u8::from(is_repeat)).clamp(FIRST_WAIT, LONGEST_WAIT);
            self.repeat_at = now.after(self.wait);
        } else if !answers && !is_emptied {
            return None;
        }
        self.owes_answer &= !is_all_saved;
        self.told = Progress { last_queued: last, received: self.saved.received.clone() };
        Some((parties.cloned().collect(), is_repeat))
    }
}
