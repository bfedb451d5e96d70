//! A stage or a sharded stage, as a host plays and saves it.

use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use super::saving::copy::AgentsCopy;
use super::stage::saving::{Findings, copy_whole};
use crate::{AgentId, Exit, ShardedStage, SnapshotError, Stage, Tree, WorldView};

/// An agent's `Drop` guards can spoil or spawn others, so ending agents need not come to an end.
const MAX_ROUNDS: u32 = 8;

/// If more than this many and more than half cannot be saved, the fault is in their type or in
/// something that they share. Ending them would put an empty zone over the last good checkpoint.
const FEW: usize = 8;

/// What a [`Game`](crate::migration::Game) can play: a [`Stage`] or a [`ShardedStage`], with agents
/// of type `A` in a world of type `W`.
pub trait Playable<A, W>: Shards<A, Self::World, Self::View> + fmt::Debug {
    /// The world as a tick takes it: `W`, or `Arc<W>` for a sharded stage.
    type World: Borrow<W>;
    /// The world as the trees see it: `W`, or a [`WorldView`] for a sharded stage.
    type View: 'static;
}

impl<A: Send + 'static, W: 'static> Playable<A, W> for Stage<A, W> {
    type World = W;
    type View = W;
}

impl<A: Send + 'static, W: Send + Sync + 'static, C: Send + 'static> Playable<A, W>
    for ShardedStage<A, W, C>
{
    type World = Arc<W>;
    type View = WorldView<W, C>;
}

/// What copying a stage for a host came to.
pub(crate) struct Salvage<A, W> {
    pub(crate) copied: Result<(), SnapshotError>,
    /// Why each of the agents that were ended could not be saved.
    pub(crate) ended: Vec<SnapshotError>,
    /// Two trees that a restore cannot tell apart by their name.
    pub(crate) name_clash: Option<SnapshotError>,
    /// The trees that agents live by, one of each name.
    pub(crate) trees: Vec<Tree<A, W>>,
}

/// One stage or several, which tick together.
pub(crate) trait Shards<A, World, View: 'static> {
    fn stages(&self) -> &[Stage<A, View>];

    fn stages_mut(&mut self) -> &mut [Stage<A, View>];

    /// Carries out what the stages have been told, without a frame.
    fn settle(&mut self, world: &mut World);

    /// Ends these agents at once, between ticks, and advances nobody else.
    fn end(&mut self, agents: &[(AgentId, SnapshotError)], world: &mut World);

    /// Suspends these agents at once, between ticks, and advances nobody else.
    fn suspend_now(&mut self, agents: &[AgentId], world: &mut World);

    /// The exits that the game has yet to take.
    fn exits_mut(&mut self) -> &mut Vec<(AgentId, Exit<A>)>;

    /// Copies the agents, but first ends those that cannot be saved.
    fn salvage(&mut self, world: &mut World, copy: &mut AgentsCopy<A>) -> Salvage<A, View>
    where
        A: Serialize + Send + 'static,
    {
        let (mut ended, mut rounds) = (Vec::new(), 0);
        loop {
            let mut findings = Findings::default();
            let copied = copy_whole(self.stages(), copy, Some(&mut findings));
            let Findings { unsaveable, name_clash, trees, .. } = findings;
            rounds += 1;
            let agents: usize = self.stages().iter().map(Stage::len).sum();
            if unsaveable.is_empty()
                || unsaveable.len() > FEW.max(agents / 2)
                || rounds == MAX_ROUNDS
            {
                let copied = unsaveable.first().map_or(copied, |(_, error)| Err(error.clone()));
                let trees = trees.into_values().map(Tree::from_definition).collect();
                return Salvage { copied, ended, name_clash, trees };
            }
            // Their owners and those that they own hear of it, so all are copied again.
            self.end(&unsaveable, world);
            ended.extend(unsaveable.into_iter().map(|(_, error)| error));
        }
    }
}

impl<A: Send + 'static, W: 'static> Shards<A, W, W> for Stage<A, W> {
    fn stages(&self) -> &[Self] {
        std::slice::from_ref(self)
    }

    fn stages_mut(&mut self) -> &mut [Self] {
        std::slice::from_mut(self)
    }

    fn settle(&mut self, world: &mut W) {
        self.flush(world);
    }

    fn end(&mut self, agents: &[(AgentId, SnapshotError)], world: &mut W) {
        self.end_unsaveable(agents, world);
    }

    fn suspend_now(&mut self, agents: &[AgentId], world: &mut W) {
        Stage::suspend_now(self, agents, world);
    }

    fn exits_mut(&mut self) -> &mut Vec<(AgentId, Exit<A>)> {
        &mut self.exits
    }
}

impl<A: Send + 'static, W: Send + Sync + 'static, C: Send + 'static>
    Shards<A, Arc<W>, WorldView<W, C>> for ShardedStage<A, W, C>
{
    fn stages(&self) -> &[Stage<A, WorldView<W, C>>] {
        self.assert_in_place();
        self.shards()
    }

    fn stages_mut(&mut self) -> &mut [Stage<A, WorldView<W, C>>] {
        self.shards_mut()
    }

    /// It is for a host that has lost its zone, so the commands are nobody's to apply.
    fn settle(&mut self, world: &mut Arc<W>) {
        self.flush(world);
    }

    /// Commands that their `Drop` guards push come with the next tick's.
    fn end(&mut self, agents: &[(AgentId, SnapshotError)], world: &mut Arc<W>) {
        self.step_shards(world, |shard, view| shard.end_unsaveable(agents, view));
        self.merge();
    }

    fn suspend_now(&mut self, agents: &[AgentId], world: &mut Arc<W>) {
        self.step_shards(world, |shard, view| shard.suspend_now(agents, view));
        self.merge();
    }

    fn exits_mut(&mut self) -> &mut Vec<(AgentId, Exit<A>)> {
        &mut self.exits
    }
}
