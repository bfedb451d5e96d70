//! The node types that every registry has.

mod all;
mod arborway;
mod format;
mod leaves;
mod numbers;
mod row;
mod states;

pub(crate) use self::all::types;
