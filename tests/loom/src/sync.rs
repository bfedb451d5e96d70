//! What the modelled files get in place of `std::sync`.

pub(crate) use std::sync::{Arc, PoisonError};

pub(crate) use loom::sync::{Mutex, MutexGuard, atomic};

/// Either kind of mutex, since files that are not modelled keep the real one.
pub(crate) trait Lock {
    type Guard;

    fn guard(self) -> Self::Guard;
}

impl<'a, T> Lock for &'a Mutex<T> {
    type Guard = MutexGuard<'a, T>;

    fn guard(self) -> Self::Guard {
        self.lock().unwrap()
    }
}

impl<'a, T> Lock for &'a std::sync::Mutex<T> {
    type Guard = std::sync::MutexGuard<'a, T>;

    fn guard(self) -> Self::Guard {
        self.lock().unwrap()
    }
}

impl<'a, T> Lock for &'a Arc<Mutex<T>> {
    type Guard = MutexGuard<'a, T>;

    fn guard(self) -> Self::Guard {
        self.lock().unwrap()
    }
}

pub(crate) fn lock<L: Lock>(mutex: L) -> L::Guard {
    mutex.guard()
}
