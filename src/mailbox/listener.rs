//! Telling a recorder of an agent's messages.

use crate::base::codec::CodecError;

pub(crate) trait MailListener: Send + Sync {
    /// Once this is false, it stays so. It may be asked under the mailbox's lock.
    fn is_listening(&self) -> bool;

    fn hear(&self, topic: &str, post: Post<'_>);
}

#[derive(Clone, Copy)]
pub(crate) enum Post<'a> {
    /// `message` is its saved form, or `None` if it is transient.
    Sent {
        message: Option<&'a Result<Vec<u8>, CodecError>>,
        was_refused: bool,
    },
    Read,
    Discarded,
}

/// One word, since most mailboxes have none.
pub(super) type SharedListener = std::sync::Arc<Box<dyn MailListener>>;
