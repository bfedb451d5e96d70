//! Asking later why an agent did what it did.
//!
//! | To | See |
//! |---|---|
//! | record a stage | [`Recorder`], [`Stage::set_recorder`](crate::Stage::set_recorder) |
//! | read what one agent did | [`Recorder::story`], [`Story`] |
//! | write a file, and read it elsewhere | [`Recorder::save`], [`Recorder::save_on_error`], [`History`] |
//! | add a leaf's own words | [`note`], [`Halt::failed_because`](crate::Halt::failed_because) |

pub use crate::cx::notes::note;
pub use crate::recording::entry::{Change, Entry};
pub use crate::recording::error::HistoryError;
pub use crate::recording::history::History;
pub use crate::recording::recorder::Recorder;
pub use crate::recording::story::Story;
