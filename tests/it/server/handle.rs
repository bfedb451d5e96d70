//! Reaching a stage from other tasks, and running a script's tree on a live agent.

use std::ops::ControlFlow::{Break, Continue};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::{Pin, pin};
use std::sync::mpsc;

use arborway::prelude::*;
use arborway::testing::FRAME;
use arborway::{Ending, HandleError};
use futures::FutureExt;

use super::Server;
use crate::scene::*;

type Script = Pin<Box<dyn Future<Output = Result<Exit<()>, HandleError>>>>;

impl Server {
    /// A script's call, which has reached the stage for `frame` to serve.
    fn script(&mut self, frame: u64, root: Branch) -> Script {
        let (id, handle) = (self.id, self.up_to(frame).handle());
        let mut script: Script =
            Box::pin(async move { handle.run_on(id, &Tree::new("quest", root)).await });
        assert!(script.as_mut().now_or_never().is_none());
        script
    }
}

fn result(script: Script) -> Result<(Outcome, Ending), HandleError> {
    script.now_or_never().expect("it has ended").map(|exit| (exit.outcome, exit.ending))
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn clones_reach_a_stage_that_runs_in_its_own_task() {
    let mut stage = Stage::<u32, Vec<u32>>::new();
    let handle = stage.handle();
    let server = tokio::spawn(async move {
        let mut world = Vec::new();
        let until_full =
            |_: &mut _, world: &mut Vec<_>| if world.len() == 4 { Break(()) } else { Continue(()) };
        stage.run_at(&mut world, FRAME / 10, until_full).await;
        world
    });
    let tree =
        Tree::new("guest", effect("sign", |own: &mut u32, book: &mut Vec<u32>| book.push(*own)));
    let guests = [0, 1, 2, 3].map(|guest| {
        let (handle, tree) = (handle.clone(), tree.clone());
        tokio::spawn(async move { handle.with(move |stage, _| stage.spawn(&tree, guest)).await })
    });
    for guest in guests {
        guest.await.unwrap().unwrap();
    }
    let mut book = server.await.unwrap();
    book.sort_unstable();
    assert_eq!(book, [0, 1, 2, 3]);
    assert_eq!(handle.with(|_, _| ()).await, Err(HandleError::StageGone));
}

#[test]
fn the_agent_stops_its_own_tree_runs_the_scripts_and_returns_with_its_memory() {
    let mut server =
        Server::new(sequence((succeeds("unpack", 0).run_once(), lingering("trade", 2))));
    let script = server.script(3, fails("escort", 4).run_once().boxed());
    server.expect("unpack@0, trade@0..5!, escort@5..9, trade@9..");
    assert_eq!(result(script), Ok((Err(Halt::Failed), Ending::Finished)));
    assert_eq!(server.exits(), []);
}

#[test]
fn an_error_in_the_scripts_tree_goes_to_the_script_and_spares_the_agent() {
    let mut server = Server::new(long("trade"));
    let script = server.script(3, ends("escort", 1, Halt::Error));
    server.expect("trade@0..3!, escort@3..4, trade@4..");
    assert_eq!(
        script.now_or_never().unwrap().unwrap().error.unwrap().node().path(),
        "quest/escort"
    );
}

#[test]
fn dropping_the_script_sends_the_agent_home() {
    for (drop_at, line) in
        [(8, "trade@0..5!, escort@5..9!, trade@9.."), (4, "trade@0..5!, trade@5..")]
    {
        let mut server = Server::new(lingering("trade", 2));
        let script = server.script(3, lingering("escort", 1));
        server.up_to(drop_at);
        drop(script);
        server.expect(line);
    }
}

#[test]
fn a_script_that_is_dropped_before_it_is_served_does_not_disturb_the_agent() {
    let mut server = Server::new(long("trade"));
    drop(server.script(3, long("escort")));
    server.expect("trade@0..");
}

#[test]
fn a_second_script_is_refused() {
    let mut server = Server::new(lingering("trade", 2));
    let first = server.script(3, succeeds("escort", 4));
    let others = [4, 6].map(|frame| server.script(frame, long("fetch")));
    server.expect("trade@0..5!, escort@5..9, trade@9..");
    assert_eq!(others.map(result), [Err(HandleError::Busy(server.id)); 2]);
    assert_eq!(result(first), Ok((Ok(()), Ending::Finished)));
}

#[test]
fn the_script_learns_when_its_agent_is_taken_away() {
    for stop_at in [4, 7] {
        let mut server = Server::new(lingering("trade", 2));
        let (id, script) = (server.id, server.script(3, long("escort")));
        server.up_to(stop_at).force_stop(id).unwrap();
        let late = server.script(10, long("escort"));
        assert!(server.up_to(11).is_empty());
        let expected = match stop_at {
            4 => Err(HandleError::NeverRan(id)),
            _ => Ok((Err(Halt::Stopped), Ending::Forced)),
        };
        assert_eq!(result(script), expected);
        assert!(matches!(result(late), Err(HandleError::NoSuchAgent(_))));
    }
}

#[test]
fn a_switch_ends_the_scripts_tree_and_becomes_the_agents_own() {
    let mut server = Server::new(long("trade"));
    let (id, script) = (server.id, server.script(3, long("escort")));
    server.up_to(6).switch_tree(id, &Tree::new("flee", long("flee"))).unwrap();
    server.expect("trade@0..3!, escort@3..6!, flee@6..");
    assert_eq!(result(script), Ok((Err(Halt::Stopped), Ending::Stopped)));
}

#[test]
fn a_script_whose_stage_is_dropped_is_told_so() {
    let mut server = Server::new(long("trade"));
    let script = server.script(3, long("escort"));
    server.up_to(6);
    drop(server);
    assert_eq!(result(script), Err(HandleError::StageGone));
}

#[test]
fn a_script_that_is_woken_in_the_middle_of_its_stages_drop_is_told_the_same() {
    /// Runs as the agent's data is dropped, when a script on another thread could be polled.
    struct OnDrop(Option<Box<dyn FnOnce() + Send>>);

    impl Drop for OnDrop {
        fn drop(&mut self) {
            self.0.take().unwrap()();
        }
    }

    let (mut stage, tree) = (Stage::new(), Tree::new("smith", idle()));
    let (id, handle) = (stage.spawn(&tree, OnDrop(None)), stage.handle());
    let mut script = Box::pin(async move { handle.run_on(id, &tree).await.map(drop) });
    assert!(script.as_mut().now_or_never().is_none());
    stage.tick(&mut (), FRAME);
    let (tell, told) = mpsc::channel();
    stage.agent_mut(id).unwrap().0 = Some(Box::new(move || _ = tell.send(script.now_or_never())));
    drop(stage);
    assert_eq!(told.recv(), Ok(Some(Err(HandleError::StageGone))));
}

#[test]
fn a_call_that_panics_is_told_so_and_leaves_the_tick_only_if_the_stage_passes_panics_on() {
    for passes_on in [false, true] {
        let mut stage = Stage::<()>::new();
        stage.set_propagate_panics(passes_on);
        let handle = stage.handle();
        let mut call = pin!(handle.with::<()>(|_, _| panic!("a bug in a script")));
        assert!(call.as_mut().now_or_never().is_none());
        let ticked = catch_unwind(AssertUnwindSafe(|| stage.tick(&mut (), FRAME)));
        assert_eq!(ticked.is_err(), passes_on);
        assert_eq!(call.now_or_never(), Some(Err(HandleError::Panicked)));
    }
}

#[test]
fn calls_past_the_limit_wait_for_room_and_keep_their_order() {
    let (mut stage, mut served) = (Stage::<(), Vec<u32>>::new(), Vec::new());
    let handle = stage.handle();
    let call = |n| Box::pin(handle.with(move |_, served: &mut Vec<u32>| served.push(n)));
    let mut calls: Vec<_> = (0..4100).map(call).collect();
    for expected in [4096, 4100] {
        calls.retain_mut(|call| call.now_or_never().is_none());
        stage.tick(&mut served, FRAME);
        assert!(served.iter().copied().eq(0..expected));
    }
    assert!(calls.into_iter().all(|call| call.now_or_never() == Some(Ok(()))));
}
