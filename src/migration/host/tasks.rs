//! Work that goes on beside a host for as long as its lease does.

use std::sync::Arc;

use tokio::runtime::Handle;

use super::lease::Lease;
use super::link::ZoneLink;

/// Spawns on the runtime that made a host, from any thread.
#[derive(Clone, Debug)]
pub(in crate::migration) struct Tasks {
    pub(super) runtime: Handle,
    pub(super) lease: Arc<Lease>,
}

impl Tasks {
    pub(in crate::migration) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.runtime.spawn(self.lease.ended.clone().run_until_cancelled_owned(task));
    }

    pub(in crate::migration) fn link(&self) -> &ZoneLink {
        &self.lease.link
    }
}
