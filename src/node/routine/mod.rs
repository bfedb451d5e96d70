//! Leaves whose async code survives a move.
//!
//! Whatever a routine learns from outside comes from a *step*, a call on its [`Routine`], and is
//! written to its journal. A restore runs the function again with the journal answering. That
//! reaches the same place because of two rules:
//!
//! 1. The function moves on only when a step ends, and at most one ends in each poll of it. So the
//!    journal is a list of *rounds*: one step's end, and the steps that the code then took.
//! 2. No step ends in the round that began it. So every branch of a `select!` or `join!` has begun
//!    before any is decided, in whichever order they are polled.

mod attempts;
mod failure;
mod handle;
mod journal;
mod line;
mod nesting;
mod order;
mod pass;
mod play;
mod recorder;
mod relay;
mod renaming;
mod replayer;
mod rule;
mod running;
mod saving;
mod section;
mod signal;
mod site;
mod sources;
mod status;
mod step;
mod subtree;
mod ticket;
mod timeout;
mod travel;
mod twins;

pub use self::handle::Routine;
pub use self::rule::routine;
