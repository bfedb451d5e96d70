//! One agent as a future.

mod alone;
mod frame_clock;
mod future;
mod options;
mod parts;
mod start;

pub use self::future::{BorrowedRun, Run};
