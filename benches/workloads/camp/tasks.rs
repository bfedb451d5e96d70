//! No tree, but plain async code: one tokio task for each raider.

use std::cell::{RefCell, RefMut};
use std::rc::Rc;

use tokio::runtime::LocalRuntime;
use tokio::select;
use tokio::sync::Notify;

use super::{CHASE, GLANCE, RECOVERY, REST, Raider, SQUAD, WATCH, WIND_UP};
use crate::workloads::frames::Frames;
use crate::workloads::measure::Runner;
use crate::workloads::spec::{Sums, Workload};

pub struct Tasks {
    runtime: LocalRuntime,
    world: Rc<World>,
}

impl Runner for Tasks {
    const NAME: &'static str = "tokio";

    fn build(workload: Workload, agents: u32) -> Option<Self> {
        (workload == Workload::Camp).then(|| {
            let (frames, runtime) = Frames::with_runtime();
            let world = Rc::new(World {
                raiders: RefCell::new((0..agents).map(Raider::new).collect()),
                alarms: (0..agents.div_ceil(SQUAD)).map(|_| Notify::new()).collect(),
                frames,
            });
            for id in 0..agents {
                runtime.spawn_local(Task { world: Rc::clone(&world), id }.run());
            }
            Self { runtime, world }
        })
    }

    fn step(&mut self, frame: u32) {
        self.world.frames.step(&self.runtime, frame);
    }

    fn sums(self) -> Sums {
        self.world.raiders.borrow().iter().copied().sum()
    }
}

struct World {
    raiders: RefCell<Vec<Raider>>,
    /// One for each squad.
    alarms: Vec<Notify>,
    frames: Frames,
}

struct Task {
    world: Rc<World>,
    id: u32,
}

impl Task {
    async fn run(self) {
        let (frames, alarm) = (&self.world.frames, &self.world.alarms[(self.id / SQUAD) as usize]);
        loop {
            if self.raider().is_hurt(frames.current()) {
                self.walk_far().await;
                frames.wait(REST).await;
            } else if self.raider().sees_enemy(frames.current()) {
                select! {
                    biased;
                    () = self.interruption(true) => {}
                    () = self.fight() => {}
                }
            } else {
                let is_alarmed = select! {
                    biased;
                    () = self.interruption(false) => false,
                    () = alarm.notified() => true,
                    () = self.patrol() => false,
                };
                if is_alarmed {
                    select! {
                        biased;
                        () = self.interruption(false) => {}
                        () = self.walk_far() => {}
                    }
                }
            }
        }
    }

    /// Glances about until there is a reason to choose afresh.
    async fn interruption(&self, is_fighting: bool) {
        loop {
            self.world.frames.wait(GLANCE).await;
            let (raider, frame) = (self.raider(), self.world.frames.current());
            if raider.is_hurt(frame) || raider.sees_enemy(frame) != is_fighting {
                return;
            }
        }
    }

    async fn fight(&self) {
        loop {
            self.walk(CHASE).await;
            self.world.frames.wait(WIND_UP).await;
            self.raider().blows += 1;
            self.world.frames.wait(RECOVERY).await;
        }
    }

    async fn patrol(&self) {
        self.walk_far().await;
        self.world.frames.wait(WATCH).await;
    }

    fn walk_far(&self) -> impl Future<Output = ()> {
        self.walk(self.raider().next_walk())
    }

    async fn walk(&self, steps: u32) {
        for _ in 0..steps {
            self.raider().step();
            self.world.frames.next().await;
        }
    }

    fn raider(&self) -> RefMut<'_, Raider> {
        RefMut::map(self.world.raiders.borrow_mut(), |raiders| &mut raiders[self.id as usize])
    }
}
