//! bevy_behave, apart from what concerns Bevy itself.

use arborway::prelude::*;
use arborway::testing::{FRAME, Trial};

use crate::scene::*;

#[test]
fn sequence_fallback_invert_constants_and_wait() {
    scene(sequence((succeed(), wait(FRAME * 3), fail(), idle())))
        .expect("succeed@0, wait@0..3, fail@3 => failed@3");
    scene(selector((succeed().invert(), fail().invert(), idle())))
        .expect("succeed@0, fail@0 => ok@0");
}

#[test]
fn an_empty_sequence_succeeds_and_an_empty_selector_fails() {
    let none = Vec::<Branch>::new;
    for root in [
        sequence(none()).boxed(),
        reactive_sequence(none()).boxed(),
        random_sequence(none()).boxed(),
    ] {
        scene(root).expect("=> ok@0");
    }
    for root in [
        selector(none()).boxed(),
        reactive_selector(none()).boxed(),
        random_selector(none()).boxed(),
    ] {
        scene(root).expect("=> failed@0");
    }
}

#[test]
fn forever_restarts_on_either_result() {
    for lap in [succeeds("lap", 8), fails("lap", 8)] {
        scene(forever(lap)).expect("lap@0..8, lap@8..16, lap@16..");
    }
}

#[test]
fn while_with_one_child_or_with_a_test_and_a_body() {
    let lap = sequence([succeeds("lap", 2), during(..4)]);
    scene(lap.repeat_until_failure()).expect("lap@0..2, lap@2..4 => ok@4");
    scene(while_do(during(..3), succeeds("body", 2))).expect("body@0..2, body@2..4 => ok@4");
    scene(while_do(during(..), fails("body", 2))).expect("body@0..2 => failed@2");
}

#[test]
fn their_while_can_only_fail() {
    let lap = sequence([succeeds("lap", 2), during(..4)]);
    scene(lap.repeat_until_failure().force_failure()).expect("lap@0..2, lap@2..4 => failed@4");
    let laps = |test, body| while_do(test, body).force_failure();
    scene(laps(during(..3), succeeds("body", 2))).expect("body@0..2, body@2..4 => failed@4");
    scene(laps(during(..), fails("body", 2))).expect("body@0..2 => failed@2");
}

#[test]
fn if_then_tests_once_and_has_an_optional_else() {
    scene(if_then(during(..1), succeeds("then", 5))).expect("then@0..5 => ok@5");
    scene(if_then(during(1..), long("then"))).expect("=> failed@0");
    scene(if_then(during(1..), long("then")).otherwise(succeeds("else", 5)))
        .expect("else@0..5 => ok@5");
    scene(if_then(during(..), fails("then", 1)).otherwise(long("else")))
        .expect("then@0..1 => failed@1");
}

#[test]
fn a_spawned_task_is_a_ticket_that_lives_while_the_node_runs() {
    type Tasks = Vec<Ticket<u32>>;
    let mine = action("mine", async |cx: Cx<u32, Tasks>| {
        let ore = cx.request(|_, tasks, ticket| tasks.push(ticket)).await?;
        cx.with(|carried, _| *carried += ore);
        Ok(())
    });
    let mut trial = Trial::in_world(forever(mine), 0, Tasks::new());
    trial.ticks(3).world_mut().remove(0).answer(5).unwrap();
    assert_eq!(*trial.tick().agent(), 5);
    trial.world_mut().clear();
    let task = trial.tick().world_mut().remove(0);
    trial.request_stop().tick().assert_ran(["mine"; 3]);
    assert!(task.is_withdrawn() && task.answer(1).is_err() && *trial.agent() == 5);
}

#[test]
fn a_trigger_that_is_answered_at_once_costs_no_frame() {
    let trigger = |payload| {
        request("trigger", move |total: &mut u32, _, ticket| {
            *total += payload;
            ticket.answer(()).unwrap();
        })
    };
    assert_eq!(
        scene(sequence([1, 20].map(trigger))).expect("trigger@0, trigger@0 => ok@0").agent,
        21
    );
}

#[test]
fn a_timeout_has_a_chosen_result() {
    scene(long("task").timeout(FRAME * 4)).expect("task@0..4! => failed@4");
    scene(long("task").timeout(FRAME * 4).ends_with(Ok(()))).expect("task@0..4! => ok@4");
}

#[test]
fn definitions_are_values_that_can_be_cloned_and_spliced() {
    let greet = Tree::new("greet", sequence([succeeds("bow", 1), count("speak")]));
    let chores = ["cook", "mend"].map(|name| succeeds(name, 1));
    let day: Vec<_> =
        [greet.subtree()].into_iter().chain(chores).chain([greet.clone().subtree()]).collect();
    scene(sequence(day))
        .expect("bow@0..1, speak@1, cook@1..2, mend@2..3, bow@3..4, speak@4 => ok@4");
}

#[test]
fn nodes_have_names_and_events_give_each_ones_status() {
    let mut trial = Trial::new(fails("knock", 1).invert().named("nobody home"), 0);
    let events = trial.ticks(2).events();
    let log: Vec<_> =
        events.iter().map(|event| format!("{} {:?}", event.node, event.kind)).collect();
    let expected = [
        "trial/nobody home Started",
        "trial/nobody home/knock Started",
        "trial/nobody home/knock Ended(Err(Failed))",
        "trial/nobody home Ended(Ok(()))",
    ];
    assert_eq!(log, expected);
}

#[test]
fn a_hundred_thousand_enemies_chase_on_every_frame() {
    let chase = step("chase", |x: &mut u32, player: &mut u32, _: Step| {
        *x += 1;
        if x == player { Progress::Done(Ok(())) } else { Progress::Running }
    });
    let (mut stage, tree) = (Stage::new(), Tree::new("enemy", chase));
    (0..100_000).for_each(|enemy| _ = stage.spawn(&tree, enemy % 4));
    let caught = [(); 4].map(|()| {
        stage.tick(&mut 4, FRAME);
        stage.drain_exits().len()
    });
    assert_eq!(caught, [25_000; 4]);
}
