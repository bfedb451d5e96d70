//! Keeps a zone of the game running when its host dies, freezes or is replaced.
//!
//! A process waits for a [`Zone`] as a [`Standby`] and plays it as its [`Host`]. The host holds a
//! lease in a [`Store`] and writes [`Checkpoint`]s there; the next host starts from the last one.
//! `docs/hosts.md` is the manual.
//!
//! ```
//! use std::sync::Arc;
//!
//! use arborway::migration::{Standby, Zone, store::MemoryStore};
//!
//! # #[tokio::main(flavor = "current_thread", start_paused = true)]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let standby = Standby::new(Arc::new(MemoryStore::new()), Zone::new("forest")?);
//! let restore = |last: Option<arborway::migration::Checkpoint>| async move {
//!     String::from_utf8(last.map_or(Vec::new(), |last| last.payload().to_vec()))
//! };
//!
//! let (host, _world) = standby.take_over(restore).await?;
//! let receipt = host.checkpoint(1, b"three wolves".to_vec());
//! host.wait_durable(receipt).await?;
//! drop(host); // As good as a crash.
//!
//! let (host, world) = standby.take_over(restore).await?;
//! assert_eq!((host.epoch(), world.as_str()), (2, "three wolves"));
//! # Ok(())
//! # }
//! ```

mod checkpoint;
pub mod conformance;
mod envelope;
mod host;
mod names;
pub mod store;

pub use self::checkpoint::Checkpoint;
pub use self::envelope::FormatError;
pub use self::host::{Host, HostError, Loss, Receipt, Standby, Timing};
pub use self::names::{Advert, NameError, Zone};
pub use self::store::{Store, StoreError};

type BoxError = Box<dyn std::error::Error + Send + Sync>;
