//! What NPCs show to players.

use arborway::CueKey;

use crate::geometry::Vec2;

/// What an NPC is doing, in a few words.
pub(crate) const LABEL: CueKey<String> = CueKey::new("label");
/// Where a blow or an order is on its way to. The cue's own times say how far along it is.
pub(crate) const TELEGRAPH: CueKey<Vec2> = CueKey::new("telegraph");
