//! How leaves reach the world.

use std::fmt;

use bevy_ecs::world::{CommandQueue, World};

/// What a tree has for a world: Bevy's [`World`], or [`Tickets`]. The trait is sealed.
pub trait Mode: WorldAccess {}

impl Mode for World {}
impl Mode for Tickets {}

/// The world of a tree under [`TreePlugin::tickets_only`](super::TreePlugin::tickets_only). Its
/// leaves cannot read the `World`: they make requests, and queue commands.
#[derive(Default)]
pub struct Tickets {
    pub(super) commands: CommandQueue,
}

impl Tickets {
    /// Queues a change, which is made when the tick's commands are applied.
    pub fn queue(&mut self, command: impl FnOnce(&mut World) + Send + 'static) {
        self.commands.push(command);
    }
}

impl fmt::Debug for Tickets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tickets").finish_non_exhaustive()
    }
}

pub(super) trait WorldAccess: Sized + 'static {
    /// Whether entities can change in the middle of a tick.
    const LENDS_WORLD: bool;

    /// Makes a change as soon as the mode allows. Changes keep their order.
    fn change(&mut self, change: impl FnOnce(&mut World) + Send + 'static);

    /// Runs `work` with what the trees have for a world, and gives the changes that are left to make.
    fn lend<T>(world: &mut World, work: impl FnOnce(&mut Self) -> T) -> (T, CommandQueue);
}

impl WorldAccess for World {
    const LENDS_WORLD: bool = true;

    fn change(&mut self, change: impl FnOnce(&mut World) + Send + 'static) {
        change(self);
        // What observers queued may be the answer.
        self.flush();
    }

    fn lend<T>(world: &mut World, work: impl FnOnce(&mut Self) -> T) -> (T, CommandQueue) {
        (work(world), CommandQueue::default())
    }
}

impl WorldAccess for Tickets {
    const LENDS_WORLD: bool = false;

    fn change(&mut self, change: impl FnOnce(&mut World) + Send + 'static) {
        self.queue(change);
    }

    fn lend<T>(_: &mut World, work: impl FnOnce(&mut Self) -> T) -> (T, CommandQueue) {
        let mut tickets = Self::default();
        (work(&mut tickets), tickets.commands)
    }
}
