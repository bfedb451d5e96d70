//! Starts arenas, a browser and Redis. Each is on a free loopback port, and dies with its handle.

mod arena;
mod browser;
mod client;
#[path = "../../redis/server.rs"]
mod redis;

use std::env;
use std::time::Duration;

use tokio::time::{sleep, timeout};

pub(crate) use self::arena::{Arena, Build, Status, command};
pub(crate) use self::browser::{Browser, Page};
pub(crate) use self::client::Client;
pub(crate) use self::redis::Server as Redis;

/// Only a hang should reach this, however busy the machine.
pub(crate) const PATIENCE: Duration = Duration::from_secs(90);

/// Tries `look` until it finds something.
pub(crate) async fn eventually<T>(what: &str, mut look: impl AsyncFnMut() -> Option<T>) -> T {
    let search = async {
        loop {
            if let Some(found) = look().await {
                return found;
            }
            sleep(Duration::from_millis(4)).await;
        }
    };
    timeout(PATIENCE, search).await.unwrap_or_else(|_| panic!("gave up waiting for {what}"))
}

/// A number from the environment.
pub(crate) fn setting(name: &str, default: u32) -> u32 {
    env::var(name).map_or(default, |value| value.parse().expect(name))
}
