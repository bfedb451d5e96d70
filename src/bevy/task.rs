//! Task entities, from their spawn or their restore to their end.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::mem;
use std::sync::{Arc, OnceLock};

use bevy_ecs::bundle::BundleScratch;
use bevy_ecs::entity::{ComponentCloneCtx, SourceComponent};
use bevy_ecs::prelude::*;

use super::value::{Value, insert_all};
use super::{Actor, Brains, Mode, Reply};
use crate::base::random::draw;
use crate::cx::in_tree;
use crate::cx::saving::acting_identity;
use crate::engine::context::scope::reveal;
use crate::{AgentId, Cx};

/// What a restored leaf knows its task by. It is stored data.
pub(super) type TaskKey = u64;

/// Marks a task entity.
#[derive(Component)]
#[component(clone_behavior = Custom(note_clone::<W>))]
pub(super) struct Task<W: Mode> {
    /// The entity that has the brain.
    pub(super) owner: Entity,
    pub(super) key: Option<TaskKey>,
    pub(super) state: TaskState,
    mode: PhantomData<fn(W)>,
}

pub(super) enum TaskState {
    Live {
        is_open: fn(EntityRef<'_>) -> bool,
    },
    /// It has been restored, and its saved components wait for the leaf to ask again.
    Unclaimed(Vec<Value>),
}

impl<W: Mode> Task<W> {
    pub(super) fn new(owner: Entity, key: Option<TaskKey>, state: TaskState) -> Self {
        Self { owner, key, state, mode: PhantomData }
    }
}

/// A task that is cloned with its parent would have no leaf to end it. Bevy still needs it for now.
fn note_clone<W: Mode>(_: &SourceComponent<'_>, cloning: &mut ComponentCloneCtx<'_, '_>) {
    let clone = cloning.target();
    cloning.queue_deferred(move |world, _| {
        world
            .get_resource_mut::<Brains<W>>()
            .into_iter()
            .for_each(|mut it| it.cloned_tasks.push(clone));
    });
}

/// Which of its leaf's tasks one is.
#[derive(Clone, Copy)]
pub(super) struct Step<'a> {
    pub(super) name: &'a str,
    /// Whether the leaf was waiting for it when it was saved.
    pub(super) is_resumed: bool,
}

/// Despawns a task entity when its leaf ends or is dropped.
pub(super) struct TaskEntity<W: Mode>(pub(super) Arc<TaskSlot>, PhantomData<fn(W)>);

/// It stays empty while a routine is replayed, which has no agent and no world.
#[derive(Default)]
pub(super) struct TaskSlot {
    asked_by: OnceLock<AgentId>,
    /// Set by the spawn, which may still be in a queue.
    spawned: OnceLock<Entity>,
}

/// What a leaf knows of the task entity that it is asking for.
pub(super) struct Spawner {
    agent: AgentId,
    slot: Arc<TaskSlot>,
    name: Name,
    key: Option<TaskKey>,
    is_resumed: bool,
}

impl<W: Mode> TaskEntity<W> {
    pub(super) fn new() -> Self {
        Self(Arc::default(), PhantomData)
    }
}

impl Spawner {
    /// With no `name` the task has its leaf's. With no `step`, it starts afresh after a restore.
    pub(super) fn new(slot: &Arc<TaskSlot>, name: Option<&str>, step: Option<Step<'_>>) -> Self {
        in_tree(|scope| {
            let leaf = scope.agent().tree.outline.node(scope.acting.get());
            let name = match (name, &leaf.names.name) {
                (None, Some(leafs)) => leafs.clone(),
                (name, _) => Cow::Owned(name.unwrap_or(leaf.label()).to_owned()),
            };
            let key = |it: Step<'_>| {
                draw(acting_identity(scope), crc32fast::hash(it.name.as_bytes()).into())
            };
            Self {
                agent: *slot.asked_by.get_or_init(|| scope.agent().id),
                slot: Arc::clone(slot),
                name: Name::new(name),
                key: step.map(key),
                is_resumed: step.is_some_and(|step| step.is_resumed),
            }
        })
    }

    pub(super) fn spawn<W: Mode, T: Send + 'static>(
        self,
        world: &mut World,
        bundle: impl Bundle,
        reply: Reply<T>,
    ) {
        let owner = reply.entity();
        let is_open = |task: EntityRef<'_>| task.get::<Reply<T>>().is_some_and(Reply::is_open);
        let own = Task::<W>::new(owner, self.key, TaskState::Live { is_open });
        // The game's bundle comes apart from ours, since it may have a name or a parent of its own.
        let (entity, values) = match self.claim::<W>(world, owner) {
            Some((entity, values)) => {
                (world.entity_mut(entity).insert((own, self.name)).id(), values)
            }
            None => (world.spawn((own, self.name, ChildOf(owner))).id(), Vec::new()),
        };
        let _ = self.slot.spawned.set(entity);
        let brains = world.get_resource_mut::<Brains<W>>();
        match brains.and_then(|brains| brains.into_inner().entry(owner, self.agent)) {
            Some(entry) if entry.tasks.contains(&entity) => {}
            Some(entry) => entry.tasks.push(entity),
            // An observer of the spawn has dismissed the brain.
            None => _ = world.try_despawn(entity),
        }
        if let Ok(mut task) = world.get_entity_mut(entity) {
            task.insert((bundle, reply));
        }
        if !values.is_empty() {
            insert_all(world, entity, values, &mut BundleScratch::default());
        }
    }

    /// The restored task entity that it stands for, and that one's saved components.
    fn claim<W: Mode>(&self, world: &mut World, owner: Entity) -> Option<(Entity, Vec<Value>)> {
        let wanted = self.key.filter(|_| self.is_resumed)?;
        let tasks = world.get_resource::<Brains<W>>()?.agents.get(&owner)?.tasks.clone();
        tasks.into_iter().find_map(|entity| match world.get_mut::<Task<W>>(entity)?.into_inner() {
            Task { key, state: TaskState::Unclaimed(values), .. } if *key == Some(wanted) => {
                Some((entity, mem::take(values)))
            }
            _ => None,
        })
    }
}

impl<W: Mode> Drop for TaskEntity<W> {
    fn drop(&mut self) {
        let Some(&agent) = self.0.asked_by.get() else { return };
        let slot = Arc::clone(&self.0);
        let despawn = |actor: &mut Actor, mode: &mut W| {
            let owner = actor.entity();
            mode.change(move |world| {
                slot.spawned
                    .get()
                    .into_iter()
                    .for_each(|&task| despawn::<W>(world, owner, agent, task));
            });
        };
        // A routine's own code has the scope hidden.
        reveal(|| Cx::current().try_with(despawn));
    }
}

fn despawn<W: Mode>(world: &mut World, owner: Entity, agent: AgentId, task: Entity) {
    if let Some(mut brains) = world.get_resource_mut::<Brains<W>>()
        && let Some(entry) = brains.entry(owner, agent)
    {
        entry.tasks.retain(|known| *known != task);
    }
    // The game may have despawned it already.
    let _ = world.try_despawn(task);
}

impl<W: Mode> Brains<W> {
    /// Gives a restored task entity to the brain of `owner`. Says whether there is one.
    pub(super) fn add_unclaimed(&mut self, owner: Entity, task: Entity) -> bool {
        let Some(entry) = self.agents.get_mut(&owner) else { return false };
        entry.tasks.push(task);
        entry.has_unclaimed_tasks = true;
        let agent = entry.agent;
        // The task would stand still until the agent's turn.
        self.stage().into_iter().for_each(|stage| stage.skip_interval(agent));
        true
    }
}

/// Despawns clones of task entities, and restored ones that their agent's first turn has not claimed.
pub(super) fn sweep_unclaimed<W: Mode>(world: &mut World) {
    let Some(mut brains) = world.get_resource_mut::<Brains<W>>() else { return };
    let (clones, owners) = (mem::take(&mut brains.cloned_tasks), mem::take(&mut brains.to_sweep));
    clones.into_iter().for_each(|clone| _ = world.try_despawn(clone));
    for owner in owners {
        let entry = world.resource_mut::<Brains<W>>().into_inner().agents.get_mut(&owner);
        let Some(entry) = entry.filter(|entry| !entry.are_tasks_disabled) else { continue };
        entry.has_unclaimed_tasks = false;
        let agent = entry.agent;
        for task in entry.tasks.clone() {
            if matches!(
                world.get::<Task<W>>(task),
                Some(Task { state: TaskState::Unclaimed(_), .. })
            ) {
                despawn::<W>(world, owner, agent, task);
            }
        }
    }
}
