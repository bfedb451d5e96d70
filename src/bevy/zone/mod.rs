//! Saving and loading all that a zone has in a Bevy world.

mod check;
pub(super) mod contents;
mod entities;
mod load;
mod members;
pub(super) mod parts;
pub(super) mod record;
mod save;
mod seating;

pub(super) use self::check::Checked;
