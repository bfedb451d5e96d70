//! Restoring as a new stage, shards or run.

use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::Restore;
use super::import::{keep_origin, watch_again};
use crate::driver::stage::border::BorderState;
use crate::driver::stage::known_boards::BoardSource;
use crate::driver::stage::requests::Place;
use crate::engine::context::tick::Tick;
use crate::snapshot::record::Header;
use crate::{AgentId, RestoreError, Run, ShardedStage, Stage, WorldView};

impl<A: DeserializeOwned + Send + 'static, W: 'static> Restore<'_, A, W> {
    /// Makes a stage. From a whole stage's snapshot it has the same ids, clock, seed and order of
    /// polling. Chosen agents are [imported](Self::add_to) into an empty one.
    pub fn into_stage(self) -> Result<Stage<A, W>, RestoreError> {
        let contents = &self.snapshot.0;
        match contents.slots.shards() {
            shards @ 2.. if contents.header.is_whole => Err(RestoreError::NotOneShard(shards)),
            _ => self.into_shards().map(|mut shards| shards.swap_remove(0)),
        }
    }

    fn into_shards(mut self) -> Result<Vec<Stage<A, W>>, RestoreError> {
        let (header, slots) = (&self.header(), &self.snapshot.0.slots);
        let empty = |_| {
            let mut stage = Stage::new();
            stage.frames = header.frames;
            stage.tick = Tick { frame: stage.frames.wrapping_sub(1), ..tick_of(header) };
            stage
        };
        if !header.is_whole {
            let mut stage = empty(0);
            // The old stage lives on, and must not give out the same births.
            stage.tick.origin = Tick::default().origin;
            return self.add_to(&mut stage).map(|_| vec![stage]);
        }
        let mut shards: Vec<_> = (0..slots.shards()).map(empty).collect();
        for (id, body) in slots.iter() {
            shards[id.shard()].push_slot(id.generation, body.is_empty());
        }
        let (count, mut watchers) = (shards.len(), Vec::new());
        for (number, shard) in shards.iter_mut().enumerate() {
            shard.requests.place = Place { number, count };
        }
        // Which of the slots' former agents went to other zones is not saved, so it is all of them.
        if count > 1 && self.snapshot.0.crossings.series != 0 {
            let former = |(id, _): (AgentId, _)| Some((id.first_in_slot(), id.previous_in_slot()?));
            let gone = Arc::new(self.snapshot.0.slots.iter().filter_map(former).collect());
            shards.iter_mut().for_each(|shard| shard.requests.sent_away = Arc::clone(&gone));
        }
        let rest = self.revive(self.given_boards()?, |revived| {
            let shard = &mut shards[revived.id.shard()];
            watchers.extend(revived.agent.state.in_exits(|_| revived.id));
            revived.place(shard);
        })?;
        for (id, family) in rest.left_out {
            shards[id.shard()].leave_out(id, family);
        }
        let is_there = |id: &AgentId| shards.get(id.shard()).is_some_and(|it| it.get(*id).is_ok());
        for watcher in watchers {
            let shard = &shards[watcher.shard()];
            if let Ok(watcher) = shard.get(watcher) {
                watch_again(&watcher.agent, shard, |id| Some(id).filter(is_there));
            }
        }
        for shard in &mut shards {
            rest.boards.iter().for_each(|it| shard.boards.note_restored(it, BoardSource::Restore));
        }
        self.boards.iter().for_each(|board| shards[0].boards.admit(board));
        shards[0].boards.kept.extend(rest.kept.into_iter().map(|it| (it.name().to_owned(), it)));
        self.overwrite_boards();
        // Those who are on their way out of the original are not the copy's to send.
        if self.copy.is_none() {
            shards[0].border = BorderState::restored(self.snapshot.0.crossings.clone());
        }
        Ok(shards)
    }

    /// Carries on with the snapshot's only agent, as a future. If it was paused, it is no longer.
    pub fn into_run(mut self, world: W) -> Result<Run<A, W>, RestoreError> {
        let (header, count) = (self.header(), self.snapshot.ids().count());
        let mut only = None;
        if count == 1 {
            self.unreadable = None;
            self.revive(self.given_boards()?, |revived| only = Some(revived))?;
        }
        let mut only = only.ok_or(RestoreError::NotOneAgent(count))?;
        if only.id != AgentId::SOLE {
            keep_origin(&mut only.agent, only.id, &header, header.now);
            only.agent.state.in_family(|family| family.keep_only(|_| None));
            only.id = AgentId::SOLE;
        }
        // Nothing could end the pause of a run.
        only.agent.resume_clock(header.now);
        self.overwrite_boards();
        let mut tick = tick_of(&header);
        only.announce(&mut tick);
        Ok(Run::new(only.agent, only.data, world, tick))
    }

    pub(super) fn overwrite_boards(&self) {
        let given = self.given_boards().unwrap_or_default();
        for (name, saved) in &self.snapshot.0.boards {
            if let Some(board) = given.get(name) {
                board.replace_saved(&saved.own);
            }
        }
    }
}

impl<A, W, C> Restore<'_, A, WorldView<W, C>>
where
    A: DeserializeOwned + Send + 'static,
    W: Send + Sync + 'static,
    C: Send + 'static,
{
    /// Like [`into_stage`](Self::into_stage), with as many shards as the snapshot has. A plain
    /// stage, or chosen agents, make one shard.
    pub fn into_sharded_stage(self) -> Result<ShardedStage<A, W, C>, RestoreError> {
        self.into_shards().map(ShardedStage::of)
    }
}

fn tick_of(header: &Header) -> Tick {
    let Header { frames, now, grace, seed, origin, mark, epoch, .. } = *header;
    let mut tick = Tick { frame: frames, now, grace, seed, origin, mark, epoch, ..Tick::default() };
    // Its last host may have played on, and this one may spawn before it has an epoch of its own.
    if epoch != 0 {
        tick.lifelong_ids.begin_term();
    }
    tick
}
