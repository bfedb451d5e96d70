//! Seeing what agents do: observers, figures, a census and a watchdog.
//!
//! | To | See |
//! |---|---|
//! | get [events](crate::Event), or pause an agent at one | [`Observer`] |
//! | log one agent | [`Stage::set_traced`](crate::Stage::set_traced) |
//! | feed a metrics system | [`Figures`] |
//! | name a leaf that holds the thread | [`Watchdog`] |
//! | read one agent's timers | [`Activity`] |
//! | count the agents in each node | [`Census`] |

pub use crate::driver::stage::{Activity, Census, Figures};
pub use crate::engine::observe::observers::{Observer, ObserverId};
pub use crate::engine::observe::watchdog::{SlowLeaf, Watchdog};
