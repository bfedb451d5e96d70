//! Tags for the nodes that the format does not have.

use super::numbers::{self, length, optional_length};
use super::row::{NONE, ONE, Row, SOME, TWO};
use super::{leaves, states};
use crate::node::composites::choice::Choosing;
use crate::node::composites::random::{Reweighed, check_weights};
use crate::node::composites::serial::Serial;
use crate::node::composites::states::parts::state;
use crate::node::composites::utility::{ByScore, check_margin};
use crate::node::decorators::at_least::Minimum;
use crate::node::decorators::chance::Chance;
use crate::node::decorators::cleanup::Cleanup;
use crate::node::decorators::cooldown::Cooling;
use crate::node::decorators::grace::Grace;
use crate::node::kit::*;
use crate::node::leaves::wait::Waiting;
use crate::node::tuning::{HasInterval, StopsChildren};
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
    (&["WaitUntilSuccess"], ONE, |ports, test| part(every(ports, node::wait_until(only(test))))),
    (&["WaitUntilStopped"], NONE, |_, _| part(node::idle())),
    (&["RandomSleep"], NONE, |ports, _| {
        let mut node = Waiting::node(length(ports, "msec"));
        node.rule.spread = length(ports, "jitter_msec");
        part(node)
    }),
    (&["Race"], SOME, |ports, children| part(stop_within(ports, node::race(children)))),
    (&["RaceOk"], SOME, |ports, children| part(stop_within(ports, node::race_ok(children)))),
    (&["Join"], SOME, |ports, children| part(stop_within(ports, node::join(children)))),
    (&["TryJoin"], SOME, |ports, children| part(stop_within(ports, node::try_join(children)))),
    (&["States"], SOME, states::states),
    (&["State"], ONE, |_, body| over(state(), body)),
    (&["Transition"], NONE, states::transition),
    (&["TransitionWhen"], ONE, states::transition_when),
    (&["RandomSequence"], SOME, |_, children| part(node::random_sequence(children))),
    (&["RandomSelector"], SOME, random_selector),
    (&["Utility"], SOME, utility),
    (&["Cooldown"], ONE, |ports, child| {
        let mut node = Node::new(Cooling::new(length(ports, "msec")), (only(child),));
        let options: [(_, fn(_) -> _); 3] = [
            ("after_child", node::Cooldown::after_child),
            ("reset_on_failure", node::Cooldown::reset_on_failure),
            ("fail_while_cooling", node::Cooldown::fail_while_cooling),
        ];
        for (name, set) in options {
            node = if ports.constant(name, false) { set(node) } else { node };
        }
        part(node)
    }),
    (&["Chance"], ONE, |ports, child| {
        let probability = ports.loose("probability", None).into_setting();
        numbers::check(ports, "probability", &probability, Chance::check);
        over(Chance(probability), child)
    }),
    (&["AtLeast"], ONE, |ports, child| over(Minimum::new(length(ports, "msec")), child)),
    (&["Grace"], ONE, |ports, child| over(Grace(length(ports, "msec")), child)),
    (&["FreshMemory"], ONE, |_, child| part(only(child).fresh_memory())),
    (&["Uninterruptible"], ONE, |_, child| part(only(child).uninterruptible())),
    (&["Forever"], ONE, |_, child| part(node::forever(only(child)))),
    (&["RepeatUntilFailure"], ONE, |_, child| part(only(child).repeat_until_failure())),
    (&["RepeatUntil"], TWO, |_, children| part(pair(children, Part::repeat_until))),
    (&["WhileDo"], TWO, |_, children| part(pair(children, node::while_do))),
    (&["Finally"], TWO, |_, children| over(Cleanup::Always, children)),
    (&["OnStop"], TWO, |_, children| over(Cleanup::OnStop, children)),
    (&["OnError"], TWO, |_, children| part(pair(children, Part::on_error))),
    (&["Service"], TWO, |ports, children| part(every(ports, pair(children, Part::service)))),
];

fn pair<T>(mut children: Vec<Part>, make: impl FnOnce(Part, Part) -> T) -> T {
    let second = children.pop().unwrap_or_else(nothing);
    make(only(children), second)
}

fn every<R: HasInterval, C>(ports: &mut Ports<'_>, mut node: Node<R, C>) -> Node<R, C> {
    optional_length(ports, "every_msec").into_iter().for_each(|it| node.rule.set_interval(it));
    node
}

fn stop_within<R: StopsChildren, C>(ports: &mut Ports<'_>, mut node: Node<R, C>) -> Node<R, C> {
    optional_length(ports, "stop_within_msec").into_iter().for_each(|it| node.rule.set_within(it));
    node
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
    let node = every(ports, node);
    part(stop_within(ports, node))
}

fn random_selector(ports: &mut Ports<'_>, children: Vec<Part>) -> Part {
    let weights = numbers::optional::<Vec<f64>>(ports, "weights");
    ports.describe("a weight for each child, with `;` between them");
    let Some(weights) = weights else { return part(node::random_selector(children)) };
    numbers::check(ports, "weights", &weights, |it| check_weights(it, children.len()));
    match weights {
        Setting::Fixed(weights) => part(node::random_selector(children).weights(weights)),
        tuned => over(Serial::<_, true>::new(Reweighed(tuned)), children),
    }
}

fn utility(ports: &mut Ports<'_>, children: Vec<Part>) -> Part {
    let scores = ports.scripts("scores");
    ports.describe("a script for each child, with commas between them");
    let margin = ports.loose("margin", Some(0.0)).into_setting();
    numbers::check(ports, "margin", &margin, check_margin);
    let pace = optional_length(ports, "every_msec").map_or(Pace::Never, Pace::every);
    let Some(scores) = scores else { return nothing() };
    if scores.len() != children.len() {
        ports.refuse(
            "scores",
            BuildProblem::Mismatch { given: scores.len(), children: children.len() },
        );
    }
    let mut picker = ByScore::new(Scores(scores.into()));
    picker.margin = margin;
    over(Choosing::new(picker, pace), children)
}
