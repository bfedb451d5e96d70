//! What one kind of node has to say for itself.

use std::ops::ControlFlow;
use std::task::Poll;

use super::binder::Binder;
use super::shape::Shape;
use super::state::NodeState;
use crate::base::codec::CodecError;
use crate::base::time::Time;
use crate::engine::context::plan::Polled;
use crate::engine::context::scope::Scope;
use crate::engine::context::turn::Turn;
use crate::engine::walk::active::{Active, ByTable, Dispatch};
use crate::engine::walk::entry::{
    AnyRule, Direct, Findings, NodeMut, NodeView, Tests, TreeView, end_of_child,
};
use crate::engine::walk::probe::Probe;
use crate::model::node_id::NodeId;
use crate::model::outline::Role;
use crate::model::stop::Request;
use crate::{Halt, Outcome};

/// The behaviour of one kind of node.
///
/// Like a future, a pending rule must ask for every poll that it needs. Others may be left out.
pub(crate) trait Rule: Clone + Send + Sync + 'static {
    /// A rule can find a child running while this is still the default: it was started by hand, or
    /// this decorator is newer than the snapshot. The rule then carries on from that child.
    type State: NodeState;

    const SHAPE: Shape;
    /// Whether it may ask the composite above to watch it.
    const MAY_BE_WATCHED: bool = false;
    /// Whether it can stop or raise an error of its own, rather than only pass on its children's.
    const MAY_HALT: bool = true;
    /// If it runs its children in order: whether it goes on after the first has ended so. A first
    /// child that ends at once is then run before the node begins, which it mostly need not.
    const GOES_ON: Option<fn(Outcome) -> bool> = None;

    fn kind(&self) -> &'static str;

    /// Checks the parameters, and declares what the node needs. Its `children` have been bound.
    fn bind(&mut self, _binder: &mut Binder, _children: usize) {}

    /// Runs a leaf that ends at once, and so needs no state.
    #[inline(always)]
    fn at_once(&self, _node: NodeId, _scope: &Scope<'_>) -> Option<Outcome> {
        None
    }

    /// Begins or carries on. A second poll in one frame does no second step. It is never called once
    /// the node has been asked to stop.
    fn poll(&self, state: &mut Self::State, node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome>;

    /// The step of a leaf that carries on from frame to frame. Its `poll` is [`Active::poll_leaf`].
    #[inline(always)]
    fn step(&self, _node: NodeMut<'_>, _turn: Turn<'_>) -> Option<Polled> {
        None
    }

    /// The direct poll of any other node. Does what the node asked the [plan](crate::engine::context::plan) for,
    /// and no more. Breaks if the tree must be walked.
    fn poll_directly(&self, _state: &mut Self::State, _node: &mut Active<'_>) -> ControlFlow<()> {
        ControlFlow::Break(())
    }

    /// Winds down. The outcome is for the node's event alone.
    fn stop(
        &self,
        _state: &mut Self::State,
        node: &mut Active<'_>,
        request: Request,
    ) -> Poll<Outcome> {
        node.pass_on(request).map(stopped)
    }

    /// How the node would end if it were begun now.
    fn probe(&self, _node: Probe<'_>) -> Poll<Outcome> {
        Poll::Pending
    }

    /// When the node's timer runs out, for those who watch.
    fn deadline(&self, _state: Self::State, _node: NodeView<'_>) -> Option<Time> {
        None
    }

    /// When the node is due to end, for a cue. By default a leaf ends with its timer, and a
    /// decorator with its child.
    fn expected_end(&self, state: Self::State, node: NodeView<'_>) -> Option<Time> {
        match Self::SHAPE.role() {
            Role::Leaf => Rule::deadline(self, state, node),
            Role::Decorator => end_of_child(node, 0),
            Role::Composite => None,
        }
    }

    /// Shows `visit` the other trees that the node is running.
    fn visit_subtrees(&self, _node: NodeView<'_>, _visit: &mut dyn FnMut(TreeView<'_>)) {}

    /// Completes or refuses a state that was just loaded from `saved`.
    fn resumed(&self, _node: &mut NodeMut<'_>, _saved: &[u8]) -> Result<(), CodecError> {
        Ok(())
    }
}

pub(crate) fn stopped((): ()) -> Outcome {
    Err(Halt::Stopped)
}

#[inline(always)]
fn with_active<R: Rule, T>(
    node: NodeMut<'_>,
    turn: Turn<'_>,
    work: impl FnOnce(&mut R::State, &mut Active<'_>) -> T,
) -> T {
    node.with_state(
        #[inline(always)]
        |state, node| {
            work(state, &mut Active::new(node, turn, &ByTable, const { R::SHAPE.concurrency() }))
        },
    )
}

impl<R: Rule> AnyRule for R {
    fn at_once(&self, node: NodeId, scope: &Scope<'_>) -> Option<Outcome> {
        Rule::at_once(self, node, scope)
    }

    fn poll(&self, node: NodeMut<'_>, turn: Turn<'_>) -> Poll<Outcome> {
        with_active::<R, _>(node, turn, |state, node| Rule::poll(self, state, node))
    }

    // Walks call it too. As the only caller of a leaf's code, it has that inlined, and only once.
    #[inline(never)]
    fn poll_directly(&self, mut node: NodeMut<'_>, turn: Turn<'_>) -> Direct {
        if let Some(polled) = self.step(node.reborrow(), turn) {
            return Direct::Stepped(polled);
        }
        let look = |state: &mut _, node: &mut Active<'_>| Rule::poll_directly(self, state, node);
        match with_active::<R, _>(node, turn, look) {
            ControlFlow::Continue(()) => Direct::Unchanged,
            ControlFlow::Break(()) => Direct::NeedsWalk,
        }
    }

    fn stop(&self, node: NodeMut<'_>, turn: Turn<'_>, request: Request) -> Poll<Outcome> {
        with_active::<R, _>(node, turn, |state, node| Rule::stop(self, state, node, request))
    }

    fn probe(
        &self,
        view: NodeView<'_>,
        scope: &Scope<'_>,
        tests: Tests,
        findings: Option<&Findings>,
    ) -> Poll<Outcome> {
        Rule::probe(self, Probe { view, scope, tests, findings })
    }

    fn deadline(&self, node: NodeView<'_>) -> Option<Time> {
        Rule::deadline(self, node.state(), node)
    }

    fn expected_end(&self, node: NodeView<'_>) -> Option<Time> {
        Rule::expected_end(self, node.state(), node)
    }

    fn visit_subtrees(&self, node: NodeView<'_>, visit: &mut dyn FnMut(TreeView<'_>)) {
        Rule::visit_subtrees(self, node, visit);
    }

    fn save(&self, node: NodeView<'_>, out: &mut Vec<u8>) -> Result<(), CodecError> {
        NodeState::save(node.state::<R::State>(), node, out)
    }

    fn load(&self, mut node: NodeMut<'_>, bytes: &[u8]) -> Result<(), CodecError> {
        let state = <R::State as NodeState>::load(bytes, &mut node)?;
        node.set_state(state);
        self.resumed(&mut node, bytes)
    }
}
