//! Every stop rule, on every kind of test, under every composite, bare and through decorators.

use arborway::prelude::*;
use arborway::testing::FRAME;

use crate::scene::*;
use crate::support::RULES;

const FLAG: Key<bool> = Key::new("flag");

#[derive(Clone, Copy, Debug)]
enum Test {
    Predicate,
    Keys,
    /// Answers at once the first time, and then one frame after it is asked.
    Async,
}

impl Test {
    /// Each tells what `FLAG` is when it answers, and answers on frames 0, 4 and 8.
    fn node(self) -> Branch {
        let flag = || Cx::<u32>::current().get(&FLAG) == Some(true);
        match self {
            Self::Predicate => condition("flag", move |_: &u32, _| flag()).boxed(),
            Self::Keys => FLAG.is(true).boxed(),
            Self::Async => action("ask", async move |cx: Cx<u32>| {
                if cx.frame() % 2 == 1 {
                    cx.next_frame().await?;
                }
                flag().or_fail()
            })
            .boxed(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum Parent {
    Sequence,
    Selector,
    RandomSequence,
    RandomSelector,
    Join,
}

impl Parent {
    /// With the guard's branch at `place`, where the order is left to chance.
    fn node(self, guarded: Branch, lower: Branch, place: usize) -> Branch {
        let mut children = vec![guarded, lower];
        children.swap(0, place);
        match self {
            Self::Sequence => sequence(children).boxed(),
            Self::Selector => selector(children).boxed(),
            Self::RandomSequence => random_sequence(children).boxed(),
            Self::RandomSelector => random_selector(children).boxed(),
            Self::Join => join(children).boxed(),
        }
    }

    /// The place that comes first, which the seed settles for the random forms.
    fn first_place(self) -> usize {
        let line = scene(self.node(long("0"), long("1"), 0)).play().line;
        usize::from(line.starts_with('1'))
    }
}

type Wrap = fn(Branch) -> Branch;

const WRAPS: [(&str, Wrap); 3] = [
    ("bare", |branch| branch),
    ("under built-in decorators", |branch| branch.invert().invert().timeout(FRAME * 99).boxed()),
    ("under a user's decorator", |branch| {
        branch.decorate("pass", async |_: Cx<u32>, child: Child| child.run().await).boxed()
    }),
];

/// Plays a guard over `own`, beside a lower branch that needs two frames to stop. `flags` are the
/// test's answers from frames 0, 4 and 8, and `expected` gives the line for each rule.
fn check(
    parents: &[Parent],
    own: &Branch,
    flags: [bool; 3],
    expected: impl Fn(Stops) -> &'static str,
) {
    let mut wrong = Vec::new();
    for &parent in parents {
        let place = parent.first_place();
        for test in [Test::Predicate, Test::Keys, Test::Async] {
            for (how, wrap) in WRAPS {
                for rule in RULES {
                    let guarded = wrap(guard(test.node(), own.clone()).stops(rule).boxed());
                    let root = parent.node(guarded, lingering("lower", 2), place);
                    let cues = [0, 4, 8].into_iter().zip(flags);
                    let scene =
                        cues.fold(scene(root), |scene, (at, flag)| scene.set(at, &FLAG, flag));
                    let (line, expected) = (scene.play().line, expected(rule));
                    if line != expected {
                        wrong.push(format!(
                            "{parent:?}, {test:?}, {how}, {rule:?}: `{line}`, not `{expected}`"
                        ));
                    }
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

const SELECTORS: [Parent; 2] = [Parent::Selector, Parent::RandomSelector];
const SEQUENCES: [Parent; 2] = [Parent::Sequence, Parent::RandomSequence];

#[test]
fn in_a_selector_a_test_turns_false_and_then_true() {
    check(&SELECTORS, &lingering("own", 1), [true, false, true], |rule| match rule {
        Stops::Own => "own@0..5!, lower@5..",
        Stops::Both => "own@0..5!, lower@5..10! => failed@10",
        Stops::BothAndRestart => "own@0..5!, lower@5..10!, own@10..",
        _ => "own@0..",
    });
}

#[test]
fn in_a_selector_a_test_turns_true_and_then_false() {
    check(&SELECTORS, &lingering("own", 1), [false, true, false], |rule| match rule {
        Stops::Lower | Stops::Both => "lower@0..6! => failed@6",
        Stops::LowerAndRestart => "lower@0..6!, own@6..",
        Stops::BothAndRestart => "lower@0..6!, own@6..9!, lower@9..",
        _ => "lower@0..",
    });
}

#[test]
fn in_a_selector_a_test_that_stays_true_fires_nothing() {
    check(&SELECTORS, &fails("own", 2), [true; 3], |_| "own@0..2, lower@2..");
}

#[test]
fn in_a_sequence_a_test_turns_false_over_its_own_branch() {
    check(&SEQUENCES, &lingering("own", 1), [true, false, true], |rule| match rule {
        Stops::Own | Stops::Both | Stops::BothAndRestart => "own@0..5! => failed@5",
        _ => "own@0..",
    });
}

#[test]
fn in_a_sequence_a_test_turns_false_and_then_true_after_its_branch() {
    check(&SEQUENCES, &succeeds("own", 2), [true, false, true], |rule| match rule {
        Stops::Lower | Stops::Both => "own@0..2, lower@2..10! => failed@10",
        Stops::LowerAndRestart | Stops::BothAndRestart => {
            "own@0..2, lower@2..10!, own@10..12, lower@12.."
        }
        _ => "own@0..2, lower@2..",
    });
}

#[test]
fn in_a_parallel_a_test_turns_true_and_then_false() {
    check(&[Parent::Join], &lingering("own", 1), [false, true, false], |rule| match rule {
        Stops::Lower | Stops::Both => "lower@0..6! => failed@6",
        Stops::LowerAndRestart => "lower@0.., own@4..",
        Stops::BothAndRestart => "lower@0.., own@4..9!",
        _ => "lower@0..",
    });
}

#[test]
fn in_a_parallel_a_test_turns_false_and_then_true() {
    check(&[Parent::Join], &lingering("own", 1), [true, false, true], |rule| match rule {
        Stops::Own => "own@0..5!, lower@0..",
        Stops::Both => "own@0..5!, lower@0..10! => failed@10",
        Stops::BothAndRestart => "own@0..5!, lower@0.., own@8..",
        _ => "own@0.., lower@0..",
    });
}

#[test]
fn a_guard_that_comes_later_in_the_shuffle_stops_nothing() {
    for parent in [Parent::RandomSelector, Parent::RandomSequence] {
        let guarded = guard(FLAG.is(true), long("own")).stops(Stops::BothAndRestart).boxed();
        let root = parent.node(guarded, long("first"), 1 - parent.first_place());
        scene(root).set(4, &FLAG, true).expect("first@0..");
    }
}
