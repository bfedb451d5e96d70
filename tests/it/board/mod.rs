//! The blackboard, and messages.

mod decoding;
mod messages;
mod reentry;
mod sharing;
mod values;
