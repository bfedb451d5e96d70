//! Sequences and selectors: the one algorithm behind their plain, random and reactive forms.

use serde::de::DeserializeOwned;

use crate::engine::watch::Watcher;
use crate::node::kit::*;

/// Runs its children in order, until one fails. It succeeds if none does.
///
/// It carries on from the running child and never looks back, unless an earlier child is a
/// [`guard`](crate::node::guard) that stops lower priorities. Skipped children are passed over.
/// With no children it succeeds. See also [`reactive_sequence`](crate::node::reactive_sequence)
/// and [`random_sequence`](crate::node::random_sequence).
///
/// ```
/// # use arborway::{prelude::*, testing::{Trial, stand_in}};
/// let raid = sequence((stand_in("walk").frames(2), stand_in("pick lock").fails(), stand_in("loot")));
/// let mut trial = Trial::new(raid, ());
/// assert_eq!(trial.finish(), Err(Halt::Failed));
/// trial.assert_ran(["walk", "pick lock"]);
/// ```
pub fn sequence<C: Children>(children: C) -> Node<Serial<InOrder, false>, C> {
    Node::new(Serial::new(InOrder), children)
}

/// Runs its children in order, until one succeeds. It fails if none does.
///
/// It is the mirror of [`sequence`]. With no children it fails. See also
/// [`reactive_selector`](crate::node::reactive_selector) and
/// [`random_selector`](crate::node::random_selector).
///
/// ```
/// # use arborway::{prelude::*, testing::{Trial, stand_in}};
/// let get_in = selector((stand_in("door").fails(), stand_in("window"), stand_in("chimney")));
/// let mut trial = Trial::new(get_in, ());
/// assert_eq!(trial.finish(), Ok(()));
/// trial.assert_ran(["door", "window"]);
/// ```
#[doc(alias = "Fallback", alias = "Priority")]
pub fn selector<C: Children>(children: C) -> Node<Serial<InOrder, true>, C> {
    Node::new(Serial::new(InOrder), children)
}

/// What sets one form apart: the order of the children, and whether earlier ones are re-checked.
pub(crate) trait Form: Shared {
    type State: Default + Serialize + DeserializeOwned + Send + Unpin + 'static;

    /// The kinds of the sequence and of the selector.
    const KINDS: [&'static str; 2];
    const IS_IN_ORDER: bool = true;
    const RECHECKS: bool = false;

    fn bind(&mut self, _binder: &mut Binder, _children: usize) {}

    /// Settles the order, if that is still to do, from random `bits`. Returns the first child.
    #[inline]
    fn first(&self, _: &mut Self::State, len: usize, _bits: impl FnOnce() -> u64) -> Option<usize> {
        (len > 0).then_some(0)
    }

    #[inline]
    fn after(&self, _: &Self::State, len: usize, index: usize) -> Option<usize> {
        (index + 1 < len).then_some(index + 1)
    }

    #[inline]
    fn precedes(&self, _: &Self::State, a: usize, b: usize) -> bool {
        a < b
    }

    /// Whether to pre-empt the running child and choose afresh. `passes` is a passing outcome.
    fn objects(&self, _: &mut Self::State, _: &Active<'_, impl Slots>, _passes: Outcome) -> bool {
        false
    }

    /// A child is left running, which was or was not newly chosen in this poll.
    fn sleep(&self, _: &mut Self::State, _: &Active<'_, impl Slots>, _is_new_choice: bool) {}

    /// The most grace that a pre-emption by the node itself allows.
    fn within(&self) -> Nanos {
        Nanos::ENDLESS
    }
}

#[derive(Clone)]
pub struct InOrder;

impl Form for InOrder {
    type State = ();

    const KINDS: [&'static str; 2] = ["sequence", "selector"];

    fn bind(&mut self, binder: &mut Binder, _: usize) {
        binder.depends_only_on(&[]);
    }
}

#[derive(Clone)]
pub struct Serial<F, const SELECTS: bool> {
    pub(crate) form: F,
    pub(super) watchers: Box<[Watcher]>,
}

impl<A, W, F, const SELECTS: bool> Fits<A, W> for Serial<F, SELECTS> {}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct State<F> {
    /// Whether any child has ended other than by being skipped.
    any_applied: bool,
    form: F,
}

impl<F, const SELECTS: bool> Serial<F, SELECTS> {
    /// The outcome after which the next child runs.
    pub(super) const PASSES: Outcome = if SELECTS { Err(Halt::Failed) } else { Ok(()) };

    pub(super) fn new(form: F) -> Self {
        let watchers = Box::default();
        Self { form, watchers }
    }

    #[inline(always)]
    fn passes(outcome: Outcome) -> bool {
        matches!(
            (outcome, SELECTS),
            (Ok(()), false) | (Err(Halt::Failed), true) | (Err(Halt::Skipped), _)
        )
    }

    /// Takes note of a child's outcome, and says whether it passes.
    #[inline(always)]
    fn count(any_applied: &mut bool, outcome: Outcome) -> bool {
        if matches!((outcome, SELECTS), (Ok(()), false) | (Err(Halt::Failed), true)) {
            *any_applied = true;
            return true;
        }
        let is_skipped = matches!(outcome, Err(Halt::Skipped));
        if is_skipped {
            std::hint::cold_path();
        }
        is_skipped
    }

    #[inline(always)]
    fn when_all_passed(any_applied: bool) -> Outcome {
        if any_applied { Self::PASSES } else { Err(Halt::Skipped) }
    }
}

impl<F: Form, const SELECTS: bool> Serial<F, SELECTS> {
    #[inline(always)]
    fn has_watchers(&self, may_have: bool) -> bool {
        may_have && !self.watchers.is_empty()
    }

    #[inline(always)]
    fn can_preempt(&self, may_have_watchers: bool) -> bool {
        F::RECHECKS || self.has_watchers(may_have_watchers)
    }

    #[inline(always)]
    fn advance(
        &self,
        state: &mut State<F::State>,
        node: &mut Active<'_, impl Slots>,
    ) -> Poll<Outcome> {
        let State { any_applied, form } = state;
        let len = node.len();
        let Some(first) = self.form.first(form, len, || node.roll_bits()) else {
            return Poll::Ready(Self::PASSES);
        };
        let mut index = node.running().unwrap_or(first);
        if self.can_preempt(node.may_watch()) && node.running().is_some() {
            index = ready!(self.reconsider(form, node.reborrow()))?.unwrap_or(first);
        }
        let chosen = node.running();
        loop {
            let outcome = node
                .poll_from(index, |outcome| Self::count(any_applied, outcome) && F::IS_IN_ORDER);
            let Poll::Ready(outcome) = outcome else {
                if self.can_preempt(node.may_watch()) {
                    self.watch(form, node.reborrow(), chosen);
                }
                return Poll::Pending;
            };
            match self.form.after(form, len, index) {
                _ if !Self::passes(outcome) => return Poll::Ready(outcome),
                Some(next) if !F::IS_IN_ORDER => index = next,
                _ => return Poll::Ready(Self::when_all_passed(*any_applied)),
            }
        }
    }
}

impl<F: Form, const SELECTS: bool> Rule for Serial<F, SELECTS> {
    type Shape = shape::Composite;
    type State = State<F::State>;

    const MAY_HALT: bool = false;

    fn kind(&self) -> &'static str {
        F::KINDS[usize::from(SELECTS)]
    }

    fn bind(&mut self, binder: &mut Binder, children: usize) {
        self.form.bind(binder, children);
        self.watchers = binder.adopt_watchers().into();
    }

    #[inline(always)]
    fn open<S: Slots>(&self, state: &mut Self::State, node: Opening<'_, S>) -> Opened<S> {
        if !F::IS_IN_ORDER || self.can_preempt(node.may_watch()) {
            return Opened::Unfinished(S::default());
        }
        let opened = node.children(|outcome| Self::count(&mut state.any_applied, outcome));
        opened.map_outcome(|last| {
            if Self::passes(last) { Self::when_all_passed(state.any_applied) } else { last }
        })
    }

    #[inline(always)]
    fn poll(
        &self,
        mut state: Pin<&mut Self::State>,
        node: &mut Active<'_, impl Slots>,
    ) -> Poll<Outcome> {
        let polled = self.advance(&mut state, node);
        if polled.is_ready() && self.has_watchers(node.may_watch()) {
            node.forget_run(node.span().descendants());
        }
        polled
    }

    #[inline(always)]
    fn coasting(&self, node: &Active<'_, impl Slots>) -> Coasting {
        match (F::RECHECKS, self.has_watchers(node.may_watch())) {
            (true, _) => Coasting::Barred,
            (false, false) => Coasting::Allowed,
            (false, true) => Coasting::Watched,
        }
    }

    fn stop(
        &self,
        _: Pin<&mut Self::State>,
        node: &mut Active<'_, impl Slots>,
        request: Request,
    ) -> Poll<Outcome> {
        self.rest(node);
        node.pass_on(request).map(stopped)
    }

    #[inline]
    fn probe(&self, node: Probe<'_, impl List>) -> Poll<Outcome> {
        let (mut form, len) = (F::State::default(), node.len());
        let mut next = self.form.first(&mut form, len, || node.scope.peek_bits());
        let mut any_applied = next.is_none();
        while let Some(index) = next {
            let outcome = ready!(node.child(index));
            if !Self::passes(outcome) {
                return Poll::Ready(outcome);
            }
            any_applied |= outcome != Err(Halt::Skipped);
            next = self.form.after(&form, len, index);
        }
        Poll::Ready(Self::when_all_passed(any_applied))
    }
}
