//! A tree as a component, from its insertion to its end.

use std::any::type_name;
use std::fmt;

use bevy_ecs::entity::MapEntities;
use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;

use super::{Actor, Brains, Mode, Target};
use crate::{AgentId, Ending, Exit, Outcome, Stage, Tree, TreeError};

/// Has an entity run a tree, from the next tick on.
///
/// When the tree ends, the component is removed and [`BrainEnded`] is triggered.
///
/// Despawning the entity, or removing or replacing the component, is a ForceStop. The tree's task
/// entities go at once, and it gets no further turn. If a leaf does that to its own entity, the
/// turn goes on to the first node that waits, spawns a task or triggers a request.
///
/// While the entity or its target is disabled, the tree is [paused](crate::Stage::pause).
#[derive(Component)]
#[component(immutable, map_entities, on_insert = start::<W>, on_discard = dismiss::<W>)]
#[doc(alias = "BehaveTree")]
pub struct Brain<W: Mode = World> {
    pub(super) tree: Tree<Actor, W>,
    pub(super) target: Target,
}

impl<W: Mode> Brain<W> {
    /// A brain that acts for its own entity. If the tree has been [reloaded](crate::Stage::replace_tree),
    /// it runs the new one.
    pub fn new(tree: &Tree<Actor, W>) -> Self {
        Self { tree: tree.clone(), target: Target::Itself }
    }

    /// Has it act for another.
    #[must_use]
    pub fn targeting(self, target: Target) -> Self {
        Self { target, ..self }
    }
}

/// A clone starts from the top.
impl<W: Mode> Clone for Brain<W> {
    fn clone(&self) -> Self {
        Self::new(&self.tree).targeting(self.target)
    }
}

impl<W: Mode> MapEntities for Brain<W> {
    fn map_entities<E: EntityMapper>(&mut self, mapper: &mut E) {
        self.target.map_entities(mapper);
    }
}

impl<W: Mode> fmt::Debug for Brain<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Brain").field("tree", &self.tree).field("target", &self.target).finish()
    }
}

/// Trigger this to ask an entity's tree to stop. Its leaves hear of it on the next tick, and get the
/// grace period to wind down. An entity without a [`Brain`] ignores it.
#[derive(EntityEvent, Clone, Copy, Debug)]
pub struct RequestStop {
    /// The entity that has the brain.
    pub entity: Entity,
}

/// Triggered after a tick, once for each [`Brain`] that has ended in any way.
///
/// After a ForceStop, the entity may be gone or have a new brain.
#[derive(EntityEvent, Clone, Debug)]
#[doc(alias = "BehaveFinished")]
#[non_exhaustive]
pub struct BrainEnded {
    /// The entity that had the brain.
    pub entity: Entity,
    /// The entity that it acted for.
    pub target: Entity,
    /// The root's outcome. After either kind of stop it is `Err(Halt::Stopped)`.
    pub outcome: Outcome,
    /// How it came about.
    pub ending: Ending,
    /// The cause and the node, if the outcome is `Err(Halt::Error)`.
    pub error: Option<TreeError>,
}

fn start<W: Mode>(mut world: DeferredWorld<'_>, HookContext { entity, .. }: HookContext) {
    let Some(brain) = world.get::<Brain<W>>(entity).cloned() else { return };
    match world.get_resource_mut::<Brains<W>>() {
        Some(mut brains) => brains.start(entity, brain.tree, brain.target),
        None => tracing::warn!(
            "the brain of entity {entity} will not run until a `TreePlugin<{}>` is added",
            type_name::<W>()
        ),
    }
}

fn dismiss<W: Mode>(mut world: DeferredWorld<'_>, HookContext { entity, .. }: HookContext) {
    let Some(mut brains) = world.get_resource_mut::<Brains<W>>() else { return };
    for task in brains.dismiss(entity) {
        world.commands().entity(task).try_despawn();
    }
}

pub(super) fn request_stop<W: Mode>(request: On<RequestStop>, mut brains: ResMut<Brains<W>>) {
    brains.with_agent(request.entity, |stage, id| {
        // Stopping an agent that has left is no mistake.
        let _ = stage.request_stop(id);
    });
}

/// Gives an entity the brain of an agent that has been restored.
pub(super) fn seat<W: Mode>(world: &mut World, agent: AgentId) {
    let Ok(stage) = world.resource_mut::<Brains<W>>().into_inner().stage() else { return };
    let (Some(tree), Some(actor)) = (stage.lasting_tree(agent), stage.agent(agent)) else { return };
    let (entity, brain) = (actor.entity, Brain { tree, target: actor.targeting() });
    // An observer of an earlier insertion may have despawned it.
    let is_there = world.get_entity(entity).is_ok();
    let brains = world.resource_mut::<Brains<W>>().into_inner();
    if is_there {
        brains.restored.insert(entity, agent);
        world.entity_mut(entity).insert(brain);
    } else if let Ok(stage) = brains.stage() {
        leave_out(stage, agent);
    }
}

/// Drops a restored agent that no entity is to have.
pub(super) fn leave_out<W: Mode>(stage: &mut Stage<Actor, W>, agent: AgentId) {
    stage.agent_mut(agent).into_iter().for_each(|actor| actor.is_leaving = true);
    let _ = stage.suspend(agent);
}

/// Tells the world that an agent has left the stage.
pub(super) fn conclude<W: Mode>(world: &mut World, exit: Exit<Actor>) {
    let Exit { outcome, ending, error, agent: actor, .. } = exit;
    if actor.dismissal.is_none() {
        // An import left it out, so it was never an entity's.
        return;
    }
    // Once this brain is dismissed, any that the entity has is a successor.
    if !actor.is_dismissed()
        && let Ok(mut entity) = world.get_entity_mut(actor.entity)
    {
        entity.remove::<Brain<W>>();
    }
    let (entity, target) = (actor.entity, actor.target());
    world.trigger(BrainEnded { entity, target, outcome, ending, error });
}
