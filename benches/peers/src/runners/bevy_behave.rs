//! bevy_behave in a headless Bevy app, with each tree on its agent's own entity.

// The derive macros look for this name, which is otherwise our plugin's newer Bevy.
#[cfg(feature = "plugin")]
use bevy::ecs as bevy_ecs;
use bevy::prelude::*;
use bevy_behave::prelude::*;

use crate::workloads::measure::Runner;
use crate::workloads::spec::{Agent, BUSY_WALK, CHOICES, FRAME, REST_AFTER_WALK, Sums, Workload};

pub struct BevyBehave {
    app: App,
}

impl Runner for BevyBehave {
    const NAME: &'static str = "bevy_behave";

    fn build(workload: Workload, agents: u32) -> Option<Self> {
        let mut plugin = BehavePlugin::new(Update);
        if workload == Workload::ChooseEveryFrame {
            // By default each trigger takes a frame, and this workload needs up to nine in one.
            // The mode does not suit timeouts: in it `long-waits` acts twice too often and
            // `wait-and-walk` panics.
            plugin = plugin.with_synchronous();
        }
        let mut app = App::new();
        app.add_plugins(plugin)
            .init_resource::<Time>()
            .init_resource::<Frame>()
            .add_observer(answer)
            .add_systems(Update, walk.after(BehaveSet));
        for agent in (0..agents).map(Agent::new) {
            let tree = BehaveTree::new(tree(workload, &agent)?);
            app.world_mut().spawn((Npc(agent), tree));
        }
        Some(Self { app })
    }

    fn step(&mut self, frame: u32) {
        let world = self.app.world_mut();
        world.resource_mut::<Frame>().0 = frame;
        world.resource_mut::<Time>().advance_to(FRAME * frame);
        self.app.update();
    }

    fn sums(self) -> Sums {
        let world = self.app.world();
        let mut npcs = world.try_query::<&Npc>().expect("agents were spawned");
        npcs.iter(world).map(|npc| npc.0).sum()
    }

    /// The default mode spends a frame on each trigger, and another on starting a lap over.
    fn lag(workload: Workload) -> u32 {
        match workload {
            Workload::LongWaits => 4,   // Two laps before the last act.
            Workload::OneBusyLeaf => 3, // Three conditions.
            Workload::WaitAndWalk => 8, // Four laps before the last act.
            _ => 0,
        }
    }
}

fn tree(workload: Workload, agent: &Agent) -> Option<Tree<Behave>> {
    // A spawned timeout lets the tree sleep, where `Behave::Wait` would tick it on every frame.
    let wait = |frames| Behave::spawn(BehaveTimeout::new(FRAME * frames, true));
    let walk = |frames| Behave::spawn(Walk { steps_left: frames });
    let branch = |branch| {
        behave! {
            Behave::Sequence => {
                Behave::trigger(Leaf::Picks(branch)),
                Behave::trigger(Leaf::Act),
                walk(1),
            }
        }
    };
    let body = match workload {
        Workload::LongWaits => behave! {
            Behave::Sequence => { wait(agent.long_wait()), Behave::trigger(Leaf::Act) }
        },
        Workload::OneBusyLeaf => behave! {
            Behave::Sequence => {
                Behave::trigger(Leaf::Is(true)),
                Behave::Fallback => {
                    Behave::trigger(Leaf::Is(false)),
                    Behave::Sequence => { Behave::trigger(Leaf::Is(true)), walk(BUSY_WALK) },
                },
            }
        },
        Workload::ChooseEveryFrame => behave! {
            Behave::Fallback => { ...(0..CHOICES).map(branch) }
        },
        Workload::WaitAndWalk => behave! {
            Behave::Sequence => {
                wait(agent.short_wait()),
                walk(agent.short_walk()),
                Behave::trigger(Leaf::Act),
                wait(REST_AFTER_WALK),
            }
        },
        _ => return None,
    };
    Some(behave! { Behave::Forever => { @body } })
}

#[derive(Resource, Default)]
struct Frame(u32);

#[derive(Component)]
struct Npc(Agent);

/// A leaf that answers at once.
#[derive(Clone, Copy)]
enum Leaf {
    Is(bool),
    Picks(u32),
    Act,
}

fn answer(
    trigger: On<BehaveTrigger<Leaf>>,
    frame: Res<Frame>,
    mut npcs: Query<&mut Npc>,
    mut commands: Commands,
) -> Result {
    let ctx = trigger.ctx();
    let success = match *trigger.inner() {
        Leaf::Is(value) => value,
        Leaf::Picks(branch) => npcs.get(ctx.behave_entity())?.0.picks(branch, frame.0),
        Leaf::Act => {
            npcs.get_mut(ctx.behave_entity())?.0.acts += 1;
            true
        }
    };
    commands.trigger(if success { ctx.success() } else { ctx.failure() });
    Ok(())
}

#[derive(Component, Clone)]
struct Walk {
    steps_left: u32,
}

/// Runs after the trees, so a walk steps on the frame it starts and is seen to end on the next.
fn walk(
    mut walks: Query<(&mut Walk, &BehaveCtx)>,
    mut npcs: Query<&mut Npc>,
    mut commands: Commands,
) -> Result {
    for (mut walk, ctx) in &mut walks {
        npcs.get_mut(ctx.behave_entity())?.0.x += 1;
        walk.steps_left -= 1;
        if walk.steps_left == 0 {
            commands.trigger(ctx.success());
        }
    }
    Ok(())
}
