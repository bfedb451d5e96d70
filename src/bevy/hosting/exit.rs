//! Holding an app's exit back until its zone is safe.

use bevy_app::AppExit;
use bevy_ecs::prelude::*;

use super::status::Hosting;

/// What Bevy's handler of Ctrl+C exits with.
const INTERRUPTED: AppExit = AppExit::from_code(130);

/// Takes away the requests to exit of an app that has a zone, and notes them in [`Hosting`].
///
/// One that reports a failure is let through, like a crash: that frame may not be fit to carry on from.
pub(super) fn hold_exit(mut exits: ResMut<Messages<AppExit>>, mut hosting: ResMut<Hosting>) {
    if exits.is_empty() || !hosting.has_zone() {
        return;
    }
    let is_orderly = |exit: &AppExit| exit.is_success() || *exit == INTERRUPTED;
    if exits.get_cursor().read(&exits).all(is_orderly) {
        let asked = exits.drain().next();
        hosting.held_exit = hosting.held_exit.take().or(asked);
    }
}

/// Whether an exit has been let through.
pub(super) fn is_exiting(world: &World) -> bool {
    !world.resource::<Messages<AppExit>>().is_empty()
}

/// Makes the request again once the zone is gone, early enough in a frame for every system to see it.
pub(super) fn release_exit(mut exits: MessageWriter<AppExit>, mut hosting: ResMut<Hosting>) {
    if !hosting.has_zone() && hosting.held_exit.is_some() {
        exits.write_batch(hosting.held_exit.take());
    }
}

/// Has the exit that is held report that the last frame may be lost.
pub(super) fn fail_exit(world: &mut World) {
    world.resource_mut::<Hosting>().held_exit.iter_mut().for_each(|exit| *exit = AppExit::error());
}
