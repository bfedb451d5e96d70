//! Cues as a component.

use std::any::type_name;
use std::marker::PhantomData;
use std::ops::Deref;

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::lifecycle::Discard;
use bevy_ecs::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::plugin::TickStage;
use super::{Brain, Brains, Mode, TickTrees, TreePlugin};
use crate::base::unlocked;
use crate::{Cue, CueKey};

/// The [cues](crate::Stage::cues) of one key that an entity's brain shows, parents first. See
/// [`TreePlugin::cues`].
///
/// It comes with the first cue, and goes with the brain. Bevy sees it as changed only when a cue has,
/// so a replication crate can send it as it is.
#[derive(Component, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cues<T: Send + Sync + 'static>(Vec<Cue<T>>);

impl<T: Send + Sync + 'static> Deref for Cues<T> {
    type Target = [Cue<T>];

    fn deref(&self) -> &[Cue<T>] {
        &self.0
    }
}

/// The key whose cues are the component `Cues<T>`.
#[derive(Resource)]
struct Shown<W: Mode, T: 'static>(CueKey<T>, PhantomData<fn(W)>);

impl<W: Mode> TreePlugin<W> {
    /// Keeps a [`Cues<T>`] for this key on each entity whose brain shows any. It is up to date
    /// after [`TickTrees`].
    ///
    /// # Panics
    ///
    /// When it is added to an app, if it has been given two keys of one type.
    pub fn cues<T>(self, key: &CueKey<T>) -> Self
    where
        T: DeserializeOwned + PartialEq + Send + Sync + 'static,
    {
        let key = *key;
        self.with(move |app, schedule| {
            assert!(
                !app.world().contains_resource::<Shown<W, T>>(),
                "two keys' cues would be one `Cues<{}>`; give `{}` a type of its own",
                type_name::<T>(),
                key.name(),
            );
            app.insert_resource(Shown::<W, T>(key, PhantomData))
                .add_systems(schedule, publish::<W, T>.after(TickStage).in_set(TickTrees))
                .add_observer(|gone: On<Discard<Brain<W>>>, mut commands: Commands| {
                    commands.entity(gone.entity).try_remove::<Cues<T>>();
                });
        })
    }
}

fn publish<W: Mode, T: DeserializeOwned + PartialEq + Send + Sync + 'static>(
    shown: Res<Shown<W, T>>,
    brains: ResMut<Brains<W>>,
    components: Query<&Cues<T>, Allow<Disabled>>,
    mut commands: Commands,
) {
    let brains = brains.into_inner();
    let has_ticked = brains.due_tick().is_some();
    let Some(stage) = unlocked(&mut brains.stage).as_ref().filter(|_| has_ticked) else { return };
    // A restore of the whole stage is no change to it.
    for id in stage.cue_changes().chain(brains.arrivals.iter().copied()) {
        let Some(actor) = stage.agent(id).filter(|actor| !actor.is_dismissed()) else { continue };
        let cues = stage.cues(id, &shown.0);
        if components.get(actor.entity).map_or(&[][..], |known| known) != cues {
            commands.entity(actor.entity).try_insert(Cues(cues));
        }
    }
}
