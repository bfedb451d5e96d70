//! What the modelled files get in place of `std::sync`, and what loom's types lack of the real ones.

use std::cell::{Cell, RefCell};
use std::sync::LockResult;
pub(crate) use std::sync::{Arc, OnceLock, PoisonError};

pub(crate) use loom::sync::{Condvar, Mutex, MutexGuard, atomic};
use loom::thread::LocalKey;

/// Loom's threads take turns on one real thread, so they need locals of their own.
macro_rules! modelled_local {
    ($(static $name:ident: $type:ty = const { $first:expr });+ $(;)?) => {
        $(loom::thread_local!(static $name: $type = $first);)+
    };
}
pub(crate) use modelled_local;

pub(crate) trait WaitWhile {
    fn wait_while<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        holds: impl FnMut(&mut T) -> bool,
    ) -> LockResult<MutexGuard<'a, T>>;
}

impl WaitWhile for Condvar {
    fn wait_while<'a, T>(
        &self,
        mut guard: MutexGuard<'a, T>,
        mut holds: impl FnMut(&mut T) -> bool,
    ) -> LockResult<MutexGuard<'a, T>> {
        while holds(&mut guard) {
            guard = self.wait(guard)?;
        }
        Ok(guard)
    }
}

pub(crate) trait LocalCell<T> {
    fn get(&'static self) -> T;
    fn replace(&'static self, value: T) -> T;

    fn set(&'static self, value: T) {
        self.replace(value);
    }
}

impl<T: Copy> LocalCell<T> for LocalKey<Cell<T>> {
    fn get(&'static self) -> T {
        self.with(Cell::get)
    }

    fn replace(&'static self, value: T) -> T {
        self.with(|cell| cell.replace(value))
    }
}

pub(crate) trait LocalRefCell<T> {
    fn with_borrow_mut<R>(&'static self, work: impl FnOnce(&mut T) -> R) -> R;

    fn with_borrow<R>(&'static self, work: impl FnOnce(&T) -> R) -> R {
        self.with_borrow_mut(|value| work(value))
    }

    fn replace(&'static self, new: T) -> T {
        self.with_borrow_mut(|value| std::mem::replace(value, new))
    }
}

impl<T> LocalRefCell<T> for LocalKey<RefCell<T>> {
    fn with_borrow_mut<R>(&'static self, work: impl FnOnce(&mut T) -> R) -> R {
        self.with(|cell| work(&mut cell.borrow_mut()))
    }
}
