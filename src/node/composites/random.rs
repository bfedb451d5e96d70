//! Sequences and selectors in a shuffled order.

use std::cmp::Ordering;
use std::sync::Arc;

use smallvec::SmallVec;

use super::serial::{Form, Serial};
use crate::base::random::{draw, unit};
use crate::node::kit::*;

/// A [`sequence`](crate::node::sequence) whose children are shuffled for each run.
///
/// The shuffle comes from the agent's generator and survives a restore. For guards, "lower
/// priority" means later in the shuffle. A stop goes to the running child, and no other starts.
///
/// ```
/// # use arborway::{prelude::*, testing::{Trial, stand_in}};
/// let mut trial = Trial::new(random_sequence(["cook", "mend", "sweep"].map(stand_in)), ());
/// assert_eq!(trial.finish(), Ok(()));
/// let mut chores = trial.ran();
/// chores.sort();
/// assert_eq!(chores, ["cook", "mend", "sweep"]);
/// ```
#[doc(alias = "shuffle")]
pub fn random_sequence<C: Children>(children: C) -> Node<Serial<Shuffled, false>, C> {
    Node::new(Serial::new(Shuffled { weights: None }), children)
}

/// A [`selector`](crate::node::selector) whose children are shuffled for each run, as in
/// [`random_sequence`].
///
/// ```
/// # use arborway::{prelude::*, testing::{Trial, stand_in}};
/// let bark = random_selector(["growl", "yawn"].map(stand_in)).weights([1.0, 0.0]);
/// Trial::new(bark.repeat(3), ()).steps(3).assert_ran(["growl"; 3]);
/// ```
pub fn random_selector<C: Children>(children: C) -> RandomSelector<C> {
    Node::new(Serial::new(Shuffled { weights: None }), children)
}

/// The node made by [`random_selector`].
pub type RandomSelector<C> = Node<Serial<Shuffled, true>, C>;

impl<C> RandomSelector<C> {
    /// Gives each child a chance of coming next in proportion to its weight. A child of weight zero
    /// never runs.
    #[doc(alias = "weighted")]
    pub fn weights(mut self, weights: impl IntoIterator<Item = f64>) -> Self {
        self.rule.form.weights = Some(weights.into_iter().collect());
        self
    }
}

#[derive(Clone)]
pub struct Shuffled {
    weights: Option<Arc<[f64]>>,
}

/// The children that have a weight, in the order that follows from the seed.
type Order = SmallVec<[u32; 12]>;

impl Shuffled {
    fn weight(&self, index: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[index])
    }

    /// Each child draws a time from an exponential distribution at the rate of its weight. Sorting
    /// by those is the same as picking by weight again and again.
    fn compare(&self, seed: Option<u64>, a: usize, b: usize) -> Ordering {
        let time = |index: usize| {
            let chance = unit(draw(seed.unwrap_or_default(), index as u64));
            match self.weights {
                Some(_) => -(1.0 - chance).ln() / self.weight(index),
                None => chance,
            }
        };
        time(a).total_cmp(&time(b)).then(a.cmp(&b))
    }
}

impl Form for Shuffled {
    /// The seed of the shuffle.
    type State = Option<u64>;
    type Order = Order;

    const KINDS: [&'static str; 2] = ["random_sequence", "random_selector"];
    const IS_IN_ORDER: bool = false;

    fn bind(&mut self, binder: &mut Binder, children: usize) {
        let Some(weights) = &self.weights else { return };
        let given = weights.len();
        if given != children {
            binder.refuse(BuildProblem::Mismatch { given, children });
        }
        if let Some(&weight) = weights.iter().find(|weight| !(0.0..f64::INFINITY).contains(*weight))
        {
            binder.refuse(BuildProblem::Weight(weight));
        }
    }

    fn first(
        &self,
        (seed, order): (&mut Option<u64>, &mut Order),
        len: usize,
        bits: impl FnOnce() -> u64,
    ) -> Option<usize> {
        if order.is_empty() {
            let seed = Some(*seed.get_or_insert_with(bits));
            order.extend((0..len as u32).filter(|&index| self.weight(index as usize) > 0.0));
            order.sort_unstable_by(|&a, &b| self.compare(seed, a as usize, b as usize));
        }
        order.first().map(|&index| index as usize)
    }

    fn after(
        &self,
        (seed, order): (&Option<u64>, &Order),
        _: usize,
        index: usize,
    ) -> Option<usize> {
        let next = order.partition_point(|&other| !self.precedes(seed, index, other as usize));
        order.get(next).map(|&index| index as usize)
    }

    fn precedes(&self, &seed: &Option<u64>, a: usize, b: usize) -> bool {
        self.weight(a) > 0.0 && self.compare(seed, a, b).is_lt()
    }
}
