//! Numbers for names that must not clash.

use std::hash::{BuildHasher, RandomState};
use std::process;
use std::time::SystemTime;

/// A number that no other call is likely to give, on any machine.
pub(super) fn nonce() -> u64 {
    // The system seeds the keys. The input tells apart processes that were forked after that.
    RandomState::new().hash_one((process::id(), SystemTime::now()))
}
