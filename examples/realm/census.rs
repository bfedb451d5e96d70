//! Reading a realm from its store.

use std::collections::{BTreeMap, BTreeSet};

use arborway::migration::{Save, Store};
use serde::Serialize;

use crate::Error;
use crate::land::{Land, Size, zone};

#[derive(Serialize)]
pub(crate) struct Census {
    pub npcs: usize,
    /// It is less if any exists twice.
    pub distinct: usize,
}

async fn load(store: &dyn Store, number: u32) -> Result<Option<Save<Land>>, Error> {
    let last = store.load(&zone(number)).await?;
    Ok(last.map(|last| Save::from_bytes(last.payload())).transpose()?)
}

/// That of the realm in the store, if there is one.
pub(crate) async fn stored_size(store: &dyn Store) -> Result<Option<Size>, Error> {
    Ok(load(store, 0).await?.map(|save| save.world.size))
}

/// The realm must have stopped, or NPCs would cross while it is read.
pub(crate) async fn take(store: &dyn Store) -> Result<Census, Error> {
    let size = stored_size(store).await?.ok_or("the store has no realm")?;
    let mut zones = BTreeMap::new();
    for number in 0..size.zones {
        zones.extend(load(store, number).await?.map(|save| (zone(number), save.snapshot)));
    }
    let mut ids = Vec::new();
    for snapshot in zones.values() {
        let parties = snapshot.in_transit(|zone| zones.get(zone))?;
        for id in parties.iter().chain([snapshot]).flat_map(|it| it.lifelong_ids()) {
            ids.push(id?);
        }
    }
    Ok(Census { npcs: ids.len(), distinct: BTreeSet::from_iter(&ids).len() })
}
