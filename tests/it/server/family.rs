//! Leaves that read, spawn, own and await other agents.

use arborway::Ending;
use arborway::prelude::*;
use arborway::testing::FRAME;

use super::Server;
use crate::scene::*;

/// Spawns an agent, 1, that runs `add`.
fn summon(add: Branch, is_owned: bool) -> Branch {
    let add = Tree::new("add", add);
    let spawn = if is_owned { Cx::spawn_owned } else { Cx::spawn };
    action("summon", async move |cx: Cx<u32>| spawn(cx, &add, 1).map(drop)).boxed()
}

#[test]
fn a_leaf_reads_agents_before_and_after_itself_but_none_that_has_left() {
    let (mut stage, idler) = (Stage::new(), Tree::new("idler", idle()));
    let [before, reader, after] = [1, 20, 300].map(|agent| stage.spawn(&idler, agent));
    let gone = stage.spawn(&Tree::new("mayfly", succeed()), 0);
    stage.tick(&mut (), FRAME);
    stage.spawn(&idler, 4000);

    let sum = action("sum", async move |cx: Cx<u32>| {
        assert_eq!(cx.id(), reader);
        let seen = [before, reader, gone].into_iter().filter_map(|id| cx.peek(id, |agent| *agent));
        let seen: u32 = seen.sum();
        cx.with(|own, _| *own = seen + cx.peek(after, |agent| *agent).unwrap());
        Ok(())
    });
    stage.switch_tree(reader, &Tree::new("reader", sum)).unwrap();
    stage.tick(&mut (), FRAME);
    assert_eq!(
        stage.drain_exits().last().map(|(_, exit)| (exit.outcome, exit.agent)),
        Some((Ok(()), 321))
    );
}

#[test]
fn a_spawned_agent_begins_on_the_next_frame_and_outlives_its_spawner() {
    let mut server = Server::new(sequence([succeeds("chant", 2), summon(long("haunt"), false)]));
    server.expect("chant@0..2, summon@2, haunt@3..");
}

#[test]
fn a_newborn_can_be_sent_a_message_and_awaited_at_once() {
    const ORDER: Topic<bool> = Topic::new("order");
    let add = Tree::new(
        "add",
        sequence((wait(FRAME * 2), on_event(&ORDER, |_: &mut u32, _, obeys| obeys))),
    );
    let mut server = Server::new(action("command", async move |cx: Cx<u32>| {
        let id = cx.spawn(&add, 1)?;
        cx.send(id, &ORDER, false).or_error()?;
        (cx.exit_of(id).await? == Some(Err(Halt::Failed))).or_fail()
    }));
    server.expect("command@0..4, wait@1..3, order@3");
    assert_eq!(server.exits(), [(1, Err(Halt::Failed)), (0, Ok(()))]);
}

#[test]
fn an_owner_can_ask_afterwards_how_its_own_ended() {
    let add = Tree::new("add", fails("charge", 1));
    let mut server = Server::new(action("boss", async move |cx: Cx<u32>| {
        let (own, stray) = (cx.spawn_owned(&add, 1)?, cx.spawn(&add, 2)?);
        assert_eq!(cx.owned(), [own]);
        cx.wait(FRAME * 5).await?;
        assert_eq!((cx.owned(), cx.owner()), (vec![], None));
        assert_eq!(cx.exit_of(own).await?, Some(Err(Halt::Failed)));
        assert_eq!(cx.exit_of(stray).await?, None);
        Ok(())
    }));
    server.up_to(6);
    assert_eq!(server.exits().pop(), Some((0, Ok(()))));
}

#[test]
fn a_leaf_stops_others_after_its_poll() {
    let add = Tree::new("add", lingering("haunt", 2));
    let mut server = Server::new(action("banish", async move |cx: Cx<u32>| {
        let (asked, forced) = (cx.spawn(&add, 1)?, cx.spawn(&add, 2)?);
        cx.wait(FRAME * 3).await?;
        cx.request_stop(asked);
        cx.force_stop(forced);
        assert!(cx.peek(forced, |_| ()).is_some());
        cx.exit_of(asked).await.map(drop)
    }));
    server.expect("banish@0..6, haunt@1..5!, haunt@1..3!");
    assert_eq!(server.exits().pop(), Some((0, Ok(()))));
}

fn boss(then: Branch) -> Server {
    let add = sequence([summon(lingering("nip", 1), true), lingering("bite", 2)]);
    Server::new(sequence([summon(add.boxed(), true), then]))
}

#[test]
fn the_owned_are_asked_to_stop_when_their_owner_is_asked_or_leaves() {
    let mut server = boss(lingering("roar", 5));
    let id = server.id;
    server.up_to(4).request_stop(id).unwrap();
    server.expect("summon@0, roar@0..9!, summon@1, bite@1..6!, nip@2..5!");
    boss(succeeds("roar", 4)).expect("summon@0, roar@0..4, summon@1, bite@1..6!, nip@2..5!");
}

#[test]
fn the_owned_are_forced_or_suspended_with_their_owner() {
    type Stop = fn(&mut Stage<u32>, AgentId) -> Result<(), arborway::NoSuchAgent>;
    let stops: [(Stop, _); 2] =
        [(Stage::force_stop, Ending::Forced), (Stage::suspend, Ending::Suspended)];
    for (stop, ending) in stops {
        let mut server = boss(long("roar"));
        let id = server.id;
        stop(server.up_to(4), id).unwrap();
        server.stage.flush(&mut ());
        assert_eq!(
            server.stage.drain_exits().map(|(_, exit)| exit.ending).collect::<Vec<_>>(),
            [ending; 3]
        );
    }
}

#[test]
fn the_owned_go_when_their_owner_panics_but_not_when_it_switches() {
    let trip = effect("trip", |_: &mut u32, _| -> bool { panic!("tripped") });
    assert!(boss(sequence((wait(FRAME * 4), trip)).boxed()).up_to(9).is_empty());

    let mut server = boss(long("roar"));
    let id = server.id;
    server.up_to(4).switch_tree(id, &Tree::new("enraged", idle())).unwrap();
    assert_eq!(server.up_to(9).len(), 3);
    server.stage.request_stop(id).unwrap();
    assert!(server.up_to(15).is_empty());
}

#[test]
fn an_agent_that_is_spawned_by_its_owners_cleanup_never_starts() {
    let mut server = Server::new(long("roar").finally(summon(long("haunt"), true)));
    let id = server.id;
    server.up_to(2).request_stop(id).unwrap();
    server.expect("roar@0..2!, summon@2");
    assert!(server.stage.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_lone_run_cannot_spawn() {
    let exit = Tree::new("hermit", summon(long("haunt"), true)).run(0).await;
    assert_eq!(
        exit.error.unwrap().to_string(),
        "hermit/summon: only an agent on a stage can spawn others"
    );
}

#[test]
fn a_leaf_gives_its_spawn_a_board_and_an_interval_before_its_first_poll() {
    const ORDERS: Key<u32> = Key::new("orders");
    let squad = SharedBoard::new("squad");
    squad.set(&ORDERS, 1);
    let obey = effect("obey", |obeyed: &mut u32, _| {
        *obeyed += Board::current().get(&ORDERS).expect("it is in the squad");
    });
    let recruit = Tree::new("recruit", forever(obey));
    let mut server = Server::new(action("enlist", async move |cx: Cx<u32>| {
        let id = cx.spawn(&recruit, 0)?;
        cx.share_board(id, &squad);
        cx.set_interval(id, FRAME * 10);
        Ok(())
    }));
    let obeyed: Vec<_> = server.up_to(31).agents().map(|(_, &obeyed)| obeyed).collect();
    assert_eq!(obeyed, [3]);
}
