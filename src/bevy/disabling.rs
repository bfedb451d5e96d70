//! Which entities are disabled, whose brains that concerns, and what those have been kept from doing.

use std::collections::BTreeSet;
use std::mem;
use std::sync::Mutex;

use bevy_ecs::archetype::Archetypes;
use bevy_ecs::component::ComponentId;
use bevy_ecs::entity::{Entities, EntityHashMap};
use bevy_ecs::prelude::*;

use crate::base::unlocked;

/// What tells an entity's components, with no access to any.
pub(super) type Shapes<'a> = (&'a Entities, &'a Archetypes);

pub(super) fn shapes(world: &World) -> Shapes<'_> {
    (world.entities(), world.archetypes())
}

type Delivery = Box<dyn FnOnce(&mut World) + Send>;

#[derive(Default)]
pub(super) struct Disabling {
    /// `Disabled`, and any of the game's own that are like it.
    pub(super) components: Vec<ComponentId>,
    /// Each target that is another entity than its brain's, with that one.
    targets: BTreeSet<(Entity, Entity)>,
    /// The tasks and requests that wait for their brain to be enabled.
    held: Mutex<EntityHashMap<Vec<Delivery>>>,
}

impl Disabling {
    /// Whether either of a brain's entity and its target is disabled.
    pub(super) fn covers(&self, pair: [Entity; 2], (entities, archetypes): Shapes<'_>) -> bool {
        let mut places = pair.into_iter().filter_map(|entity| entities.get_spawned(entity).ok());
        places.any(|it| self.components.iter().any(|&id| archetypes[it.archetype_id].contains(id)))
    }

    /// The entity, and those whose brains act for it.
    pub(super) fn concerned_by(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        // Entities sort by their bits, and none has a zero.
        let from = self.targets.range((entity, Entity::from_bits(1))..);
        let brains = from.take_while(move |(target, _)| *target == entity).map(|&(_, brain)| brain);
        brains.chain([entity])
    }

    pub(super) fn set_target(&mut self, brain: Entity, known: &mut Entity, target: Entity) {
        if *known != target {
            self.targets.remove(&(mem::replace(known, target), brain));
            self.targets.extend((target != brain).then_some((target, brain)));
        }
    }

    pub(super) fn hold(&mut self, brain: Entity, delivery: Delivery) {
        unlocked(&mut self.held).entry(brain).or_default().push(delivery);
    }

    pub(super) fn take_held(&mut self, brain: Entity) -> Vec<Delivery> {
        unlocked(&mut self.held).remove(&brain).unwrap_or_default()
    }

    pub(super) fn forget(&mut self, brain: Entity, target: Entity) {
        self.targets.remove(&(target, brain));
        self.take_held(brain);
    }
}
