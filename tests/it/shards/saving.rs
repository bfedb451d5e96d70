//! Snapshots of shards.

use arborway::{Delta, Replica, Restore, RestoreError};

use super::*;

fn counter() -> Tree<u32, Log> {
    Tree::new("counter", forever(effect("count", |n: &mut u32, _: &mut Log| *n += 10)))
}

fn agents(stage: &Logged) -> Vec<(AgentId, u32)> {
    stage.agents().map(|(id, n)| (id, *n)).collect()
}

#[test]
fn empty_shards_survive_and_give_the_same_ids() {
    let (tree, mut host) = (counter(), Logged::new(4));
    host.shards_mut()[1].spawn(&tree, 0);
    let snapshot = Snapshot::from_bytes(&host.snapshot().unwrap().to_bytes()).unwrap();
    let mut heir = Logged::restore(&snapshot, [&tree]).unwrap();
    assert_eq!((heir.shards().len(), heir.snapshot().unwrap()), (4, snapshot));
    for n in 0..8 {
        assert_eq!(heir.spawn(&tree, n), host.spawn(&tree, n));
    }
}

#[test]
fn a_replica_follows_by_deltas() {
    let tree = counter();
    let (mut host, ids) = stage_of([&tree; 3]);
    let mut replica = Replica::new(Logged::new(5).snapshot().unwrap());
    for (n, id) in (0..).zip(ids) {
        host.shard_of_mut(id).force_stop(id).unwrap();
        host.shards_mut()[1].spawn(&tree, n);
        tick(&mut host);
        let latest = host.snapshot().unwrap();
        let bytes = latest.delta_since(replica.snapshot()).to_bytes();
        replica.apply(&Delta::from_bytes(&bytes).unwrap()).unwrap();
        assert_eq!(*replica.snapshot(), latest);
    }
    assert_eq!(agents(&Logged::restore(replica.snapshot(), [&tree]).unwrap()), agents(&host));
}

#[test]
fn a_plain_stage_refuses_shards_but_can_import_their_agents() {
    let tree = counter();
    let snapshot = stage_of([&tree; 3]).0.snapshot().unwrap();
    assert_eq!(Stage::restore(&snapshot, [&tree]).unwrap_err(), RestoreError::NotOneShard(3));

    let mut plain = Stage::new();
    Restore::new(&snapshot, [&tree]).add_to(&mut plain).unwrap();
    let one = Logged::restore(&plain.snapshot().unwrap(), [&tree]).unwrap();
    assert_eq!(one.shards().len(), 1);
    assert_eq!(agents(&one), [0, 1, 2].map(|n| (u64::from(n).into(), n)));
}

#[test]
fn agents_move_between_shards_by_snapshot() {
    let tree = counter();
    let (mut stage, [_, mover, _]) = stage_of([&tree; 3]);
    let snapshot = stage.shard_of(mover).snapshot().unwrap();
    assert_eq!(Stage::restore(&snapshot, [&tree]).unwrap().len(), 1);

    let ids = Restore::new(&snapshot, [&tree]).add_to(&mut stage.shards_mut()[2]).unwrap();
    stage.shard_of_mut(mover).suspend(mover).unwrap();
    tick(&mut stage);
    assert_eq!((ids[&mover].shard(), stage.agent(ids[&mover])), (2, Some(&11)));
    assert_eq!(stage.agent(mover), None);
}

#[test]
fn one_confirmation_reaches_every_shard() {
    let durable = action("durable", async |cx: Cx<u32, Log>| cx.checkpointed().await);
    let tree = Tree::new("looter", sequence((durable, says("loot"))));
    let (mut stage, _) = stage_of([&tree; 2]);
    let checkpoints = stage.keep_checkpoints();
    assert_eq!([tick(&mut stage), tick(&mut stage)].concat(), NOTHING);
    checkpoints.confirm(stage.snapshot().unwrap().mark());
    assert_eq!(tick(&mut stage), ["0: loot", "1: loot"]);
}
