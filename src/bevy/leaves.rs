//! Leaves that hand their work to the game's systems and observers.

use std::any::{type_name, type_name_of_val};
use std::borrow::Cow;
use std::future::pending;
use std::sync::Arc;

use bevy_ecs::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::disabling::shapes;
use super::task::{Spawner, Step, TaskEntity};
use super::{Actor, Brains, Mode, Reply};
use crate::cx::in_leaf;
use crate::engine::context::leaf::flag;
use crate::engine::state::answer;
use crate::node::action;
use crate::{AgentId, Behavior, Cx, Halt, Routine, Ticket};

/// Spawns an entity with a clone of `bundle` and a [`Reply`], and sleeps until that is answered.
///
/// The entity has the leaf's [`Name`] and is a child of the brain's, unless `bundle` says otherwise.
/// It is despawned when the leaf ends, however it does. If the game despawns it first, the leaf
/// fails. For an answer with a value, or a bundle made on the spot, use [`Routine::spawn_task`].
///
/// A snapshot or a reload keeps an answer that has come. If none has, the entity is spawned again,
/// and a [`HostPlugin`](super::HostPlugin) puts back those of its components that it saves.
#[doc(alias = "spawn_named")]
pub fn spawn_task<W: Mode>(
    name: impl Into<Cow<'static, str>>,
    bundle: impl Bundle + Clone,
) -> impl Behavior<Actor, W> {
    action(name.into(), move |cx: Cx<Actor, W>| cx.task(answer::STEP, bundle))
}

/// Triggers a [`Request`] with a clone of `payload`, and sleeps until it is answered.
///
/// If no observer answers it or [takes](Reply::take) its ticket, the leaf fails. For an answer with
/// a value, or a payload made on the spot, use [`Routine::trigger`].
///
/// It is an action, so a reactive node that comes to it stops the running branch. For a test, use a
/// [`system_condition`](super::system_condition), or make it the test of a [guard](crate::node::guard).
///
/// A snapshot or a reload keeps an answer that has come. If none has, the event is triggered again.
pub fn trigger<W: Mode>(
    name: impl Into<Cow<'static, str>>,
    payload: impl Clone + Send + Sync + 'static,
) -> impl Behavior<Actor, W> {
    action(name.into(), move |cx: Cx<Actor, W>| cx.event(answer::STEP, payload))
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
/// After a restore an action starts again, and so asks again. Only its first request is spared that,
/// if it had failed or been answered with `()`. A [routine](Routine::spawn_task) keeps every answer.
impl<W: Mode> Cx<Actor, W> {
    /// Spawns an entity with `bundle` and a [`Reply<T>`], and waits for the answer. The entity
    /// lives as long as the wait.
    pub async fn spawn_task<T: Send + 'static>(self, bundle: impl Bundle) -> Result<T, Halt> {
        self.task(type_name_of_val(&bundle), bundle).await
    }

    /// Triggers a [`Request<P, T>`], and waits for the answer.
    pub async fn trigger<T: Send + 'static, P: Send + Sync + 'static>(
        self,
        payload: P,
    ) -> Result<T, Halt> {
        self.event(type_name::<P>(), payload).await
    }

    async fn task<T: Send + 'static>(
        self,
        name: &'static str,
        bundle: impl Bundle,
    ) -> Result<T, Halt> {
        let (step, task) = (first_step(name), TaskEntity::<W>::new());
        let spawner = Spawner::new(&task.0, None, step);
        self.ask(step, |world, reply| spawner.spawn::<W, T>(world, bundle, reply)).await
    }

    async fn event<T: Send + 'static>(
        self,
        name: &'static str,
        payload: impl Send + Sync + 'static,
    ) -> Result<T, Halt> {
        self.ask(first_step(name), announce(payload)).await
    }

    async fn ask<T: Send + 'static>(
        self,
        step: Option<Step<'static>>,
        deliver: impl FnOnce(&mut World, Reply<T>) + Send + 'static,
    ) -> Result<T, Halt> {
        let answer = match step {
            Some(step) => self.first_request(step.name, issue(deliver)).await,
            None => self.request(issue(deliver)).await,
        };
        if self.with(|actor, _| actor.is_dismissed()) {
            // The ForceStop is on its way, and no answer may steer the tree meanwhile.
            pending::<()>().await;
        }
        answer
    }
}

/// Only a leaf's first request can be known again when the leaf starts over.
fn first_step(name: &'static str) -> Option<Step<'static>> {
    in_leaf(|scope| {
        let is_first = !scope.leaf.has(flag::HAS_REQUESTED);
        scope.leaf.raise(flag::HAS_REQUESTED);
        is_first.then(|| Step { name, number: 0, is_restored: scope.leaf.has(flag::RESUMED) })
    })
}

/// # Bevy
///
/// These are [requests](Routine::request), so an answer survives a move from the moment that it is given.
impl<W: Mode> Routine<Actor, W> {
    /// Spawns an entity with `bundle` and a [`Reply<T>`], and waits for the answer. The entity has
    /// the step's name, and is otherwise like that of the [`spawn_task`] leaf.
    #[track_caller]
    pub fn spawn_task<T: Serialize + DeserializeOwned + Send + 'static>(
        &self,
        name: impl AsRef<str>,
        bundle: impl Bundle + Clone,
    ) -> impl Future<Output = Result<T, Halt>> {
        let (task, is_restored) = (TaskEntity::<W>::new(), self.is_replaying());
        let (slot, own_name) = (Arc::clone(&task.0), name.as_ref().to_owned());
        let answer = self.request_if_wanted(name, move |actor, mode, ticket| {
            let step = Step { name: &own_name, number: Self::current_step(), is_restored };
            let (spawner, bundle) =
                (Spawner::new(&slot, Some(step.name), Some(step)), bundle.clone());
            issue(|world, reply| spawner.spawn::<W, T>(world, bundle, reply))(actor, mode, ticket);
            !actor.is_dismissed()
        });
        async move {
            let _task = task;
            answer.await
        }
    }

    /// Triggers a [`Request<P, T>`], and waits for the answer.
    #[track_caller]
    pub fn trigger<T: Serialize + DeserializeOwned + Send + 'static>(
        &self,
        name: impl AsRef<str>,
        payload: impl Clone + Send + Sync + 'static,
    ) -> impl Future<Output = Result<T, Halt>> {
        self.request_if_wanted(name, move |actor, mode, ticket| {
            issue(announce(payload.clone()))(actor, mode, ticket);
            !actor.is_dismissed()
        })
    }
}

/// Makes a reply of a ticket, and has `deliver` put that into the world.
fn issue<W: Mode, T: Send + 'static>(
    deliver: impl FnOnce(&mut World, Reply<T>) + Send + 'static,
) -> impl FnOnce(&mut Actor, &mut W, Ticket<T>) {
    |actor, mode, ticket| {
        let (agent, reply) = (ticket.agent(), Reply::new(actor, ticket));
        mode.change(move |world| deliver_if_wanted::<W, T>(world, agent, reply, deliver));
    }
}

fn deliver_if_wanted<W: Mode, T: Send + 'static>(
    world: &mut World,
    agent: AgentId,
    reply: Reply<T>,
    deliver: impl FnOnce(&mut World, Reply<T>) + Send + 'static,
) {
    let (entity, target) = (reply.entity(), reply.target());
    let Some(brains) = world.get_resource::<Brains<W>>() else { return };
    let is_disabled = brains.disabling.covers([entity, target], shapes(world));
    let brains = world.resource_mut::<Brains<W>>().into_inner();
    let Some(entry) = brains.entry(entity, agent).filter(|_| reply.is_open()) else { return };
    if entry.target != target
        && let Some(entry) = brains.agents.get_mut(&entity)
    {
        brains.disabling.set_target(entity, &mut entry.target, target);
    }
    if !is_disabled {
        return deliver(world, reply);
    }
    brains.to_review.push(agent);
    let later = move |world: &mut World| deliver_if_wanted::<W, T>(world, agent, reply, deliver);
    brains.disabling.hold(entity, Box::new(later));
}

fn announce<P: Send + Sync + 'static, T: Send + 'static>(
    payload: P,
) -> impl FnOnce(&mut World, Reply<T>) {
    |world, reply| world.trigger(Request { entity: reply.entity(), payload, reply })
}
