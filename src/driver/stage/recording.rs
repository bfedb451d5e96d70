//! Recording a stage.

use std::collections::HashSet;

use super::Stage;
use crate::AgentId;
use crate::recording::recorder::Recorder;
use crate::recording::step::{Beginning, Step};
use crate::recording::tape::Tape;

/// # Recording
impl<A: Send + 'static, W: 'static> Stage<A, W> {
    /// Has `recorder` keep what every agent does, or with `None` stops that. Giving the same one again
    /// does nothing.
    ///
    /// A snapshot does not hold it. Give it to a restored stage before that ticks, and the agents'
    /// stories go on. A recorder records one stage at a time, so each zone needs its own.
    pub fn set_recorder(&mut self, recorder: impl Into<Option<Recorder>>) {
        set_recorder(std::slice::from_mut(self), recorder.into());
    }

    /// The recorder that it was [given](Self::set_recorder).
    pub fn recorder(&self) -> Option<&Recorder> {
        let tape = self.tick.tape.as_ref().filter(|tape| !tape.is_private && tape.link.is_live());
        tape.map(|tape| &tape.recorder)
    }

    /// Ends a tick or a flush.
    pub(super) fn finish_recording(&mut self) {
        let Some(tape) = &self.tick.tape else { return };
        tape.file();
        let (is_live, breaks) = (tape.link.is_live(), tape.breaks.take());
        breaks.into_iter().for_each(|id| _ = self.pause(id));
        if !is_live {
            self.tick.tape = None;
            if !self.is_empty() {
                tracing::warn!(target: "arborway", "this stage is no longer recorded, since its recorder was given to another");
            }
        }
    }
}

impl<A: 'static, W: 'static> Stage<A, W> {
    /// The agent has just been placed.
    #[cold]
    pub(super) fn record_newcomer(&self, id: AgentId) {
        let is_restored = self.tick.observers.arrivals.last() == Some(&id);
        self.begin_recording(
            id,
            if is_restored { Beginning::Restored } else { Beginning::Spawned },
        );
    }

    pub(super) fn begin_recording(&self, id: AgentId, beginning: Beginning) {
        if let (Some(tape), Ok(it)) = (self.tick.tape_of(id), self.get(id)) {
            it.agent.begin_recording(id, &self.tick, beginning);
            self.record_label(id);
            // What the game does next goes straight to the store, and must come after this.
            tape.file();
        }
    }

    /// Adds a step with no nodes, between turns.
    pub(in crate::driver) fn record_plainly(&self, id: AgentId, step: &Step<'_>) {
        if let Some(tape) = self.tick.tape_of(id) {
            tape.add_plain(id, step);
            tape.file();
        }
    }

    /// The agent's board may have another parent.
    pub(super) fn record_boards(&self, id: AgentId) {
        if let (Some(tape), Ok(it)) = (self.tick.tape_of(id), self.get(id)) {
            self.tick.record_shared_board(id, it.agent.state.shared_board().as_ref());
            tape.file();
        }
    }

    fn begin_recording_all(&self) {
        let restored: HashSet<_> = self.tick.observers.arrivals.iter().collect();
        for (id, _) in self.iter() {
            let is_restored = restored.contains(&id);
            self.begin_recording(
                id,
                if is_restored { Beginning::Restored } else { Beginning::Found },
            );
        }
    }
}

pub(in crate::driver) fn set_recorder<A: Send, W>(
    shards: &mut [Stage<A, W>],
    recorder: Option<Recorder>,
) {
    let is_set = |shard: &Stage<A, W>| match (shard.recorder(), &recorder) {
        (Some(old), Some(new)) => old.is(new),
        (old, new) => old.is_none() && new.is_none(),
    };
    if shards.iter().all(is_set) {
        let tapes = shards.iter_mut().filter_map(|shard| shard.tick.tape.as_mut());
        return tapes
            .zip(recorder.iter().cycle())
            .for_each(|(tape, new)| tape.recorder.save_as(new));
    }
    let was_taken = |tape: &Tape| {
        !tape.link.is_live() && recorder.as_ref().is_some_and(|it| it.is(&tape.recorder))
    };
    if shards[0].tick.tape.as_deref().is_some_and(was_taken) {
        tracing::warn!(target: "arborway", "two stages take one recorder from each other; give each its own");
    }
    let old: Vec<_> = shards.iter_mut().map(|shard| shard.tick.tape.take()).collect();
    old.into_iter().flatten().for_each(|tape| tape.end());
    let Some(recorder) = recorder else { return };
    let new_tape = Tape::for_stage(&recorder, shards[0].frames, shards[0].now());
    for shard in shards {
        shard.tick.tape = Some(Box::new(new_tape()));
        shard.begin_recording_all();
    }
}
