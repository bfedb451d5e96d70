//! Hot reload, as an option of the plugin.

use std::sync::Mutex;
use std::time::Duration;

use bevy_app::First;
use bevy_ecs::prelude::*;
use tokio::time::Instant;

use super::{Actor, Brains, Mode, TickTrees, TreePlugin};
use crate::base::unlocked;
use crate::xml::Watch;

const PERIOD: Duration = Duration::from_millis(250);

impl<W: Mode> TreePlugin<W> {
    /// [Reloads](Watch::reload) a tree whenever its file changes, even while the game is paused. It
    /// looks four times a second, and logs a file that does not load.
    ///
    /// Clone the watch's [tree](Watch::tree) first. Brains that are made of that later run the
    /// latest version too.
    pub fn hot_reload(self, watch: Watch<Actor, W>) -> Self {
        let (mut watch, mut due) = (Mutex::new(watch), Instant::now());
        let reload = move |mut brains: ResMut<Brains<W>>| {
            let (Ok(stage), true) = (brains.stage(), due <= Instant::now()) else { return };
            due = Instant::now() + PERIOD;
            let watch = unlocked(&mut watch);
            match watch.reload(stage) {
                Ok(None) => {}
                Ok(Some(agents)) => tracing::info!(tree = watch.tree().name(), agents, "reloaded"),
                Err(error) => tracing::error!("the old tree runs on: {error}"),
            }
        };
        self.with(|app, _| _ = app.add_systems(First, reload.before(TickTrees)))
    }
}
