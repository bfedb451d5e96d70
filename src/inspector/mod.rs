//! A web page that shows what a live stage's agents are thinking, and what they did before.
//!
//! ```
//! use arborway::{inspector::Inspector, prelude::*};
//!
//! # #[tokio::main(flavor = "current_thread")] async fn main() -> std::io::Result<()> {
//! let mut stage: Stage<u32> = Stage::new();
//! let address = Inspector::new().attach(&mut stage).serve(0).await?;
//! assert!(address.ip().is_loopback());
//! # Ok(()) }
//! ```
//!
//! The page asks, and the stage answers between two ticks. Nothing is pushed, so a browser that is
//! slow or closed costs nothing. There is no login: whoever can connect can look.

mod agent;
mod any_stage;
mod boards;
mod breakpoints;
mod breaks;
mod census;
mod controls;
mod crowd;
mod error;
mod events;
mod file;
mod filter;
mod fit;
mod handle;
mod keys;
#[cfg(feature = "bevy")]
pub(crate) mod labelled;
mod lease;
mod link;
mod moved;
mod past;
mod paused;
mod routes;
mod search;
mod server;
mod shape;
mod state;
mod status;
mod story;
mod sweeper;
mod text;
mod wanted;
mod watch;

pub use self::handle::Inspector;
