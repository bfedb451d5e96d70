//! What a shard's leaves get for a world.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

/// The world of the trees on a [`ShardedStage`](crate::ShardedStage): it reads as a `W`, and takes
/// commands of type `C` in place of changes.
///
/// Make one yourself to run such a tree on a plain stage, or in a test.
///
/// ```
/// use arborway::{WorldView, prelude::*, testing::Trial};
///
/// let greet = effect("greet", |_: &mut (), world: &mut WorldView<&str, String>| {
///     world.push_command(format!("Hello, {}", **world));
/// });
/// let mut trial = Trial::of(&Tree::new("host", greet), (), WorldView::new("Bob"));
/// assert_eq!(trial.tick().world().commands(), ["Hello, Bob"]);
/// ```
pub struct WorldView<W, C = ()> {
    world: Arc<W>,
    commands: Vec<C>,
}

impl<W, C> WorldView<W, C> {
    /// A view of `world`, with no commands yet.
    pub fn new(world: impl Into<Arc<W>>) -> Self {
        Self { world: world.into(), commands: Vec::new() }
    }

    /// Leaves a command for the game, which gets it when the tick is over.
    pub fn push_command(&mut self, command: C) {
        self.commands.push(command);
    }

    /// The commands so far, oldest first. On a sharded stage, they are this shard's in this tick.
    pub fn commands(&self) -> &[C] {
        &self.commands
    }

    /// Gives up the world, and hands over the commands.
    pub fn into_commands(self) -> Vec<C> {
        self.commands
    }

    /// A view that adds to `commands`, and so reuses their room.
    pub(super) fn with_commands(world: &Arc<W>, commands: Vec<C>) -> Self {
        Self { world: Arc::clone(world), commands }
    }
}

impl<W, C> Deref for WorldView<W, C> {
    type Target = W;

    #[inline]
    fn deref(&self) -> &W {
        &self.world
    }
}

impl<W, C> fmt::Debug for WorldView<W, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WorldView").field("commands", &self.commands.len()).finish_non_exhaustive()
    }
}
