//! Finding the steps that a replay could mistake for each other.
//!
//! *Twins* are awaited steps of one title that begin in one round. Those that are polled in a fixed
//! order are told apart by it. A `select!` that is not `biased` has none, so its twins must differ in
//! some other way, or the routine fails before it is ever moved.

use std::collections::BTreeMap;

use super::failure::Failure;
use super::line::{Branching, Matching, StepId, Title};
use crate::base::random::draw;

/// How many polls it takes to tell a random order from one that repeats.
pub(super) const POLLS: usize = 40;
/// `tokio::join!` begins one branch further on at each poll, and so repeats.
const LONGEST_PERIOD: usize = 12;

/// The steps of one round.
pub(super) struct Round<'a> {
    pub(super) first: StepId,
    /// `None` for one that is not awaited.
    pub(super) titles: Vec<Option<Title<'a>>>,
    pub(super) branchings: &'a mut [Branching],
}

impl Round<'_> {
    /// The places of the twins that also agree in `key`, set by set.
    fn sets<K: Ord>(&self, key: impl Fn(Branching) -> K) -> Vec<Vec<usize>> {
        let mut sets = BTreeMap::<_, Vec<_>>::new();
        for (place, (title, &step)) in self.titles.iter().zip(&*self.branchings).enumerate() {
            title.inspect(|&title| sets.entry((title, key(step))).or_default().push(place));
        }
        sets.into_values().filter(|set| set.len() > 1).collect()
    }

    /// Those of them that can begin in another order: not all did before anything was polled.
    fn lazy_sets<K: Ord>(&self, key: impl Fn(Branching) -> K) -> Vec<Vec<usize>> {
        let pause = self.branchings.iter().position(|step| step.begins_branch);
        let mut sets = self.sets(key);
        sets.retain(|set| pause.is_some() && set.last() >= pause.as_ref());
        sets
    }

    /// The steps whose order must be watched.
    pub(super) fn lazy_twins(&self) -> Vec<StepId> {
        let places = self.lazy_sets(|_| ()).into_iter().flatten();
        places.map(|place| self.first + place as StepId).collect()
    }

    /// Notes what tells the twins apart, from the `orders` that [`POLLS`] polls took them in.
    pub(super) fn note_orders(&mut self, orders: &[Vec<StepId>]) -> Result<(), Failure> {
        if orders.iter().all(|order| *order == orders[0]) {
            return Ok(());
        }
        for (matching, needs) in
            [(Matching::Order, Matching::Argument), (Matching::Argument, Matching::Place)]
        {
            for place in self.shuffled(orders, |step| matching.of(step)) {
                self.branchings[place].needs = needs;
            }
        }
        let alike = self.shuffled(orders, |step| (Matching::Place.of(step), step.pinned_at));
        let title = alike.first().and_then(|&place| self.titles[place]);
        title.map_or(Ok(()), |title| Err(Failure::Alike(title.to_string())))
    }

    /// The places of the twins that agree in `key`, and are polled in a random order.
    fn shuffled<K: Ord>(&self, orders: &[Vec<StepId>], key: impl Fn(Branching) -> K) -> Vec<usize> {
        let (sets, mut set_of) = (self.lazy_sets(key), vec![None; self.titles.len()]);
        for (set, places) in sets.iter().enumerate() {
            places.iter().for_each(|&place| set_of[place] = Some(set));
        }
        let mut hashes = vec![[0; POLLS]; sets.len()];
        for (poll, order) in orders.iter().enumerate() {
            for place in order.iter().filter_map(|step| step.checked_sub(self.first)) {
                if let Some(&Some(set)) = set_of.get(place as usize) {
                    hashes[set][poll] = draw(hashes[set][poll], place.into());
                }
            }
        }
        let repeats = |it: &[u64]| (1..=LONGEST_PERIOD).any(|by| it[by..] == it[..POLLS - by]);
        sets.into_iter()
            .zip(hashes)
            .filter(|(_, it)| !repeats(it))
            .flat_map(|(set, _)| set)
            .collect()
    }

    /// Lets twins of different durations change places in a deploy, as the arms of a `select!` may.
    pub(super) fn free_unequal_twins(&mut self) {
        let argument = |&place: &usize| self.branchings[place].argument;
        let differs = |set: &Vec<_>| set.iter().any(|it| argument(it) != argument(&set[0]));
        if self.sets(|_| ()).iter().any(differs) {
            let steps = self.titles.iter().zip(&mut *self.branchings);
            steps.for_each(|(title, step)| step.begins_branch |= title.is_some());
        }
    }
}
