//! Mirroring another host's tree from its leaves' events, and then carrying on with it.

use std::sync::{Arc, Mutex};

use arborway::observe::Observer;
use arborway::prelude::*;
use arborway::testing::FRAME;
use arborway::xml::{Loader, Registry};
use arborway::{ControlError, EventKind};

type Log = Vec<&'static str>;
type Branch = Boxed<(), Log>;

fn say(name: &'static str) -> Branch {
    effect(name, move |_: &mut (), log: &mut Log| log.push(name)).boxed()
}

fn nap(name: &'static str, frames: u32) -> Branch {
    wait(FRAME * frames).named(name).boxed()
}

fn ship() -> Branch {
    let flight = sequence([say("pay"), nap("fly", 20), say("dock")]);
    let guns = sequence([say("fire"), nap("load", 2), say("again"), nap("cool", 5), say("vent")]);
    join((flight, guns)).boxed()
}

fn leaves(stage: &Stage<(), Log>, id: AgentId) -> Vec<String> {
    stage.running(id).iter().filter(|it| it.is_leaf()).map(|it| it.name().to_owned()).collect()
}

/// All that is done, sorted, by a host that dies after `frames` and by the peer that mirrored it.
fn deeds_with_a_promotion(root: &Branch, frames: u32) -> Log {
    let tree = Tree::new("ship", root.clone());
    let (mut host, mut peer, mut log) = (Stage::new(), Stage::new(), Log::new());
    let (original, mirror) = (host.spawn(&tree, ()), peer.spawn(&tree, ()));
    let wire = Arc::new(Mutex::new(Vec::new()));
    let sender = Arc::clone(&wire);
    host.add_observer(Observer::new(move |event| sender.lock().unwrap().push(event.clone())));
    for _ in 0..frames {
        host.tick(&mut log, FRAME);
        for event in wire.lock().unwrap().drain(..).filter(|event| event.node.is_leaf()) {
            let node = peer.node(mirror, &event.node.path()).unwrap();
            match event.kind {
                EventKind::Started => node.mirror_start().unwrap(),
                EventKind::Ended(outcome) => node.silently().end(outcome).unwrap(),
                _ => {}
            }
        }
        let mut silence = Log::new();
        peer.tick(&mut silence, FRAME);
        assert_eq!((silence, leaves(&peer, mirror)), (vec![], leaves(&host, original)));
    }
    peer.resume(mirror).unwrap();
    (0..99).for_each(|_| peer.tick(&mut log, FRAME));
    assert_eq!(peer.drain_exits().next().unwrap().1.outcome, Ok(()));
    log.sort_unstable();
    log
}

#[test]
fn a_promoted_mirror_of_parallels_does_each_thing_once() {
    let ship_does = ["again", "dock", "fire", "pay", "vent"];
    let escort = || sequence([nap("form up", 3), say("salute"), nap("follow", 30)]).boxed();
    let crowd = (0..70).map(|n| wait(FRAME * (n % 9)).boxed());
    let cases = [
        (ship(), &[][..]),
        (join([ship(), escort()]).boxed(), &["salute"]),
        (sequence([race([nap("fuse", 9), nap("defuse", 2)]).boxed(), ship()]).boxed(), &[]),
        (join(crowd.chain([ship()]).collect::<Vec<_>>()).boxed(), &[]),
    ];
    for (root, also) in cases {
        let mut expected = [&ship_does, also].concat();
        expected.sort_unstable();
        (1..20).for_each(|at| assert_eq!(deeds_with_a_promotion(&root, at), expected, "at {at}"));
    }
}

#[test]
fn it_leaves_a_live_siblings_deadline_and_later_orders_alone() {
    let (mut stage, mut log) = (Stage::new(), Log::new());
    let id = stage.spawn(&Tree::new("ship", ship()), ());
    (0..15).for_each(|_| stage.tick(&mut log, FRAME));
    stage.node(id, "load").unwrap().mirror_start().unwrap();
    stage.node(id, "cool").unwrap().mirror_start().unwrap();
    let replaced = stage.node(id, "load").unwrap().end(Ok(()));
    assert!(matches!(replaced, Err(ControlError::NotRunning(_))));
    stage.node(id, "cool").unwrap().end(Ok(())).unwrap();
    (0..6).for_each(|_| stage.tick(&mut log, FRAME));
    assert_eq!(log, ["pay", "fire", "again", "vent", "vent", "dock"]);
}

#[test]
fn the_branches_of_a_files_if_then_else_take_turns() {
    let file = r#"<root BTCPP_format="4"><BehaviorTree><IfThenElse>
        <AlwaysSuccess/> <Sleep name="then" msec="99"/> <Sleep name="else" msec="99"/>
    </IfThenElse></BehaviorTree></root>"#;
    let tree = Loader::new(Registry::new()).load_str("npc.xml", file).unwrap().tree;
    let mut stage = Stage::new();
    let id = stage.spawn(&tree, ());
    for branch in ["then", "else"] {
        stage.node(id, branch).unwrap().mirror_start().unwrap();
        stage.tick(&mut Log::new(), FRAME);
        assert_eq!(leaves(&stage, id), [branch]);
    }
}
