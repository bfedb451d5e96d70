//! Life on a stage.

mod by_hand;
mod family;
mod handle;
mod intervals;
mod mirroring;
mod redirecting;

use arborway::prelude::*;
use arborway::testing::FRAME;

use crate::scene::Log;

/// A stage with one agent on it, and a log of everyone's leaves.
struct Server {
    stage: Stage<u32>,
    id: AgentId,
    log: Log,
}

impl Server {
    fn new(root: impl Behavior<u32>) -> Self {
        let mut server = Self::unobserved(root);
        server.stage.add_observer(server.log.observer());
        server
    }

    /// Its log stays empty, and its nodes take their faster path.
    fn unobserved(root: impl Behavior<u32>) -> Self {
        let (mut stage, log) = (Stage::new(), Log::default());
        let id = stage.spawn(&Tree::new("npc", root), 0);
        Self { stage, id, log }
    }

    /// Ticks until `frame` is the next.
    fn up_to(&mut self, frame: u64) -> &mut Stage<u32> {
        while self.stage.frames() < frame {
            self.stage.tick(&mut (), FRAME);
        }
        &mut self.stage
    }

    /// Runs to frame 20, and checks what the leaves did.
    #[track_caller]
    fn expect(&mut self, line: &str) {
        self.up_to(20);
        assert_eq!(self.log.line(), line);
    }

    fn exits(&mut self) -> Vec<(u32, Outcome)> {
        self.stage.drain_exits().map(|(_, exit)| (exit.agent, exit.outcome)).collect()
    }
}
