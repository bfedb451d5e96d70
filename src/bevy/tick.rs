//! The systems that drive the stage.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use bevy_ecs::archetype::Archetypes;
use bevy_ecs::entity::Entities;
use bevy_ecs::entity_disabling::DefaultQueryFilters;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::ScheduleConfigs;
use bevy_ecs::system::{ScheduleSystem, SystemState};

use super::brain::conclude;
use super::disabling::shapes;
use super::pauses::{observe_disabling, settle};
use super::task::sweep_unclaimed;
use super::{Brains, Mode, Tickets};

pub(super) fn with_world(world: &mut World) {
    let due = world.try_resource_scope(|world, mut brains: Mut<Brains>| {
        let frame_length = brains.due_tick()?;
        brains.aim_newcomers(|child| world.get(child).map(ChildOf::parent));
        brains.review_pauses(shapes(world));
        Some(frame_length)
    });
    let Some(frame_length) = due.flatten() else { return };
    settle::<World>(world);

    let mut exits = Vec::new();
    let ticked = Brains::<World>::lend(world, |stage, world| {
        // The exits are told even if the stage passes a panic on.
        let ticked = catch_unwind(AssertUnwindSafe(|| stage.tick(world, frame_length)));
        exits.extend(stage.drain_exits());
        ticked
    });
    for (_, exit) in exits {
        conclude::<World>(world, exit);
        world.flush();
    }
    if let Some(Err(panic)) = ticked {
        resume_unwind(panic);
    }
    sweep_unclaimed::<World>(world);
}

/// Its query is made without the world's filters, so that it finds a disabled entity's parent too.
pub(super) fn tickets_system(world: &mut World) -> ScheduleConfigs<ScheduleSystem> {
    let state = world.resource_scope(|world, _: Mut<DefaultQueryFilters>| SystemState::new(world));
    state.build_any_system::<_, (), (), _>(with_tickets).into_configs()
}

fn with_tickets(
    mut brains: ResMut<Brains<Tickets>>,
    parents: Query<&ChildOf>,
    (entities, archetypes): (&Entities, &Archetypes),
    mut tickets: Local<Tickets>,
    mut commands: Commands,
) {
    let Some(frame_length) = brains.due_tick() else { return };
    brains.aim_newcomers(|child| parents.get(child).ok().map(ChildOf::parent));
    brains.review_pauses((entities, archetypes));
    commands.queue(settle::<Tickets>);

    let Ok(stage) = brains.stage() else { return };
    stage.tick(&mut tickets, frame_length);
    commands.append(&mut tickets.commands);
    for (_, exit) in stage.drain_exits() {
        commands.queue(move |world: &mut World| conclude::<Tickets>(world, exit));
    }
    commands.queue(sweep_unclaimed::<Tickets>);
}

/// What cannot wait for a tick, since there is none while the game is paused.
pub(super) fn between_frames<W: Mode>(world: &mut World) {
    if Brains::<W>::lend(world, |stage, mode| stage.serve_handles(mode)).is_some() {
        observe_disabling::<W>(world);
        world.resource_scope(|world, mut brains: Mut<Brains<W>>| {
            brains.review_pauses(shapes(world))
        });
        settle::<W>(world);
    }
}
