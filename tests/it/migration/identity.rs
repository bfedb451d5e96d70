//! Lifelong ids.

use std::collections::BTreeMap;
use std::sync::Arc;

use arborway::prelude::*;
use arborway::testing::FRAME;
use arborway::{CancellationToken, LifelongId, ShardedStage, WorldView};

fn idler() -> Tree<u32> {
    Tree::new("idler", idle())
}

fn moved(stage: &Stage<u32>, tree: &Tree<u32>) -> Stage<u32> {
    let snapshot = Snapshot::from_bytes(&stage.snapshot().unwrap().to_bytes()).unwrap();
    Stage::restore(&snapshot, [tree]).unwrap()
}

#[test]
fn an_id_lasts_through_epochs_restores_and_imports_and_then_finds_nobody() {
    let (tree, mut stage, mut names) = (idler(), Stage::new(), Vec::new());
    for round in 0..6 {
        let id = stage.spawn(&tree, round);
        names.push(stage.lifelong_id(id).unwrap());
        stage.set_epoch(round.into());
        stage = moved(&stage, &tree);
        if round % 2 == 1 {
            let mut next = Stage::new();
            next.spawn(&tree, 100);
            Restore::new(&stage.snapshot().unwrap(), [&tree]).add_to(&mut next).unwrap();
            stage = next;
        }
        let found = names.iter().map(|&name| *stage.agent(stage.find(name).unwrap()).unwrap());
        assert!(found.eq(0..=round));
        let saved: Vec<_> = stage.snapshot().unwrap().lifelong_ids().map(Result::unwrap).collect();
        assert!(stage.agents().map(|(id, _)| stage.lifelong_id(id).unwrap()).eq(saved));
    }
    stage.force_stop_all();
    stage.flush(&mut ());
    (0..20).for_each(|_| _ = stage.spawn(&tree, 200));
    assert!(names.iter().all(|&name| stage.find(name).is_none()));
}

#[test]
fn an_agent_of_lost_frames_is_not_taken_for_the_one_that_gets_its_place() {
    let (tree, mut host) = (idler(), Stage::new());
    host.set_epoch(1);
    let mut heir = moved(&host, &tree);
    let lost = [host.spawn(&tree, 1), host.spawn(&tree, 2)];

    let before_its_epoch = heir.spawn(&tree, 3);
    heir.set_epoch(2);
    assert_eq!([before_its_epoch, heir.spawn(&tree, 4)], lost);
    for heir in [moved(&heir, &tree), heir] {
        assert_eq!(lost.map(|id| heir.find(host.lifelong_id(id).unwrap())), [None; 2]);
    }
}

#[test]
fn a_stage_with_no_epoch_is_restored_as_an_exact_twin() {
    let (tree, mut host) = (idler(), Stage::new());
    let mut twin = moved(&host, &tree);
    let id = host.spawn(&tree, 1);
    twin.spawn(&tree, 1);
    assert_eq!(twin.lifelong_id(id), host.lifelong_id(id));
}

#[test]
fn a_copy_is_somebody_else() {
    let (tree, mut stage) = (idler(), Stage::new());
    let id = stage.spawn(&tree, 1);
    let (name, template) = (stage.lifelong_id(id).unwrap(), stage.snapshot().unwrap());
    assert_eq!(Restore::new(&template, [&tree]).as_copy(0).into_stage().unwrap().find(name), None);
    let copy = Restore::new(&template, [&tree]).as_copy(0).add_to(&mut stage).unwrap()[&id];
    assert_eq!(stage.find(name), Some(id));
    assert_eq!(stage.find(stage.lifelong_id(copy).unwrap()), Some(copy));
}

#[test]
fn a_leaf_names_itself_and_those_that_it_has_just_spawned() {
    type Names = Vec<(AgentId, LifelongId)>;
    let imp = Tree::new("imp", idle());
    let summon = action("summon", async move |cx: Cx<(), Names>| {
        let imp = cx.spawn(&imp, ())?;
        for (id, name) in [(cx.id(), cx.lifelong_id()), (imp, cx.lifelong_id_of(imp).unwrap())] {
            assert_eq!(cx.find(name), Some(id));
            cx.with(|_, names| names.push((id, name)));
        }
        assert_eq!((cx.lifelong_id_of(99.into()), cx.find(99.into())), (None, None));
        Ok(())
    });
    let (mut stage, mut names) = (Stage::new(), Names::new());
    stage.set_epoch(3);
    stage.spawn(&Tree::new("witch", sequence((summon, idle()))), ());
    stage.tick(&mut names, FRAME);
    assert_eq!(names.len(), 2);
    assert!(names.iter().all(|&(id, name)| stage.lifelong_id(id) == Some(name)));
}

#[tokio::test(start_paused = true)]
async fn an_id_lasts_through_an_awaited_run() {
    let note = effect("note", |name: &mut Option<LifelongId>, _| {
        *name = Some(Cx::<Option<LifelongId>>::current().lifelong_id());
    });
    let tree = Tree::new("loner", sequence((note, idle())));
    for others in 0..2 {
        let mut stage = Stage::new();
        stage.set_epoch(1);
        let id = (0..=others).map(|_| stage.spawn(&tree, None)).last().unwrap();
        let (name, token) = (stage.lifelong_id(id), CancellationToken::new());
        let run =
            tree.restore(&stage.snapshot_of([id]).unwrap()).unwrap().suspend_on(token.clone());
        let suspend = async {
            tokio::time::sleep(FRAME).await;
            token.cancel();
        };
        let (exit, ()) = tokio::join!(run, suspend);
        assert_eq!(exit.agent, name);
        assert_eq!(exit.snapshot().unwrap().lifelong_ids().next().unwrap().ok(), name);
    }
}

#[test]
fn shards_find_each_others_agents_after_a_restore() {
    let tree: Tree<u32, WorldView<(), ()>> = Tree::new("idler", idle());
    let mut stage = ShardedStage::new(3);
    stage.shards_mut().iter_mut().for_each(|shard| shard.set_epoch(1));
    let ids: Vec<_> = (0..7).map(|number| stage.spawn(&tree, number)).collect();
    stage.tick(&Arc::new(()), FRAME);
    let heir = ShardedStage::restore(&stage.snapshot().unwrap(), [&tree]).unwrap();
    assert!(ids.iter().all(|&id| heir.find(stage.lifelong_id(id).unwrap()) == Some(id)));
}

#[test]
fn an_id_is_text_wherever_it_is_stored() {
    let name = LifelongId::from(u128::MAX - 1);
    let json = serde_json::to_string(&BTreeMap::from([(name, name)])).unwrap();
    assert_eq!(json, format!(r#"{{"{name}":"fffffffffffffffffffffffffffffffe"}}"#));
    assert_eq!(
        serde_json::from_str::<BTreeMap<LifelongId, LifelongId>>(&json).unwrap()[&name],
        name
    );
    assert_eq!(name.to_string().parse(), Ok(name));
    assert!(serde_json::from_str::<LifelongId>(r#""7v0""#).is_err());
}
