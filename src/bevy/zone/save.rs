//! Saving the zone's entities and resources, between two frames.

use std::any::type_name;
use std::collections::BTreeSet;

use bevy_ecs::archetype::{Archetype, ArchetypeId};
use bevy_ecs::component::ComponentId;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;

use super::contents::Contents;
use super::record::{Head, Kind, SavedZone};
use crate::base::codec;
use crate::bevy::columns::part_error;
use crate::bevy::task::{Task, TaskState};
use crate::bevy::{Brain, Mode, Tickets};
use crate::migration::SaveError;
use crate::migration::save::catching;
use crate::snapshot::record::{Blob, Bytes, append};

impl<W: Mode> Contents<W> {
    pub(in crate::bevy) fn save(&self, world: &mut World) -> Result<SavedZone, SaveError> {
        let mut values = Vec::new();
        for part in &self.parts.values {
            let saved = catching(|| (part.save)(world))?.map_err(|it| part_error(part.name, it))?;
            values.push((part.name.to_owned(), saved.map(Blob)));
        }

        let ids: Vec<_> = self.parts.columns.iter().map(|it| (it.register)(world)).collect();
        let archetypes: Vec<_> = self.archetypes(world).map(Archetype::id).collect();
        refuse_other_mode::<W>(world, &archetypes)?;
        let members = archetypes.iter().flat_map(|&id| world.archetypes()[id].entities());
        let mut members: Vec<_> = members.map(|member| member.id()).collect();
        members.sort_unstable();

        let (mut entities, mut parents) = (Vec::new(), BTreeSet::new());
        for entity in members.iter().map(|&member| world.entity(member)) {
            self.append_row(entity, &ids, &mut entities)?;
            parents.extend(entity.get().map(ChildOf::parent));
        }
        let children_of = |parent| {
            let all = world.get::<Children>(parent).into_iter().flatten().copied();
            (parent, all.filter(|child| members.binary_search(child).is_ok()).collect())
        };
        Ok(SavedZone {
            components: self.parts.columns.iter().map(|it| it.name.to_owned()).collect(),
            entities: Blob(entities),
            children: parents.into_iter().map(children_of).collect(),
            values,
        })
    }

    /// `ids` are those of the columns.
    fn append_row(
        &self,
        entity: EntityRef<'_>,
        ids: &[ComponentId],
        out: &mut Vec<u8>,
    ) -> Result<(), SaveError> {
        let (task, location) = (entity.get::<Task<W>>(), entity.location());
        // One that has been answered is gone with the next tick.
        let is_wanted = |task: &Task<W>| match task.state {
            TaskState::Live { is_answered } => !is_answered(entity),
            TaskState::Unclaimed(_) => true,
        };
        let kind = match task {
            Some(task) => {
                Kind::Task { owner: task.owner, key: task.key.filter(|_| is_wanted(task)) }
            }
            None if entity.contains::<Disabled>() => Kind::Disabled,
            None => Kind::Enabled,
        };
        let place = (location.table_id.as_u32(), location.table_row.index_u32());
        append(&Head { entity: entity.id(), place, kind }, out);

        if let Some(Task { state: TaskState::Unclaimed(unclaimed), .. }) = task {
            let components = unclaimed.components.iter().map(|(place, it)| (place, Bytes(it)));
            append(&components.collect::<Vec<_>>(), out);
            return Ok(());
        }
        // No leaf will ask for them.
        let is_spent = matches!(kind, Kind::Task { key: None, .. });
        let mut places =
            (0..ids.len()).filter(|&place| !is_spent && entity.contains_id(ids[place]));
        append(&places.clone().count(), out);
        places.try_for_each(|place| {
            append(&place, out);
            let column = &self.parts.columns[place];
            let encoded = codec::append_with_length(out, |out| (column.encode)(entity, out));
            encoded.map_err(|cause| column.error(entity.id(), cause))
        })
    }
}

/// Such a brain would be gone after a take-over.
fn refuse_other_mode<W: Mode>(world: &World, zone: &[ArchetypeId]) -> Result<(), SaveError> {
    let both = [world.component_id::<Brain<World>>(), world.component_id::<Brain<Tickets>>()];
    let mut other =
        both.into_iter().flatten().filter(|&id| Some(id) != world.component_id::<Brain<W>>());
    if other.any(|other| zone.iter().any(|&id| world.archetypes()[id].contains(other))) {
        let cause =
            format!("one of its entities has a brain of another mode than `{}`", type_name::<W>());
        return Err(SaveError::World { cause });
    }
    Ok(())
}
