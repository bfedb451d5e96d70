//! Keeping a brain, its entity and its task entities at rest together.
//!
//! An agent is paused while its entity or its target is disabled. Its task entities are disabled
//! while it is paused, for that reason or by the game.

use std::mem;

use bevy_ecs::entity_disabling::{DefaultQueryFilters, Disabled};
use bevy_ecs::prelude::*;

use super::disabling::{Shapes, shapes};
use super::{Brains, Mode};
use crate::base::unlocked;

impl<W: Mode> Brains<W> {
    /// Pauses and resumes agents as their entities say, and notes whose tasks are to be [`settle`]d.
    pub(super) fn review_pauses(&mut self, shapes: Shapes<'_>) {
        let Some(stage) = unlocked(&mut self.stage) else { return };
        let [changed, told] = stage.take_pause_notes();
        for id in self.to_review.drain(..).chain(changed).chain(told.iter().copied()) {
            let is_paused = stage.is_paused(id);
            let Some(actor) = stage.agent_mut(id) else { continue };
            let (entity, target) = (actor.entity, actor.target());
            let Some(entry) = self.agents.get_mut(&entity).filter(|it| it.agent == id) else {
                continue;
            };
            self.disabling.set_target(entity, &mut entry.target, target);
            let is_disabled = self.disabling.covers([entity, target], shapes);
            let is_own_pause =
                actor.stays_paused == Some(false) && told.binary_search(&id).is_err();
            entry.is_paused = is_paused && !is_own_pause;
            actor.stays_paused = is_disabled.then_some(entry.is_paused);

            let rests = is_disabled || entry.is_paused;
            if rests != is_paused {
                let _ = if rests { stage.pause(id) } else { stage.resume(id) };
            }
            if rests != entry.are_tasks_disabled {
                self.to_settle.push(entity);
            }
            if !rests && entry.has_unclaimed_tasks {
                self.to_sweep.push(entity);
            }
        }
        // These are of the calls above, and not the game's.
        stage.take_pause_notes();
    }
}

/// Disables or enables the task entities of the brains that were noted.
pub(super) fn settle<W: Mode>(world: &mut World) {
    let noted = world.get_resource_mut::<Brains<W>>().map(|mut it| mem::take(&mut it.to_settle));
    noted.into_iter().flatten().for_each(|entity| settle_one::<W>(world, entity));
}

fn settle_one<W: Mode>(world: &mut World, entity: Entity) {
    let brains = world.resource::<Brains<W>>();
    let Some(entry) = brains.agents.get(&entity) else { return };
    let is_disabled = brains.disabling.covers([entity, entry.target], shapes(world));

    let brains = world.resource_mut::<Brains<W>>().into_inner();
    let Some(entry) = brains.agents.get_mut(&entity) else { return };
    let rests = is_disabled || entry.is_paused;
    let has_changed = mem::replace(&mut entry.are_tasks_disabled, rests) != rests;
    let tasks = has_changed.then(|| entry.tasks.clone());
    let held = (!is_disabled).then(|| brains.disabling.take_held(entity));
    for task in tasks.into_iter().flatten() {
        if let Ok(mut task) = world.get_entity_mut(task) {
            if rests {
                task.insert(Disabled)
            } else {
                task.remove::<Disabled>()
            };
        }
    }
    held.into_iter().flatten().for_each(|deliver| deliver(world));
}

/// Observes the disabling components that have been registered since the last call.
pub(super) fn observe_disabling<W: Mode>(world: &mut World) {
    let known = world.resource::<Brains<W>>().disabling.components.len();
    let filters = world.get_resource::<DefaultQueryFilters>().into_iter();
    let new: Vec<_> = filters.flat_map(DefaultQueryFilters::disabling_ids).skip(known).collect();
    for id in new {
        world.resource_mut::<Brains<W>>().disabling.components.push(id);
        let on_add = |event: On<Add<()>>, brains: ResMut<Brains<W>>, commands: Commands| {
            note_change(event.entity, brains, commands);
        };
        let on_remove = |event: On<Remove<()>>, brains: ResMut<Brains<W>>, commands: Commands| {
            note_change(event.entity, brains, commands);
        };
        world.spawn(Observer::new(on_add).with_component(id));
        world.spawn(Observer::new(on_remove).with_component(id));
    }
}

/// The tasks follow at once, since a system may meet them before the next tick.
fn note_change<W: Mode>(entity: Entity, brains: ResMut<Brains<W>>, mut commands: Commands) {
    let Brains { agents, disabling, to_review, .. } = brains.into_inner();
    for entity in disabling.concerned_by(entity) {
        if let Some(entry) = agents.get(&entity) {
            to_review.push(entry.agent);
            commands.queue(move |world: &mut World| settle_one::<W>(world, entity));
        }
    }
}
