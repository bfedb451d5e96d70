//! A host's stream of updates to one heir.
//!
//! Each update is a patch on the last that the heir has confirmed. A small one is sent once, since
//! the next makes up for its loss. A large one would seldom arrive whole, so its lost parts are
//! sent again, and no other begins until it is confirmed.

use std::collections::VecDeque;
use std::sync::Arc;

use super::limits::{FOLLOWING, MAX_UNDER_WAY, PART, REORDERING};
use super::message::{HeirStatus, Number, Part, Received};
use super::patch::Patch;
use crate::base::time::Time;
use crate::migration::compressed::deflate;
use crate::snapshot::record::{Bytes, append};
use crate::{FormatError, SnapshotMark};

/// At 5% loss, two in three updates of this many parts arrive whole.
const MAX_SMALL: u32 = 8;
/// The most different parts that go to one heir at a time.
const BURST: usize = 24;

/// The game at one frame.
pub(super) struct Update {
    pub(super) number: Number,
    pub(super) mark: SnapshotMark,
    pub(super) save: Vec<u8>,
}

#[derive(Default)]
pub(super) struct Link {
    confirmed: Option<Arc<Update>>,
    /// The small ones, with when they were sent.
    under_way: VecDeque<(Arc<Update>, Time)>,
    transfer: Option<Transfer>,
    /// The latest to have been begun.
    begun: Option<Number>,
    /// When the latest message that the heir is known to have was sent.
    echo: Time,
}

struct Transfer {
    update: Arc<Update>,
    patch: Vec<u8>,
    /// For each part.
    sent_at: Vec<Option<Time>>,
    received: Received,
}

impl Link {
    pub(super) fn confirmed(&self) -> Option<&Update> {
        self.confirmed.as_deref()
    }

    pub(super) fn is_following(&self, now: Time) -> bool {
        self.confirmed.is_some() && now.since(self.echo) < FOLLOWING
    }

    pub(super) fn hear(&mut self, HeirStatus { host, has, partial, refused, .. }: HeirStatus) {
        let echo = host.sent_at;
        if echo < self.echo {
            return;
        }
        // It has been started again, and has lost what it had.
        if has.is_none() && self.confirmed.is_some() && echo > self.echo {
            *self = Self::default();
        }
        self.echo = echo;
        let is_confirmed = |update: &Update| Some(update.number) == has;
        let small = self.under_way.iter().map(|(it, _)| it).find(|it| is_confirmed(it)).cloned();
        let large = self.transfer.take_if(|it| is_confirmed(&it.update)).map(|it| it.update);
        self.confirmed = large.or(small).or(self.confirmed.take());
        self.under_way.retain(|(it, sent_at)| Some(it.number) > has && !is_lost(*sent_at, echo));
        // A later frame may decode.
        self.transfer.take_if(|it| Some(it.update.number) == refused);
        if let Some(transfer) = &mut self.transfer {
            let partial = partial.filter(|(number, _)| *number == transfer.update.number);
            transfer.received = partial.map(|(_, received)| received).unwrap_or_default();
        }
    }

    /// Begins to send `update`, unless that has been done or the heir is too far behind.
    pub(super) fn offer(&mut self, update: &Arc<Update>) -> Result<(), FormatError> {
        let is_busy = self.transfer.is_some() || self.under_way.len() >= MAX_UNDER_WAY;
        if is_busy || self.begun == Some(update.number) {
            return Ok(());
        }
        let (base, mut patch) = (self.confirmed().map(|it| (it.number, &*it.save)), Vec::new());
        append(&Patch::new(base, &update.save), &mut patch);
        let patch = deflate(&patch)?;
        let (sent_at, received) = (vec![None; patch.len().div_ceil(PART)], Received::default());
        self.transfer = Some(Transfer { update: Arc::clone(update), patch, sent_at, received });
        self.begun = Some(update.number);
        Ok(())
    }

    /// Gives `send` the parts that are due. `last` is an update that no other will make up for.
    pub(super) fn send(&mut self, now: Time, last: Option<Number>, mut send: impl FnMut(Part<'_>)) {
        let Some(Transfer { update, patch, sent_at, received }) = &mut self.transfer else {
            return;
        };
        let count = sent_at.len() as u32;
        let (is_small, is_last) = (count <= MAX_SMALL, last == Some(update.number));
        let is_due = |&it: &u32| sent_at[it as usize].is_none_or(|then| is_lost(then, self.echo));
        for index in received.missing(count).filter(is_due).take(BURST).collect::<Vec<_>>() {
            let rest = &patch[index as usize * PART..];
            let bytes = Bytes(&rest[..rest.len().min(PART)]);
            let part = Part { update: update.number, index, count, bytes };
            send(part);
            // Each loss of these would hold everything up for another round trip.
            if sent_at[index as usize].replace(now).is_some() || is_last && is_small {
                send(part);
            }
        }
        // Until one is confirmed, each would be the whole game.
        if is_small && !is_last && self.confirmed.is_some() {
            self.under_way.extend(self.transfer.take().map(|it| (it.update, now)));
        }
    }
}

fn is_lost(sent_at: Time, echo: Time) -> bool {
    sent_at.after(REORDERING) <= echo
}
