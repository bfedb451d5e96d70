//! Counting the agents in each node, a slice at a time.

use std::sync::Arc;

use super::Stage;
use crate::driver::agent::Agent;
use crate::model::node_id::NodeId;
use crate::model::outline::Outline;
use crate::{AgentId, NodeRef};

/// How many agents are in each node of each tree. [`Stage::advance_census`] fills it in slices, so that a
/// large crowd can be counted over several ticks.
///
/// ```
/// use arborway::{observe::Census, prelude::*, testing::FRAME};
///
/// let is_tired = condition("tired", |hour: &u32, _| *hour >= 20);
/// let tree = Tree::new("peasant", selector((sequence((is_tired, idle().named("sleep"))), idle())));
/// let mut stage = Stage::new();
/// (0..24).for_each(|hour| _ = stage.spawn(&tree, hour));
///
/// let mut census = Census::new();
/// while !census.is_complete() {
///     stage.tick(&mut (), FRAME);
///     stage.advance_census(&mut census, 10);
/// }
/// assert_eq!(census.agents_in(&tree.find("sleep").unwrap()), 4);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Census {
    /// The shard and the slot to count next.
    next: (usize, usize),
    is_complete: bool,
    trees: Vec<TreeTally>,
    uncounted: usize,
}

#[derive(Clone, Debug)]
struct TreeTally {
    outline: Arc<Outline>,
    agents: usize,
    nodes: Vec<NodeTally>,
}

#[derive(Clone, Debug, Default)]
struct NodeTally {
    agents: usize,
    first: Vec<AgentId>,
}

impl Census {
    /// The most trees that are told apart. A tree that is built twice counts twice.
    pub const MAX_TREES: usize = 256;
    /// The most agents that are named for one node.
    pub const MAX_NAMED: usize = 60;

    /// A census of everyone, not yet begun.
    pub fn new() -> Self {
        Self::default()
    }

    /// A census of the agents that come after `id`, to name more of them.
    pub fn after(id: AgentId) -> Self {
        Self { next: (id.shard(), id.index().saturating_add(1)), ..Self::default() }
    }

    /// Whether it has come to the end of the stage.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// The root of each tree that was met, and how many agents run it. One that a routine runs
    /// counts too, beside the agent's own.
    pub fn trees(&self) -> impl Iterator<Item = (NodeRef, usize)> {
        self.trees.iter().map(|tree| (NodeRef::new(&tree.outline, NodeId::ROOT), tree.agents))
    }

    /// How many agents were left out for running a tree past [the limit](Self::MAX_TREES).
    pub fn uncounted(&self) -> usize {
        self.uncounted
    }

    /// How many agents were in `node` when they were counted.
    pub fn agents_in(&self, node: &NodeRef) -> usize {
        self.tally(node).map_or(0, |tally| tally.agents)
    }

    /// The [first few](Self::MAX_NAMED) of them.
    pub fn first_in(&self, node: &NodeRef) -> &[AgentId] {
        self.tally(node).map_or(&[], |tally| &tally.first)
    }

    fn tally(&self, node: &NodeRef) -> Option<&NodeTally> {
        Some(&self.trees[self.place_of(&node.outline)?].nodes[node.id.index()])
    }

    fn place_of(&self, outline: &Arc<Outline>) -> Option<usize> {
        self.trees.iter().position(|tree| Arc::ptr_eq(&tree.outline, outline))
    }

    /// Counts at most `limit` more slots of a stage, or of its shards.
    pub(in crate::driver) fn advance<A, W>(&mut self, shards: &[Stage<A, W>], mut limit: usize) {
        for shard in shards {
            let number = shard.requests.place.number;
            self.next = self.next.max((number, 0));
            let first = if self.next.0 == number { self.next.1 } else { usize::MAX };
            for (index, slot) in shard.slots.iter().enumerate().skip(first) {
                if limit == 0 {
                    return self.is_complete = false;
                }
                if let Some(occupant) = slot.occupant() {
                    self.add(slot.id(index), &occupant.agent);
                }
                (self.next.1, limit) = (index + 1, limit - 1);
            }
        }
        self.is_complete = true;
    }

    fn add(&mut self, id: AgentId, agent: &Agent) {
        let Some(own) = self.add_tree(agent.tree().outline()) else { return self.uncounted += 1 };
        agent.visit_all_running(|tree, node| {
            let place = match node.id() {
                _ if tree.depth == 0 => Some(own),
                NodeId::ROOT => self.add_tree(tree.outline),
                _ => self.place_of(tree.outline),
            };
            let Some(place) = place else { return };
            let tally = &mut self.trees[place].nodes[node.id().index()];
            tally.agents += 1;
            if tally.agents <= Self::MAX_NAMED {
                tally.first.push(id);
            }
        });
    }

    /// Counts one more run of a tree, and gives its place unless there are too many.
    fn add_tree(&mut self, outline: &Arc<Outline>) -> Option<usize> {
        let place = self.place_of(outline).unwrap_or(self.trees.len());
        if place == self.trees.len() && place < Self::MAX_TREES {
            let nodes = vec![NodeTally::default(); outline.nodes.len()];
            self.trees.push(TreeTally { outline: Arc::clone(outline), agents: 0, nodes });
        }
        self.trees.get_mut(place)?.agents += 1;
        Some(place)
    }
}

impl<A: Send + 'static, W: 'static> Stage<A, W> {
    /// Carries a census on over at most `limit` more agents. It runs no leaf.
    pub fn advance_census(&self, census: &mut Census, limit: usize) {
        census.advance(std::slice::from_ref(self), limit);
    }
}
