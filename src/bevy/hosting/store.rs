//! Hosting under a lease in a store.

use std::mem;
use std::sync::Arc;
use std::time::Duration;

use bevy_ecs::prelude::*;
use tokio::runtime::Handle;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep};

use super::exit::{fail_exit, is_exiting};
use super::job::{Job, runtime};
use super::status::{Hosting, ZoneGained, gain, lose, set_duty, stage_of};
use crate::bevy::brains::Duty;
use crate::bevy::zone::Checked;
use crate::bevy::zone::contents::Contents;
use crate::bevy::zone::record::SavedZone;
use crate::bevy::{Actor, Brains, Mode};
use crate::migration::game::checkpointer::Checkpointer;
use crate::migration::game::run::{MAX_FRAME_GAP, MAX_UNSAVED};
use crate::migration::game::trial::Trials;
use crate::migration::host::departure::{Departure, NextStep};
use crate::migration::{BoxError, Checkpoint, Host, HostError, Loss, Save, SaveError, Standby};

const TRIAL_PERIOD: Duration = Duration::from_secs(60);
/// A period is at least this many times as long as a save, so that a large zone has time to play.
const PERIOD_IN_SAVES: u32 = 5;
/// For a game whose error handler lets it go on after a store has refused it.
const RETRY: Duration = Duration::from_secs(5);

type Won = Result<(Host, Option<Opened>), HostError>;
type Opened = (Save<SavedZone>, Checked);

#[derive(Resource)]
pub(super) struct StoreHost<W: Mode> {
    standby: Standby,
    contents: Contents<W>,
    period: Duration,
    runtime: Handle,
    phase: Phase<W>,
    /// The zone as it was before it was new, in case no checkpoint of it ever becomes durable.
    start: Option<Save<SavedZone>>,
}

enum Phase<W: Mode> {
    /// It has yet to ask for the zone.
    Idle,
    StandingBy(Job<Won>),
    Playing(Host, Term<W>),
    HandingOver(Job<(Host, Result<(), HostError>)>, Term<W>),
    Releasing(Job<Result<(), HostError>>),
    Left,
}

struct Term<W: Mode> {
    checkpointer: Checkpointer<Actor, W>,
    checkpoint_at: Instant,
    /// Once the app is quitting, with when to offer the zone next.
    departure: Option<(Departure, Instant)>,
}

impl<W: Mode> StoreHost<W> {
    pub(super) fn new(standby: Standby, contents: Contents<W>, period: Duration) -> Self {
        Self { standby, contents, period, runtime: runtime(), phase: Phase::Idle, start: None }
    }

    /// Its error is a store's refusal, which waiting does not mend.
    pub(super) fn begin_frame(world: &mut World) -> Result {
        world.resource_scope(|world, mut this: Mut<Self>| {
            this.contents.follow_reloads(stage_of(world));
            let (phase, refusal) = this.advance(world);
            let duty = match phase {
                Phase::Playing(..) => Duty::Play,
                Phase::HandingOver(..) | Phase::Releasing(_) => Duty::HandOver,
                Phase::Idle | Phase::StandingBy(_) | Phase::Left => Duty::StandBy,
            };
            set_duty::<W>(world, duty);
            this.phase = phase;
            refusal.map_or(Ok(()), |refusal| Err(refusal.into()))
        })
    }

    fn advance(&mut self, world: &mut World) -> (Phase<W>, Option<HostError>) {
        let phase = match mem::replace(&mut self.phase, Phase::Left) {
            Phase::Idle => self.stand_by(async {}),
            Phase::StandingBy(mut job) => match job.result() {
                None => Phase::StandingBy(job),
                Some(Ok((host, last))) => self.take_over(world, host, last),
                Some(Err(error @ HostError::Restore { .. })) => {
                    note_failure(world, error);
                    self.stand_by(async {})
                }
                Some(Err(refusal)) => {
                    note_failure(world, refusal.clone());
                    return (self.stand_by(async { sleep(RETRY).await }), Some(refusal));
                }
            },
            Phase::Playing(host, term) => match host.loss() {
                None => Phase::Playing(host, term),
                Some(cause) if term.departure.is_some() => self.leave(world, Err(cause)),
                Some(cause) => {
                    lose(world, &self.contents, cause);
                    self.stand_by(async {})
                }
            },
            Phase::HandingOver(mut job, term) => match job.result() {
                None => Phase::HandingOver(job, term),
                Some((_, Ok(()))) => self.leave(world, Ok(())),
                Some((host, Err(error))) => self.after_failed_offer(world, (host, term), error),
            },
            Phase::Releasing(mut job) => match job.result() {
                None => Phase::Releasing(job),
                Some(released) => {
                    let released = released.inspect_err(|error| tracing::error!(%error));
                    self.leave(world, released.map_err(|_| Loss::Released))
                }
            },
            Phase::Left => Phase::Left,
        };
        (phase, None)
    }

    /// The last checkpoint is tried off the game's thread, and before an offer is accepted.
    fn stand_by(&self, first: impl Future<Output = ()> + Send + 'static) -> Phase<W> {
        let (standby, contents) = (self.standby.clone(), Arc::new(self.contents.clone()));
        let open = move |last: Option<Checkpoint>| {
            let contents = Arc::clone(&contents);
            let open = move |last: Checkpoint| {
                let save = Save::from_bytes(last.payload())?;
                contents.check(&save).map(|checked| (save, checked))
            };
            async { Ok::<_, BoxError>(spawn_blocking(|| last.map(open).transpose()).await??) }
        };
        Phase::StandingBy(Job::start(&self.runtime, async move {
            first.await;
            standby.take_over(open).await.inspect(|(host, _)| host.expect_first_frame())
        }))
    }

    fn take_over(&mut self, world: &mut World, host: Host, last: Option<Opened>) -> Phase<W> {
        if !host.is_held() {
            return self.stand_by(async {});
        }
        let gained = ZoneGained { epoch: host.epoch(), is_new: last.is_none() };
        if let Err(error) = self.load(world, last) {
            note_failure(world, self.standby.restore_error(error));
            // If this fails, the lease lapses by itself.
            return self.stand_by(async { _ = host.release().await });
        }

        host.limit_unsaved(|_| MAX_UNSAVED);
        let (stage, parts) = (stage_of::<W>(world), self.contents.parts.clone());
        stage.set_epoch(host.epoch());
        let mut checkpointer = Checkpointer::new(stage.keep_checkpoints());
        let check = move |zone: &SavedZone| parts.check(zone);
        checkpointer.trials = Some(Trials::new(self.contents.trees(), TRIAL_PERIOD, check));
        let mut hosting = world.resource_mut::<Hosting>();
        (hosting.tenure, hosting.error) = (Some(host.tenure()), None);
        gain::<W>(world, gained);
        Phase::Playing(host, Term { checkpointer, checkpoint_at: Instant::now(), departure: None })
    }

    fn load(&mut self, world: &mut World, last: Option<Opened>) -> Result<(), SaveError> {
        match (last, &self.start) {
            (Some((save, checked)), _) => {
                self.start = None;
                self.contents.load(world, &save, &checked)
            }
            (None, Some(start)) => self.contents.load(world, start, &self.contents.check(start)?),
            (None, None) => {
                self.contents.keep_boards(world);
                let zone = self.contents.save(world)?;
                self.start = Some(Save::new(stage_of::<W>(world).snapshot()?, zone));
                Ok(())
            }
        }
    }

    fn after_failed_offer(
        &self,
        world: &mut World,
        (host, mut term): (Host, Term<W>),
        error: HostError,
    ) -> Phase<W> {
        let (departure, offer_at) = term.departure.as_mut().expect("only a departure offers");
        match departure.after(error) {
            Ok(NextStep::PlayOn(until)) => {
                *offer_at = until;
                Phase::Playing(host, term)
            }
            Ok(NextStep::Release) => Phase::Releasing(Job::start(&self.runtime, host.release())),
            Err(_) => self.leave(world, Err(host.loss().unwrap_or(Loss::Released))),
        }
    }

    /// Lets the app exit, with an error unless its last frame is safe.
    fn leave(&self, world: &mut World, left: Result<(), Loss>) -> Phase<W> {
        lose(world, &self.contents, left.err().unwrap_or(Loss::Released));
        if left.is_err() {
            fail_exit(world);
        }
        Phase::Left
    }

    pub(super) fn end_frame(world: &mut World) {
        world.resource_scope(|world, mut this: Mut<Self>| {
            this.phase = match mem::replace(&mut this.phase, Phase::Left) {
                Phase::Playing(host, term) if !is_exiting(world) => {
                    this.end_played_frame(world, host, term)
                }
                phase => phase,
            };
        });
    }

    fn end_played_frame(&self, world: &mut World, mut host: Host, mut term: Term<W>) -> Phase<W> {
        let now = Instant::now();
        if world.resource::<Hosting>().held_exit.is_some() {
            term.departure.get_or_insert_with(|| (Departure::new(&host), now));
        }
        let is_offering = term.departure.as_ref().is_some_and(|&(_, offer_at)| offer_at <= now);
        if is_offering || term.checkpoint_at <= now {
            let copy =
                |stage: &mut _, mode: &mut _| term.checkpointer.copy(&host, (stage, mode), None);
            if let Some(draft) = Brains::<W>::lend(world, copy) {
                draft.submit(&host, self.contents.save(world));
            }
            let least =
                if self.period.is_zero() { self.period } else { now.elapsed() * PERIOD_IN_SAVES };
            term.checkpoint_at = now + self.period.max(least);
        }
        if !is_offering {
            host.expect_frame_within(Some(MAX_FRAME_GAP));
            return Phase::Playing(host, term);
        }
        host.expect_hand_over(Some(MAX_FRAME_GAP));
        let offer = async move {
            let offered = host.hand_over().await.map(drop);
            (host, offered)
        };
        Phase::HandingOver(Job::start(&self.runtime, offer), term)
    }
}

fn note_failure(world: &mut World, error: HostError) {
    tracing::error!(%error, "cannot take the zone");
    world.resource_mut::<Hosting>().error = Some(error);
}
