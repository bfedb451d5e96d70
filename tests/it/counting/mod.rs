//! What frames cost, counted in allocations, polls and live bytes.

mod heap;

use std::collections::HashSet;
use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Poll, Waker};
use std::time::Duration;

use arborway::history::Recorder;
use arborway::migration::store::MemoryStore;
use arborway::migration::{Checkpoint, Standby, Zone};
use arborway::prelude::*;
use tokio::sync::Semaphore;

use crate::support::*;

const HOUR: Duration = Duration::from_hours(1);

#[test]
fn the_allocator_counts() {
    let (allocations, bytes) = (heap::allocations(), heap::live_bytes());
    let block = std::hint::black_box(vec![0u8; 100]);
    assert_eq!((heap::allocations() - allocations, heap::live_bytes() - bytes), (1, 100));
    drop(block);
    assert_eq!(heap::live_bytes(), bytes);
}

#[test]
fn a_recorder_holds_no_more_than_its_budget_whatever_the_agents_do() {
    const BUDGET: usize = 512 << 10;
    let noisy = effect("noisy", |_: &mut u32, _| {
        let cx = Cx::<u32>::current();
        cx.note(cx.frame());
        cx.set(&Key::<u64>::named(format!("key {}", cx.frame() % 7)), cx.frame());
    });
    let mut trees: Vec<_> = restless().into_iter().map(|(_, tree)| tree).collect();
    trees.push(Tree::new("noisy", forever(noisy)));
    let (mut stage, recorder) = (Stage::new(), Recorder::new(BUDGET));
    stage.set_recorder(recorder.clone());
    trees.iter().cycle().take(120).for_each(|tree| _ = stage.spawn(tree, 0));
    for frame in 0..400 {
        let arrow = stage.spawn(&Tree::new(format!("arrow {frame}"), wait(FRAME)), 0);
        stage.share_board(arrow, &SharedBoard::new("volley")).unwrap();
        stage.tick(&mut (), FRAME);
        assert!(recorder.used_bytes() <= BUDGET);
    }
    drop(stage);
    let before = heap::live_bytes();
    drop(recorder);
    let held = (before - heap::live_bytes()).cast_unsigned();
    assert!((BUDGET * 2 / 3..=BUDGET).contains(&held), "{held}");
}

/// Counts its starts, and takes a frame to wind down.
async fn toil(cx: Cx<u32>) -> Outcome {
    cx.with(|starts, _| *starts += 1);
    let _ = cx.wait(FRAME * 3).await;
    cx.next_frame().await
}

/// Trees that never end, and keep starting and stopping leaves.
fn restless() -> Vec<(&'static str, Tree<u32>)> {
    let toil = || action("toil", toil);
    let boxed = || toil().boxed();
    let at_times = || condition("at times", |_: &u32, _| Cx::<u32>::current().frame() % 4 < 2);
    let flip = effect("flip", |_: &mut u32, _| {
        let cx = Cx::<u32>::current();
        cx.set(&A, cx.frame() % 8 < 4);
    });
    let alarm = guard(A.is(true), boxed()).stops(Stops::BothAndRestart).boxed();
    let walk = step("walk", |_: &mut u32, _, _: Step<'_>| Progress::Running);
    let own = async |_: Cx<u32>, child: Child| child.run().await;
    let laps = [
        (
            "unboxed",
            sequence((
                race((toil(), wait(FRAME), walk)),
                toil().timeout(FRAME).invert(),
                guard(at_times(), toil()),
            ))
            .boxed(),
        ),
        (
            "boxed",
            selector(vec![
                race(vec![boxed(), wait(FRAME).invert().boxed()]).boxed(),
                boxed().timeout(FRAME).boxed(),
            ])
            .boxed(),
        ),
        ("expiring", boxed().timeout(FRAME).stop_within(Duration::ZERO).boxed()),
        ("reactive", reactive_selector(vec![at_times().boxed(), boxed()]).boxed()),
        ("keyed", selector(vec![alarm, boxed()]).boxed().service(flip.boxed()).boxed()),
        ("cued", boxed().cue(&CueKey::new("pose"), 1).timeout(FRAME).boxed()),
        ("masked", boxed().finally(boxed()).boxed().timeout(FRAME).boxed()),
        (
            "remembering",
            random_sequence(vec![boxed().cooldown(FRAME * 5).boxed(), boxed().run_once().boxed()])
                .boxed(),
        ),
        ("own", boxed().decorate("own", own).boxed().timeout(FRAME).boxed()),
    ];
    laps.map(|(name, lap)| (name, Tree::new(name, forever(lap)))).into()
}

#[test]
fn a_steady_frame_of_a_stage_allocates_nothing() {
    for (name, tree) in restless() {
        let mut stage = Stage::new();
        for _ in 0..100 {
            stage.spawn(&tree, 0);
            stage.tick(&mut (), FRAME);
        }
        (0..100).for_each(|_| stage.tick(&mut (), FRAME));
        stage.agents_mut().for_each(|(_, starts)| *starts = 0);
        let before = heap::allocations();
        (0..100).for_each(|_| stage.tick(&mut (), FRAME));
        assert_eq!(heap::allocations() - before, 0, "{name}");
        assert_eq!(stage.agents().filter(|(_, starts)| **starts >= 10).count(), 100, "{name}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_steady_frame_of_a_run_allocates_nothing() {
    for (name, tree) in restless() {
        let mut run = std::pin::pin!(tree.run(0).frame_period(FRAME));
        assert!(tokio::time::timeout(FRAME * 100, &mut run).await.is_err());
        let before = heap::allocations();
        assert!(tokio::time::timeout(FRAME * 100, &mut run).await.is_err());
        assert_eq!(heap::allocations() - before, 0, "{name}");
    }
}

/// Writes a line whenever its agent is polled, since a narrow race polls all of its children.
fn spy() -> Branch {
    act("spy", |_| {
        poll_fn(|_| {
            note("polled");
            Poll::Pending
        })
    })
}

#[test]
fn a_waiting_agent_is_never_polled() {
    let (gate, tickets) =
        (Arc::new(Semaphore::new(0)), Arc::new(std::sync::Mutex::new(Vec::new())));
    let (_open, channel) = tokio::sync::watch::channel(());
    let waits = [
        wait(HOUR).boxed(),
        act("wait", |cx| cx.wait(HOUR)),
        idle().boxed().timeout(HOUR).boxed(),
        said("once").cooldown(HOUR).boxed().repeat(2).boxed().timeout(HOUR).boxed(),
        wait_until(A.is(true)).boxed(),
        guard(A.is(false), idle().boxed()).boxed(),
        selector(vec![
            guard(A.is(true), idle().boxed()).stops(Stops::Both).boxed(),
            idle().boxed(),
        ])
        .boxed(),
        act("channel", async move |cx| cx.until_stopped(channel.clone().changed()).await.map(drop)),
        act("semaphore", async move |_| gate.acquire().await.or_fail().map(drop)),
        request("ticket", move |_: &mut Npc, _, ticket| {
            tickets.clone().lock().unwrap().push(ticket)
        })
        .boxed(),
        on_event(&Topic::<()>::new("other"), |_: &mut Npc, _, ()| ()).boxed(),
        long("winding down", 999).timeout(Duration::ZERO).boxed(),
    ];
    for (index, waiting) in waits.into_iter().enumerate() {
        // None of these is news to it.
        let scenario = Scenario::new(race(vec![spy(), waiting]))
            .at(5, Cue::Set(B, true))
            .at(9, Cue::Set(A, false));
        let record = scenario.at(0, Cue::Set(A, false)).at(12, Cue::Send(1)).play();
        assert!(record.end.is_none(), "{index}");
        // A loop takes a second frame to find that it has to wait.
        assert_eq!(
            record.frames_of("polled"),
            if index == 3 { vec![0, 1] } else { vec![0] },
            "{index}"
        );
    }
}

/// Runs a thousand rounds, and checks that the last 990 leave no more on the heap than it held.
fn stays_flat(mut round: impl FnMut()) {
    (0..10).for_each(|_| round());
    let before = heap::live_bytes();
    (10..1000).for_each(|_| round());
    assert!(heap::live_bytes() <= before, "the heap grew by {}", heap::live_bytes() - before);
}

#[test]
fn a_million_spawns_and_despawns_leave_the_heap_flat() {
    let (mut stage, tree) = (Stage::new(), Tree::new("sleeper", wait(HOUR)));
    stays_flat(|| {
        (0..1000).for_each(|_| _ = stage.spawn(&tree, ()));
        stage.tick(&mut (), FRAME);
        stage.force_stop_all();
        stage.flush(&mut ());
        assert_eq!(stage.drain_exits().len(), 1000);
    });
}

/// Leaves the first ten of a crowd, and gives the ids of the rest. Some slots have been used twice.
fn spike(stage: &mut Stage<u32>, tree: &Tree<u32>, crowd: u32) -> Vec<AgentId> {
    let mut ids: Vec<_> = (0..crowd).map(|_| stage.spawn(tree, 0)).skip(10).collect();
    stage.tick(&mut (), FRAME);
    ids.iter().step_by(5_000).for_each(|&id| stage.force_stop(id).unwrap());
    stage.flush(&mut ());
    ids.extend((0..ids.len().div_ceil(5_000)).map(|_| stage.spawn(tree, 0)));
    ids.iter().for_each(|&id| _ = stage.force_stop(id));
    stage.flush(&mut ());
    drop(stage.drain_exits());
    ids
}

#[test]
fn the_heap_follows_those_who_are_left_after_a_spike() {
    let (mut stage, tree) = (Stage::new(), Tree::new("sleeper", wait(HOUR)));
    let before = heap::live_bytes();
    spike(&mut stage, &tree, 50_000);
    stage.tick(&mut (), FRAME);
    assert_eq!(stage.len(), 10);
    assert!(heap::live_bytes() - before < 100_000, "{}", heap::live_bytes() - before);
}

#[test]
fn giving_slots_back_changes_no_id() {
    let (mut stage, tree) = (Stage::new(), Tree::new("sleeper", wait(HOUR)));
    let former: HashSet<_> = spike(&mut stage, &tree, 20_000).into_iter().collect();
    let restored = |stage: &Stage<u32>| {
        let snapshot = Snapshot::from_bytes(&stage.snapshot().unwrap().to_bytes()).unwrap();
        Stage::restore(&snapshot, [&tree]).unwrap()
    };
    let with_all_slots = restored(&stage);
    stage.tick(&mut (), FRAME);
    let [expected, across_a_restore, ids] = [with_all_slots, restored(&stage), stage]
        .map(|mut stage| (0..21_000).map(|_| stage.spawn(&tree, 0)).collect::<Vec<_>>());
    assert!(ids == expected && across_a_restore == expected);
    assert!(!ids.iter().any(|id| former.contains(id)));
}

#[test]
fn the_waker_of_a_slot_that_was_given_back_wakes_nobody() {
    let (sender, wakers) = std::sync::mpsc::channel();
    let leak = action("leak", move |_: Cx<u32>| {
        poll_fn(move |task| {
            sender.send(task.waker().clone()).unwrap();
            Poll::Pending
        })
    });
    let (mut stage, tree) = (Stage::new(), Tree::new("leaker", leak));
    spike(&mut stage, &tree, 5_000);
    stage.tick(&mut (), FRAME);
    // The stage has grown again, but not as far.
    (0..100).for_each(|_| _ = stage.spawn(&tree, 0));
    wakers.try_iter().for_each(Waker::wake);
    stage.tick(&mut (), FRAME);
    assert_eq!(wakers.try_iter().count(), stage.len());
}

#[test]
#[cfg(target_pointer_width = "64")]
fn an_idle_key_or_mailbox_takes_little_room() {
    const NEWS: Topic<u32> = Topic::new("news");
    let bytes_each = |lap: Boxed<u32>, prepare: fn(&mut Stage<u32>, AgentId)| {
        let (mut stage, tree) = (Stage::new(), Tree::new("idler", forever(lap)));
        let before = heap::live_bytes();
        for _ in 0..1024 {
            let id = stage.spawn(&tree, 0);
            prepare(&mut stage, id);
        }
        (0..3).for_each(|_| stage.tick(&mut (), FRAME));
        (heap::live_bytes() - before) / 1024
    };
    let plain = bytes_each(wait(HOUR).boxed(), |_, _| {});
    let guarded = guard(A.is(false), wait(HOUR)).boxed();
    let key = bytes_each(guarded, |stage, id| stage.board(id).unwrap().set(&A, false));
    let listening = race((on_event(&NEWS, |_: &mut u32, _, _| ()), wait(HOUR))).boxed();
    let mail = bytes_each(listening, |stage, id| stage.send(id, &NEWS, 0).unwrap());
    assert!(key - plain <= 192 && mail - plain <= 320, "{plain}, {key}, {mail}");
}

/// Nothing here awaits once the game has begun, so each checkpoint supersedes the one before.
#[tokio::test(start_paused = true)]
async fn a_steady_checkpoint_allocates_no_more_for_a_crowd() {
    const NEWS: Topic<u32> = Topic::new("news");
    let errand = action("errand", async |cx: Cx<u32>| {
        cx.once("goal", |goal, _| *goal)?;
        cx.wait(HOUR).await
    });
    let listen = on_event(&NEWS, |_: &mut u32, _, _| ());
    let tree = Tree::new("citizen", forever(race((listen, errand))));
    let mut counts = Vec::new();
    for crowd in [10, 1000] {
        let mut stage = Stage::new();
        for number in 0..crowd {
            let id = stage.spawn(&tree, number);
            stage.share_board(id, &SharedBoard::new(format!("house {number}"))).unwrap();
            stage.board(id).unwrap().set(&A, true);
        }
        stage.tick(&mut (), FRAME);
        stage.broadcast(&NEWS, &0, |_, _| true);
        (0..3).for_each(|_| stage.tick(&mut (), FRAME));

        let standby = Standby::new(Arc::new(MemoryStore::new()), Zone::new("town").unwrap());
        let open = async |_: Option<Checkpoint>| Ok::<_, std::io::Error>(());
        let (host, ()) = standby.take_over(open).await.unwrap();
        let mut game = host.play(stage, ()).clone_agents();
        (0..3).for_each(|_| _ = game.checkpoint());
        let before = heap::allocations();
        game.checkpoint();
        counts.push(heap::allocations() - before);
    }
    assert_eq!(counts[0], counts[1]);
}

#[test]
fn a_million_preempted_waits_of_an_hour_leave_the_heap_flat() {
    // Each agent sleeps with its timer an hour away, until its waker ends that lap.
    let nudge = action("nudge", |cx: Cx<u32>| {
        let mut is_woken = false;
        cx.with(|laps, _| *laps += 1);
        poll_fn(move |task| {
            if std::mem::replace(&mut is_woken, true) {
                return Poll::Ready(Ok(()));
            }
            task.waker().wake_by_ref();
            Poll::Pending
        })
    });
    let (mut stage, tree) =
        (Stage::new(), Tree::new("sleeper", forever(race((nudge, wait(HOUR))))));
    (0..1000).for_each(|_| _ = stage.spawn(&tree, 0));
    stays_flat(|| stage.tick(&mut (), FRAME));
    assert_eq!(stage.agents().map(|(_, laps)| laps).sum::<u32>(), 1_000_000);
}

#[tokio::test(start_paused = true)]
async fn the_room_that_checkpoints_keep_holds_no_tree() {
    let captured = Arc::new(());
    let held = Arc::clone(&captured);
    let test = condition("holds", move |_: &u32, _: &()| Arc::strong_count(&held) > 0);
    let mut stage = Stage::new();
    stage.spawn(&Tree::new("old", sequence((test, idle()))), 0);

    let standby = Standby::new(Arc::new(MemoryStore::new()), Zone::new("town").unwrap());
    let open = async |_: Option<Checkpoint>| Ok::<_, std::io::Error>(());
    let (host, ()) = standby.take_over(open).await.unwrap();
    let mut game = host.play(stage, ());
    (0..3).for_each(|_| _ = game.checkpoint());
    assert!(Arc::strong_count(&captured) > 1);

    let empty = |stage: &mut Stage<u32>, world: &mut ()| {
        stage.force_stop_all();
        stage.tick(world, FRAME);
    };
    game.frame(empty).unwrap();
    game.checkpoint();
    assert_eq!(Arc::strong_count(&captured), 1);
}
