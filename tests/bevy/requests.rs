//! Task entities and triggered requests.

use arborway::bevy::{Actor, Refused, Reply, Request, Tickets};
use arborway::prelude::*;
use bevy_ecs::prelude::*;

use crate::game::*;

in_both_modes!(
    parity_spawn_has_a_task_for_as_long_as_the_node_runs,
    parity_spawn_fails_when_its_task_fails_or_is_despawned,
    parity_spawn_refuses_a_second_answer,
    parity_spawn_never_credits_a_late_answer_to_a_later_lap,
    parity_timeout_despawns_the_task,
    parity_trigger_can_be_answered_later,
    parity_answers_carry_values,
    a_request_that_nobody_hears_fails,
    a_task_that_loses_a_race_at_once_is_not_left_behind,
);

fn parity_spawn_has_a_task_for_as_long_as_the_node_runs<W: TestMode>() {
    let mut game = Game::new::<W>();
    game.spawn(brain(sequence([task::<W>(1), task(2)])));
    assert_eq!(game.frames(1).jobs(), [1]);
    assert_eq!(game.frames(5).jobs(), [1]);
    game.task().1.succeed().unwrap();
    assert_eq!(game.frames(1).jobs(), [2]);
    game.task().1.succeed().unwrap();
    assert_eq!(game.frames(1).ends(), [SUCCEEDED]);
    assert!(game.jobs().is_empty());
}

fn parity_spawn_fails_when_its_task_fails_or_is_despawned<W: TestMode>() {
    let mut game = Game::new::<W>();
    game.spawn(brain(selector([task::<W>(1), task(2)])));
    game.frames(1).task().1.fail().unwrap();
    assert_eq!(game.frames(1).jobs(), [2]);
    let (second, _) = game.task();
    game.world().despawn(second);
    assert_eq!(game.frames(1).ends(), [FAILED]);
}

fn parity_spawn_refuses_a_second_answer<W: TestMode>() {
    let mut game = Game::new::<W>();
    game.spawn(brain(forever(sequence([task::<W>(1), note("done")]))));
    let (_, reply) = game.frames(1).task();
    assert_eq!((reply.is_open(), reply.succeed()), (true, Ok(())));
    assert_eq!((reply.is_open(), reply.succeed()), (false, Err(Refused::Answered)));
    assert_eq!(reply.fail(), Err(Refused::Answered));
    assert_eq!(game.frames(3).notes(), ["done"]);
    assert!(game.task().1.is_open());
}

fn parity_spawn_never_credits_a_late_answer_to_a_later_lap<W: TestMode>() {
    let mut game = Game::new::<W>();
    game.spawn(brain(forever(sequence([task::<W>(1).timeout(3 * FRAME).boxed(), note("done")]))));
    let (first, _) = game.frames(1).task();
    let late = game.world().entity_mut(first).take::<Reply>().unwrap();
    assert_ne!(game.frames(3).task().0, first);
    assert!(matches!(late.succeed(), Err(Refused::TooLate(_))));
    assert!(game.frames(1).notes().is_empty());
    assert!(game.task().1.is_open());
}

fn parity_timeout_despawns_the_task<W: TestMode>() {
    let mut game = Game::new::<W>();
    game.spawn(brain(selector([task::<W>(1).timeout(2 * FRAME).boxed(), task(2)])));
    assert_eq!(game.frames(2).jobs(), [1]);
    assert_eq!(game.frames(1).jobs(), [2]);
}

fn parity_trigger_can_be_answered_later<W: TestMode>() {
    #[derive(Resource)]
    struct Kept(Ticket);

    let mut game = Game::new::<W>();
    let npc = game.spawn(brain(ask::<W>(7)));
    game.world().entity_mut(npc).observe(|asked: On<Request<Job>>, mut commands: Commands| {
        assert_eq!(asked.payload, Job(7));
        commands.insert_resource(Kept(asked.reply.take().unwrap()));
    });
    assert_eq!(game.frames(3).ends(), []);
    game.world().remove_resource::<Kept>().unwrap().0.answer(()).unwrap();
    assert_eq!(game.frames(1).ends(), [SUCCEEDED]);
}

fn parity_answers_carry_values<W: TestMode>() {
    let mut game = Game::new::<W>();
    game.0.add_observer(|asked: On<Request<Job, u32>>| {
        asked.reply.answer(asked.payload.0 * 2).unwrap();
    });
    game.spawn(brain(action("double", |cx: Cx<Actor, W>| async move {
        let doubled = cx.trigger(Job(21)).await?;
        let word = cx.spawn_task(Job(doubled)).await?;
        cx.with(|_, mode| mode.note(word));
        Ok(())
    })));
    assert_eq!(game.frames(2).jobs(), [42]);
    let world = game.world();
    world.query::<&Reply<&str>>().single(world).unwrap().answer("found").unwrap();
    assert_eq!(game.frames(1).notes(), ["found"]);
}

fn a_request_that_nobody_hears_fails<W: TestMode>() {
    let mut game = Game::new::<W>();
    game.spawn(brain(ask::<W>(1)));
    assert_eq!(game.frames(2).ends(), [FAILED]);
}

fn a_task_that_loses_a_race_at_once_is_not_left_behind<W: TestMode>() {
    let mut game = Game::new::<W>();
    game.spawn(brain(sequence([race([task::<W>(1), note("won")]).boxed(), task(2)])));
    assert_eq!(game.frames(1).jobs(), [2]);
}

/// The ticks that three requests in a row take, when each is answered at once.
fn ticks_for_three_answers<W: TestMode>() -> Option<u32> {
    let mut game = Game::new::<W>();
    game.0.add_observer(|asked: On<Request<Job>>| asked.reply.succeed().unwrap());
    game.spawn(brain(sequence([1, 2, 3].map(ask::<W>))));
    (1..10).find(|_| game.frames(1).ends() == [SUCCEEDED])
}

#[test]
fn parity_trigger_answered_at_once_costs_no_frame() {
    assert_eq!(ticks_for_three_answers::<World>(), Some(1));
}

#[test]
fn with_tickets_only_an_answer_is_heard_on_the_next_tick() {
    assert_eq!(ticks_for_three_answers::<Tickets>(), Some(4));
}

#[test]
fn a_task_answered_as_it_is_spawned_costs_no_frame() {
    let mut game = Game::new::<World>();
    game.0.add_observer(|added: On<Add<Job>>, replies: Query<&Reply>| {
        replies.get(added.entity).unwrap().succeed().unwrap();
    });
    game.spawn(brain(sequence([1, 2].map(task::<World>))));
    assert_eq!(game.frames(1).ends(), [SUCCEEDED]);
    assert!(game.jobs().is_empty());
}
