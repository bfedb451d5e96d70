//! The entity that stands for each of a save's.

use std::collections::HashMap;

use bevy_ecs::entity::{EntityHashMap, EntityHashSet};
use bevy_ecs::prelude::*;

use crate::base::codec::ids::Renaming;

pub(super) fn entities_of(bits: Vec<u64>) -> impl Iterator<Item = Entity> {
    bits.into_iter().filter_map(Entity::try_from_bits)
}

/// Spawns an empty entity whose id is none of the save's. So an id that has been replaced can be
/// told from one that has not, and one that was missed names none of the entities that came back.
pub(super) fn spawn_apart_from(old: &EntityHashSet, world: &mut World) -> Entity {
    let mut entity = world.spawn_empty().id();
    while old.contains(&entity) {
        let next = world.entity_mut(entity).despawn_no_free();
        entity = world.spawn_empty_at(next).expect("the id was not given back").id();
    }
    entity
}

pub(super) struct EntityMap {
    new_by_old: EntityHashMap<Entity>,
    new: EntityHashSet,
}

impl EntityMap {
    /// Each of `old` that is not `known` gets an id of its own that will never name an entity.
    pub(super) fn complete(
        mut known: EntityHashMap<Entity>,
        old: &EntityHashSet,
        world: &mut World,
    ) -> Self {
        for &entity in old {
            known.entry(entity).or_insert_with(|| {
                let nobody = spawn_apart_from(old, world);
                world.despawn(nobody);
                nobody
            });
        }
        Self { new: known.values().copied().collect(), new_by_old: known }
    }

    pub(super) fn get(&self, old: Entity) -> Entity {
        self.new_by_old.get(&old).copied().unwrap_or(Entity::PLACEHOLDER)
    }

    /// Whether it stands for one of the save's.
    pub(super) fn is_new(&self, entity: Entity) -> bool {
        self.new.contains(&entity)
    }

    /// Replaces the entities in all that `load` loads.
    pub(super) fn during<T>(&self, load: impl FnOnce() -> T) -> T {
        Renaming::default().with_entities(self.to_bits()).during(load)
    }

    pub(super) fn to_bits(&self) -> HashMap<u64, u64> {
        self.new_by_old.iter().map(|(old, new)| (old.to_bits(), new.to_bits())).collect()
    }
}

/// For a component's own `map_entities`, which finds the ids that it does not write as an `Entity`.
impl EntityMapper for &EntityMap {
    fn get_mapped(&mut self, entity: Entity) -> Entity {
        if self.is_new(entity) { entity } else { self.get(entity) }
    }

    fn set_mapped(&mut self, _: Entity, _: Entity) {}
}
