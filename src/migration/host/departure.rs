//! What a host that is quitting does when a hand-over fails.

use std::time::Duration;

use tokio::time::Instant;

use super::{Host, HostError, Timing};

/// It lasts from the first try at a hand-over until the zone has been passed on or released.
pub(crate) struct Departure {
    timing: Timing,
    wait: Duration,
    /// After a refusal there is no time from which the zone may be released.
    release_from: Option<Instant>,
}

pub(crate) enum NextStep {
    Release,
    /// Until then, and try again.
    PlayOn(Instant),
}

impl Departure {
    pub(crate) fn new(host: &Host) -> Self {
        let timing = host.timing();
        Self { timing, wait: timing.lease, release_from: Some(Instant::now()) }
    }

    /// Gives the error back if the zone is gone.
    pub(crate) fn after(&mut self, error: HostError) -> Result<NextStep, HostError> {
        let now = Instant::now();
        match error {
            HostError::Lost { .. } => return Err(error),
            HostError::NoHeir { .. } if self.release_from.is_some_and(|it| it <= now) => {
                return Ok(NextStep::Release);
            }
            HostError::NotAccepted { refused, .. } => {
                // An heir that is late has lost its seat, and needs time to show that it is there.
                self.release_from =
                    self.release_from.filter(|_| !refused).map(|_| now + self.timing.transfer);
                self.wait = (self.wait * 2).min(self.timing.lease * 8);
            }
            _ => {}
        }
        tracing::error!(%error, "cannot pass the zone on; playing on, to try again");
        Ok(NextStep::PlayOn(now + self.wait))
    }
}
