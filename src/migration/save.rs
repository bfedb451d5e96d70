//! A stage and its world as one checkpoint's payload.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Checkpoint;
use crate::base::codec::{self, CodecError};
use crate::base::envelope::{Envelope, take};
use crate::{FormatError, RestoreError, Snapshot, SnapshotError, Stage, Tree};

const ENVELOPE: Envelope = Envelope { magic: *b"ARBWGAME", max_body: Checkpoint::MAX_PAYLOAD };

/// A stage and its world at one frame, which is what a [`Game`](super::Game) puts in a checkpoint.
///
/// [`Checkpoint::restore`] opens one in a single call. Open it here to give the snapshot to a
/// [`Restore`](crate::Restore) with options, or to look inside.
///
/// `W` may be any serde type that survives JSON.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Save<W> {
    /// The agents.
    pub snapshot: Snapshot,
    /// The game's own state.
    pub world: W,
}

impl<W> Save<W> {
    /// Pairs a snapshot with the world of the same frame.
    pub fn new(snapshot: Snapshot, world: W) -> Self {
        Self { snapshot, world }
    }
}

impl<W: Serialize> Save<W> {
    /// Encodes it, with a magic number, a format version and a checksum.
    pub fn to_bytes(&self) -> Result<Vec<u8>, SaveError> {
        let (snapshot, world) = (self.snapshot.to_bytes(), codec::encode(&self.world)?);
        let length = (snapshot.len() as u64).to_le_bytes();
        Ok(ENVELOPE.seal(&[&length, &snapshot, &world])?)
    }
}

impl<W: DeserializeOwned> Save<W> {
    /// Decodes what [`to_bytes`](Self::to_bytes) made.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SaveError> {
        let mut body = &bytes[ENVELOPE.open(bytes)?];
        let length = take(&mut body).and_then(|length| u64::from_le_bytes(length).try_into().ok());
        let parts = length.and_then(|length| body.split_at_checked(length));
        let (snapshot, world) =
            parts.ok_or_else(|| FormatError::malformed("its snapshot overruns it"))?;
        Ok(Self::new(Snapshot::from_bytes(snapshot)?, codec::decode(world)?))
    }
}

impl Checkpoint {
    /// The stage and the world that a [`Game`](super::Game) saved here, with each agent's tree
    /// found among `trees` by name. It runs no leaf.
    pub fn restore<'a, A, W>(
        &self,
        trees: impl IntoIterator<Item = &'a Tree<A, W>>,
    ) -> Result<(Stage<A, W>, W), SaveError>
    where
        A: DeserializeOwned + Send + 'static,
        W: DeserializeOwned + 'static,
    {
        let Save { snapshot, world } = Save::from_bytes(self.payload())?;
        // Collected, so that the trees are borrowed for no longer than the snapshot.
        let trees: Vec<_> = trees.into_iter().collect();
        Ok((Stage::restore(&snapshot, trees)?, world))
    }
}

/// Why a stage and its world cannot be saved or restored.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SaveError {
    /// The bytes are not a save that this build reads, or are too many.
    #[error("the saved game: {0}")]
    Format(#[from] FormatError),
    /// The world does not encode, or does not decode as this type.
    #[error("the world: {cause}")]
    #[non_exhaustive]
    World {
        /// What serde said.
        cause: String,
    },
    /// The stage cannot be saved.
    #[error("the stage: {0}")]
    Snapshot(#[from] SnapshotError),
    /// The stage's snapshot does not fit the trees or the agents' type.
    #[error("the stage: {0}")]
    Restore(#[from] RestoreError),
}

impl From<CodecError> for SaveError {
    fn from(CodecError(cause): CodecError) -> Self {
        Self::World { cause }
    }
}
