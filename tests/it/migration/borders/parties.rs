//! What crosses with an agent, and what happens when it is not let in.

use std::sync::Arc;

use arborway::migration::BorderError;
use arborway::{RestoreError, SendError, ShardedStage, SnapshotError, WorldView};

use super::*;

const HIT: Topic<u32> = Topic::new("hit");
const ALARM: Key<bool> = Key::new("alarm");

fn note(line: &'static str) -> impl Behavior<Npc, Log> {
    effect(line, move |_: &mut Npc, log: &mut Log| log.push(line.into()))
}

#[test]
fn an_agent_arrives_in_mid_action_with_its_messages_and_its_own_clock() {
    let hits = forever(on_event(&HIT, |npc: &mut Npc, _: &mut Log, hit| npc.hits += hit));
    let dig = sequence((wait(SECOND * 3), note("loot"), idle())).finally(note("cleanup"));
    let miner = Tree::new("miner", race((hits, dig)));
    let [mut west, mut east] = Side::pair(&[&miner]);
    let id = west.stage.spawn(&miner, npc("miner"));
    let (name, mailbox) = (west.stage.lifelong_id(id).unwrap(), west.stage.mailbox(id).unwrap());
    west.tick(2);
    east.tick(500);
    west.stage.send(id, &HIT, 50).unwrap();

    west.send(id, "east");
    assert_eq!(west.stage.send(id, &HIT, 1), Err(SendError::Gone(1)));
    assert_eq!(mailbox.send(&HIT, 2), Err(SendError::Gone(2)));
    let exits: Vec<_> = west.stage.drain_exits().map(|(id, exit)| (id, exit.outcome)).collect();
    assert_eq!((exits, west.stage.figures().in_transit), (vec![(id, Err(Halt::Suspended))], 1));

    west.tick(60);
    west.exchange(&mut east);
    east.tick(1);
    assert_eq!(east.stage.agent(east.stage.find(name).unwrap()).unwrap().hits, 50);
    assert!(east.log.is_empty());
    east.tick(1);
    assert_eq!((west.log, east.log), (vec![], vec!["loot".to_owned()]));
    assert_eq!(west.stage.figures().in_transit, 0);
}

#[test]
fn after_an_error_nobody_has_left() {
    let (tree, mut closed) = (idler(), Stage::new());
    let id = closed.spawn(&tree, npc("a"));
    assert_eq!(
        closed.send_to_zone([id], &zone("east"), &mut Log::new()),
        Err(BorderError::NoBorder)
    );

    let mut west = Side::new("west", &[&tree], WELCOME);
    let small = west.stage.spawn(&tree, npc("small"));
    let huge = west.stage.spawn(&tree, npc(&"a".repeat(16 << 20)));
    let mailbox = west.stage.mailbox(small).unwrap();
    let mut send = |ids: [AgentId; 2]| west.stage.send_to_zone(ids, &zone("east"), &mut Log::new());
    assert!(matches!(
        send([small, 9.into()]),
        Err(BorderError::Snapshot(SnapshotError::NoSuchAgent(_)))
    ));
    assert!(matches!(send([small, huge]), Err(BorderError::TooLarge { .. })));
    assert_eq!((west.stage.len(), mailbox.send(&HIT, 1), west.letters()), (2, Ok(()), vec![]));

    let results = (0..6).map(|_| {
        let id = west.stage.spawn(&tree, npc(&"a".repeat(15 << 20)));
        west.stage.send_to_zone([id], &zone("east"), &mut Log::new())
    });
    assert!(results.eq([Ok(()), Ok(()), Ok(()), Ok(()), Ok(()), Err(BorderError::Full)]));
}

#[test]
fn a_party_that_is_refused_comes_home_as_it_left() {
    let tree = idler();
    let mut west = Side::new("west", &[&tree], |_, log, arrival| {
        log.push(format!("{}: {}", arrival.zone(), arrival.returned().unwrap()));
    });
    let mut east = Side::new("east", &[&tree], |stage, _, arrival| {
        stage.agent_mut(arrival.agents()[0]).unwrap().hits = 9;
        arrival.refuse("the gate is shut");
    });
    let foe = west.stage.spawn(&tree, npc("foe"));
    let orc = Npc { foes: vec![foe], ..npc("orc") };
    let id = west.stage.spawn(&tree, orc.clone());
    let name = west.stage.lifelong_id(id).unwrap();
    west.send(id, "east");
    west.exchange(&mut east);

    assert_eq!(west.log, [r#""east": the gate is shut"#]);
    assert_eq!(west.stage.agent(west.stage.find(name).unwrap()), Some(&orc));
    assert_eq!(
        (east.stage.len(), east.stage.drain_exits().count(), east.stage.find(name)),
        (0, 0, None)
    );
    assert_eq!([west, east].map(|side| side.stage.figures().in_transit), [0, 0]);
}

#[test]
fn a_party_that_its_home_refuses_too_waits_there_through_a_crash() {
    let tree = idler();
    let [mut west, mut east] = ["west", "east"].map(|name| Side::new(name, &[&tree], REFUSE));
    let id = west.stage.spawn(&tree, npc("orc"));
    west.send(id, "east");
    west.exchange(&mut east);
    west.tick(5);
    west.exchange(&mut east);
    assert_eq!((west.stage.len(), west.stage.figures().in_transit), (0, 1));

    west.save();
    assert_eq!(west.last_saved().in_transit(|_| None).unwrap().len(), 1);
    west.hook = WELCOME;
    west.crash();
    assert!(west.letters().is_empty());
    assert_eq!((west.names(), west.stage.figures().in_transit), (vec!["orc"], 0));
}

#[test]
fn a_party_that_does_not_fit_goes_back_and_starts_afresh_only_if_it_does_not_fit_there() {
    let [old, new] = ["lurk", "skulk"].map(|leaf| Tree::new("wolf", idle().named(leaf)));
    let tell: Hook = |_, log, arrival| {
        let is_gone = |(id, why): &(_, _)| {
            *id == arrival.agents()[0] && matches!(why, RestoreError::NodeGone { .. })
        };
        let misfits = arrival.misfits().iter().filter(|it| is_gone(it)).count();
        log.push(format!("{misfits}: {}", arrival.returned().unwrap()));
    };
    let (mut west, mut east) =
        (Side::new("west", &[&old], tell), Side::new("east", &[&new], WELCOME));
    west.stage.spawn(&old, npc("wolf"));
    for is_deployed in [false, true] {
        west.tick(1);
        west.send(west.id("wolf"), "east");
        if is_deployed {
            west.stage.replace_tree(&new);
        }
        west.exchange(&mut east);
        assert_eq!((west.names(), east.names()), (vec!["wolf"], vec![]));
    }
    let why = "was running `wolf/lurk`, which the tree no longer has";
    assert_eq!(west.log, [format!("0: agent 0v0 {why}"), format!("1: agent 0v1 {why}")]);
    assert_eq!(east.stage.spawn(&new, npc("native")).to_string(), "0v0");
}

#[test]
fn a_party_that_the_hook_has_sent_on_is_not_sent_back_as_well() {
    let tree = idler();
    let mut west = Side::new("west", &[&tree], WELCOME);
    let mut east = Side::new("east", &[&tree], |stage, log, arrival| {
        stage.send_to_zone(arrival.agents().to_vec(), &zone("west"), log).unwrap();
        arrival.refuse("go away");
    });
    let id = west.stage.spawn(&tree, npc("orc"));
    west.send(id, "east");
    west.exchange(&mut east);
    assert_eq!((west.names(), east.names()), (vec!["orc"], vec![]));
}

#[test]
fn a_zone_that_is_forgotten_gives_back_those_who_wait_for_it() {
    let tree = idler();
    let mut west =
        Side::new("west", &[&tree], |_, log, it| log.extend(it.returned().map(Into::into)));
    let id = west.stage.spawn(&tree, npc("orc"));
    west.send(id, "nowhere");
    west.stage.forget_zone(&zone("nowhere"));
    assert!(west.letters().is_empty());
    assert_eq!((west.names(), &*west.log[0]), (vec!["orc"], "the zone is gone"));
}

fn guard_tree() -> Tree<Npc, Log> {
    let fight = guard(ALARM.is(true), idle().named("fight")).stops(Stops::BothAndRestart);
    Tree::new("guard", selector((fight, idle().named("doze"))))
}

/// Sends a guard whose squad is under the alarmed board of the west, and says what it does in the end.
fn guard_crosses(boards: [&'static str; 2], hook: Hook) -> (Zone, String) {
    let tree = guard_tree();
    let mut sides = [Side::new("west", &[&tree], WELCOME), Side::new("east", &[&tree], hook)];
    let boards = boards.map(SharedBoard::new);
    for (side, board) in sides.iter_mut().zip(&boards) {
        board.set(&ALARM, side.zone.as_str() == "west");
        side.stage.keep_board(board);
    }
    let [west, east] = &mut sides;
    let id = west.stage.spawn(&tree, npc("guard"));
    west.stage.share_board(id, &boards[0].child("squad")).unwrap();
    west.tick(1);
    west.send(id, "east");
    west.exchange(east);

    assert_eq!(east.stage.drain_exits().count(), west.stage.len());
    let side = sides.iter_mut().find(|side| !side.stage.is_empty()).unwrap();
    side.tick(2);
    side.save();
    side.crash();
    side.tick(1);
    let id = side.id("guard");
    assert_eq!(side.stage.board(id).unwrap().parent().unwrap().name(), "squad");
    (side.zone.clone(), side.stage.running(id).last().unwrap().name().to_owned())
}

#[test]
fn an_agent_is_bound_to_the_new_zones_boards_by_name_or_as_the_hook_says() {
    let bind: Hook = |stage, _, it| it.bind_board("west", &stage.shared_board("east").unwrap());
    assert_eq!(guard_crosses(["zone", "zone"], WELCOME), (zone("east"), "doze".into()));
    assert_eq!(guard_crosses(["west", "east"], bind), (zone("east"), "doze".into()));
}

#[test]
fn an_agent_is_not_left_with_a_copy_of_its_old_zones_board() {
    assert_eq!(guard_crosses(["west", "east"], WELCOME), (zone("west"), "fight".into()));
}

#[test]
fn shards_send_and_receive_and_turn_back_each_others_late_messages() {
    type View = WorldView<(), Result<(), SendError<u32>>>;
    let nag = effect("nag", |npc: &mut Npc, view: &mut View| {
        let sent = npc.foes.iter().map(|&foe| Cx::<Npc, View>::current().send(foe, &HIT, 1));
        sent.for_each(|sent| view.push_command(sent));
    });
    let (tree, mut world) = (Tree::new("nag", forever(nag)), Arc::new(()));
    let (mut west, mut east) = (ShardedStage::new(3), ShardedStage::new(2));
    let mut there = Border::new(zone("west"), &mut west, [&tree], |_, _, _| {});
    let mut here = Border::new(zone("east"), &mut east, [&tree], |_, _, _| {});
    let first = west.spawn(&tree, npc("first"));
    let second = west.spawn(&tree, Npc { foes: vec![first], ..npc("second") });
    west.spawn(&tree, Npc { foes: vec![second], ..npc("stays") });
    east.spawn(&tree, npc("native"));
    assert_eq!(west.tick(&world, SECOND), [Ok(()), Ok(())]);

    west.send_to_zone([first, second], &zone("east"), &world).unwrap();
    assert_eq!(west.tick(&world, SECOND), [Err(SendError::Gone(1))]);
    assert_eq!((west.drain_exits().count(), west.figures().in_transit), (2, 2));

    let mut west = ShardedStage::restore(&west.snapshot().unwrap(), [&tree]).unwrap();
    assert_eq!(west.tick(&world, SECOND), [Err(SendError::Gone(1))]);
    for (_, letter) in there.outgoing(&mut west, &mut world) {
        here.receive(&letter, &mut east, &mut world).unwrap();
    }
    assert_eq!(east.tick(&world, SECOND), [Ok(())]);
    let mail =
        |(id, npc): (_, &Npc)| format!("{} {:?}", npc.name, east.shard_of(id).mailbox(id).unwrap());
    assert!(east.agents().map(mail).eq([
        "native {}",
        r#"first {"hit": 2}"#,
        r#"second {"hit": 1}"#
    ]));
}
