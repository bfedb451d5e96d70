//! Numbers that are read as a tree runs. The reference tests show that each twin acts as its plain
//! node does.

use std::time::Duration;

use super::*;

const LENGTH: Key<Duration> = Key::new("length");

#[test]
fn agents_of_one_tree_have_numbers_of_their_own() {
    let cast = effect("cast", |(casts, _): &mut (u32, u32), _| *casts += 1);
    let tree =
        Tree::new("mage", forever(cast.cooldown_with(|mage: &(u32, u32), _| FRAME * mage.1)));
    let mut stage = Stage::new();
    let ids = [2, 10].map(|frames| stage.spawn(&tree, (0, frames)));
    (0..20).for_each(|_| stage.tick(&mut (), FRAME));
    assert_eq!(ids.map(|id| stage.agent(id).unwrap().0), [10, 2]);
}

#[test]
fn a_timer_that_has_begun_keeps_its_deadline() {
    scene(forever(long("a").timeout_with(LENGTH.value())))
        .set(0, &LENGTH, FRAME * 4)
        .set(1, &LENGTH, FRAME * 2)
        .frames(8)
        .expect("a@0..4!, a@4..6!, a@6..");
}

#[test]
fn weights_and_chances_are_read_at_each_start() {
    let weights = |_: &u32, (): &()| if frame() == 0 { [1.0, 0.0] } else { [0.0, 1.0] };
    scene(random_selector((succeeds("a", 1), succeeds("b", 1))).weights_with(weights).repeat(2))
        .expect("a@0..1, b@1..2 => ok@2");
    scene(forever(count("a").chance_with(|_: &u32, _| (frame() % 2) as f64)))
        .frames(4)
        .expect("a@1, a@3");
}

#[test]
fn a_margin_is_read_at_each_look() {
    let scores = |_: &u32, (): &()| [1.0, if frame() > 0 { 1.5 } else { 0.0 }];
    let margin = |_: &u32, (): &()| if frame() < 4 { 1.0 } else { 0.0 };
    scene(utility(scores, (long("a"), long("b"))).every(FRAME).margin_with(margin))
        .expect("a@0..4!, b@4..");
}

#[track_caller]
fn ends_with_error(node: Branch, cause: &str) {
    let mut trial = Trial::new(sequence((node.named("tuned"), long("next"))), 0);
    assert_eq!(trial.ticks(20).outcome(), Some(ERROR), "{cause}");
    let error = trial.error().unwrap();
    // The interval of a `states` is read by each of its transitions.
    assert!(["tuned", "one to two"].contains(&error.node().name()), "{error}");
    assert!(error.to_string().contains(cause), "{error}");
}

#[test]
fn a_value_that_a_build_would_refuse_is_an_error_of_its_node() {
    let pair = || vec![long("a"), long("b")];
    let weighed =
        |weights: Vec<f64>| random_selector(pair()).weights_with(move |_, _| weights.clone());
    let scored = utility(|_: &u32, (): &()| [1.0, 0.0], pair()).every(FRAME);
    for (node, cause) in [
        (long("a").chance_with(|_, _| 1.5).boxed(), "not 1.5"),
        (long("a").chance_with(|_, _| f64::NAN).boxed(), "not NaN"),
        (weighed(vec![1.0, -1.0]).boxed(), "not -1"),
        (weighed(vec![1.0]).boxed(), "1 weights or scores were given for 2"),
        (parallel_with(|_, _| 3, pair()).boxed(), "a count of 3 is impossible"),
        (parallel(1, pair()).fail_at_with(|_, _| 0).boxed(), "a count of 0 is impossible"),
        (scored.margin_with(|_, _| -1.0).boxed(), "but is -1"),
        (long("a").timeout_with(|_, _| Err::<Duration, _>(Halt::Failed)).boxed(), "has no value"),
    ] {
        ends_with_error(node, cause);
    }
}

#[test]
fn a_key_that_is_not_set_is_an_error_of_the_node_that_needs_it() {
    let (unset, count) = (|| LENGTH.value(), || Key::<u32>::new("length").value());
    let rests = Key::<(Duration, Duration)>::new("length").value();
    let phases = || states().state("one", lingering("a", 1)).state("two", long("b"));
    let nodes = [
        long("a").timeout_with(unset()).boxed(),
        long("a").at_least_with(unset()).boxed(),
        long("a").cooldown_with(unset()).boxed(),
        long("a").grace_with(unset()).boxed(),
        long("a").repeat_with(count()).boxed(),
        fails("a", 1).retry_with(count()).boxed(),
        fails("a", 1).retry(3).backoff_with(rests).boxed(),
        wait(FRAME).jitter_with(unset()).boxed(),
        wait_until(during(9..)).every_with(unset()).boxed(),
        guard(during(..), long("a")).every_with(unset()).boxed(),
        guard(during(..2), long("a")).stop_within_with(unset()).boxed(),
        long("a").service(succeed()).every_with(unset()).boxed(),
        long("a").timeout(FRAME).stop_within_with(unset()).boxed(),
        race((long("a"), succeeds("b", 1))).stop_within_with(unset()).boxed(),
        reactive_selector((during(9..), long("a"))).every_with(unset()).boxed(),
        reactive_selector((during(2..), long("a"))).stop_within_with(unset()).boxed(),
        switch(|_: &u32, (): &()| 0, (long("a"),)).every_with(unset()).boxed(),
        phases().when("one", during(9..), "two").every_with(unset()).boxed(),
        phases().when("one", during(2..), "two").stop_within_with(unset()).boxed(),
    ];
    nodes.into_iter().for_each(|node| ends_with_error(node, "key `length` is not set"));
}

#[test]
fn a_child_winds_down_before_a_bad_value_ends_its_parent() {
    let interval = |_: &u32, (): &()| if frame() < 3 { Ok(FRAME) } else { Err(Halt::Failed) };
    scene(guard(during(..), lingering("a", 2)).every_with(interval)).expect("a@0..5! => error@5");
}
