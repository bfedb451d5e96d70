//! A zone's entities and resources, as they are saved beside its stage. It is stored data.

use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};

use crate::FormatError;
use crate::bevy::task::TaskKey;
use crate::snapshot::record::{Blob, Bytes};

#[derive(Serialize, Deserialize)]
pub(in crate::bevy) struct SavedZone {
    /// The names of the components, by their numbers in `entities`.
    pub(super) components: Vec<String>,
    /// A [`Row`] for each, as postcard. They are in the order of their ids, so that one frame's
    /// bytes are much like the next's.
    pub(super) entities: Blob,
    /// Each parent of those, which may not be among them, with its children in order.
    pub(super) children: Vec<(Entity, Vec<Entity>)>,
    /// Resources, which may have been absent, and what the game has saved by itself.
    pub(super) values: Vec<(String, Option<Blob>)>,
}

#[derive(Deserialize)]
pub(super) struct Row<'a> {
    pub(super) head: Head,
    /// In the order of their numbers.
    #[serde(borrow)]
    pub(super) components: Vec<(usize, Bytes<'a>)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Head {
    pub(super) entity: Entity,
    /// Its table and row, by which queries meet it.
    pub(super) place: (u32, u32),
    pub(super) kind: Kind,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Kind {
    Enabled,
    Disabled,
    /// With no key, no leaf will claim it.
    Task {
        owner: Entity,
        key: Option<TaskKey>,
    },
}

impl SavedZone {
    pub(super) fn rows(&self) -> Result<Vec<Row<'_>>, FormatError> {
        let (mut rows, mut rest) = (Vec::<Row<'_>>::new(), &self.entities.0[..]);
        while !rest.is_empty() {
            let row: Row<'_>;
            (row, rest) = postcard::take_from_bytes(rest).map_err(FormatError::malformed)?;
            let is_next = rows.last().is_none_or(|last| last.head.entity < row.head.entity);
            let are_known = row.components.is_sorted_by(|first, next| first.0 < next.0)
                && row.components.last().is_none_or(|last| last.0 < self.components.len());
            if !is_next || !are_known {
                return Err(FormatError::malformed("its entities or components are out of order"));
            }
            rows.push(row);
        }
        Ok(rows)
    }
}
