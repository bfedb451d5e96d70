//! Trying a save before it is loaded, which needs no world.

use bevy_ecs::entity::EntityHashSet;

use super::contents::Contents;
use super::parts::{Load, Parts};
use super::record::{Row, SavedZone};
use crate::FormatError;
use crate::base::codec::ids::{entities_in, rename_in};
use crate::bevy::columns::part_error;
use crate::bevy::entity_map::entities_of;
use crate::bevy::{Actor, Mode};
use crate::migration::{Save, SaveError};

/// Says that a save fits this build.
pub(in crate::bevy) struct Checked {
    /// Every entity that it has or mentions.
    pub(super) entities: EntityHashSet,
}

impl<W: Mode> Contents<W> {
    pub(in crate::bevy) fn check(&self, save: &Save<SavedZone>) -> Result<Checked, SaveError> {
        let rows = save.world.rows()?;
        let mentioned = entities_in(|| {
            self.restore(&save.snapshot, |_, _| {}, |restore| restore.dry_run())?;
            self.parts.check_rows(&save.world, &rows)
        })?;

        let mut entities: EntityHashSet = rows.iter().map(|row| row.head.entity).collect();
        let mut brainless = entities.clone();
        for agent in save.snapshot.agents::<Actor>() {
            let (_, actor) = agent?;
            if !actor.is_leaving && !brainless.remove(&actor.entity) {
                return Err(FormatError::malformed("an agent has no entity of its own").into());
            }
        }
        entities.extend(entities_of(mentioned));
        Ok(Checked { entities })
    }
}

impl Parts {
    /// Decodes every component and resource.
    pub(in crate::bevy) fn check(&self, zone: &SavedZone) -> Result<(), SaveError> {
        self.check_rows(zone, &zone.rows()?)
    }

    fn check_rows(&self, zone: &SavedZone, rows: &[Row<'_>]) -> Result<(), SaveError> {
        let columns = self.columns_of(zone, rows)?;
        for Row { head, components } in rows {
            for (place, bytes) in components.iter().filter_map(|it| Some((columns[it.0]?, it.1))) {
                let column = &self.columns[place];
                let decoded = (column.decode)(&mut rename_in(bytes.0.to_vec()), None);
                decoded.map_err(|cause| column.error(head.entity, cause))?;
            }
        }
        for (name, bytes) in &zone.values {
            let Some((part, bytes)) = self.find_value(name)?.zip(bytes.as_ref()) else { continue };
            if matches!(part.load, Load::Resource(_)) {
                rename_in(bytes.0.clone());
            }
            (part.check)(&bytes.0).map_err(|cause| part_error(name, cause))?;
        }
        Ok(())
    }

    /// For each of the save's components its place here, unless it is discarded or no entity has it.
    pub(super) fn columns_of(
        &self,
        zone: &SavedZone,
        rows: &[Row<'_>],
    ) -> Result<Vec<Option<usize>>, SaveError> {
        let mut is_used = vec![false; zone.components.len()];
        rows.iter().flat_map(|row| &row.components).for_each(|it| is_used[it.0] = true);
        let (mut columns, mut is_taken) = (Vec::new(), vec![false; self.columns.len()]);
        for (name, is_used) in zone.components.iter().zip(is_used) {
            let place = if is_used { self.find_column(name)? } else { None };
            if place.is_some_and(|place| std::mem::replace(&mut is_taken[place], true)) {
                return Err(FormatError::malformed("it has two components of one name").into());
            }
            columns.push(place);
        }
        Ok(columns)
    }
}
