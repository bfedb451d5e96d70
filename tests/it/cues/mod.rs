//! What agents show to clients.

mod built;
mod moves;
mod own;
mod property;

use std::time::Duration;

use arborway::Cue;
use arborway::prelude::*;
use arborway::testing::FRAME;
use serde::{Deserialize, Serialize};

use self::Pose::*;
use crate::saving::kit::{moved, tick};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Pose {
    Walk,
    Raise,
    Swing,
    Rest,
}

const POSE: CueKey<Pose> = CueKey::new("pose");
const CX: Cx<()> = Cx::current();

fn frames(count: u32) -> impl Behavior<()> {
    wait(FRAME * count)
}

/// As in `"Swing 2..5"`, by frames. The first tick is frame 0.
fn describe(cues: &[Cue<Pose>]) -> String {
    let frame = |time: Duration| (time.div_duration_f32(FRAME).round() as i32 - 1).to_string();
    let describe = |cue: &Cue<Pose>| {
        format!("{:?} {}..{}", cue.value, frame(cue.began), cue.ends.map(frame).unwrap_or_default())
    };
    cues.iter().map(describe).collect::<Vec<_>>().join(" ")
}

/// A client that reads an agent's cues only when the stage says that they have changed.
struct Client {
    stage: Stage<()>,
    tree: Tree<()>,
    id: AgentId,
    shown: Vec<Cue<Pose>>,
    told: Vec<String>,
}

impl Client {
    fn of(root: impl Behavior<()>) -> Self {
        let (mut stage, tree) = (Stage::new(), Tree::new("npc", root));
        let id = stage.spawn(&tree, ());
        Self { stage, tree, id, shown: Vec::new(), told: Vec::new() }
    }

    fn play(&mut self, frames: u32) -> &mut Self {
        for _ in 0..frames {
            tick(&mut self.stage, 1);
            let (frame, cues) = (self.stage.frames() - 1, self.stage.cues(self.id, &POSE));
            if self.stage.cue_changes().eq([self.id]) {
                self.told.push(format!("{frame}: {}", describe(&cues)).trim_end().to_owned());
                self.shown.clone_from(&cues);
            }
            assert_eq!(self.shown, cues, "a change in frame {frame} was not told");
        }
        self
    }

    fn migrate(&mut self) -> &mut Self {
        self.stage = moved(&self.stage, &self.tree);
        assert_eq!(self.stage.cues(self.id, &POSE), self.shown);
        self
    }

    fn story(&self) -> String {
        self.told.join(", ")
    }
}

/// What a client is told in so many frames, which no move between any two of them alters.
#[track_caller]
fn story(root: impl Behavior<()>, frames: u32) -> String {
    let story = Client::of(root.clone()).play(frames).story();
    for cut in 0..frames {
        let moved = Client::of(root.clone()).play(cut).migrate().play(frames - cut).story();
        assert_eq!(moved, story, "with a move before frame {cut}");
    }
    story
}
