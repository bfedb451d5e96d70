//! A waker that remembers its use, and shows whether anyone has kept it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Wake, Waker};

use futures::task::AtomicWaker;

#[derive(Default)]
pub(super) struct Signal {
    is_woken: AtomicBool,
    /// Empty while the signal is lent, since its owner is there to look.
    parent: AtomicWaker,
}

impl Signal {
    /// Whether it has been woken since the last call.
    #[inline]
    pub(super) fn take(&self) -> bool {
        self.is_woken.load(Ordering::Acquire) && self.is_woken.swap(false, Ordering::AcqRel)
    }
}

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.is_woken.store(true, Ordering::Release);
        self.parent.wake();
    }
}

/// A signal, for as long as it has been woken or someone holds its waker.
#[derive(Default)]
pub(super) struct KeptSignal(Option<Arc<Signal>>);

impl KeptSignal {
    pub(super) fn is_in_use(&self) -> bool {
        self.0.is_some()
    }

    pub(super) fn is_woken(&self) -> bool {
        self.0.as_ref().is_some_and(|signal| signal.is_woken.load(Ordering::Acquire))
    }

    /// Lends `work` the signal, not yet woken. Any wake that it leaves is passed on to `parent`.
    pub(super) fn lend<T>(&mut self, parent: &Waker, work: impl FnOnce(&Signal, &Waker) -> T) -> T {
        let signal = self.0.take().inspect(|signal| drop(signal.parent.take())).unwrap_or_default();
        signal.take();
        let result = work(&signal, &Arc::clone(&signal).into());
        // A last holder wakes before it lets go, so the count is read first.
        let is_held = Arc::strong_count(&signal) > 1;
        std::sync::atomic::fence(Ordering::Acquire);
        if is_held || signal.is_woken.load(Ordering::Acquire) {
            signal.parent.register(parent);
            if signal.is_woken.load(Ordering::Acquire) {
                signal.parent.wake();
            }
            self.0 = Some(signal);
        }
        result
    }
}
