//! The side of a lease that plays the zone, and the side that waits for it.

pub(crate) mod departure;
mod error;
mod hand_over;
mod health;
mod holder;
mod lease;
mod link;
mod receipt;
mod records;
mod renewal;
mod standby;
mod store_use;
mod tasks;
mod tenure;
mod timing;
mod writer;

pub use self::error::{HostError, Loss};
pub use self::health::{Health, TrialRestore};
pub use self::holder::Host;
pub(super) use self::link::{OutageLog, ZoneLink};
pub use self::receipt::Receipt;
pub(super) use self::records::{Record, own_zone};
pub use self::standby::Standby;
pub(super) use self::tasks::Tasks;
pub use self::tenure::Tenure;
pub use self::timing::Timing;
