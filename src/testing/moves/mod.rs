//! Checking that a move to another host changes nothing.

mod check;
mod difference;
mod play;
mod sample;
mod state;
mod text;

pub use self::check::MoveCheck;
pub use self::difference::Difference;
