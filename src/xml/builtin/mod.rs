//! The node types that every registry has.

mod all;
mod arborway;
mod format;
mod leaves;
mod row;

pub(crate) use self::all::types;
