//! What a branch keeps between runs, and what it forgets.

use super::*;

/// `branch`, which a wipe cuts short on frame 5.
fn wiped(branch: Branch) -> Scene {
    scene(forever(selector((guard(during(5..6).invert(), branch), succeeds("wipe", 1))))).frames(10)
}

#[test]
fn fresh_memory_clears_once_and_cooldowns() {
    let fight = || {
        let nova = count("nova").cooldown(FRAME * 50).fail_while_cooling().force_success();
        sequence((count("summon").run_once(), nova, long("swing")))
    };
    let first = "summon@0, nova@0, swing@0..5!, wipe@5..6";
    wiped(fight().boxed()).expect(&format!("{first}, swing@6.."));
    wiped(fight().fresh_memory().boxed()).expect(&format!("{first}, summon@6, nova@6, swing@6.."));
}

#[test]
fn fresh_memory_clears_a_leaf_s_memory_and_nothing_outside() {
    let tally = || {
        effect("tally", |total: &mut u32, _| {
            *total += Cx::<u32>::current().memory(|runs: &mut u32| std::mem::replace(runs, 100))?;
            Ok::<_, Halt>(())
        })
    };
    let lap = sequence((tally(), tally().fresh_memory(), count("once").run_once()));
    assert_eq!(scene(lap.repeat(2)).play().agent, 101);
}

#[test]
fn a_re_check_sees_fresh_memory() {
    let shout = succeeds("shout", 1).run_once().then_skip().force_failure();
    let opening = if_then(selector((during(0..1), during(4..5))), shout).fresh_memory();
    scene(reactive_selector((opening, long("walk"))))
        .expect("shout@0..1, walk@1..4!, shout@4..5, walk@5..");
}

fn round() -> [Branch; 3] {
    [succeeds("a", 3), succeeds("b", 3), succeeds("c", 1)]
}

#[test]
fn a_sequence_that_keeps_its_place_resumes_at_the_child_that_was_stopped() {
    let first = "a@0..3, b@3..5!, wipe@5..6";
    wiped(sequence(round()).keep_place().boxed()).expect(&format!("{first}, b@6..9, c@9.."));
    wiped(sequence(round()).keep_place().fresh_memory().boxed())
        .expect(&format!("{first}, a@6..9, b@9.."));
}

#[test]
fn a_run_that_ends_by_itself_leaves_no_place_unless_asked() {
    let errand = || sequence((succeeds("a", 1), fails("b", 1))).keep_place();
    scene(errand().retry(2)).expect("a@0..1, b@1..2, a@2..3, b@3..4 => failed@4");
    scene(errand().after_failure_too().retry(2)).expect("a@0..1, b@1..2, b@2..3 => failed@3");
}

#[test]
fn a_kept_place_follows_its_child_through_an_edit() {
    let tree = |posts: &[&'static str]| {
        let round = sequence(Vec::from_iter(posts.iter().map(|post| succeeds(post, 3))));
        Tree::new("npc", forever(selector((guard(B.is(false), round.keep_place()), succeed()))))
    };
    let mut trial = Trial::of(&tree(&["gate", "well"]), 0, ());
    trial.ticks(4).set(&B, true).ticks(2).stage().0.replace_tree(&tree(&["barn", "gate", "well"]));
    trial.set(&B, false).ticks(2).assert_running(["well"]);
}
