//! Waiting for a zone, and taking it.

use std::error::Error;
use std::sync::Arc;

use tokio::runtime::Handle;
use tokio::time::{self, Instant};

use super::lease::Lease;
use super::link::{OutageLog, ZoneLink};
use super::{Host, HostError, Timing};
use crate::FormatError;
use crate::migration::store::{Command, OwnerId, ZoneState};
use crate::migration::{Advert, BoxError, Checkpoint, Store, StoreError, Zone};

/// A process's wish to host a zone. Make one for each zone; they can share a store.
#[derive(Clone, Debug)]
#[must_use]
pub struct Standby {
    link: ZoneLink,
    advert: Advert,
}

impl Standby {
    /// A standby with an empty advert and the default timing. It does nothing until
    /// [`take_over`](Self::take_over).
    pub fn new(store: Arc<dyn Store>, zone: Zone) -> Self {
        Self { link: ZoneLink::new(store, zone), advert: Advert::default() }
    }

    /// Sets what others are told about this process, as standby and as host.
    pub fn advert(mut self, advert: Advert) -> Self {
        self.advert = advert;
        self
    }

    /// Sets the periods and time limits.
    pub fn timing(mut self, timing: Timing) -> Self {
        self.link.timing = timing;
        self
    }

    #[cfg(feature = "bevy")]
    pub(crate) fn restore_error(&self, cause: impl Into<BoxError>) -> HostError {
        self.link.restore_failed(cause.into())
    }

    /// Asks the store once who holds the zone, who is next, and how far it has been saved.
    pub async fn inspect(&self) -> Result<ZoneState, HostError> {
        self.link.apply(&Command::Inspect).await.map_err(|cause| self.link.error(cause))
    }

    /// Waits until the zone is free or is handed over, and returns its host and restored game.
    ///
    /// `restore` builds the game from the last checkpoint, or from nothing in a new zone. It must
    /// not start the game or act on the outside: if the zone slips away meanwhile, its result is
    /// dropped, and it is called again when the next chance comes.
    ///
    /// A store that is away or full is waited for, with a warning in the log. To fail early on a
    /// wrong address, call [`inspect`](Self::inspect) first.
    ///
    /// A standby that fails the zone lets others go first. If it cannot load the checkpoint, it
    /// leaves for half a lease, and for twice as long each further time, up to 16 leases. If its
    /// last restore failed, or its last host was [stalled](super::Loss::Stalled) or [unsaved](super::Loss::Unsaved), it begins
    /// two leases after that.
    ///
    /// # Errors
    ///
    /// [`HostError::Restore`] if `restore` fails, and [`HostError::Store`] if the store refuses this
    /// process or holds something unreadable. The zone is left to others: a host that offered it plays on.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future gives up the standby's seat, or a lease that was just won. An offer that
    /// is out is left to run out, so that the host does not take this for a refusal.
    pub async fn take_over<T, E, F>(
        &self,
        restore: impl FnMut(Option<Checkpoint>) -> F,
    ) -> Result<(Host, T), HostError>
    where
        F: Future<Output = Result<T, E>>,
        E: Into<Box<dyn Error + Send + Sync>>,
    {
        self.pursue(restore, Patience::Endless).await
    }

    /// Like [`take_over`](Self::take_over), but it is also an error to have a chance and miss it. That
    /// is for a fleet, which has others to try.
    pub(in crate::migration) async fn take_over_once<T, E, F>(
        &self,
        restore: impl FnMut(Option<Checkpoint>) -> F,
    ) -> Result<(Host, T), HostError>
    where
        F: Future<Output = Result<T, E>>,
        E: Into<BoxError>,
    {
        self.pursue(restore, Patience::OneChance).await
    }

    async fn pursue<T, E, F>(
        &self,
        mut restore: impl FnMut(Option<Checkpoint>) -> F,
        patience: Patience,
    ) -> Result<(Host, T), HostError>
    where
        F: Future<Output = Result<T, E>>,
        E: Into<BoxError>,
    {
        let link = self.link.in_use();
        let mut candidate = Candidate::new(&link, &self.advert);
        let (mut outage, mut back_off) = (OutageLog::default(), link.timing.lease / 2);
        let error = loop {
            link.wait_for_turn().await;
            match candidate.attempt(&mut restore).await {
                Ok(Some(won)) => return Ok(won),
                Ok(None) => outage.end(),
                Err(AttemptError::Store(error)) if error.is_transient() => {
                    outage.note(&link.zone, "claim the zone", &error);
                }
                Err(AttemptError::TooLate) if patience == Patience::Endless => outage.end(),
                Err(AttemptError::TooLate) => {
                    let cause = BoxError::from("the zone slipped away while it was being restored");
                    break HostError::Restore { zone: link.zone.clone(), cause: cause.into() };
                }
                Err(AttemptError::Load(error))
                    if error.is_transient() && patience == Patience::Endless =>
                {
                    tracing::warn!(zone = %link.zone, %error, ?back_off, "cannot load the zone; leaving it to others");
                    candidate.leave().await;
                    time::sleep(back_off).await;
                    back_off = (back_off * 2).min(link.timing.lease * 16);
                    candidate = Candidate::new(&link, &self.advert);
                }
                Err(AttemptError::Store(cause) | AttemptError::Load(cause)) => {
                    break link.error(cause);
                }
                Err(AttemptError::Restore(cause)) => break link.restore_failed(cause),
            }
            link.pause().await;
        };
        // Not left to the drop, because the process may be about to exit.
        candidate.leave().await;
        Err(error)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Patience {
    Endless,
    OneChance,
}

enum AttemptError {
    Store(StoreError),
    /// This one comes while the standby has the lease or an offer, and keeps others from it.
    Load(StoreError),
    Restore(BoxError),
    /// The offer or the lease ended before the restore did.
    TooLate,
}

impl From<StoreError> for AttemptError {
    fn from(error: StoreError) -> Self {
        Self::Store(error)
    }
}

/// One owner id's pursuit of the zone. Unless it is settled, it leaves its seat when dropped.
struct Candidate<'a> {
    link: &'a ZoneLink,
    advert: &'a Advert,
    owner: OwnerId,
    settled: bool,
}

impl<'a> Candidate<'a> {
    fn new(link: &'a ZoneLink, advert: &'a Advert) -> Self {
        Self { link, advert, owner: OwnerId::random(), settled: false }
    }

    /// Frees its seat, which turns down any offer. If that fails, the seat lapses by itself.
    async fn leave(&mut self) {
        let _ = self.link.apply(&Command::Leave { owner: self.owner }).await;
        self.settled = true;
    }

    async fn attempt<T, E, F>(
        &mut self,
        restore: &mut impl FnMut(Option<Checkpoint>) -> F,
    ) -> Result<Option<(Host, T)>, AttemptError>
    where
        F: Future<Output = Result<T, E>>,
        E: Into<BoxError>,
    {
        let (owner, ttl) = (self.owner, self.link.timing.lease);
        let advert = self.advert.clone();
        let (state, host) = self.ask(Command::Claim { owner, advert, ttl }).await?;
        let offered = state.offered && state.is_standby(owner);
        if host.is_none() && !offered {
            return Ok(None);
        }

        host.iter().for_each(Host::expect_first_frame);

        let last = self.load(&state).await.map_err(AttemptError::Load)?;
        let restored = last.as_ref().map(Checkpoint::stamp);
        if offered && restored != state.saved_stamp() {
            // The offer is stale, or its checkpoint is damaged and this is the one before. Taking
            // it would lose frames that the holder still has.
            return Ok(None);
        }
        let game = restore(last).await.map_err(|cause| AttemptError::Restore(cause.into()))?;

        let host = if offered {
            let (after, host) =
                self.ask(Command::Accept { owner, offer: state.stamp, ttl }).await?;
            // A delayed claim of ours may have won the lease instead, at a later checkpoint.
            host.filter(|_| after.saved_stamp() == restored)
        } else {
            host
        };
        host.iter().for_each(|host| host.expect_frame_within(None));
        if let Some(loss) = host.as_ref().and_then(Host::loss) {
            tracing::warn!(zone = %self.link.zone, "restored in vain: {loss}");
        }
        let host = host.filter(Host::is_held).ok_or(AttemptError::TooLate)?;
        self.settled = true;
        Ok(Some((host, game)))
    }

    /// Sends a command that may win the lease. If it does, renewals start at once.
    async fn ask(&self, command: Command) -> Result<(ZoneState, Option<Host>), StoreError> {
        let link = self.link;
        let asked = Instant::now();
        let state = link.apply(&command).await?;
        let lease = || Lease::new(link.clone(), self.owner, state.stamp.epoch, asked);
        let host = state.is_holder(self.owner).then(lease).map(Host::start);
        Ok((state, host))
    }

    async fn load(&self, state: &ZoneState) -> Result<Option<Checkpoint>, StoreError> {
        match self.link.load().await? {
            // Starting afresh here would quietly replace the world.
            None if state.saved.is_some() => Err(StoreError::Unreadable {
                place: "the last checkpoint".into(),
                cause: FormatError::Missing,
            }),
            last => Ok(last),
        }
    }
}

impl ZoneLink {
    fn restore_failed(&self, cause: BoxError) -> HostError {
        self.let_others_go_first();
        HostError::Restore { zone: self.zone.clone(), cause: cause.into() }
    }

    /// Takes a lease that was seen to be free, unless another gets there first or is to go first.
    pub(in crate::migration) async fn claim(
        &self,
        advert: &Advert,
    ) -> Result<Option<Host>, StoreError> {
        if self.rests_until().is_some() {
            return Ok(None);
        }
        let mut candidate = Candidate::new(self, advert);
        let (owner, advert, ttl) = (candidate.owner, advert.clone(), self.timing.lease);
        let (_, host) = candidate.ask(Command::Claim { owner, advert, ttl }).await?;
        candidate.settled = host.is_some();
        Ok(host)
    }
}

impl Drop for Candidate<'_> {
    fn drop(&mut self) {
        if !self.settled
            && let Ok(runtime) = Handle::try_current()
        {
            let (link, owner) = (self.link.clone(), self.owner);
            // If this fails, the seat lapses by itself.
            runtime.spawn(async move {
                let state = link.apply(&Command::Inspect).await;
                if !state.is_ok_and(|state| state.offered && state.is_standby(owner)) {
                    let _ = link.apply(&Command::Leave { owner }).await;
                }
            });
        }
    }
}
