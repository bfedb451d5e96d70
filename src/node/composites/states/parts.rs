//! The children of a `states`: a state, and a transition.

use crate::engine::recheck::test::Test;
use crate::engine::recheck::transition::{Transition, Trigger};
use crate::model::outline::STATE;
use crate::node::composites::parent::Parent;
use crate::node::kit::*;
use crate::node::leaves::request::any_message;

/// The kinds of node that a test may not have.
const TIMERS: [&str; 4] = ["wait", "timeout", "at_least", "delay"];

/// Stands above a state's body.
pub(crate) fn state() -> Parent {
    Parent { kind: STATE, keys: Default::default() }
}

pub(crate) fn on_test(from: Option<Name>, test: impl TypedNode, to: Name) -> impl TypedNode {
    let trigger = Trigger::Test(Test::default());
    Node::new(Transition::new(from, trigger, to), WithTest((), test.erase()))
}

pub(crate) fn on_message(from: Option<Name>, topic: Name, to: Name) -> impl TypedNode {
    let transition = Transition::new(from, Trigger::Test(Test::default()), to);
    let test = any_message(topic).erase();
    Node::new(Transition { takes_any_message: true, ..transition }, WithTest((), test))
}

pub(crate) fn on_outcome(from: Option<Name>, outcome: Outcome, to: Name) -> impl TypedNode {
    Node::new(Transition::new(from, Trigger::Outcome(outcome), to), ())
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
                if nodes.any(|node| TIMERS.contains(&binder.node(node).kind)) {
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
