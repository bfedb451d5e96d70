//! Linking transitions to their `states`, and to the topics that their tests read.

use super::{Binder, Reader};
use crate::base::Name;
use crate::engine::recheck::transition::{Transition, Trigger};
use crate::model::node_id::NodeId;

impl Binder {
    /// Declares that the leaf waits for a message on `topic`.
    pub(crate) fn reads_topic(&mut self, topic: &Name) {
        let (node, topic) = (self.current(), topic.clone());
        self.readers.push(Reader { node, topic, is_for_transition: false });
    }

    /// The topics that the tests of transitions wait for, in `node` and beneath it.
    pub(crate) fn transition_topics(&self, node: NodeId) -> impl Iterator<Item = &Name> {
        let span = self.node(node).span;
        let readers = &self.readers[self.readers.partition_point(|it| it.node < span.start)..];
        let within = readers.iter().take_while(move |it| span.contains(it.node));
        within.filter(|it| it.is_for_transition).map(|it| &it.topic)
    }

    /// Offers the node being bound to its parent, and names it by its ends unless it has a name.
    pub(crate) fn offer_transition(&mut self, transition: &Transition) {
        let (node, Transition { from, to, .. }) = (self.current(), transition);
        let name = format!("{} to {to}", from.as_deref().unwrap_or("any state"));
        self.nodes[node.index()].names.name.get_or_insert(name.into());
        let readers = self.readers.iter_mut().rev().take_while(|it| it.node > node);
        readers.for_each(|it| it.is_for_transition = true);
        self.transitions.push(Transition { node, ..transition.clone() });
    }

    /// Takes the transitions among this composite's children, and keeps their tests' sensors.
    pub(crate) fn adopt_transitions(&mut self) -> Vec<Transition> {
        let states = self.current();
        let first = self.transitions.partition_point(|it| it.node < states);
        let is_child = |it: &mut Transition| self.nodes[it.node.index()].parent == Some(states);
        let adopted: Vec<_> = self.transitions.extract_if(first.., is_child).collect();
        for transition in &adopted {
            if let Trigger::Test(test) = &transition.trigger {
                self.needs[test.id.index()].parent = Some(states);
            }
        }
        adopted
    }
}
