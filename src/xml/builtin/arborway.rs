//! Tags for the nodes that the format does not have.

use super::format::millis;
use super::leaves;
use super::row::{NONE, ONE, Row, SOME, TWO};
use crate::node::composites::choice::Choosing;
use crate::node::composites::utility::ByScore;
use crate::node::decorators::cleanup::Cleanup;
use crate::node::kit::*;
use crate::node::leaves::wait::Waiting;
use crate::node::{self, Stops};
use crate::xml::port::Ports;
use crate::xml::rule::ported::Scores;
use crate::xml::rule::{Part, nothing, only, over, part};

pub(super) const ALL: &[Row] = &[
    (&["Guard"], ONE, |ports, child| {
        let test = leaves::test(ports, "if");
        guard(ports, test, only(child))
    }),
    (&["GuardedBy"], TWO, |ports, children| {
        pair(children, |test, child| guard(ports, test, child))
    }),
    (&["WaitUntil"], NONE, |ports, _| part(node::wait_until(leaves::test(ports, "if")))),
    (&["WaitUntilSuccess"], ONE, |ports, test| {
        let node = node::wait_until(only(test));
        part(with(node, length(ports, "every_msec"), node::WaitUntil::every))
    }),
    (&["WaitUntilStopped"], NONE, |_, _| part(node::idle())),
    (&["RandomSleep"], NONE, |ports, _| {
        part(Waiting::node(millis(ports, "msec")).jitter(required_length(ports, "jitter_msec")))
    }),
    (&["Race"], SOME, |ports, children| parallel(ports, node::race(children))),
    (&["RaceOk"], SOME, |ports, children| parallel(ports, node::race_ok(children))),
    (&["Join"], SOME, |ports, children| parallel(ports, node::join(children))),
    (&["TryJoin"], SOME, |ports, children| parallel(ports, node::try_join(children))),
    (&["RandomSequence"], SOME, |_, children| part(node::random_sequence(children))),
    (&["RandomSelector"], SOME, random_selector),
    (&["Utility"], SOME, utility),
    (&["Cooldown"], ONE, |ports, child| {
        let mut node = only(child).cooldown(required_length(ports, "msec"));
        let options: [(_, fn(_) -> _); 3] = [
            ("after_child", node::Cooldown::after_child),
            ("reset_on_failure", node::Cooldown::reset_on_failure),
            ("fail_while_cooling", node::Cooldown::fail_while_cooling),
        ];
        for (name, set) in options {
            node = with(node, ports.constant(name, false).then_some(()), |node, ()| set(node));
        }
        part(node)
    }),
    (&["Chance"], ONE, |ports, child| {
        let probability = ports.fixed("probability", None).unwrap_or(1.0);
        if !(0.0..=1.0).contains(&probability) {
            ports.refuse("probability", BuildProblem::Chance(probability));
        }
        part(only(child).chance(probability))
    }),
    (&["AtLeast"], ONE, |ports, child| part(only(child).at_least(required_length(ports, "msec")))),
    (&["Grace"], ONE, |ports, child| part(only(child).grace(required_length(ports, "msec")))),
    (&["Uninterruptible"], ONE, |_, child| part(only(child).uninterruptible())),
    (&["Forever"], ONE, |_, child| part(node::forever(only(child)))),
    (&["RepeatUntilFailure"], ONE, |_, child| part(only(child).repeat_until_failure())),
    (&["RepeatUntil"], TWO, |_, children| part(pair(children, Part::repeat_until))),
    (&["WhileDo"], TWO, |_, children| part(pair(children, node::while_do))),
    (&["Finally"], TWO, |_, children| over(Cleanup::Always, children)),
    (&["OnStop"], TWO, |_, children| over(Cleanup::OnStop, children)),
    (&["OnError"], TWO, |_, children| part(pair(children, Part::on_error))),
    (&["Service"], TWO, |ports, children| {
        part(with(pair(children, Part::service), length(ports, "every_msec"), node::Service::every))
    }),
];

fn pair<T>(mut children: Vec<Part>, make: impl FnOnce(Part, Part) -> T) -> T {
    let second = children.pop().unwrap_or_else(nothing);
    make(only(children), second)
}

/// Sets an option of a node, if the file gives it.
fn with<N, T>(node: N, option: Option<T>, set: impl FnOnce(N, T) -> N) -> N {
    match option {
        Some(option) => set(node, option),
        None => node,
    }
}

fn length(ports: &mut Ports<'_>, name: &str) -> Option<Duration> {
    ports.constant(name, None).map(Duration::from_millis)
}

fn required_length(ports: &mut Ports<'_>, name: &str) -> Duration {
    Duration::from_millis(ports.fixed(name, None).unwrap_or_default())
}

/// [`Stops`], as a port spells it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct StopsPort(#[serde(with = "Spelling")] Stops);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Stops", rename_all = "snake_case")]
enum Spelling {
    Nothing,
    Own,
    Lower,
    Both,
    LowerAndRestart,
    BothAndRestart,
}

fn guard(ports: &mut Ports<'_>, test: Part, child: Part) -> Part {
    let node = node::guard(test, child).stops(ports.constant("stops", StopsPort(Stops::Own)).0);
    ports.describe("nothing, own, lower, both, lower_and_restart or both_and_restart");
    let node = with(node, length(ports, "every_msec"), node::Guard::every);
    part(with(node, length(ports, "stop_within_msec"), node::Guard::stop_within))
}

fn parallel(ports: &mut Ports<'_>, node: node::Parallel<Vec<Part>>) -> Part {
    part(with(node, length(ports, "stop_within_msec"), node::Parallel::stop_within))
}

fn check_length(ports: &mut Ports<'_>, name: &str, given: usize, children: usize) {
    if given != children {
        ports.refuse(name, BuildProblem::Mismatch { given, children });
    }
}

fn random_selector(ports: &mut Ports<'_>, children: Vec<Part>) -> Part {
    let weights: Option<Vec<f64>> = ports.constant("weights", None);
    ports.describe("a weight for each child, with `;` between them");
    if let Some(weights) = &weights {
        check_length(ports, "weights", weights.len(), children.len());
        if let Some(&bad) = weights.iter().find(|weight| !(0.0..f64::INFINITY).contains(*weight)) {
            ports.refuse("weights", BuildProblem::Weight(bad));
        }
    }
    part(with(node::random_selector(children), weights, |node, weights| node.weights(weights)))
}

fn utility(ports: &mut Ports<'_>, children: Vec<Part>) -> Part {
    let scores = ports.scripts("scores");
    ports.describe("a script for each child, with commas between them");
    let (margin, interval) = (ports.constant("margin", 0.0), length(ports, "every_msec"));
    if !(0.0..=f32::INFINITY).contains(&margin) {
        ports.refuse("margin", BuildProblem::Margin(margin.into()));
    }
    let Some(scores) = scores else { return nothing() };
    check_length(ports, "scores", scores.len(), children.len());
    let pace = interval.map_or(Pace::Never, |interval| Pace::Every(interval.into()));
    let rule = Choosing::new(ByScore::new(Scores(scores.into())), pace);
    part(Node::new(rule, children).margin(margin))
}
