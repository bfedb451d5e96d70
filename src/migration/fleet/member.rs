//! One process's part in a fleet.

use std::collections::BTreeSet;
use std::error::Error;
use std::sync::Arc;

use tokio::time::{self, Instant};
use tokio_util::sync::CancellationToken;

use super::planner::Planner;
use super::records::{Plan, Status};
use super::seats::{Mirror, Publisher, planner_zone, take_seat};
use super::zones::{Serve, Zones};
use crate::base::random::fresh;
use crate::migration::host::{OutageLog, ZoneLink};
use crate::migration::{
    Advert, Checkpoint, Host, HostError, Standby, Store, StoreError, Timing, Zone,
};

/// A process's share of a world of many zones. `docs/fleet.md` is the manual.
///
/// The processes that run one on the same store spread the zones evenly among themselves. A zone
/// moves by hand-over when a process joins or drains, and is taken over when one dies.
///
/// ```
/// use std::{future::ready, sync::Arc, time::Duration};
///
/// use arborway::migration::{Checkpoint, Fleet, Zone, store::MemoryStore};
/// use arborway::{CancellationToken, prelude::*};
///
/// # #[tokio::main(flavor = "current_thread", start_paused = true)]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let sheep: Tree<(), u32> = Tree::new("sheep", idle());
/// let restore = move |_: Zone, last: Option<Checkpoint>| {
///     ready(last.map_or_else(|| Ok((Stage::new(), 0)), |last| last.restore([&sheep])))
/// };
/// let quit = CancellationToken::new();
/// # let timer = quit.clone();
/// # tokio::spawn(async move { tokio::time::sleep(Duration::from_secs(5)).await; timer.cancel() });
/// let zones = [Zone::new("meadow")?, Zone::new("forest")?];
/// let fleet = Fleet::new(Arc::new(MemoryStore::new()), zones).capacity(8);
/// fleet
///     .run(&quit, restore, |host, (stage, world), quit| async move {
///         let game = host.play(stage, world);
///         game.run(Duration::from_millis(50), &quit, |stage, world, dt| stage.tick(world, dt)).await
///     })
///     .await?;
/// # Ok(()) }
/// ```
#[derive(Debug)]
#[must_use]
pub struct Fleet {
    store: Arc<dyn Store>,
    zones: BTreeSet<Zone>,
    capacity: usize,
    advert: Advert,
    timing: Timing,
    joined: CancellationToken,
}

impl Fleet {
    /// A process that knows these zones, and can hold all of them. It is given no others, so processes
    /// may differ in which they know, as while a deploy adds one.
    pub fn new(store: Arc<dyn Store>, zones: impl IntoIterator<Item = Zone>) -> Self {
        let (zones, advert, timing) =
            (zones.into_iter().collect(), Advert::default(), Timing::default());
        Self {
            store,
            zones,
            capacity: usize::MAX,
            advert,
            timing,
            joined: CancellationToken::new(),
        }
    }

    /// Sets the most zones that this process holds at once. Zones that no process has room for wait.
    pub fn capacity(self, capacity: usize) -> Self {
        Self { capacity, ..self }
    }

    /// Sets what others are told about this process, as the host of each of its zones.
    pub fn advert(self, advert: Advert) -> Self {
        Self { advert, ..self }
    }

    /// Sets the periods and time limits of its zones, and of its own place in the fleet.
    pub fn timing(self, timing: Timing) -> Self {
        Self { timing, ..self }
    }

    /// A token that is cancelled once the other processes can see this one. Report the process as ready
    /// only then: an old one that drains any sooner may find no heir, and release its zones.
    pub fn joined(&self) -> CancellationToken {
        self.joined.child_token()
    }

    /// Plays this process's share of the zones, each in a task of its own. After `quit` it drains: it
    /// hands its zones over, releases those that nobody has room for, and returns.
    ///
    /// `restore` builds a zone's game, as for [`Standby::take_over`]. `play` is given the host, that game,
    /// and a `quit` of the zone's own to [run](crate::migration::Game::run) it with. If either fails or panics, that
    /// is logged, and the zone is left to others for a while.
    ///
    /// A drain halts, with its zones playing, for as long as another process cannot restore them.
    ///
    /// # Errors
    ///
    /// [`HostError::Store`] if the store refuses this process while it has no zone. After `quit`, the
    /// first error of a zone that was to be released.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future drops every zone's game, which is like a crash.
    pub async fn run<T, E, R, P>(
        self,
        quit: &CancellationToken,
        restore: impl Fn(Zone, Option<Checkpoint>) -> R + Send + Sync + 'static,
        play: impl Fn(Host, T, CancellationToken) -> P + Send + Sync + 'static,
    ) -> Result<(), HostError>
    where
        T: Send + 'static,
        E: Into<Box<dyn Error + Send + Sync>> + 'static,
        R: Future<Output = Result<T, E>> + Send + 'static,
        P: Future<Output = Result<(), HostError>> + Send + 'static,
    {
        let (store, advert, timing) = (Arc::clone(&self.store), self.advert.clone(), self.timing);
        let game = Arc::new((restore, play));
        let serve: Serve = Box::new(move |zone, signals| {
            let standby = Standby::new(Arc::clone(&store), zone.clone());
            let (standby, game) =
                (standby.advert(advert.clone()).timing(timing), Arc::clone(&game));
            Box::pin(async move {
                let (restore, play) = &*game;
                let taking = standby.take_over_once(|last| restore(zone.clone(), last));
                let Some(taken) = signals.give_up.run_until_cancelled(taking).await else {
                    return Ok(());
                };
                let (host, restored) = taken?;
                signals.tenure.get_or_init(|| host.tenure());
                play(host, restored, signals.release.clone()).await
            })
        });
        Member::new(self, serve).run(quit).await
    }
}

struct Member {
    advert: Advert,
    joined: CancellationToken,
    zones: Zones,
    plan: Mirror<Plan>,
    seat: Option<Publisher<Status>>,
    planner: Option<Planner>,
}

impl Member {
    fn new(Fleet { store, zones, capacity, advert, timing, joined }: Fleet, serve: Serve) -> Self {
        let status = Status { id: fresh(), zones, capacity: capacity as u64, ..Status::default() };
        let mut link = ZoneLink::new(store, planner_zone());
        // The fleet's records are small, and a step waits for them.
        link.timing = timing.transfer(timing.lease * 2);
        let zones = Zones::new(status, serve, timing.lease);
        Self { advert, joined, zones, plan: Mirror::new(link), seat: None, planner: None }
    }

    async fn run(mut self, quit: &CancellationToken) -> Result<(), HostError> {
        let (link, mut outage) = (self.plan.link.clone(), OutageLog::default());
        let mut in_touch_at = Instant::now();
        loop {
            self.zones.review(quit.is_cancelled());
            if self.zones.status.is_draining && self.zones.is_idle() {
                break;
            }
            match self.step().await {
                Ok(()) => {
                    outage.end();
                    in_touch_at = Instant::now();
                }
                Err(error) if !error.is_transient() && self.zones.is_idle() => {
                    return Err(link.error(error));
                }
                Err(error) => outage.note(&link.zone, "take part in the fleet", &error),
            }
            // One that cannot read the plan must be given no zones, and make no plans.
            if in_touch_at.elapsed() > link.timing.lease {
                (self.seat, self.planner) = (None, None);
                self.zones.give_way(in_touch_at);
            } else {
                self.zones.follow(self.plan.plan());
            }
            time::sleep(link.timing.renewal_period()).await;
        }
        // The seat first, so that the next planner does not count on this process.
        if let Some(seat) = self.seat {
            seat.leave().await;
        }
        if let Some(planner) = self.planner {
            planner.lease.leave().await;
        }
        self.zones.error.map_or(Ok(()), Err)
    }

    async fn step(&mut self) -> Result<(), StoreError> {
        self.seat.take_if(|seat| !seat.keep());
        self.planner.take_if(|planner| !planner.lease.keep());
        self.seat.iter_mut().for_each(|seat| seat.publish(&self.zones.status));

        if self.seat.as_ref().is_some_and(Publisher::has_published) {
            self.joined.cancel();
        }

        let has_planner = self.plan.refresh().await?.holder.is_some();
        let link = &self.plan.link;
        if self.seat.is_none() {
            let seat = self.seat.insert(Publisher::new(take_seat(link, &self.advert).await?));
            seat.publish(&self.zones.status);
        }
        if !has_planner && let Some(host) = link.claim(&self.advert).await? {
            self.planner = Some(Planner::new(host, link.clone(), self.plan.plan().clone()));
        }
        if let Some(planner) = &mut self.planner {
            planner.step().await;
        }
        Ok(())
    }
}
