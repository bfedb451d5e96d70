//! A rule over its children.

use std::fmt;
use std::task::Poll;

use super::erased::{Label, TypedNode};
use super::fits::Fits;
use super::list::List;
use crate::Outcome;
use crate::base::Name;
use crate::engine::context::scope::Scope;
use crate::engine::context::turn::Turn;
use crate::engine::contract::binder::Binder;
use crate::engine::contract::rule::Rule;
use crate::engine::contract::state::NodeState;
use crate::engine::walk::active::Active;
use crate::engine::walk::entry::{NodeSlot, NodeView};
use crate::engine::walk::poll::conclude;
use crate::model::outline::Role;

/// A node: a rule `R` over children `C`.
///
/// Its parameters are the crate's own business, and may change in any release. Return
/// `impl Behavior<A, W>` from functions that build subtrees. The options of each kind of node are
/// listed on its alias, such as [`Timeout`](crate::node::Timeout).
#[derive(Clone)]
#[must_use = "a node does nothing until it is in a tree"]
pub struct Node<R, C = ()> {
    label: Label,
    pub(crate) rule: R,
    pub(crate) children: C,
}

impl<R> Node<R> {
    pub(crate) fn leaf(name: impl Into<Name>, rule: R) -> Self {
        Self::new(rule, ()).with_name(name)
    }
}

impl<R, C: List> Node<R, C> {
    pub(crate) fn new(rule: R, children: C) -> Self {
        let label = Label { height: children.height() + 1, names: Box::default() };
        Self { label, rule, children }
    }

    pub(crate) fn map_children<D: List>(self, map: impl FnOnce(C) -> D) -> Node<R, D> {
        let mut node = Node::new(self.rule, map(self.children));
        node.label.names = self.label.names;
        node
    }

    pub(crate) fn map_rule<S>(self, map: impl FnOnce(R) -> S) -> Node<S, C> {
        Node { label: self.label, rule: map(self.rule), children: self.children }
    }

    pub(crate) fn with_name(mut self, name: impl Into<Name>) -> Self {
        self.label.names.name = Some(name.into());
        self
    }
}

impl<R, C> fmt::Debug for Node<R, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = &self.label.names.name;
        f.debug_struct("Node").field("name", name).finish_non_exhaustive()
    }
}

/// Apart from the children, so that it is compiled once for each rule.
fn bind_rule<R: Rule>(rule: &mut R, binder: &mut Binder, children: usize) {
    rule.bind(binder, children);
    binder.close(Box::new(rule.clone()), R::State::PLAIN, R::State::SAVED_OWNED);
}

impl<R: Rule, C: List> TypedNode for Node<R, C> {
    const MAY_BE_WATCHED: bool =
        R::MAY_BE_WATCHED || matches!(R::SHAPE.role(), Role::Decorator) && C::MAY_BE_WATCHED;

    fn label(&self) -> &Label {
        &self.label
    }

    fn label_mut(&mut self) -> &mut Label {
        &mut self.label
    }

    fn bind(&mut self, binder: &mut Binder) {
        let children = self.children.len();
        binder.open(&self.label.names, self.rule.kind(), R::SHAPE, children);
        self.children.bind(binder);
        bind_rule(&mut self.rule, binder, children);
    }

    #[inline(always)]
    fn at_once(&self, node: NodeView<'_>, scope: &Scope<'_>) -> Option<Outcome> {
        Some(conclude(node.node(), self.rule.at_once(node.id(), scope)?, scope))
    }

    #[inline]
    fn poll(&self, mut slot: NodeSlot<'_>, turn: Turn<'_>) -> Poll<Outcome> {
        let (entry, is_new, mut opening) = (slot.node(), slot.is_vacant(), None);
        if is_new {
            if let Some(outcome) = self.at_once(slot.view(), turn.scope) {
                return Poll::Ready(outcome);
            }
            if let Some(goes_on) = R::GOES_ON {
                opening = self.children.first_at_once(slot.view(), turn.scope);
                if let Some(outcome) = opening.filter(|&outcome| !goes_on(outcome)) {
                    return Poll::Ready(outcome);
                }
            }
        }
        let node = slot.reborrow().enter();
        let mut state = if is_new { R::State::default() } else { node.state() };
        let mut node = Active::new(node, turn, &self.children, const { R::SHAPE.concurrency() });
        node.opening = opening;
        let Poll::Ready(mut outcome) = self.rule.poll(&mut state, &mut node) else {
            node.block.set_state(state);
            return Poll::Pending;
        };
        if R::MAY_HALT {
            outcome = conclude(entry, outcome, turn.scope);
        }
        slot.end();
        Poll::Ready(outcome)
    }
}

impl<A, W, R: Fits<A, W>, C: Fits<A, W>> Fits<A, W> for Node<R, C> {}
