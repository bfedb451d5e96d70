//! From bytes to a tree of elements, as leniently as BehaviorTree.CPP reads them.

mod decode;
mod element;
mod parse;
#[cfg(test)]
mod tests;

pub(crate) use self::decode::Decoded;
pub(crate) use self::element::{Attribute, Element};
pub(crate) use self::parse::parse;
