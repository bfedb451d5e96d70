//! Keeping what agents did, within a budget, and reading it back.
//!
//! A stage writes [steps](step) on its [tape] as it ticks. The [store] files them by
//! [subject], in [tracks](track). A [`History`](history::History) is a copy of
//! those. The [reader] makes one agent's story of either.

mod autosave;
pub(crate) mod boards;
mod clock;
pub(crate) mod entry;
pub(crate) mod error;
mod folding;
pub(crate) mod history;
pub(crate) mod keys;
mod notable;
mod place;
mod reader;
pub(crate) mod recorder;
mod shares;
pub(crate) mod step;
pub(crate) mod store;
pub(crate) mod story;
mod subject;
pub(crate) mod tape;
mod track;
mod trees;
mod wording;
