//! A slow service outside the game, such as a shop's database would be.
//!
//! It stands in for one by sleeping on tokio's clock. Each process has its own.

use std::collections::HashMap;
use std::sync::LazyLock;
use std::time::Duration;

use arborway::IdempotencyKey;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until};

pub(crate) const BREWING: Duration = Duration::from_secs(4);
const MEMORY: Duration = Duration::from_secs(60);

static ORDERS: LazyLock<Mutex<HashMap<IdempotencyKey, Instant>>> = LazyLock::new(Mutex::default);

/// Waits for a potion. An order that it has seen before is the same potion, and is ready no later.
pub(crate) async fn brew(order: IdempotencyKey) {
    let ready = {
        let mut orders = ORDERS.lock().await;
        orders.retain(|_, ready| ready.elapsed() < MEMORY);
        *orders.entry(order).or_insert(Instant::now() + BREWING)
    };
    sleep_until(ready).await;
}
