//! What NPCs show to players.

use arborway::{CueKey, IdempotencyKey};
use serde::{Deserialize, Serialize};

use crate::geometry::Vec2;

/// What an NPC is doing, in a few words.
pub(crate) const LABEL: CueKey<String> = CueKey::new("label");
/// Where a blow or an order is on its way to. The cue's own times say how far along it is.
pub(crate) const TELEGRAPH: CueKey<Vec2> = CueKey::new("telegraph");
/// The same for the boss's blows, which differ in size.
pub(crate) const AREA: CueKey<Area> = CueKey::new("area");
/// The name of the boss's phase, while it fights.
pub(crate) const PHASE: CueKey<String> = CueKey::new("phase");
/// The sale that the merchant is working on.
pub(crate) const SALE: CueKey<IdempotencyKey> = CueKey::new("sale");

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Area {
    pub at: Vec2,
    pub radius: f32,
}
