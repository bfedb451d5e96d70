//! A peer's own term: its updates, and its links to the heirs.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use tokio_util::sync::CancellationToken;

use super::limits::MAX_SAVE;
use super::link::{Link, Update};
use super::message::{HeirStatus, HostStatus, Number, Part, Stop};
use crate::base::envelope::check_size;
use crate::base::time::{Nanos, Time};
use crate::driver::playable::{Salvage, Shards};
use crate::driver::saving::copy::AgentsCopy;
use crate::migration::{Save, SaveError};
use crate::{Checkpoints, Snapshot, SnapshotMark, Stage};

/// An update for the heirs: its snapshot's mark, and the bytes of the whole save.
pub(crate) struct Saved(SnapshotMark, Vec<u8>);

/// It ends the agents that cannot be saved.
pub(crate) fn snapshot_for_heirs<A: Serialize + Send, W>(
    stage: &mut Stage<A, W>,
    world: &mut W,
) -> Result<Snapshot, SaveError> {
    let mut copy = AgentsCopy::default();
    let Salvage { copied, name_clash, .. } = stage.salvage(world, &mut copy);
    copied.and(name_clash.map_or(Ok(()), Err))?;
    Ok(copy.into_snapshot()?)
}

pub(crate) fn encode_update(snapshot: Snapshot, world: impl Serialize) -> Result<Saved, SaveError> {
    let (mark, save) = (snapshot.mark(), Save::new(snapshot, world).to_bytes()?);
    check_size(save.len() as u64, MAX_SAVE)?;
    Ok(Saved(mark, save))
}

pub(super) struct Hosting {
    /// It is cancelled when this is dropped.
    pub(super) lost: CancellationToken,
    checkpoints: Checkpoints,
    links: BTreeMap<u64, Link>,
    latest: Option<Arc<Update>>,
    update_at: Time,
    /// When it stopped playing, and how many were following it. The latest update is then the last.
    stopped: Option<(Time, u32)>,
}

impl Hosting {
    pub(super) fn new(checkpoints: Checkpoints) -> Self {
        let (lost, links, latest, update_at, stopped) = Default::default();
        Self { lost, checkpoints, links, latest, update_at, stopped }
    }

    /// Heirs keep nothing from one term to the next to patch.
    pub(super) fn begin_term(&mut self) {
        self.links.values_mut().for_each(|link| *link = Link::default());
        self.update_at = Time::ZERO;
    }

    pub(super) fn set_heirs(&mut self, heirs: &BTreeMap<u64, Time>) {
        self.links.retain(|heir, _| heirs.contains_key(heir));
        heirs.keys().for_each(|&heir| _ = self.links.entry(heir).or_default());
    }

    pub(super) fn is_playing(&self) -> bool {
        self.stopped.is_none()
    }

    pub(super) fn play(&mut self) {
        self.stopped = None;
        if let Some(durable) = self.shared() {
            self.checkpoints.confirm(durable.mark);
        }
    }

    pub(super) fn update_if_due(
        &mut self,
        (now, period): (Time, Nanos),
        save: impl FnOnce() -> Result<Saved, SaveError>,
    ) -> Result<(), SaveError> {
        if now < self.update_at || !self.is_playing() {
            return Ok(());
        }
        // It keeps to the rate, but does not make up for a long frame.
        let on_time = self.update_at.after(period);
        self.update_at = if on_time > now { on_time } else { now.after(period) };
        save().map(|saved| self.add_update(saved))
    }

    /// Stops playing, unless it has. Gives how long ago that was.
    pub(super) fn stop(
        &mut self,
        now: Time,
        save: impl FnOnce() -> Result<Saved, SaveError>,
    ) -> Result<Nanos, SaveError> {
        if let Some((then, _)) = self.stopped {
            return Ok(now.since(then));
        }
        self.stopped = Some((now, self.followers(now)));
        save().map(|saved| self.add_update(saved)).map(|()| Nanos::ZERO).inspect_err(|_| {
            // The last that could be saved takes its place, and may have been lost on the way.
            if let Some(latest) = self.latest.clone() {
                self.add_update(Saved(latest.mark, latest.save.clone()));
            }
        })
    }

    pub(super) fn followers(&self, now: Time) -> u32 {
        self.links.values().filter(|link| link.is_following(now)).count() as u32
    }

    fn add_update(&mut self, Saved(mark, save): Saved) {
        let number = self.latest.as_ref().map_or(0, |latest| latest.number + 1);
        self.latest = Some(Arc::new(Update { number, mark, save }));
    }

    pub(super) fn latest_save(&self) -> Option<&[u8]> {
        Some(&self.latest.as_ref()?.save)
    }

    /// The latest update that every heir has, or has a later one than.
    fn shared(&self) -> Option<&Update> {
        let confirmed = self.links.values().map(Link::confirmed);
        let oldest = confirmed.min_by_key(|update| update.map(|it| it.number));
        oldest.unwrap_or(self.latest.as_deref())
    }

    fn last(&self) -> Option<Number> {
        self.stopped.and(self.latest.as_ref()).map(|latest| latest.number)
    }

    /// Whether it has stopped, and every heir has its last frame.
    pub(super) fn is_handed_over(&self) -> bool {
        self.last().is_some() && self.last() == self.shared().map(|it| it.number)
    }

    pub(super) fn hear(&mut self, heir: u64, status: HeirStatus) {
        self.links.get_mut(&heir).into_iter().for_each(|link| link.hear(status));
    }

    pub(super) fn status(&self, now: Time) -> HostStatus {
        let stop = self.last().zip(self.stopped);
        HostStatus {
            sent_at: now,
            stop: stop.map(|(last, (_, followers))| Stop { last, followers }),
        }
    }

    /// Begins to send the latest update to each heir that is ready for it.
    pub(super) fn offer(&mut self) -> Result<(), SaveError> {
        let Some(latest) = &self.latest else { return Ok(()) };
        Ok(self.links.values_mut().try_for_each(|link| link.offer(latest))?)
    }

    pub(super) fn send(&mut self, heir: u64, now: Time, send: impl FnMut(Part<'_>)) {
        let last = self.last();
        if let Some(link) = self.links.get_mut(&heir) {
            link.send(now, last, send);
        }
    }
}

impl Drop for Hosting {
    fn drop(&mut self) {
        self.lost.cancel();
    }
}
