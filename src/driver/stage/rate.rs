//! Stepping a stage in real time.

use std::ops::ControlFlow;
use std::time::Duration;

use tokio::task::yield_now;
use tokio::time::{Instant, sleep_until};

use super::Stage;

/// A metronome for a game loop, on tokio's clock.
///
/// Every frame has the same length in game time. After a stall it runs the missed frames back to
/// back, but only a few: the rest are given up, so game time falls behind and the loop recovers.
#[derive(Debug)]
pub struct FixedRate {
    period: Duration,
    catch_up: u32,
    next: Option<Instant>,
}

impl FixedRate {
    /// One frame in each `period`, catching up on at most 5. A period is from 1 ms, which is as
    /// fine as tokio's timers are, to a year.
    pub fn new(period: Duration) -> Self {
        Self {
            period: period.clamp(Duration::from_millis(1), Duration::from_hours(24 * 365)),
            catch_up: 5,
            next: None,
        }
    }

    /// Sets how many missed frames are made up after a stall.
    #[must_use]
    pub fn catch_up(mut self, frames: u32) -> Self {
        self.catch_up = frames;
        self
    }

    pub(crate) fn period(&self) -> Duration {
        self.period
    }

    /// Waits until the next frame is due, and gives its length. The first is due at once.
    ///
    /// # Cancel safety
    ///
    /// No frame is lost if the future is dropped.
    pub async fn next_frame(&mut self) -> Duration {
        let now = Instant::now();
        let due = self.next.unwrap_or(now);
        if due > now {
            sleep_until(due).await;
        } else {
            // A loop that is behind must still let the timers and sockets of its leaves be served.
            yield_now().await;
        }
        // Read afresh, since the stall may have come during the wait. Only whole frames are given
        // up, so the beat keeps its phase.
        let missed = due.elapsed().as_nanos() / self.period.as_nanos();
        let given_up = u32::try_from(missed).unwrap_or(u32::MAX).saturating_sub(self.catch_up);
        self.next = Some(due + self.period * given_up + self.period);
        self.period
    }
}

impl From<Duration> for FixedRate {
    fn from(period: Duration) -> Self {
        Self::new(period)
    }
}

impl<A: Send + 'static, W: 'static> Stage<A, W> {
    /// Ticks at a fixed rate, calling `after_tick` each time, until that breaks.
    ///
    /// ```
    /// use std::ops::ControlFlow::{Break, Continue};
    /// use std::time::Duration;
    /// use arborway::prelude::*;
    ///
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() {
    /// let mut stage = Stage::new();
    /// stage.spawn(&Tree::new("nap", wait(Duration::from_secs(1))), ());
    /// let server = tokio::spawn(async move {
    ///     let until_empty = |stage: &mut Stage<()>, _: &mut ()| {
    ///         if stage.is_empty() { Break(stage.frames()) } else { Continue(()) }
    ///     };
    ///     stage.run_at(&mut (), Duration::from_millis(50), until_empty).await
    /// });
    /// assert_eq!(server.await.unwrap(), 21);
    /// # }
    /// ```
    ///
    /// # Cancel safety
    ///
    /// Dropping the future stops between ticks, and leaves the stage as it is.
    pub async fn run_at<T>(
        &mut self,
        world: &mut W,
        rate: impl Into<FixedRate>,
        mut after_tick: impl FnMut(&mut Self, &mut W) -> ControlFlow<T>,
    ) -> T {
        let mut rate = rate.into();
        loop {
            let dt = rate.next_frame().await;
            self.tick(world, dt);
            if let ControlFlow::Break(result) = after_tick(self, world) {
                return result;
            }
        }
    }
}
