//! One process of the game, and the handles by which things go wrong for it.

use std::collections::BTreeSet;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use arborway::migration::{Checkpoint, HostError, SaveError, Standby, Tenure, Timing};
use arborway::prelude::*;
use fastrand::Rng;
use futures::FutureExt;
use serde::{Deserialize, Serialize};
use tokio::task::JoinHandle;
use tokio::time::{self, sleep};
use tokio_util::sync::CancellationToken;

use super::witness::{Event, Witness};
use crate::migration::simulation::machine::Machine;
use crate::migration::simulation::{SECOND, millis};
use crate::migration::unsaveable::Curse;
use crate::migration::zone;

pub(super) const FRAME: Duration = Duration::from_millis(50);
pub(super) const MAX_UNSAVED: Duration = Duration::from_secs(3);
pub(super) const FRAMES: Key<u64> = Key::new("frames");
const HEX: Topic<Curse> = Topic::new("hex");

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Forest {
    /// The epoch and the last frame of each term that led here.
    pub(super) terms: Vec<(u64, u64)>,
    /// Those that were spawned, and whose exit has not been seen.
    pub(super) wolves: BTreeSet<AgentId>,
    pub(super) hexed: BTreeSet<AgentId>,
    curse: Curse,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Build {
    First,
    /// With a leaf renamed.
    Edited,
    /// It has no wolves' tree and allows no misfit, so it cannot restore.
    Broken,
}

/// What happens in a process's next frame.
#[derive(Clone, Copy)]
pub(super) enum Mishap {
    HexedAgent,
    CursedWorld,
    Script,
    /// The whole machine stands still in mid-frame.
    Pause,
    /// A wolf gets a board of its own, with the pack's name.
    SecondPack,
}

impl Mishap {
    pub(super) const ALL: [Self; 5] =
        [Self::HexedAgent, Self::CursedWorld, Self::Script, Self::Pause, Self::SecondPack];
}

struct Shared {
    mishaps: Vec<Mishap>,
    tenure: Option<Tenure>,
}

/// Dropping it is a kill.
pub(super) struct Process {
    pub(super) machine: Machine,
    shared: Arc<Mutex<Shared>>,
    quit: CancellationToken,
    task: JoinHandle<()>,
    witness: Arc<Witness>,
}

impl Process {
    pub(super) fn start(witness: &Arc<Witness>, build: Build, mut dice: Rng) -> Self {
        let (machine, quit) =
            (Machine::new(witness.clone(), dice.fork()), CancellationToken::new());
        let shared = Arc::new(Mutex::new(Shared { mishaps: Vec::new(), tenure: None }));
        let server =
            Server { build, shared: shared.clone(), witness: witness.clone(), dice: dice.fork() };
        let serve = server.serve(
            Standby::new(machine.store(), zone()).timing(Timing::default().restore(SECOND * 8)),
            quit.clone(),
        );
        let (serve, told) = (AssertUnwindSafe(machine.runs(serve)).catch_unwind(), witness.clone());
        let task =
            tokio::spawn(async move { told.check(serve.await.is_ok(), "no process panics") });
        Self { machine, shared, quit, task, witness: witness.clone() }
    }

    fn tenure(&self) -> Option<Tenure> {
        self.shared.lock().unwrap().tenure.clone()
    }

    pub(super) fn is_host(&self) -> bool {
        self.tenure().is_some_and(|tenure| tenure.is_held())
    }

    pub(super) fn is_sound_host(&self) -> bool {
        let health = self.tenure().map(|tenure| tenure.health());
        health.is_some_and(|it| it.is_ok() && it.trial.is_some() && it.durable_age < SECOND)
    }

    pub(super) fn has_ended(&self) -> bool {
        self.task.is_finished()
    }

    pub(super) fn quit(&self) {
        self.quit.cancel();
    }

    pub(super) fn befall(&self, mishap: Mishap) {
        self.shared.lock().unwrap().mishaps.push(mishap);
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.machine.unplug();
        self.task.abort();
        self.tenure().inspect(|tenure| self.witness.killed(tenure.health().epoch));
    }
}

struct Server {
    build: Build,
    shared: Arc<Mutex<Shared>>,
    witness: Arc<Witness>,
    dice: Rng,
}

impl Server {
    async fn serve(mut self, standby: Standby, quit: CancellationToken) {
        let lurk = if self.build == Build::First { "lurk" } else { "skulk" };
        let wolf = Tree::new("wolf", forever(wait(SECOND).named(lurk)));
        let (trees, pack) = (
            Vec::from_iter((self.build != Build::Broken).then_some(wolf)),
            SharedBoard::new("pack"),
        );
        pack.set(&FRAMES, 0);
        loop {
            let (witness, restore_time) = (self.witness.clone(), millis(&mut self.dice, 2500));
            let open = |last| open(last, &trees, &witness, restore_time);
            let (host, (mut stage, forest)) =
                match quit.run_until_cancelled(standby.take_over(open)).await {
                    Some(Ok(taken)) => taken,
                    Some(Err(error)) => {
                        let is_due = self.build == Build::Broken
                            && matches!(error, HostError::Restore { .. });
                        witness.check(is_due, "only a broken build fails to take over");
                        return witness.note(Event::Refusal);
                    }
                    None => return,
                };
            stage.keep_board(&pack);
            let tenure = host.tenure();
            self.shared.lock().unwrap().tenure = Some(tenure.clone());
            witness.took_over(&tenure, &stage, &forest);

            let game =
                host.play(stage, forest).checkpoint_every(5).trial_restores(&trees, SECOND * 5);
            let game = game.max_unsaved(MAX_UNSAVED).max_frame_gap(SECOND * 4);
            let ended = game.run(FRAME, &quit, |stage, forest, dt| {
                witness.begins_frame(&tenure, stage, forest, &pack);
                self.frame(stage, forest, dt, &trees[0], &pack);
            });
            let ended = ended.await;
            witness.ended(&tenure, &ended);
        }
    }

    fn frame(
        &mut self,
        stage: &mut Stage<(), Forest>,
        forest: &mut Forest,
        dt: Duration,
        wolf: &Tree<(), Forest>,
        pack: &SharedBoard,
    ) {
        while stage.len() < 5 {
            let id = stage.spawn(wolf, ());
            stage.share_board(id, pack).unwrap();
            forest.wolves.insert(id);
        }
        let (id, ()) = stage.agents().nth(self.dice.usize(..5)).unwrap();
        let mishap = self.shared.lock().unwrap().mishaps.pop();
        match mishap {
            Some(Mishap::HexedAgent) => {
                stage.send(id, &HEX, Curse::Fails).unwrap();
                forest.hexed.insert(id);
            }
            Some(Mishap::SecondPack) => stage.share_board(id, &pack.child("pack")).unwrap(),
            Some(Mishap::CursedWorld) => forest.curse = Curse::Fails,
            Some(Mishap::Script) => {
                let (handle, quest) = (stage.handle(), Tree::new("quest", wait(SECOND * 9)));
                tokio::spawn(async move { handle.run_on(id, &quest).await });
            }
            Some(Mishap::Pause) => _ = time::advance(millis(&mut self.dice, 2000)).now_or_never(),
            None => {}
        }
        stage.tick(forest, dt);
        for (id, exit) in stage.drain_exits() {
            self.witness.left(id, &exit, forest);
            forest.wolves.remove(&id);
        }
        pack.set(&FRAMES, stage.frames());
        let epoch = stage.epoch();
        forest.terms.pop_if(|(last, _)| *last == epoch);
        forest.terms.push((epoch, stage.frames()));
    }
}

async fn open(
    last: Option<Checkpoint>,
    trees: &[Tree<(), Forest>],
    witness: &Witness,
    time: Duration,
) -> Result<(Stage<(), Forest>, Forest), SaveError> {
    let Some(last) = last else { return Ok(Default::default()) };
    sleep(time).await;
    match trees {
        [] => last.restore(trees),
        _ => last.restore_with(trees, |it| it.restart_misfits(|_, _| witness.note(Event::Misfit))),
    }
}
