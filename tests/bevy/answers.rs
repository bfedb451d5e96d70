//! A task or a request that is answered between two ticks, before an import or a reload.

use std::sync::{Arc, Mutex};

use arborway::Restore;
use arborway::bevy::{Actor, Brain, Brains, Request};
use arborway::prelude::*;
use bevy_ecs::prelude::*;

use crate::game::*;

in_both_modes!(an_answered_task_is_not_spawned_again, an_answered_request_is_not_triggered_again);

/// Answers the leaf in each way, carries on in each way, and checks that it has ended so.
fn keeps_its_answer<W: TestMode>(leaf: fn(u32) -> Boxed<Actor, W>) {
    let tree =
        || Tree::new("npc", selector([sequence([leaf(1), note("hit")]).boxed(), note("missed")]));
    for (succeeds, is_reload) in [(true, false), (true, true), (false, false), (false, true)] {
        let (mut game, desk) = (Game::new::<W>(), Arc::new(Mutex::new(Vec::new())));
        let observers_desk = Arc::clone(&desk);
        game.0.add_observer(move |request: On<Request<Job>>| {
            observers_desk.lock().unwrap().push(request.reply.take().unwrap());
        });
        game.spawn(Brain::new(&tree()));
        game.frames(1);
        let ticket = desk.lock().unwrap().pop().unwrap_or_else(|| game.task().1.take().unwrap());
        if succeeds { ticket.answer(()) } else { ticket.fail() }.unwrap();

        if is_reload {
            assert_eq!(game.stage::<W>().replace_tree(&tree()), 1);
        } else {
            let snapshot = game.stage::<W>().snapshot().unwrap();
            Brains::add_restored(game.world(), Restore::new(&snapshot, [&tree()]), Some).unwrap();
        }
        assert_eq!(game.frames(1).notes(), [if succeeds { "hit" } else { "missed" }]);
        assert!(game.jobs().is_empty() && desk.lock().unwrap().is_empty());
    }
}

fn an_answered_task_is_not_spawned_again<W: TestMode>() {
    keeps_its_answer(task::<W>);
}

fn an_answered_request_is_not_triggered_again<W: TestMode>() {
    keeps_its_answer(ask::<W>);
}
