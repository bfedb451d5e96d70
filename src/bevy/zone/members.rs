//! Which entities are the zone's, and taking them out of the world.

use bevy_ecs::archetype::Archetype;
use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::prelude::*;
use bevy_ecs::resource::IS_RESOURCE;

use super::contents::Contents;
use super::parts::{Parts, Role};
use crate::bevy::task::Task;
use crate::bevy::{Brain, Brains, Mode};

/// An observer may undo what set it off, and so on without end.
pub(super) const MAX_ROUNDS: usize = 8;

impl<W: Mode> Contents<W> {
    /// Those of the zone's entities, disabled or not.
    pub(super) fn archetypes<'w>(
        &self,
        world: &'w mut World,
    ) -> impl Iterator<Item = &'w Archetype> + use<'w, W> {
        let Parts { columns, roles, .. } = &self.parts;
        let deciding = roles.iter().copied().fold(Role::Listed, Role::max);
        let own = [world.register_component::<Brain<W>>(), world.register_component::<Task<W>>()];
        let listed = columns.iter().zip(roles).filter(|(_, role)| **role == deciding);
        let listed = listed.map(|(column, _)| (column.register)(world));
        let ids: Vec<_> = listed.chain(own).collect();
        world.archetypes().iter().filter(move |archetype| {
            !archetype.is_empty()
                && !archetype.contains(IS_RESOURCE)
                && ids.iter().any(|&id| archetype.contains(id))
        })
    }

    /// Despawns the zone's entities, but for those that `stays` picks.
    pub(super) fn despawn_members(&self, world: &mut World, stays: impl Fn(Entity) -> bool) {
        for _ in 0..MAX_ROUNDS {
            let members = self.archetypes(world).flat_map(Archetype::entities).map(|it| it.id());
            let going: Vec<_> = members.filter(|&entity| !stays(entity)).collect();
            if going.is_empty() {
                break;
            }
            // One may have gone with its parent.
            last_first(world, going).into_iter().for_each(|entity| _ = world.try_despawn(entity));
            world.flush();
        }
    }

    /// Takes the zone out of the world. Its brains live on elsewhere, so none is said to have ended.
    pub(in crate::bevy) fn clear(&self, world: &mut World) {
        suspend_all::<W>(world);
        self.despawn_members(world, |_| false);
        suspend_all::<W>(world);
    }
}

/// Bevy searches a relationship's list from its end, so any other order takes quadratic time.
fn last_first(world: &World, entities: Vec<Entity>) -> Vec<Entity> {
    let parent_of = |&entity: &Entity| world.get(entity).map(ChildOf::parent);
    let mut parents: Vec<_> = entities.iter().filter_map(parent_of).collect();
    parents.sort_unstable();
    parents.dedup();
    let children = parents.into_iter().filter_map(|parent| world.get::<Children>(parent)).flatten();
    let mut going: EntityHashSet = entities.iter().copied().collect();
    entities.iter().chain(children).rev().copied().filter(|entity| going.remove(entity)).collect()
}

pub(super) fn suspend_all<W: Mode>(world: &mut World) {
    Brains::<W>::lend(world, |stage, mode| {
        stage.suspend_all();
        stage.flush(mode);
        stage.drain_exits().for_each(drop);
    });
}
