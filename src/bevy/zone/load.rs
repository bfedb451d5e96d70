//! Putting a save in place of the zone that a world has.
//!
//! The game's hooks and observers see each component come as in a spawn, and may set the entity up
//! afresh. So whatever they change of what was saved is put right, and the brains come last.

use bevy_ecs::bundle::BundleScratch;
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use tokio_util::sync::CancellationToken;

use super::Checked;
use super::contents::Contents;
use super::members::suspend_all;
use super::parts::{Load, part_error};
use super::record::{Kind, SavedZone};
use crate::base::codec::ids::{Renaming, rename_in};
use crate::bevy::brain::seat;
use crate::bevy::entity_map::{EntityMap, spawn_apart_from};
use crate::bevy::task::{Task, TaskState};
use crate::bevy::value::{Value, insert_all};
use crate::bevy::{Actor, Brain, Brains, Mode};
use crate::migration::{Save, SaveError};
use crate::{AgentId, RestoreError, Stage};

/// A saved entity under its new id, with the entities in its components replaced.
struct Renamed {
    entity: Entity,
    kind: Kind,
    components: Vec<(usize, Vec<u8>)>,
}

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
        let mut rows = zone.rows()?;
        let columns = self.parts.columns_of(zone, &rows)?;
        let saved: Vec<_> = rows.iter().map(|row| row.head.entity).collect();
        let map = self.map_entities(world, zone, &saved, checked)?;
        rows.sort_by_key(|row| row.head.place);

        let (stage, entities, resources) = Renaming::default().with_entities(map.to_bits()).during(|| {
            let note = |_: &mut Actor, why: &RestoreError| tracing::warn!(%why, "a brain starts afresh");
            let stage = self.restore(snapshot, note, |restore| restore.into_stage());
            let entities = rows.iter().map(|row| {
                let components = row.components.iter();
                let renamed = components.filter_map(|it| Some((columns[it.0]?, rename_in(it.1.0.to_vec()))));
                Renamed { entity: map.get(row.head.entity), kind: row.head.kind, components: renamed.collect() }
            });
            let values = zone.values.iter();
            let resources = values.map(|(name, it)| (&name[..], it.clone().map(|it| rename_in(it.0))));
            (stage, entities.collect::<Vec<_>>(), resources.collect::<Vec<_>>())
        });

        let stage = stage?;
        self.insert_resources(world, &resources, &map)?;
        insert_hierarchy(world, zone, &map);
        self.insert_components(world, &entities, &map)?;
        self.despawn_members(world, |entity| map.is_new(entity));
        for Renamed { entity, .. } in &entities {
            world
                .get_entity_mut(*entity)
                .into_iter()
                .for_each(|mut it| _ = it.remove::<Brain<W>>());
        }
        seat_all(world, stage, &entities);
        self.keep_boards(world);
        self.despawn_members(world, |entity| map.is_new(entity));
        self.insert_components(world, &entities, &map)?;
        self.insert_resources(world, &resources, &map)?;
        self.insert_the_rest(world, &entities, &map)
    }

    /// Has the game's boards saved with the stage, and take the values of any that it has restored.
    pub(in crate::bevy) fn keep_boards(&self, world: &mut World) {
        if let Ok(stage) = world.resource_mut::<Brains<W>>().stage() {
            self.boards.iter().for_each(|board| stage.keep_board(board));
        }
    }

    /// Spawns an empty entity for each that was `saved`, and has the game load its own parts.
    fn map_entities(
        &self,
        world: &mut World,
        zone: &SavedZone,
        saved: &[Entity],
        Checked { entities: old }: &Checked,
    ) -> Result<EntityMap, SaveError> {
        let mut spawned: Vec<_> = saved.iter().map(|_| spawn_apart_from(old, world)).collect();
        // So they compare with each other as they did.
        spawned.sort_unstable();
        let pairs = || saved.iter().copied().zip(spawned.iter().copied());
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
        resources: &[(&str, Option<Vec<u8>>)],
        map: &EntityMap,
    ) -> Result<(), SaveError> {
        for (name, bytes) in resources {
            if let Some(Load::Resource(load)) = self.parts.find_value(name)?.map(|part| &part.load)
            {
                load(world, bytes.as_deref(), map).map_err(|cause| part_error(name, cause))?;
            }
        }
        Ok(())
    }

    /// Gives each entity, but for the tasks, those of its components that it does not have as saved.
    fn insert_components(
        &self,
        world: &mut World,
        entities: &[Renamed],
        map: &EntityMap,
    ) -> Result<(), SaveError> {
        let (mut scratch, mut present) = (BundleScratch::default(), Vec::new());
        for saved in entities.iter().filter(|it| !matches!(it.kind, Kind::Task { .. })) {
            let Ok(entity) = world.get_entity(saved.entity) else { continue };
            let differs = |(column, bytes): &&(usize, Vec<u8>)| {
                present.clear();
                (self.parts.columns[*column].encode)(entity, &mut present).is_err()
                    || present != *bytes
            };
            let values = self.decode(saved.entity, saved.components.iter().filter(differs), map)?;
            insert_all(world, saved.entity, values, &mut scratch);
        }
        world.flush();
        Ok(())
    }

    /// Disables entities, now that every observer has found them, and leaves tasks to be claimed.
    fn insert_the_rest(
        &self,
        world: &mut World,
        entities: &[Renamed],
        map: &EntityMap,
    ) -> Result<(), SaveError> {
        for &Renamed { entity, kind, ref components } in entities {
            let Ok(mut spawned) = world.get_entity_mut(entity) else { continue };
            match kind {
                Kind::Enabled => {}
                Kind::Disabled => _ = spawned.insert(Disabled),
                Kind::Task { owner, key } => {
                    let mut values = self.decode(entity, components.iter(), map)?;
                    values.sort_by_key(|value| value.column);
                    spawned.insert(Task::<W>::new(
                        map.get(owner),
                        key,
                        TaskState::Unclaimed(values),
                    ));
                    if !world.resource_mut::<Brains<W>>().add_unclaimed(map.get(owner), entity) {
                        let _ = world.try_despawn(entity);
                    }
                }
            }
        }
        world.flush();
        Ok(())
    }

    fn decode<'a>(
        &self,
        entity: Entity,
        components: impl Iterator<Item = &'a (usize, Vec<u8>)>,
        map: &EntityMap,
    ) -> Result<Vec<Value>, SaveError> {
        let decode = |&(place, ref bytes): &(usize, Vec<u8>)| {
            let column = &self.parts.columns[place];
            (column.decode)(place, bytes, Some(map)).map_err(|cause| column.error(entity, cause))
        };
        components.map(decode).collect()
    }
}

fn insert_hierarchy(world: &mut World, zone: &SavedZone, map: &EntityMap) {
    for (parent, children) in &zone.children {
        let parent = map.get(*parent);
        for &child in children {
            if world.get_entity(parent).is_ok()
                && let Ok(mut child) = world.get_entity_mut(map.get(child))
            {
                child.insert(ChildOf(parent));
            }
        }
    }
}

/// Puts the stage in place, and gives the entities their brains in the order in which queries met them.
fn seat_all<W: Mode>(world: &mut World, mut stage: Stage<Actor, W>, entities: &[Renamed]) {
    let mut agents = EntityHashMap::<AgentId>::default();
    for (id, actor) in stage.agents_mut() {
        if actor.is_leaving {
            // Its end is still to be told.
            actor.dismissal.insert(CancellationToken::new()).cancel();
        } else {
            agents.insert(actor.entity, id);
        }
    }
    suspend_all::<W>(world);
    world.resource_mut::<Brains<W>>().continue_from(stage);
    entities.iter().filter_map(|it| agents.get(&it.entity)).for_each(|&id| seat::<W>(world, id));
    world.flush();
}
