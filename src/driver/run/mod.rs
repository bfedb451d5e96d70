//! One agent as a future.

mod frame_clock;
mod future;

pub use self::future::Run;
