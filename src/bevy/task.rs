//! Task entities, from their spawn or their restore to their end.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::mem;
use std::sync::{Arc, OnceLock};

use bevy_ecs::bundle::BundleScratch;
use bevy_ecs::entity::{ComponentCloneCtx, SourceComponent};
use bevy_ecs::prelude::*;

use super::columns::{Columns, Encoded};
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
        is_answered: fn(EntityRef<'_>) -> bool,
    },
    /// It has been restored, and its saved components wait for the leaf to ask again.
    Unclaimed(Box<Unclaimed>),
}

#[derive(Clone)]
pub(super) struct Unclaimed {
    pub(super) columns: Arc<Columns>,
    pub(super) components: Encoded,
}

impl Unclaimed {
    /// Has `insert` set the task up. What that changes of the saved components of the task, its brain's
    /// entity and its target was done on the last host, so it is undone.
    fn resume(
        self,
        world: &mut World,
        [task, owner, target]: [Entity; 3],
        insert: impl FnOnce(&mut World),
    ) {
        let encode = |entity| Some((entity, self.columns.encode(world.get_entity(entity).ok()?)));
        let others = [owner].into_iter().chain((target != owner).then_some(target));
        let others: Vec<_> = others.filter_map(encode).collect();
        insert(world);
        for (entity, mut saved) in [(task, self.components)].into_iter().chain(others) {
            let scratch = &mut BundleScratch::default();
            if let Err(error) = self.columns.put_right((world, entity), &mut saved, None, scratch) {
                tracing::error!(%error, "a task does not carry on as it was saved");
            }
        }
    }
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
    /// Tells it from others of that name that run beside it.
    pub(super) number: u32,
    /// Whether the leaf was waiting for it when it was saved.
    pub(super) is_restored: bool,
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
    is_restored: bool,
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
                let step =
                    u64::from(it.number) << 32 | u64::from(crc32fast::hash(it.name.as_bytes()));
                draw(acting_identity(scope), step)
            };
            Self {
                agent: *slot.asked_by.get_or_init(|| scope.agent().id),
                slot: Arc::clone(slot),
                name: Name::new(name),
                key: step.map(key),
                is_restored: step.is_some_and(|step| step.is_restored),
            }
        })
    }

    pub(super) fn spawn<W: Mode, T: Send + 'static>(
        self,
        world: &mut World,
        bundle: impl Bundle,
        mut reply: Reply<T>,
    ) {
        let (owner, target) = (reply.entity(), reply.target());
        let is_answered = |task: EntityRef<'_>| task.get().is_some_and(Reply::<T>::is_answered);
        let own = Task::<W>::new(owner, self.key, TaskState::Live { is_answered });
        // The game's bundle comes apart from ours, since it may have a name or a parent of its own.
        let (entity, saved) = match self.claim::<W>(world, owner) {
            Some((entity, saved)) => {
                (world.entity_mut(entity).insert((own, self.name)).id(), Some(saved))
            }
            None => (world.spawn((own, self.name, ChildOf(owner))).id(), None),
        };
        reply.is_restored = saved.is_some();
        let _ = self.slot.spawned.set(entity);
        let brains = world.get_resource_mut::<Brains<W>>();
        match brains.and_then(|brains| brains.into_inner().entry(owner, self.agent)) {
            Some(_) if saved.is_some() => {}
            Some(entry) => entry.tasks.push(entity),
            // An observer of the spawn has dismissed the brain.
            None => _ = world.try_despawn(entity),
        }
        let insert = |world: &mut World| {
            if let Ok(mut task) = world.get_entity_mut(entity) {
                task.insert((bundle, reply));
            }
        };
        match saved {
            Some(saved) => saved.resume(world, [entity, owner, target], insert),
            None => insert(world),
        }
    }

    /// The restored task entity that it stands for.
    fn claim<W: Mode>(&self, world: &World, owner: Entity) -> Option<(Entity, Unclaimed)> {
        let wanted = self.key.filter(|_| self.is_restored)?;
        let tasks = &world.get_resource::<Brains<W>>()?.agents.get(&owner)?.tasks;
        tasks.iter().find_map(|&entity| match world.get::<Task<W>>(entity)? {
            Task { key, state: TaskState::Unclaimed(saved), .. } if *key == Some(wanted) => {
                Some((entity, Unclaimed::clone(saved)))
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
