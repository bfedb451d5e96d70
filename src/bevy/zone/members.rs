//! Which entities are the zone's, and taking them out of the world.

use bevy_ecs::archetype::Archetype;
use bevy_ecs::prelude::*;
use bevy_ecs::resource::IS_RESOURCE;

use super::contents::Contents;
use super::parts::Role;
use crate::bevy::task::Task;
use crate::bevy::{Brain, Brains, Mode};

/// An observer of a despawn may spawn another of the zone's entities, and so on without end.
const MAX_ROUNDS: usize = 8;

impl<W: Mode> Contents<W> {
    /// Those of the zone's entities, disabled or not.
    pub(super) fn archetypes<'w>(
        &self,
        world: &'w mut World,
    ) -> impl Iterator<Item = &'w Archetype> + use<'w, W> {
        let columns = self.parts.columns.iter();
        let deciding = columns.clone().map(|it| it.role).fold(Role::Listed, Role::max);
        let own = [world.register_component::<Brain<W>>(), world.register_component::<Task<W>>()];
        let listed = columns.filter(|it| it.role == deciding).map(|it| (it.register)(world));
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
            going.into_iter().for_each(|entity| _ = world.try_despawn(entity));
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

pub(super) fn suspend_all<W: Mode>(world: &mut World) {
    Brains::<W>::lend(world, |stage, mode| {
        stage.suspend_all();
        stage.flush(mode);
        stage.drain_exits().for_each(drop);
    });
}
