//! From a document to nodes.

mod lowering;
mod stand_in;

pub(crate) use self::lowering::{Lowering, UnknownTypes};
