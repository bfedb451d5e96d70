//! What is told of keys and messages, whoever writes and sends them.

use std::sync::Arc;

use arborway::history::Recorder;
use arborway::prelude::*;
use arborway::{Mailbox, ShardedStage};

use super::{Game, stays, told};
use crate::support::{A, FRAME, MAIL};

const TARGET: Key<String> = Key::new("target");

#[test]
fn an_agent_s_own_writes_fall_among_its_steps() {
    let pick = TARGET.set_to("Ann".to_owned()).named("pick");
    let mut game = Game::new(sequence((succeed().named("look"), pick, stays("chase"))));
    game.tick(2);
    game.stage.board(game.id).unwrap().unset("target");
    game.assert_told(
        0,
        &[
            "0 spawned on tree `npc`",
            "0 look succeeded",
            "0 pick started",
            "0 key `target` = \"Ann\"",
            "0 pick succeeded",
            "0 chase started",
            "1 key `target` was unset",
        ],
    );
}

#[test]
fn a_shared_key_names_its_writer_and_is_told_only_while_it_is_shared() {
    let help = guard(A.is(true), stays("help")).stops(Stops::LowerAndRestart);
    let mut game = Game::new(selector((help, stays("doze"))));
    let (army, scout) =
        (SharedBoard::new("army"), sequence((wait(FRAME * 3), A.set_to(true), idle())));
    let (squad, scout) = (army.child("squad"), game.stage.spawn(&Tree::new("scout", scout), 0));
    army.set(&A, false);
    [game.id, scout].into_iter().for_each(|id| game.stage.share_board(id, &squad).unwrap());
    game.tick(6);
    game.stage.share_board(game.id, None).unwrap();
    game.tick(1);
    army.set(&A, false);
    game.assert_told(
        3,
        &[
            "3 key `a` = true on board `army`, by agent 1v0",
            "4 test `a == true` is true",
            "4 doze was pre-empted: `a == true` turned true",
            "4 doze stopped",
            "4 help started",
            "5 shares no board",
        ],
    );
    assert_eq!(told(&game.story(), 0)[1], "0 shares board `squad`, board `army`");
}

#[test]
fn a_key_that_changes_on_every_frame_takes_one_line() {
    const STEPS: Key<u64> = Key::new("steps");
    let walk = action("walk", async |cx: Cx<u32>| {
        while cx.frame() < 500 {
            cx.set(&STEPS, cx.frame());
            cx.next_frame().await?;
        }
        Ok(())
    });
    let expected =
        ["499 key `steps` = 499, after 499 other writes", "500 walk succeeded", "500 idle started"];
    Game::new(sequence((walk, idle()))).tick(501).assert_told(1, &expected);
}

#[test]
fn values_that_cannot_be_kept_say_so() {
    const HANDLE: Key<u8> = Key::transient("handle");
    let game = Game::new(idle());
    let board = game.stage.board(game.id).unwrap();
    board.set(&HANDLE, 1);
    board.set(&TARGET, "x".repeat(5000));
    assert_eq!(
        told(&game.story(), 0)[1..],
        ["0 key `handle` = \"<transient>\"", "0 key `target` = \"<5003 bytes>\""]
    );
}

#[test]
fn messages_are_told_as_they_come_and_as_they_are_read() {
    let listen = action("listen", async |cx: Cx<u32>| cx.receive(&MAIL).await.map(drop));
    let mut game = Game::new(sequence((wait(FRAME * 4), listen, stays("sulk"))));
    let id = game.id;
    let greet =
        effect("greet", move |_: &mut u32, _| Cx::<u32>::current().send(id, &MAIL, 1).is_ok());
    game.tick(2).stage.spawn(&Tree::new("friend", greet), 0);
    let mailbox = game.tick(4).stage.mailbox(id).unwrap();
    std::thread::spawn(move || (0..=Mailbox::CAPACITY).for_each(|_| _ = mailbox.send(&MAIL, 2)))
        .join()
        .unwrap();
    game.assert_told(
        2,
        &[
            "2 message `mail` 1 from agent 1v0",
            "4 wait succeeded",
            "4 listen started",
            "4 read a `mail` message",
            "4 listen succeeded",
            "4 sulk started",
            "5 message `mail` 2",
            r#"5 ("message `mail` 2" came 63 more times)"#,
            "5 message `mail` 2 was refused: the mailbox is full",
        ],
    );
}

#[test]
fn a_message_to_an_agent_that_is_being_spawned_is_told() {
    let imp = Tree::new("imp", stays("lurk"));
    let summon =
        action("summon", async move |cx: Cx<u32>| cx.send(cx.spawn(&imp, 0)?, &MAIL, 5).or_fail());
    let mut game = Game::new(sequence((summon, idle())));
    let imp = game.tick(1).stage.agents().last().unwrap().0;
    let told = told(&game.recorder.story(imp).unwrap(), 0);
    assert!(told.contains(&"0 message `mail` 5 from agent 0v0".to_owned()), "{told:?}");
}

const FIRST: Key<u32> = Key::new("first");
const SECOND: Key<u32> = Key::new("second");

#[test]
fn writes_follow_their_causes_in_the_order_in_which_they_were_made() {
    let listen = action("listen", async |cx: Cx<u32>| {
        loop {
            let number = cx.receive(&MAIL).await?;
            cx.set(&SECOND, number);
            cx.set(&FIRST, number);
        }
    });
    let mut game = Game::new(sequence((
        wait(FRAME * 2),
        listen.on_stop(async |cx: Cx<u32>| {
            cx.set(&FIRST, 0);
            Ok(())
        }),
    )));
    game.tick(4);
    [1, 2].into_iter().for_each(|number| game.stage.send(game.id, &MAIL, number).unwrap());
    game.tick(1);
    game.stage.board(game.id).unwrap().set(&SECOND, 9);
    game.stage.request_stop_all();
    game.stage.flush(&mut ());
    game.assert_told(
        4,
        &[
            "4 key `second` = 1",
            "4 key `first` = 1",
            "4 read a `mail` message",
            "4 key `second` = 2",
            "4 key `first` = 2",
            "4 key `second` = 9",
            "4 listen was asked to stop: the game or another agent asked",
            "4 listen stopped",
            "4 cleanup started",
            "4 key `first` = 0",
            "4 cleanup succeeded",
            "4 left the stage: it had a RequestStop, and wound down",
        ],
    );
}

#[test]
fn another_thread_s_write_in_mid_tick_keeps_its_place() {
    let race = effect("race", |_: &mut u32, _| {
        let board = Board::current();
        board.set(&FIRST, 1);
        std::thread::spawn(move || board.set(&FIRST, 2)).join().unwrap();
    });
    let mut told = told(&Game::new(sequence((race, idle()))).tick(1).story(), 0);
    told.retain(|line| line.contains("key"));
    assert_eq!(told, ["0 key `first` = 1", "0 key `first` = 2"]);
}

#[test]
fn shards_share_one_recorder() {
    let help = guard(A.is(true), idle().named("help")).stops(Stops::LowerAndRestart);
    let guard = Tree::new("guard", selector((help, idle().named("doze"))));
    let scout = Tree::new("scout", sequence((wait(FRAME * 2), A.set_to(true), idle())));
    let (mut stage, recorder) = (ShardedStage::<u32, ()>::new(2), Recorder::new(1 << 20));
    stage.set_recorder(recorder.clone());
    let squad = SharedBoard::new("squad");
    squad.set(&A, false);
    let ids = [&scout, &guard].map(|tree| stage.spawn(tree, 0));
    ids.into_iter().for_each(|id| stage.shard_of_mut(id).share_board(id, &squad).unwrap());
    (0..5).for_each(|_| _ = stage.tick(&Arc::new(()), FRAME));

    let history = recorder.history();
    assert_eq!(history.find("1:0"), Some(ids[1]));
    let told = told(&history.story(ids[1]).unwrap(), 1);
    assert_eq!(told[0], "2 key `a` = true on board `squad`");
    assert_eq!(told[2], "3 doze was pre-empted: `a == true` turned true");
}
