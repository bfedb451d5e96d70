//! The text of a port as a value of the port's type.

mod de;
mod error;
mod spell;
mod status;
#[cfg(test)]
mod tests;

pub(crate) use self::de::parse;
pub use self::error::LiteralError;
pub(crate) use self::spell::spell;
pub(crate) use self::status::Status;
