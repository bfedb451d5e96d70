//! The node types that every registry has.

mod arborway;
mod format;
mod leaves;

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::port::Ports;
use super::registry::{Origin, Types};
use super::rule::Part;

/// A type's names, how many children it takes, and how it is made.
type Row = (&'static [&'static str], RangeInclusive<usize>, fn(&mut Ports<'_>, Vec<Part>) -> Part);

const NONE: RangeInclusive<usize> = 0..=0;
const ONE: RangeInclusive<usize> = 1..=1;
const TWO: RangeInclusive<usize> = 2..=2;
const SOME: RangeInclusive<usize> = 1..=usize::MAX;

pub(super) fn types() -> Types {
    let mut types = Types::default();
    let tables = [
        (Origin::Format, format::COMMON),
        (Origin::Version4, format::VERSION_4),
        (Origin::Arborway, arborway::ALL),
    ];
    for (origin, table) in tables {
        for (names, children, make) in table {
            names
                .iter()
                .for_each(|name| types.add(name, origin, children.clone(), Arc::new(*make)));
        }
    }
    types
}
