//! Named states, and the transitions between them.

mod builder;
pub(crate) mod machine;
pub(crate) mod parts;
mod table;

pub use self::builder::{AnyState, States, states};
