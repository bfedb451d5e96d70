//! Ticking the shards side by side, and merging what they did.

use std::mem;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::{Shard, ShardedStage, WorldView};
use crate::base::lock;
use crate::engine::context::host::Outgoing;

impl<A: Send + 'static, W: Send + Sync + 'static, C: Send + 'static> ShardedStage<A, W, C> {
    /// [Ticks](crate::Stage::tick) every shard, merges what they did, and gives their commands:
    /// the first shard's in the order that they were pushed, then the second's, and so on.
    ///
    /// It keeps no clone of `world`, so [`Arc::get_mut`] works between ticks. It blocks the calling
    /// thread, which ticks shards too, and the other threads enter the caller's tokio runtime.
    ///
    /// # Panics
    ///
    /// If shards have been swapped or replaced. If one
    /// [propagates a panic](crate::Stage::set_propagate_panics), the others finish and all are
    /// merged first; the commands then come with the next tick's.
    pub fn tick(&mut self, world: &Arc<W>, dt: Duration) -> Vec<C> {
        self.serve_handles();
        let began = Instant::now();
        self.step_shards(world, |shard, view| shard.tick(view, dt));
        self.merge();
        self.figures
            .note_tick(self.shards.iter().map(|it| it.figures.polls).sum(), began.elapsed());
        self.finish()
    }

    /// Like [`tick`](Self::tick), but [flushes](crate::Stage::flush) every shard.
    pub fn flush(&mut self, world: &Arc<W>) -> Vec<C> {
        self.serve_handles();
        self.step_shards(world, Shard::flush);
        self.merge();
        self.finish()
    }

    pub(in crate::driver) fn step_shards(
        &mut self,
        world: &Arc<W>,
        step: impl Fn(&mut Shard<A, W, C>, &mut WorldView<W, C>) + Sync,
    ) {
        self.assert_in_place();
        let round = &self.round;
        round.begin();
        let waiting = Mutex::new(self.shards.iter_mut().zip(&mut self.outputs).enumerate());
        let next = || lock(&waiting).next();
        self.workers.work(|| {
            // A leaf that waits inside rayon may be handed this job. A later shard that it took
            // could wait for the leaf's own for ever.
            if round.is_on_this_thread() {
                return;
            }
            while let Some((number, (shard, output))) = next() {
                let mut view = WorldView::with_commands(world, mem::take(&mut output.commands));
                output.panic =
                    round.tick_shard(number, &mut output.deferred, || step(shard, &mut view)).err();
                output.commands = view.into_commands();
            }
        });
    }

    pub(in crate::driver) fn merge(&mut self) {
        for output in &mut self.outputs {
            output.deferred.drain(..).for_each(|change| change());
        }
        let mut watched = Vec::new();
        for sender in 0..self.shards.len() {
            for (to, outgoing) in self.shards[sender].requests.outbox.take() {
                let shard = self.shard_of_mut(to);
                match outgoing {
                    Outgoing::Call(call) => shard.carry_out(call),
                    Outgoing::Message(deliver) => {
                        if let Some(mailbox) = shard.mailbox(to) {
                            deliver(&mailbox);
                        }
                    }
                    Outgoing::WatchExit(reply) => {
                        self.exit_watchers.add(to, reply);
                        watched.push(to);
                    }
                }
            }
        }
        for (id, exit) in self.shards.iter_mut().flat_map(Shard::drain_exits) {
            self.exit_watchers.tell(id, Some(exit.outcome));
            self.exits.push((id, exit));
        }
        for id in watched {
            if self.agent(id).is_none() {
                self.exit_watchers.tell(id, None);
            }
        }
        self.relay_events();
    }

    /// Passes on the first shard's panic, or else gathers the commands.
    fn finish(&mut self) -> Vec<C> {
        let panics = self.outputs.iter_mut().filter_map(|output| output.panic.take());
        if let Some(panic) = panics.reduce(|first, _| first) {
            panic.resume();
        }
        let mut commands =
            Vec::with_capacity(self.outputs.iter().map(|it| it.commands.len()).sum());
        self.outputs.iter_mut().for_each(|output| commands.append(&mut output.commands));
        commands
    }
}
