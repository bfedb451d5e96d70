//! Keeps a zone of the game running when its host dies, freezes or is replaced.
//!
//! A process waits for a [`Zone`] as a [`Standby`] and plays it as its [`Host`]. The host holds a
//! lease in a [`Store`], and a [`Game`] writes [`Checkpoint`]s of a stage and its world there. The
//! next host starts from the last one. `docs/hosts.md` is the manual.
//!
//! A world of many zones has a [`Fleet`] spread them over its processes (`docs/fleet.md`), and its
//! agents [cross](crate::Stage::send_to_zone) between them (`docs/borders.md`). A game with no
//! store, which one of its players hosts, is a [`Peer`] on each of their machines (`docs/peers.md`).
//!
//! ```
//! use std::sync::Arc;
//! use std::time::Duration;
//!
//! use arborway::migration::store::MemoryStore;
//! use arborway::migration::{Checkpoint, Standby, Zone};
//! use arborway::prelude::*;
//!
//! # #[tokio::main(flavor = "current_thread", start_paused = true)]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let sheep = Tree::new("sheep", forever(effect("graze", |_: &mut (), grass: &mut u32| *grass -= 1)));
//! let open = async |last: Option<Checkpoint>| match last {
//!     Some(last) => last.restore([&sheep]),
//!     None => {
//!         let mut stage = Stage::new();
//!         stage.spawn(&sheep, ());
//!         Ok((stage, 100))
//!     }
//! };
//! let standby = Standby::new(Arc::new(MemoryStore::new()), Zone::new("meadow")?);
//!
//! for (epoch, grass_left) in [(1, 99), (2, 98)] {
//!     let (host, (stage, grass)) = standby.take_over(open).await?;
//!     let mut game = host.play(stage, grass);
//!     game.frame(|stage, grass| stage.tick(grass, Duration::from_millis(50)))?;
//!     assert_eq!((game.host().epoch(), *game.world()), (epoch, grass_left));
//!     game.release().await?;
//! }
//! # Ok(())
//! # }
//! ```

pub(crate) mod background;
mod checkpoint;
mod compressed;
pub mod conformance;
mod fleet;
pub(crate) mod game;
pub(crate) mod host;
pub(crate) mod peer;
pub(crate) mod save;
mod stamp;
pub mod store;

pub use self::checkpoint::Checkpoint;
pub use self::fleet::Fleet;
pub use self::game::Game;
pub use self::host::{
    Health, Host, HostError, Loss, Receipt, Standby, Tenure, Timing, TrialRestore,
};
pub use self::peer::{Peer, PeerError};
pub use self::save::{Save, SaveError};
pub use self::store::{Store, StoreError};
pub use crate::driver::border::{Arrival, Border, BorderError};
pub use crate::driver::playable::Playable;
pub use crate::model::names::{Advert, NameError, Zone};

pub(crate) type BoxError = Box<dyn std::error::Error + Send + Sync>;
