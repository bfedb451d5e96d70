//! Giving a restored stage's agents to the zone's entities.

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use tokio_util::sync::CancellationToken;

use super::members::suspend_all;
use crate::bevy::brain::{leave_out, seat};
use crate::bevy::{Actor, Brain, Brains, Mode};
use crate::{AgentId, RestoreError, Stage};

/// Puts the stage in place, and gives `entities` their brains in that order.
///
/// An observer of a new brain may set its agent up afresh, as by writing keys. If any has, the stage
/// is restored once more. Otherwise it is kept, along with the handles that they have taken.
pub(super) fn seat_all<W: Mode>(
    world: &mut World,
    entities: impl Iterator<Item = Entity> + Clone,
    restore: impl Fn() -> Result<Stage<Actor, W>, RestoreError>,
) -> Result<(), RestoreError> {
    for entity in entities.clone() {
        world.get_entity_mut(entity).into_iter().for_each(|mut it| _ = it.remove::<Brain<W>>());
    }
    suspend_all::<W>(world);
    let agents = bind_all(world, restore()?, |_| true);
    let snapshot =
        |world: &mut World| world.resource_mut::<Brains<W>>().stage().ok().map(|it| it.snapshot());
    let restored = snapshot(world);
    entities.filter_map(|entity| agents.get(&entity)).for_each(|&agent| seat::<W>(world, agent));
    world.flush();
    if snapshot(world) != restored {
        suspend_all::<W>(world);
        bind_all(world, restore()?, |entity| entity.contains::<Brain<W>>());
    }
    Ok(())
}

/// Gives the agent of each entity that `has_brain`.
fn bind_all<W: Mode>(
    world: &mut World,
    mut stage: Stage<Actor, W>,
    has_brain: fn(EntityRef<'_>) -> bool,
) -> EntityHashMap<AgentId> {
    let (mut agents, mut homeless) = (Vec::new(), Vec::new());
    for (agent, actor) in stage.agents_mut() {
        if actor.is_leaving {
            // Its end is still to be told.
            actor.dismissal.insert(CancellationToken::new()).cancel();
        } else if world.get_entity(actor.entity).is_ok_and(has_brain) {
            agents.push((actor.entity, agent));
        } else {
            homeless.push(agent);
        }
    }
    homeless.into_iter().for_each(|agent| leave_out(&mut stage, agent));
    let mut brains = world.resource_mut::<Brains<W>>();
    brains.continue_from(stage);
    agents.iter().for_each(|&(entity, agent)| brains.bind(entity, agent));
    agents.into_iter().collect()
}
