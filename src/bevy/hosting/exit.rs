//! Holding an app's exit back until its zone is safe.

use bevy_app::AppExit;
use bevy_ecs::prelude::*;

#[derive(PartialEq)]
pub(super) enum Exit {
    NotAsked,
    /// The request has been taken away, and must be made again.
    Held,
    /// An exit with an error is let through, like a crash: that frame may not be fit to carry on from.
    Failing,
}

pub(super) fn hold_exit(world: &mut World) -> Exit {
    let exits = world.get_resource_mut::<Messages<AppExit>>();
    let Some(mut exits) = exits.filter(|exits| !exits.is_empty()) else { return Exit::NotAsked };
    if exits.get_cursor().read(&exits).any(AppExit::is_error) {
        return Exit::Failing;
    }
    exits.clear();
    Exit::Held
}
