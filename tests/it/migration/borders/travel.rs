//! Agents that cross when their own routines say so.

use std::sync::Arc;

use arborway::history::Recorder;
use arborway::testing::Trial;
use arborway::{ShardedStage, WorldView};

use super::*;

async fn trade(r: Routine<Npc, Log>) -> Outcome {
    r.spawn_owned(&idler(), npc("guard"))?;
    for to in ["west", "east", "west"] {
        let said = r.go_to_zone(&zone(to)).await.map_or("refused by", |()| "in");
        r.with("tell", |_, log| log.push(format!("{said} {to}")))?;
    }
    r.wait(SECOND * 1000).await
}

fn pair() -> [Side; 2] {
    let trader = Tree::new("trader", routine("trade", trade));
    let [mut west, east] = Side::pair(&[&trader, &idler()]);
    west.stage.spawn(&trader, npc("trader"));
    [west, east]
}

fn play(west: &mut Side, east: &mut Side) {
    west.tick(1);
    east.tick(1);
    west.exchange(east);
}

#[test]
fn a_routine_goes_on_in_the_zone_that_it_asks_for_with_all_that_it_owns() {
    let [mut west, mut east] = pair();
    play(&mut west, &mut east);
    assert_eq!((west.names(), east.names()), (vec![], vec!["trader", "guard"]));
    (0..5).for_each(|_| play(&mut west, &mut east));
    assert_eq!((west.names(), east.names()), (vec!["trader", "guard"], vec![]));
    assert_eq!((west.log, east.log), (vec!["in west".to_owned(); 2], vec!["in east".to_owned()]));
}

#[test]
fn the_manual_s_trader_makes_its_profit_though_both_zones_move_on_every_frame() {
    async fn trade(r: Routine<u32>, town: &Zone, forest: &Zone) -> Outcome {
        r.go_to_zone(forest).await?;
        r.with("buy furs", |gold, _| *gold -= 7)?;
        r.go_to_zone(town).await?;
        r.with("sell furs", |gold, _| *gold += 10)
    }

    let tree = Tree::new(
        "trader",
        routine("trade", async |r: Routine<u32>| trade(r, &zone("town"), &zone("forest")).await),
    );
    let (mut stages, mut letters) = ([Stage::new(), Stage::new()], Vec::<(Zone, Vec<u8>)>::new());
    stages[0].spawn(&tree, 20);
    let mut ends = Vec::new();
    for _ in 0..5 {
        for (stage, name) in stages.iter_mut().zip(["town", "forest"]) {
            *stage = Stage::restore(&stage.snapshot().unwrap(), [&tree]).unwrap();
            let mut border = Border::new(zone(name), stage, [&tree], |_, _, _| {});
            letters
                .drain(..)
                .for_each(|(_, letter)| border.receive(&letter, stage, &mut ()).unwrap());
            stage.tick(&mut (), SECOND);
            ends.extend(stage.drain_exits().map(|(_, exit)| (name, exit.outcome, exit.agent)));
            letters = border.outgoing(stage, &mut ());
        }
    }
    assert_eq!(ends, [("town", Ok(()), 23)]);
}

#[test]
fn a_refusal_fails_the_step_at_home_and_both_stories_say_why() {
    let [mut west, mut east] = pair();
    east.border = Border::new(zone("east"), &mut east.stage, &east.trees, REFUSE);
    let stories = |side: &Side| {
        let history = side.stage.recorder().unwrap().history();
        history.agents().map(|(id, _)| history.story(id).unwrap().to_string()).collect::<String>()
    };
    [&mut west, &mut east]
        .into_iter()
        .for_each(|side| side.stage.set_recorder(Recorder::new(1 << 20)));
    (0..5).for_each(|_| play(&mut west, &mut east));
    assert_eq!(west.log, ["in west", "refused by east", "in west"]);
    assert_eq!(west.names(), ["trader", "guard"]);
    assert!(stories(&west).contains("was sent back by zone `east`: the gate is shut"));
    assert!(stories(&east).contains("was not let in: the gate is shut"));
}

#[test]
fn a_crash_on_any_frame_neither_loses_the_traveller_nor_repeats_a_journey() {
    for (crash, in_the_east) in (0..8).flat_map(|frame| [(frame, false), (frame, true)]) {
        let [mut west, mut east] = pair();
        [&mut west, &mut east].into_iter().for_each(Side::save);
        for frame in 0..30 {
            let logs = [west.log.clone(), east.log.clone()];
            play(&mut west, &mut east);
            if frame == crash {
                let side = if in_the_east { &mut east } else { &mut west };
                side.crash();
                side.log.clone_from(&logs[usize::from(in_the_east)]);
            }
            [&mut west, &mut east].into_iter().for_each(Side::save);
        }
        assert_eq!((west.names(), east.names()), (vec!["trader", "guard"], vec![]), "{crash}");
        assert_eq!((west.log.len(), east.log.len()), (2, 1), "{crash}");
    }
}

#[test]
fn one_that_is_stopped_before_the_frame_ends_stays() {
    let [mut west, mut east] = pair();
    west.tick(1);
    west.stage.switch_tree(west.id("trader"), &idler()).unwrap();
    west.stage.flush(&mut west.log);
    west.exchange(&mut east);
    assert_eq!(west.names(), ["trader", "guard"]);
}

#[test]
fn an_agent_of_any_shard_can_go() {
    let go =
        routine("go", async |r: Routine<Npc, WorldView<(), ()>>| r.go_to_zone(&zone("east")).await);
    let (tree, mut stage, mut world) =
        (Tree::new("pilgrim", go), ShardedStage::new(3), Arc::new(()));
    let mut border = Border::new(zone("west"), &mut stage, [&tree], |_, _, _| {});
    (0..3).for_each(|_| _ = stage.spawn(&tree, npc("pilgrim")));
    stage.tick(&world, SECOND);
    assert_eq!(border.outgoing(&mut stage, &mut world).len(), 1);
    assert_eq!((stage.len(), stage.figures().in_transit), (0, 3));
}

#[test]
fn with_no_border_it_is_an_error_that_says_so() {
    let mut trial =
        Trial::new(routine("go", async |r: Routine<()>| r.go_to_zone(&zone("east")).await), ());
    assert_eq!(trial.finish(), Err(Halt::Error));
    assert!(trial.error().unwrap().to_string().contains("the stage has no border"));
}
