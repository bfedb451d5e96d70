//! Sequences and selectors: the one algorithm behind their plain, random and reactive forms.

use std::iter::successors;

use serde::de::DeserializeOwned;

use super::fold::Fold;
use crate::engine::recheck::watcher::Watcher;
use crate::node::kit::*;

/// Runs its children in order, until one fails. It succeeds if none does.
///
/// It carries on from the running child and never looks back, unless an earlier child is a
/// [`guard`](crate::node::guard) that stops lower priorities. Skipped children are passed over.
/// With no children it succeeds. See also [`reactive_sequence`](crate::node::reactive_sequence)
/// and [`random_sequence`](crate::node::random_sequence), and [`keep_place`](Node::keep_place) for
/// one that resumes after an interruption.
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
    type State: Copy + Default + Serialize + DeserializeOwned + Send + 'static;
    /// What it works out from that, to keep while it runs.
    type Order: Default + Unpin + Send + 'static;

    /// As a sequence, and as a selector.
    const KINDS: [&'static str; 2];
    /// Whether the children are taken as they are written.
    const IS_IN_ORDER: bool = true;
    /// Whether it may [object](Self::objection) to the running child.
    const RECHECKS: bool = false;
    /// Whether it may begin past its first child, because those before it have run already.
    const RESUMES: bool = false;
    const SHAPE: Shape = Shape::Composite;

    fn bind(&mut self, _binder: &mut Binder, _children: usize) {}

    /// The first child to try, if there is any.
    #[inline]
    fn first(
        &self,
        _: (&mut Self::State, &mut Self::Order),
        start: Start<'_>,
    ) -> Result<Option<usize>, Halt> {
        Ok((start.len > 0).then_some(0))
    }

    #[inline]
    fn after(&self, _: (&Self::State, &Self::Order), len: usize, index: usize) -> Option<usize> {
        (index + 1 < len).then_some(index + 1)
    }

    #[inline]
    fn precedes(&self, _: (&Self::State, &Self::Order), a: usize, b: usize) -> bool {
        a < b
    }

    /// Why the running child must stop, as when an earlier one would no longer end with `passes`.
    fn objection(
        &self,
        _: &mut Self::State,
        _: &mut Active<'_>,
        _passes: Outcome,
    ) -> Option<StopCause> {
        None
    }

    /// The same in a direct poll.
    fn recheck_directly(
        &self,
        _: &mut Self::State,
        _: &mut Active<'_>,
        _passes: Outcome,
    ) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    /// Asks to be polled for the next re-check.
    fn sleep(&self, _: &mut Self::State, _: &Active<'_>, _is_new_choice: bool) {}

    /// The most grace that its own stops allow.
    fn within(&self) -> &Setting<Nanos> {
        &Setting::ENDLESS
    }

    /// The node's poll ends so, at this child. The index holds only if it is not [in order](Self::IS_IN_ORDER).
    #[inline(always)]
    fn note_place(&self, _index: usize, _polled: Poll<Outcome>, _: NodeView<'_>, _: &Scope<'_>) {}
}

/// A node that asks its form where to begin.
#[derive(Clone, Copy)]
pub(crate) struct Start<'a> {
    pub(crate) node: NodeView<'a>,
    pub(crate) scope: &'a Scope<'a>,
    pub(crate) len: usize,
    pub(crate) is_probe: bool,
}

impl Start<'_> {
    /// Random bits, which a probe does not use up.
    pub(super) fn roll(&self) -> u64 {
        if self.is_probe { self.scope.peek_bits() } else { self.scope.roll_bits() }
    }
}

#[derive(Clone)]
pub struct InOrder;

impl Form for InOrder {
    type State = ();
    type Order = ();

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

impl<F, const SELECTS: bool> Serial<F, SELECTS> {
    pub(crate) fn new(form: F) -> Self {
        let watchers = Box::default();
        Self { form, watchers }
    }
}

impl<F: Form, const SELECTS: bool> Serial<F, SELECTS> {
    #[inline(always)]
    fn advance(
        &self,
        (fold, form): &mut (Fold<SELECTS>, F::State),
        order: &mut F::Order,
        node: &mut Active<'_, impl Dispatch>,
    ) -> Poll<Outcome> {
        let len = node.len();
        let start = Start { node: node.block.view(), scope: node.turn.scope, len, is_probe: false };
        let first = self.form.first((form, order), start).map_err(|_| node.blame(node.span()));
        let Some(first) = first? else {
            return Poll::Ready(Fold::<SELECTS>::PASSES);
        };
        let can_preempt = F::RECHECKS || node.may_watch() && !self.watchers.is_empty();
        let mut chosen = node.running();
        let opened = node.opening.is_some_and(|outcome| fold.goes_on(outcome));
        let mut index = chosen.unwrap_or(first + usize::from(opened));
        fold.any_applied |= F::RESUMES && chosen.is_none() && first > 0;
        if can_preempt && chosen.is_some() {
            let (old, from) = (chosen, ready!(self.reconsider(form, order, node.untyped())));
            let note = |&halt: &Halt| {
                self.form.note_place(index, Poll::Ready(Err(halt)), node.block.view(), node);
            };
            let from = from.inspect_err(note)?;
            index = from.or(node.running()).unwrap_or(first);
            chosen = old.filter(|_| old == node.running());
        }
        loop {
            let go_on = |outcome| F::IS_IN_ORDER && fold.goes_on(outcome);
            let Poll::Ready(outcome) = node.poll_from(index, go_on) else {
                if can_preempt {
                    self.watch(form, order, node.untyped(), chosen);
                }
                self.form.note_place(index, Poll::Pending, node.block.view(), node);
                return Poll::Pending;
            };
            match self.form.after((form, order), len, index) {
                Some(next) if !F::IS_IN_ORDER && fold.goes_on(outcome) => index = next,
                _ => {
                    let ended = Poll::Ready(fold.outcome(outcome));
                    self.form.note_place(index, ended, node.block.view(), node);
                    return ended;
                }
            }
        }
    }
}

impl<F: Form, const SELECTS: bool> Rule for Serial<F, SELECTS> {
    type State = (Fold<SELECTS>, F::State);

    const SHAPE: Shape = F::SHAPE;
    const MAY_HALT: bool = false;
    const GOES_ON: Option<fn(Outcome) -> bool> = match F::IS_IN_ORDER {
        true => Some(|outcome| Fold::<SELECTS>::default().goes_on(outcome)),
        false => None,
    };

    fn kind(&self) -> &'static str {
        F::KINDS[usize::from(SELECTS)]
    }

    fn bind(&mut self, binder: &mut Binder, children: usize) {
        self.form.bind(binder, children);
        binder.keep_owned(const { OwnedType::of::<F::Order>() });
        self.watchers = binder.adopt_watchers();
    }

    #[inline(always)]
    fn poll(&self, state: &mut Self::State, node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        node.with_owned(
            #[inline(always)]
            |order, node| self.advance(state, order, node),
        )
    }

    fn poll_directly(&self, (_, form): &mut Self::State, node: &mut Active<'_>) -> ControlFlow<()> {
        let Some(running) = node.running() else { return ControlFlow::Break(()) };
        node.with_owned(|order, node| {
            self.armed((form, order), running).try_for_each(|it| it.test.read_directly(node))
        })?;
        self.form.recheck_directly(form, node, Fold::<SELECTS>::PASSES)
    }

    fn stop(&self, _: &mut Self::State, node: &mut Active<'_>, request: Request) -> Poll<Outcome> {
        self.rest(node);
        node.pass_on(request).map(stopped)
    }

    #[inline]
    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        let ((mut form, mut order), len) = (Default::default(), node.len());
        let start = Start { node: node.view, scope: node.scope, len, is_probe: true };
        let first = self.form.first((&mut form, &mut order), start)?;
        let children = successors(first, |&index| self.form.after((&form, &order), len, index));
        let any_applied = first.is_none_or(|first| F::RESUMES && first > 0);
        Fold::<SELECTS> { any_applied }.run(children, |index| node.child(index))
    }

    fn expected_end(&self, _: Self::State, node: NodeView<'_>) -> Option<Time> {
        let running = (0..node.len()).rfind(|&it| F::IS_IN_ORDER && node.child(it).is_running())?;
        let is_last = (running + 1..node.len()).all(|later| node.child(later).node().is_instant);
        is_last.then(|| end_of_child(node, running))?
    }
}
