//! Many agents, stepped by the game.

use std::ops::ControlFlow::{Break, Continue};
use std::time::Duration;

use arborway::Ending;
use arborway::prelude::*;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::CancellationToken;

use crate::support::FRAME;

fn endings(stage: &mut Stage<u32>) -> Vec<(u32, Ending)> {
    stage.drain_exits().map(|(_, exit)| (exit.agent, exit.ending)).collect()
}

fn idler() -> Tree<u32> {
    Tree::new("idler", idle())
}

#[test]
fn an_id_finds_nobody_once_its_agent_has_left() {
    let mut stage = Stage::new();
    let old = stage.spawn(&idler(), 1);
    stage.force_stop(old).unwrap();
    stage.flush(&mut ());
    let new = stage.spawn(&idler(), 2);
    assert_ne!(old, new);
    assert!(stage.agent(old).is_none() && stage.agent_mut(old).is_none());
    assert!(stage.request_stop(old).is_err() && stage.force_stop(old).is_err());
    assert!(stage.force_stop(AgentId::from(u64::MAX)).is_err());
    stage.tick(&mut (), FRAME);
    assert_eq!(stage.agents().collect::<Vec<_>>(), [(new, &2)]);
}

#[test]
fn a_new_agent_inherits_no_timer_or_token_from_the_last_in_its_place() {
    let nap = |frames| Tree::new("nap", wait(FRAME * frames));
    let (mut stage, token) = (Stage::new(), CancellationToken::new());
    let old = stage.spawn(&nap(3), 1);
    stage.force_stop_on(old, token.clone()).unwrap();
    stage.tick(&mut (), FRAME);
    stage.request_stop(old).unwrap();
    stage.flush(&mut ());
    stage.spawn(&nap(5), 2);
    token.cancel();
    while !stage.is_empty() {
        stage.tick(&mut (), FRAME);
    }
    assert_eq!(stage.frames(), 7);
    assert_eq!(endings(&mut stage), [(1, Ending::Stopped), (2, Ending::Finished)]);
}

#[test]
fn a_poll_for_a_stop_is_the_agents_turn_even_if_it_is_woken_afterwards() {
    let outlive = action("outlive", async |cx: Cx<u32>| {
        cx.shield(cx.exit_of(AgentId::from(1))).await.map(drop)
    });
    let mut stage = Stage::new();
    stage.spawn(&Tree::new("mourner", outlive), 1);
    stage.spawn(&idler(), 2);
    stage.tick(&mut (), FRAME);
    stage.request_stop_all();
    stage.tick(&mut (), FRAME);
    assert_eq!(endings(&mut stage), [(2, Ending::Stopped)]);
    stage.tick(&mut (), FRAME);
    assert_eq!(endings(&mut stage), [(1, Ending::Stopped)]);
}

#[test]
fn agents_on_several_trees_share_a_world_and_exit_in_order() {
    let add = effect("add", |n: &mut u32, world: &mut u32| *world += *n);
    let double = effect("double", |_: &mut u32, world: &mut u32| *world *= 2);
    let (adder, doubler) =
        (Tree::new("adder", add.repeat(3)), Tree::new("doubler", double.repeat(2).invert()));
    let (mut stage, mut world) = (Stage::new(), 0);
    let (first, second) = (stage.spawn(&adder, 1), stage.spawn(&doubler, 0));
    stage.tick(&mut world, FRAME);
    *stage.agent_mut(first).unwrap() = 10;
    (0..2).for_each(|_| stage.tick(&mut world, FRAME));
    assert_eq!(world, (2 + 10) * 2 + 10);
    let exits: Vec<_> =
        stage.drain_exits().map(|(id, exit)| (id, exit.outcome, exit.agent)).collect();
    assert_eq!(exits, [(second, Err(Halt::Failed), 0), (first, Ok(()), 10)]);
    assert_eq!((stage.len(), stage.drain_exits().len()), (0, 0));
}

#[test]
fn a_token_stops_only_its_own_agent() {
    let (mut stage, token) = (Stage::new(), CancellationToken::new());
    let ids = [0, 1, 2].map(|name| stage.spawn(&idler(), name));
    stage.request_stop_on(ids[0], token.clone()).unwrap();
    stage.force_stop_on(ids[2], token.child_token()).unwrap();
    (0..3).for_each(|_| stage.tick(&mut (), FRAME));
    assert_eq!(stage.len(), 3);
    token.cancel();
    stage.tick(&mut (), FRAME);
    assert_eq!(endings(&mut stage), [(0, Ending::Stopped), (2, Ending::Forced)]);
}

#[test]
fn any_one_of_an_agents_many_tokens_stops_it_and_the_strongest_counts() {
    const TOKENS: usize = 12;
    for (asks, forces) in (0..TOKENS).flat_map(|a| (0..TOKENS).map(move |b| (a, b))) {
        let mut stage = Stage::new();
        let id = stage.spawn(&idler(), 0);
        let tokens = [(); TOKENS].map(|()| CancellationToken::new());
        for (place, token) in tokens.iter().cloned().enumerate() {
            match place == forces && forces != asks {
                true => stage.force_stop_on(id, token).unwrap(),
                false => stage.request_stop_on(id, token).unwrap(),
            }
        }
        stage.tick(&mut (), FRAME);
        assert_eq!(stage.len(), 1);
        tokens[asks].cancel();
        tokens[forces].cancel();
        stage.tick(&mut (), FRAME);
        let ending = if asks == forces { Ending::Stopped } else { Ending::Forced };
        assert_eq!(endings(&mut stage), [(0, ending)], "tokens {asks} and {forces}");
    }
}

#[test]
fn a_token_for_all_holds_for_later_agents_and_a_call_does_not() {
    let (mut stage, [request, force]) = (Stage::new(), [(); 2].map(|()| CancellationToken::new()));
    stage.request_stop_all_on(request.clone());
    stage.force_stop_all_on(force.clone());
    stage.spawn(&idler(), 0);
    stage.request_stop_all();
    stage.spawn(&idler(), 1);
    stage.spawn(&Tree::new("deaf", idle().uninterruptible()), 2);
    stage.tick(&mut (), FRAME);
    assert_eq!(endings(&mut stage), [(0, Ending::Stopped)]);

    request.cancel();
    stage.tick(&mut (), FRAME);
    stage.spawn(&Tree::new("late", succeed()), 3);
    stage.tick(&mut (), FRAME);
    assert_eq!(endings(&mut stage), [(1, Ending::Stopped), (3, Ending::Stopped)]);

    force.cancel();
    stage.flush(&mut ());
    assert_eq!(endings(&mut stage), [(2, Ending::Forced)]);
}

#[test]
fn a_stage_moves_between_threads_and_is_woken_from_others_with_no_runtime() {
    let ask = action("ask", async |cx: Cx<u32, Vec<Ticket<u32>>>| {
        let answer = cx.request(|_, tickets, ticket| tickets.push(ticket)).await?;
        cx.with(|known, _| *known = answer);
        Ok(())
    });
    let (mut stage, mut tickets) = (Stage::new(), Vec::new());
    stage.spawn(&Tree::new("tree", ask), 0);
    std::thread::scope(|threads| _ = threads.spawn(|| stage.tick(&mut tickets, FRAME)));
    let ticket = tickets.pop().unwrap();
    std::thread::spawn(|| ticket.answer(7).unwrap()).join().unwrap();
    stage.tick(&mut tickets, FRAME);
    assert_eq!(stage.drain_exits().next().unwrap().1.agent, 7);
}

#[tokio::test]
async fn leaves_await_sockets_channels_and_timers() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(async move {
        while let Ok((mut socket, _)) = listener.accept().await {
            let number = socket.read_u32().await.unwrap();
            socket.write_u32(number * 2).await.unwrap();
        }
    });
    let call = action("call", async move |cx: Cx<u32>| {
        let mut socket = TcpStream::connect(address).await.or_error()?;
        socket.write_u32(cx.with(|number, _| *number)).await.or_error()?;
        let doubled = cx.until_stopped(socket.read_u32()).await?.or_error()?;
        tokio::time::sleep(Duration::from_millis(1)).await;
        let (reply, answer) = tokio::sync::oneshot::channel();
        tokio::spawn(async move { reply.send(doubled + 1) });
        let answer = answer.await.or_error()?;
        cx.with(|number, _| *number = answer);
        Ok(())
    });
    let (mut stage, tree) = (Stage::new(), Tree::new("tree", call));
    (0..20).for_each(|number| _ = stage.spawn(&tree, number));
    let until_empty = |stage: &mut Stage<u32>, (): &mut ()| {
        if stage.is_empty() { Break(()) } else { Continue(()) }
    };
    let mut world = ();
    let served = stage.run_at(&mut world, Duration::from_millis(1), until_empty);
    tokio::time::timeout(Duration::from_secs(60), served).await.expect("a wake-up was lost");
    let mut answers: Vec<_> = stage.drain_exits().map(|(_, exit)| exit.agent).collect();
    answers.sort();
    assert_eq!(answers, (0..20).map(|number| number * 2 + 1).collect::<Vec<_>>());
}
