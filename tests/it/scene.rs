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
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};

use arborway::observe::Observer;
use arborway::prelude::*;
use arborway::testing::{FRAME, stand_in};
use arborway::{Board, Event, EventKind, KeyValue, Mailbox, NodeRef};
use tokio_util::sync::CancellationToken;

use crate::support::Woken;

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
    tree: Tree<u32>,
    cues: Vec<(u64, Cue)>,
    stop_at: Option<u64>,
    frames: u64,
}

/// A scene of 20 frames, for an agent that begins as 0.
#[track_caller]
pub(crate) fn scene(root: impl Behavior<u32>) -> Scene {
    Scene { tree: Tree::new("scene", root), cues: Vec::new(), stop_at: None, frames: 20 }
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
        let (played, running) = self.on_stage(true);
        assert_eq!(played, self.awaited(true), "a stage (left) and a run (right) disagree");
        let (unobserved, running_unobserved) = self.on_stage(false);
        assert_eq!(running, running_unobserved, "observing changed `{}`", played.line);
        for other in [unobserved, self.awaited(false)] {
            let ending = played.line.find("=>").map_or("", |at| &played.line[at..]);
            assert_eq!(
                (ending, played.agent, &played.error),
                (&*other.line, other.agent, &other.error)
            );
        }
        played
    }

    fn prompt(&self, frame: u64, board: &Board, mailbox: &Mailbox, stop: &CancellationToken) {
        self.cues.iter().filter(|(at, _)| *at == frame).for_each(|(_, cue)| cue(board, mailbox));
        if self.stop_at == Some(frame) {
            stop.cancel();
        }
    }

    /// Also gives the nodes that were running after each frame.
    fn on_stage(&self, is_observed: bool) -> (Played, Vec<Vec<NodeRef>>) {
        let (mut stage, log, stop) = (Stage::new(), Log::default(), CancellationToken::new());
        let id = stage.spawn(&self.tree, 0);
        if is_observed {
            stage.add_observer(log.observer());
        }
        let mut running = Vec::new();
        stage.request_stop_on(id, stop.clone()).unwrap();
        let (board, mailbox) = (stage.board(id).unwrap(), stage.mailbox(id).unwrap());
        for frame in 0..self.frames {
            self.prompt(frame, &board, &mailbox, &stop);
            stage.tick(&mut (), FRAME);
            running.push(stage.running(id));
            if let Some((_, exit)) = stage.drain_exits().next() {
                return (Played::of(log.line() + &ending(&exit, frame), exit), running);
            }
        }
        (Played { line: log.line(), agent: *stage.agent(id).unwrap(), error: None }, running)
    }

    #[tokio::main(flavor = "current_thread", start_paused = true)]
    async fn awaited(&self, is_observed: bool) -> Played {
        let (log, stop, force) =
            (Log::default(), CancellationToken::new(), CancellationToken::new());
        let run = self.tree.run(0).frame_period(FRAME);
        let run = if is_observed { run.add_observer(log.observer()) } else { run };
        let mut run = pin!(run.request_stop_on(stop.clone()).force_stop_on(force.clone()));
        let (board, mailbox) = (run.board(), run.mailbox());
        // It is polled only when it has been woken, so that a lost wake shows.
        let woken = Arc::new(Woken(AtomicBool::new(true)));
        let waker = Waker::from(Arc::clone(&woken));
        for frame in 0..self.frames {
            self.prompt(frame, &board, &mailbox, &stop);
            while woken.0.swap(false, Ordering::Relaxed) {
                if let Poll::Ready(exit) = run.as_mut().poll(&mut Context::from_waker(&waker)) {
                    return Played::of(log.line() + &ending(&exit, frame), exit);
                }
            }
            tokio::time::sleep(FRAME).await;
        }
        let line = log.line();
        force.cancel();
        Played::of(line, run.await)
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
