//! The types of port that Rust and C++ both have. Models call them by their C++ names.

use std::any::TypeId;

use super::document::Direction;
use super::port::{PortValue, Ports};

pub(super) struct CppType {
    /// The usual one comes first.
    pub(super) names: &'static [&'static str],
    pub(super) id: fn() -> TypeId,
    /// Asks for a port of this type, only to have it checked.
    pub(super) check: fn(&mut Ports<'_>, &str, Direction),
}

pub(super) const CPP_TYPES: &[CppType] = &[
    row::<bool>(&["bool"]),
    row::<i32>(&["int", "int32_t"]),
    row::<u32>(&["unsigned int", "unsigned", "uint32_t"]),
    row::<i64>(&["int64_t", "long"]),
    row::<u64>(&["uint64_t", "unsigned long", "size_t"]),
    row::<f32>(&["float"]),
    row::<f64>(&["double"]),
    row::<String>(&["std::string", "string"]),
];

const fn row<T: PortValue>(names: &'static [&'static str]) -> CppType {
    CppType {
        names,
        id: TypeId::of::<T>,
        check: |ports, name, direction| match direction {
            Direction::Output => drop(ports.output::<T>(name)),
            Direction::Input => drop(ports.input::<T>(name)),
            Direction::InOut => drop(ports.inout::<T>(name)),
        },
    }
}
