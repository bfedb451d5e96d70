//! `camp`: a tree as games write them, with arithmetic for its senses.
//!
//! A raider does the first of these that applies, and leaves it for a higher one:
//!
//! 1. When hurt, it flees and then rests.
//! 2. While it sees an enemy, it chases, winds up, strikes a blow and recovers, again and again.
//! 3. When its squad's alarm is raised, it goes to help. None is, but all must listen.
//! 4. It patrols and then stands watch.
//!
//! It glances at the first two every few frames. All runners are checked against [`Machines`].

mod machines;
mod raider;
mod sharded;
mod tasks;
mod tree;

pub use self::machines::Machines;
pub use self::raider::Raider;
pub use self::sharded::Sharded;
pub use self::tasks::Tasks;
pub use self::tree::Camp;

/// Raiders who share an alarm.
pub const SQUAD: u32 = 8;

/// Frames from one glance to the next.
pub const GLANCE: u32 = 8;
/// Frames of rest after fleeing.
pub const REST: u32 = 256;
/// Steps in a chase.
pub const CHASE: u32 = 24;
/// Frames before a blow.
pub const WIND_UP: u32 = 32;
/// Frames after a blow.
pub const RECOVERY: u32 = 24;
/// Frames of standing watch after a patrol.
pub const WATCH: u32 = 128;
