//! Sending agents from one zone's stage to another's. `docs/borders.md` is the manual.

mod arrival;
mod error;
mod receiving;
mod sending;

pub use self::arrival::Arrival;
pub use self::error::BorderError;
pub use self::receiving::Border;
