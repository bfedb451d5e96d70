//! The rules of the format's nodes, where no node of code has quite the same.

pub(super) mod branch;
mod conditions;
pub(super) mod delay;
pub(super) mod gate;
pub(super) mod parallel;
pub(super) mod ported;
pub(super) mod queue;
pub(super) mod reactive;
pub(super) mod switch;
pub(super) mod try_catch;
pub(super) mod update;

use std::sync::Arc;

pub(super) use self::conditions::with_conditions;
use super::port::{Input, PortValue, Script, Slot};
use crate::Board;
use crate::cx::or_halt::raise;
use crate::engine::context::private_keys::PrivateKey;
use crate::engine::state::tables::Finding;
use crate::node::composites::parent::Parent;
use crate::node::kit::*;
use crate::node::{Boxed, succeed};
use crate::recording::step::Step;
use std::fmt;

/// A node of a file. The registry has checked its agent and world, so here it needs none.
pub(super) type Part = Boxed<()>;

pub(super) fn part(node: impl TypedNode) -> Part {
    Boxed::from_erased(node.erase())
}

pub(super) fn over(rule: impl Rule, children: Vec<Part>) -> Part {
    part(Node::new(rule, children))
}

/// `body` under a node that only passes things on, and to which `keys` belong.
pub(super) fn call(body: Part, keys: Vec<PrivateKey>) -> Part {
    over(Parent { kind: "subtree", keys: keys.into() }, vec![body])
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
    node: NodeId,
    scope: &'a Scope<'a>,
    probe: Option<Probe<'a>>,
}

impl<'a> Look<'a> {
    fn new(node: NodeId, scope: &'a Scope<'a>) -> Self {
        scope.acting.set(node);
        Self { node, scope, probe: None }
    }

    fn of(node: &Active<'a, impl Dispatch>) -> Self {
        Self::new(node.id(), node.turn.scope)
    }

    fn probing(node: &Probe<'a>) -> Self {
        Self { probe: Some(*node), ..Self::new(node.id(), node.scope) }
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
        self.scope.memory(self.node, work)
    }

    /// Asks something that may change the board. What a re-check was answered is not asked again.
    fn ask(self, ask: impl FnOnce() -> Result<bool, Halt>) -> Result<bool, Halt> {
        if let Some(probe) = self.probe {
            return ask().inspect(|&answer| probe.note(Finding::Script(answer)));
        }
        let answer = |it| if let Finding::Script(answer) = it { Some(answer) } else { None };
        self.scope.take_finding(self.node, answer).map_or_else(ask, Ok)
    }

    /// Tells a recorder why the node does not run. A probe's answer comes up again if it matters.
    fn note(self, text: fmt::Arguments<'_>) {
        if self.probe.is_none() && self.scope.records_nodes() {
            self.scope.record(Step::Note(self.node, &text.to_string()));
        }
    }

    fn holds(self, script: &Script) -> Result<bool, Halt> {
        self.ask(|| script.holds(self.board()))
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
