//! Sequences and selectors in a shuffled order.

use std::cmp::Ordering;
use std::sync::Arc;

use smallvec::SmallVec;

use super::serial::{Form, Serial, Start};
use crate::base::random::{draw, unit};
use crate::node::kit::*;
use crate::node::tuning::{self, Tuned, Tuning, checked};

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
/// Trial::new(bark.repeat(3), ()).ticks(3).assert_ran(["growl"; 3]);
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

    /// Like [`weights`](Self::weights), for an array or a `Vec` that is [read](Tuning) as each run
    /// starts.
    pub fn weights_with<A: 'static, W: 'static, T: Tuning<Vec<f64>>>(
        self,
        weights: impl Fn(&A, &W) -> T + Send + Sync + 'static,
    ) -> Tuned<Serial<Reweighed, true>, C, A, W>
    where
        C: List,
    {
        self.map_rule(|_| Serial::new(Reweighed(tuning::setting(weights)))).typed()
    }
}

#[derive(Clone, Default)]
pub struct Shuffled {
    weights: Option<Arc<[f64]>>,
}

/// The children that have a weight, in the order that follows from the seed.
type Order = SmallVec<[u32; 12]>;

pub(crate) fn check_weights(weights: &[f64], children: usize) -> Result<(), BuildProblem> {
    if weights.len() != children {
        return Err(BuildProblem::Mismatch { given: weights.len(), children });
    }
    let bad = weights.iter().find(|weight| !(0.0..f64::INFINITY).contains(*weight));
    bad.map_or(Ok(()), |&weight| Err(BuildProblem::Weight(weight)))
}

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
        if let Some(Err(problem)) = self.weights.as_ref().map(|it| check_weights(it, children)) {
            binder.refuse(problem);
        }
    }

    fn first(
        &self,
        (seed, order): (&mut Option<u64>, &mut Order),
        start: Start<'_>,
    ) -> Result<Option<usize>, Halt> {
        if order.is_empty() {
            let seed = Some(*seed.get_or_insert_with(|| start.roll()));
            order.extend((0..start.len as u32).filter(|&index| self.weight(index as usize) > 0.0));
            order.sort_unstable_by(|&a, &b| self.compare(seed, a as usize, b as usize));
        }
        Ok(order.first().map(|&index| index as usize))
    }

    fn after(
        &self,
        (seed, order): (&Option<u64>, &Order),
        _: usize,
        index: usize,
    ) -> Option<usize> {
        let next =
            order.partition_point(|&other| !self.precedes((seed, order), index, other as usize));
        order.get(next).map(|&index| index as usize)
    }

    fn precedes(&self, (&seed, _): (&Option<u64>, &Order), a: usize, b: usize) -> bool {
        self.weight(a) > 0.0 && self.compare(seed, a, b).is_lt()
    }
}

/// A shuffle whose weights are read for each run. The node's memory keeps them, so that a move
/// cannot change the order in the middle of one.
#[derive(Clone)]
pub struct Reweighed(pub(crate) Setting<Vec<f64>>);

impl Reweighed {
    fn weights(&self, start: Start<'_>, has_begun: bool) -> Result<Arc<[f64]>, Halt> {
        let Start { node, scope, len, is_probe } = start;
        if has_begun {
            let kept = scope.memory(node.id(), |kept: &mut Vec<f64>| kept.clone())?;
            if check_weights(&kept, len).is_ok() {
                return Ok(kept.into());
            }
        }
        let weights = checked(&self.0, node.id(), scope, |it| check_weights(it, len))?;
        if !is_probe {
            scope.memory(node.id(), |kept: &mut Vec<f64>| kept.clone_from(&weights))?;
        }
        Ok(weights.into())
    }
}

impl Form for Reweighed {
    type State = Option<u64>;
    type Order = (Shuffled, Order);

    const KINDS: [&'static str; 2] = Shuffled::KINDS;
    const IS_IN_ORDER: bool = false;

    fn first(
        &self,
        (seed, (shuffle, order)): (&mut Option<u64>, &mut Self::Order),
        start: Start<'_>,
    ) -> Result<Option<usize>, Halt> {
        if shuffle.weights.is_none() {
            shuffle.weights = Some(self.weights(start, seed.is_some())?);
        }
        shuffle.first((seed, order), start)
    }

    fn after(
        &self,
        (seed, (shuffle, order)): (&Option<u64>, &Self::Order),
        len: usize,
        index: usize,
    ) -> Option<usize> {
        shuffle.after((seed, order), len, index)
    }

    fn precedes(
        &self,
        (seed, (shuffle, order)): (&Option<u64>, &Self::Order),
        a: usize,
        b: usize,
    ) -> bool {
        shuffle.precedes((seed, order), a, b)
    }
}
