//! The sealed protocol between nodes and drivers.
//!
//! A tree is an immutable definition, and each agent holds only a [`Protocol::Run`] for it. Nearly
//! every node is a [`Node`](node::Node): a [`Rule`](rule::Rule) over a list of children. `Node`
//! does once what all nodes share (events, saving, orders given by hand), so a rule says only what
//! is its own.
//!
//! Nothing here is generic over agent and world. [`Fits`] checks those at compile time, and the
//! [`Scope`](scope::Scope) lends them.
//!
//! The polls of a tree are inlined into one another, but only with optimisation: without it, that
//! would make frames too large for the deepest trees.

pub(crate) mod active;
pub(crate) mod binder;
pub(crate) mod budget;
pub(crate) mod children;
pub(crate) mod coast;
pub(crate) mod convoy;
pub(crate) mod definition;
pub(crate) mod erased;
pub(crate) mod extras;
pub(crate) mod fault;
mod focus;
pub(crate) mod host;
pub(crate) mod leaf;
pub(crate) mod loan;
pub(crate) mod mind;
pub(crate) mod node;
pub(crate) mod notes;
pub(crate) mod observers;
pub(crate) mod pace;
pub(crate) mod rule;
pub(crate) mod saved;
pub(crate) mod scope;
pub(crate) mod sensor;
pub(crate) mod stop;
pub(crate) mod task;
pub(crate) mod trail;
pub(crate) mod tree;
pub(crate) mod watch;
pub(crate) mod watchdog;

use std::marker::PhantomData;
use std::pin::Pin;
use std::task::Poll;

use self::binder::Binder;
use self::erased::Erased;
use self::saved::{Loader, Saver};
use self::scope::{Scope, Turn};
use self::stop::Request;
use crate::Outcome;
use crate::model::label::{Label, NodeId};

/// What a parent or a driver can ask of a node.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a node",
    label = "not a node",
    note = "an async function becomes a node through `action(\"name\", f)`, and a closure through `condition` or `effect`"
)]
pub(crate) trait Protocol: Clone + Send + Sync + 'static {
    /// One agent's state in this node. The default has not begun; making it runs no user code.
    /// Whoever holds it drops it as soon as the node has ended.
    type Run: Default + Send + 'static;

    /// Whether a guard in it may be one for the composite above to watch.
    const MAY_BE_WATCHED: bool = true;

    fn label(&self) -> &Label;

    fn label_mut(&mut self) -> &mut Label;

    /// Takes the node's place in a tree, and reports what is wrong with it.
    fn bind(&mut self, binder: &mut Binder);

    /// Runs the instant leaves that the node begins with, before there is any state to keep. If
    /// that does not end it, its state is put in place and `poll` follows at once. It is left out
    /// while the scope is hooked.
    fn open(&self, turn: Turn<'_>) -> Opened<Self::Run>;

    /// Begins or carries on. A second poll in one frame does no second step.
    ///
    /// A tree is compiled twice, so that a poll with no [hooks](scope::hook) has no trace of them.
    fn poll<const HOOKED: bool>(&self, run: Pin<&mut Self::Run>, turn: Turn<'_>) -> Poll<Outcome>;

    /// Takes the place of `poll` from a stop request until the node has ended. No outcome comes
    /// back, so a stopped node cannot steer the one that asked.
    fn interrupt(&self, run: Pin<&mut Self::Run>, turn: Turn<'_>, why: Interrupt) -> Poll<()>;

    /// How the node would end if it were begun now, going by its tests alone and changing no
    /// state. `Pending` means that it would do something.
    fn probe(&self, scope: &Scope<'_>, tests: Tests) -> Poll<Outcome>;

    /// Reports this node and its running descendants, parents first.
    fn save(&self, run: &Self::Run, saver: &mut Saver<'_>);

    /// Builds the state in which the loader's nodes are running.
    fn resume(&self, loader: &mut Loader<'_>) -> Self::Run;

    /// Forgets the node's type, unless that has been done.
    fn erase(self) -> Erased {
        Erased::new(self)
    }
}

/// How far [`Protocol::open`] got.
pub(crate) enum Opened<Run> {
    Ended(Outcome),
    Unfinished(Run),
}

impl<Run> Opened<Run> {
    #[inline(always)]
    pub(crate) fn map_outcome(self, map: impl FnOnce(Outcome) -> Outcome) -> Self {
        match self {
            Self::Ended(outcome) => Self::Ended(map(outcome)),
            unfinished => unfinished,
        }
    }

    #[inline(always)]
    pub(crate) fn map<T>(self, map: impl FnOnce(Run) -> T) -> Opened<T> {
        match self {
            Self::Ended(outcome) => Opened::Ended(outcome),
            Self::Unfinished(run) => Opened::Unfinished(map(run)),
        }
    }
}

/// Why a node is interrupted.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Interrupt {
    Stop(Request),
    /// Drops the state of this one descendant and runs nothing. It is never `Ready`.
    Clear(NodeId),
}

/// What a probe may run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tests {
    Conditions,
    InstantLeaves,
}

/// Every closure in a node is written for agent `A` and world `W`.
#[diagnostic::on_unimplemented(
    message = "a node in this tree is not written for agent `{A}` and world `{W}`",
    label = "needs nodes for `Tree<{A}, {W}>`",
    note = "the odd one out is `{Self}`",
    note = "every leaf takes `Cx<{A}, {W}>`, and every closure `|agent: &{A}, world: &{W}|`"
)]
pub(crate) trait Fits<A, W> {}

/// Declares rules that hold no closure over agent or world, and so fit every tree.
macro_rules! fits_any {
    ($($rule:ty),+) => {$(
        impl<A, W> $crate::engine::Fits<A, W> for $rule {}
    )+};
}

pub(crate) use fits_any;

/// Ties a rule to the agent and world that its closures take, without holding either.
pub(crate) type Types<A, W> = PhantomData<fn(&mut A, &mut W)>;
