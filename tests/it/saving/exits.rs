//! An agent that awaits another's exit hears it, whenever the two are moved.

use std::ops::Range;
use std::sync::Arc;

use arborway::{Restore, ShardedStage, WorldView};
use futures::future::try_join_all;

use super::moves::{all_tell, note, nth};
use super::*;

fn watch<W: 'static>(id: AgentId) -> Boxed<Diary, W> {
    let watch = async move |cx: Cx<Diary, W>| {
        let outcome = cx.exit_of(id).await?;
        note(cx, &format!("{outcome:?}"));
        Ok(())
    };
    action("watch", watch).boxed()
}

fn giver<W: 'static>(id: AgentId) -> Tree<Diary, W> {
    Tree::new("giver", sequence((watch(id), idle())))
}

/// It fails on this frame.
fn boss<W: 'static>(frame: u32) -> Tree<Diary, W> {
    Tree::new("boss", wait(FRAME * frame).invert())
}

fn no_cue(_: u64, _: &mut Stage<Diary>, (): &mut ()) {}

#[test]
fn an_exit_is_heard_whichever_of_the_two_has_its_turn_first() {
    all_tell(|| vec![giver(nth(1)), boss(3)], no_cue, "4 Some(Err(Failed))");
    all_tell(|| vec![boss(3), giver(nth(0))], no_cue, "3 Some(Err(Failed))");
}

#[test]
fn each_branch_that_awaits_one_exit_hears_it() {
    let twice = || Tree::new("giver", join([watch(nth(1)), watch(nth(1))]));
    all_tell(|| vec![twice(), boss(3)], no_cue, "4 Some(Err(Failed)), 4 Some(Err(Failed))");
}

#[test]
fn an_exit_that_an_earlier_leaf_heard_is_not_heard_again() {
    let twice = || Tree::new("giver", sequence([watch(nth(1)), pause("rest", 2), watch(nth(1))]));
    all_tell(|| vec![twice(), boss(3)], no_cue, "4 Some(Err(Failed)), 6 None");
}

#[test]
fn a_paused_agent_hears_it_when_it_goes_on() {
    let cue = |frame, stage: &mut Stage<Diary>, _: &mut ()| match frame {
        2 => stage.pause(nth(0)).unwrap(),
        12 => stage.resume(nth(0)).unwrap(),
        _ => {}
    };
    all_tell(|| vec![giver(nth(1)), boss(6)], cue, "12 Some(Err(Failed))");
}

#[test]
fn an_agent_with_an_interval_hears_it_on_its_next_turn() {
    let trees = [giver(nth(1)), boss(6)];
    for frames in 1..12 {
        let (mut host, giver) = after(0, &trees[0]);
        host.spawn(&trees[1], Diary::new());
        host.set_interval(giver, FRAME * 5).unwrap();
        tick(&mut host, frames);
        let mut heir = Stage::restore(&through_bytes(&host), &trees).unwrap();
        [&mut host, &mut heir].into_iter().for_each(|stage| tick(stage, 20));
        assert!(host.agent(giver).unwrap()[0].ends_with("Some(Err(Failed))"));
        assert_eq!(heir.agent(giver), host.agent(giver), "{frames}");
    }
}

/// Counts the failures among these agents, and tells that two frames later.
fn census(ids: Range<u64>) -> Tree<Diary> {
    let count = async move |cx: Cx<Diary>| {
        let others = ids.map(nth).filter(|&id| id != cx.id());
        let outcomes = try_join_all(others.map(|id| cx.exit_of(id))).await?;
        cx.wait_named("count", FRAME * 2).await?;
        let failures = outcomes.iter().filter(|&&it| it == Some(Err(Halt::Failed))).count();
        note(cx, &failures.to_string());
        Ok(())
    };
    Tree::new("census", action("count", count))
}

#[test]
fn a_leaf_hears_all_of_a_crowd_that_leaves_before_and_after_its_turn() {
    let trees = || {
        let mortal = |n: u32| Tree::new(format!("mortal {n}"), wait(FRAME * (3 + n % 2)).invert());
        let mut trees: Vec<_> = (0..140).map(mortal).collect();
        trees.insert(70, census(0..141));
        trees
    };
    all_tell(trees, no_cue, "7 140");
}

#[test]
fn an_exit_crosses_shards_whenever_they_move() {
    for (givers_shard, is_paused) in [(0, false), (1, false), (0, true), (1, true)] {
        let play = |moves_before: &dyn Fn(u32) -> bool| {
            let (mut stage, boss) = (ShardedStage::<Diary, ()>::new(2), boss::<WorldView<()>>(3));
            let target = stage.shards_mut()[1 - givers_shard].spawn(&boss, Diary::new());
            let late = action("watch", async move |cx: Cx<Diary, WorldView<()>>| {
                let outcome = cx.exit_of(target).await?;
                cx.wait_named("mourn", FRAME * 2).await.map(|()| note(cx, &format!("{outcome:?}")))
            });
            let tree = Tree::new("giver", sequence((late, idle())));
            let id = stage.shards_mut()[givers_shard].spawn(&tree, Diary::new());
            for frame in 0..11 {
                match frame {
                    1 if is_paused => stage.shard_of_mut(id).pause(id).unwrap(),
                    7 if is_paused => stage.shard_of_mut(id).resume(id).unwrap(),
                    _ => {}
                }
                if moves_before(frame) {
                    let snapshot = stage.snapshot().unwrap();
                    stage = ShardedStage::restore(&snapshot, [&boss, &tree]).unwrap();
                }
                stage.tick(&Arc::new(()), FRAME);
            }
            stage.agent(id).unwrap().join(", ")
        };
        let told = format!("{} Some(Err(Failed))", if is_paused { 9 } else { 6 });
        assert_eq!([play(&|_| false), play(&|_| true)], [&*told; 2]);
        (0..11).for_each(|only| assert_eq!(play(&|frame| frame == only), told, "{only}"));
    }
}

#[test]
fn an_import_watches_the_agent_under_its_new_id() {
    let by_data = action("watch", async |cx: Cx<Diary>| {
        let id = cx.with(|diary, _| nth(diary[0].parse().unwrap()));
        let outcome = cx.exit_of(id).await?;
        note(cx, &format!("{outcome:?}"));
        Ok(())
    });
    let trees = [boss(3), Tree::new("giver", sequence((by_data, idle())))];
    let (mut home, boss) = after(0, &trees[0]);
    let giver = home.spawn(&trees[1], vec!["0".into()]);
    tick(&mut home, 3);

    let (mut zone, _) = after(0, &Tree::new("local", idle()));
    let ids = Restore::new(&through_bytes(&home), &trees).add_to(&mut zone).unwrap();
    zone.agent_mut(ids[&giver]).unwrap()[0] = u64::from(ids[&boss]).to_string();
    tick(&mut zone, 1);
    assert_eq!(zone.agent(ids[&giver]).unwrap()[1], "0 Some(Err(Failed))");
}

#[test]
fn an_exit_heard_before_an_import_is_not_that_of_a_local_with_the_same_id() {
    let mourner = action("mourn", async |cx: Cx<Diary>| {
        let outcome = cx.exit_of(nth(0)).await?;
        note(cx, &format!("{outcome:?}"));
        cx.wait(FRAME * 99).await
    });
    let tree = Tree::new("mourner", mourner);
    let (mut home, _) = after(0, &boss(1));
    let id = home.spawn(&tree, Diary::new());
    tick(&mut home, 3);

    let (mut zone, _) = after(0, &Tree::new("local", wait(FRAME * 4)));
    let id = Restore::new(&through_bytes(&home), [&tree]).add_to(&mut zone).unwrap()[&id];
    tick(&mut zone, 6);
    assert_eq!(zone.agent(id).unwrap(), &["1 Some(Err(Failed))", "4 Some(Ok(()))"]);
}

#[tokio::test(start_paused = true)]
async fn an_exit_that_has_come_goes_with_its_agent_into_a_run() {
    let tree = Tree::new("giver", watch(nth(1)));
    let (mut stage, _) = after(0, &tree);
    stage.spawn(&boss(3), Diary::new());
    tick(&mut stage, 4);
    let exit = tree.restore(&through_bytes(&stage)).unwrap().await;
    assert_eq!(exit.agent, ["4 Some(Err(Failed))"]);
}

#[test]
fn exits_that_nobody_asks_for_again_do_not_pile_up() {
    let fickle = || {
        let watch = async |cx: Cx<Diary>| cx.exit_of(nth(cx.frame() + 1)).await.map(drop);
        Tree::new("fickle", action("watch", watch))
    };
    let idler = Tree::new("idler", idle());
    for is_reload in [false, true] {
        let (mut stage, id) = after(0, &fickle());
        (0..50).for_each(|_| _ = stage.spawn(&idler, Diary::new()));
        let sizes = [(); 40].map(|()| {
            tick(&mut stage, 1);
            if is_reload {
                stage.replace_tree(&fickle());
            } else {
                stage = Stage::restore(&through_bytes(&stage), [&fickle(), &idler]).unwrap();
            }
            stage.snapshot_of([id]).unwrap().to_bytes().len()
        });
        // The clock and the origin vary in length.
        assert!(sizes[39] < sizes[1] + 10, "{sizes:?}");
    }
}

#[test]
fn awaited_and_heard_exits_of_format_1_carry_on() {
    let mortal = |frames| Tree::new(format!("mortal {frames}"), wait(FRAME * frames).invert());
    let trees = [mortal(4), census(0..4), mortal(1), mortal(3)];
    let saved = golden::file("v1.exits.snapshot", || {
        let mut stage = Stage::new();
        trees.iter().for_each(|tree| _ = stage.spawn(tree, Diary::new()));
        tick(&mut stage, 4);
        stage.snapshot().unwrap()
    });
    let mut heir = Stage::restore(&saved, &trees).unwrap();
    assert_eq!(heir.snapshot().unwrap(), saved);
    tick(&mut heir, 3);
    assert_eq!(heir.drain_exits().last().unwrap().1.agent, ["6 3"]);
}
