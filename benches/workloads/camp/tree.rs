//! The raider's tree, and a stage full of them.

use arborway::prelude::*;

use super::{CHASE, GLANCE, RECOVERY, REST, Raider, SQUAD, WATCH, WIND_UP};
use crate::workloads::crowd::Crowd;
use crate::workloads::spec::{FRAME, Sums, Workload};
use crate::workloads::trees::{ALARM, World};

pub struct Camp;

impl Crowd for Camp {
    type Agent = Raider;
    type World = u32;

    const WORKLOAD: Workload = Workload::Camp;

    fn spawn(stage: &mut Stage<Raider, u32>, agents: u32) -> Self {
        let tree = tree();
        (0..agents.div_ceil(SQUAD)).for_each(|squad| spawn_squad(stage, &tree, squad, agents));
        Self
    }

    fn play(&self, stage: &mut Stage<Raider, u32>, world: &mut u32, frame: u32) {
        *world = frame;
        stage.tick(world, FRAME);
    }

    fn sums(stage: &Stage<Raider, u32>, _: &u32) -> Sums {
        stage.agents().map(|(_, raider)| *raider).sum()
    }
}

/// Spawns one squad of a crowd of `agents`, with a board to share.
pub fn spawn_squad<W: World>(
    stage: &mut Stage<Raider, W>,
    tree: &Tree<Raider, W>,
    squad: u32,
    agents: u32,
) {
    let board = SharedBoard::new(format!("squad {squad}"));
    board.set(&ALARM, false);
    for id in squad * SQUAD..agents.min((squad + 1) * SQUAD) {
        let raider = stage.spawn(tree, Raider::new(id));
        stage.share_board(raider, &board).expect("it was just spawned");
    }
}

pub fn tree<W: World>() -> Tree<Raider, W> {
    let is_hurt = condition("hurt", |raider: &Raider, world: &W| raider.is_hurt(world.frame()));
    let sees_enemy =
        condition("sees", |raider: &Raider, world: &W| raider.sees_enemy(world.frame()));
    let flee = sequence((action("flee", walk), wait(FRAME * REST)));
    let fight = sequence((step("chase", chase), action("swing", swing), wait(FRAME * RECOVERY)));
    let priorities = selector((
        guard(is_hurt, flee).stops(Stops::LowerAndRestart).every(FRAME * GLANCE),
        guard(sees_enemy, forever(fight)).stops(Stops::BothAndRestart).every(FRAME * GLANCE),
        guard(ALARM.is(true), action("help", walk)).stops(Stops::LowerAndRestart),
        sequence((action("patrol", walk), wait(FRAME * WATCH))),
    ));
    Tree::new("camp", forever(priorities))
}

/// Records its goal, so that it would carry on to the same one after a restore.
async fn walk<W: World>(cx: Cx<Raider, W>) -> Outcome {
    let goal = cx.once("goal", |raider, _| raider.steps + raider.next_walk())?;
    loop {
        let has_arrived = cx.with(|raider, _| {
            raider.step();
            raider.steps >= goal
        });
        cx.next_frame().await?;
        if has_arrived {
            return Ok(());
        }
    }
}

fn chase<W>(raider: &mut Raider, _: &mut W, taken: Step<u32>) -> Progress {
    if *taken.state == CHASE {
        return Progress::Done(Ok(()));
    }
    raider.step();
    *taken.state += 1;
    Progress::Running
}

async fn swing<W: World>(cx: Cx<Raider, W>) -> Outcome {
    cx.wait_named("wind up", FRAME * WIND_UP).await?;
    cx.with(|raider, _| raider.blows += 1);
    Ok(())
}
