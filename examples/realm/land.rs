//! The realm's map: a ring of zones, each a stretch of one road.

use arborway::migration::Zone;
use serde::{Deserialize, Serialize};

/// The length of a zone's road.
pub(crate) const LENGTH: f32 = 100.0;

/// That of the whole realm. It is fixed when the realm is made.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Size {
    pub zones: u32,
    pub npcs: u32,
}

/// One zone's world, which is checkpointed with its NPCs.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Land {
    pub size: Size,
    pub number: u32,
}

impl Land {
    pub(crate) fn west(&self) -> Zone {
        zone((self.number + self.size.zones - 1) % self.size.zones)
    }

    pub(crate) fn east(&self) -> Zone {
        zone((self.number + 1) % self.size.zones)
    }
}

pub(crate) fn zone(number: u32) -> Zone {
    Zone::new(&format!("zone-{number}")).expect("the name is short")
}
