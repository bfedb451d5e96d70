//! The list of cases, and running them.

use std::error::Error;
use std::time::Duration;

use tokio::time;

use super::client::CaseResult;
use super::{Fault, Rig, faults, leases};

/// Only a hang should reach this.
const CASE_LIMIT: Duration = Duration::from_secs(300);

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

async fn case(case: &'static str, body: impl Future<Output = CaseResult>) -> Result<(), Failure> {
    let result = time::timeout(CASE_LIMIT, body).await;
    result
        .unwrap_or_else(|_| Err("it never finished".into()))
        .map_err(|cause| Failure { case, cause })
}
