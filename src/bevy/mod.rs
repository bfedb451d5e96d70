//! Trees as components of a Bevy app.
//!
//! A [`TreePlugin`] ticks one [`Stage`](crate::Stage). Each entity with a [`Brain`] is an agent on
//! it, whose data is an [`Actor`]. Any node of the crate can be in its tree.
//!
//! ```
//! use arborway::bevy::{Actor, Brain, Request, TreePlugin, trigger};
//! use arborway::prelude::*;
//! use bevy_app::{App, Update};
//! use bevy_ecs::prelude::*;
//!
//! #[derive(Component)]
//! struct Howls(u32);
//!
//! #[derive(Clone)]
//! struct IsMoonUp;
//!
//! let howl = effect("howl", |wolf: &mut Actor, world: &mut World| {
//!     world.get_mut::<Howls>(wolf.target()).or_fail()?.0 += 1;
//!     Ok(())
//! });
//! let wolf = Tree::new("wolf", sequence((trigger("moon?", IsMoonUp), howl)));
//!
//! let mut app = App::new();
//! app.add_plugins(TreePlugin::new(Update));
//! app.add_observer(|asked: On<Request<IsMoonUp>>| asked.reply.succeed().unwrap());
//! let entity = app.world_mut().spawn((Howls(0), Brain::new(&wolf))).id();
//! app.update();
//! assert_eq!(app.world().get::<Howls>(entity).unwrap().0, 1);
//! ```
//!
//! | To | See |
//! |---|---|
//! | hand work to systems and observers | [`spawn_task`], [`trigger`], [`Reply`] |
//! | test and change the world with a `Query` | [`system_condition`], [`system_effect`] |
//! | carry on in another process when this one dies | [`HostPlugin`] |
//! | show clients what an NPC is doing | [`Cues`] |
//! | tick beside other systems | [`TreePlugin::tickets_only`] |
//! | stop a tree, and hear of its end | [`Brain`], [`RequestStop`], [`BrainEnded`] |
//! | reach boards, messages and snapshots | [`Brains`] |

mod actor;
mod brain;
mod brains;
mod columns;
mod cues;
mod disabling;
mod entity_map;
mod hosting;
mod import;
#[cfg(feature = "inspector")]
mod inspect;
mod leaves;
mod mode;
mod pauses;
mod plugin;
#[cfg(feature = "xml")]
mod reload;
mod reply;
mod systems;
mod task;
mod tick;
mod value;
mod zone;

pub use self::actor::{Actor, Target};
pub use self::brain::{Brain, BrainEnded, RequestStop};
pub use self::brains::{Brains, StageUnavailable};
pub use self::cues::Cues;
pub use self::hosting::{HostPlugin, Hosting, LocalPeer, ZoneGained, ZoneLost, is_host};
pub use self::import::ImportError;
pub use self::leaves::{Request, spawn_task, trigger};
pub use self::mode::{Mode, Tickets};
pub use self::plugin::{TickTrees, TreePlugin};
pub use self::reply::{Refused, Reply};
pub use self::systems::{system_condition, system_effect};
