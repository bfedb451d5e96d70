//! Unity-BehaviorTreeSystem and GML Behavior Tree.

use std::collections::BTreeSet;

use arborway::prelude::*;
use arborway::testing::Trial;

use crate::scene::*;

#[test]
fn typed_keys_have_defaults_are_reset_and_gate_a_branch() {
    const STATE: Key<String> = Key::new("state").with_default(|| "calm".into());
    let root = selector((
        guard(STATE.is("calm".into()), long("graze")).stops(Stops::BothAndRestart),
        long("bolt"),
    ));
    let scene = scene(root).set(2, &STATE, "startled".into()).cue(5, |board, _| board.reset());
    scene.expect("graze@0..2!, bolt@2..5!, graze@5..");
}

#[test]
fn composites_come_with_memory_without_it_and_at_random() {
    let (steps, options) = (|| [during(..2), succeeds("a", 4)], || [during(2..), fails("a", 4)]);
    scene(sequence(steps())).expect("a@0..4 => ok@4");
    scene(reactive_sequence(steps())).expect("a@0..2! => failed@2");
    scene(selector(options())).expect("a@0..4 => failed@4");
    scene(reactive_selector(options())).expect("a@0..2! => ok@2");

    let pick = random_selector(["a", "b", "c"].map(|name| succeeds(name, 0)));
    let picked = Trial::new(forever(pick), 0).ticks(30).ran();
    assert_eq!((picked.len(), BTreeSet::from_iter(&picked).len()), (30, 3));
}

#[test]
fn an_error_passes_straight_up() {
    let broken = ends("broken", 1, Halt::Error).invert().force_success().retry(None);
    let played = scene(forever(selector((broken, long("never"))))).expect("broken@0..1 => error@1");
    assert!(played.error.unwrap().contains("/retry/force_success/invert/broken:"));
}

#[test]
fn a_leaf_is_initialised_once_and_its_fields_outlive_a_run() {
    let leaf = |stride: u32| {
        let process = effect("process", move |total: &mut u32, _| {
            Cx::<u32>::current().memory(|field: &mut u32| {
                *field += stride;
                *total += *field;
            })
        });
        sequence((succeeds("init", 0).run_once(), process))
    };
    let mut trial = Trial::new(forever(sequence([1, 100].map(leaf))), 0);
    trial.tick().assert_ran(["init", "process", "init", "process"]).migrate().ticks(2);
    assert_eq!(trial.ran().iter().filter(|&name| name == "init").count(), 2);
    assert_eq!(*trial.agent(), 101 * (1 + 2 + 3));
}

#[test]
fn a_tree_is_assembled_child_by_child_with_its_owner_at_hand() {
    let mut children: Vec<Branch> = Vec::new();
    for word in "grow trip grow".split(' ') {
        children.push(match word {
            "grow" => count(word),
            _ => fails(word, 1).force_success().boxed(),
        });
    }
    assert_eq!(scene(sequence(children)).expect("grow@0, trip@0..1, grow@1 => ok@1").agent, 2);
}
