//! Deciding where each zone goes.
//!
//! A zone moves only from a member that is draining, or to one that has at least two fewer. So each
//! move makes the fleet more even, and an even fleet stands still.

use std::collections::{BTreeMap, BTreeSet};

use super::records::{Place, Plan, Status};
use crate::migration::Zone;

/// The next plan. `is_complete` says whether these are sure to be all the members.
pub(super) fn plan(members: &[Status], is_complete: bool, last: &Plan) -> Plan {
    // Those that start together get their shares at once.
    if members.iter().all(|member| !member.is_settled && member.held.is_empty()) {
        return Plan::default();
    }
    let mut draft = Draft::new(members, last);
    draft.keep(last);
    draft.place_unheld();
    draft.drain();
    while draft.even_out().is_some() {}
    draft.finish(is_complete)
}

/// Members are known by their places in the list.
struct Draft<'a> {
    members: &'a [Status],
    holders: BTreeMap<&'a Zone, usize>,
    targets: BTreeMap<&'a Zone, usize>,
    /// For each member, the zones whose target it is.
    shares: Vec<BTreeSet<&'a Zone>>,
    /// For each member, whether it is draining and has a zone that a staying member has failed.
    is_halted: Vec<bool>,
}

impl<'a> Draft<'a> {
    fn new(members: &'a [Status], last: &Plan) -> Self {
        let mut holders = BTreeMap::new();
        for (index, member) in members.iter().enumerate() {
            for zone in &member.held {
                // After a hand-over, the heir's status may come before the old host's.
                let is_target = matches!(last.0.get(zone), Some(&(Place::At(id) | Place::Move(id))) if id == member.id);
                if is_target || !holders.contains_key(zone) {
                    holders.insert(zone, index);
                }
            }
        }
        let staying = members.iter().filter(|member| !member.is_draining);
        let failed: BTreeSet<_> = staying.flat_map(|member| &member.failed).collect();
        let is_halted = |member: &Status| {
            member.is_draining && member.held.iter().any(|it| failed.contains(it))
        };
        Self {
            members,
            holders,
            targets: BTreeMap::new(),
            shares: vec![BTreeSet::new(); members.len()],
            is_halted: members.iter().map(is_halted).collect(),
        }
    }

    fn assign(&mut self, zone: &'a Zone, member: usize) {
        if let Some(former) = self.targets.insert(zone, member) {
            self.shares[former].remove(zone);
        }
        self.shares[member].insert(zone);
    }

    fn load(&self, member: usize) -> usize {
        self.shares[member].len()
    }

    fn has_room(&self, member: usize) -> bool {
        let status = &self.members[member];
        !status.is_draining && (self.load(member) as u64) < status.capacity
    }

    fn can_take(&self, member: usize, zone: &Zone) -> bool {
        let status = &self.members[member];
        self.has_room(member) && status.zones.contains(zone) && !status.failed.contains(zone)
    }

    /// Whether it may be given zones that are fine where they are.
    fn is_sound(&self, member: usize) -> bool {
        self.members[member].is_settled && self.members[member].failed.is_empty()
    }

    fn takers(&self, zone: &Zone) -> impl Iterator<Item = usize> {
        (0..self.members.len()).filter(move |&member| self.can_take(member, zone))
    }

    /// Leaves zones where they are, or on their way.
    fn keep(&mut self, last: &'a Plan) {
        for (zone, holder) in self.holders.clone() {
            if !self.members[holder].is_draining {
                self.assign(zone, holder);
            }
        }
        let places: BTreeMap<_, _> = self.members.iter().map(|it| it.id).zip(0..).collect();
        for (zone, &place) in &last.0 {
            let (Place::At(id) | Place::Move(id)) = place else { continue };
            let Some(&target) = places.get(&id).filter(|&&it| self.can_take(it, zone)) else {
                continue;
            };
            let stands = match self.holders.get(zone) {
                None => true,
                Some(_) if place == Place::At(id) => false,
                Some(&holder) if self.members[holder].is_draining => !self.is_halted[holder],
                Some(_) => self.is_sound(target),
            };
            if stands {
                self.assign(zone, target);
            }
        }
    }

    /// Nobody plays these, so a member that is failing comes last.
    fn place_unheld(&mut self) {
        let known: BTreeSet<_> = self.members.iter().flat_map(|member| &member.zones).collect();
        for zone in known {
            let rank =
                |&member: &usize| (!self.members[member].failed.is_empty(), self.load(member));
            if !self.holders.contains_key(zone)
                && !self.targets.contains_key(zone)
                && let Some(taker) = self.takers(zone).min_by_key(rank)
            {
                self.assign(zone, taker);
            }
        }
    }

    /// A member that is failing is tried like any other, so that a bad build halts the drain.
    fn drain(&mut self) {
        for (zone, holder) in self.holders.clone() {
            if !self.is_halted[holder]
                && !self.targets.contains_key(zone)
                && let Some(taker) = self.takers(zone).min_by_key(|&member| self.load(member))
            {
                self.assign(zone, taker);
            }
        }
    }

    /// Makes one move, from the fullest member to the emptiest that will do.
    fn even_out(&mut self) -> Option<()> {
        let mut by_load: Vec<_> = (0..self.members.len()).collect();
        by_load.sort_by_key(|&member| self.load(member));
        let takers = by_load.iter().filter(|&&it| self.has_room(it) && self.is_sound(it));
        let (zone, taker) = takers.into_iter().find_map(|&taker| {
            let givers = by_load.iter().rev();
            let mut givers = givers.take_while(|&&giver| self.load(giver) >= self.load(taker) + 2);
            Some((givers.find_map(|&giver| self.cheapest(giver, taker))?, taker))
        })?;
        self.assign(zone, taker);
        Some(())
    }

    /// Best is to call off a move from the taker, and next to redirect a zone that has yet to arrive.
    fn cheapest(&self, giver: usize, taker: usize) -> Option<&'a Zone> {
        let cost = |zone: &&Zone| match self.holders.get(zone) {
            Some(&holder) if holder == taker => 0,
            Some(&holder) if holder == giver => 2,
            _ => 1,
        };
        self.shares[giver]
            .iter()
            .copied()
            .filter(|zone| self.can_take(taker, zone))
            .min_by_key(cost)
    }

    fn finish(self, is_complete: bool) -> Plan {
        let mut places = BTreeMap::new();
        for (&zone, &target) in &self.targets {
            let is_move = self.holders.get(zone).is_some_and(|&holder| holder != target);
            let id = self.members[target].id;
            places.insert(zone.clone(), if is_move { Place::Move(id) } else { Place::At(id) });
        }
        for (member, &is_halted) in self.members.iter().zip(&self.is_halted) {
            // A move that is under way may yet show a bad build.
            let is_moving = member.held.iter().any(|zone| self.targets.contains_key(zone));
            let place = match is_halted {
                true => Place::Halt,
                false if is_complete && !is_moving => Place::Release,
                false => continue,
            };
            for zone in &member.held {
                places.entry(zone.clone()).or_insert(place);
            }
        }
        Plan(places)
    }
}
