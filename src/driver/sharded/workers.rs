//! The threads that tick shards.

use std::num::NonZero;
use std::thread;

use rayon_core::{ThreadPool, ThreadPoolBuilder};
use tokio::runtime::Handle;

/// As much as a main thread has, so that how deep a leaf can go does not depend on who polls it.
const STACK_BYTES: usize = 8 << 20;

/// The caller's thread, and helpers that are started on first need and then kept.
pub(super) struct Workers {
    size: usize,
    helpers: Option<ThreadPool>,
}

impl Workers {
    pub(super) fn new(size: usize) -> Self {
        Self { size, helpers: None }
    }

    pub(super) fn for_each_core(at_most: usize) -> Self {
        Self::new(thread::available_parallelism().map_or(1, NonZero::get).min(at_most))
    }

    pub(super) fn size(&self) -> usize {
        self.size
    }

    /// Has every thread call `work`, within the caller's tokio runtime, and waits for them all.
    pub(super) fn work(&mut self, work: impl Fn() + Sync) {
        self.start_helpers();
        let Some(helpers) = &self.helpers else { return work() };
        let runtime = Handle::try_current().ok();
        helpers.in_place_scope(|scope| {
            for _ in 1..self.size {
                scope.spawn(|_| {
                    let _runtime = runtime.as_ref().map(Handle::enter);
                    work();
                });
            }
            work();
        });
    }

    fn start_helpers(&mut self) {
        if self.size > 1 && self.helpers.is_none() {
            let helpers = ThreadPoolBuilder::new()
                .num_threads(self.size - 1)
                .thread_name(|number| format!("arborway-{number}"))
                .stack_size(STACK_BYTES);
            match helpers.build() {
                Ok(helpers) => self.helpers = Some(helpers),
                Err(cause) => {
                    tracing::warn!(target: "arborway", %cause, "shards are ticked on one thread");
                    self.size = 1;
                }
            }
        }
    }
}
