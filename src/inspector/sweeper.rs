//! The task that ends whatever no page has renewed.

use std::mem;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep;

use super::state::SharedState;
use crate::base::lock;

const SWEEP: Duration = Duration::from_secs(10);

/// Sees to it that the agents of closed pages return to full speed, and lose their breakpoints.
pub(super) fn ensure_sweeper<A: Send + 'static, W: 'static>(shared: &Arc<SharedState<A, W>>) {
    if !mem::replace(&mut *lock(&shared.has_sweeper), true) {
        tokio::spawn(sweep(Arc::clone(shared)));
    }
}

async fn sweep<A: Send + 'static, W: 'static>(shared: Arc<SharedState<A, W>>) {
    loop {
        sleep(SWEEP).await;
        let observers = lock(&shared.watches).expire();
        let has_changed = lock(&shared.wanted).expire();
        if has_changed || !observers.is_empty() {
            let own = Arc::clone(&shared);
            let removed = shared.link.tidy_up(Box::new(move |any_stage| {
                lock(&own.wanted).apply(any_stage);
                for (id, observer) in observers {
                    any_stage.stage_of(id).remove_observer(observer);
                }
            }));
            // The call stays queued for a stage that is not ticking, and one that is gone has no
            // observers.
            let _ = tokio::time::timeout(SWEEP, removed).await;
        }
        if lock(&shared.wanted).is_empty() {
            shared.shelf.clear().await;
        }
        let mut has_sweeper = lock(&shared.has_sweeper);
        let is_watching = !lock(&shared.watches).is_empty();
        *has_sweeper = is_watching || !lock(&shared.wanted).is_empty();
        if !*has_sweeper {
            return;
        }
    }
}
