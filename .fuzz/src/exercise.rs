//! Using a snapshot in every way. Any panic is a finding, even one that a stage would catch.

use std::pin::pin;
use std::sync::LazyLock;

use arborway::observe::Observer;
use arborway::{Delta, Replica, ReplicaError, Restore, RestoreError};
use futures::FutureExt;
use tokio::runtime::{Builder, Runtime};

use super::*;

/// It only lends runs a timer, and is never driven.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    Builder::new_current_thread().enable_time().start_paused(true).build().unwrap()
});

/// Shows the snapshot, and plays whatever it restores as shards, a stage, an import and a run.
pub fn exercise(snapshot: &Snapshot) {
    assert!(snapshot.to_json().starts_with('{'));
    assert_eq!(&Snapshot::from_bytes(&snapshot.to_bytes()).unwrap(), snapshot);
    play_shards(snapshot);
    let restore = || Restore::new(snapshot, &*TREES).restart_misfits(|_, _| {});
    let Ok(stage) = restore().into_stage() else { return };
    play(stage, 8);

    let mut watched = Stage::new();
    watched.add_observer(Observer::new(|event| drop(event.node.path())));
    tick(&mut watched, 1);
    restore().add_to(&mut watched).unwrap();
    play(watched, 1);

    let _runtime = RUNTIME.enter();
    if let Ok(run) = restore().into_run(()) {
        pin!(run).now_or_never();
    }
}

/// Plays some frames and asks for a stop. What it saves on the way must be good.
fn play(mut stage: Stage<Diary>, frames: u32) {
    let mut replica = Replica::new(stage.snapshot().unwrap());
    let shown = stage.agents().flat_map(|(id, _)| stage.cues(id, &cues::POSE));
    assert!(shown.filter_map(|cue| cue.progress(stage.now())).all(|it| (0.0..=1.0).contains(&it)));
    tick(&mut stage, frames);
    stage.request_stop_all();
    tick(&mut stage, 1);

    let latest = through_bytes(&stage);
    let delta = Delta::from_bytes(&latest.delta_since(replica.snapshot()).to_bytes()).unwrap();
    match replica.apply(&delta) {
        Ok(()) => assert_eq!(replica.snapshot(), &latest),
        // A made-up mark can wrap around.
        Err(error) => assert!(matches!(error, ReplicaError::Stale { .. }), "{error}"),
    }
    Restore::new(&latest, &*TREES).restart_misfits(still_lacks_its_tree).dry_run().unwrap();
    tick(&mut stage, 4);
}

/// The only misfit that a stage can save is one that the last restore left idle.
fn still_lacks_its_tree<A>(_: &mut A, misfit: &RestoreError) {
    assert!(matches!(misfit, RestoreError::UnknownTree { .. }), "{misfit}");
}

fn play_shards(snapshot: &Snapshot) {
    let tree = shards::tree();
    let restore = Restore::new(snapshot, [&tree]).restart_misfits(|_, _| {});
    let Ok(mut stage) = restore.into_sharded_stage() else { return };
    stage.set_threads(1);
    shards::commands(&mut stage, 2);
    let id = stage.spawn(&tree, 2);
    assert_eq!(stage.agent(id), Some(&2));
    let latest = Snapshot::from_bytes(&stage.snapshot().unwrap().to_bytes()).unwrap();
    Restore::new(&latest, [&tree]).restart_misfits(still_lacks_its_tree).dry_run().unwrap();
    shards::commands(&mut stage, 4);
}
