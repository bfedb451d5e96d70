//! Encodes and writes checkpoints in the background. One is in hand, and one at most is waiting.

use std::fmt;
use std::sync::{Mutex, MutexGuard};

use tokio::sync::{Notify, watch};
use tokio::task;

use super::lease::Lease;
use super::link::Outage;
use super::{HostError, Loss};
use crate::base::lock;
use crate::migration::store::{Command, Stamp};
use crate::migration::{BoxError, Checkpoint};

/// Names a checkpoint that was given to a [`Host`](super::Host). Later ones compare greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Receipt {
    stamp: Stamp,
    frame: u64,
}

impl Receipt {
    /// The frame that the checkpoint shows.
    pub fn frame(self) -> u64 {
        self.frame
    }
}

type Encoder = Box<dyn FnOnce() -> Result<Vec<u8>, BoxError> + Send>;

/// A checkpoint that is still to be made.
pub(super) struct Job {
    pub(super) encode: Encoder,
    /// Called only if this very checkpoint is written, before any waiter hears of it.
    pub(super) on_durable: Box<dyn FnOnce() + Send>,
}

#[derive(Debug, Default)]
pub(super) struct Writer {
    queue: Mutex<Queue>,
    queued: Notify,
    pub(super) progress: watch::Sender<Progress>,
}

#[derive(Default)]
struct Queue {
    serial: u64,
    last: Option<Receipt>,
    waiting: Option<(Receipt, Job)>,
}

#[derive(Debug, Default)]
pub(super) struct Progress {
    pub(super) durable: Option<Receipt>,
    /// The last failure since then.
    pub(super) error: Option<HostError>,
    /// The last checkpoint since then that will never be written.
    abandoned: Option<(Receipt, HostError)>,
}

impl Progress {
    fn outcome(&self, receipt: Receipt) -> Option<Result<Receipt, HostError>> {
        match (self.durable, &self.abandoned) {
            (Some(durable), _) if durable >= receipt => Some(Ok(durable)),
            (_, Some((abandoned, error))) if *abandoned >= receipt => Some(Err(error.clone())),
            _ => None,
        }
    }
}

impl Writer {
    pub(super) fn submit(&self, lease: &Lease, frame: u64, job: Job) -> Receipt {
        let mut queue = self.queue();
        queue.serial += 1;
        let receipt = Receipt { stamp: lease.stamp(queue.serial), frame };
        queue.last = Some(receipt);
        let superseded = queue.waiting.replace((receipt, job));
        // The user's destructors run outside the lock.
        drop(queue);
        drop(superseded);
        self.queued.notify_one();
        receipt
    }

    /// A stamp for a fenced command that is not a write. No write may be outstanding.
    pub(super) fn next_stamp(&self, lease: &Lease) -> Stamp {
        let mut queue = self.queue();
        queue.serial += 1;
        lease.stamp(queue.serial)
    }

    pub(super) fn last(&self) -> Option<Receipt> {
        self.queue().last
    }

    pub(super) async fn wait(&self, lease: &Lease, receipt: Receipt) -> Result<Receipt, HostError> {
        if receipt.stamp.epoch != lease.epoch {
            return Err(lease.error(Loss::Deposed));
        }
        let mut progress = self.progress.subscribe();
        loop {
            let held = lease.check();
            if let Some(outcome) = progress.borrow_and_update().outcome(receipt) {
                return outcome;
            }
            held?;
            lease.ended.run_until_cancelled(progress.changed()).await;
        }
    }

    /// Never returns: it is dropped when the lease ends.
    pub(super) async fn run(&self, lease: &Lease) {
        let mut outage = Outage::default();
        loop {
            let waiting = self.queue().waiting.take();
            let Some((receipt, Job { encode, on_durable })) = waiting else {
                self.queued.notified().await;
                continue;
            };
            match seal(receipt, encode).await {
                Ok(checkpoint) => {
                    if self.write(lease, receipt, checkpoint, &mut outage).await {
                        on_durable();
                        let durable = Some(receipt);
                        self.progress.send_replace(Progress { durable, ..Progress::default() });
                    }
                }
                Err(cause) => {
                    let zone = lease.link.zone.clone();
                    self.abandon(
                        receipt,
                        HostError::Encode { zone, frame: receipt.frame, cause: cause.into() },
                    );
                }
            }
        }
    }

    /// Tries until the checkpoint is durable or superseded, or the lease ends. Says whether it is
    /// durable.
    async fn write(
        &self,
        lease: &Lease,
        receipt: Receipt,
        checkpoint: Checkpoint,
        outage: &mut Outage,
    ) -> bool {
        let command = Command::Write { owner: lease.owner, checkpoint };
        while lease.loss().is_none() {
            match lease.apply(&command).await {
                Ok(state) if state.saved_stamp() == Some(receipt.stamp) => {
                    outage.end();
                    return true;
                }
                // Writes go out in order, so only a lost lease explains a refusal.
                Ok(_) => _ = lease.end(Loss::Deposed),
                Err(error) if !error.is_transient() => {
                    self.abandon(receipt, lease.link.error(error));
                    break;
                }
                Err(error) => {
                    outage.note(&lease.link.zone, "write a checkpoint", &error);
                    let error = lease.link.error(error);
                    self.progress.send_modify(|progress| progress.error = Some(error));
                    lease.link.pause().await;
                    if self.queue().waiting.is_some() {
                        break;
                    }
                }
            }
        }
        false
    }

    fn abandon(&self, receipt: Receipt, error: HostError) {
        tracing::error!(%error, "checkpoint abandoned");
        self.progress.send_modify(|progress| {
            progress.error = Some(error.clone());
            progress.abandoned = Some((receipt, error));
        });
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        lock(&self.queue)
    }
}

async fn seal(receipt: Receipt, encoder: Encoder) -> Result<Checkpoint, BoxError> {
    task::spawn_blocking(move || Ok(Checkpoint::new(receipt.stamp, receipt.frame, &encoder()?)?))
        .await?
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Queue").field("last", &self.last).finish_non_exhaustive()
    }
}
