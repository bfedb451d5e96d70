//! `examples/realm`, as real processes on every store.
#![cfg(unix)]

mod drill;
mod flags;
mod load;
mod process;
#[path = "../servers/mod.rs"]
mod servers;
mod stores;
