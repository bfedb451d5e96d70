//! The rules of the format's nodes, where no node of code has quite the same.

pub(super) mod branch;
mod conditions;
pub(super) mod gate;
pub(super) mod memory;
pub(super) mod parallel;
pub(super) mod ported;
pub(super) mod queue;
pub(super) mod switch;
pub(super) mod time;
pub(super) mod try_catch;
pub(super) mod update;

use std::sync::Arc;

pub(super) use self::conditions::with_conditions;
use super::port::{Input, PortValue, Script, Slot};
use crate::cx::or_halt::raise;
use crate::node::kit::*;
use crate::node::{Boxed, succeed};
use crate::{Board, Cx};

/// A node of a file. The registry has checked its agent and world, so here it needs none.
pub(super) type Part = Boxed<()>;

pub(super) fn part(node: impl TypedNode) -> Part {
    Boxed::from_erased(node.erase())
}

pub(super) fn over(rule: impl Rule, children: Vec<Part>) -> Part {
    part(Node::new(rule, children))
}

/// Fills a gap in a tree that will never run.
pub(super) fn nothing() -> Part {
    part(succeed())
}

/// The child of a decorator.
pub(super) fn only(children: Vec<Part>) -> Part {
    children.into_iter().next().unwrap_or_else(nothing)
}

pub(super) fn names<'a>(slots: impl IntoIterator<Item = &'a Arc<Slot>>) -> Arc<[Name]> {
    slots.into_iter().map(|slot| slot.name.clone()).collect()
}

/// A node's look at the board. An error that is raised next is that node's.
#[derive(Clone, Copy)]
pub(super) struct Look<'a> {
    scope: &'a Scope<'a>,
    /// What may be run, if this is part of a probe.
    probe: Option<Tests>,
}

impl<'a> Look<'a> {
    fn new(node: NodeId, scope: &'a Scope<'a>) -> Self {
        scope.acting.set(node);
        Self { scope, probe: None }
    }

    fn of(node: &Active<'a, impl Dispatch>) -> Self {
        Self::new(node.id(), node.turn.scope)
    }

    fn probing(node: &Probe<'a>) -> Self {
        Self { probe: Some(node.tests), ..Self::new(node.id(), node.scope) }
    }

    /// Made only now, since a node with literal ports needs none.
    fn board(self) -> &'a Board {
        self.scope.agent().own_board()
    }

    fn read<T: PortValue>(self, port: &Input<T>) -> Result<T, Halt> {
        port.get()
    }

    /// What the node keeps from one run to the next.
    fn memory<T, R>(self, work: impl FnOnce(&mut T) -> R) -> Result<R, Halt>
    where
        T: Default + Serialize + serde::de::DeserializeOwned + Send + 'static,
    {
        Cx::<()>::current().memory(work)
    }
}

impl Script {
    pub(super) fn run(&self, mut board: &Board) -> Outcome {
        self.eval(&mut board).map(drop).map_err(raise)
    }

    pub(super) fn holds(&self, mut board: &Board) -> Result<bool, Halt> {
        self.test(&mut board).map_err(raise)
    }
}

/// A node that only stands above `child`, as a subtree's call does.
pub(super) fn pass(child: Part) -> Part {
    over(Pass, vec![child])
}

#[derive(Clone)]
struct Pass;

impl Rule for Pass {
    /// A decorator has no part in the identity of what it wraps, and two subtrees that both begin
    /// with a sequence would then be twins.
    type State = ();

    const SHAPE: Shape = Shape::Composite;

    fn kind(&self) -> &'static str {
        "subtree"
    }

    fn poll(&self, _: &mut (), node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        node.poll(0)
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        node.child(0)
    }

    fn expected_end(&self, (): (), node: NodeView<'_>) -> Option<Time> {
        end_of_child(node, 0)
    }
}
