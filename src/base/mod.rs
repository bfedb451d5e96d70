//! Values and containers that know nothing of trees.

pub(crate) mod bitset;
pub(crate) mod codec;
pub(crate) mod current_shard;
pub(crate) mod envelope;
pub(crate) mod json;
pub(crate) mod literal;
pub(crate) mod places;
pub(crate) mod prefetch;
pub(crate) mod random;
pub(crate) mod time;
pub(crate) mod timers;
pub(crate) mod unwind;
pub(crate) mod vacancies;
pub(crate) mod wakers;

use std::borrow::Cow;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A user's name for something, which is nearly always a literal.
pub(crate) type Name = Cow<'static, str>;

/// Locks `mutex`, poisoned or not: one agent's panic must not spread through what it shared.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What a mutex holds that is there only to make it `Sync`.
#[cfg(feature = "bevy")]
pub(crate) fn unlocked<T>(mutex: &mut Mutex<T>) -> &mut T {
    mutex.get_mut().unwrap_or_else(PoisonError::into_inner)
}
