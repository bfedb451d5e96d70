//! Reactive selectors and sequences.

use std::fmt;
use std::sync::{Arc, Mutex};

use arborway::prelude::*;
use arborway::testing::{FRAME, Trial};
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Metadata, Subscriber};

use crate::scene::*;

fn when(test: Branch, then: Branch) -> Branch {
    sequence([test, then]).boxed()
}

fn flagged() -> Branch {
    condition("flagged", |flag: &u32, _| *flag > 0).boxed()
}

#[test]
fn the_old_branch_ends_before_the_new_one_starts() {
    let root = reactive_selector([when(during(3..), long("flee")), lingering("patrol", 2)]);
    scene(root).expect("patrol@0..5!, flee@5..");
}

#[test]
fn after_the_wind_down_it_chooses_afresh() {
    let root = |first, second| {
        reactive_selector([
            when(first, long("first")),
            when(second, long("second")),
            lingering("rest", 3),
        ])
    };
    scene(root(during(4..), during(2..))).expect("rest@0..5!, first@5..");
    scene(root(during(99..), during(2..4))).expect("rest@0..5!, rest@5..");
}

#[test]
fn an_unchanged_choice_restarts_nothing() {
    scene(reactive_selector([during(99..), succeeds("walk", 9)])).expect("walk@0..9 => ok@9");
    scene(reactive_sequence([during(..), succeeds("walk", 9)])).expect("walk@0..9 => ok@9");
}

#[test]
fn an_earlier_test_alone_can_end_the_node() {
    scene(reactive_selector([during(3..), lingering("walk", 1)])).expect("walk@0..4! => ok@4");
    scene(reactive_sequence([during(..3), lingering("walk", 1)])).expect("walk@0..4! => failed@4");
}

#[test]
fn a_sequence_reruns_effects_once_a_frame_and_a_selector_does_not_probe_them() {
    assert_eq!(
        scene(reactive_sequence([count("aim"), long("walk")])).expect("aim@0, walk@0..").agent,
        20
    );
    let root = reactive_selector([when(during(3..), count("shout")), long("walk")]);
    assert_eq!(scene(root).expect("walk@0..3!, shout@3 => ok@3").agent, 1);
}

#[test]
fn a_re_check_spends_no_cooldown_and_no_place() {
    let pool = Pool::new(1);
    let strike = when(during(4..), succeeds("hit", 1)).cooldown(FRAME * 6).reset_on_failure();
    let strike = strike.fail_while_cooling().limit(&pool).fail_when_full().boxed();
    let root = forever(reactive_selector([strike, long("circle")]));
    scene(root).frames(11).expect("circle@0..4!, hit@4..5, circle@5..10!, hit@10..");
}

#[test]
fn a_re_check_passes_over_skipped_children() {
    let unpack = succeeds("unpack", 0).run_once().then_skip().boxed();
    scene(reactive_sequence([unpack, long("trade")])).expect("unpack@0, trade@0..");
}

#[test]
fn an_error_in_a_re_check_rises_after_the_wind_down() {
    let check = effect("check", |_: &mut u32, _| (frame() < 3).or_error());
    let played = scene(reactive_sequence([check.boxed(), lingering("walk", 1)]));
    let played = played.expect("check@0, walk@0..4!, check@4 => error@4");
    assert!(played.error.unwrap().starts_with("scene/reactive_sequence/check:"));
}

#[test]
fn it_re_checks_at_its_interval() {
    let root = reactive_selector([when(during(1..), long("flee")), long("patrol")]);
    scene(root.every(FRAME * 5)).expect("patrol@0..5!, flee@5..");
}

#[test]
fn moving_on_to_a_later_child_does_not_put_the_next_re_check_off() {
    let attempt = when(during(..1), fails("try", 4));
    let root = reactive_selector([when(during(1..), long("flee")), attempt, long("patrol")]);
    scene(root.every(FRAME * 5)).expect("try@0..4, patrol@4..5!, flee@5..");
}

#[test]
fn on_demand_it_re_checks_only_when_the_game_says() {
    let root = reactive_selector([when(flagged(), long("flee")), long("patrol")]).on_demand();
    let mut trial = Trial::new(root, 0);
    *trial.tick().agent_mut() = 1;
    let (stage, id) = trial.ticks(50).assert_running(["patrol"]).stage();
    stage.recheck(id).unwrap();
    trial.tick().assert_running(["flee"]);
}

#[test]
fn a_leafs_demand_is_met_on_the_next_frame_even_from_its_first_poll() {
    for (delay, line) in [(0, "look@0..1!, flee@1.."), (3, "look@0..4!, flee@4..")] {
        let look = action("look", async move |cx: Cx<u32>| {
            cx.wait(FRAME * delay).await?;
            cx.with(|flag, _| *flag = 1);
            cx.recheck();
            std::future::pending().await
        });
        scene(reactive_selector([when(flagged(), long("flee")), look.boxed()]).on_demand())
            .expect(line);
    }
}

#[test]
fn it_can_shorten_the_grace_of_the_branch_that_it_leaves() {
    let root = reactive_selector([when(during(3..), long("flee")), lingering("cast", 9)]);
    scene(root.stop_within(FRAME)).expect("cast@0..4!, flee@4..");
}

#[test]
fn a_stop_during_a_pre_emption_starts_nothing() {
    let root = reactive_selector([when(during(3..), long("flee")), lingering("patrol", 3)]);
    scene(root).stop(4).expect("patrol@0..6! => stopped@6");
}

/// Keeps the fields of warnings.
#[derive(Clone, Default)]
struct Warnings(Arc<Mutex<Vec<String>>>);

impl Subscriber for Warnings {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        *metadata.level() == Level::WARN
    }

    fn event(&self, event: &Event<'_>) {
        let mut text = String::new();
        event.record(&mut |_: &Field, value: &dyn fmt::Debug| text += &format!("{value:?} "));
        self.0.lock().unwrap().push(text);
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

fn warnings(root: impl Behavior<u32>) -> Vec<String> {
    // With a lone subscriber, `tracing` caches what the first thread to reach a warning thinks of it.
    let _second = tracing::Dispatch::new(Warnings::default());
    let warnings = Warnings::default();
    tracing::subscriber::with_default(warnings.clone(), || _ = Trial::new(root, 0).ticks(100));
    warnings.0.lock().unwrap().clone()
}

#[test]
fn an_action_used_as_a_test_is_warned_of_once() {
    let [warning] = &warnings(reactive_sequence([succeeds("ask", 1), long("work")]))[..] else {
        panic!("there is not exactly one warning");
    };
    assert!(
        warning.contains("trial/reactive_sequence") && warning.contains("`guard`"),
        "{warning}"
    );
}

#[test]
fn pre_emptions_that_achieve_something_are_not_warned_of() {
    let often = condition("often", |_: &u32, _| frame() % 5 == 4).boxed();
    let root = reactive_selector([when(often, fails("dodge", 1)), long("work")]);
    assert_eq!(warnings(root), [""; 0]);
}

#[test]
fn a_demand_is_served_when_it_comes_from_a_child_that_ends_in_a_parallel_of_any_width() {
    for width in [2, 100] {
        let look = action("look", async |cx: Cx<u32>| {
            cx.wait(FRAME * 3).await?;
            cx.with(|flag, _| *flag = 1);
            cx.recheck();
            Ok(())
        });
        let mut crowd = vec![long("stand"); width];
        crowd[0] = look.boxed();
        let root = reactive_selector([when(flagged(), long("flee")), join(crowd).boxed()]);
        let line = scene(root.on_demand()).play().line;
        assert!(line.ends_with("flee@4.."), "with {width} children: {line}");
    }
}
