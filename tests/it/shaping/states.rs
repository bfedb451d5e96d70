//! Named states, and their transitions.

use arborway::node::States;
use arborway::{EventKind, StopCause};

use super::*;

fn two(first: Branch, second: Branch) -> States<u32> {
    states().state("one", first).state("two", second)
}

#[test]
fn the_old_state_winds_down_before_the_new_one_starts() {
    scene(two(lingering("a", 2), long("b")).when("one", during(3..4), "two"))
        .expect("a@0..5!, b@5..");
    scene(two(lingering("a", 9), long("b")).when("one", during(3..4), "two").stop_within(FRAME))
        .expect("a@0..4!, b@4..");
}

#[test]
fn a_transition_is_the_cause_and_the_source_of_its_stop() {
    let mut trial = Trial::new(two(long("a"), long("b")).when("one", A.is(true), "two"), 0);
    trial.ticks(2).set(&A, true).tick();
    let asked = trial.events().into_iter().find_map(|event| match event.kind {
        EventKind::StopRequested(why) => Some((why.cause, why.by?.kind().to_owned())),
        _ => None,
    });
    assert_eq!(asked, Some((StopCause::Transition, "transition".to_owned())));
}

#[test]
fn healing_over_a_threshold_summons_once_and_a_burst_skips_no_phase() {
    let below = |limit| condition("hurt", move |health: &u32, _| *health < limit);
    let boss = || {
        states()
            .state("one", long("swing"))
            .state("two", sequence((succeeds("summon", 0), long("cleave"))))
            .state("three", long("rage"))
            .when("one", below(70), "two")
            .when("two", below(30), "three")
    };
    let play = |healths: &[u32]| {
        let mut trial = Trial::new(boss(), 100);
        healths.iter().for_each(|&health| *trial.tick().agent_mut() = health);
        trial.ticks(3).ran()
    };
    assert_eq!(play(&[60, 80, 60, 80]), ["swing", "summon", "cleave"]);
    assert_eq!(play(&[5]), ["swing", "summon", "cleave", "rage"]);
}

#[test]
fn of_the_transitions_that_hold_the_first_written_is_taken() {
    let three = || two(long("a"), long("b")).state("three", long("c"));
    let (to_two, to_three) = (|| during(2..3), || during(2..3));
    scene(three().when(AnyState, to_three(), "three").when("one", to_two(), "two"))
        .expect("a@0..2!, c@2..");
    scene(three().when("one", to_two(), "two").when(AnyState, to_three(), "three"))
        .expect("a@0..2!, b@2..");
}

#[test]
fn a_state_is_begun_again_only_by_a_transition_that_names_it() {
    scene(two(long("a"), long("b")).when(AnyState, during(2..), "two")).expect("a@0..2!, b@2..");
    scene(two(long("a"), long("b")).when("one", during(2..3), "one")).expect("a@0..2!, a@2..");
}

#[test]
fn an_outcome_takes_its_transition_or_ends_the_node() {
    let node = |first| two(first, succeeds("b", 1)).on_outcome("one", FAILED, "two");
    scene(node(fails("a", 2))).expect("a@0..2, b@2..3 => ok@3");
    scene(node(succeeds("a", 2))).expect("a@0..2 => ok@2");
    let caught =
        two(ends("a", 1, Halt::Error), succeeds("b", 1)).on_outcome(AnyState, ERROR, "two");
    assert_eq!(scene(caught).expect("a@0..1, b@1..2 => ok@2").error, None);
}

#[test]
fn a_ring_of_states_that_end_at_once_takes_a_step_a_frame() {
    let ring = two(count("a"), count("b")).on_outcome("one", Ok(()), "two");
    scene(ring.on_outcome("two", Ok(()), "one")).frames(3).expect("a@0, b@1, a@2");
    let ring = two(long("a"), long("b")).when("one", succeed(), "two");
    scene(ring.when("two", succeed(), "one")).frames(3).expect("a@0..1!, b@1..2!, a@2..");
}

#[test]
fn a_message_is_used_up_by_its_transition() {
    let toggle = two(long("a"), long("b")).on_message("one", &MAIL, "two");
    scene(toggle.on_message("two", &MAIL, "one"))
        .send(2, &MAIL, 0)
        .send(6, &MAIL, 0)
        .expect("a@0..2!, b@2..6!, a@6..");
}

#[test]
fn a_message_that_no_transition_was_waiting_for_takes_none_later() {
    let node = two(succeeds("a", 3), long("b")).state("three", long("c"));
    scene(node.on_outcome("one", Ok(()), "two").on_message("two", &MAIL, "three"))
        .send(1, &MAIL, 0)
        .send(8, &MAIL, 0)
        .expect("a@0..3, b@3..8!, c@8..");
}

#[test]
fn a_test_can_read_a_message_and_turn_it_down() {
    let is_heavy = on_event(&MAIL, |_: &mut u32, _, damage| damage > 5);
    let mut trial = Trial::new(two(long("a"), long("b")).when("one", is_heavy, "two"), 0);
    trial.ticks(2).send(&MAIL, 1).ticks(3).assert_running(["a"]);
    trial.send(&MAIL, 9).ticks(2).assert_running(["b"]);
}

#[test]
fn the_outer_transition_wins_and_inner_states_begin_at_their_first() {
    let inner = two(long("a"), long("b")).when("one", during(2..5), "two");
    let outer = two(inner.boxed(), succeeds("c", 2)).when("one", during(4..5), "two");
    scene(outer.on_outcome("two", Ok(()), "one")).expect("a@0..2!, b@2..4!, c@4..6, a@6..");
}

#[test]
fn a_stop_during_a_transition_starts_no_state() {
    scene(two(lingering("a", 3), long("b")).when("one", during(2..), "two"))
        .stop(3)
        .expect("a@0..5! => stopped@5");
}

#[test]
fn a_test_that_breaks_ends_the_node_once_the_state_has_stopped() {
    let broken = effect("scan", |_: &mut u32, _| ERROR);
    let played = scene(two(lingering("a", 2), long("b")).when("one", broken, "two")).play();
    assert_eq!(played.line, "a@0..3! => error@3");
    assert!(played.error.as_ref().unwrap().contains("scan"), "{played:?}");
}

#[test]
fn tests_on_keys_and_messages_let_the_agent_sleep() {
    let counted = A.matches(|on: &bool| {
        Cx::<u32>::current().with(|looks, _| *looks += 1);
        *on
    });
    let node = two(idle().boxed(), long("b")).when("one", counted, "two");
    let played = scene(node.on_message("one", &MAIL, "two")).set(15, &A, true).play();
    assert_eq!((&*played.line, played.agent), ("idle@0..15!, b@15..", 2));
}

#[test]
fn an_agent_stays_in_its_state_when_an_edit_moves_that() {
    let mut trial = Trial::of(
        &Tree::new("npc", two(long("a"), succeeds("b", 4)).when("one", succeed(), "two")),
        0,
        (),
    );
    let edited = states().state("new", long("c")).state("two", succeeds("b", 4));
    trial.ticks(3).stage().0.replace_tree(&Tree::new("npc", edited));
    assert_eq!((trial.finish(), trial.frame()), (Ok(()), 5));
}

#[test]
fn mistakes_are_refused_when_the_tree_is_built() {
    let node = || two(long("a"), long("b"));
    let reads = |wanted| on_event(&MAIL, move |_: &mut u32, _, number| number == wanted);
    let picky = || node().when("one", reads(1), "two");
    Tree::new("from another state", picky().when("two", reads(2), "one"));
    for (refused, problem) in [
        (node().when("one", succeed(), "too"), "there is no state `too`"),
        (node().on_outcome("won", Ok(()), "two"), "there is no state `won`"),
        (node().state("one", idle()), "there is a state `one` already"),
        (node().on_outcome("one", STOPPED, "two"), "never taken"),
        (node().when("one", wait(FRAME), "two"), "give the state a `timeout`"),
        (node().when("one", succeed().at_least(FRAME), "two"), "give the state a `timeout`"),
        (picky().when("one", reads(2), "one"), "uses up the messages on `mail`"),
        (picky().on_message(AnyState, &MAIL, "two"), "uses up the messages on `mail`"),
        (states(), "at least one state"),
    ] {
        let said = refusal(refused);
        assert!(said.contains(problem), "{said}");
    }
}
