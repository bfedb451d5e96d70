//! The vocabulary of the cases.

use std::sync::Arc;
use std::time::Duration;

use tokio::time;

use super::Rig;
use crate::migration::store::{Command, OwnerId, Stamp, ZoneState};
use crate::migration::{Advert, BoxError, Checkpoint, Store, StoreError, Zone};

pub(super) type CaseResult<T = ()> = Result<T, BoxError>;

/// Longer than any case, so that seats lapse only when a case asks for it.
pub(super) const LONG: Duration = Duration::from_secs(3600);
pub(super) const BRIEF: Duration = Duration::from_millis(20);

pub(super) fn ensure(holds: bool, rule: &str) -> CaseResult {
    if holds { Ok(()) } else { Err(rule.into()) }
}

/// A checkpoint whose bytes depend on its stamp, so that a mixture of two would show.
pub(super) fn checkpoint(epoch: u64, serial: u64) -> CaseResult<Checkpoint> {
    let payload = [epoch, serial].map(u64::to_le_bytes).as_flattened().repeat(16 << 10);
    Ok(Checkpoint::new(Stamp::new(epoch, serial), serial, &payload)?)
}

/// One owner, with its own client, in one zone.
pub(super) struct TestClient {
    pub(super) store: Arc<dyn Store>,
    pub(super) zone: Zone,
    pub(super) owner: OwnerId,
}

impl TestClient {
    pub(super) fn new(rig: &impl Rig, zone: Zone) -> Self {
        Self { store: rig.connect(), zone, owner: OwnerId::random() }
    }

    pub(super) fn in_new_zone(rig: &impl Rig) -> CaseResult<Self> {
        let name = format!("conformance-{:x}", u128::from(OwnerId::random()));
        Ok(Self::new(rig, Zone::new(&name)?))
    }

    /// The holder of a new zone, at `checkpoint(1, 1)`, and its standby.
    pub(super) async fn pair(rig: &impl Rig) -> CaseResult<(Self, Self)> {
        let holder = Self::in_new_zone(rig)?;
        let standby = holder.rival(rig);
        ensure(holder.claim().await?.is_lease(holder.owner, 1), "the first claim gets epoch 1")?;
        holder.write(1, 1).await?;
        ensure(
            standby.claim().await?.is_standby(standby.owner),
            "the second gets the standby's seat",
        )?;
        Ok((holder, standby))
    }

    pub(super) fn rival(&self, rig: &impl Rig) -> Self {
        Self::new(rig, self.zone.clone())
    }

    pub(super) fn advert(&self) -> CaseResult<Advert> {
        Ok(Advert::new(format!("ws://é \0\n{:?}", self.owner))?)
    }

    pub(super) async fn send(&self, command: Command) -> CaseResult<ZoneState> {
        Ok(self.store.apply(&self.zone, &command).await?)
    }

    pub(super) async fn claim(&self) -> CaseResult<ZoneState> {
        self.claim_for(LONG).await
    }

    pub(super) async fn claim_for(&self, ttl: Duration) -> CaseResult<ZoneState> {
        self.send(Command::Claim { owner: self.owner, advert: self.advert()?, ttl }).await
    }

    pub(super) async fn renew(&self, epoch: u64, ttl: Duration) -> CaseResult<ZoneState> {
        self.send(Command::Renew { owner: self.owner, epoch, ttl }).await
    }

    pub(super) async fn write(&self, epoch: u64, serial: u64) -> CaseResult<ZoneState> {
        let checkpoint = checkpoint(epoch, serial)?;
        self.send(Command::Write { owner: self.owner, checkpoint }).await
    }

    /// Offers in epoch 1, which is also the epoch of `withdraw` and `accept`.
    pub(super) async fn offer(&self, serial: u64) -> CaseResult<ZoneState> {
        self.send(Command::Offer { owner: self.owner, stamp: Stamp::new(1, serial), ttl: LONG })
            .await
    }

    pub(super) async fn withdraw(&self, serial: u64) -> CaseResult<ZoneState> {
        self.send(Command::Withdraw { owner: self.owner, stamp: Stamp::new(1, serial) }).await
    }

    pub(super) async fn accept(&self, serial: u64) -> CaseResult<ZoneState> {
        self.send(Command::Accept { owner: self.owner, offer: Stamp::new(1, serial), ttl: LONG })
            .await
    }

    pub(super) async fn leave(&self) -> CaseResult<ZoneState> {
        self.send(Command::Leave { owner: self.owner }).await
    }

    pub(super) async fn load(&self) -> Result<Option<Checkpoint>, StoreError> {
        self.store.load(&self.zone).await
    }

    /// Whether the last checkpoint is `checkpoint(epoch, serial)`.
    pub(super) async fn loads(&self, epoch: u64, serial: u64) -> CaseResult<bool> {
        Ok(self.load().await? == Some(checkpoint(epoch, serial)?))
    }

    /// Waits, through any outage, for a state that satisfies `wanted`.
    pub(super) async fn until(&self, wanted: impl Fn(&ZoneState) -> bool) -> CaseResult<ZoneState> {
        loop {
            match self.store.apply(&self.zone, &Command::Inspect).await {
                Ok(state) if wanted(&state) => return Ok(state),
                Err(error) if !error.is_transient() => return Err(error.into()),
                _ => time::sleep(BRIEF).await,
            }
        }
    }
}
