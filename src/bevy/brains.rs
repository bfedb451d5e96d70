//! The stage as a resource, and which entity has which agent.
//!
//! # Invariants
//!
//! 1. The resource never leaves the world, so hooks and observers always find it. Only the stage
//!    is lent out, for a tick that has the `World`.
//! 2. Commands that come meanwhile are carried out, in turn, as soon as it is back.
//! 3. A dismissal cannot wait for that, since the agent's turn may be still to come. So it also
//!    cancels a token, which the stage looks at before each turn.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use std::{fmt, mem};

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use smallvec::SmallVec;
use tokio_util::sync::CancellationToken;

use super::{Actor, Mode, Target};
use crate::node::effect;
use crate::{AgentId, OrHalt, Stage, Tree};

/// The resource that holds the stage on which every [`Brain<W>`](super::Brain) runs.
#[derive(Resource)]
pub struct Brains<W: Mode = World> {
    /// Never locked: the mutex only makes the stage `Sync`.
    stage: Mutex<Option<Stage<Actor, W>>>,
    backlog: Vec<StageCommand<W>>,
    agents: EntityHashMap<AgentEntry>,
    /// Imported agents, which the brains about to be inserted take in place of new ones.
    pub(super) imported: EntityHashMap<AgentId>,
    /// Agents whose targets have yet to be looked up.
    newcomers: Vec<AgentId>,
    pub(super) frame_length: Duration,
}

struct AgentEntry {
    agent: AgentId,
    dismissal: CancellationToken,
    tasks: Tasks,
}

type Tasks = SmallVec<[Entity; 2]>;
type Call<W> = Box<dyn FnOnce(&mut Stage<Actor, W>, AgentId) + Send + Sync>;

enum StageCommand<W: Mode> {
    Start(Tree<Actor, W>, Target, Entity),
    Dismiss(Entity),
    Call(Call<W>, Entity),
}

impl<W: Mode> Brains<W> {
    /// The stage, for its boards, messages, pauses, snapshots and settings.
    ///
    /// The plugin ticks it and takes its exits. Do not replace it or import into it: agents from a
    /// snapshot need entities, which [`import`](Self::import) gives them.
    ///
    /// # Errors
    ///
    /// In a leaf, or an observer that a leaf set off, the stage is in use. There,
    /// [`with_agent`](Self::with_agent) still works.
    pub fn stage(&mut self) -> Result<&mut Stage<Actor, W>, StageUnavailable> {
        unlocked(&mut self.stage).as_mut().ok_or(StageUnavailable)
    }

    /// The agent that runs an entity's brain. A brain that a leaf inserts has one after that tick.
    pub fn agent(&self, entity: Entity) -> Option<AgentId> {
        self.agents
            .get(&entity)
            .filter(|entry| !entry.dismissal.is_cancelled())
            .map(|entry| entry.agent)
    }

    /// Calls `call` with the stage and the entity's agent: now, or if the stage is in use, as soon
    /// as the tick is over. It is not called if by then the entity has no running brain.
    pub fn with_agent(
        &mut self,
        entity: Entity,
        call: impl FnOnce(&mut Stage<Actor, W>, AgentId) + Send + Sync + 'static,
    ) {
        self.apply(StageCommand::Call(Box::new(call), entity));
    }

    pub(super) fn new(stage: Stage<Actor, W>) -> Self {
        Self {
            stage: Mutex::new(Some(stage)),
            backlog: Vec::new(),
            agents: EntityHashMap::default(),
            imported: EntityHashMap::default(),
            newcomers: Vec::new(),
            frame_length: Duration::ZERO,
        }
    }

    pub(super) fn start(&mut self, entity: Entity, tree: Tree<Actor, W>, target: Target) {
        self.apply(StageCommand::Start(tree, target, entity));
    }

    /// Forces the entity's agent to stop, and gives its task entities for the caller to despawn.
    pub(super) fn dismiss(&mut self, entity: Entity) -> Tasks {
        let tasks = self.agents.get_mut(&entity).map(|entry| {
            entry.dismissal.cancel();
            mem::take(&mut entry.tasks)
        });
        self.apply(StageCommand::Dismiss(entity));
        tasks.unwrap_or_default()
    }

    /// The task entities of the entity's agent, if that is still `agent`.
    pub(super) fn tasks(&mut self, entity: Entity, agent: AgentId) -> Option<&mut Tasks> {
        let is_current = self.agent(entity) == Some(agent);
        self.agents.get_mut(&entity).filter(|_| is_current).map(|entry| &mut entry.tasks)
    }

    /// Looks up new agents' targets. That waits for a tick, as a parent is often set after a spawn.
    pub(super) fn aim_newcomers(&mut self, parent_of: impl Fn(Entity) -> Option<Entity>) {
        let Some(stage) = unlocked(&mut self.stage) else { return };
        for id in self.newcomers.drain(..) {
            let Some(actor) = stage.agent_mut(id) else { continue };
            match actor.target.resolve(actor.entity, &parent_of) {
                Ok(target) => actor.set_target(target),
                Err(fault) => {
                    // As a tree, the fault ends the agent in the way that any other would.
                    let Some(tree) = stage.tree(id) else { continue };
                    let raise =
                        effect("target", move |_: &mut Actor, _: &mut W| Err(fault).or_error());
                    let _ = stage.switch(id, &Tree::new(tree.name().to_owned(), raise));
                }
            }
        }
    }

    pub(super) fn lend(&mut self) -> Option<Stage<Actor, W>> {
        unlocked(&mut self.stage).take()
    }

    pub(super) fn take_back(&mut self, stage: Stage<Actor, W>) {
        *unlocked(&mut self.stage) = Some(stage);
        mem::take(&mut self.backlog).into_iter().for_each(|command| self.apply(command));
    }

    fn apply(&mut self, command: StageCommand<W>) {
        let Some(stage) = unlocked(&mut self.stage) else { return self.backlog.push(command) };
        match command {
            StageCommand::Start(tree, target, entity) => {
                let imported = self.imported.remove(&entity);
                let agent =
                    imported.unwrap_or_else(|| stage.spawn(&tree, Actor::new(entity, target)));
                let dismissal = CancellationToken::new();
                if let Some(actor) = stage.agent_mut(agent) {
                    actor.dismissal = Some(dismissal.clone());
                }
                if W::LENDS_WORLD {
                    let _ = stage.force_stop_on(agent, dismissal.clone());
                }
                self.agents.insert(entity, AgentEntry { agent, dismissal, tasks: Tasks::new() });
                self.newcomers.push(agent);
            }
            StageCommand::Dismiss(entity) => {
                if let Some(entry) = self.agents.remove(&entity)
                    && let Some(actor) = stage.agent_mut(entry.agent)
                {
                    entry.dismissal.cancel();
                    actor.is_leaving = true;
                    let _ = stage.force_stop(entry.agent);
                }
            }
            StageCommand::Call(call, entity) => {
                if let Some(entry) = self.agents.get(&entity)
                    && stage.agent(entry.agent).is_some()
                {
                    call(stage, entry.agent);
                }
            }
        }
    }
}

fn unlocked<T>(mutex: &mut Mutex<T>) -> &mut T {
    mutex.get_mut().unwrap_or_else(PoisonError::into_inner)
}

impl<W: Mode> fmt::Debug for Brains<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Brains").field("entities", &self.agents.len()).finish_non_exhaustive()
    }
}

/// The stage was asked for from inside its own tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the stage is being ticked; use `Brains::with_agent`, which waits until the tick is over")]
#[non_exhaustive]
pub struct StageUnavailable;
