//! The systems that drive the stage.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use bevy_ecs::archetype::Archetypes;
use bevy_ecs::entity::Entities;
use bevy_ecs::entity_disabling::DefaultQueryFilters;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::ScheduleConfigs;
use bevy_ecs::system::{ScheduleSystem, SystemState};

use super::brain::conclude;
use super::brains::Duty;
use super::disabling::shapes;
use super::pauses::{observe_disabling, settle};
use super::task::sweep_unclaimed;
use super::{Actor, Brains, Mode, Tickets};
use crate::{AgentId, Exit};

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
    conclude_all::<World>(world, exits);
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

/// What cannot wait for a tick, since there is none while the game is paused or on standby.
pub(super) fn between_frames<W: Mode>(world: &mut World) {
    let Some(duty) = world.get_resource::<Brains<W>>().map(|brains| brains.duty) else { return };
    let exits = Brains::<W>::lend(world, |stage, mode| match duty {
        Duty::Play => {
            stage.serve_handles(mode);
            Vec::new()
        }
        Duty::HandOver => Vec::new(),
        Duty::StandBy => {
            stage.flush(mode);
            stage.drain_exits().collect()
        }
    });
    conclude_all::<W>(world, exits.unwrap_or_default());
    observe_disabling::<W>(world);
    world.resource_scope(|world, mut brains: Mut<Brains<W>>| brains.review_pauses(shapes(world)));
    settle::<W>(world);
}

fn conclude_all<W: Mode>(world: &mut World, exits: Vec<(AgentId, Exit<Actor>)>) {
    for (_, exit) in exits {
        conclude::<W>(world, exit);
        world.flush();
    }
}
