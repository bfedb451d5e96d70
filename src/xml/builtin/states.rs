//! The tags of states and transitions.

use super::leaves;
use super::numbers::optional_length;
use crate::node::composites::states::machine::Machine;
use crate::node::composites::states::parts;
use crate::node::kit::*;
use crate::node::leaves::request::any_message;
use crate::node::tuning::{HasInterval, StopsChildren};
use crate::xml::port::Ports;
use crate::xml::rule::{Part, nothing, only, over, part};

pub(super) fn states(ports: &mut Ports<'_>, children: Vec<Part>) -> Part {
    let mut machine = Machine::default();
    optional_length(ports, "every_msec").into_iter().for_each(|it| machine.set_interval(it));
    optional_length(ports, "stop_within_msec").into_iter().for_each(|it| machine.set_within(it));
    over(machine, children)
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
        (None, Some(topic), None) => part(parts::on_test(from, any_message(topic), to)),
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
