//! What can go wrong between peers.

use crate::RestoreError;
use crate::migration::SaveError;

/// Why a [`Peer`](super::Peer) could not do something. It can go on after any of them.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PeerError {
    /// Another peer's bytes were refused, and this one's copy of the game is as it was.
    #[error("a message from peer {from}: {cause}")]
    #[non_exhaustive]
    Message {
        /// Who sent them.
        from: u64,
        /// What is wrong with them, or with the update that they complete.
        cause: SaveError,
    },
    /// The host's game cannot be saved as it is, so its heirs would not carry on with it rightly.
    #[error("the game cannot be sent to its heirs: {0}")]
    Save(#[source] SaveError),
    /// The lobby has named this peer, which has not yet been sent the game.
    #[error("this peer is to host, but has no copy of the game")]
    NoCopy,
    /// The lobby has named this peer, whose copy of the game does not restore.
    #[error("this peer is to host, but cannot restore the game: {0}")]
    Restore(#[source] RestoreError),
    /// The lobby has named this peer, whose copy of a Bevy world does not load.
    #[error("this peer is to host, but cannot load the world: {0}")]
    Load(#[source] SaveError),
    /// The host stopped playing five seconds ago, and has not heard of anyone carrying on.
    #[error("the game has stopped, and no peer has taken it over")]
    NoTakeOver,
}
