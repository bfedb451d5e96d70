//! Ports that give a node its numbers, each from a literal or a key.

use std::sync::Arc;

use crate::node::kit::*;
use crate::xml::port::{Input, PortValue, Ports};

pub(super) fn length(ports: &mut Ports<'_>, name: &str) -> Setting<Nanos> {
    ports.loose::<u64>(name, None).into_setting().map(from_millis)
}

pub(super) fn optional_length(ports: &mut Ports<'_>, name: &str) -> Option<Setting<Nanos>> {
    Some(optional(ports, name)?.map(from_millis))
}

fn from_millis(millis: u64) -> Nanos {
    Duration::from_millis(millis).into()
}

/// A number of laps, where -1 is endless.
pub(super) fn laps(ports: &mut Ports<'_>, name: &str) -> Setting<Option<u32>> {
    let laps = ports.loose::<i32>(name, None).into_setting();
    laps.map(|laps| (laps != -1).then(|| laps.try_into().unwrap_or(0)))
}

/// A number that the file may leave out.
pub(super) fn optional<T: PortValue + Default>(
    ports: &mut Ports<'_>,
    name: &str,
) -> Option<Setting<T>> {
    let input = ports.loose::<Option<T>>(name, Some(None));
    match input.slot() {
        Some(slot) => Some(Input::key(Arc::clone(slot)).into_setting()),
        None => input.as_literal()?.clone().map(Setting::Fixed),
    }
}

/// Refuses the file if the port `name` has a literal that does not pass `check`.
pub(super) fn check<T>(
    ports: &mut Ports<'_>,
    name: &str,
    number: &Setting<T>,
    check: impl FnOnce(&T) -> Result<(), BuildProblem>,
) {
    if let Setting::Fixed(literal) = number
        && let Err(problem) = check(literal)
    {
        ports.refuse(name, problem);
    }
}
