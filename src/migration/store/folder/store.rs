//! The store itself, which does its work on the blocking pool.

use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use futures::future::BoxFuture;
use tokio::sync::Semaphore;
use tokio::task;

use super::disk;
use super::zone_dir::ZoneDir;
use crate::migration::store::{Command, Store, StoreError, ZoneState};
use crate::migration::{Checkpoint, Zone};

/// A [`Store`] in a folder: atomic, synced, and safe between processes.
///
/// It takes no locks, so a process that is frozen at any instant holds nobody up. It needs a local
/// file system with POSIX `rename`. Leases run on the system's wall clock.
///
/// The checkpoint before the last is kept too, and is loaded, with a warning, if the last is
/// damaged.
#[derive(Debug)]
pub struct FolderStore {
    root: PathBuf,
    // Blocking work outlives a caller that gives up. These bound what a hung disk can pile up, and
    // are apart so that renewals never queue behind checkpoints.
    transfers: Arc<Semaphore>,
    steps: Arc<Semaphore>,
}

impl FolderStore {
    /// Opens the store at `root`, blocking while it creates the folder if there is none.
    ///
    /// If the folder goes away later, the store is unavailable until it comes back.
    pub fn open(root: impl AsRef<Path>) -> Result<Self, StoreError> {
        let root = root.as_ref();
        let root =
            path::absolute(root).and_then(|root| disk::create_dirs(&root).map(|()| root)).map_err(
                |cause| StoreError::Location { place: format!("{root:?}"), cause: cause.into() },
            )?;
        Ok(Self {
            root,
            transfers: Arc::new(Semaphore::new(8)),
            steps: Arc::new(Semaphore::new(64)),
        })
    }

    async fn run<T: Send + 'static>(
        &self,
        zone: &Zone,
        lane: &Arc<Semaphore>,
        work: impl FnOnce(ZoneDir) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, StoreError> {
        let dir = ZoneDir::new(&self.root, zone);
        let permit = Arc::clone(lane).acquire_owned().await;
        task::spawn_blocking(move || {
            let _permit = permit;
            work(dir)
        })
        .await
        .map_err(|cause| disk::failure(&self.root, cause.into()))?
    }
}

impl Store for FolderStore {
    fn apply<'a>(
        &'a self,
        zone: &'a Zone,
        command: &'a Command,
    ) -> BoxFuture<'a, Result<ZoneState, StoreError>> {
        let lane = match command {
            Command::Write { .. } => &self.transfers,
            _ => &self.steps,
        };
        let command = command.clone();
        Box::pin(self.run(zone, lane, move |dir| dir.apply(&command)))
    }

    fn load<'a>(&'a self, zone: &'a Zone) -> BoxFuture<'a, Result<Option<Checkpoint>, StoreError>> {
        Box::pin(self.run(zone, &self.transfers, |dir| dir.load()))
    }
}
