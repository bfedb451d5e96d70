//! No tree, but plain async code: one tokio task for each agent, on one thread and a paused clock.

use std::cell::{RefCell, RefMut};
use std::hint::black_box;
use std::rc::Rc;

use tokio::runtime::LocalRuntime;

use crate::workloads::frames::Frames;
use crate::workloads::measure::Runner;
use crate::workloads::spec::{Agent, BUSY_WALK, CHOICES, REST_AFTER_WALK, Sums, Workload};

pub struct TokioTasks {
    runtime: LocalRuntime,
    world: Rc<World>,
}

impl Runner for TokioTasks {
    const NAME: &'static str = "tokio";

    fn build(workload: Workload, agents: u32) -> Option<Self> {
        let (frames, runtime) = Frames::with_runtime();
        let world =
            Rc::new(World { agents: RefCell::new((0..agents).map(Agent::new).collect()), frames });
        for id in 0..agents {
            let world = Rc::clone(&world);
            // A future for each workload, so that no task is as large as the largest.
            match workload {
                Workload::LongWaits => runtime.spawn_local(long_waits(world, id)),
                Workload::OneBusyLeaf => runtime.spawn_local(one_busy_leaf(world, id)),
                Workload::ChooseEveryFrame => runtime.spawn_local(choose_every_frame(world, id)),
                Workload::WaitAndWalk => runtime.spawn_local(wait_and_walk(world, id)),
                _ => return None,
            };
        }
        Some(Self { runtime, world })
    }

    fn step(&mut self, frame: u32) {
        self.world.frames.step(&self.runtime, frame);
    }

    fn sums(self) -> Sums {
        self.world.agents.borrow().iter().copied().sum()
    }
}

async fn long_waits(world: Rc<World>, id: u32) {
    let wait = world.agent(id).long_wait();
    loop {
        world.frames.wait(wait).await;
        world.agent(id).acts += 1;
    }
}

async fn one_busy_leaf(world: Rc<World>, id: u32) {
    while black_box(true) && !black_box(false) && black_box(true) {
        world.walk(id, BUSY_WALK).await;
    }
}

async fn choose_every_frame(world: Rc<World>, id: u32) {
    loop {
        for branch in 0..CHOICES {
            if world.agent(id).picks(branch, world.frames.current()) {
                world.agent(id).acts += 1;
                world.walk(id, 1).await;
                break;
            }
        }
    }
}

async fn wait_and_walk(world: Rc<World>, id: u32) {
    let wait = world.agent(id).short_wait();
    let walk = world.agent(id).short_walk();
    loop {
        world.frames.wait(wait).await;
        world.walk(id, walk).await;
        world.agent(id).acts += 1;
        world.frames.wait(REST_AFTER_WALK).await;
    }
}

struct World {
    agents: RefCell<Vec<Agent>>,
    frames: Frames,
}

impl World {
    fn agent(&self, id: u32) -> RefMut<'_, Agent> {
        RefMut::map(self.agents.borrow_mut(), |agents| &mut agents[id as usize])
    }

    async fn walk(&self, id: u32, frames: u32) {
        for _ in 0..frames {
            self.agent(id).x += 1;
            self.frames.next().await;
        }
    }
}
