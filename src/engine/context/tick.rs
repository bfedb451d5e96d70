//! A frame, as all its agents see it.

use std::cell::{Cell, RefCell};
use std::error::Error;

use tokio::sync::{oneshot, watch};

use crate::AgentId;
use crate::base::time::{Nanos, Time};
use crate::engine::observe::observers::Observers;
use crate::model::lifelong_ids::LifelongIds;
use crate::model::names::Zone;
use crate::model::noted_agents::NotedAgents;
use crate::recording::tape::Tape;

/// A stage's border, as its leaves know it.
pub(crate) struct OpenBorder {
    pub(crate) zone: Zone,
    pub(crate) wanted: RefCell<Vec<Crossing>>,
}

/// Who wants to go where, and how to tell it that it cannot.
pub(crate) type Crossing = (AgentId, Zone, oneshot::Sender<Box<dyn Error + Send + Sync>>);

/// What is the same for all agents that are polled together.
pub(crate) struct Tick {
    /// The current frame, from 0.
    pub(crate) frame: u64,
    pub(crate) now: Time,
    pub(crate) dt: Nanos,
    pub(crate) grace: Nanos,
    pub(crate) seed: u64,
    /// See [`Birth::origin`](crate::model::agent_id::Birth::origin).
    pub(crate) origin: u64,
    pub(crate) lifelong_ids: LifelongIds,
    /// Counts the times that agents may have been polled. A snapshot holds all up to its mark.
    pub(crate) mark: u64,
    pub(crate) epoch: u64,
    /// The mark of the last durable snapshot, if anyone is keeping them.
    pub(crate) durable: Option<watch::Receiver<u64>>,
    /// Out of line, since every awaited tree has a tick and few have observers.
    pub(crate) observers: Box<Observers>,
    /// Whether any of them wants every agent, rather than chosen ones.
    pub(crate) observes_all: bool,
    /// Set while the stage has a recorder.
    pub(crate) tape: Option<Box<Tape>>,
    /// Set while the stage has one.
    pub(crate) border: Option<Box<OpenBorder>>,
    pub(crate) cue_changes: NotedAgents,
    pub(crate) preemptions: Cell<u64>,
    pub(crate) expired_graces: Cell<u64>,
    pub(crate) passes_panics_on: bool,
}

impl Default for Tick {
    fn default() -> Self {
        Self {
            frame: 0,
            now: Time::ZERO,
            dt: Nanos::ZERO,
            grace: Nanos(5_000_000_000),
            seed: 0,
            origin: crate::base::random::fresh(),
            lifelong_ids: LifelongIds::default(),
            mark: 0,
            epoch: 0,
            durable: None,
            observers: Box::default(),
            observes_all: false,
            tape: None,
            border: None,
            cue_changes: NotedAgents::default(),
            preemptions: Cell::new(0),
            expired_graces: Cell::new(0),
            passes_panics_on: false,
        }
    }
}
