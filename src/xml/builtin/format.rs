//! BehaviorTree.CPP's own types. Files of either version can use them all.

use super::leaves;
use super::numbers::{laps, length};
use super::row::{NONE, ONE, Row, SOME};
use crate::node::composites::keep_place::Resuming;
use crate::node::composites::serial::Serial;
use crate::node::decorators::laps::{Attempts, Times};
use crate::node::decorators::loops::Loop;
use crate::node::decorators::map::Map;
use crate::node::decorators::timeout::TimeLimit;
use crate::node::kit::*;
use crate::node::leaves::wait::Waiting;
use crate::node::{fail, selector, sequence, succeed};
use crate::xml::literal::Status;
use crate::xml::port::{Input, PortValue, Ports};
use crate::xml::rule::branch::Branches;
use crate::xml::rule::delay::Delay;
use crate::xml::rule::gate::{Equality, Precondition, gate};
use crate::xml::rule::parallel::{Thresholds, reachable};
use crate::xml::rule::ported::{KeepRunning, RunOnce};
use crate::xml::rule::queue::Queue;
use crate::xml::rule::reactive::reactive;
use crate::xml::rule::try_catch::TryCatch;
use crate::xml::rule::update::{IfUpdated, Updated};
use crate::xml::rule::{self, Part, nothing, over, part};

pub(super) const COMMON: &[Row] = &[
    (&["Sequence"], SOME, |_, children| part(sequence(children))),
    (&["Fallback"], SOME, |_, children| part(selector(children))),
    (&["SequenceWithMemory"], SOME, |_, children| with_memory(true, children)),
    (&["SequenceStar"], SOME, |ports, children| with_memory(!ports.is_version_3(), children)),
    (&["ReactiveSequence"], SOME, |_, children| reactive::<false>(children)),
    (&["ReactiveFallback"], SOME, |_, children| reactive::<true>(children)),
    (&["Parallel"], SOME, parallel),
    (&["IfThenElse"], 2..=3, |_, children| over(Branches { rechecks: false }, children)),
    (&["WhileDoElse"], 2..=3, |_, children| over(Branches { rechecks: true }, children)),
    (&["Switch2"], 3..=3, switch),
    (&["Switch3"], 4..=4, switch),
    (&["Switch4"], 5..=5, switch),
    (&["Switch5"], 6..=6, switch),
    (&["Switch6"], 7..=7, switch),
    // It asks a person at a terminal, and a server has none.
    (&["ManualSelector"], SOME, |ports, children| {
        ports.loose("repeat_last_selection", Some(false));
        part(selector(children))
    }),
    (&["Inverter"], ONE, |_, child| over(Map::Invert, child)),
    (&["ForceSuccess"], ONE, |_, child| over(Map::ForceSuccess, child)),
    (&["ForceFailure"], ONE, |_, child| over(Map::ForceFailure, child)),
    (&["Repeat"], ONE, |ports, child| over(Loop(Times::new(laps(ports, "num_cycles"))), child)),
    (&["RetryUntilSuccessful", "RetryUntilSuccesful"], ONE, |ports, child| {
        over(Loop(Attempts::new(laps(ports, "num_attempts"))), child)
    }),
    (&["KeepRunningUntilFailure"], ONE, |_, child| over(Loop(KeepRunning), child)),
    (&["Timeout"], ONE, |ports, child| {
        let limit =
            length(ports, "msec").map(|it| if it == Nanos::ZERO { Nanos::ENDLESS } else { it });
        over(TimeLimit::new(limit), child)
    }),
    (&["Delay"], ONE, |ports, child| over(Delay(length(ports, "delay_msec")), child)),
    (&["BlackboardCheckInt"], ONE, equality::<i64>),
    (&["BlackboardCheckDouble"], ONE, equality::<f64>),
    (&["BlackboardCheckString"], ONE, equality::<String>),
    (&["BlackboardCheckBool"], ONE, equality::<bool>),
    (&["AlwaysSuccess"], NONE, |_, _| part(succeed())),
    (&["AlwaysFailure"], NONE, |_, _| part(fail())),
    (&["SetBlackboard"], NONE, leaves::set),
];

pub(super) const VERSION_4: &[Row] = &[
    // What they yield for is a new tick at once, and here nodes chain within a frame anyway.
    (&["AsyncSequence"], SOME, |_, children| part(sequence(children))),
    (&["AsyncFallback"], SOME, |_, children| part(selector(children))),
    (&["ParallelAll"], SOME, |ports, children| {
        over(
            Thresholds { successes: None, failures: ports.loose("max_failures", Some(1)) },
            children,
        )
    }),
    (&["TryCatch"], 2..=usize::MAX, |ports, children| {
        over(TryCatch { catch_on_halt: ports.loose("catch_on_halt", Some(false)) }, children)
    }),
    (&["RunOnce"], ONE, |ports, child| over(RunOnce(ports.loose("then_skip", Some(true))), child)),
    (&["Precondition"], ONE, |ports, child| {
        let (test, otherwise) = (ports.script("if"), ports.loose("else", Some(Status::Failure)));
        test.map_or_else(nothing, |test| gate(Precondition { test, otherwise }, child))
    }),
    (&["LoopInt"], ONE, queue::<i32>),
    (&["LoopBool"], ONE, queue::<bool>),
    (&["LoopDouble"], ONE, queue::<f64>),
    (&["LoopString"], ONE, queue::<String>),
    (&["SkipUnlessUpdated"], ONE, |ports, child| {
        updated(ports, |entry| gate(IfUpdated(entry, Status::Skipped), child))
    }),
    (&["WaitValueUpdate"], ONE, |ports, child| {
        updated(ports, |entry| gate(IfUpdated(entry, Status::Running), child))
    }),
    (&["WasEntryUpdated"], NONE, |ports, _| updated(ports, |entry| part(Node::new(entry, ())))),
    (&["Script"], NONE, leaves::script),
    (&["ScriptCondition"], NONE, |ports, _| leaves::test(ports, "code")),
    (&["UnsetBlackboard"], NONE, leaves::unset),
    (&["Sleep"], NONE, |ports, _| part(Waiting::node(length(ports, "msec")))),
];

fn with_memory(after_stop: bool, children: Vec<Part>) -> Part {
    over(Serial::<_, false>::new(Resuming { after_stop, after_failure: true }), children)
}

fn parallel(ports: &mut Ports<'_>, children: Vec<Part>) -> Part {
    let mut threshold = |name, old_names: &[&'static str], default| -> Input<i32> {
        let old_name = old_names.iter().find(|old| ports.is_version_3() && ports.has(old));
        let name = old_name.copied().unwrap_or(name);
        let input = ports.loose(name, Some(default));
        if let Some(Err(problem)) = input.as_literal().map(|&it| reachable(it, children.len())) {
            ports.refuse(name, problem);
        }
        input
    };
    let successes = Some(threshold("success_count", &["success_threshold", "threshold"], -1));
    let failures = threshold("failure_count", &["failure_threshold"], 1);
    over(Thresholds { successes, failures }, children)
}

fn switch(ports: &mut Ports<'_>, children: Vec<Part>) -> Part {
    let cases = (1..children.len()).map(|case| format!("case_{case}"));
    let names = std::iter::once("variable".to_owned()).chain(cases);
    let operands = names.map(|name| ports.operand(&name)).collect();
    rule::switch::switch(operands, ports.enums(), children)
}

fn equality<T: PortValue>(ports: &mut Ports<'_>, child: Vec<Part>) -> Part {
    let values = ["value_A", "value_B"].map(|name| ports.loose::<T>(name, None));
    let otherwise = ports.loose("return_on_mismatch", Some(Status::Failure));
    gate(Equality { values, otherwise }, child)
}

fn queue<T: PortValue>(ports: &mut Ports<'_>, child: Vec<Part>) -> Part {
    let (items, value) = (ports.loose("queue", None), ports.loose_output::<T>("value").0);
    over(Queue { items, value, if_empty: ports.loose("if_empty", Some(Status::Success)) }, child)
}

fn updated(ports: &mut Ports<'_>, make: impl FnOnce(Updated) -> Part) -> Part {
    ports.key("entry").map_or_else(nothing, |(slot, _)| make(Updated(slot)))
}
