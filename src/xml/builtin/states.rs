//! The tags of states and transitions.

use std::collections::BTreeSet;

use serde::de::Error as _;

use super::leaves;
use super::numbers::optional_length;
use crate::node::composites::states::machine::Machine;
use crate::node::composites::states::parts;
use crate::node::kit::*;
use crate::node::tuning::{HasInterval, StopsChildren};
use crate::xml::diagnostic::ErrorKind;
use crate::xml::document::{NodeDef, Port};
use crate::xml::literal::LiteralError;
use crate::xml::port::{Ports, Site};
use crate::xml::rule::{Part, nothing, only, over, part};

pub(super) fn states(ports: &mut Ports<'_>, children: Vec<Part>) -> Part {
    ports.site().into_iter().for_each(check_names);
    let mut machine = Machine::default();
    optional_length(ports, "every_msec").into_iter().for_each(|it| machine.set_interval(it));
    optional_length(ports, "stop_within_msec").into_iter().for_each(|it| machine.set_within(it));
    over(machine, children)
}

/// The build would refuse these too, but could not say on which line.
fn check_names(Site { node, report, .. }: &mut Site<'_>) {
    let is_state = |child: &&NodeDef| child.type_name.as_str() == "State";
    let is_transition =
        |child: &&NodeDef| matches!(child.type_name.as_str(), "Transition" | "TransitionWhen");
    let bad = |port: &str, problem: BuildProblem| ErrorKind::BadLiteral {
        port: port.to_owned(),
        cause: LiteralError::custom(problem),
    };
    let mut names = BTreeSet::new();
    for state in node.children.iter().filter(is_state) {
        match &state.name {
            Some(name) if names.insert(name.as_str()) => {}
            Some(name) => {
                report.error(name.span, bad("name", BuildProblem::DuplicateState(name.owned())));
            }
            None => {
                let (node, port) = (state.type_name.owned(), "name".to_owned());
                report.error(state.type_name.span, ErrorKind::MissingPort { node, port });
            }
        }
    }
    for transition in node.children.iter().filter(is_transition) {
        for (_, script) in transition.conditions.iter().filter(|(_, it)| !it.as_str().is_empty()) {
            let cause = LiteralError::custom("a transition takes no conditions but its own test");
            report.error(script.span, ErrorKind::BadLiteral { port: "if".to_owned(), cause });
        }
        for Port { name, text, .. } in
            ["from", "to"].into_iter().filter_map(|it| transition.port(it))
        {
            if !text.as_str().is_empty() && !names.contains(text.as_str()) {
                let kind = bad(name.as_str(), BuildProblem::UnknownState(text.owned()));
                report.error(text.span, kind).suggest(text.as_str(), names.iter().copied());
            }
        }
    }
}

/// How a state has ended, as a port spells it.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Ended {
    Success,
    Failure,
    Skipped,
    Error,
}

impl From<Ended> for Outcome {
    fn from(ended: Ended) -> Self {
        match ended {
            Ended::Success => Ok(()),
            Ended::Failure => Err(Halt::Failed),
            Ended::Skipped => Err(Halt::Skipped),
            Ended::Error => Err(Halt::Error),
        }
    }
}

fn optional_name(ports: &mut Ports<'_>, port: &str) -> Option<Name> {
    Some(ports.constant(port, String::new())).filter(|it| !it.is_empty()).map(Name::from)
}

fn ends(ports: &mut Ports<'_>) -> (Option<Name>, Name) {
    let from = optional_name(ports, "from");
    ports.describe("a state's name; without it, any state but `to`");
    (from, ports.fixed::<String>("to", None).unwrap_or_default().into())
}

pub(super) fn transition(ports: &mut Ports<'_>, _: Vec<Part>) -> Part {
    let (from, to) = ends(ports);
    let test = ports.optional_script("if").map(|code| leaves::test_of(ports, "if", code));
    let (topic, ended) =
        (optional_name(ports, "message"), ports.constant::<Option<Ended>>("outcome", None));
    ports.describe("SUCCESS, FAILURE, SKIPPED or ERROR");
    match (test, topic, ended) {
        (Some(test), None, None) => part(parts::on_test(from, test, to)),
        (None, Some(topic), None) => part(parts::on_message(from, topic, to)),
        (None, None, Some(ended)) => part(parts::on_outcome(from, ended.into(), to)),
        _ => {
            let given =
                ["if", "message", "outcome"].into_iter().filter(|it| !ports.text(it).is_empty());
            // One that is there and is bad has been reported.
            if given.count() != 1 {
                ports.refuse(
                    "to",
                    "a transition needs exactly one of `if`, `message` and `outcome`",
                );
            }
            nothing()
        }
    }
}

pub(super) fn transition_when(ports: &mut Ports<'_>, test: Vec<Part>) -> Part {
    let (from, to) = ends(ports);
    part(parts::on_test(from, only(test), to))
}
