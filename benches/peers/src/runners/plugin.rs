//! arborway's Bevy plugin, used as bevy_behave is: a walk is a task entity, and instant leaves are systems.

use arborway::bevy::{
    Actor, Brain, Reply, TickTrees, TreePlugin, spawn_task, system_condition, system_effect,
};
use arborway::prelude::*;
use bevy_app::{App, Update};
use bevy_ecs::prelude::*;

use crate::workloads::measure::Runner;
use crate::workloads::spec::{Agent, BUSY_WALK, CHOICES, FRAME, REST_AFTER_WALK, Sums, Workload};

pub struct Plugin {
    app: App,
}

impl Runner for Plugin {
    const NAME: &'static str = "arborway-bevy";

    fn build(workload: Workload, agents: u32) -> Option<Self> {
        let (tree, mut app) = (tree(workload)?, App::new());
        app.add_plugins(TreePlugin::new(Update).fixed_frames(FRAME))
            .init_resource::<Frame>()
            .add_systems(Update, walk.after(TickTrees));
        for agent in (0..agents).map(Agent::new) {
            app.world_mut().spawn((Npc(agent), Brain::new(&tree)));
        }
        Some(Self { app })
    }

    fn step(&mut self, frame: u32) {
        self.app.world_mut().resource_mut::<Frame>().0 = frame;
        self.app.update();
    }

    fn sums(self) -> Sums {
        let world = self.app.world();
        let mut npcs = world.try_query::<&Npc>().expect("agents were spawned");
        npcs.iter(world).map(|npc| npc.0).sum()
    }
}

fn tree(workload: Workload) -> Option<Tree<Actor, World>> {
    let rest = |frames: fn(&Agent) -> u32| {
        wait_with(move |actor: &Actor, world: &World| {
            FRAME * world.get::<Npc>(actor.target()).map_or(0, |npc| frames(&npc.0))
        })
    };
    let walk = |steps_left| spawn_task("walk", Walk { steps_left });
    let is = |answer| system_condition("constant", move || answer);
    let act = || {
        system_effect("act", |In(me): In<Entity>, mut npcs: Query<&mut Npc>| -> Result {
            npcs.get_mut(me)?.0.acts += 1;
            Ok(())
        })
    };
    let picks = |branch| {
        let picks = move |In(me): In<Entity>, npcs: Query<&Npc>, frame: Res<Frame>| {
            npcs.get(me).is_ok_and(|npc| npc.0.picks(branch, frame.0))
        };
        system_condition("picks", picks)
    };
    let lap = match workload {
        Workload::LongWaits => sequence((rest(Agent::long_wait), act())).boxed(),
        Workload::OneBusyLeaf => {
            let inner = sequence((is(true), walk(Some(BUSY_WALK))));
            sequence((is(true), selector((is(false), inner)))).boxed()
        }
        Workload::ChooseEveryFrame => {
            let branch = |branch| sequence((picks(branch), act(), walk(Some(1))));
            selector((0..CHOICES).map(branch).collect::<Vec<_>>()).boxed()
        }
        Workload::WaitAndWalk => {
            let nap = wait(FRAME * REST_AFTER_WALK);
            sequence((rest(Agent::short_wait), walk(None), act(), nap)).boxed()
        }
        _ => return None,
    };
    Some(Tree::new(workload.name(), forever(lap)))
}

#[derive(Resource, Default)]
struct Frame(u32);

#[derive(Component)]
struct Npc(Agent);

#[derive(Component, Clone)]
struct Walk {
    /// `None` is the agent's own short walk.
    steps_left: Option<u32>,
}

fn walk(mut walks: Query<(&mut Walk, &Reply)>, mut npcs: Query<&mut Npc>) -> Result {
    for (mut walk, reply) in &mut walks {
        let npc = &mut npcs.get_mut(reply.target())?.into_inner().0;
        npc.x += 1;
        let steps_left = walk.steps_left.get_or_insert_with(|| npc.short_walk());
        *steps_left -= 1;
        if *steps_left == 0 {
            reply.succeed()?;
        }
    }
    Ok(())
}
