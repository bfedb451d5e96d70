//! What designers shape a tree with: states, resets, kept places and numbers that change.

mod memory;
mod messages;
mod projections;
mod saved;
mod states;
mod tuning;

use arborway::prelude::*;
use arborway::testing::{Trial, stand_in};

use crate::scene::*;
use crate::support::{A, B, ERROR, FAILED, FRAME, MAIL, STOPPED};

/// Why a tree is refused.
fn refusal(root: impl Behavior<u32>) -> String {
    Tree::try_new("tree", root).unwrap_err().to_string()
}
