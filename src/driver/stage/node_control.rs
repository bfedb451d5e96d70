//! Driving one node of one agent by hand.

use std::fmt;
use std::iter::successors;
use std::sync::Arc;

use super::Stage;
use crate::driver::agent::controls::NextTree;
use crate::engine::build::tree::Definition;
use crate::model::stop::{Order, Request, Silent};
use crate::tree_state::mapping::start_at_node;
use crate::{AgentId, Halt, NoSuchAgent, NodeRef, Outcome, PathError, StopCause};

impl<A: Send + 'static, W: 'static> Stage<A, W> {
    /// Takes hold of one node of an agent's tree, found as by [`Tree::find`](crate::Tree::find).
    ///
    /// ```
    /// # use arborway::{prelude::*, testing::{FRAME, stand_in}};
    /// let quest = sequence(["travel", "fight", "return"].map(|name| stand_in(name).never_ends()));
    /// let mut stage = Stage::new();
    /// let hero = stage.spawn(&Tree::new("hero", quest), ());
    ///
    /// stage.node(hero, "fight")?.start()?;
    /// stage.tick(&mut (), FRAME);
    /// stage.node(hero, "fight")?.end(Ok(()))?;
    /// stage.tick(&mut (), FRAME);
    /// assert_eq!(stage.running(hero).last().unwrap().name(), "return");
    /// # Ok::<(), arborway::ControlError>(())
    /// ```
    pub fn node(&mut self, id: AgentId, path: &str) -> Result<NodeControl<'_, A, W>, ControlError> {
        let outline = self.get(id)?.agent.tree().outline();
        let node = NodeRef::new(outline, outline.find(path)?);
        Ok(NodeControl { stage: self, id, node, is_silent: false })
    }
}

/// One node of one agent, to be driven by hand. Made by [`Stage::node`].
///
/// An order takes effect at the start of the next tick, or at a [`flush`](Stage::flush), and ends
/// any pause. The node's parent then carries on as if the node had done it by itself.
#[must_use = "it does nothing until it is given an order"]
pub struct NodeControl<'a, A: 'static, W: 'static> {
    stage: &'a mut Stage<A, W>,
    id: AgentId,
    node: NodeRef,
    is_silent: bool,
}

impl<A: Send + 'static, W: 'static> NodeControl<'_, A, W> {
    /// Changes only the state, to mirror what another host has done. No user code runs, not even a
    /// cleanup, and the agent is left [paused](Stage::pause) until it is resumed.
    pub fn silently(mut self) -> Self {
        self.is_silent = true;
        self
    }

    /// Asks the whole tree to stop, and then starts it again at this node. The nodes above begin
    /// afresh, as if they had chosen it.
    pub fn start(self) -> Result<(), ControlError> {
        let (tree, node) = (self.tree_to_start_in()?, self.node.id);
        if self.is_silent {
            return self.change_silently(Silent::Start(node));
        }
        let (start_at, script, now) = (Some(node), None, self.stage.tick.now);
        let switched = self.stage.call(self.id)?.switch(NextTree { tree, start_at, script }, now);
        switched.then_some(()).ok_or(ControlError::Stopping(self.id))
    }

    /// A [silent](Self::silently) start that leaves alone whatever can run beside this node: only the
    /// branch of the nearest running parallel begins afresh. Give it for each leaf that another host
    /// starts, and [`end`](Self::end) silently each that ends.
    ///
    /// ```
    /// # use arborway::{prelude::*, testing::{FRAME, stand_in}};
    /// let steps = |names: [&'static str; 2]| sequence(names.map(|it| stand_in(it).never_ends()));
    /// let mut stage = Stage::new();
    /// let ship = stage.spawn(&Tree::new("ship", join([["pay", "fly"], ["fire", "cool"]].map(steps))), ());
    ///
    /// stage.node(ship, "fly")?.mirror_start()?;
    /// stage.node(ship, "cool")?.mirror_start()?;
    /// stage.tick(&mut (), FRAME);
    /// let leaves: Vec<_> = stage.running(ship).into_iter().filter(|it| it.is_leaf()).collect();
    /// assert_eq!([leaves[0].name(), leaves[1].name()], ["fly", "cool"]);
    /// # Ok::<(), arborway::ControlError>(())
    /// ```
    pub fn mirror_start(self) -> Result<(), ControlError> {
        self.tree_to_start_in()?;
        let start = Silent::StartInBranch(self.node.id);
        self.change_silently(start)
    }

    fn tree_to_start_in(&self) -> Result<Arc<Definition>, ControlError> {
        let tree = self.stage.get(self.id)?.agent.tree();
        let can_start = start_at_node(tree, self.node.id).is_ok();
        can_start.then(|| Arc::clone(tree)).ok_or_else(|| ControlError::IsTest(self.node.clone()))
    }

    /// Asks the node to stop. Its parent, which did not ask, takes that as a failure.
    pub fn request_stop(self) -> Result<(), ControlError> {
        self.order(Order::Stop(Request::new(StopCause::Caller, None)))
    }

    /// Drops the node at once, as a ForceStop would, and has it end with `outcome`.
    pub fn end(self, outcome: Outcome) -> Result<(), ControlError> {
        self.order(Order::End(outcome))
    }

    fn order(self, order: Order) -> Result<(), ControlError> {
        let node = self.node.id;
        if !self.will_be_running() {
            return Err(ControlError::NotRunning(self.node));
        }
        if self.is_silent {
            let outcome = match order {
                Order::End(outcome) => outcome,
                Order::Stop(_) => Err(Halt::Stopped),
            };
            return self.change_silently(Silent::End(node, outcome));
        }
        self.stage.resume(self.id)?;
        self.stage.call(self.id)?.state.tables(|tables| {
            if matches!(order, Order::End(_)) || tables.orders.get(node).is_none() {
                tables.orders.insert(node, order);
            }
        });
        Ok(())
    }

    /// Whether the node is running, once the silent changes already ordered have been made.
    fn will_be_running(&self) -> bool {
        let outline = &self.node.outline;
        let covers = |above, below| outline.node(above).span.contains(below);
        let Ok(agent) = self.stage.get(self.id).map(|it| &it.agent) else { return false };
        // Whether the two are in different branches of a parallel.
        let is_beside = |target| {
            let mut above = outline.up_from(self.node.id);
            let shared = above.find(|&node| covers(node, target)).filter(|&node| node != target);
            shared.is_some_and(|node| agent.block.root().find(node).node().is_parallel)
        };
        let changes = agent.instructions().into_iter().flat_map(|told| &told.silent);
        changes.fold(self.stage.running(self.id).contains(&self.node), |is_running, change| {
            match *change {
                Silent::Start(target) => covers(self.node.id, target),
                Silent::StartInBranch(target) => {
                    covers(self.node.id, target) || is_running && is_beside(target)
                }
                Silent::End(target, _) => is_running && !covers(target, self.node.id),
            }
        })
    }

    fn change_silently(self, change: Silent) -> Result<(), ControlError> {
        if self.stage.get(self.id)?.agent.stop().is_some() {
            return Err(ControlError::Stopping(self.id));
        }
        self.stage.hold(self.id, true)?;
        let agent = self.stage.call(self.id)?;
        agent.instruct().silent.push(change);
        if change.started().is_some() {
            // An order that these nodes have when the start is made is then one that came after it.
            for node in successors(Some(self.node), NodeRef::parent) {
                agent.state.in_tables(|tables| tables.orders.remove(node.id));
            }
        }
        // Once the pause ends, an order does not wait for the agent's interval.
        agent.state.extras().wants_full_poll.set(true);
        Ok(())
    }
}

impl<A, W> fmt::Debug for NodeControl<'_, A, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NodeControl")
            .field("agent", &self.id)
            .field("node", &self.node)
            .field("is_silent", &self.is_silent)
            .finish()
    }
}

/// An order to a node was refused, and nothing was changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ControlError {
    /// The agent is not on the stage.
    #[error(transparent)]
    NoSuchAgent(#[from] NoSuchAgent),
    /// The path does not name one node.
    #[error(transparent)]
    Path(#[from] PathError),
    /// Only a running node can be stopped or ended.
    #[error("`{0}` is not running")]
    NotRunning(NodeRef),
    /// A guard's test cannot be started at.
    #[error("`{0}` is part of a test, which only its guard can run")]
    IsTest(NodeRef),
    /// The agent has been asked to stop, which is never undone.
    #[error("agent {0} is stopping")]
    Stopping(AgentId),
}
