//! A tree and a script, and the two drivers that can play them.

use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};

use arborway::observe::Observer;
use arborway::prelude::*;
use arborway::{Board, Mailbox, Run};
use tokio::task::coop::unconstrained;
use tokio_util::sync::CancellationToken;

use super::record::check_pairing;
use super::{Branch, FRAME, MAIL, Npc, Record};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Driver {
    Stage,
    Run,
}

impl Driver {
    pub(crate) const BOTH: [Self; 2] = [Self::Stage, Self::Run];
}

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
    tree: Tree<Npc>,
    cues: Vec<(u64, Cue)>,
    grace: Option<u32>,
    frames: u64,
    seed: u64,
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
        Self { tree: Tree::new("tree", root), cues: Vec::new(), grace: None, frames: 40, seed: 0 }
    }

    pub(crate) fn at(mut self, frame: u64, cue: Cue) -> Self {
        self.cues.push((frame, cue));
        self
    }

    pub(crate) fn stop_at(self, frame: u64) -> Self {
        self.at(frame, Cue::RequestStop)
    }

    /// Sets the driver's grace period, in frames.
    pub(crate) fn grace(self, frames: u32) -> Self {
        Self { grace: Some(frames), ..self }
    }

    /// Sets the most frames to play, which is 40 by default.
    pub(crate) fn frames(self, frames: u64) -> Self {
        Self { frames, ..self }
    }

    pub(crate) fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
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
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        let runtime = runtime.enable_time().start_paused(true).build().unwrap();
        let _inside = runtime.enter();
        let mut player = Some(Player::new(self, driver, npc.clone(), observer));
        // Running out of tokio's budget would hide a run that spins.
        let exit = runtime.block_on(unconstrained(self.run_script(&mut player)));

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

    async fn run_script(&self, player: &mut Option<Player>) -> Option<(u64, Exit<Npc>)> {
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

struct Player {
    board: Board,
    mailbox: Mailbox,
    driver: Live,
}

enum Live {
    Stage(Box<Stage<Npc>>, AgentId),
    Run { run: Pin<Box<Run<Npc>>>, woken: Arc<Woken>, tokens: [CancellationToken; 2] },
}

/// A run is polled only when it has been woken, so that a lost wake-up shows.
pub(crate) struct Woken(pub(crate) AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::SeqCst);
    }
}

impl Player {
    fn new(scenario: &Scenario, driver: Driver, npc: Npc, observer: Option<Observer>) -> Self {
        let grace = scenario.grace.map(|frames| FRAME * frames);
        if driver == Driver::Stage {
            let mut stage = Box::new(Stage::with_seed(scenario.seed));
            grace.into_iter().for_each(|grace| stage.set_grace(grace));
            observer.into_iter().for_each(|observer| _ = stage.add_observer(observer));
            let id = stage.spawn(&scenario.tree, npc);
            let (board, mailbox) = (stage.board(id).unwrap(), stage.mailbox(id).unwrap());
            return Self { board, mailbox, driver: Live::Stage(stage, id) };
        }
        let tokens = [CancellationToken::new(), CancellationToken::new()];
        let run = scenario.tree.run(npc).frame_period(FRAME).seed(scenario.seed);
        let run = run.request_stop_on(tokens[0].clone()).force_stop_on(tokens[1].clone());
        let run = grace.into_iter().fold(run, Run::grace);
        let run = Box::pin(observer.into_iter().fold(run, Run::add_observer));
        let (board, mailbox, woken) = (run.board(), run.mailbox(), Arc::new(Woken(true.into())));
        Self { board, mailbox, driver: Live::Run { run, woken, tokens } }
    }

    fn stop(&mut self, by_force: bool) {
        match &mut self.driver {
            Live::Stage(stage, id) if by_force => stage.force_stop(*id).unwrap(),
            Live::Stage(stage, id) => stage.request_stop(*id).unwrap(),
            Live::Run { tokens, .. } => tokens[usize::from(by_force)].cancel(),
        }
    }

    fn frame(&mut self) -> Option<Exit<Npc>> {
        match &mut self.driver {
            Live::Stage(stage, _) => {
                stage.tick(&mut (), FRAME);
                stage.drain_exits().next().map(|(_, exit)| exit)
            }
            Live::Run { run, woken, .. } => {
                let waker = Waker::from(Arc::clone(woken));
                for _ in 0..100_000 {
                    if !woken.0.swap(false, Ordering::SeqCst) {
                        return None;
                    }
                    if let Poll::Ready(exit) = run.as_mut().poll(&mut Context::from_waker(&waker)) {
                        return Some(exit);
                    }
                }
                panic!("the run keeps waking itself, so a paused clock would never advance")
            }
        }
    }
}
