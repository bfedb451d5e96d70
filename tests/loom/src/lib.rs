//! The orders in which threads can meet in the crate's own wake-ups, tried by loom.
//!
//! ```sh
//! cargo test --manifest-path tests/loom/Cargo.toml
//! ```
//!
//! A wake-up that is lost shows as a deadlock.
#![cfg(test)]
// The copied code has features that this crate does not.
#![allow(unexpected_cfgs)]

include!(concat!(env!("OUT_DIR"), "/layers.rs"));

mod boards;
mod mailboxes;
mod shards;
mod sync;
mod wakers;

/// Tries every order with up to three pre-emptions, or as many as `LOOM_MAX_PREEMPTIONS` says.
fn model(threads: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(3);
    builder.check(threads);
}
