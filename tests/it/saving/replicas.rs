//! Deltas, and the replicas that apply them.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use arborway::{Delta, Replica, ReplicaError};

use super::property::{self, Host};
use super::*;
use crate::generate::seeds;

fn delta(new: &Snapshot, old: &Snapshot) -> Delta {
    Delta::from_bytes(&new.delta_since(old).to_bytes()).unwrap()
}

fn clock() -> Tree<Diary> {
    Tree::new("clock", forever(say("tick")))
}

/// The snapshots after each of four frames.
fn history(stage: &mut Stage<Diary>) -> [Snapshot; 4] {
    [(); 4].map(|()| {
        tick(stage, 1);
        through_bytes(stage)
    })
}

#[test]
fn a_delta_holds_only_the_agents_that_changed() {
    const ALARM: Key<bool> = Key::new("alarm").with_default(|| false);
    let waits = [pause("rest", 99), cast(99), wait_until(ALARM.is(true)).boxed()];
    let sleeper = Tree::new("sleeper", race(waits).timeout(FRAME * 99));
    let (mut stage, busy) = after(0, &clock());
    let sleepers: Vec<_> = (0..500).map(|_| stage.spawn(&sleeper, Diary::new())).collect();
    tick(&mut stage, 1);
    let base = through_bytes(&stage);

    stage.agent_mut(sleepers[7]).unwrap().clear();
    stage.force_stop(sleepers[499]).unwrap();
    let newcomer = stage.spawn(&Tree::new("newcomer", idle()), Diary::new());
    tick(&mut stage, 5);
    let latest = through_bytes(&stage);
    let delta = delta(&latest, &base);
    assert!(delta.ids().eq([busy, sleepers[7], newcomer]));
    assert!(delta.to_bytes().len() < 500, "under a byte for each sleeper");

    let mut replica = Replica::new(base);
    replica.apply(&delta).unwrap();
    assert_eq!(replica.snapshot(), &latest);
}

#[test]
fn a_replica_of_a_generated_stage_is_always_its_equal() {
    for case in seeds(10).map(property::case) {
        let mut host = Host::new(&case, false);
        let mut replica = Replica::new(through_bytes(&host.stage));
        for frame in 0..case.script.len() {
            host.frame(&case, frame, [false; 2]);
            let latest = host.stage.snapshot().unwrap();
            replica.apply(&delta(&latest, replica.snapshot())).unwrap();
            assert_eq!(replica.snapshot().to_bytes(), latest.to_bytes(), "seed {}", case.seed);
        }
    }
}

#[test]
fn a_replica_runs_no_user_code_until_it_is_woken_and_ticked() {
    let calls = Arc::new(AtomicU32::new(0));
    let counted = Arc::clone(&calls);
    let count =
        effect("count", move |_: &mut Diary, _| _ = counted.fetch_add(1, Ordering::Relaxed));
    let tree = Tree::new("mage", cast(6).service(count));
    let history = history(&mut after(0, &tree).0);
    assert_eq!(calls.load(Ordering::Relaxed), 4);

    let mut replica = Replica::new(history[0].clone());
    history.windows(2).for_each(|pair| replica.apply(&delta(&pair[1], &pair[0])).unwrap());
    assert_eq!(replica.snapshot().agents::<Diary>().next().unwrap().unwrap().1, ["0 pay"]);
    let mut heir = replica.restore([&tree]).unwrap();
    assert_eq!(calls.load(Ordering::Relaxed), 4);
    tick(&mut heir, 3);
    assert_eq!((story(&mut heir), calls.load(Ordering::Relaxed)), ("0 pay, 6 hit".into(), 7));
}

#[test]
fn a_replica_notices_a_gap_and_mends_it_with_a_whole_snapshot() {
    let [first, second, third, fourth] = history(&mut after(0, &clock()).0);
    let mut replica = Replica::new(first.clone());
    let refusal = replica.apply(&delta(&third, &second));
    assert!(matches!(refusal, Err(ReplicaError::Gap { has: 1, needs: 2, .. })));
    assert_eq!(replica.snapshot(), &first);

    replica.reset(third.clone()).unwrap();
    assert!(matches!(
        replica.apply(&delta(&second, &first)),
        Err(ReplicaError::Stale { frames: 2, .. })
    ));
    replica.apply(&delta(&fourth, &third)).unwrap();
    assert_eq!(replica.snapshot(), &fourth);
}

#[test]
fn a_change_between_two_frames_is_a_gap_too() {
    let (mut stage, id) = after(1, &clock());
    let mut replica = Replica::new(through_bytes(&stage));
    stage.agent_mut(id).unwrap().clear();
    let lost = through_bytes(&stage);
    tick(&mut stage, 1);
    assert!(matches!(
        replica.apply(&delta(&through_bytes(&stage), &lost)),
        Err(ReplicaError::Gap { .. })
    ));
}

#[test]
fn once_a_replica_follows_an_heir_it_refuses_the_old_host() {
    let [first, second, _, fourth] = history(&mut after(0, &clock()).0);
    let mut replica = Replica::new(first.clone());
    let mut heir = Replica::new(first.clone()).restore([&clock()]).unwrap();
    tick(&mut heir, 1);
    let heirs = through_bytes(&heir);
    replica.apply(&delta(&heirs, &first)).unwrap();

    for refusal in [replica.apply(&delta(&fourth, &second)), replica.reset(fourth)] {
        assert!(matches!(refusal, Err(ReplicaError::Stale { epoch: 0, frames: 4, .. })));
    }
    assert_eq!((replica.snapshot(), heirs.epoch()), (&heirs, 1));
}

#[test]
fn a_replica_of_some_agents_refuses_to_wake() {
    let (mut stage, near) = after(1, &clock());
    stage.spawn(&clock(), Diary::new());
    let replica = Replica::new(stage.snapshot_of([near]).unwrap());
    assert_eq!(replica.restore([&clock()]).unwrap_err(), arborway::RestoreError::NotWhole);
}
