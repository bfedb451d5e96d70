//! A tree and a script, played by leaves that keep a diary.

use std::sync::{Arc, Mutex};

use arborway::observe::Observer;
use arborway::prelude::*;

use super::player::{Driver, Player, Setup, on_paused_clock};
use super::record::check_pairing;
use super::{Branch, FRAME, MAIL, Npc, Record};

/// Something done from outside, just before a frame.
#[derive(Clone)]
pub(crate) enum Cue {
    RequestStop,
    ForceStop,
    DropDriver,
    Set(Key<bool>, bool),
    Send(u32),
}

#[derive(Clone)]
pub(crate) struct Scenario {
    setup: Setup<Npc>,
    cues: Vec<(u64, Cue)>,
    frames: u64,
}

/// Plays a tree with no cues.
#[track_caller]
pub(crate) fn play(root: impl Behavior<Npc>) -> Record {
    Scenario::new(root).play()
}

impl Scenario {
    pub(crate) fn new(root: impl Behavior<Npc>) -> Self {
        Self::of(root.boxed())
    }

    fn of(root: Branch) -> Self {
        Self { setup: Setup::new(Tree::new("tree", root)), cues: Vec::new(), frames: 40 }
    }

    pub(crate) fn at(mut self, frame: u64, cue: Cue) -> Self {
        self.cues.push((frame, cue));
        self
    }

    pub(crate) fn stop_at(self, frame: u64) -> Self {
        self.at(frame, Cue::RequestStop)
    }

    /// Sets the driver's grace period, in frames.
    pub(crate) fn grace(mut self, frames: u32) -> Self {
        self.setup.grace = Some(FRAME * frames);
        self
    }

    /// Sets the most frames to play, which is 40 by default.
    pub(crate) fn frames(self, frames: u64) -> Self {
        Self { frames, ..self }
    }

    pub(crate) fn seed(mut self, seed: u64) -> Self {
        self.setup.seed = seed;
        self
    }

    /// Plays on both drivers, and checks that they agree.
    #[track_caller]
    pub(crate) fn play(&self) -> Record {
        let [stage, run] = [self.play_on(Driver::Stage), self.play_on(Driver::Run)];
        assert_eq!(stage.story(), run.story(), "the stage and the run disagree");
        assert_eq!(stage.trace(), run.trace(), "the stage and the run disagree");
        assert_eq!((stage.end, stage.ending), (run.end, run.ending));
        stage
    }

    /// Plays with an observer and without, since nodes take another path when they are observed,
    /// and checks that the two agree.
    #[track_caller]
    pub(crate) fn play_on(&self, driver: Driver) -> Record {
        let [plain, observed] = [self.take(driver, false), self.take(driver, true)];
        assert_eq!(plain.story(), observed.story(), "observing changed the {driver:?}");
        assert_eq!((plain.end, plain.ending), (observed.end, observed.ending));
        observed
    }

    /// Plays once, and checks that no leaf and no event is left open.
    #[track_caller]
    fn take(&self, driver: Driver, is_observed: bool) -> Record {
        let (npc, events) = (Npc::default(), Arc::new(Mutex::new(Vec::new())));
        let sink = Arc::clone(&events);
        let observer = is_observed.then(|| {
            Observer::new(move |event| sink.lock().unwrap().push(event.clone())).nodes_only()
        });
        let mut player = Some(Player::new(&self.setup, driver, npc.clone(), observer));
        let exit = on_paused_clock(self.run_script(&mut player));

        let diary = npc.diary().clone();
        let record = Record {
            lines: diary.lines,
            polls: diary.polls,
            events: events.lock().unwrap().clone(),
            end: exit.as_ref().map(|(frame, exit)| (*frame, exit.outcome)),
            ending: exit.as_ref().map(|(_, exit)| exit.ending),
            error: exit.and_then(|(_, exit)| exit.error),
        };
        if record.end.is_none() {
            drop(player);
        }
        assert_eq!(npc.diary().alive, 0, "a leaf outlived the {driver:?}: {}", record.story());
        if let Err(problem) = check_pairing(&events.lock().unwrap()) {
            panic!("on the {driver:?}, {problem}: {:#?}", record.trace());
        }
        record
    }

    async fn run_script(&self, player: &mut Option<Player<Npc>>) -> Option<(u64, Exit<Npc>)> {
        for frame in 0..self.frames {
            for (_, cue) in self.cues.iter().filter(|(at, _)| *at == frame) {
                let live = player.as_mut()?;
                match cue {
                    Cue::RequestStop => live.stop(false),
                    Cue::ForceStop => live.stop(true),
                    Cue::DropDriver => *player = None,
                    Cue::Set(key, value) => live.board.set(key, *value),
                    Cue::Send(message) => live.mailbox.send(&MAIL, *message).unwrap(),
                }
            }
            if let Some(exit) = player.as_mut()?.frame() {
                return Some((frame, exit));
            }
            tokio::time::advance(FRAME).await;
        }
        None
    }
}
