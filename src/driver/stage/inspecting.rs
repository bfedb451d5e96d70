//! What the inspector needs recorded, whether or not the game records the stage.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Stage;
use crate::AgentId;
use crate::model::outline::Outline;
use crate::recording::recorder::Recorder;
use crate::recording::step::Beginning;
use crate::recording::tape::{BreakTest, Tape};

/// What the open pages want.
pub(crate) struct Wishes<'a> {
    /// For a stage that has no recorder of its own.
    pub(crate) recorder: &'a Recorder,
    /// `None` is everyone. An agent that is recorded stays so until nobody is wanted.
    pub(crate) agents: Option<&'a BTreeSet<AgentId>>,
    /// It is asked only of agents that are recorded, in mid-tick.
    pub(crate) break_test: Option<BreakTest>,
}

/// Has the shards of a stage record what is wished for, and gives the recorder that has it. It is
/// quick if they do already.
pub(crate) fn record_for_inspector<A: Send, W>(
    shards: &mut [Stage<A, W>],
    wishes: &Wishes<'_>,
) -> Option<Recorder> {
    let is_live =
        |shard: &Stage<A, W>| shard.tick.tape.as_ref().is_some_and(|it| it.link.is_live());
    if wishes.agents.is_some_and(BTreeSet::is_empty) {
        let private = shards.iter_mut().filter_map(|it| it.tick.tape.take_if(|it| it.is_private));
        private.collect::<Vec<_>>().into_iter().for_each(|tape| tape.end());
    } else if !shards.iter().all(is_live) {
        let new_tape = Tape::for_stage(wishes.recorder, shards[0].frames, shards[0].now());
        for shard in shards.iter_mut().filter(|shard| !is_live(shard)) {
            let tape = shard.tick.tape.insert(Box::new(new_tape()));
            (tape.is_private, tape.chosen) = (true, Some(BTreeSet::new()));
        }
    }
    shards.iter_mut().for_each(|shard| shard.grant(wishes));
    shards[0].tick.tape.as_ref().map(|tape| tape.recorder.clone())
}

impl<A: 'static, W: 'static> Stage<A, W> {
    /// For each slot from `first` on: its agent if it has one, whether that is paused, and its tree.
    pub(crate) fn glance_from(
        &self,
        first: usize,
    ) -> impl Iterator<Item = Option<(AgentId, bool, &Arc<Outline>)>> {
        self.slots.iter().enumerate().skip(first).map(|(index, slot)| {
            let agent = &slot.occupant()?.agent;
            Some((slot.id(index), agent.clock().is_paused(), agent.tree().outline()))
        })
    }

    fn grant(&mut self, wishes: &Wishes<'_>) {
        let Some(tape) = &mut self.tick.tape else { return };
        tape.break_test.clone_from(&wishes.break_test);
        let Some(chosen) = tape.chosen.take() else { return };
        tape.chosen = wishes.agents.map(|wanted| wanted | &chosen);
        let wanted: Vec<_> = match wishes.agents {
            Some(wanted) => wanted.iter().copied().collect(),
            None => self.iter().map(|(id, _)| id).collect(),
        };
        for id in wanted.into_iter().filter(|id| !chosen.contains(id)) {
            let is_restored = self.tick.observers.arrivals.binary_search(&id).is_ok();
            self.begin_recording(
                id,
                if is_restored { Beginning::Restored } else { Beginning::Found },
            );
        }
    }
}
