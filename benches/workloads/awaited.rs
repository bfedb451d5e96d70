//! A tokio task for each agent, which awaits either a tree or the same logic as plain async code.
//!
//! Both have the same runtime, on one thread and a paused clock, and wait on tokio's timer.

use std::hint::black_box;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use tokio::runtime::{Builder, Runtime};
use tokio::time::{Instant, sleep_until};

use super::measure::Runner;
use super::spec::{Agent, BUSY_WALK, CHOICES, FRAME, REST_AFTER_WALK, Sums, Workload};
use super::trees::{Npc, World, tree};

const TASKS: u32 = 10_000;

pub struct Awaited(Tasks);

impl Runner for Awaited {
    const NAME: &'static str = "arborway-awaited";
    const AGENTS: u32 = TASKS;

    fn build(workload: Workload, agents: u32) -> Option<Self> {
        let (tree, tasks) = (tree(workload)?, Tasks::new(workload)?);
        for id in 0..agents {
            let run = tree.run_in(tasks.member(id), Arc::clone(&tasks.game));
            tasks.runtime.spawn(run.frame_period(FRAME));
        }
        Some(Self(tasks))
    }

    fn step(&mut self, frame: u32) {
        self.0.step(frame);
    }

    fn sums(self) -> Sums {
        self.0.sums()
    }
}

pub struct PlainAsync(Tasks);

impl Runner for PlainAsync {
    const NAME: &'static str = "plain-async";
    const AGENTS: u32 = TASKS;

    fn build(workload: Workload, agents: u32) -> Option<Self> {
        let tasks = Tasks::new(workload)?;
        for id in 0..agents {
            let plain = Plain { member: tasks.member(id), now: tasks.start };
            // A future for each workload, so that no task is as large as the largest.
            match workload {
                Workload::LongWaits => tasks.runtime.spawn(plain.long_waits()),
                Workload::OneBusyLeaf => tasks.runtime.spawn(plain.one_busy_leaf()),
                Workload::ChooseEveryFrame => tasks.runtime.spawn(plain.choose_every_frame()),
                Workload::WaitAndWalk => tasks.runtime.spawn(plain.wait_and_walk()),
                _ => return None,
            };
        }
        Some(Self(tasks))
    }

    fn step(&mut self, frame: u32) {
        self.0.step(frame);
    }

    fn sums(self) -> Sums {
        self.0.sums()
    }
}

struct Tasks {
    runtime: Runtime,
    start: Instant,
    game: Arc<Game>,
}

impl Tasks {
    fn new(workload: Workload) -> Option<Self> {
        Workload::COMPARED.contains(&workload).then(|| {
            let runtime = Builder::new_current_thread()
                .enable_time()
                .start_paused(true)
                // No timer can fall due while tasks run, so stopping to look for one is wasted.
                .event_interval(u32::MAX)
                .build()
                .expect("a runtime without I/O needs nothing from the system");
            Self {
                start: runtime.block_on(async { Instant::now() }),
                runtime,
                game: Arc::default(),
            }
        })
    }

    fn member(&self, id: u32) -> Member {
        Member { agent: Agent::new(id), game: Arc::clone(&self.game) }
    }

    fn step(&self, frame: u32) {
        self.game.frame.store(frame, Ordering::Relaxed);
        // A paused clock moves only when every task is idle, so this outlasts the frame's work.
        self.runtime.block_on(async { sleep_until(self.start + FRAME * frame + FRAME / 2).await });
    }

    fn sums(self) -> Sums {
        drop(self.runtime);
        *self.game.sums.lock().unwrap()
    }
}

#[derive(Default)]
struct Game {
    frame: AtomicU32,
    sums: Mutex<Sums>,
}

impl World for Arc<Game> {
    fn frame(&self) -> u32 {
        self.frame.load(Ordering::Relaxed)
    }
}

/// An agent that its task owns. It adds itself to the game's sums when the task is dropped.
struct Member {
    agent: Agent,
    game: Arc<Game>,
}

impl Npc for Member {
    fn get(&self) -> &Agent {
        &self.agent
    }

    fn get_mut(&mut self) -> &mut Agent {
        &mut self.agent
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        let mut sums = self.game.sums.lock().unwrap();
        *sums = sums.with(self.agent);
    }
}

/// The workloads with no tree.
struct Plain {
    member: Member,
    /// When the last wait was due, so that the timer's rounding does not add up.
    now: Instant,
}

impl Plain {
    async fn long_waits(mut self) {
        loop {
            self.wait(self.member.agent.long_wait()).await;
            self.member.agent.acts += 1;
        }
    }

    async fn one_busy_leaf(mut self) {
        while black_box(true) && !black_box(false) && black_box(true) {
            self.walk(BUSY_WALK).await;
        }
    }

    async fn choose_every_frame(mut self) {
        loop {
            for branch in 0..CHOICES {
                if self.member.agent.picks(branch, self.member.game.frame()) {
                    self.member.agent.acts += 1;
                    self.walk(1).await;
                    break;
                }
            }
        }
    }

    async fn wait_and_walk(mut self) {
        loop {
            self.wait(self.member.agent.short_wait()).await;
            self.walk(self.member.agent.short_walk()).await;
            self.member.agent.acts += 1;
            self.wait(REST_AFTER_WALK).await;
        }
    }

    async fn walk(&mut self, frames: u32) {
        for _ in 0..frames {
            self.member.agent.x += 1;
            self.wait(1).await;
        }
    }

    fn wait(&mut self, frames: u32) -> impl Future<Output = ()> + use<> {
        self.now += FRAME * frames;
        sleep_until(self.now)
    }
}
