//! What the game is told of its zone.

use bevy_app::AppExit;
use bevy_ecs::prelude::*;

use crate::Stage;
use crate::bevy::brains::Duty;
use crate::bevy::zone::contents::Contents;
use crate::bevy::{Actor, Brains, Mode};
use crate::migration::{Health, HostError, Loss, Tenure};

/// The resource that says how a [`HostPlugin`](super::HostPlugin) is faring.
#[derive(Resource, Debug)]
pub struct Hosting {
    pub(super) duty: Duty,
    pub(super) held_exit: Option<AppExit>,
    pub(super) tenure: Option<Tenure>,
    pub(super) error: Option<HostError>,
}

impl Hosting {
    /// Whether the app plays the zone in this frame. It does not while it is handing over.
    pub fn is_host(&self) -> bool {
        self.duty == Duty::Play
    }

    /// How its lease and checkpoints are faring, or fared in its last term. A peer has none.
    pub fn health(&self) -> Option<Health> {
        self.tenure.as_ref().map(Tenure::health)
    }

    /// Why it last failed to take the zone from a store, unless it has taken it since.
    pub fn error(&self) -> Option<&HostError> {
        self.error.as_ref()
    }

    /// Whether the zone is in this app, to be played or handed over.
    pub(super) fn has_zone(&self) -> bool {
        self.duty != Duty::StandBy
    }

    pub(super) fn new() -> Self {
        Self { duty: Duty::StandBy, held_exit: None, tenure: None, error: None }
    }
}

/// A run condition for the systems that play the zone. Trees tick only while it holds.
pub fn is_host(hosting: Res<Hosting>) -> bool {
    hosting.is_host()
}

/// Triggered at the start of the frame in which the app becomes the host, once the zone is loaded.
#[derive(Event, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ZoneGained {
    /// It is above that of every earlier host.
    pub epoch: u64,
    /// Whether there was no save, so that the game is to spawn the zone's entities.
    pub is_new: bool,
}

/// Triggered when the app is no longer the host, just before the zone's entities are despawned.
#[derive(Event, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ZoneLost {
    /// [`Loss::Released`] if the app is quitting.
    pub cause: Loss,
}

/// The stage, between two frames.
pub(super) fn stage_of<W: Mode>(world: &mut World) -> &mut Stage<Actor, W> {
    let brains = world.get_resource_mut::<Brains<W>>().map(Mut::into_inner);
    let brains = brains.expect("a `HostPlugin` needs a `TreePlugin` of the same mode");
    brains.stage().expect("no tick is under way between two frames")
}

pub(super) fn set_duty<W: Mode>(world: &mut World, duty: Duty) {
    world.resource_mut::<Hosting>().map_unchanged(|it| &mut it.duty).set_if_neq(duty);
    world.resource_mut::<Brains<W>>().duty = duty;
}

pub(super) fn gain<W: Mode>(world: &mut World, gained: ZoneGained) {
    set_duty::<W>(world, Duty::Play);
    world.trigger(gained);
    world.flush();
}

pub(super) fn lose<W: Mode>(world: &mut World, contents: &Contents<W>, cause: Loss) {
    set_duty::<W>(world, Duty::StandBy);
    world.trigger(ZoneLost { cause });
    world.flush();
    contents.clear(world);
}
