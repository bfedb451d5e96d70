//! The store itself, which gives each call to a connection.

use std::fmt;
use std::sync::Arc;

use futures::future::BoxFuture;

use super::failure::Failure;
use super::pool::Pool;
use super::url;
use crate::migration::store::{Command, Store, StoreError, ZoneState};
use crate::migration::{Checkpoint, Zone};

/// A [`Store`] in a PostgreSQL database, for games that may lose nothing. `docs/postgres.md` is its
/// manual.
///
/// What it confirms has been committed: to disk, and to any synchronous replica. It makes its tables
/// when it first connects, and leases lapse on the server's clock. All zones share at most ten
/// connections. No call waits more than a minute, whatever the host's [`Timing`](crate::migration::Timing).
pub struct PostgresStore {
    place: String,
    // Apart, so that renewals never queue behind checkpoints.
    leases: Arc<Pool>,
    transfers: Arc<Pool>,
}

impl PostgresStore {
    /// Checks a URL such as `postgres://game:password@db1,db2/realm?sslmode=verify-full`, without
    /// connecting. Of several servers, it uses whichever is the primary.
    ///
    /// `sslmode`, `sslrootcert`, `sslcert` and `sslkey` mean what they do to libpq. Their files are
    /// read now.
    pub fn open(url: &str) -> Result<Self, StoreError> {
        let refusal = |cause| StoreError::Location { place: "the given URL".into(), cause };
        let settings = Arc::new(url::settings(url).map_err(refusal)?);
        let (leases, transfers) = (Pool::new(&settings, 6), Pool::new(&settings, 4));
        Ok(Self { place: settings.place.clone(), leases, transfers })
    }

    fn explain(&self, zone: &Zone, failure: Failure) -> StoreError {
        failure.at(format!("zone {zone} in {}", self.place))
    }
}

impl Store for PostgresStore {
    fn apply<'a>(
        &'a self,
        zone: &'a Zone,
        command: &'a Command,
    ) -> BoxFuture<'a, Result<ZoneState, StoreError>> {
        let pool = match command {
            Command::Write { .. } => &self.transfers,
            _ => &self.leases,
        };
        let request = Arc::new((zone.escaped(), command.clone()));
        let state = pool.call(move |connection| {
            let request = Arc::clone(&request);
            Box::pin(async move { connection.apply(&request.0, &request.1).await })
        });
        Box::pin(async move { state.await.map_err(|failure| self.explain(zone, failure)) })
    }

    fn load<'a>(&'a self, zone: &'a Zone) -> BoxFuture<'a, Result<Option<Checkpoint>, StoreError>> {
        let name = zone.escaped();
        let bytes = self.transfers.call(move |connection| {
            let name = name.clone();
            Box::pin(async move { connection.load(&name).await })
        });
        let last = async { Ok(bytes.await?.map(Checkpoint::from_bytes).transpose()?) };
        Box::pin(async move { last.await.map_err(|failure| self.explain(zone, failure)) })
    }
}

// Not derived, to keep the password out of logs.
impl fmt::Debug for PostgresStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PostgresStore").field("place", &self.place).finish_non_exhaustive()
    }
}
