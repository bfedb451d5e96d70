//! A slow service outside the game, such as a shop's database would be.
//!
//! It stands in for one by sleeping on tokio's clock. A real one would be shared by all hosts, and
//! would know when each order came. Here each host has its own, so an order says how old it is.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use arborway::IdempotencyKey;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until};

pub(crate) const BREWING: Duration = Duration::from_secs(4);
const MEMORY: Duration = Duration::from_secs(60);

/// When each recent order is ready. Clones are the same brewery.
#[derive(Clone, Default)]
pub(crate) struct Brewery(Arc<Mutex<HashMap<IdempotencyKey, Instant>>>);

impl Brewery {
    /// Waits for a potion. An order that it has seen before is the same potion, and is ready no later.
    pub(crate) async fn brew(&self, order: IdempotencyKey, age: Duration) {
        let ready = {
            let mut orders = self.0.lock().await;
            orders.retain(|_, ready| ready.elapsed() < MEMORY);
            *orders.entry(order).or_insert(Instant::now() + BREWING.saturating_sub(age))
        };
        sleep_until(ready).await;
    }
}
