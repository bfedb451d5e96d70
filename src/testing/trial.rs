//! One agent on a stage of its own.

use std::fmt;
use std::sync::{Arc, Mutex};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::FRAME;
use crate::base::lock;
use crate::observe::{Observer, ObserverId};
use crate::{
    AgentId, Behavior, Board, Event, EventKind, Exit, Key, KeyValue, Outcome, Restore, Snapshot,
    Stage, Topic, Tree, TreeError,
};

/// How many frames [`Trial::finish`] allows: an hour of game time.
const PATIENCE: u32 = 360_000;

/// One agent, stepped by hand in frames of [`FRAME`], with a record of its events.
///
/// It is for tests, so where something cannot be done it panics. A panic in a leaf is passed on.
pub struct Trial<A: 'static, W: 'static = ()> {
    stage: Stage<A, W>,
    id: AgentId,
    world: W,
    board: Board,
    exit: Option<Exit<A>>,
    events: Arc<Mutex<Vec<Event>>>,
    observer: ObserverId,
}

impl<A: Send + 'static> Trial<A> {
    /// Tries out `root`, in a tree named `trial`. Nothing runs before the first step.
    #[track_caller]
    pub fn new(root: impl Behavior<A>, agent: A) -> Self {
        Self::in_world(root, agent, ())
    }
}

impl<A: Send + 'static, W: 'static> Trial<A, W> {
    /// Like [`new`](Trial::new), in a world.
    #[track_caller]
    pub fn in_world(root: impl Behavior<A, W>, agent: A, world: W) -> Self {
        Self::of(&Tree::new("trial", root), agent, world)
    }

    /// Tries out a whole tree.
    pub fn of(tree: &Tree<A, W>, agent: A, world: W) -> Self {
        let (mut stage, events) = (Stage::new(), Arc::default());
        let id = stage.spawn(tree, agent);
        let (board, observer) = prepare(&mut stage, id, &events);
        Self { stage, id, world, board, exit: None, events, observer }
    }

    /// Runs one frame, unless the tree has ended.
    pub fn tick(&mut self) -> &mut Self {
        if self.exit.is_none() {
            self.stage.tick(&mut self.world, FRAME);
            self.exit =
                self.stage.drain_exits().find(|(id, _)| *id == self.id).map(|(_, exit)| exit);
        }
        self
    }

    #[doc(hidden)]
    pub fn step(&mut self) -> &mut Self {
        self.tick()
    }

    /// Runs this many frames, or until the tree ends.
    pub fn ticks(&mut self, frames: u32) -> &mut Self {
        for _ in 0..frames {
            if self.tick().exit.is_some() {
                break;
            }
        }
        self
    }

    #[doc(hidden)]
    pub fn steps(&mut self, frames: u32) -> &mut Self {
        self.ticks(frames)
    }

    /// Runs until the tree ends, which must be within an hour of game time.
    #[track_caller]
    pub fn finish(&mut self) -> Outcome {
        match self.ticks(PATIENCE).outcome() {
            Some(outcome) => outcome,
            None => panic!("after an hour of game time, still running {:?}", self.running()),
        }
    }

    /// Asks the tree to stop, from the next step.
    pub fn request_stop(&mut self) -> &mut Self {
        let _ = self.stage.request_stop(self.id);
        self
    }

    /// Drops the tree at the next step.
    pub fn force_stop(&mut self) -> &mut Self {
        let _ = self.stage.force_stop(self.id);
        self
    }

    /// Writes a key through the agent's board.
    pub fn set<T: KeyValue>(&mut self, key: &Key<T>, value: T) -> &mut Self {
        self.board.set(key, value);
        self
    }

    /// Sends the agent a message.
    #[track_caller]
    pub fn send<T: Send + 'static>(&mut self, topic: &Topic<T>, message: T) -> &mut Self {
        self.stage.send(self.id, topic, message).expect("the message is delivered");
        self
    }

    /// Moves to a new stage by way of bytes, as a change of host would. Every agent on the stage
    /// must be running this agent's tree or one of `other_trees`.
    #[track_caller]
    pub fn migrate_with(&mut self, other_trees: &[&Tree<A, W>]) -> &mut Self
    where
        A: Serialize + DeserializeOwned,
    {
        if let Err(cause) = self.try_migrate(other_trees) {
            panic!("{cause}");
        }
        self
    }

    /// After an error the trial is of no more use.
    pub(super) fn try_migrate(&mut self, other_trees: &[&Tree<A, W>]) -> Result<(), String>
    where
        A: Serialize + DeserializeOwned,
    {
        let Some(tree) = self.stage.tree(self.id) else {
            return Ok(());
        };
        let saved = self.stage.snapshot().map_err(|it| format!("the stage is not saved: {it}"))?;
        let snapshot = Snapshot::from_bytes(&saved.to_bytes()).expect("the snapshot decodes");
        self.stage.remove_observer(self.observer);
        self.stage.suspend_all();
        self.stage.flush(&mut self.world);

        let restore = Restore::new(&snapshot, other_trees.iter().copied().chain([&tree]));
        let restore = self.board.parent().iter().fold(restore, Restore::board);
        self.stage =
            restore.into_stage().map_err(|it| format!("the snapshot is not restored: {it}"))?;
        (self.board, self.observer) = prepare(&mut self.stage, self.id, &self.events);
        Ok(())
    }

    /// Like [`migrate_with`](Self::migrate_with), where there is no other tree.
    #[track_caller]
    pub fn migrate(&mut self) -> &mut Self
    where
        A: Serialize + DeserializeOwned,
    {
        self.migrate_with(&[])
    }

    /// Asserts that exactly these leaves are running, in tree order.
    #[track_caller]
    pub fn assert_running<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) -> &mut Self {
        assert_eq!(self.running(), Vec::from_iter(names), "running leaves, frame {}", self.frame());
        self
    }

    /// Asserts that exactly these leaves have started so far, in this order.
    #[track_caller]
    pub fn assert_ran<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) -> &mut Self {
        assert_eq!(self.ran(), Vec::from_iter(names), "leaves started by frame {}", self.frame());
        self
    }

    /// The names of the leaves that are running or winding down.
    pub fn running(&self) -> Vec<String> {
        let leaves = self.stage.running(self.id).into_iter().filter(|node| node.is_leaf());
        leaves.map(|leaf| leaf.name().to_owned()).collect()
    }

    /// The names of the leaves that have started so far. Guards' tests and re-checks do not count.
    pub fn ran(&self) -> Vec<String> {
        let starts = self
            .events()
            .into_iter()
            .filter(|event| event.kind == EventKind::Started && event.node.is_leaf());
        starts.map(|event| event.node.name().to_owned()).collect()
    }

    /// The agent's events so far.
    pub fn events(&self) -> Vec<Event> {
        lock(&self.events).clone()
    }

    /// The events of the last frame that was run.
    pub(super) fn last_events(&self) -> Vec<Event> {
        let (events, frame) = (lock(&self.events), self.frame());
        events[events.partition_point(|event| event.frame < frame)..].to_vec()
    }

    /// The number of the last frame that was run, from 0.
    pub fn frame(&self) -> u64 {
        self.stage.frames().saturating_sub(1)
    }

    /// How the tree ended, if it has.
    pub fn outcome(&self) -> Option<Outcome> {
        Some(self.exit.as_ref()?.outcome)
    }

    /// The tree's exit, if it has ended.
    pub fn exit(&self) -> Option<&Exit<A>> {
        self.exit.as_ref()
    }

    /// The error that the tree ended with.
    pub fn error(&self) -> Option<&TreeError> {
        self.exit.as_ref()?.error.as_ref()
    }

    /// The agent's data, also after the tree has ended.
    pub fn agent(&self) -> &A {
        let ended = self.exit.as_ref().map(|exit| &exit.agent);
        ended.or(self.stage.agent(self.id)).expect("the agent leaves only in a step")
    }

    /// The agent's data, to change.
    pub fn agent_mut(&mut self) -> &mut A {
        let ended = self.exit.as_mut().map(|exit| &mut exit.agent);
        ended.or(self.stage.agent_mut(self.id)).expect("the agent leaves only in a step")
    }

    /// The world.
    pub fn world(&self) -> &W {
        &self.world
    }

    /// The world, to change.
    pub fn world_mut(&mut self) -> &mut W {
        &mut self.world
    }

    /// The agent's own board, also after the tree has ended.
    pub fn board(&self) -> &Board {
        &self.board
    }

    /// The stage and the agent's id there, for whatever else a test needs.
    pub fn stage(&mut self) -> (&mut Stage<A, W>, AgentId) {
        (&mut self.stage, self.id)
    }
}

fn prepare<A: Send, W>(
    stage: &mut Stage<A, W>,
    id: AgentId,
    events: &Arc<Mutex<Vec<Event>>>,
) -> (Board, ObserverId) {
    let events = Arc::clone(events);
    let record = Observer::new(move |event| lock(&events).push(event.clone()));
    let observer = stage.add_observer(record.of([id]).nodes_only());
    stage.set_propagate_panics(true);
    (stage.board(id).expect("the agent is on the stage"), observer)
}

impl<A: Send, W> fmt::Debug for Trial<A, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Trial")
            .field("frame", &self.frame())
            .field("running", &self.running())
            .field("outcome", &self.outcome())
            .finish()
    }
}
