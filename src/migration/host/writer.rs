//! Encodes and writes checkpoints in the background. One is in hand, and one at most is waiting.

use std::fmt;
use std::sync::{Mutex, MutexGuard};

use tokio::sync::Notify;
use tokio::task;
use tokio::time::Instant;

use super::health::HealthRecord;
use super::lease::Lease;
use super::link::OutageLog;
use super::{HostError, Loss, Receipt};
use crate::base::lock;
use crate::migration::store::{Command, Stamp};
use crate::migration::{BoxError, Checkpoint};

type Encoder = Box<dyn FnOnce() -> Result<Vec<u8>, BoxError> + Send>;

/// A checkpoint that is still to be made.
pub(super) struct CheckpointJob {
    pub(super) encode: Encoder,
    /// Called only if this very checkpoint is written, before any waiter hears of it.
    pub(super) on_durable: Box<dyn FnOnce(Checkpoint) + Send>,
    pub(super) taken: Instant,
}

#[derive(Debug, Default)]
pub(super) struct Writer {
    queue: Mutex<WriteQueue>,
    queued: Notify,
}

#[derive(Default)]
struct WriteQueue {
    serial: u64,
    last: Option<Receipt>,
    waiting: Option<(Receipt, CheckpointJob)>,
    /// When the first of those was queued that `waiting` has superseded, or else itself.
    waiting_since: Option<Instant>,
}

impl WriteQueue {
    fn take(&mut self) -> Option<(Receipt, CheckpointJob)> {
        self.waiting_since = None;
        self.waiting.take()
    }
}

impl HealthRecord {
    fn note_failure(&mut self, error: HostError) {
        self.failed_checkpoints += 1;
        self.error = Some(error);
    }

    fn outcome(&self, receipt: Receipt) -> Option<Result<Receipt, HostError>> {
        match (self.durable, &self.abandoned) {
            (Some(durable), _) if durable >= receipt => Some(Ok(durable)),
            (_, Some((abandoned, error))) if *abandoned >= receipt => Some(Err(error.clone())),
            _ => None,
        }
    }
}

impl Writer {
    pub(super) fn submit(&self, lease: &Lease, frame: u64, job: CheckpointJob) -> Receipt {
        let mut queue = self.queue();
        queue.serial += 1;
        let receipt = Receipt { stamp: lease.stamp(queue.serial), frame };
        queue.last = Some(receipt);
        queue.waiting_since.get_or_insert(job.taken);
        lease.change_deadlines(|deadlines| _ = deadlines.unsaved_since.get_or_insert(job.taken));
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
        let mut record = lease.record.subscribe();
        loop {
            let held = lease.check();
            if let Some(outcome) = record.borrow_and_update().outcome(receipt) {
                return outcome;
            }
            held?;
            lease.ended.run_until_cancelled(record.changed()).await;
        }
    }

    /// Never returns: it is dropped when the lease ends.
    pub(super) async fn run(&self, lease: &Lease) {
        let mut outage = OutageLog::default();
        loop {
            let waiting = self.queue().take();
            let Some((receipt, CheckpointJob { encode, on_durable, taken })) = waiting else {
                self.queued.notified().await;
                continue;
            };
            match seal(receipt, encode).await {
                Ok(checkpoint) => {
                    if self.write(lease, receipt, checkpoint.clone(), &mut outage).await {
                        on_durable(checkpoint);
                        self.note_durable(lease, receipt, taken);
                    }
                }
                Err(cause) => {
                    let zone = lease.link.zone.clone();
                    abandon(
                        lease,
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
        outage: &mut OutageLog,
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
                    abandon(lease, receipt, lease.link.error(error));
                    break;
                }
                Err(error) => {
                    outage.note(&lease.link.zone, "write a checkpoint", &error);
                    let error = lease.link.error(error);
                    lease.record.send_modify(|record| record.note_failure(error));
                    lease.link.pause().await;
                    if self.queue().waiting.is_some() {
                        break;
                    }
                }
            }
        }
        false
    }

    fn note_durable(&self, lease: &Lease, receipt: Receipt, taken: Instant) {
        // Under the queue's lock, so that no checkpoint is queued in between.
        let queue = self.queue();
        lease.change_deadlines(|deadlines| deadlines.unsaved_since = queue.waiting_since);
        drop(queue);
        lease.record.send_modify(|record| {
            (record.durable, record.durable_at) = (Some(receipt), taken);
            (record.error, record.abandoned) = (None, None);
        });
    }

    fn queue(&self) -> MutexGuard<'_, WriteQueue> {
        lock(&self.queue)
    }
}

fn abandon(lease: &Lease, receipt: Receipt, error: HostError) {
    tracing::error!(%error, "checkpoint abandoned");
    lease.record.send_modify(|record| {
        record.note_failure(error.clone());
        record.abandoned = Some((receipt, error));
    });
}

async fn seal(receipt: Receipt, encoder: Encoder) -> Result<Checkpoint, BoxError> {
    task::spawn_blocking(move || Ok(Checkpoint::new(receipt.stamp, receipt.frame, &encoder()?)?))
        .await?
}

impl fmt::Debug for WriteQueue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WriteQueue").field("last", &self.last).finish_non_exhaustive()
    }
}
