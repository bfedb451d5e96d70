//! Leaves that hand their work to the game's systems and observers.

use std::borrow::Cow;
use std::future::pending;
use std::sync::{Arc, OnceLock};

use bevy_ecs::prelude::*;

use super::{Actor, Brains, Mode, Reply};
use crate::node::action;
use crate::{AgentId, Behavior, Cx, Halt, Ticket};

/// Spawns an entity with a clone of `bundle` and a [`Reply`], and sleeps until that is answered.
///
/// The entity is despawned when the leaf ends, however it does. If the game despawns it first, the
/// leaf fails. For an answer with a value, or a bundle made on the spot, use [`Cx::spawn_task`].
///
/// A snapshot or a reload keeps an answer that has come. If none has, the entity is spawned again.
pub fn spawn_task<W: Mode>(
    name: impl Into<Cow<'static, str>>,
    bundle: impl Bundle + Clone,
) -> impl Behavior<Actor, W> {
    action(name.into(), async move |cx: Cx<Actor, W>| {
        let task = TaskEntity::new(cx);
        cx.unless_dismissed(cx.sole_request(issue(task.spawner(bundle)))).await
    })
}

/// Triggers a [`Request`] with a clone of `payload`, and sleeps until it is answered.
///
/// If no observer answers it or [takes](Reply::take) its ticket, the leaf fails. For an answer with
/// a value, or a payload made on the spot, use [`Cx::trigger`].
///
/// A snapshot or a reload keeps an answer that has come. If none has, the event is triggered again.
pub fn trigger<W: Mode>(
    name: impl Into<Cow<'static, str>>,
    payload: impl Clone + Send + Sync + 'static,
) -> impl Behavior<Actor, W> {
    action(name.into(), move |cx: Cx<Actor, W>| {
        cx.unless_dismissed(cx.sole_request(issue(announce(payload))))
    })
}

/// The event of a [`trigger`] leaf, with a payload of type `P` and an answer of type `T`.
#[derive(EntityEvent, Debug)]
#[doc(alias = "BehaveTrigger")]
#[non_exhaustive]
pub struct Request<P: Send + Sync + 'static, T: Send + 'static = ()> {
    /// The entity whose brain is asking.
    pub entity: Entity,
    /// What it asks.
    pub payload: P,
    /// Where the answer goes.
    pub reply: Reply<T>,
}

/// # Bevy
///
/// After a restore these ask again, [as any request does](Cx::request).
impl<W: Mode> Cx<Actor, W> {
    /// Spawns an entity with `bundle` and a [`Reply<T>`], and waits for the answer. The entity
    /// lives as long as the wait.
    pub async fn spawn_task<T: Send + 'static>(self, bundle: impl Bundle) -> Result<T, Halt> {
        let task = TaskEntity::new(self);
        self.unless_dismissed(self.request(issue(task.spawner(bundle)))).await
    }

    /// Triggers a [`Request<P, T>`], and waits for the answer.
    pub async fn trigger<T: Send + 'static, P: Send + Sync + 'static>(
        self,
        payload: P,
    ) -> Result<T, Halt> {
        self.unless_dismissed(self.request(issue(announce(payload)))).await
    }

    async fn unless_dismissed<T>(self, answer: impl Future<Output = T>) -> T {
        let answer = answer.await;
        if self.with(|actor, _| actor.is_dismissed()) {
            // The ForceStop is on its way, and no answer may steer the tree meanwhile.
            pending::<()>().await;
        }
        answer
    }
}

/// Makes a reply of a ticket, and has `deliver` put that into the world.
fn issue<W: Mode, T: Send + 'static>(
    deliver: impl FnOnce(&mut World, Reply<T>) + Send + 'static,
) -> impl FnOnce(&mut Actor, &mut W, Ticket<T>) {
    |actor, mode, ticket| {
        let (agent, reply) = (ticket.agent(), Reply::new(actor, ticket));
        mode.change(move |world| {
            let current = world.get_resource::<Brains<W>>();
            let current = current.and_then(|brains| brains.agent(reply.entity()));
            if current == Some(agent) && reply.is_open() {
                deliver(world, reply);
            }
        });
    }
}

fn announce<P: Send + Sync + 'static, T: Send + 'static>(
    payload: P,
) -> impl FnOnce(&mut World, Reply<T>) {
    |world, reply| world.trigger(Request { entity: reply.entity(), payload, reply })
}

/// Despawns a task entity when its leaf ends or is dropped.
struct TaskEntity<W: Mode> {
    cx: Cx<Actor, W>,
    agent: AgentId,
    /// Set by the spawn, which may still be in a queue.
    spawned: Arc<OnceLock<Entity>>,
}

impl<W: Mode> TaskEntity<W> {
    fn new(cx: Cx<Actor, W>) -> Self {
        Self { cx, agent: cx.id(), spawned: Arc::default() }
    }

    fn spawner<B: Bundle, T: Send + 'static>(
        &self,
        bundle: B,
    ) -> impl FnOnce(&mut World, Reply<T>) + use<W, B, T> {
        let (spawned, agent) = (Arc::clone(&self.spawned), self.agent);
        move |world, reply| {
            let owner = reply.entity();
            let entity = world.spawn((bundle, reply)).id();
            let _ = spawned.set(entity);
            let brains = world.get_resource_mut::<Brains<W>>();
            match brains.and_then(|brains| brains.into_inner().tasks(owner, agent)) {
                Some(tasks) => tasks.push(entity),
                // An observer of the spawn has dismissed the brain.
                None => _ = world.try_despawn(entity),
            }
        }
    }
}

impl<W: Mode> Drop for TaskEntity<W> {
    fn drop(&mut self) {
        let (spawned, agent) = (Arc::clone(&self.spawned), self.agent);
        self.cx.try_with(|actor, mode| {
            let owner = actor.entity();
            mode.change(move |world| {
                let Some(&entity) = spawned.get() else { return };
                if let Some(mut brains) = world.get_resource_mut::<Brains<W>>()
                    && let Some(tasks) = brains.tasks(owner, agent)
                {
                    tasks.retain(|task| *task != entity);
                }
                // The game may have despawned it already.
                let _ = world.try_despawn(entity);
            });
        });
    }
}
