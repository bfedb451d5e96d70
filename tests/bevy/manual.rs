//! The manual's leaf, word for word, does the same whether or not it moves.

use std::sync::{Arc, Mutex};

use arborway::Restore;
use arborway::bevy::{Actor, Brain, Brains, Request};
use arborway::prelude::*;
use bevy_ecs::prelude::*;

use crate::game::*;

#[derive(Clone)]
struct FindPrey;

#[derive(Component)]
struct Prey;

async fn eat(r: Routine<Actor, World>) -> Outcome {
    let prey: Entity = r.trigger("find prey", FindPrey).await?;
    r.with("swallow", |_, world| world.despawn(prey))?.or_fail()
}

#[test]
fn the_wolf_eats_once_wherever_it_moves() {
    let tree = Tree::new("wolf", routine("eat", eat));
    for moved_at in 0..4 {
        let (mut game, desk) = (Game::new::<World>(), Arc::new(Mutex::new(None)));
        let observers_desk = Arc::clone(&desk);
        game.0.add_observer(move |asked: On<Request<FindPrey, Entity>>| {
            *observers_desk.lock().unwrap() = asked.reply.take().ok();
        });
        let hares = [game.spawn(Prey), game.spawn(Prey)];
        game.spawn(Brain::new(&tree));
        for frame in 0..6 {
            if frame == moved_at {
                let snapshot = game.stage::<World>().snapshot().unwrap();
                Brains::add_restored(game.world(), Restore::new(&snapshot, [&tree]), Some).unwrap();
            }
            game.frames(1);
            if let Some(ticket) = desk.lock().unwrap().take_if(|_| frame > 0) {
                let prey = hares.into_iter().find(|&it| game.world().get_entity(it).is_ok());
                ticket.answer(prey.unwrap()).unwrap();
            }
        }
        assert_eq!(hares.map(|hare| game.world().get_entity(hare).is_ok()), [false, true]);
    }
}
