//! The recorder: what a story says, what the budget keeps, and the file.

mod budget;
mod file;
mod keys;
mod moves;
mod nodes;

use arborway::history::{Recorder, Story};
use arborway::prelude::*;

use crate::support::FRAME;

/// A recorded stage with one agent, whose data is a number.
struct Game {
    stage: Stage<u32>,
    recorder: Recorder,
    id: AgentId,
}

impl Game {
    fn new(root: impl Behavior<u32>) -> Self {
        Self::of(&Tree::new("npc", root), Recorder::new(1 << 20))
    }

    fn of(tree: &Tree<u32>, recorder: Recorder) -> Self {
        let mut stage = Stage::new();
        stage.set_recorder(recorder.clone());
        Self { id: stage.spawn(tree, 0), stage, recorder }
    }

    fn tick(&mut self, frames: u32) -> &mut Self {
        (0..frames).for_each(|_| self.stage.tick(&mut (), FRAME));
        self
    }

    fn set(&mut self, data: u32) -> &mut Self {
        *self.stage.agent_mut(self.id).unwrap() = data;
        self
    }

    fn story(&self) -> Story {
        self.recorder.story(self.id).unwrap()
    }

    /// The story from frame `first` on.
    #[track_caller]
    fn assert_told(&self, first: u64, expected: &[&str]) {
        assert_eq!(told(&self.story(), first), expected);
    }
}

/// The notable entries from frame `first` on, each after its frame.
fn told(story: &Story, first: u64) -> Vec<String> {
    let shown = story.entries.iter().filter(|entry| entry.is_notable && entry.frame >= first);
    shown.map(|entry| format!("{} {entry}", entry.frame)).collect()
}

fn stays(name: &'static str) -> Boxed<u32> {
    idle().named(name).boxed()
}

fn over(name: &'static str, limit: u32) -> Boxed<u32> {
    condition(name, move |data: &u32, _| *data > limit).boxed()
}
