//! Keeping a lease.
//!
//! A task on the game's runtime renews it. A long frame or restore can hold that task up, even
//! beside idle workers, so a second one on the crate's own thread steps in when a renewal is late.

use std::time::Duration;

use tokio::runtime::Handle;
use tokio::time::{self, Instant};

use super::lease::Lease;
use super::link::OutageLog;
use crate::migration::background::keeps_real_time;
use crate::migration::store::Command;

/// A runtime that has stood still for this long has hung, unless the game has a limit of its own.
const MAX_COVER: Duration = Duration::from_secs(60);

impl Lease {
    /// Renews the lease until it ends, and ends it on time if that fails.
    pub(super) async fn keep(&self) {
        let mut outage = OutageLog::default();
        while self.loss().is_none() {
            self.change_deadlines(|deadlines| deadlines.runtime_seen = Instant::now());
            let (deadline, due) = (self.deadlines().trust, self.renewal_due());
            let renewal = async {
                time::sleep_until(due).await;
                self.renew(&mut outage).await;
            };
            self.ended.run_until_cancelled(time::timeout_at(deadline, renewal)).await;
        }
        tracing::info!(zone = %self.link.zone, self.epoch, loss = ?self.loss(), "lease ended");
    }

    /// Renews whenever [`keep`](Self::keep), on `runtime`, is a period late. It never returns.
    pub(super) async fn cover_for(&self, runtime: Handle) {
        let (mut outage, period) = (OutageLog::default(), self.link.timing.renewal_period());
        loop {
            time::sleep(period).await;
            let deadlines = self.deadlines();
            let has_hung =
                deadlines.frame.is_none() && deadlines.runtime_seen.elapsed() > MAX_COVER;
            if keeps_real_time(&runtime)
                && self.loss().is_none()
                && !has_hung
                && self.renewal_due().elapsed() >= period
            {
                self.renew(&mut outage).await;
            }
        }
    }

    fn renewal_due(&self) -> Instant {
        let timing = self.link.timing;
        self.deadlines().trust - timing.trust() + timing.renewal_period()
    }

    async fn renew(&self, outage: &mut OutageLog) {
        if self.loss().is_some() {
            // After a freeze, renewing a lease that nobody will use would only delay the standby.
            return;
        }
        let timing = self.link.timing;
        let command = Command::Renew { owner: self.owner, epoch: self.epoch, ttl: timing.lease };
        let asked = Instant::now();
        match self.apply(&command).await {
            Ok(_) if self.loss().is_some() => {}
            Ok(_) => {
                self.change_deadlines(|it| it.trust = it.trust.max(asked + timing.trust()));
                outage.end();
            }
            Err(error) => {
                outage.note(&self.link.zone, "renew the lease", &error);
                self.record.send_modify(|record| record.failed_renewals += 1);
                time::sleep(self.link.interval().min(timing.renewal_period())).await;
            }
        }
    }
}
