//! The plain loop's tree, with each feature that shows in a tree.

use arborway::prelude::*;

use super::Feature;
use crate::workloads::camp::GLANCE;
use crate::workloads::spec::{Agent, FRAME, SHORTEST_PATROL};
use crate::workloads::trees::{ALARM, rest, walk};

pub const NEWS: Topic<u32> = Topic::new("news");
const WALKS: CueKey<bool> = CueKey::new("walks");

/// Frames by which the wait varies, either way.
const JITTER: u32 = 16;

pub fn tree(feature: Feature) -> Tree<Agent, u32> {
    let name = feature.name();
    let (patrol, pause) = (walk(Agent::patrol_walk), rest(Agent::patrol_wait));
    match feature {
        Feature::Plain | Feature::Token | Feature::Interval => Tree::new(name, forever(lap())),
        Feature::Jitter => {
            let pause = wait_with(|agent: &Agent, _: &u32| FRAME * agent.patrol_wait());
            Tree::new(name, forever(sequence((patrol, pause.jitter(FRAME * JITTER)))))
        }
        Feature::SquadKey | Feature::OwnKey => {
            let respond = guard(ALARM.is(true), idle()).stops(Stops::LowerAndRestart);
            Tree::new(name, forever(selector((respond, lap()))))
        }
        Feature::Reactive => {
            Tree::new(name, forever(reactive_selector((sequence((has_acted(1), idle())), lap()))))
        }
        Feature::TwoGuards => {
            let glance = |times| {
                guard(has_acted(times), idle()).stops(Stops::LowerAndRestart).every(FRAME * GLANCE)
            };
            Tree::new(name, forever(selector((glance(2), glance(1), lap()))))
        }
        Feature::Once => Tree::new(name, forever(sequence((action("walk", recorded_walk), pause)))),
        Feature::Mail => {
            let listen = on_event(&NEWS, |_: &mut Agent, _: &mut u32, _| ());
            Tree::new(name, forever(race((listen, lap()))))
        }
        Feature::Cues => {
            Tree::new(name, forever(sequence((patrol.cue(&WALKS, true), pause.cue(&WALKS, false)))))
        }
        Feature::OwnCue => Tree::new(name, forever(sequence((action("walk", shown_walk), pause)))),
        Feature::Cooldown => {
            Tree::new(name, forever(sequence((patrol.cooldown(FRAME * SHORTEST_PATROL), pause))))
        }
    }
}

fn lap() -> impl Behavior<Agent, u32> {
    sequence((walk(Agent::patrol_walk), rest(Agent::patrol_wait)))
}

/// Never true, though the compiler cannot tell.
fn has_acted(times: u32) -> impl Behavior<Agent, u32> {
    condition("has acted", move |agent: &Agent, _: &u32| agent.acts >= times)
}

async fn recorded_walk(cx: Cx<Agent, u32>) -> Outcome {
    for _ in 0..cx.once("length", |agent, _| agent.patrol_walk())? {
        cx.with(|agent, _| agent.x += 1);
        cx.next_frame().await?;
    }
    Ok(())
}

async fn shown_walk(cx: Cx<Agent, u32>) -> Outcome {
    cx.set_cue(&WALKS, true);
    for _ in 0..cx.with(|agent, _| agent.patrol_walk()) {
        cx.with(|agent, _| agent.x += 1);
        cx.next_frame().await?;
    }
    Ok(())
}
