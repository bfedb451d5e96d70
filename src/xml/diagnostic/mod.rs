//! Errors and warnings, with their place in the file.

mod excerpt;
mod kind;
mod limit;
mod load_error;
mod message;
mod report;
mod suggest;
#[cfg(test)]
mod tests;

pub use self::kind::{ErrorKind, NameError};
pub use self::limit::Limit;
pub use self::load_error::LoadError;
pub use self::message::{Diagnostic, Location, Severity};
pub(crate) use self::report::Report;
pub(crate) use self::suggest::nearest;
