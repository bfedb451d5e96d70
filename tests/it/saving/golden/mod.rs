//! Format 1, as it was first written. These files must open for ever, so never write them again.
//!
//! They hold [`stage`]: the snapshot after three frames, and the delta of the fourth. Between them
//! its agents are in every kind of node, and have every field of a record. Another pair holds
//! [`shards::stage`] in the same way, and one snapshot holds [`routines::stage`].

mod code;
mod files;
pub(super) mod routines;
mod shards;
mod stage;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use arborway::{Delta, Replica, StopCause};

use self::stage::{parts, stage, trees};
use super::*;

/// The kinds of node from code that can outlast a frame. Their names go into nodes' identities.
const KINDS: &str = "action at_least chance composite cooldown decorate finally force_failure \
    force_success forever grace guard idle if_then invert join limit on_error on_event on_stop once \
    parallel race race_ok random_selector random_sequence reactive_selector reactive_sequence repeat \
    repeat_until repeat_until_failure request retry run_while selector sequence service stand_in step \
    switch timeout try_join uninterruptible utility wait wait_until while_do";

/// The same of files, less the other spellings of one rule. `Sum` is the call of a subtree.
const TAGS: &str = "AtLeast BlackboardCheckInt Chance Cooldown Delay Fallback Finally ForceFailure \
    ForceSuccess Forever Grace Guard GuardedBy IfThenElse Inverter Join KeepRunningUntilFailure LoopInt \
    OnError OnStop Parallel ParallelAll Precondition Race RaceOk RandomSelector RandomSequence \
    RandomSleep ReactiveFallback ReactiveSequence Repeat RepeatUntil RepeatUntilFailure \
    RetryUntilSuccessful RunOnce Sequence SequenceWithMemory Service SkipUnlessUpdated Sleep Sum \
    Switch2 Timeout TryCatch TryJoin Uninterruptible Utility WaitUntil WaitUntilStopped \
    WaitUntilSuccess WaitValueUpdate WhileDo WhileDoElse";

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/saving/golden").join(name)
}

fn snapshot() -> Snapshot {
    Snapshot::from_bytes(&fs::read(path("v1.snapshot")).unwrap()).unwrap()
}

/// A snapshot of something that format 1 has gained. Set `ARBORWAY_NEW_GOLDEN` to `make` a new one.
pub(crate) fn file(name: &str, make: impl FnOnce() -> Snapshot) -> Snapshot {
    if !path(name).exists() && std::env::var_os("ARBORWAY_NEW_GOLDEN").is_some() {
        fs::write(path(name), make().to_bytes()).unwrap();
    }
    Snapshot::from_bytes(&fs::read(path(name)).unwrap()).unwrap()
}

fn delta() -> Delta {
    Delta::from_bytes(&fs::read(path("v1.delta")).unwrap()).unwrap()
}

/// Ends every pause after the fourth frame, plays on, and checks every diary.
#[track_caller]
fn carries_on(mut stage: Stage<Diary>) {
    let behind = 4 - stage.frames() as u32;
    tick(&mut stage, behind);
    let ids: Vec<_> = stage.agents().map(|(id, _)| id).collect();
    ids.into_iter().for_each(|id| stage.resume(id).unwrap());
    tick(&mut stage, 16);
    assert!(stage.is_empty(), "every agent has finished");
    let diaries: BTreeMap<_, _> =
        stage.drain_exits().map(|(id, exit)| (u64::from(id), exit.agent.join(", "))).collect();
    let differs = |(id, (tree, told)): (u64, (Tree<_>, &str))| {
        let found = diaries.get(&id);
        // Those that leave on the fourth frame are no longer in the delta's stage.
        let has_left = behind == 0 && told.rsplit(", ").all(|line| line.starts_with("3 "));
        (!has_left && found.is_none_or(|found| found != told))
            .then(|| (tree.name().to_owned(), found))
    };
    assert_eq!((0..).zip(parts()).filter_map(differs).collect::<Vec<_>>(), []);
}

#[test]
fn the_stage_that_was_saved_has_these_diaries_without_a_move() {
    let (stage, _script) = stage();
    carries_on(stage);
}

#[test]
fn a_snapshot_of_format_1_carries_on() {
    let snapshot = snapshot();
    assert_eq!((snapshot.frames(), snapshot.now(), snapshot.epoch()), (3, FRAME * 3, 5));
    carries_on(Stage::restore(&snapshot, &trees()).unwrap());
}

#[test]
fn a_delta_of_format_1_carries_on() {
    let mut replica = Replica::new(snapshot());
    replica.apply(&delta()).unwrap();
    carries_on(replica.restore(&trees()).unwrap());
}

#[test]
fn a_snapshot_and_a_delta_of_shards_carry_on() {
    let read = |name| fs::read(path(name)).unwrap();
    let mut replica = Replica::new(Snapshot::from_bytes(&read("v1.shards.snapshot")).unwrap());
    let mut stage = shards::Sharded::restore(replica.snapshot(), [&shards::tree()]).unwrap();
    let ids: Vec<_> = stage.agents().map(|(id, _)| id.to_string()).collect();
    assert_eq!(ids, ["0v0", "2:0v1", "2:2v0", "2:3v0"]);
    assert_eq!((stage.shards().len(), shards::commands(&mut stage, 7)), (4, vec![3, 5, 6, 7]));

    replica.apply(&Delta::from_bytes(&read("v1.shards.delta")).unwrap()).unwrap();
    let mut stage = shards::Sharded::restore(replica.snapshot(), [&shards::tree()]).unwrap();
    assert_eq!(shards::commands(&mut stage, 6), [5, 6, 7]);
    assert_eq!(stage.shards_mut()[2].spawn(&shards::tree(), 0).to_string(), "2:0v2");
}

#[test]
fn a_snapshot_of_routines_carries_on() {
    let saved = file("v1.routines.snapshot", || routines::stage().snapshot().unwrap());
    for snapshot in [saved, through_bytes(&routines::stage())] {
        let mut stage = Stage::restore(&snapshot, &routines::trees()).unwrap();
        assert!(stage.snapshot().unwrap().delta_since(&snapshot).ids().next().is_none());
        tick(&mut stage, 9);
        let tell = |exit: Exit<Diary>| {
            exit.agent.into_iter().chain(exit.error.map(|it| it.to_string())).collect::<Vec<_>>()
        };
        let told: BTreeMap<_, _> =
            stage.drain_exits().map(|(id, exit)| (id, tell(exit).join(", "))).collect();
        assert_eq!(
            told.into_values().collect::<Vec<_>>(),
            [
                "5 Err(Stopped)",
                "5 Err(Stopped)",
                "5 left, 5 Err(Stopped)",
                "0 bows, 7 2 0.683 Some(7) 9 Err(Failed) 4 5 Some(Ok(())) 10ms",
                "0 foot sets out, 0 horse sets out, 1 horse arrives, 2 foot arrives, 2 late sets out, \
                 2 early sets out, 6 early arrives",
                "2 walked, 4 walked, 6 walked, 6 2",
                "3 6v0-888c705c2e6936ae-1",
                "3 6",
                "5 left, 5 relieved",
                "with_an_error/script: an error occurred when formatting an argument"
            ]
        );
    }
}

#[test]
fn every_kind_of_node_is_running_in_the_snapshot() {
    let stage = Stage::restore(&snapshot(), &trees()).unwrap();
    let running = stage.agents().flat_map(|(id, _)| stage.running(id));
    let kinds: BTreeSet<_> = running.map(|node| node.kind().to_owned()).collect();
    let wanted = KINDS.split(' ').chain(TAGS.split(' '));
    assert_eq!(wanted.filter(|&kind| !kinds.contains(kind)).collect::<Vec<_>>(), [""; 0]);
}

/// So a host of an earlier release can take over from this one.
#[test]
fn what_was_read_is_written_alike() {
    let again = Stage::restore(&snapshot(), &trees()).unwrap().snapshot().unwrap();
    let changed: Vec<_> = again.delta_since(&snapshot()).ids().collect();
    assert_eq!(changed, []);
    assert!(again.to_bytes() == fs::read(path("v1.snapshot")).unwrap());
    assert!(delta().to_bytes() == fs::read(path("v1.delta")).unwrap());
}

/// No one snapshot has them all.
#[test]
fn public_enums_keep_their_stored_numbers() {
    use {Halt::*, StopCause as Cause};
    let halts = [Stopped, Error, Suspended, Skipped, Failed];
    assert_eq!(postcard::to_stdvec(&halts).unwrap(), [0, 1, 2, 3, 4]);
    let causes = [
        Cause::Caller,
        Cause::Owner,
        Cause::Switch,
        Cause::Timeout,
        Cause::Race,
        Cause::Guard,
        Cause::Reconsidered,
        Cause::Error,
        Cause::Parent,
    ];
    assert_eq!(postcard::to_stdvec(&causes).unwrap(), [0, 1, 2, 3, 4, 5, 6, 7, 8]);
}

/// Outside services keep these.
#[test]
fn an_idempotency_key_keeps_its_text() {
    let tree = Tree::new(
        "looter",
        action("loot", async |cx: Cx<Diary>| {
            let key = cx.idempotency_key().to_string();
            cx.with(|diary, _| diary.push(key));
            Ok(())
        }),
    );
    let story = story(&mut after(1, &tree).0);
    let (origin, rest) = story.split_once('-').unwrap();
    assert_eq!((origin.len(), rest), (16, "0v0-c63d054e26a9ec23-1"));
}

#[test]
#[ignore = "writes the files that are missing, as those of a new format are"]
fn write_the_files() {
    let write = |stem: &str, old: Snapshot, new: Snapshot| {
        let files = [("snapshot", old.to_bytes()), ("delta", new.delta_since(&old).to_bytes())];
        for (kind, bytes) in files {
            let path = path(&format!("{stem}.{kind}"));
            if !path.exists() {
                fs::write(path, bytes).unwrap();
            }
        }
    };
    let (mut stage, _script) = stage();
    let old = stage.snapshot().unwrap();
    tick(&mut stage, 1);
    write("v1", old, stage.snapshot().unwrap());

    let mut stage = shards::stage();
    let old = stage.snapshot().unwrap();
    shards::commands(&mut stage, 1);
    write("v1.shards", old, stage.snapshot().unwrap());
}
