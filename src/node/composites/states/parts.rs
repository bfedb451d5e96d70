//! The children of a `states`: a state, and a transition.

use crate::engine::recheck::test::Test;
use crate::engine::recheck::transition::{Transition, Trigger};
use crate::node::kit::*;

pub(super) const STATE: &str = "state";

/// Stands above a state's body. It is no decorator, so that the body is known by the state's name.
#[derive(Clone)]
pub(crate) struct StateRule;

impl Rule for StateRule {
    type State = ();

    const SHAPE: Shape = Shape::Composite;
    const MAY_HALT: bool = false;

    fn kind(&self) -> &'static str {
        STATE
    }

    #[inline]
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

pub(crate) fn on_test(from: Option<Name>, test: impl TypedNode, to: Name) -> impl TypedNode {
    transition(from, Trigger::Test(Test::default()), to, WithTest((), test.erase()))
}

pub(crate) fn on_outcome(from: Option<Name>, outcome: Outcome, to: Name) -> impl TypedNode {
    transition(from, Trigger::Outcome(outcome), to, ())
}

/// It is named after its ends, so that it is known by them in a drawing and after an edit.
fn transition<C: List>(
    from: Option<Name>,
    trigger: Trigger,
    to: Name,
    test: C,
) -> Node<Transition, C> {
    let name = format!("{} to {to}", from.as_deref().unwrap_or("any state"));
    Node::new(Transition { node: NodeId::ROOT, from, to, trigger }, test).with_name(name)
}

/// The `states` above runs the test. The node itself runs only if it is started by hand.
impl Rule for Transition {
    type State = ();

    const SHAPE: Shape = Shape::Leaf;

    fn kind(&self) -> &'static str {
        "transition"
    }

    fn bind(&mut self, binder: &mut Binder, _: usize) {
        match &mut self.trigger {
            Trigger::Test(test) => {
                binder.bind_test(test);
                let mut nodes = (test.id.0..binder.node(test.id).span.end.0).map(NodeId);
                if nodes.any(|node| matches!(binder.node(node).kind, "wait" | "timeout" | "delay"))
                {
                    binder.refuse(BuildProblem::TimerInTransition);
                }
            }
            Trigger::Outcome(Err(Halt::Stopped | Halt::Suspended)) => {
                binder.refuse(BuildProblem::OutcomeNeverSeen);
            }
            Trigger::Outcome(_) => {}
        }
        binder.offer_transition(self);
    }

    fn poll(&self, _: &mut (), _: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        Poll::Ready(Ok(()))
    }
}
