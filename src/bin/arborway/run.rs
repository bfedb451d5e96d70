//! `arborway run`.

use std::io::Write;
use std::path::PathBuf;
use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use arborway::observe::Observer;
use arborway::xml::SUBTREE_KEY_MARK;
use arborway::{AgentId, Board, Event, Snapshot, Stage, Tree};

use crate::failure::{Failure, complain};
use crate::flags::{Leaf, Set};
use crate::load::LoadFlags;
use crate::trace::{Trace, printable};

#[derive(clap::Args)]
#[command(after_help = "Frames count from 0, and each flag acts just before its frame's tick.")]
pub(crate) struct RunFlags {
    /// The file of the tree
    file: PathBuf,
    /// The tree to run, if not the file's main one
    #[arg(long, value_name = "ID")]
    tree: Option<String>,
    /// The most frames to run
    #[arg(long, value_name = "N", default_value_t = 1000)]
    frames: u64,
    /// The length of a frame, such as 10ms or 1s
    #[arg(long, value_name = "LENGTH", default_value = "10ms", value_parser = humantime::parse_duration)]
    dt: Duration,
    /// Seeds the random nodes
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Declares a stand-in. Go=success@5+2 ends five frames after it starts, and takes two to stop
    /// if asked. The outcome is success, failure or running (never ends)
    #[arg(long, value_name = Leaf::SHAPE)]
    leaf: Vec<Leaf>,
    /// Writes a key. The value is JSON, or else text
    #[arg(long, value_name = Set::SHAPE)]
    set: Vec<Set>,
    /// Asks the agent to stop
    #[arg(long, value_name = "FRAME")]
    request_stop: Vec<u64>,
    /// Drops the agent's tree
    #[arg(long, value_name = "FRAME")]
    force_stop: Vec<u64>,
    /// Moves the agent to bytes, and into a new stage
    #[arg(long, value_name = "FRAME")]
    migrate: Vec<u64>,
    /// Writes a snapshot of the stage after the last frame
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Prints a line of JSON for each event
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    loading: LoadFlags,
}

/// A stage with one agent, whose events are sent on.
struct Simulation {
    stage: Stage<()>,
    agent: AgentId,
    /// Held here, since it is wanted after the agent has left.
    board: Board,
}

impl Simulation {
    fn new(mut stage: Stage<()>, agent: AgentId, events: Sender<Event>) -> Self {
        stage.add_observer(
            Observer::new(move |event| drop(events.send(event.clone()))).nodes_only(),
        );
        Self { board: stage.board(agent).expect("the agent has not run yet"), stage, agent }
    }

    fn migrate(mut self, tree: &Tree<()>, events: Sender<Event>) -> Result<Self, Failure> {
        let bytes = self.stage.snapshot()?.to_bytes();
        self.stage.add_observer(Observer::new(|_| {}).nodes_only());
        self.stage.suspend_all();
        self.stage.flush(&mut ());
        let snapshot = Snapshot::from_bytes(&bytes).expect("it was just encoded");
        Ok(Self::new(Stage::restore(&snapshot, [tree])?, self.agent, events))
    }

    fn root_board(&self) -> serde_json::Value {
        let keys = self.board.keys().into_iter().filter(|key| !key.starts_with(SUBTREE_KEY_MARK));
        keys.filter_map(|key| self.board.get_json(&key).map(|value| (key, value))).collect()
    }
}

impl RunFlags {
    pub(crate) fn execute(&self, out: &mut impl Write) -> Result<(), Failure> {
        let tree = self.load()?;
        let (events, inbox) = mpsc::channel();
        let mut stage = Stage::with_seed(self.seed);
        let agent = stage.spawn(&tree, ());
        let mut simulation = Simulation::new(stage, agent, events.clone());
        let mut trace = Trace { out, is_json: self.json };

        let (mut exit, mut last) = (None, 0);
        for frame in 0..self.frames {
            if self.migrate.contains(&frame) {
                simulation = simulation.migrate(&tree, events.clone())?;
                trace.migrate(frame)?;
            }
            self.act(frame, &mut simulation)?;
            simulation.stage.tick(&mut (), self.dt);
            inbox
                .try_iter()
                .filter(|event| !event.silent)
                .try_for_each(|event| trace.event(&event))?;
            (exit, last) = (simulation.stage.drain_exits().next().map(|(_, exit)| exit), frame);
            if exit.is_some() {
                break;
            }
        }
        if let Some(error) = exit.as_ref().and_then(|exit| exit.error.as_ref()) {
            complain(format_args!(
                "the agent ended with an error: {}",
                printable(&error.to_string())
            ));
        }
        if let Some(file) = &self.save {
            let bytes = simulation.stage.snapshot()?.to_bytes();
            std::fs::write(file, bytes).map_err(|error| Failure::File(file.clone(), error))?;
        }
        Ok(trace.exit(last, exit.map(|exit| exit.outcome), &simulation.root_board())?)
    }

    fn load(&self) -> Result<Tree<()>, Failure> {
        let mut registry = self.loading.registry()?;
        for leaf in &self.leaf {
            let node = leaf.node.clone();
            registry = registry.leaf(&leaf.type_name, move |ports| {
                ports.allow_any();
                node.clone()
            });
        }
        Ok(self.loading.load(registry, &self.file, self.tree.as_deref())?)
    }

    fn act(&self, frame: u64, simulation: &mut Simulation) -> Result<(), Failure> {
        for Set { key, value, .. } in self.set.iter().filter(|set| set.frame == frame) {
            // The flag says what the key holds from now on, whatever type a node gave it.
            if simulation.board.set_json(key, value).is_err() {
                simulation.board.unset(key);
                simulation.board.set_json(key, value)?;
            }
        }
        if self.request_stop.contains(&frame) {
            simulation.stage.request_stop_all();
        }
        if self.force_stop.contains(&frame) {
            simulation.stage.force_stop_all();
        }
        Ok(())
    }
}
