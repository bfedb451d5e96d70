//! Adding failover to an app.

use std::fmt;
use std::time::Duration;

use bevy_app::{App, First, Last, MainScheduleOrder, OnAppExitSystems, Plugin};
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::ScheduleLabel;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::exit::{hold_exit, release_exit};
use super::peer::{LocalPeer, PeerHost};
use super::status::Hosting;
use super::store::StoreHost;
use crate::bevy::zone::contents::Contents;
use crate::bevy::{Actor, Mode};
use crate::migration::Standby;
use crate::{SharedBoard, Tree};

/// Makes an app the host of a zone, or a standby that carries on when the host is gone.
/// `docs/bevy-hosts.md` is the manual.
///
/// The zone is the stage of the app's [`TreePlugin`](crate::bevy::TreePlugin), the listed resources,
/// and every entity that has a brain or a listed component. Of such an entity it saves those
/// components, and its [`Name`], its place in the hierarchy and whether it is disabled. Any `Entity`
/// in all that names the same one after a take-over.
///
/// ```
/// # use std::sync::Arc;
/// use arborway::bevy::{Brain, HostPlugin, TreePlugin, ZoneGained};
/// use arborway::migration::{Standby, Zone, store::MemoryStore};
/// use arborway::prelude::*;
/// use bevy_app::{App, Update};
/// use bevy_ecs::prelude::*;
///
/// #[derive(Component, serde::Serialize, serde::Deserialize)]
/// struct Health(u32);
///
/// let wolf = Tree::new("wolf", idle());
/// let standby = Standby::new(Arc::new(MemoryStore::new()), Zone::new("forest")?);
/// App::new()
///     .add_plugins(TreePlugin::new(Update))
///     .add_plugins(HostPlugin::new(standby, [&wolf]).component::<Health>("health"))
///     .add_observer(move |gained: On<ZoneGained>, mut commands: Commands| {
///         if gained.is_new {
///             commands.spawn((Health(30), Brain::<World>::new(&wolf)));
///         }
///     });
/// # Ok::<(), BevyError>(())
/// ```
///
/// # Panics
///
/// Each method that lists something panics if its name or its component is listed already. The
/// names are stored, so keep them when types are renamed. Listing a resource, or the target side of a
/// relationship, as a component panics too.
#[must_use = "a plugin does nothing until it is added to an app"]
#[doc(alias = "failover", alias = "FailoverPlugin", alias = "host migration")]
pub struct HostPlugin<W: Mode = World> {
    among: Among,
    contents: Contents<W>,
    period: Duration,
}

/// It keeps the sum of a time and a period in range.
const LONGEST_PERIOD: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Debug)]
enum Among {
    Standbys(Standby),
    Peers { id: u64 },
}

/// These run before and after all else in a frame, when every command has been applied.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Boundary {
    Begin,
    End,
}

impl<W: Mode> HostPlugin<W> {
    /// Waits for the zone in the standby's store. Each brain's tree is found among `trees` by its name.
    ///
    /// The store is used from a thread of the crate's, so the app needs no tokio runtime.
    pub fn new<'a>(standby: Standby, trees: impl IntoIterator<Item = &'a Tree<Actor, W>>) -> Self {
        Self::among(Among::Standbys(standby), trees)
    }

    /// Hosts when the game's lobby says so, with no store. `id` is what the lobby calls this machine.
    /// The game drives it through the resource [`LocalPeer`].
    pub fn peer<'a>(id: u64, trees: impl IntoIterator<Item = &'a Tree<Actor, W>>) -> Self {
        Self::among(Among::Peers { id }, trees)
    }

    fn among<'a>(among: Among, trees: impl IntoIterator<Item = &'a Tree<Actor, W>>) -> Self {
        let contents = Contents::new(trees.into_iter().cloned().collect());
        Self { among, contents, period: Duration::from_millis(100) }
    }

    /// Saves this component, of task entities too, and makes every entity that has it one of the zone's.
    pub fn component<C>(mut self, name: &'static str) -> Self
    where
        C: Component + Serialize + DeserializeOwned,
    {
        self.contents.parts.add_component::<C>(name);
        self
    }

    /// Leaves out of the zone the entities that have neither a brain nor a marker, whatever other
    /// components they have. It is for an app that has a `Transform` on its camera too.
    pub fn marker<C: Component + Default>(mut self, name: &'static str) -> Self {
        self.contents.parts.add_marker::<C>(name);
        self
    }

    /// Saves this resource, or that there is none.
    pub fn resource<R>(mut self, name: &'static str) -> Self
    where
        R: Resource + Serialize + DeserializeOwned,
    {
        self.contents.parts.add_resource::<R>(name);
        self
    }

    /// Saves this board, and gives it the saved values at a take-over. List each that the game holds.
    pub fn board(mut self, board: &SharedBoard) -> Self {
        self.contents.boards.push(board.clone());
        self
    }

    /// Saves what `save` makes of the world, and has `load` put that in place of what an heir has.
    ///
    /// The entities in the value keep their old ids. `load` is given the new one for each of the zone's,
    /// which is still empty. It adds those that it spawns or finds itself, and saved ids then name them.
    pub fn custom<T: Serialize + DeserializeOwned>(
        mut self,
        name: &'static str,
        save: impl Fn(&mut World) -> T + Send + Sync + 'static,
        load: impl Fn(&mut World, T, &mut EntityHashMap<Entity>) + Send + Sync + 'static,
    ) -> Self {
        self.contents.parts.add_own(name, save, load);
        self
    }

    /// Drops what an earlier build saved under this name. A save with a name that is not listed is refused.
    pub fn discard(mut self, name: &'static str) -> Self {
        self.contents.parts.discard(name);
        self
    }

    /// Starts a brain from the top, with a warning, if it [no longer fits](crate::Restore::restart_misfits)
    /// its tree. Otherwise the save is refused.
    pub fn restart_misfits(mut self) -> Self {
        self.contents.restarts_misfits = true;
        self
    }

    /// Sets how far apart, in real time, the zone is saved: 100 ms by default. On a store, a zone
    /// that would spend over a fifth of its time on that is saved less often. Zero is every frame, whatever it costs.
    pub fn save_every(self, period: Duration) -> Self {
        Self { period: period.min(LONGEST_PERIOD), ..self }
    }
}

impl<W: Mode> Plugin for HostPlugin<W> {
    fn build(&self, app: &mut App) {
        let mut order = app.world_mut().resource_mut::<MainScheduleOrder>();
        order.insert_before(First, Boundary::Begin);
        order.insert_after(Last, Boundary::End);
        self.contents.parts.assert_components(app.world_mut());
        let contents = self.contents.clone();
        let (begin, end) = match &self.among {
            Among::Standbys(standby) => {
                app.insert_resource(StoreHost::new(standby.clone(), contents, self.period));
                (
                    StoreHost::<W>::begin_frame.into_configs(),
                    StoreHost::<W>::end_frame.into_configs(),
                )
            }
            Among::Peers { id } => {
                app.insert_resource(LocalPeer::new(*id, self.period));
                app.insert_resource(PeerHost::new(contents));
                (PeerHost::<W>::begin_frame.into_configs(), PeerHost::<W>::end_frame.into_configs())
            }
        };
        app.insert_resource(Hosting::new())
            .add_systems(Boundary::Begin, (begin, release_exit).chain())
            .add_systems(Last, hold_exit.before(OnAppExitSystems))
            .add_systems(Boundary::End, (hold_exit, end).chain());
    }

    /// One app has one zone, in whichever mode.
    fn name(&self) -> &str {
        "arborway::bevy::HostPlugin"
    }
}

impl<W: Mode> fmt::Debug for HostPlugin<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HostPlugin")
            .field("among", &self.among)
            .field("period", &self.period)
            .finish_non_exhaustive()
    }
}
