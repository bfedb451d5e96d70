//! Impossible parameters are refused when the tree is built, naming the node.

use arborway::prelude::*;
use arborway::{BuildProblem, PathError};

type Branch = Boxed<()>;

fn two() -> Vec<Branch> {
    vec![idle().boxed(), idle().boxed()]
}

fn watcher() -> Branch {
    guard(succeed(), idle()).stops(Stops::Lower).named("culprit").boxed()
}

fn build(branch: Branch) -> Result<Tree<()>, arborway::BuildError> {
    Tree::try_new("wolf", sequence([idle().boxed(), branch]))
}

#[test]
fn bad_numbers_are_refused() {
    let scores = || utility(|(): &(), _| [0.0; 2], two());
    let cases: [(Branch, &str); 16] = [
        (idle().chance(2.0).boxed(), "a chance must be from 0 to 1, not 2"),
        (idle().chance(-0.1).boxed(), "a chance must be from 0 to 1, not -0.1"),
        (idle().chance(f64::NAN).boxed(), "a chance must be from 0 to 1, not NaN"),
        (random_selector(two()).weights([1.0, -1.0]).boxed(), "not negative, not -1"),
        (random_selector(two()).weights([f64::NAN, 1.0]).boxed(), "not negative, not NaN"),
        (random_selector(two()).weights([f64::INFINITY, 1.0]).boxed(), "not negative, not inf"),
        (
            random_selector(two()).weights([1.0]).boxed(),
            "1 weights or scores were given for 2 children",
        ),
        (
            utility(|(): &(), _| [0.0; 3], two()).boxed(),
            "3 weights or scores were given for 2 children",
        ),
        (scores().margin(-1.0).boxed(), "a margin must not be negative or NaN, but is -1"),
        (scores().margin(f32::NAN).boxed(), "a margin must not be negative or NaN, but is NaN"),
        (parallel(0, two()).boxed(), "a count of 0 is impossible with 2 children"),
        (parallel(3, two()).boxed(), "a count of 3 is impossible with 2 children"),
        (parallel(1, Vec::<Branch>::new()).boxed(), "a count of 1 is impossible with 0 children"),
        (join(two()).fail_at(0).boxed(), "a count of 0 is impossible with 2 children"),
        (parallel(1, two()).fail_at(3).boxed(), "a count of 3 is impossible with 2 children"),
        (idle().limit(&Pool::new(0)).boxed(), "a pool must have at least one place"),
    ];
    for (branch, message) in cases {
        let error = build(branch.named("culprit")).unwrap_err();
        assert_eq!(error.path, "wolf/sequence/culprit");
        assert!(error.to_string().ends_with(message), "{error}");
    }
}

#[test]
fn the_limits_of_each_range_are_allowed() {
    let edges = [
        idle().chance(0.0).boxed(),
        idle().chance(1.0).boxed(),
        random_selector(two()).weights([0.0, f64::MAX]).boxed(),
        parallel(2, two()).fail_at(2).boxed(),
        idle().limit(&Pool::new(1)).boxed(),
    ];
    for branch in edges {
        build(branch).unwrap();
    }
}

#[test]
fn a_rule_that_stops_lower_priorities_needs_siblings_with_priorities() {
    for rule in [Stops::Lower, Stops::Both, Stops::LowerAndRestart, Stops::BothAndRestart] {
        let error =
            Tree::<()>::try_new("wolf", forever(guard(succeed(), idle()).stops(rule))).unwrap_err();
        assert_eq!(
            (error.path.as_str(), error.problem),
            ("wolf/forever/guard", BuildProblem::NoComposite)
        );
    }
    let orphanages = [
        switch(|(): &(), _| 0, [watcher()]).boxed(),
        utility(|(): &(), _| [0.0], [watcher()]).boxed(),
        if_then(succeed(), watcher()).boxed(),
        while_do(succeed(), watcher()).boxed(),
        composite("mine", [watcher()], async |_: Cx<()>, _| Ok(())).boxed(),
        idle().finally(watcher()).boxed(),
        idle().service(watcher()).boxed(),
        guard(watcher(), idle()).boxed(),
        wait_until(watcher()).boxed(),
    ];
    for branch in orphanages {
        let error = build(branch).unwrap_err();
        assert!(
            error.problem == BuildProblem::NoComposite && error.path.ends_with("/culprit"),
            "{error}"
        );
    }
}

#[test]
fn a_bad_node_inside_a_guards_test_is_found() {
    let error = build(guard(succeed().chance(7.0), idle()).boxed()).unwrap_err();
    assert_eq!(error.path, "wolf/sequence/guard/chance");
}

#[test]
fn an_id_is_taken_only_once() {
    let error = build(join([idle().id("den"), idle().id("den")]).boxed()).unwrap_err();
    assert_eq!(error.to_string(), "wolf/sequence/join/idle[1]: the id `den` is already taken");
}

#[test]
fn a_tree_that_nests_too_deep_is_refused() {
    let nested = |depth| (1..depth).fold(idle().boxed(), |node: Branch, _| node.invert().boxed());
    assert!(Tree::try_new("wolf", nested(512)).is_ok());
    for depth in [513, 100_000] {
        assert_eq!(
            Tree::try_new("wolf", nested(depth)).unwrap_err().problem,
            BuildProblem::TooDeep
        );
    }
}

#[test]
#[should_panic = "wolf/chance: a chance must be from 0 to 1, not 2"]
fn new_panics_with_the_same_message() {
    Tree::<()>::new("wolf", idle().chance(2.0));
}

#[test]
fn a_path_names_exactly_one_node() {
    let tree = build(join(two()).named("a/b").boxed()).unwrap();
    assert_eq!(tree.find("a/b/idle[1]").unwrap().path(), "wolf/sequence/a/b/idle[1]");
    assert_eq!(tree.find("wolf/sequence/idle").unwrap().parent(), Some(tree.root()));
    assert!(matches!(tree.find("idle"), Err(PathError::Ambiguous { .. })));
    for missing in ["", "dle", "idle[2]", "fox/sequence"] {
        assert!(matches!(tree.find(missing), Err(PathError::NotFound { .. })), "{missing}");
    }
}

#[test]
fn a_tree_may_have_a_million_nodes_and_no_more() {
    let of_size = |nodes: usize| Tree::<()>::try_new("horde", sequence(vec![idle(); nodes - 1]));
    assert!(of_size(1_048_576).is_ok());
    assert_eq!(of_size(1_048_577).unwrap_err().problem, BuildProblem::TooLarge);
}
