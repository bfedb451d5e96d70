//! A tree and a script of cues, played on both drivers and told as one line.
//!
//! The line lists each run of each leaf but the conditions, in the order that they started:
//!
//! | Written | The leaf |
//! |---|---|
//! | `bark@3` | started and ended on frame 3 |
//! | `walk@0..5` | ran from frame 0 to frame 5 |
//! | `walk@0..5!` | did so, and had been asked to stop or was dropped |
//! | `walk@5..` | was still running at the end of the scene |
//!
//! If the tree ended, `=> ok@7` or the like follows.

use std::ops::RangeBounds;
use std::sync::{Arc, Mutex};

use arborway::observe::Observer;
use arborway::prelude::*;
use arborway::testing::{FRAME, stand_in};
use arborway::{Board, Event, EventKind, KeyValue, Mailbox, NodeRef};

use super::player::{Driver, Player, Setup, on_paused_clock};

pub(crate) type Branch = Boxed<u32>;

/// A leaf that runs until it is stopped.
pub(crate) fn long(name: &'static str) -> Branch {
    stand_in(name).never_ends().boxed()
}

/// A leaf that runs until it is stopped, and then takes `cleanup` frames to end.
pub(crate) fn lingering(name: &'static str, cleanup: u32) -> Branch {
    stand_in(name).never_ends().cleanup(cleanup).boxed()
}

pub(crate) fn succeeds(name: &'static str, frames: u32) -> Branch {
    stand_in(name).frames(frames).boxed()
}

pub(crate) fn fails(name: &'static str, frames: u32) -> Branch {
    stand_in(name).frames(frames).fails().boxed()
}

pub(crate) fn ends(name: &'static str, frames: u32, halt: Halt) -> Branch {
    stand_in(name).frames(frames).ends_with(Err(halt)).boxed()
}

/// An effect that adds one to the agent.
pub(crate) fn count(name: &'static str) -> Branch {
    effect(name, |total: &mut u32, _| *total += 1).boxed()
}

/// The present frame, for a node's closure.
pub(crate) fn frame() -> u64 {
    Cx::<u32>::current().frame()
}

/// A condition that holds in these frames.
pub(crate) fn during(frames: impl RangeBounds<u64>) -> Branch {
    let frames = (frames.start_bound().cloned(), frames.end_bound().cloned());
    condition("cue", move |_: &u32, _| frames.contains(&frame())).boxed()
}

type Cue = Box<dyn Fn(&Board, &Mailbox)>;

pub(crate) struct Scene {
    setup: Setup<u32>,
    cues: Vec<(u64, Cue)>,
    stop_at: Option<u64>,
    frames: u64,
}

/// A scene of 20 frames, for an agent that begins as 0.
#[track_caller]
pub(crate) fn scene(root: impl Behavior<u32>) -> Scene {
    Scene {
        setup: Setup::new(Tree::new("scene", root)),
        cues: Vec::new(),
        stop_at: None,
        frames: 20,
    }
}

/// What came of a scene.
#[derive(Debug, PartialEq)]
pub(crate) struct Played {
    pub(crate) line: String,
    /// The agent, when the tree ended or the scene did.
    pub(crate) agent: u32,
    pub(crate) error: Option<String>,
}

impl Scene {
    pub(crate) fn frames(self, frames: u64) -> Self {
        Self { frames, ..self }
    }

    /// Does something from outside the tree, just before `frame`.
    pub(crate) fn cue(mut self, frame: u64, cue: impl Fn(&Board, &Mailbox) + 'static) -> Self {
        self.cues.push((frame, Box::new(cue)));
        self
    }

    pub(crate) fn set<T: KeyValue>(self, frame: u64, key: &Key<T>, value: T) -> Self {
        let key = key.clone();
        self.cue(frame, move |board, _| board.set(&key, value.clone()))
    }

    pub(crate) fn send<T: KeyValue>(self, frame: u64, &topic: &Topic<T>, message: T) -> Self {
        self.cue(frame, move |_, mailbox| mailbox.send(&topic, message.clone()).unwrap())
    }

    pub(crate) fn stop(self, frame: u64) -> Self {
        Self { stop_at: Some(frame), ..self }
    }

    #[track_caller]
    pub(crate) fn expect(self, line: &str) -> Played {
        let played = self.play();
        assert_eq!(played.line, line);
        played
    }

    /// Plays it on both drivers, which must agree. Nodes take a faster path when nobody observes
    /// them, so what can be seen without events must be the same that way too.
    #[track_caller]
    pub(crate) fn play(self) -> Played {
        let take = |driver, is_observed| on_paused_clock(self.take(driver, is_observed));
        let (played, running) = take(Driver::Stage, true);
        assert_eq!(played, take(Driver::Run, true).0, "a stage (left) and a run (right) disagree");
        let ending = played.line.find("=>").map_or("", |at| &played.line[at..]);
        for driver in Driver::BOTH {
            let (other, running_unobserved) = take(driver, false);
            assert_eq!(running, running_unobserved, "observing changed `{}`", played.line);
            assert_eq!(
                (ending, played.agent, &played.error),
                (&*other.line, other.agent, &other.error)
            );
        }
        played
    }

    /// Also gives the nodes that were running after each frame.
    async fn take(&self, driver: Driver, is_observed: bool) -> (Played, Vec<Vec<NodeRef>>) {
        let (log, mut running) = (Log::default(), Vec::new());
        let mut player = Player::new(&self.setup, driver, 0, is_observed.then(|| log.observer()));
        for frame in 0..self.frames {
            let cues = self.cues.iter().filter(|(at, _)| *at == frame);
            cues.for_each(|(_, cue)| cue(&player.board, &player.mailbox));
            if self.stop_at == Some(frame) {
                player.stop(false);
            }
            if let Some(exit) = player.frame() {
                return (Played::of(log.line() + &ending(&exit, frame), exit), running);
            }
            running.push(player.running());
            tokio::time::advance(FRAME).await;
        }
        let line = log.line();
        player.stop(true);
        (Played::of(line, player.frame().expect("it was forced")), running)
    }
}

impl Played {
    fn of(line: String, exit: Exit<u32>) -> Self {
        let error = exit.error.map(|error| error.to_string());
        Self { line: line.trim_start().to_owned(), agent: exit.agent, error }
    }
}

fn ending(exit: &Exit<u32>, frame: u64) -> String {
    let outcome = exit.outcome.map_or_else(|halt| halt.to_string(), |()| "ok".to_owned());
    format!(" => {outcome}@{frame}")
}

/// Events, to be told as a line.
#[derive(Default)]
pub(crate) struct Log(Arc<Mutex<Vec<Event>>>);

impl Log {
    pub(crate) fn observer(&self) -> Observer {
        let events = Arc::clone(&self.0);
        Observer::new(move |event| events.lock().unwrap().push(event.clone())).nodes_only()
    }

    pub(crate) fn line(&self) -> String {
        let events = self.0.lock().unwrap();
        let starts = events.iter().enumerate().filter(|(_, event)| {
            event.kind == EventKind::Started
                && event.node.is_leaf()
                && event.node.kind() != "condition"
        });
        starts.map(|(at, start)| tell(start, &events[at..])).collect::<Vec<_>>().join(", ")
    }
}

/// One run of one leaf, from its `start` and the events from there on.
fn tell(start: &Event, events: &[Event]) -> String {
    let (name, from, mut mark) = (start.node.name(), start.frame, "");
    for event in
        events.iter().filter(|event| (event.agent, &event.node) == (start.agent, &start.node))
    {
        if let EventKind::StopRequested(_) | EventKind::Ended(Err(Halt::Stopped)) = event.kind {
            mark = "!";
        }
        match event.kind {
            EventKind::Ended(_) if event.frame == from => return format!("{name}@{from}{mark}"),
            EventKind::Ended(_) => return format!("{name}@{from}..{}{mark}", event.frame),
            _ => {}
        }
    }
    format!("{name}@{from}..{mark}")
}
