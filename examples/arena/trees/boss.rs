//! The boss's leaves. Its phases, its reset and its numbers are in a file that can be edited while
//! the server runs.
//!
//! All that it has beyond any NPC's data is in its keys and its tree, so a checkpoint holds it.

use std::time::Duration;

use arborway::prelude::*;
use arborway::xml::{Ports, Registry};

use super::raider;
use crate::cues::{AREA, Area, LABEL, PHASE};
use crate::geometry::Vec2;
use crate::lobby::Token;
use crate::npc::Npc;
use crate::world::World;

pub(crate) const NAME: &str = "boss";
pub(crate) const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/arena/trees/boss.xml");

/// The middle of the lair in a new world, west of the market.
pub(crate) const HOME: Vec2 = Vec2(-420.0, 0.0);
pub(crate) const LAIR_RADIUS: f32 = 200.0;

/// One hit, and the player who dealt it.
pub(crate) const HIT: Topic<Token> = Topic::new("hit");
/// Both are in hits. They are keys so that the file's scripts can read them.
pub(crate) const HEALTH: Key<u32> = Key::new("health");
pub(crate) const FULL_HEALTH: Key<u32> = Key::new("full_health");

/// Right across the lair.
const SIGHT: f32 = LAIR_RADIUS * 2.0;
/// How near it comes, which is within a player's reach.
const STAND_OFF: f32 = 48.0;

pub(crate) fn registry(minion: Tree<Npc, World>) -> Registry<Npc, World> {
    Registry::new()
        .cue("Phase", &PHASE)
        .condition("LairIsEmpty", |_| {
            condition("the lair is empty", |npc: &Npc, world: &World| {
                world.prey_near(npc.home, LAIR_RADIUS).is_none()
            })
        })
        .condition("IsOutOfLair", |_| {
            condition("is out of its lair", |npc: &Npc, _| npc.at.distance(npc.home) > LAIR_RADIUS)
        })
        .condition("FindTarget", find_target)
        .leaf("TakeHits", take_hits)
        .leaf("Heal", heal)
        .leaf("Chase", chase)
        .leaf("WalkHome", walk_home)
        .leaf("Blow", blow)
        .leaf("Summon", move |ports| summon(ports, minion.clone()))
        .leaf("Dismiss", |_| {
            action("dismiss", async |cx: Cx<Npc, World>| {
                cx.owned().into_iter().for_each(|minion| cx.request_stop(minion));
                Ok(())
            })
        })
}

fn find_target(ports: &mut Ports<'_>) -> impl Behavior<Npc, World> + use<> {
    let (range, target) = (ports.input("range"), ports.output("target"));
    effect("find a target", move |npc: &mut Npc, world: &mut World| -> Outcome {
        target.set(world.prey_near(npc.at, range.get()?).or_fail()?);
        Ok(())
    })
}

/// Hits that do not count are read too, or they would wait for the next fight.
fn take_hits(ports: &mut Ports<'_>) -> impl Behavior<Npc, World> + use<> {
    let is_vulnerable = ports.input::<bool>("vulnerable");
    on_each_event(&HIT, move |_: &mut Npc, world: &mut World, striker| -> Outcome {
        let board = Board::current();
        if let Some(health @ 1..) = board.get(&HEALTH)
            && is_vulnerable.get()?
        {
            board.set(&HEALTH, health - 1);
            if let Some(player) = world.players.get_mut(&striker) {
                player.earn_a_coin();
            }
        }
        Ok(())
    })
}

fn heal(ports: &mut Ports<'_>) -> impl Behavior<Npc, World> + use<> {
    let full = ports.input("full_health");
    effect("heal", move |_: &mut Npc, _: &mut World| -> Outcome {
        let (board, full) = (Board::current(), full.get()?);
        board.set(&FULL_HEALTH, full);
        board.set(&HEALTH, full);
        Ok(())
    })
}

/// Follows the nearest player, even out of the lair, until it is stopped.
fn chase(ports: &mut Ports<'_>) -> impl Behavior<Npc, World> + use<> {
    let speed = ports.input("speed");
    action("chase", async move |cx: Cx<Npc, World>| {
        loop {
            let speed = speed.get()?;
            cx.with(|npc, world| {
                let prey = world.prey_near(npc.at, SIGHT);
                if let Some(prey) = prey.filter(|prey| prey.distance(npc.at) > STAND_OFF) {
                    npc.approach(prey, speed, cx.dt());
                }
            });
            cx.next_frame().await?;
        }
    })
}

fn walk_home(ports: &mut Ports<'_>) -> impl Behavior<Npc, World> + use<> {
    let speed = ports.input("speed");
    action("walk home", async move |cx: Cx<Npc, World>| {
        raider::go_to(cx, cx.with(|npc, _| npc.home), speed.get()?).await
    })
}

/// Winds up, and hurts whoever is still in the area. It shows its own label, since `<Label>` takes
/// no key.
fn blow(ports: &mut Ports<'_>) -> impl Behavior<Npc, World> + use<> {
    let (label, wind_up) = (ports.input("label"), ports.input("wind_up_msec"));
    let (at, radius, damage) = (ports.input("at"), ports.input("radius"), ports.input("damage"));
    action("blow", async move |cx: Cx<Npc, World>| {
        // Recorded, so that an edit in mid-swing does not change the blow that players are dodging.
        let (label, area, damage) = cx.try_once("aim", |_, _| {
            Ok((label.get()?, Area { at: at.get()?, radius: radius.get()? }, damage.get()?))
        })?;
        cx.set_cue(&LABEL, label);
        cx.set_cue(&AREA, area);
        cx.wait_named("wind up", Duration::from_millis(wind_up.get()?)).await?;
        cx.with(|_, world| world.land_blow(area.at, area.radius, damage));
        Ok(())
    })
}

/// It never waits, so no move can come between two minions.
fn summon(ports: &mut Ports<'_>, minion: Tree<Npc, World>) -> impl Behavior<Npc, World> + use<> {
    let count = ports.input::<u8>("count");
    action("summon", async move |cx: Cx<Npc, World>| {
        let count = count.get()?;
        let (number, at, home) = cx.with(|npc, _| (npc.number, npc.at, npc.home));
        for index in 0..count {
            let place = at + Vec2::polar(f32::from(index) / f32::from(count), 70.0);
            // The boss has a new world's last number, so those after it are free.
            cx.spawn_owned(&minion, Npc::new(number + 1 + u32::from(index), place, home))?;
        }
        Ok(())
    })
}
