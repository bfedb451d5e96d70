//! The integration tests that lean hardest on the `unsafe` code. `docs/architecture.md` says how to
//! run them.
#![cfg(test)]
// The support is for all the integration tests.
#![allow(dead_code, unused_imports, unused_macros)]

#[path = "../it/drivers/direct_polls.rs"]
mod direct_polls;
#[path = "../it/misuse/mod.rs"]
mod misuse;
#[path = "../it/stopping/panics.rs"]
mod panics;
#[path = "../it/support/mod.rs"]
mod support;

use support::scene;
