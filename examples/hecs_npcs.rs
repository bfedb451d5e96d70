//! NPCs kept in a hecs world. An agent is only an `Entity`; its data stays in components.
//!
//! Wolves hunt sheep. The tree decides, an ordinary system does the walking, and a ticket joins the
//! two: it is a component for as long as the walk is wanted.
//!
//! Run it with `cargo run --example hecs_npcs`.

use std::time::Duration;

use arborway::prelude::*;
use hecs::{Entity, World};

const FRAME: Duration = Duration::from_millis(100);

struct Name(&'static str);
#[derive(Clone, Copy)]
struct Position(i32);
struct Meals(u32);
struct Sheep;
/// The sheep that a wolf is after.
struct Prey(Entity);

/// An order for [`walk_system`].
struct Walk {
    to: Entity,
    ticket: Ticket,
}

fn position(world: &World, entity: Entity) -> Option<i32> {
    Some(world.get::<&Position>(entity).ok()?.0)
}

fn pick_nearest_sheep(&mut wolf: &mut Entity, world: &mut World) -> Outcome {
    let here = position(world, wolf).or_error()?;
    let sheep = world.query_mut::<(Entity, &Position)>().with::<&Sheep>().into_iter();
    let (nearest, _) = sheep.min_by_key(|(_, there)| there.0.abs_diff(here)).or_fail()?;
    world.insert_one(wolf, Prey(nearest)).or_error()
}

fn prey_is_alive(&wolf: &Entity, world: &World) -> bool {
    world.get::<&Prey>(wolf).is_ok_and(|prey| world.contains(prey.0))
}

fn order_walk(&mut wolf: &mut Entity, world: &mut World, ticket: Ticket) {
    // If either step fails the ticket is dropped, which fails the leaf.
    if let Ok(to) = world.get::<&Prey>(wolf).map(|prey| prey.0) {
        let _ = world.insert_one(wolf, Walk { to, ticket });
    }
}

async fn eat(cx: Cx<Entity, World>) -> Outcome {
    cx.with(|&mut wolf, world| {
        let Prey(sheep) = world.remove_one(wolf).or_error()?;
        world.despawn(sheep).or_fail()?;
        let (name, meals) = world.query_one_mut::<(&Name, &mut Meals)>(wolf).or_error()?;
        meals.0 += 1;
        println!("{:>5.1} s  {} eats", cx.now().as_secs_f32(), name.0);
        Ok(())
    })?;
    cx.wait(Duration::from_secs(1)).await
}

/// Hunts until there are no sheep left. If another wolf gets there first, the guard stops the walk.
fn wolf() -> Tree<Entity, World> {
    let chase = guard(condition("prey is alive", prey_is_alive), request("walk", order_walk));
    let hunt = sequence((chase, action("eat", eat))).force_success();
    Tree::new("wolf", while_do(effect("pick prey", pick_nearest_sheep), hunt))
}

/// Moves each walker one pace, and answers the tickets of those that have arrived.
fn walk_system(world: &mut World) {
    let walkers: Vec<Entity> = world.query_mut::<Entity>().with::<&Walk>().into_iter().collect();
    for walker in walkers {
        let Ok(walk) = world.remove_one::<Walk>(walker) else { continue };
        let wanted = position(world, walk.to).filter(|_| !walk.ticket.is_withdrawn());
        let (Some(goal), Some(here)) = (wanted, position(world, walker)) else { continue };
        if here == goal {
            let _ = walk.ticket.answer(());
        } else {
            let _ = world.insert(walker, (Position(here + (goal - here).signum()), walk));
        }
    }
}

/// Plays until every wolf's tree has ended, and gives the world as they left it.
fn play() -> World {
    let (mut world, mut stage, tree) = (World::new(), Stage::new(), wolf());
    for x in [4, 9, 30] {
        world.spawn((Sheep, Position(x)));
    }
    for (name, x) in [("Grey", 0), ("Fang", 2)] {
        stage.spawn(&tree, world.spawn((Name(name), Position(x), Meals(0))));
    }

    while !stage.is_empty() {
        stage.tick(&mut world, FRAME);
        walk_system(&mut world);
        // An exit hands the entity back. This is where a game would despawn it.
        for (_, exit) in stage.drain_exits() {
            assert_eq!(exit.outcome, Ok(()), "{:?}", exit.error);
        }
    }
    world
}

fn main() {
    for (name, meals) in play().query_mut::<(&Name, &Meals)>() {
        println!("{} ate {}", name.0, meals.0);
    }
}

#[test]
fn the_wolves_share_the_flock() {
    let mut world = play();
    let mut meals: Vec<_> = world
        .query_mut::<(&Name, &Meals)>()
        .into_iter()
        .map(|(name, meals)| (name.0, meals.0))
        .collect();
    meals.sort_unstable();
    // Fang is nearer to the first sheep and Grey then to the second. Fang is done eating first.
    assert_eq!(meals, [("Fang", 2), ("Grey", 1)]);
    assert_eq!(world.query_mut::<&Sheep>().into_iter().count(), 0);
}
