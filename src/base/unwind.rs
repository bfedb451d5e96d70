//! Keeping a panic in users' code from spreading.

use std::any::Any;
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// A panic that was caught. Its payload is the user's too, but dropping this never panics.
pub(crate) struct Panic(Box<dyn Any + Send>);

#[inline(always)]
pub(crate) fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Panic> {
    catch_unwind(AssertUnwindSafe(work)).map_err(Panic)
}

/// Runs `work` on every item, whichever of them panic, and gives the first panic.
pub(crate) fn catch_each<T>(
    items: impl IntoIterator<Item = T>,
    mut work: impl FnMut(T),
) -> Result<(), Panic> {
    items.into_iter().map(|item| catch(|| work(item))).fold(Ok(()), Result::and)
}

impl Panic {
    pub(crate) fn message(&self) -> &str {
        let owned = || self.0.downcast_ref::<String>().map(String::as_str);
        self.0.downcast_ref::<&str>().copied().or_else(owned).unwrap_or("no message")
    }

    pub(crate) fn resume(mut self) -> ! {
        resume_unwind(self.take())
    }

    fn take(&mut self) -> Box<dyn Any + Send> {
        mem::replace(&mut self.0, Box::new(()))
    }
}

impl Drop for Panic {
    #[cold]
    fn drop(&mut self) {
        let payload = self.take();
        // The payload of a second panic could cause a third, so it is leaked.
        mem::forget(catch_unwind(AssertUnwindSafe(|| drop(payload))));
    }
}
