//! Entities and agents in keys, messages and records, after an import by hand.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use arborway::bevy::{Actor, Brain, Brains};
use arborway::prelude::*;
use arborway::{CancellationToken, Restore};
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};

use crate::game::*;

in_both_modes!(
    an_entity_in_any_shape_is_the_same_one_and_a_number_stays_a_number,
    a_given_board_gets_the_saved_values,
    a_stage_that_lost_its_lease_takes_an_import,
);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
struct Foe(Entity);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Goal {
    Place(String),
    Entity(Entity),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "do")]
enum Order {
    Attack { whom: Entity },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Memory {
    plain: Entity,
    boxed: Option<Box<Entity>>,
    foe: Foe,
    goal: Goal,
    threat: BTreeMap<Entity, u32>,
    #[serde(flatten)]
    order: Order,
    /// It has the bits of the old entity, and is none.
    gold: u64,
    unset: Entity,
}

impl Memory {
    fn of(orc: Entity, gold: u64) -> Self {
        Self {
            plain: orc,
            boxed: Some(Box::new(orc)),
            foe: Foe(orc),
            goal: Goal::Entity(orc),
            threat: [(orc, 3)].into(),
            order: Order::Attack { whom: orc },
            gold,
            unset: Entity::PLACEHOLDER,
        }
    }
}

const MEMORY: Key<Memory> = Key::new("memory");
const FOE: Key<Entity> = Key::new("foe");
const BUDDY: Key<AgentId> = Key::new("buddy");
const HIT_BY: Topic<Entity> = Topic::new("hit by");

fn an_entity_in_any_shape_is_the_same_one_and_a_number_stays_a_number<W: TestMode>() {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&heard);
    let hunt = action("hunt", move |cx: Cx<Actor, W>| async move {
        let foe = cx.get(&MEMORY).unwrap().plain;
        let recorded = cx.once("victim", |_, _| foe)?;
        cx.wait_named("lurk", 2 * FRAME).await?;
        let sent = cx.receive(&HIT_BY).await?;
        log.lock().unwrap().extend([recorded, sent]);
        cx.wait(100 * FRAME).await
    });
    let trees = [Tree::new("guard", hunt), Tree::new("idle", idle())];
    let (mut host, mut heir) = (Game::new::<W>(), Game::new::<W>());
    let [corpse, orc, king] = [(); 3].map(|()| host.spawn(Brain::new(&trees[1])));
    let guard = host.spawn(Brain::new(&trees[0]));
    let (agent, buddy) = (host.agent::<W>(guard), host.agent::<W>(king));
    host.world().despawn(corpse);
    let board = host.stage::<W>().board(agent).unwrap();
    board.set(&MEMORY, Memory::of(orc, orc.to_bits()));
    board.set(&FOE, corpse);
    board.set(&BUDDY, buddy);
    host.stage::<W>().send(agent, &HIT_BY, orc).unwrap();
    let snapshot = host.frames(1).stage::<W>().snapshot().unwrap();

    // The king now has the orc's old id, and the orc the corpse's.
    let [new_orc, new_king, new_guard] = [(); 3].map(|()| heir.spawn(()));
    assert_eq!((new_orc, new_king), (corpse, orc));
    let map = BTreeMap::from([(orc, new_orc), (king, new_king), (guard, new_guard)]);
    Brains::add_restored(heir.world(), Restore::new(&snapshot, &trees), |old| {
        map.get(&old).copied()
    })
    .unwrap();
    let agent = heir.frames(3).agent::<W>(new_guard);
    let board = heir.stage::<W>().board(agent).unwrap();
    assert_eq!(board.get(&MEMORY), Some(Memory::of(new_orc, orc.to_bits())));
    assert_eq!(board.get(&BUDDY), Some(heir.agent::<W>(new_king)));
    assert_eq!(*heard.lock().unwrap(), [new_orc; 2]);
    heir.world().spawn_batch((0..500).map(Job));
    assert!(heir.world().get_entity(board.get(&FOE).unwrap()).is_err());
}

fn a_given_board_gets_the_saved_values<W: TestMode>() {
    let (tree, mut host, mut heir) = (Tree::new("npc", idle()), Game::new::<W>(), Game::new::<W>());
    let (old, squad) = (host.spawn(Brain::<W>::new(&tree)), SharedBoard::new("squad"));
    let agent = host.agent::<W>(old);
    squad.set(&FOE, old);
    host.stage::<W>().share_board(agent, &squad).unwrap();
    let (whole, one) = (host.stage::<W>().snapshot(), host.stage::<W>().snapshot_of([agent]));

    let ([_, npc], squad) = ([(); 2].map(|()| heir.spawn(())), SharedBoard::new("squad"));
    for (snapshot, expected) in [(one.unwrap(), None), (whole.unwrap(), Some(npc))] {
        let restore = Restore::new(&snapshot, [&tree]).board(&squad);
        Brains::add_restored(heir.world(), restore, |_| Some(npc)).unwrap();
        assert_eq!(squad.get(&FOE), expected);
    }
}

fn a_stage_that_lost_its_lease_takes_an_import<W: TestMode>() {
    for frames_between in [0, 2] {
        let (tree, mut game) = (Tree::new("npc", task::<W>(1)), Game::new::<W>());
        let (npc, lost) = (game.spawn(Brain::new(&tree)), CancellationToken::new());
        game.stage::<W>().suspend_all_on(lost.clone());
        let snapshot = game.frames(1).stage::<W>().snapshot().unwrap();
        lost.cancel();
        let world = game.frames(frames_between).world();
        Brains::add_restored(world, Restore::new(&snapshot, [&tree]), Some).unwrap();
        assert_eq!(game.frames(3).jobs(), [1]);
        assert!(game.world().entity(npc).contains::<Brain<W>>());
    }
}
