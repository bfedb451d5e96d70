//! Putting a save in place of the zone that a world has.
//!
//! The game's hooks and observers see each component come as in a spawn, and may set the entity up
//! afresh. So whatever they change of what was saved is put right.

use std::sync::Arc;

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;

use super::Checked;
use super::contents::Contents;
use super::entities::Entities;
use super::members::MAX_ROUNDS;
use super::parts::Load;
use super::record::{Row, SavedZone};
use super::seating::seat_all;
use crate::base::codec::ids::rename_in;
use crate::bevy::columns::{Columns, part_error};
use crate::bevy::entity_map::{EntityMap, spawn_apart_from};
use crate::bevy::{Actor, Brains, Mode};
use crate::migration::{Save, SaveError};
use crate::snapshot::record::Blob;
use crate::{Restore, RestoreError};

impl<W: Mode> Contents<W> {
    /// After an error, the world has no zone.
    pub(in crate::bevy) fn load(
        &self,
        world: &mut World,
        save: &Save<SavedZone>,
        checked: &Checked,
    ) -> Result<(), SaveError> {
        self.clear(world);
        self.fill(world, save, checked).inspect_err(|_| self.clear(world))
    }

    fn fill(
        &self,
        world: &mut World,
        Save { snapshot, world: zone }: &Save<SavedZone>,
        checked: &Checked,
    ) -> Result<(), SaveError> {
        let rows = zone.rows()?;
        let places = self.parts.columns_of(zone, &rows)?;
        let map = self.map_entities(world, zone, &rows, checked)?;
        let is_in_save = |name| zone.components.iter().any(|saved| saved == name);
        let columns = self.parts.columns.iter().map(|&column| (column, is_in_save(column.name)));
        let mut entities =
            Entities::new(zone, rows, (Arc::new(Columns(columns.collect())), &places), &map);
        let restore = || {
            let note =
                |_: &mut Actor, why: &RestoreError| tracing::warn!(%why, "a brain starts afresh");
            map.during(|| {
                self.restore(snapshot, note, |it| {
                    self.boards.iter().fold(it, Restore::board).into_stage()
                })
            })
        };

        self.insert_resources(world, zone, &map)?;
        entities.insert_hierarchy(world);
        self.put_right(world, &mut entities)?;
        seat_all(world, entities.in_order(), restore)?;
        self.keep_boards(world);
        self.put_right(world, &mut entities)?;
        self.insert_resources(world, zone, &map)?;
        entities.finish::<W>(world)
    }

    /// Has the game's boards saved with the stage.
    pub(in crate::bevy) fn keep_boards(&self, world: &mut World) {
        if let Ok(stage) = world.resource_mut::<Brains<W>>().stage() {
            self.boards.iter().for_each(|board| stage.keep_board(board));
        }
    }

    /// Spawns an empty entity for each row, and has the game load its own parts.
    fn map_entities(
        &self,
        world: &mut World,
        zone: &SavedZone,
        rows: &[Row<'_>],
        Checked { entities: old }: &Checked,
    ) -> Result<EntityMap, SaveError> {
        let mut spawned: Vec<_> = rows.iter().map(|_| spawn_apart_from(old, world)).collect();
        // So they compare with each other as they did.
        spawned.sort_unstable();
        let pairs = || rows.iter().map(|row| row.head.entity).zip(spawned.iter().copied());
        let mut known: EntityHashMap<_> = pairs().collect();
        for (name, bytes) in &zone.values {
            if let Some(Load::Own(load)) = self.parts.find_value(name)?.map(|part| &part.load)
                && let Some(bytes) = bytes
            {
                load(world, &bytes.0, &mut known).map_err(|cause| part_error(name, cause))?;
            }
        }
        let unused = pairs().filter(|(old, new)| known.get(old) != Some(new));
        unused.for_each(|(_, new)| _ = world.try_despawn(new));
        Ok(EntityMap::complete(known, old, world))
    }

    fn insert_resources(
        &self,
        world: &mut World,
        zone: &SavedZone,
        map: &EntityMap,
    ) -> Result<(), SaveError> {
        let rename = |(_, bytes): &(_, Option<Blob>)| bytes.clone().map(|bytes| rename_in(bytes.0));
        let renamed: Vec<_> = map.during(|| zone.values.iter().map(rename).collect());
        for ((name, _), bytes) in zone.values.iter().zip(renamed) {
            if let Some(Load::Resource(load)) = self.parts.find_value(name)?.map(|it| &it.load) {
                load(world, bytes.as_deref(), map).map_err(|cause| part_error(name, cause))?;
            }
        }
        Ok(())
    }

    /// Makes the zone's entities, and their components, those of the save.
    fn put_right(&self, world: &mut World, entities: &mut Entities<'_>) -> Result<(), SaveError> {
        for _ in 0..MAX_ROUNDS {
            let has_changed = entities.put_right(world)?;
            self.despawn_members(world, |entity| entities.map.is_new(entity));
            if !has_changed {
                break;
            }
        }
        Ok(())
    }
}
