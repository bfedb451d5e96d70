//! Several that live on from one snapshot.

use std::collections::BTreeSet;
use std::sync::Arc;

use arborway::{IdempotencyKey, Restore, ShardedStage, WorldView};

use super::*;

type Loot = Option<(IdempotencyKey, u64)>;

/// It takes its key on its first frame, and shows it on its third with a roll.
fn boss<W: 'static>() -> Tree<Loot, W> {
    let loot = async |cx: Cx<Loot, W>| {
        cx.idempotency_key();
        cx.wait_named("fight", FRAME * 2).await?;
        let loot = (cx.idempotency_key(), cx.random().to_bits());
        cx.with(|own, _| *own = Some(loot));
        cx.wait(FRAME).await
    };
    Tree::new("boss", action("loot", loot))
}

/// A boss that has not begun, and one that was imported in mid-fight.
fn dungeon() -> (Stage<Loot>, [AgentId; 2]) {
    let (mut elsewhere, mut dungeon, tree) = (Stage::new(), Stage::new(), boss());
    let old = elsewhere.spawn(&tree, None);
    tick(&mut elsewhere, 1);
    let ids = Restore::new(&through_bytes(&elsewhere), [&tree]).add_to(&mut dungeon).unwrap();
    let native = dungeon.spawn(&tree, None);
    (dungeon, [native, ids[&old]])
}

fn loot_of(mut stage: Stage<Loot>) -> Vec<Loot> {
    tick(&mut stage, 5);
    stage.drain_exits().map(|(_, exit)| exit.agent).collect()
}

/// `play` restores as a copy with this seed, or else as an heir.
#[track_caller]
fn copies_differ(agents: usize, play: impl Fn(Option<u64>) -> Vec<Loot>) {
    let [heir, first, second, same_seed] = [None, Some(0), Some(1), Some(1)].map(&play);
    assert_eq!(heir, play(None));
    let all = [&heir, &first, &second, &same_seed].into_iter().flatten().flatten();
    assert_eq!(all.map(|(key, _)| key).collect::<BTreeSet<_>>().len(), 4 * agents);
    let rolls = |loot: &[Loot]| loot.iter().flatten().map(|it| it.1).collect::<BTreeSet<_>>();
    assert!(rolls(&first).is_disjoint(&rolls(&heir)) && rolls(&first).is_disjoint(&rolls(&second)));
    assert_eq!(rolls(&second), rolls(&same_seed));
}

fn restore<'a, W: 'static>(
    snapshot: &'a Snapshot,
    tree: &'a Tree<Loot, W>,
    seed: Option<u64>,
) -> Restore<'a, Loot, W> {
    seed.into_iter().fold(Restore::new(snapshot, [tree]), Restore::as_copy)
}

#[test]
fn copies_of_a_stage_or_of_chosen_agents_have_their_own_keys_and_dice() {
    let ((dungeon, ids), tree) = (dungeon(), boss());
    for saved in [dungeon.snapshot().unwrap(), dungeon.snapshot_of(ids).unwrap()] {
        copies_differ(2, |seed| loot_of(restore(&saved, &tree, seed).into_stage().unwrap()));
        copies_differ(2, |seed| {
            let mut zone = Stage::new();
            restore(&saved, &tree, seed).add_to(&mut zone).unwrap();
            loot_of(zone)
        });
    }
}

#[test]
fn so_do_copies_of_shards() {
    let (mut dungeon, tree) = (ShardedStage::<Loot, ()>::new(3), boss::<WorldView<()>>());
    (0..3).for_each(|_| _ = dungeon.spawn(&tree, None));
    dungeon.tick(&Arc::new(()), FRAME);
    let saved = dungeon.snapshot().unwrap();
    copies_differ(3, |seed| {
        let mut stage = restore(&saved, &tree, seed).into_sharded_stage().unwrap();
        (0..5).for_each(|_| _ = stage.tick(&Arc::new(()), FRAME));
        stage.drain_exits().map(|(_, exit)| exit.agent).collect()
    });
}

#[test]
fn so_do_copies_that_are_awaited() {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_time().start_paused(true).build().unwrap();
    let ((dungeon, ids), tree) = (dungeon(), boss());
    for id in ids {
        let saved = dungeon.snapshot_of([id]).unwrap();
        copies_differ(1, |seed| {
            let run = async { restore(&saved, &tree, seed).into_run(()).unwrap().await };
            vec![runtime.block_on(run).agent]
        });
    }
}

#[test]
fn a_copy_keeps_its_keys_and_dice_when_it_moves() {
    let (saved, tree) = (through_bytes(&dungeon().0), boss());
    let mut copy = restore(&saved, &tree, Some(7)).into_stage().unwrap();
    tick(&mut copy, 1);
    assert_eq!(loot_of(moved(&copy, &tree)), loot_of(copy));
}
