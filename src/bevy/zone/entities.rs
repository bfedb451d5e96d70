//! A save's entities, while they are being put into a world.

use std::sync::Arc;

use bevy_ecs::bundle::BundleScratch;
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;

use super::record::{Kind, Row, SavedZone};
use crate::base::codec::ids::rename_in;
use crate::bevy::columns::{Columns, Encoded};
use crate::bevy::entity_map::EntityMap;
use crate::bevy::task::{Task, TaskState, Unclaimed};
use crate::bevy::{Brains, Mode};
use crate::migration::SaveError;

pub(super) struct Entities<'a> {
    pub(super) map: &'a EntityMap,
    columns: Arc<Columns>,
    /// Under their new ids, in the order in which queries met them.
    all: Vec<(Entity, Kind, Encoded)>,
    /// Each child with its parent, in the order of siblings.
    hierarchy: Vec<(Entity, Entity)>,
}

impl<'a> Entities<'a> {
    /// `places` has the column for each of the save's components.
    pub(super) fn new(
        zone: &SavedZone,
        mut rows: Vec<Row<'_>>,
        (columns, places): (Arc<Columns>, &[Option<usize>]),
        map: &'a EntityMap,
    ) -> Self {
        rows.sort_by_key(|row| row.head.place);
        let rename = |Row { head, components }: Row<'_>| {
            let known = components.iter().filter_map(|&(number, it)| Some((places[number]?, it.0)));
            let mut components: Encoded =
                known.map(|(place, it)| (place, rename_in(it.into()))).collect();
            components.sort_by_key(|&(place, _)| place);
            (map.get(head.entity), head.kind, components)
        };
        let all = map.during(|| rows.into_iter().map(rename).collect());
        let hierarchy = zone.children.iter().flat_map(|(parent, children)| {
            children.iter().map(|&child| (map.get(child), map.get(*parent)))
        });
        Self { map, columns, all, hierarchy: hierarchy.collect() }
    }

    pub(super) fn in_order(&self) -> impl Iterator<Item = Entity> + Clone {
        self.all.iter().map(|&(entity, ..)| entity)
    }

    /// Gives each child its parent, unless it has that one.
    pub(super) fn insert_hierarchy(&self, world: &mut World) {
        for &(child, parent) in &self.hierarchy {
            if world.get_entity(parent).is_ok()
                && let Ok(mut child) = world.get_entity_mut(child)
                && child.get() != Some(&ChildOf(parent))
            {
                child.insert(ChildOf(parent));
            }
        }
    }

    /// Makes the components of all but the tasks what they were. Says whether it changed any.
    pub(super) fn put_right(&mut self, world: &mut World) -> Result<bool, SaveError> {
        let (mut has_changed, mut scratch) = (false, BundleScratch::default());
        for (entity, kind, saved) in &mut self.all {
            if !matches!(kind, Kind::Task { .. }) {
                has_changed |= self.columns.put_right(
                    (world, *entity),
                    saved,
                    Some(self.map),
                    &mut scratch,
                )?;
            }
        }
        world.flush();
        Ok(has_changed)
    }

    /// Disables entities, now that every observer has found them, and leaves tasks to be claimed.
    pub(super) fn finish<W: Mode>(self, world: &mut World) -> Result<(), SaveError> {
        self.insert_hierarchy(world);
        let parents: EntityHashMap<_> = self.hierarchy.iter().copied().collect();
        let mut orphans = 0;
        for (entity, kind, mut components) in self.all {
            let Ok(mut spawned) = world.get_entity_mut(entity) else { continue };
            match (parents.contains_key(&entity), spawned.contains::<ChildOf>()) {
                (true, false) => orphans += 1,
                (false, true) => _ = spawned.remove::<ChildOf>(),
                _ => {}
            }
            let Ok(mut spawned) = world.get_entity_mut(entity) else { continue };
            match kind {
                Kind::Enabled => _ = spawned.remove::<Disabled>(),
                Kind::Disabled => _ = spawned.insert(Disabled),
                Kind::Task { owner, key } => {
                    // This replaces the entities that only their `map_entities` finds.
                    for (place, bytes) in &mut components {
                        let (column, _) = &self.columns.0[*place];
                        (column.decode)(bytes, Some(self.map))
                            .map_err(|it| column.error(entity, it))?;
                    }
                    let saved = Unclaimed { columns: Arc::clone(&self.columns), components };
                    let owner = self.map.get(owner);
                    spawned.insert(Task::<W>::new(
                        owner,
                        key,
                        TaskState::Unclaimed(Box::new(saved)),
                    ));
                    if !world.resource_mut::<Brains<W>>().add_unclaimed(owner, entity) {
                        let _ = world.try_despawn(entity);
                    }
                }
            }
        }
        if orphans > 0 {
            tracing::warn!(orphans, "entities have lost a parent that is outside the zone");
        }
        world.flush();
        Ok(())
    }
}
