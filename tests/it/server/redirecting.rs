//! Pausing an agent, and switching it to another tree.

use arborway::prelude::*;
use arborway::testing::FRAME;

use super::Server;
use crate::scene::*;

const ALARM: Key<bool> = Key::new("alarm");
const HIT: Topic<u32> = Topic::new("hit");

#[test]
fn a_pause_holds_every_kind_of_timer() {
    let nap = action("nap", async |cx: Cx<u32>| cx.wait(FRAME * 5).await);
    let timers = [
        wait(FRAME * 5).boxed(),
        nap.boxed(),
        long("search").timeout(FRAME * 5).boxed(),
        succeeds("hit", 0).cooldown(FRAME * 5).repeat(2).boxed(),
    ];
    let mut server = Server::new(join(timers));
    let id = server.id;
    server.up_to(2).pause(id).unwrap();
    server.up_to(4).pause(id).unwrap();
    assert!(server.stage.is_paused(id));
    server.up_to(9).resume(id).unwrap();
    server.expect("wait@0..12, nap@0..12, search@0..12!, hit@0, hit@12");
}

#[test]
fn what_comes_during_a_pause_is_seen_after_it() {
    let hear = on_event(&HIT, |_: &mut u32, _, _| ()).boxed();
    let mut server = Server::new(join([hear, wait_until(ALARM.is(true)).boxed()]));
    let id = server.id;
    server.up_to(1).pause(id).unwrap();
    server.up_to(3).send(id, &HIT, 1).unwrap();
    server.stage.board(id).unwrap().set(&ALARM, true);
    server.up_to(8).resume(id).unwrap();
    server.expect("hit@0..8, wait_until@0..8");
}

#[test]
fn an_agent_that_is_paused_before_it_begins_runs_nothing() {
    let mut server = Server::new(long("work"));
    let id = server.id;
    server.stage.pause(id).unwrap();
    server.up_to(4).resume(id).unwrap();
    server.expect("work@4..");
}

#[test]
fn a_stop_ends_a_pause_and_cannot_be_paused() {
    let mut server = Server::new(lingering("work", 3));
    let id = server.id;
    server.up_to(1).pause(id).unwrap();
    server.up_to(4).request_stop(id).unwrap();
    server.up_to(5).pause(id).unwrap();
    server.expect("work@0..7!");
    assert!(server.stage.pause(id).is_err() && server.stage.resume(id).is_err());
}

#[test]
fn a_switch_waits_for_the_old_tree_and_the_last_one_asked_for_wins() {
    let mut server = Server::new(lingering("work", 3));
    let id = server.id;
    server.up_to(2).switch_tree(id, &Tree::new("flee", long("flee"))).unwrap();
    server.up_to(3).switch_tree(id, &Tree::new("fight", long("fight"))).unwrap();
    server.expect("work@0..5!, fight@5..");
    assert_eq!((server.exits(), server.stage.tree(id).unwrap().name()), (vec![], "fight"));
}

#[test]
fn a_switch_keeps_the_data_the_board_and_the_messages() {
    let mut server =
        Server::new(sequence([count("earn"), ALARM.set_to(true).boxed(), long("work")]));
    let id = server.id;
    server.up_to(1).send(id, &HIT, 10).unwrap();
    let next =
        sequence((ALARM.is(true), on_event(&HIT, |total: &mut u32, _, more| *total += more)));
    server.stage.switch_tree(id, &Tree::new("next", next)).unwrap();
    server.up_to(2);
    assert_eq!(server.exits(), [(11, Ok(()))]);
}

#[test]
fn a_restart_keeps_what_nodes_remember_and_another_tree_does_not() {
    let root = || sequence((succeeds("unpack", 0).run_once(), long("trade")));
    let mut server = Server::new(root());
    let (id, same) = (server.id, server.stage.tree(server.id).unwrap());
    server.up_to(2).switch_tree(id, &same).unwrap();
    server.up_to(4).switch_tree(id, &Tree::new("other", root())).unwrap();
    server.expect("unpack@0, trade@0..2!, trade@2..4!, unpack@4, trade@4..");
}

#[test]
fn a_stop_beats_a_switch_whichever_comes_first() {
    for (stop_at, switch_at) in [(2, 3), (3, 2)] {
        let mut server = Server::new(lingering("work", 3));
        let id = server.id;
        for frame in 2..=3 {
            if frame == stop_at {
                server.up_to(frame).request_stop(id).unwrap();
            } else if frame == switch_at {
                server.up_to(frame).switch_tree(id, &Tree::new("flee", long("flee"))).unwrap();
            }
        }
        server.expect("work@0..5!");
        assert_eq!(server.exits(), [(0, Err(Halt::Stopped))]);
    }
}

#[test]
fn a_flush_stops_the_old_tree_and_leaves_the_new_for_the_next_tick() {
    let mut server = Server::new(long("work"));
    let id = server.id;
    server.up_to(3).switch_tree(id, &Tree::new("flee", long("flee"))).unwrap();
    server.stage.flush(&mut ());
    server.expect("work@0..2!, flee@3..");
}

#[test]
fn a_pause_holds_a_switch_that_is_under_way() {
    let flee = Tree::new("flee", long("flee"));
    for (pause_at, line) in [(2, "work@0..11!, flee@11.."), (4, "work@0..9!, flee@9..")] {
        let mut server = Server::new(lingering("work", 3));
        let id = server.id;
        server.up_to(2).switch_tree(id, &flee).unwrap();
        server.up_to(pause_at).pause(id).unwrap();
        assert!(server.up_to(8).is_paused(id));
        server.stage.resume(id).unwrap();
        server.expect(line);
    }
}

#[test]
fn a_stop_or_another_switch_ends_the_pause_of_a_switch() {
    for (is_stop, line) in [(true, "work@0..8!"), (false, "work@0..8!, fight@8..")] {
        let mut server = Server::new(lingering("work", 3));
        let id = server.id;
        server.up_to(2).switch_tree(id, &Tree::new("flee", long("flee"))).unwrap();
        server.stage.pause(id).unwrap();
        match is_stop {
            true => server.up_to(5).request_stop(id).unwrap(),
            false => server.up_to(5).switch_tree(id, &Tree::new("fight", long("fight"))).unwrap(),
        }
        server.expect(line);
    }
}
