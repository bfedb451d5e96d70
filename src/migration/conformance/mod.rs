//! One suite of checks that every [`Store`] must pass, yours included.
//!
//! It covers the lease rules, a paused owner, lost and late replies, and each [`Fault`]. It never
//! depends on how fast the store is, and it uses new zones each time, which it does not delete.
//!
//! ```
//! use std::sync::Arc;
//!
//! use arborway::migration::{Store, conformance, store::MemoryStore};
//!
//! # #[tokio::main(flavor = "current_thread", start_paused = true)]
//! # async fn main() -> Result<(), conformance::Failure> {
//! let mut store: Arc<dyn Store> = Arc::new(MemoryStore::new());
//! conformance::run(&mut store).await
//! # }
//! ```

mod faults;
mod leases;
mod probe;

use std::error::Error;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use tokio::time;

use self::probe::{Probe, Verdict};
use super::Store;

/// Only a hang should reach this.
const CASE_LIMIT: Duration = Duration::from_secs(300);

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

/// The first check that a store failed.
#[derive(Debug, thiserror::Error)]
#[error("the store fails \"{case}\": {cause}")]
#[non_exhaustive]
pub struct Failure {
    /// The name of the case.
    pub case: &'static str,
    /// The rule that was broken, or the error that was not expected.
    pub cause: Box<dyn Error + Send + Sync>,
}

/// Runs every case, and stops at the first failure.
pub async fn run(rig: &mut impl Rig) -> Result<(), Failure> {
    case("one holder at a time", leases::one_holder(rig)).await?;
    case("checkpoints come back whole", leases::round_trip(rig)).await?;
    case("zones are apart", leases::zones_apart(rig)).await?;
    case("a hand-over", leases::hand_over(rig)).await?;
    case("an offer that ends", leases::void_offers(rig)).await?;
    case("an acceptance races a withdrawal", leases::contested_offer(rig)).await?;
    case("a paused owner", faults::paused_owner(rig)).await?;
    case("a lost reply", faults::lost_reply(rig)).await?;
    case("a late command", faults::late_command(rig)).await?;
    case("a store that goes away", faults::outage(rig, Fault::Away)).await?;
    case("a full disk", faults::outage(rig, Fault::Full)).await?;
    case("a kill in mid-write", faults::kill(rig)).await
}

async fn case(case: &'static str, body: impl Future<Output = Verdict>) -> Result<(), Failure> {
    let verdict = time::timeout(CASE_LIMIT, body).await;
    verdict
        .unwrap_or_else(|_| Err("it never finished".into()))
        .map_err(|cause| Failure { case, cause })
}
