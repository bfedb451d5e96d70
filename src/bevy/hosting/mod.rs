//! An app as the host or a standby of a zone.

mod exit;
mod job;
mod peer;
mod plugin;
mod status;
mod store;

pub use self::peer::LocalPeer;
pub use self::plugin::HostPlugin;
pub use self::status::{Hosting, ZoneGained, ZoneLost, is_host};
