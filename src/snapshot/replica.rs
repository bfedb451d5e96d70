//! Mirroring a host.

use super::record::Header;
use super::{Delta, ReplicaError, Snapshot};

/// A silent mirror of a host's stage, kept up to date with deltas, over any transport.
///
/// It holds only data and runs no user code. When the host is lost, [`restore`](Self::restore) it.
///
/// ```
/// # use arborway::{Delta, Replica, prelude::*, testing::FRAME};
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let tree = Tree::new("clock", forever(effect("tick", |n: &mut u32, _| *n += 1)));
/// let mut host = Stage::new();
/// let id = host.spawn(&tree, 0);
/// let mut sent = host.snapshot()?;
/// let mut peer = Replica::new(Snapshot::from_bytes(&sent.to_bytes())?);
///
/// for _ in 0..3 {
///     host.tick(&mut (), FRAME);
///     let latest = host.snapshot()?;
///     let bytes = latest.delta_since(&sent).to_bytes();
///     sent = latest;
///     peer.apply(&Delta::from_bytes(&bytes)?)?;
/// }
///
/// let heir = peer.restore([&tree])?;
/// assert_eq!((heir.agent(id), heir.epoch()), (Some(&3), 1));
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct Replica(Snapshot);

impl Replica {
    /// Begins to mirror from a whole snapshot.
    pub fn new(snapshot: Snapshot) -> Self {
        Self(snapshot)
    }

    /// The host's state, as of the last update.
    pub fn snapshot(&self) -> &Snapshot {
        &self.0
    }

    /// Moves on by a delta. After a [`Gap`](ReplicaError::Gap), [`reset`](Self::reset) it.
    pub fn apply(&mut self, delta: &Delta) -> Result<(), ReplicaError> {
        self.refuse_stale(delta.header())?;
        self.0 = delta.apply_to(&self.0)?;
        Ok(())
    }

    /// Moves on to a whole snapshot, unless it is [`Stale`](ReplicaError::Stale).
    pub fn reset(&mut self, snapshot: Snapshot) -> Result<(), ReplicaError> {
        self.refuse_stale(&snapshot.0.header)?;
        self.0 = snapshot;
        Ok(())
    }

    fn refuse_stale(&self, update: &Header) -> Result<(), ReplicaError> {
        let (own, &Header { epoch, frames, mark, .. }) = (&self.0.0.header, update);
        if (epoch, mark) < (own.epoch, own.mark) {
            return Err(ReplicaError::Stale { epoch, frames });
        }
        Ok(())
    }
}
