//! One line of a table of built-in types.

use std::ops::RangeInclusive;

use crate::xml::port::Ports;
use crate::xml::rule::Part;

/// A type's names, how many children it takes, and how it is made.
pub(super) type Row =
    (&'static [&'static str], RangeInclusive<usize>, fn(&mut Ports<'_>, Vec<Part>) -> Part);

pub(super) const NONE: RangeInclusive<usize> = 0..=0;
pub(super) const ONE: RangeInclusive<usize> = 1..=1;
pub(super) const TWO: RangeInclusive<usize> = 2..=2;
pub(super) const SOME: RangeInclusive<usize> = 1..=usize::MAX;
