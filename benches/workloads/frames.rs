//! Frames for plain tokio tasks, on one thread and a paused clock.

use std::cell::Cell;
use std::time::Duration;

use tokio::runtime::{Builder, LocalOptions, LocalRuntime};
use tokio::sync::Notify;
use tokio::sync::futures::Notified;
use tokio::time::{Instant, Sleep, sleep_until};

use super::spec::FRAME;

/// The game's clock, which all tasks share.
pub struct Frames {
    start: Instant,
    current: Cell<u32>,
    /// Wakes the walkers, at less cost than a `watch` channel.
    next: Notify,
}

impl Frames {
    /// A clock, and the runtime that it keeps time for.
    pub fn with_runtime() -> (Self, LocalRuntime) {
        let runtime = Builder::new_current_thread()
            .enable_time()
            .start_paused(true)
            // No timer can fall due while tasks run, so stopping to look for one is wasted.
            .event_interval(u32::MAX)
            .build_local(LocalOptions::default())
            .expect("a runtime without I/O needs nothing from the system");
        let start = runtime.block_on(async { Instant::now() });
        (Self { start, current: Cell::new(0), next: Notify::new() }, runtime)
    }

    /// Runs all that the tasks do on this frame.
    pub fn step(&self, runtime: &LocalRuntime, frame: u32) {
        self.current.set(frame);
        runtime.block_on(async {
            self.next.notify_waiters();
            // A paused clock moves only when every task is idle, so this outlasts the frame's work.
            sleep_until(self.start + FRAME * (frame + 1)).await;
        });
    }

    pub fn current(&self) -> u32 {
        self.current.get()
    }

    pub fn next(&self) -> Notified<'_> {
        self.next.notified()
    }

    pub fn wait(&self, frames: u32) -> Sleep {
        // Timers round up to a millisecond. Aim well inside the frame, so as not to tie with the
        // timer that ends the one before.
        const MARGIN: Duration = Duration::from_millis(4);
        sleep_until(self.start + FRAME * (self.current() + frames) + MARGIN)
    }
}
