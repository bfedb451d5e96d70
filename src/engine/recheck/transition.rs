//! A way from one state to another, as its node declares it to the `states` above.

use super::test::Test;
use crate::Outcome;
use crate::base::Name;
use crate::model::node_id::NodeId;

#[derive(Clone)]
pub(crate) struct Transition {
    /// It is set when it is bound.
    pub(crate) node: NodeId,
    /// `None` is any state but `to`.
    pub(crate) from: Option<Name>,
    pub(crate) to: Name,
    pub(crate) trigger: Trigger,
    /// Whether its test reads a message and turns none down.
    pub(crate) takes_any_message: bool,
}

impl Transition {
    pub(crate) fn new(from: Option<Name>, trigger: Trigger, to: Name) -> Self {
        Self { node: NodeId::ROOT, from, to, trigger, takes_any_message: false }
    }
}

#[derive(Clone)]
pub(crate) enum Trigger {
    Test(Test),
    /// The state has ended so.
    Outcome(Outcome),
}
