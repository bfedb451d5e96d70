//! The last letter to a zone from each of the others, in a record that any host can change.
//!
//! All hosts write under one owner id, so the lease holds nobody up, even one who dies in mid-change.
//! Each takes the serial after the one that it read, and the store's fence lets only the first through.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::task;

use crate::base::random::fresh;
use crate::migration::host::{Record, ZoneLink, own_zone};
use crate::migration::store::{Command, Saved, Stamp};
use crate::migration::{Advert, Checkpoint, StoreError, Zone};
use crate::snapshot::record::Blob;

/// After that it is claimed again, in a new epoch.
const LEASE: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Letters {
    /// With a random number, which tells a letter that was sent again from one that was left there.
    pub(super) by_sender: BTreeMap<Zone, (u64, Blob)>,
}

impl Letters {
    pub(super) fn bytes(&self) -> usize {
        self.by_sender.values().map(|(_, letter)| letter.0.len()).sum()
    }
}

impl Record for Letters {
    const MAGIC: [u8; 8] = *b"ARBWINBX";
}

pub(super) struct Inbox {
    link: ZoneLink,
    /// The latest that the store has shown, if the lease was held then.
    stamp: Option<Stamp>,
}

impl Inbox {
    /// That of `zone`, in the store of `link`.
    pub(super) fn of(zone: &Zone, link: &ZoneLink) -> Self {
        Self { link: link.for_zone(own_zone("inbox", zone.as_str())), stamp: None }
    }

    /// It differs after each change.
    pub(super) async fn version(&self) -> Result<Option<Saved>, StoreError> {
        Ok(self.link.apply(&Command::Inspect).await?.saved)
    }

    pub(super) async fn read(&mut self) -> Result<(Option<Saved>, Letters), StoreError> {
        let Some(last) = self.link.load().await? else { return Ok(Default::default()) };
        let version = Saved::new(last.stamp(), last.frame());
        self.stamp = self.stamp.max(Some(version.stamp));
        let zone = self.link.zone.clone();
        Ok((Some(version), off_thread(move || Letters::read(&zone, &last)).await?))
    }

    /// Replaces what was last read, unless another has changed it since. Says whether it did.
    pub(super) async fn replace(&mut self, letters: Letters) -> Result<bool, StoreError> {
        let owner = 0.into();
        let Some(Stamp { epoch, serial }) = self.stamp.take() else {
            self.claim().await?;
            return Ok(false);
        };
        // The frame tells this write from another's of the same stamp. It fits any store's numbers.
        let version = Saved::new(Stamp::new(epoch, serial.saturating_add(1)), fresh() >> 11);
        let seal = move || {
            let sealed = letters
                .to_payload()
                .and_then(|payload| Checkpoint::new(version.stamp, version.frame, &payload));
            sealed
                .map_err(|cause| StoreError::Full { place: "an inbox".into(), cause: cause.into() })
        };
        let checkpoint = off_thread(seal).await?;
        let state = self.link.apply(&Command::Write { owner, checkpoint }).await?;
        self.stamp = Some(state.stamp);
        if !state.is_holder(owner) {
            self.claim().await?;
        }
        Ok(state.saved == Some(version))
    }

    async fn claim(&mut self) -> Result<(), StoreError> {
        let claim = Command::Claim { owner: 0.into(), advert: Advert::default(), ttl: LEASE };
        self.stamp = Some(self.link.apply(&claim).await?.stamp);
        Ok(())
    }
}

/// A game may share its thread with the runtime.
async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, StoreError> + Send + 'static,
) -> Result<T, StoreError> {
    let failure = |cause: task::JoinError| StoreError::Unavailable {
        place: "an inbox".into(),
        cause: cause.into(),
    };
    task::spawn_blocking(work).await.map_err(failure)?
}
