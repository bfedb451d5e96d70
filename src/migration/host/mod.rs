//! The side of a lease that plays the zone, and the side that waits for it.

mod error;
mod hand_over;
mod health;
mod holder;
mod lease;
mod link;
mod receipt;
mod renewal;
mod standby;
mod store_use;
mod tenure;
mod timing;
mod writer;

pub use self::error::{HostError, Loss};
pub use self::health::{Health, TrialRestore};
pub use self::holder::Host;
pub use self::receipt::Receipt;
pub use self::standby::Standby;
pub use self::tenure::Tenure;
pub use self::timing::Timing;
