//! No tree, but plain async code: one tokio task for each agent, on one thread and a paused clock.

use std::cell::{Cell, RefCell, RefMut};
use std::hint::black_box;
use std::rc::Rc;
use std::time::Duration;

use tokio::runtime::{Builder, LocalOptions, LocalRuntime};
use tokio::sync::Notify;
use tokio::time::{Instant, Sleep, sleep_until};

use crate::workloads::measure::Runner;
use crate::workloads::spec::{Agent, BUSY_WALK, CHOICES, FRAME, REST_AFTER_WALK, Sums, Workload};

pub struct TokioTasks {
    runtime: LocalRuntime,
    world: Rc<World>,
}

impl Runner for TokioTasks {
    const NAME: &'static str = "tokio";

    fn build(workload: Workload, agents: u32) -> Option<Self> {
        let runtime = Builder::new_current_thread()
            .enable_time()
            .start_paused(true)
            // No timer can fall due while tasks run, so stopping to look for one is wasted.
            .event_interval(u32::MAX)
            .build_local(LocalOptions::default())
            .expect("a runtime without I/O needs nothing from the system");
        let world = Rc::new(World {
            agents: RefCell::new((0..agents).map(Agent::new).collect()),
            start: runtime.block_on(async { Instant::now() }),
            frame: Cell::new(0),
            next_frame: Notify::new(),
        });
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
        self.world.frame.set(frame);
        self.runtime.block_on(async {
            self.world.next_frame.notify_waiters();
            // A paused clock moves only when every task is idle, so this outlasts the frame's work.
            sleep_until(self.world.start + FRAME * (frame + 1)).await;
        });
    }

    fn sums(self) -> Sums {
        self.world.agents.borrow().iter().copied().sum()
    }
}

async fn long_waits(world: Rc<World>, id: u32) {
    let wait = world.agent(id).long_wait();
    loop {
        world.wait(wait).await;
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
            if world.agent(id).picks(branch, world.frame.get()) {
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
        world.wait(wait).await;
        world.walk(id, walk).await;
        world.agent(id).acts += 1;
        world.wait(REST_AFTER_WALK).await;
    }
}

struct World {
    agents: RefCell<Vec<Agent>>,
    start: Instant,
    frame: Cell<u32>,
    /// Wakes the walkers, at less cost than a `wake-on-key` channel.
    next_frame: Notify,
}

impl World {
    fn agent(&self, id: u32) -> RefMut<'_, Agent> {
        RefMut::map(self.agents.borrow_mut(), |agents| &mut agents[id as usize])
    }

    fn wait(&self, frames: u32) -> Sleep {
        // Timers round up to a millisecond. Aim well inside the frame, so as not to tie with the
        // timer that ends the one before.
        const MARGIN: Duration = Duration::from_millis(4);
        sleep_until(self.start + FRAME * (self.frame.get() + frames) + MARGIN)
    }

    async fn walk(&self, id: u32, frames: u32) {
        for _ in 0..frames {
            self.agent(id).x += 1;
            self.next_frame.notified().await;
        }
    }
}
