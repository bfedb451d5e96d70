//! An agent's story, as the page's timeline shows it.

mod line;
mod moment;
mod reading;
pub(super) mod shelf;
pub(super) mod view;
