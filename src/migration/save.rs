//! A stage and its world as one checkpoint's payload.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Checkpoint;
use super::compressed::expand;
use crate::base::codec::{self, CodecError};
use crate::base::envelope::{Envelope, take};
use crate::base::unwind::catch;
use crate::{
    FormatError, Restore, RestoreError, ShardedStage, Snapshot, SnapshotError, Stage, Tree,
    WorldView,
};

const ENVELOPE: Envelope = Envelope { magic: *b"ARBWGAME", max_body: Checkpoint::MAX_PAYLOAD };

/// A stage and its world at one frame, which is what a [`Game`](super::Game) puts in a checkpoint.
///
/// [`Checkpoint::restore`] opens one in a single call. Open it here to look inside.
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
    /// Decodes what [`to_bytes`](Self::to_bytes) made, or the payload of a game's checkpoint, which
    /// is the same compressed.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SaveError> {
        Self::from_expanded(&expand(bytes)?)
    }

    pub(super) fn from_expanded(bytes: &[u8]) -> Result<Self, SaveError> {
        let (snapshot, world) = split(bytes)?;
        Ok(Self::new(Snapshot::from_bytes(snapshot)?, codec::decode(world)?))
    }
}

/// A save's snapshot and world, both still encoded.
pub(super) fn split(bytes: &[u8]) -> Result<(&[u8], &[u8]), FormatError> {
    let mut body = &bytes[ENVELOPE.open(bytes)?];
    let length = take(&mut body).and_then(|length| u64::from_le_bytes(length).try_into().ok());
    let parts = length.and_then(|length| body.split_at_checked(length));
    parts.ok_or_else(|| FormatError::malformed("its snapshot overruns it"))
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
        self.restore_with(trees, |restore| restore)
    }

    /// Like [`restore`](Self::restore), with the options that `options` sets on the [`Restore`].
    ///
    /// ```
    /// # use arborway::{migration::{Checkpoint, SaveError}, prelude::*};
    /// /// After a deploy, a mage whose spell is gone starts afresh, with its mana back.
    /// fn open(last: &Checkpoint, mage: &Tree<u32>) -> Result<(Stage<u32>, ()), SaveError> {
    ///     last.restore_with([mage], |restore| restore.restart_misfits(|mana, _| *mana += 10))
    /// }
    /// ```
    pub fn restore_with<'a, A, W>(
        &self,
        trees: impl IntoIterator<Item = &'a Tree<A, W>>,
        options: impl FnOnce(Restore<'a, A, W>) -> Restore<'a, A, W>,
    ) -> Result<(Stage<A, W>, W), SaveError>
    where
        A: DeserializeOwned + Send + 'static,
        W: DeserializeOwned + 'static,
    {
        let Save { snapshot, world } = Save::from_bytes(self.payload())?;
        Ok((options(Restore::owning(snapshot, trees)).into_stage()?, world))
    }

    /// Like [`restore`](Self::restore), for a game that [played](super::Host::play_sharded) a sharded
    /// stage. For options, give the snapshot in its [`Save`] to a [`Restore`].
    pub fn restore_sharded<'a, A, W, C>(
        &self,
        trees: impl IntoIterator<Item = &'a Tree<A, WorldView<W, C>>>,
    ) -> Result<(ShardedStage<A, W, C>, W), SaveError>
    where
        A: DeserializeOwned + Send + 'static,
        W: DeserializeOwned + Send + Sync + 'static,
        C: Send + 'static,
    {
        let Save { snapshot, world } = Save::from_bytes(self.payload())?;
        Ok((Restore::owning(snapshot, trees).into_sharded_stage()?, world))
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
    /// A key, message or record was saved, but does not load as it was.
    #[error("a saved `{type_name}` does not load: {cause}")]
    #[non_exhaustive]
    Value {
        /// The value's type.
        type_name: &'static str,
        /// What serde said.
        cause: String,
    },
    /// A component, a resource or another part of a Bevy world does not encode, or does not decode.
    #[error("`{name}`: {cause}")]
    #[non_exhaustive]
    Part {
        /// The name that it is listed under.
        name: String,
        /// What serde said, and of which entity.
        cause: String,
    },
    /// The save has a part of a Bevy world that this build does not list.
    #[error("the save has `{0}`, which is not listed; to leave it out, `discard` it")]
    UnknownPart(String),
    /// The game's code panicked outside serde, as in the world's `Clone`.
    #[error("panicked: {message}")]
    #[non_exhaustive]
    Panicked {
        /// The panic's message.
        message: String,
    },
}

/// Runs the game's code, and makes a panic in it an error.
pub(crate) fn catching<T>(work: impl FnOnce() -> T) -> Result<T, SaveError> {
    catch(work).map_err(|panic| SaveError::Panicked { message: panic.message().to_owned() })
}

impl From<CodecError> for SaveError {
    fn from(CodecError(cause): CodecError) -> Self {
        Self::World { cause }
    }
}
