//! BehaviorTree.CPP's script language.
//!
//! A script compiles to a flat list of instructions for a stack machine. Only the parser recurses,
//! and only as deep as the script nests, so no length of `1+1+…` can overflow the stack.

mod compiled;
mod error;
mod lexer;
mod limits;
mod machine;
mod operator;
mod parser;
#[cfg(test)]
mod tests;
mod variables;

pub(crate) use self::compiled::Script;
pub use self::error::SyntaxError;
pub(crate) use self::error::{AccessError, SpannedError};
pub(crate) use self::variables::Variables;
