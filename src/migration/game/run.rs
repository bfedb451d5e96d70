//! A game's loop, from taking the zone to passing it on.

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::Game;
use crate::FixedRate;
use crate::migration::host::departure::{Departure, NextStep};
use crate::migration::{HostError, Playable};

pub(crate) const MAX_UNSAVED: Duration = Duration::from_secs(30);
pub(crate) const MAX_FRAME_GAP: Duration = Duration::from_secs(10);

impl<A, W, S: Playable<A, W>> Game<A, W, S>
where
    A: Serialize + Send + 'static,
    W: Clone + Serialize + Send + 'static,
{
    /// Plays a [`frame`](Self::frame) with `work` at a fixed rate, until the lease ends or `quit`
    /// is cancelled, or it has handed over to a process that [wanted](super::Host::is_wanted) the zone.
    /// `work` is given the frame's length.
    ///
    /// After `quit` it [hands over](Self::hand_over), or [releases](Self::release) the zone if
    /// nobody waits for it. Once an heir has refused it, as a build that cannot restore does, the
    /// zone is never released: the game plays on, and offers it again every few seconds.
    ///
    /// Unless they are set, [`max_unsaved`](Self::max_unsaved) is 30 s and
    /// [`max_frame_gap`](Self::max_frame_gap) is 10 s more than a frame.
    ///
    /// # Errors
    ///
    /// [`HostError::Lost`] if the lease ends, which loses the frames since the last durable
    /// checkpoint. Any other error means that the zone was released, but that its last checkpoint
    /// may be unwritten or may not restore.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future drops the game, which is like a crash.
    pub async fn run(
        mut self,
        rate: impl Into<FixedRate>,
        quit: &CancellationToken,
        mut work: impl FnMut(&mut S, &mut S::World, Duration),
    ) -> Result<(), HostError> {
        let mut rate = rate.into();
        self.host.limit_unsaved(|limit| limit.unwrap_or(MAX_UNSAVED));
        self.max_frame_gap.get_or_insert(MAX_FRAME_GAP + rate.period());
        self.expect_frame();
        while let Some(dt) = quit.run_until_cancelled(rate.next_frame()).await {
            self.play(dt, &mut work)?;
            if self.host.is_wanted() {
                match self.hand_over().await {
                    Ok(_) => return Ok(()),
                    Err(error @ HostError::Lost { .. }) => return Err(error),
                    Err(error) => tracing::warn!(%error, "cannot move the zone; playing on"),
                }
            }
        }

        let mut departure = Departure::new(&self.host);
        loop {
            let Err(error) = self.hand_over().await else { return Ok(()) };
            let NextStep::PlayOn(retry_at) = departure.after(error)? else {
                return self.leave().await;
            };
            while Instant::now() < retry_at {
                let dt = rate.next_frame().await;
                self.play(dt, &mut work)?;
            }
        }
    }

    fn play(
        &mut self,
        dt: Duration,
        work: &mut impl FnMut(&mut S, &mut S::World, Duration),
    ) -> Result<(), HostError> {
        let played = self.frame(|stage, world| work(stage, world, dt));
        played.map_err(|cause| HostError::Lost { zone: self.host.zone().clone(), cause })
    }

    /// With no heir to try the last checkpoint, the last trial has to speak for it.
    async fn leave(self) -> Result<(), HostError> {
        let (zone, tenure) = (self.host.zone().clone(), self.host.tenure());
        self.release().await?;
        let tried = tenure.health().trial.map_or(Ok(()), |trial| trial.result);
        tried.map_err(|cause| HostError::Restore { zone, cause: Arc::new(cause) })
    }
}
