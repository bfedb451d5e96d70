//! The small workloads' trees, written as a user would write them.

use arborway::prelude::*;

use super::spec::{
    Agent, BUSY_WALK, CHOICES, CLEANUP_WALK, FRAME, REST_AFTER_WALK, SPIKE_FRAME, WALK_LIMIT,
    Workload,
};

pub const ALARM: Key<bool> = Key::new("alarm");

/// An agent's data, as a driver holds it.
pub trait Npc: Send + 'static {
    fn get(&self) -> &Agent;
    fn get_mut(&mut self) -> &mut Agent;
}

impl Npc for Agent {
    fn get(&self) -> &Agent {
        self
    }

    fn get_mut(&mut self) -> &mut Agent {
        self
    }
}

/// All that the trees ask of a world.
pub trait World: 'static {
    fn frame(&self) -> u32;
}

/// The simplest world is the number of the frame.
impl World for u32 {
    fn frame(&self) -> u32 {
        *self
    }
}

/// The tree of a small workload.
pub fn tree<A: Npc, W: World>(workload: Workload) -> Option<Tree<A, W>> {
    let name = workload.name();
    let busy = || {
        let inner = sequence((is(true), walk(|_| BUSY_WALK)));
        forever(sequence((is(true), selector((is(false), inner)))))
    };
    Some(match workload {
        Workload::Camp | Workload::Town | Workload::Loop(_) => return None,
        Workload::LongWaits => Tree::new(name, forever(sequence((rest(Agent::long_wait), act())))),
        Workload::OneBusyLeaf | Workload::StopAll => Tree::new(name, busy()),
        Workload::ChooseEveryFrame => {
            let branches: [_; CHOICES as usize] =
                std::array::from_fn(|branch| sequence((picks(branch as u32), act(), walk(|_| 1))));
            Tree::new(name, forever(selector(branches)))
        }
        Workload::WaitAndWalk => {
            let (lurk, nap) = (rest(Agent::short_wait), wait(FRAME * REST_AFTER_WALK));
            Tree::new(name, forever(sequence((lurk, walk(Agent::short_walk), act(), nap))))
        }
        Workload::WakeOnKey => {
            let respond = guard(ALARM.is(true), sequence((act(), ALARM.set_to(false))));
            Tree::new(name, forever(selector((respond.stops(Stops::LowerAndRestart), idle()))))
        }
        Workload::GuardedBusyLeaf => {
            let patrol = race((wait(FRAME * BUSY_WALK), walk(|_| BUSY_WALK)));
            Tree::new(name, forever(guard(is(true), patrol.timeout(FRAME * BUSY_WALK))))
        }
        Workload::StopAndRestart => {
            let has_stamina = condition("has stamina", |npc: &A, _: &W| npc.get().has_stamina());
            let dash = race((rest(Agent::patience), walk(|_| BUSY_WALK)));
            let dash = guard(has_stamina, dash.timeout(FRAME * WALK_LIMIT));
            Tree::new(name, forever(sequence((act(), dash))))
        }
        Workload::AllTimersDue => {
            Tree::new(name, forever(sequence((wait(FRAME * SPIKE_FRAME), act()))))
        }
        Workload::StopAllWithCleanup => Tree::new(name, busy().finally(walk(|_| CLEANUP_WALK))),
    })
}

pub fn is<A: Npc, W: World>(answer: bool) -> impl Behavior<A, W> {
    condition("constant", move |_: &A, _: &W| answer)
}

pub fn picks<A: Npc, W: World>(branch: u32) -> impl Behavior<A, W> {
    condition("picks", move |npc: &A, world: &W| npc.get().picks(branch, world.frame()))
}

pub fn act<A: Npc, W: World>() -> impl Behavior<A, W> {
    effect("act", |npc: &mut A, _: &mut W| npc.get_mut().acts += 1)
}

pub fn rest<A: Npc, W: World>(
    frames: impl Fn(&Agent) -> u32 + Copy + Send + Sync + 'static,
) -> impl Behavior<A, W> {
    wait_with(move |npc: &A, _: &W| FRAME * frames(npc.get()))
}

pub fn walk<A: Npc, W: World>(
    frames: impl Fn(&Agent) -> u32 + Copy + Send + Sync + 'static,
) -> impl Behavior<A, W> {
    action("walk", async move |cx: Cx<A, W>| {
        for _ in 0..cx.with(|npc, _| frames(npc.get())) {
            cx.with(|npc, _| npc.get_mut().x += 1);
            cx.next_frame().await?;
        }
        Ok(())
    })
}
