//! What the open pages need recorded: their agents, and those that a breakpoint may stop.

use std::collections::{BTreeMap, BTreeSet};

use super::any_stage::AnyStage;
use super::breakpoints::Breakpoints;
use super::lease::Lease;
use crate::AgentId;
use crate::driver::stage::inspecting::{Wishes, record_for_inspector};
use crate::history::Recorder;

const MAX_OPENED: usize = 32;
const OWN_RECORDER_BYTES: usize = 32 << 20;

#[derive(Default)]
pub(super) struct Wanted {
    opened: BTreeMap<AgentId, Lease>,
    pub(super) breakpoints: Breakpoints,
    /// For a stage that has no recorder.
    own_recorder: Option<Recorder>,
    /// The one that has the stories, whoever's it is.
    recorder: Option<Recorder>,
}

impl Wanted {
    pub(super) fn open(&mut self, id: AgentId) {
        self.opened.insert(id, Lease::new());
        if self.opened.len() > MAX_OPENED {
            let others = self.opened.iter().filter(|&(&other, _)| other != id);
            let oldest = others.min_by_key(|&(_, lease)| lease).map(|(&oldest, _)| oldest);
            self.opened.retain(|&id, _| Some(id) != oldest);
        }
    }

    /// Where to read this agent's story. That needs no stage, so it keeps the agent open by itself.
    pub(super) fn recorder_for(&mut self, id: AgentId) -> Option<Recorder> {
        self.opened.entry(id).and_modify(Lease::renew);
        self.recorder.clone()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.opened.is_empty() && self.breakpoints.all().is_empty()
    }

    /// Says whether the stage is to be told.
    pub(super) fn expire(&mut self) -> bool {
        let closed = self.opened.extract_if(.., |_, lease| lease.is_over()).count();
        let has_changed = self.breakpoints.expire() || closed > 0;
        self.release_if_empty();
        has_changed
    }

    /// Tells the stage. Every request does, since the game may have changed its recorder, or an
    /// engine its stage.
    pub(super) fn apply<A: Send + 'static, W: 'static>(&mut self, stage: &mut dyn AnyStage<A, W>) {
        let breaking = self.breakpoints.all().iter().map(|it| it.target.agent);
        let agents: Option<BTreeSet<_>> =
            breaking.chain(self.opened.keys().copied().map(Some)).collect();
        let wishes = Wishes {
            recorder: self.own_recorder.get_or_insert_with(|| Recorder::new(OWN_RECORDER_BYTES)),
            agents: agents.as_ref(),
            break_test: self.breakpoints.arm(),
        };
        self.recorder = record_for_inspector(stage.stages_mut(), &wishes);
        self.release_if_empty();
    }

    fn release_if_empty(&mut self) {
        if self.is_empty() {
            (self.own_recorder, self.recorder) = (None, None);
        }
    }
}
