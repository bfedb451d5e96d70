//! Which nodes an agent is in, and the orders that they are given by hand.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use arborway::{Outcome, StopCause};

use super::guards;
use super::scope::{Branch, Defer, Scope, next_poll};
use crate::generate::Order;
use crate::generate::spec::{Decorator, Kind, Spec, Tag};
use crate::support::STOPPED;

/// The async cleanup of an `on_stop` is a node too, though it has no spec.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    Node,
    Cleanup,
}

pub(super) type Name = (Tag, Part);

/// The nodes that an agent is in, parents first.
#[derive(Default)]
pub(super) struct Running(RefCell<BTreeMap<Name, Rc<Node>>>);

#[derive(Default)]
pub(super) struct Node {
    tag: Tag,
    order: Cell<Option<Order>>,
    /// A start by hand has *placed* the agent in it, and it has not yet been polled.
    is_placed: Cell<bool>,
    run: RefCell<Option<Branch<'static>>>,
    /// The guards at its top, whose last answers go when it is dropped.
    guards: RefCell<Vec<Tag>>,
}

impl Running {
    /// Those that can be given an order. One that has been ended only waits for its parent.
    pub(super) fn nodes(&self) -> Vec<Name> {
        self.0.borrow().iter().filter(|(_, node)| !node.is_ended()).map(|(name, _)| *name).collect()
    }

    pub(super) fn node(&self, name: Name) -> Rc<Node> {
        Rc::clone(&self.0.borrow()[&name])
    }

    /// Takes back the orders of the nodes that `is_chosen`.
    pub(super) fn withdraw_orders(&self, is_chosen: impl Fn(Name) -> bool) {
        let nodes = self.0.borrow();
        nodes.iter().filter(|(name, _)| is_chosen(**name)).for_each(|(_, it)| it.order.set(None));
    }

    pub(super) fn has(&self, node: &Spec) -> bool {
        self.0.borrow().contains_key(&(node.tag, Part::Node))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    pub(super) fn has_orders(&self) -> bool {
        self.0.borrow().values().any(|node| node.order.get().is_some())
    }

    /// Puts the agent in `target`, and in each node from `above` down to it.
    pub(super) fn place(&self, above: &Spec, target: Tag) {
        if above.nodes().iter().any(|node| node.tag == target) {
            let node = Node { tag: above.tag, is_placed: true.into(), ..Node::default() };
            self.0.borrow_mut().insert((above.tag, Part::Node), Rc::new(node));
            above.children.iter().for_each(|child| self.place(child, target));
        }
    }

    pub(super) fn is_placed(&self, node: &Spec) -> bool {
        self.0.borrow().get(&(node.tag, Part::Node)).is_some_and(|node| node.is_placed.get())
    }

    /// The child that a start by hand has chosen for its parent.
    pub(super) fn placed_among(&self, children: &[Spec]) -> Option<usize> {
        children.iter().position(|child| self.is_placed(child))
    }

    /// Takes the agent out of the nodes that it was placed in, from `top` down.
    pub(super) fn unplace(&self, top: &Spec) {
        if self.is_placed(top) {
            self.0.borrow_mut().remove(&(top.tag, Part::Node));
            top.children.iter().for_each(|child| self.unplace(child));
        }
    }

    /// The same for all that are beneath the node `tag`. They lie on one path.
    fn unplace_below(&self, tag: Tag) {
        self.0.borrow_mut().retain(|(other, _), node| *other <= tag || !node.is_placed.get());
    }
}

impl Node {
    fn is_ended(&self) -> bool {
        matches!(self.order.get(), Some(Order::End(_)))
    }

    /// The order waits until a poll reaches the node.
    pub(super) fn give(&self, order: Order) {
        self.order.set(Some(order));
    }

    /// Drops the node now. Its parent hears of `outcome` in the next poll.
    pub(super) fn end_silently(&self, outcome: Outcome, scope: &Scope) {
        self.give(Order::End(outcome));
        self.drop_run(scope);
        if self.is_placed.get() {
            scope.running.unplace_below(self.tag);
        }
    }

    fn drop_run(&self, scope: &Scope) {
        self.run.take();
        self.guards.borrow().iter().for_each(|guard| guards::forget_one(*guard, scope));
    }
}

/// Runs `rule` as a node that the agent is in, and carries out the orders that it is given.
pub(super) async fn obey<F: Future<Output = Outcome> + 'static>(
    spec: &Spec,
    part: Part,
    scope: &Scope,
    rule: impl FnOnce(Scope) -> F,
) -> Outcome {
    let key = (spec.tag, part);
    let new = || Rc::new(Node { tag: spec.tag, ..Node::default() });
    let node = Rc::clone(scope.running.0.borrow_mut().entry(key).or_insert_with(new));
    let _leaves = Defer(|| {
        node.run.take();
        scope.running.0.borrow_mut().remove(&key);
        spec.children.iter().for_each(|child| scope.running.unplace(child));
    });
    if part == Part::Node {
        node.guards.replace(spec.watched_guards().map(|(guard, _)| guard).collect());
    }
    let is_asked = scope.is_stopping() || node.order.get().is_some();
    if node.is_placed.take() && is_asked && !node.is_ended() {
        stop_unbegun(spec, scope);
    }
    node.run.replace(Some(Branch::of(scope, rule)));
    loop {
        let order = node.order.get();
        let ended = match (order, node.run.borrow_mut().as_mut()) {
            (Some(Order::End(outcome)), _) => Some(outcome),
            (Some(Order::RequestStop), Some(run)) => {
                run.ask(StopCause::Caller, None);
                run.poll().map(|_| STOPPED)
            }
            (_, run) => run.and_then(Branch::poll),
        };
        if let Some(outcome) = ended {
            if order.is_some() {
                node.drop_run(scope);
            }
            return outcome;
        }
        next_poll!();
    }
}

/// A stop has reached a node that the agent was only placed in. The manual does not say whether a
/// mask there or beneath it counts as having begun.
fn stop_unbegun(node: &Spec, scope: &Scope) {
    use Decorator::{Finally, OnStop, Uninterruptible};

    if matches!(node.kind, Kind::Decorator(Finally | OnStop { .. } | Uninterruptible)) {
        scope.world.give_up();
    }
    if let Some(child) = scope.running.placed_among(&node.children) {
        stop_unbegun(&node.children[child], scope);
    }
}
