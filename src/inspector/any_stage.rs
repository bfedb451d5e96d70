//! What the inspector needs of a stage, whether or not it is in shards.

use crate::observe::{Census, Figures};
use crate::{AgentId, ShardedStage, Stage, WorldView};

pub(super) trait AnyStage<A: 'static, W: 'static> {
    /// The stage to ask about this agent.
    fn stage_of(&mut self, id: AgentId) -> &mut Stage<A, W>;

    /// The shards, or the one stage.
    fn stages(&self) -> &[Stage<A, W>];

    fn stages_mut(&mut self) -> &mut [Stage<A, W>];

    fn frames(&self) -> u64;

    fn figures(&self) -> Figures;

    fn advance_census(&self, census: &mut Census, limit: usize);

    /// What the game or its engine calls the agent.
    fn label(&self, id: AgentId) -> Option<String> {
        self.stages().iter().find_map(|stage| stage.label(id))
    }

    /// If the engine has names of its own, the agent that this text names, or the lack of one.
    fn search(&self, _: &str) -> Option<Option<AgentId>> {
        None
    }
}

impl<A: Send, W> AnyStage<A, W> for Stage<A, W> {
    fn stage_of(&mut self, _: AgentId) -> &mut Self {
        self
    }

    fn stages(&self) -> &[Self] {
        std::slice::from_ref(self)
    }

    fn stages_mut(&mut self) -> &mut [Self] {
        std::slice::from_mut(self)
    }

    fn frames(&self) -> u64 {
        self.frames()
    }

    fn figures(&self) -> Figures {
        self.figures()
    }

    fn advance_census(&self, census: &mut Census, limit: usize) {
        self.advance_census(census, limit);
    }
}

impl<A: Send, W: Send + Sync, C: Send> AnyStage<A, WorldView<W, C>> for ShardedStage<A, W, C> {
    fn stage_of(&mut self, id: AgentId) -> &mut Stage<A, WorldView<W, C>> {
        self.shard_of_mut(id)
    }

    fn stages(&self) -> &[Stage<A, WorldView<W, C>>] {
        self.shards()
    }

    fn stages_mut(&mut self) -> &mut [Stage<A, WorldView<W, C>>] {
        self.shards_mut()
    }

    fn frames(&self) -> u64 {
        self.frames()
    }

    fn figures(&self) -> Figures {
        self.figures()
    }

    fn advance_census(&self, census: &mut Census, limit: usize) {
        self.advance_census(census, limit);
    }
}
