//! One suite of checks that every [`Store`](super::Store) must pass, yours included.
//!
//! It covers the lease rules, a paused owner, lost and late replies, and each [`Fault`]. It never
//! depends on how fast the store is, and it uses new zones each time, which it does not delete.
//!
//! ```
//! use std::sync::Arc;
//!
//! use arborway::migration::{Store, conformance, store::MemoryStore};
//!
//! # #[tokio::main(flavor = "current_thread", start_paused = true)]
//! # async fn main() -> Result<(), conformance::Failure> {
//! let mut store: Arc<dyn Store> = Arc::new(MemoryStore::new());
//! conformance::run(&mut store).await
//! # }
//! ```

mod client;
mod faults;
mod leases;
mod rig;
mod suite;

pub use self::rig::{Fault, Rig};
pub use self::suite::{Failure, run};
