//! What the suite needs from whoever runs it.

use std::io;
use std::sync::Arc;

use crate::migration::Store;

/// A store under test, and the means to break what it stands on.
///
/// A bare `Arc<dyn Store>` is a rig that can break nothing.
pub trait Rig {
    /// A client of the store, as another process would have. All of them see the same zones.
    fn connect(&self) -> Arc<dyn Store>;

    /// Starts `fault`, and says whether it could.
    ///
    /// If not, the suite imitates the fault between itself and the store. That checks less: only
    /// that the store copes with the commands that go missing or are cut off.
    fn inject(&mut self, fault: Fault) -> impl Future<Output = io::Result<bool>> {
        let _ = fault;
        async { Ok(false) }
    }

    /// Ends a fault that [`inject`](Self::inject) started.
    fn heal(&mut self, fault: Fault) -> impl Future<Output = io::Result<()>> {
        let _ = fault;
        async { Ok(()) }
    }
}

impl Rig for Arc<dyn Store> {
    fn connect(&self) -> Arc<dyn Store> {
        Arc::clone(self)
    }
}

/// Something that befalls a store. What it had confirmed must be there afterwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// The store cannot be reached, and calls fail rather than hang.
    Away,
    /// There is no room for a checkpoint of 256 KiB.
    Full,
    /// Whatever does the writing dies without warning. It is injected during a write.
    Kill,
}
