//! The inspector, as an option of the plugin.

use std::sync::mpsc;
use std::{io, thread};

use bevy_app::First;
use bevy_ecs::prelude::*;
use tokio::runtime::Builder;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{Actor, Brains, Mode, TickTrees, TreePlugin};
use crate::inspector::Inspector;
use crate::inspector::labelled::Labels;

impl<W: Mode> TreePlugin<W> {
    /// Serves `inspector` on this port of loopback, from a thread of its own, and logs the address.
    /// Port 0 is any free port.
    ///
    /// The page shows each agent by its entity and [`Name`], and finds it by either, or by those of
    /// its target. It answers while the game is paused, and follows the stage through take-overs.
    pub fn inspector(self, inspector: Inspector<Actor, W>, port: u16) -> io::Result<Self> {
        let server = serve(inspector.clone(), port)?;
        Ok(self.with(move |app, _| {
            let mut calls = inspector.attach_labelled();
            let answer = move |world: &mut World| {
                let _lasts_as_long_as_the_app = &server;
                if !calls.is_empty() {
                    world.resource_scope(|world, mut brains: Mut<Brains<W>>| {
                        brains.stage().into_iter().for_each(|stage| calls.answer(stage, &*world));
                    });
                }
            };
            app.add_systems(First, answer.before(TickTrees));
        }))
    }
}

fn serve<W: Mode>(inspector: Inspector<Actor, W>, port: u16) -> io::Result<DropGuard> {
    let (end, (tell, bound)) = (CancellationToken::new(), mpsc::channel());
    let guard = end.clone().drop_guard();
    thread::Builder::new().name("arborway-inspector".into()).spawn(move || {
        match Builder::new_current_thread().enable_all().build() {
            Ok(runtime) => runtime.block_on(async {
                let _ = tell.send(inspector.serve(port).await);
                end.cancelled().await;
            }),
            Err(error) => _ = tell.send(Err(error)),
        }
    })?;
    let address = bound.recv().map_err(io::Error::other)??;
    tracing::info!("the inspector is at http://{address}");
    Ok(guard)
}

impl Labels<Actor> for World {
    fn label(&self, actor: &Actor) -> String {
        let describe = |entity: Entity| match self.get::<Name>(entity) {
            Some(name) => format!("{name} ({entity})"),
            None => entity.to_string(),
        };
        match (actor.entity(), actor.target()) {
            (entity, target) if entity == target => describe(entity),
            (entity, target) => format!("{} for {}", describe(entity), describe(target)),
        }
    }

    fn distance(&self, actor: &Actor, text: &str) -> Option<u8> {
        let (index, generation) = text.split_once('v').unwrap_or((text, ""));
        let has_id = |entity: Entity| {
            index.parse() == Ok(entity.index_u32())
                && (generation.is_empty()
                    || generation.parse() == Ok(entity.generation().to_bits()))
        };
        let has_name =
            |entity| self.get::<Name>(entity).is_some_and(|name| name.eq_ignore_ascii_case(text));
        let (entity, target) = (actor.entity(), actor.target());
        let matches = [has_id(entity), has_name(entity), has_id(target), has_name(target)];
        (0..).zip(matches).find_map(|(distance, is_match)| is_match.then_some(distance))
    }
}
