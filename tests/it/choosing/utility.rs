//! The utility selector.

use arborway::node::Utility;
use arborway::prelude::*;
use arborway::testing::FRAME;

use crate::scene::*;

const NAN: f32 = f32::NAN;

type Scores = [f32; 3];

/// Scores `before` until frame 3, and `after` from then on.
fn scored(
    before: Scores,
    after: Scores,
    child: fn(&'static str) -> Branch,
) -> Utility<u32, (), impl Fn(&u32, &()) -> Scores + Clone, [Branch; 3], 3> {
    utility(
        move |_: &u32, _: &()| if frame() < 3 { before } else { after },
        ["a", "b", "c"].map(child),
    )
}

#[test]
fn children_are_tried_from_the_highest_score_down() {
    for (scores, line) in [
        ([1.0, 3.0, 2.0], "b@0, c@0, a@0 => failed@0"),
        ([1.0, 2.0, 2.0], "b@0, c@0, a@0 => failed@0"),
        ([-0.0, 0.0, -1.0], "a@0, b@0, c@0 => failed@0"),
        ([NAN, f32::NEG_INFINITY, f32::INFINITY], "c@0, b@0 => failed@0"),
        ([1.0, NAN, 2.0], "c@0, a@0 => failed@0"),
        ([NAN; 3], "=> failed@0"),
    ] {
        scene(scored(scores, scores, |name| fails(name, 0))).expect(line);
    }
}

#[test]
fn a_success_or_an_error_ends_it_and_all_skipped_is_skipped() {
    let with = |child| scene(scored([1.0, 3.0, 2.0], [0.0; 3], child));
    with(|name| succeeds(name, 0)).expect("b@0 => ok@0");
    with(|name| ends(name, 0, Halt::Error)).expect("b@0 => error@0");
    with(|name| ends(name, 0, Halt::Skipped)).expect("b@0, c@0, a@0 => skipped@0");
}

#[test]
fn after_a_failure_the_rest_are_scored_again() {
    let root = scored([3.0, 2.0, 1.0], [9.0, 1.0, 2.0], |name| fails(name, 4));
    scene(root).expect("a@0..4, c@4..8, b@8..12 => failed@12");
}

#[test]
fn by_default_a_child_runs_to_its_end() {
    scene(scored([1.0, 0.0, 0.0], [0.0, 9.0, 0.0], long)).expect("a@0..");
}

#[test]
fn a_recheck_re_scores_only_if_the_node_asked_for_that() {
    let recheck = effect("recheck", |_: &mut u32, _| Cx::<u32>::current().recheck()).boxed();
    let beside = |node: Branch| {
        let later = sequence([succeeds("nap", 4), recheck.clone()]).boxed();
        scene(join([node, later]))
    };
    let node = || scored([1.0, 0.0, 0.0], [0.0, 9.0, 0.0], long);
    beside(node().boxed()).expect("a@0.., nap@0..4, recheck@4");
    beside(node().on_demand().boxed()).expect("a@0..5!, nap@0..4, recheck@4, b@5..");
}

#[test]
fn re_scoring_leaves_a_child_only_for_one_that_beats_the_margin() {
    for (after, margin, line) in [
        ([0.0, 1.0, 1.25], 0.0, "b@0..5!, c@5.."),
        ([1.0, 1.0, 1.0], 0.0, "b@0.."),
        ([0.0, 1.0, 1.5], 0.5, "b@0.."),
        ([0.0, 1.0, 1.75], 0.5, "b@0..5!, c@5.."),
        ([NAN, 1.0, NAN], 0.0, "b@0.."),
        ([0.0, NAN, 0.0], 9.0, "b@0..5!, a@5.."),
        ([NAN; 3], 9.0, "b@0..5! => failed@5"),
    ] {
        let root = scored([0.0, 1.0, 0.0], after, |name| lingering(name, 1));
        scene(root.every(FRAME * 2).margin(margin)).expect(line);
    }
}

#[test]
fn a_child_that_has_failed_does_not_pre_empt_the_next() {
    let root = scored([3.0, 2.0, 1.0], [3.0, 2.0, 1.0], |name| fails(name, 3)).every(FRAME);
    scene(root).expect("a@0..3, b@3..6, c@6..9 => failed@9");
}
