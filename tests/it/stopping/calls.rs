//! Dropping, when calls take effect, and pauses.

use std::future::pending;
use std::sync::{Arc, Mutex};

use arborway::Ending;
use arborway::prelude::*;
use tokio_util::sync::CancellationToken;

use crate::support::*;

/// Notes whether its drop guard could reach agent and world.
type Reached = Arc<Mutex<Vec<bool>>>;

struct Claim(Reached);

impl Drop for Claim {
    fn drop(&mut self) {
        let release =
            |agent: &mut u32, world: &mut u32| (*agent, *world) = (*agent + 1, *world + 10);
        self.0.lock().unwrap().push(Cx::current().try_with(release).is_some());
    }
}

fn claiming() -> (Tree<u32, u32>, Reached) {
    let reached = Reached::default();
    let claim = Arc::clone(&reached);
    let hold = action("hold", async move |cx: Cx<u32, u32>| {
        let _claim = Claim(claim);
        cx.shield(pending()).await
    });
    (Tree::new("tree", hold), reached)
}

#[test]
fn drop_guards_reach_agent_and_world_on_a_stage() {
    for ending in [Ending::Forced, Ending::GraceExpired] {
        let (mut stage, mut world) = (Stage::new(), 0);
        let id = stage.spawn(&claiming().0, 5);
        stage.set_grace(FRAME);
        stage.tick(&mut world, FRAME);
        let stop = if ending == Ending::Forced { Stage::force_stop } else { Stage::request_stop };
        stop(&mut stage, id).unwrap();
        (0..2).for_each(|_| stage.tick(&mut world, FRAME));
        let (_, exit) = stage.drain_exits().next().unwrap();
        assert_eq!((exit.ending, exit.agent, world), (ending, 6, 10));
    }
}

#[tokio::test(start_paused = true)]
async fn drop_guards_reach_agent_and_world_in_a_run() {
    let force = CancellationToken::new();
    let run = tokio::spawn(claiming().0.run_in(5, 0).force_stop_on(force.clone()));
    tokio::time::sleep(FRAME).await;
    force.cancel();
    let exit = run.await.unwrap();
    assert_eq!((exit.ending, exit.agent, exit.world), (Ending::Forced, 6, 10));
}

#[tokio::test(start_paused = true)]
async fn a_dropped_run_lends_its_world_and_a_dropped_stage_has_none() {
    let (tree, reached) = claiming();
    assert!(tokio::time::timeout(FRAME, tree.run_in(0, 0)).await.is_err());
    let mut stage = Stage::new();
    stage.spawn(&tree, 0);
    stage.tick(&mut 0, FRAME);
    drop(stage);
    assert_eq!(*reached.lock().unwrap(), [true, false]);
}

#[test]
fn try_with_never_panics() {
    assert_eq!(Cx::<Npc>::current().try_with(|_, _| ()), None);
    let leaf = act("a", async |cx| {
        assert_eq!(cx.with(|_, _| cx.try_with(|_, _| ())), None);
        assert_eq!(Cx::<String>::current().try_with(|_, _| ()), None);
        cx.try_with(|_, _| ()).or_fail()
    });
    play(leaf).ends(0, Ok(()));
}

/// A stage on which one agent has had frame 0.
fn begun(root: Branch) -> (Stage<Npc>, AgentId, Npc) {
    let (mut stage, npc) = (Stage::new(), Npc::default());
    let id = stage.spawn(&Tree::new("tree", root), npc.clone());
    stage.tick(&mut (), FRAME);
    (stage, id, npc)
}

fn ticks(stage: &mut Stage<Npc>, count: u32) {
    (0..count).for_each(|_| stage.tick(&mut (), FRAME));
}

#[test]
fn a_call_takes_effect_at_the_start_of_the_next_tick() {
    let (mut stage, _, npc) = begun(forever(said("first")).boxed());
    let second = stage.spawn(&Tree::new("tree", long("second", 0)), npc.clone());
    ticks(&mut stage, 1);
    stage.request_stop(second).unwrap();
    assert_eq!((npc.story().as_str(), stage.len()), ("0 first, 1 first, 1 start second", 2));
    ticks(&mut stage, 1);
    assert!(npc.story().ends_with("2 stop second, 2 clean second, 2 first"), "{}", npc.story());
}

#[test]
fn a_flush_carries_out_calls_and_nothing_else() {
    let (mut stage, id, npc) = begun(long("a", 2));
    stage.spawn(&Tree::new("tree", said("newborn")), npc.clone());
    stage.request_stop(id).unwrap();
    stage.flush(&mut ());
    stage.flush(&mut ());
    assert_eq!((npc.story().as_str(), stage.now()), ("0 start a, 0 stop a", FRAME));
    ticks(&mut stage, 2);
    assert_eq!(npc.story(), "0 start a, 0 stop a, 1 newborn, 2 clean a");
}

#[test]
fn a_call_from_a_leaf_takes_effect_after_its_poll() {
    let quit = |stop: fn(Cx<Npc>, AgentId)| {
        play(act("a", async move |cx| {
            cx.wait(FRAME).await?;
            stop(cx, cx.id());
            note(format!("{:?}", cx.wait(std::time::Duration::ZERO).await));
            note(format!("{:?}", cx.wait(FRAME).await));
            Ok(())
        }))
    };
    quit(Cx::request_stop).tells("1 Ok(()), 1 Err(Stopped)").ends(1, STOPPED).by(Ending::Stopped);
    quit(Cx::force_stop).tells("1 Ok(())").ends(1, STOPPED).by(Ending::Forced);
}

#[test]
fn a_paused_agents_clock_stands_still_and_its_neighbours_does_not() {
    let nap = sequence(vec![
        ok("a", 5),
        act("clock", async |cx| {
            note(format!("{:?}", cx.now()));
            Ok(())
        }),
    ]);
    let (mut stage, id, paused) = begun(nap.boxed());
    let (tree, neighbour) = (stage.tree(id).unwrap(), Npc::default());
    stage.spawn(&tree, neighbour.clone());
    ticks(&mut stage, 2);
    stage.pause(id).unwrap();
    ticks(&mut stage, 10);
    stage.resume(id).unwrap();
    ticks(&mut stage, 10);
    assert_eq!(paused.story(), "0 start a, 15 done a, 15 60ms");
    assert_eq!(neighbour.story(), "1 start a, 6 done a, 6 70ms");
}

#[test]
fn any_stop_ends_a_pause() {
    type Stop = fn(&mut Stage<Npc>, AgentId, CancellationToken);

    let wound_down = "0 start a, 4 stop a, 6 clean a";
    let cases: [(Stop, &str); 5] = [
        (|stage, id, _| stage.request_stop(id).unwrap(), wound_down),
        (|stage, _, _| stage.request_stop_all(), wound_down),
        (|_, _, token| token.cancel(), wound_down),
        (|stage, id, _| stage.force_stop(id).unwrap(), "0 start a, 4 drop a"),
        (|stage, id, _| stage.suspend(id).unwrap(), "0 start a, 4 drop a"),
    ];
    for (stop, story) in cases {
        let ((mut stage, id, npc), token) = (begun(long("a", 2)), CancellationToken::new());
        stage.request_stop_on(id, token.clone()).unwrap();
        stage.pause(id).unwrap();
        ticks(&mut stage, 3);
        stop(&mut stage, id, token);
        ticks(&mut stage, 1);
        // An agent that is winding down cannot be paused again.
        let _ = stage.pause(id);
        ticks(&mut stage, 5);
        assert_eq!((npc.story().as_str(), stage.len()), (story, 0));
    }
}
