//! The system that ticks the stage, in each mode.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use bevy_ecs::prelude::*;

use super::brain::conclude;
use super::{Brains, Tickets};

pub(super) fn with_world(world: &mut World) {
    let lent = world.try_resource_scope(|world, mut brains: Mut<Brains>| {
        brains.aim_newcomers(|child| world.get(child).map(ChildOf::parent));
        Some((brains.lend()?, brains.frame_length))
    });
    let Some((mut stage, frame_length)) = lent.flatten() else { return };

    // The stage goes back even if it passes a panic on.
    let ticked = catch_unwind(AssertUnwindSafe(|| stage.tick(world, frame_length)));
    let exits: Vec<_> = stage.drain_exits().collect();
    if let Some(mut brains) = world.get_resource_mut::<Brains>() {
        brains.take_back(stage);
    }
    for (_, exit) in exits {
        conclude::<World>(world, exit);
        world.flush();
    }
    if let Err(panic) = ticked {
        resume_unwind(panic);
    }
}

pub(super) fn with_tickets(
    mut brains: ResMut<Brains<Tickets>>,
    parents: Query<&ChildOf>,
    mut tickets: Local<Tickets>,
    mut commands: Commands,
) {
    brains.aim_newcomers(|child| parents.get(child).ok().map(ChildOf::parent));
    let frame_length = brains.frame_length;
    let Ok(stage) = brains.stage() else { return };
    stage.tick(&mut tickets, frame_length);
    commands.append(&mut tickets.commands);
    for (_, exit) in stage.drain_exits() {
        commands.queue(move |world: &mut World| conclude::<Tickets>(world, exit));
    }
}
