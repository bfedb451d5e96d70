//! The blackboard, and messages.

mod messages;
mod sharing;
mod values;
