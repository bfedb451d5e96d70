//! The stage as a resource, and which entity has which agent.
//!
//! # Invariants
//!
//! 1. The resource is in the world whenever the game's code runs, so hooks and observers always find
//!    it. Only the stage is lent out, for work that has the `World`.
//! 2. Commands that come meanwhile are carried out, in turn, as soon as it is back.
//! 3. A dismissal cannot wait for that, since the agent's turn may be still to come. So it also
//!    cancels a token, which the stage looks at before each turn.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;
use std::time::Duration;
use std::{fmt, mem};

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use smallvec::SmallVec;
use tokio_util::sync::CancellationToken;

use super::disabling::Disabling;
use super::{Actor, Mode, Target};
use crate::base::unlocked;
use crate::node::effect;
use crate::{AgentId, OrHalt, Stage, Tree};

/// The resource that holds the stage on which every [`Brain<W>`](super::Brain) runs.
#[derive(Resource)]
pub struct Brains<W: Mode = World> {
    /// Never locked: the mutex only makes the stage `Sync`.
    pub(super) stage: Mutex<Option<Stage<Actor, W>>>,
    backlog: Vec<StageCommand<W>>,
    pub(super) agents: EntityHashMap<AgentEntry>,
    /// Restored agents, which the brains about to be inserted take in place of new ones.
    pub(super) restored: EntityHashMap<AgentId>,
    /// Agents whose targets have yet to be looked up.
    newcomers: Vec<AgentId>,
    /// Those for whom the last tick was the first here.
    pub(super) arrivals: Vec<AgentId>,
    pub(super) disabling: Disabling,
    /// Agents that may have to be paused or resumed.
    pub(super) to_review: Vec<AgentId>,
    /// Brains whose task entities may have to be disabled or enabled.
    pub(super) to_settle: Vec<Entity>,
    /// Brains whose next turn is the last chance to claim their restored tasks.
    pub(super) to_sweep: Vec<Entity>,
    pub(super) cloned_tasks: Vec<Entity>,
    /// `None` while the game's time stands still.
    pub(super) frame_length: Option<Duration>,
    pub(super) duty: Duty,
}

/// What the app is to do with its zone. One that hosts none always plays.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Duty {
    Play,
    /// Its last frame has been saved for an heir, so whatever changed now would be lost.
    HandOver,
    StandBy,
}

pub(super) struct AgentEntry {
    pub(super) agent: AgentId,
    dismissal: CancellationToken,
    /// As it was last seen.
    pub(super) target: Entity,
    pub(super) tasks: Tasks,
    /// Whether the game has paused it, as opposed to disabling its entity.
    pub(super) is_paused: bool,
    pub(super) are_tasks_disabled: bool,
    pub(super) has_unclaimed_tasks: bool,
}

pub(super) type Tasks = SmallVec<[Entity; 2]>;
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
    /// snapshot need entities, which [`add_restored`](Self::add_restored) gives them.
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

    pub(super) fn new(mut stage: Stage<Actor, W>) -> Self {
        // The stage keeps none until they are first asked for.
        stage.take_pause_notes();
        Self {
            stage: Mutex::new(Some(stage)),
            backlog: Vec::new(),
            agents: EntityHashMap::default(),
            restored: EntityHashMap::default(),
            newcomers: Vec::new(),
            arrivals: Vec::new(),
            disabling: Disabling::default(),
            to_review: Vec::new(),
            to_settle: Vec::new(),
            to_sweep: Vec::new(),
            cloned_tasks: Vec::new(),
            frame_length: None,
            duty: Duty::Play,
        }
    }

    /// Goes on with another stage's agents, which no entity has yet.
    pub(super) fn continue_from(&mut self, restored: Stage<Actor, W>) {
        for (entity, entry) in self.agents.drain() {
            self.disabling.forget(entity, entry.target);
        }
        self.newcomers.clear();
        self.to_review.clear();
        if let Ok(stage) = self.stage() {
            stage.continue_from(restored);
        }
    }

    /// Makes an agent the one that runs an entity's brain, unless it is.
    pub(super) fn bind(&mut self, entity: Entity, agent: AgentId) {
        let is_bound = self.agent(entity) == Some(agent);
        let Some(stage) = unlocked(&mut self.stage).as_mut().filter(|_| !is_bound) else { return };
        let dismissal = CancellationToken::new();
        if let Some(actor) = stage.agent_mut(agent) {
            actor.dismissal = Some(dismissal.clone());
        }
        if W::LENDS_WORLD {
            let _ = stage.force_stop_on(agent, dismissal.clone());
        }
        let entry = AgentEntry {
            agent,
            dismissal,
            target: entity,
            tasks: Tasks::new(),
            is_paused: false,
            are_tasks_disabled: false,
            has_unclaimed_tasks: false,
        };
        self.agents.insert(entity, entry);
        // With no tick to take them, those that have left would pile up.
        if self.newcomers.len() > 2 * stage.len() {
            self.newcomers.retain(|&id| stage.agent(id).is_some());
        }
        self.newcomers.push(agent);
    }

    /// How long the tick is that should be made now, if one should.
    pub(super) fn due_tick(&self) -> Option<Duration> {
        self.frame_length.filter(|_| self.duty == Duty::Play)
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

    /// The entity's entry, if its agent is still `agent`.
    pub(super) fn entry(&mut self, entity: Entity, agent: AgentId) -> Option<&mut AgentEntry> {
        let entry = self.agents.get_mut(&entity);
        entry.filter(|entry| entry.agent == agent && !entry.dismissal.is_cancelled())
    }

    /// Looks up new agents' targets. That waits for a tick, as a parent is often set after a spawn.
    pub(super) fn aim_newcomers(&mut self, parent_of: impl Fn(Entity) -> Option<Entity>) {
        let Some(stage) = unlocked(&mut self.stage) else { return };
        self.arrivals = mem::take(&mut self.newcomers);
        self.to_review.extend(&self.arrivals);
        for &id in &self.arrivals {
            let Some(actor) = stage.agent_mut(id) else { continue };
            match actor.target.resolve(actor.entity, &parent_of) {
                Ok(target) => actor.set_target(target),
                Err(fault) => {
                    // As a tree, the fault ends the agent in the way that any other would.
                    let Some(tree) = stage.tree(id) else { continue };
                    let raise =
                        effect("target", move |_: &mut Actor, _: &mut W| Err(fault).or_error());
                    let _ = stage.switch_tree(id, &Tree::new(tree.name().to_owned(), raise));
                }
            }
        }
    }

    /// Runs `work` on the stage and the trees' world, unless the stage is in use.
    pub(super) fn lend<T>(
        world: &mut World,
        work: impl FnOnce(&mut Stage<Actor, W>, &mut W) -> T,
    ) -> Option<T> {
        let mut stage = unlocked(&mut world.get_resource_mut::<Self>()?.stage).take()?;
        // The stage goes back even if it passes a panic on.
        let (result, mut changes) =
            W::lend(world, |mode| catch_unwind(AssertUnwindSafe(|| work(&mut stage, mode))));
        if let Some(mut brains) = world.get_resource_mut::<Self>() {
            *unlocked(&mut brains.stage) = Some(stage);
            mem::take(&mut brains.backlog).into_iter().for_each(|command| brains.apply(command));
        }
        changes.apply(world);
        Some(result.unwrap_or_else(|panic| resume_unwind(panic)))
    }

    fn apply(&mut self, command: StageCommand<W>) {
        let Some(stage) = unlocked(&mut self.stage) else { return self.backlog.push(command) };
        match command {
            StageCommand::Start(tree, target, entity) => {
                let spawn = || stage.spawn(&stage.after_reloads(&tree), Actor::new(entity, target));
                let agent = self.restored.remove(&entity).unwrap_or_else(spawn);
                self.bind(entity, agent);
            }
            StageCommand::Dismiss(entity) => {
                let Some(entry) = self.agents.remove(&entity) else { return };
                self.disabling.forget(entity, entry.target);
                if let Some(actor) = stage.agent_mut(entry.agent) {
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
