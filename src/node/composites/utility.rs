//! A selector that goes by scores.

use smallvec::SmallVec;

use super::choice::{Choosing, Picker};
use crate::node::kit::*;
use crate::node::tuning::{self, Tuned, Tuning, checked};

/// A selector that tries its children from the highest score down. `scores` gives one for each.
///
/// The earlier child wins a tie, and a child whose score is NaN is never run. When a child fails,
/// the rest are scored again. By default a child then runs to its end; see
/// [`every`](Utility::every) and [`margin`](Utility::margin).
///
/// A child that has failed is not tried again in that run. Asked to stop, the node scores no more
/// and passes the request on.
///
/// ```
/// # use arborway::{prelude::*, testing::{Trial, stand_in}};
/// struct Deer { hunger: f32, fear: f32 }
///
/// let deer = utility(
///     |deer: &Deer, _| [deer.hunger, deer.fear, 0.1],
///     (stand_in("eat"), stand_in("flee").fails(), stand_in("wander")),
/// );
/// Trial::new(deer, Deer { hunger: 0.4, fear: 0.9 }).tick().assert_ran(["flee", "eat"]);
/// ```
#[doc(alias = "UtilitySelector")]
pub fn utility<A, W, F, C, const N: usize>(scores: F, children: C) -> Utility<A, W, F, C, N>
where
    F: Fn(&A, &W) -> [f32; N] + Clone + Send + Sync + 'static,
    C: Children,
{
    Node::new(Choosing::new(ByScore::new(Scores(scores, PhantomData)), Pace::Never), children)
}

/// The node made by [`utility`].
pub type Utility<A, W, F, C, const N: usize> = Node<Choosing<ByScore<Scores<A, W, F, N>>>, C>;

impl<S, C> Node<Choosing<ByScore<S>>, C> {
    /// Leaves the running child only for one that scores more than `margin` above it, so that two
    /// close scores do not take turns.
    #[doc(alias = "hysteresis")]
    pub fn margin(mut self, margin: f32) -> Self {
        self.rule.picker.margin = Setting::Fixed(margin);
        self
    }

    /// Like [`margin`](Self::margin), for one that is [read](Tuning) with the scores.
    pub fn margin_with<A: 'static, W: 'static, T: Tuning<f32>>(
        mut self,
        margin: impl Fn(&A, &W) -> T + Send + Sync + 'static,
    ) -> Tuned<Choosing<ByScore<S>>, C, A, W>
    where
        C: List,
    {
        self.rule.picker.margin = tuning::setting(margin);
        self.typed()
    }
}

/// Where a utility selector's scores come from.
pub(crate) trait Scorer: Shared {
    fn len(&self) -> usize;

    fn scores(&self, node: NodeId, scope: &Scope<'_>) -> Result<impl AsRef<[f32]>, Halt>;
}

pub struct Scores<A, W, F, const N: usize>(F, Types<A, W>);

impl<A, W, F: Clone, const N: usize> Clone for Scores<A, W, F, N> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), self.1)
    }
}

impl<A, W, F, const N: usize> Fits<A, W> for Scores<A, W, F, N> {}

impl<A: 'static, W: 'static, F, const N: usize> Scorer for Scores<A, W, F, N>
where
    F: Fn(&A, &W) -> [f32; N] + Shared,
{
    fn len(&self) -> usize {
        N
    }

    fn scores(&self, node: NodeId, scope: &Scope<'_>) -> Result<impl AsRef<[f32]>, Halt> {
        Ok(scope.read(node, |agent, world| self.0(agent, world)))
    }
}

#[derive(Clone)]
pub struct ByScore<S> {
    scorer: S,
    pub(crate) margin: Setting<f32>,
}

impl<S> ByScore<S> {
    pub(crate) fn new(scorer: S) -> Self {
        Self { scorer, margin: Setting::Fixed(0.0) }
    }
}

pub(crate) fn check_margin(&margin: &f32) -> Result<(), BuildProblem> {
    if margin >= 0.0 { Ok(()) } else { Err(BuildProblem::Margin(margin.into())) }
}

impl<A, W, S: Fits<A, W>> Fits<A, W> for ByScore<S> {}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Tried {
    /// A bit for each child that has had its turn. These are indices, so an edit that moves the
    /// children may give one a second turn or cost one its first, for the rest of that run.
    children: SmallVec<[u64; 1]>,
    any_failed: bool,
}

impl Tried {
    fn contains(&self, child: usize) -> bool {
        self.children.get(child / 64).is_some_and(|word| word >> (child % 64) & 1 == 1)
    }
}

impl<S: Scorer> Picker for ByScore<S> {
    type State = Tried;

    const KIND: &'static str = "utility";

    fn bind(&self, binder: &mut Binder, children: usize) {
        let given = self.scorer.len();
        if given != children {
            binder.refuse(BuildProblem::Mismatch { given, children });
        }
        binder.check(&self.margin, check_margin);
    }

    fn pick(
        &self,
        tried: &Tried,
        node: NodeId,
        scope: &Scope<'_>,
        running: Option<usize>,
    ) -> Result<usize, Halt> {
        let margin = checked(&self.margin, node, scope, check_margin)?;
        let scores = self.scorer.scores(node, scope)?;
        let scores = scores.as_ref();
        if running.is_none() && scope.records_nodes() {
            scope.record_scores(node, scores);
        }
        let best = (0..scores.len())
            .filter(|&child| !scores[child].is_nan() && !tried.contains(child))
            .reduce(|best, child| if scores[child] > scores[best] { child } else { best });
        match (best, running) {
            (Some(best), Some(running)) if scores[best] <= scores[running] + margin => Ok(running),
            (Some(best), _) => Ok(best),
            (None, _) if tried.any_failed || tried.children.is_empty() => Err(Halt::Failed),
            (None, _) => Err(Halt::Skipped),
        }
    }

    fn tries_again(&self, tried: &mut Tried, child: usize, outcome: Outcome) -> bool {
        if tried.children.len() <= child / 64 {
            tried.children.resize(child / 64 + 1, 0);
        }
        tried.children[child / 64] |= 1 << (child % 64);
        tried.any_failed |= outcome == Err(Halt::Failed);
        matches!(outcome, Err(Halt::Failed | Halt::Skipped))
    }
}
