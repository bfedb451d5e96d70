//! Playing a case on the crate's drivers.

use std::sync::{Arc, Mutex};

use arborway::history::Recorder;
use arborway::observe::Observer;
use arborway::prelude::*;
use arborway::{CancellationToken, Event, Restore, Run};

use super::stories;
use super::trace::{Departure, Frame};
use crate::generate::{Call, Case, Cue, FLAGS, GRACE, Line, MAIL, Trees, World, agent_at};
use crate::support::{Awaited, Driver, FRAME, on_paused_clock};

/// How a case is played.
#[derive(Clone, Copy, Debug)]
pub(super) struct Setting {
    pub(super) driver: Driver,
    pub(super) mode: Mode,
    /// Of a stage's recorder, if it has one.
    pub(super) budget: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Mode {
    Plain,
    Observed,
    /// Has a bit for each frame before which the agents move to a new driver, by way of bytes.
    Moving(u64),
}

impl Mode {
    pub(super) fn moves_before(self, frame: usize) -> bool {
        matches!(self, Self::Moving(frames) if frames >> frame & 1 == 1)
    }
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct Played {
    pub(super) frames: Vec<Frame>,
    /// How often a run was polled in each frame.
    pub(super) polls: Vec<u32>,
    /// Each stop that was given, as the number of lines that came before it and whom it was for.
    pub(super) stops: Vec<(usize, AgentId)>,
    /// What was logged as the driver was dropped.
    pub(super) aftermath: Vec<Line>,
    pub(super) events: Vec<Event>,
    /// The first thing that a recorder got wrong.
    pub(super) false_story: Option<String>,
}

impl Played {
    pub(super) fn lines(&self) -> impl Iterator<Item = &Line> {
        self.frames.iter().flat_map(|frame| &frame.lines)
    }
}

struct Player<'a> {
    case: &'a Case,
    trees: &'a Trees,
    mode: Mode,
    world: World,
    squad: SharedBoard,
    recorder: Option<Recorder>,
    events: Arc<Mutex<Vec<Event>>>,
}

impl Setting {
    pub(super) fn play(self, case: &Case, trees: &Trees) -> Played {
        let (world, squad, events) =
            (World::logging_tests(), SharedBoard::new("squad"), Arc::default());
        squad.set(&FLAGS[0], false);
        let recorder = self.budget.filter(|_| self.driver == Driver::Stage).map(Recorder::new);
        let player = Player { case, trees, mode: self.mode, world, squad, recorder, events };
        let mut played = match self.driver {
            Driver::Stage => player.on_a_stage(),
            Driver::Run => on_paused_clock(player.in_a_run()),
        };
        let events = std::mem::take(&mut *player.events.lock().unwrap());
        let wrong = player.recorder.and_then(|it| stories::check_events(&it, &events).err());
        played.false_story = played.false_story.or(wrong);
        Played { aftermath: player.world.take_log(), events, ..played }
    }
}

impl Player<'_> {
    fn observer(&self) -> Option<Observer> {
        let events = (self.mode == Mode::Observed).then(|| Arc::clone(&self.events))?;
        Some(Observer::new(move |event: &Event| events.lock().unwrap().push(event.clone())))
    }

    fn on_a_stage(&self) -> Played {
        let (mut stage, mut world) = (Stage::with_seed(self.case.seed), self.world.clone());
        stage.set_grace(FRAME * GRACE);
        stage.set_recorder(self.recorder.clone());
        self.observer().into_iter().for_each(|observer| _ = stage.add_observer(observer));
        let mut played = Played::default();
        for (frame, cues) in self.case.script.iter().enumerate() {
            let mut lines = Vec::new();
            for cue in cues {
                if let Cue::To(place, call) = *cue
                    && call.is_a_stop()
                {
                    let earlier = played.lines().count() + lines.len();
                    played.stops.extend(agent_at(place, &stage).map(|id| (earlier, id)));
                }
                cue.give(&mut stage, &mut world, self.trees, &self.squad);
                lines.extend(world.take_log());
            }
            let flushed = departures(&mut stage);
            if self.mode.moves_before(frame) {
                let snapshot = through_bytes(&stage.snapshot().unwrap());
                drop(stage);
                let restore = Restore::new(&snapshot, &self.trees.0).board(&self.squad);
                stage = restore.into_stage().unwrap();
                stage.set_recorder(self.recorder.clone());
            }
            world.work(frame as u64);
            stage.tick(&mut world, FRAME);
            lines.extend(world.take_log());
            played.false_story =
                played.false_story.or_else(|| stories::check_running(&stage).err());
            let running = stage.agents().map(|(id, _)| (id, stage.running(id).len())).collect();
            played.frames.push(Frame { lines, flushed, exits: departures(&mut stage), running });
        }
        played
    }

    async fn in_a_run(&self) -> Played {
        let (mut live, mut played, id) = (None::<Live>, Played::default(), AgentId::from(0));
        for (frame, cues) in self.case.script.iter().enumerate() {
            if let Some(old) = live.take_if(|_| self.mode.moves_before(frame)) {
                let snapshot = through_bytes(old.suspend().snapshot().unwrap());
                let restore = Restore::new(&snapshot, &self.trees.0).board(&self.squad);
                live = Some(Live::new(restore.into_run(self.world.clone()).unwrap()));
            }
            for cue in cues {
                match *cue {
                    Cue::Spawn(tree) => {
                        let run = self.trees.0[tree].run_in(0, self.world.clone());
                        let run = run.seed(self.case.seed).grace(FRAME * GRACE);
                        let run = self.observer().into_iter().fold(run, Run::add_observer);
                        live = Some(Live::new(run.share_board(&self.squad)));
                    }
                    Cue::Input(input, value) => self.world.set_input(input, value),
                    Cue::Curse => self.world.curse(),
                    Cue::To(_, call) => {
                        let Some(live) = &live else { continue };
                        played.stops.extend(call.is_a_stop().then(|| (played.lines().count(), id)));
                        live.take(call);
                    }
                    Cue::Flush | Cue::CancelTokens => unreachable!("a run is given no {cue:?}"),
                }
            }
            self.world.work(frame as u64);
            let exit = live.as_mut().and_then(|live| live.awaited.serve());
            played.polls.push(live.as_ref().map_or(0, |live| live.awaited.polls));
            live.take_if(|_| exit.is_some());
            let exits = exit.iter().map(|exit| departure(id, exit)).collect();
            played.frames.push(Frame { lines: self.world.take_log(), exits, ..Frame::default() });
            if live.is_some() {
                tokio::time::advance(FRAME).await;
            }
        }
        played
    }
}

/// A run, and the tokens that stop it.
struct Live {
    awaited: Awaited<u32, World>,
    request: CancellationToken,
    force: CancellationToken,
    suspension: CancellationToken,
}

impl Live {
    fn new(run: Run<u32, World>) -> Self {
        let [request, force, suspension] = [(); 3].map(|()| CancellationToken::new());
        let run = run.request_stop_on(request.clone()).force_stop_on(force.clone());
        let awaited = Awaited::new(run.suspend_on(suspension.clone()).frame_period(FRAME));
        Self { awaited, request, force, suspension }
    }

    fn take(&self, call: Call) {
        let run = &self.awaited.run;
        match call {
            Call::SetKey(key, value) => run.board().set(&FLAGS[key], value),
            Call::Send(message) => _ = run.mailbox().send(&MAIL, message),
            Call::RequestStop => self.request.cancel(),
            Call::ForceStop => self.force.cancel(),
            _ => unreachable!("a run is given no {call:?}"),
        }
    }

    fn suspend(mut self) -> Exit<u32, World> {
        self.suspension.cancel();
        self.awaited.serve().expect("a suspension ends a run at once")
    }
}

fn through_bytes(snapshot: &Snapshot) -> Snapshot {
    Snapshot::from_bytes(&snapshot.to_bytes()).unwrap()
}

fn departures(stage: &mut Stage<u32, World>) -> Vec<Departure> {
    stage.drain_exits().map(|(id, exit)| departure(id, &exit)).collect()
}

fn departure<W>(agent: AgentId, exit: &Exit<u32, W>) -> Departure {
    // A node that logs is named after its tag, or else its parent is.
    let culprit = exit.error.as_ref().filter(|error| error.is_panic()).and_then(|error| {
        let node = error.node();
        node.name().parse().ok().or_else(|| node.parent()?.name().parse().ok())
    });
    Departure { agent, outcome: exit.outcome, ending: exit.ending, deeds: exit.agent, culprit }
}
