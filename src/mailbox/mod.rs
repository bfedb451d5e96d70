//! Messages that wake an agent.

mod handle;
mod listener;
mod queue;
#[cfg(test)]
mod tests;
mod topic;

pub use self::handle::{Mailbox, SendError};
pub(crate) use self::handle::{OwnMailbox, SavedQueue};
pub(crate) use self::listener::{MailListener, Post};
pub(crate) use self::topic::AnyTopic;
pub use self::topic::Topic;
