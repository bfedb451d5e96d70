//! The task that ends the watches which no page has renewed.

use std::mem;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep;

use super::state::SharedState;
use crate::base::lock;

const SWEEP: Duration = Duration::from_secs(10);

/// Sees to it that the agents of closed pages return to full speed, and lose their breakpoints.
pub(super) fn ensure_sweeper<A: Send + 'static, W: 'static>(shared: &Arc<SharedState<A, W>>) {
    if !mem::replace(&mut lock(&shared.watches).has_sweeper, true) {
        tokio::spawn(sweep(Arc::clone(shared)));
    }
}

async fn sweep<A: Send + 'static, W: 'static>(shared: Arc<SharedState<A, W>>) {
    loop {
        sleep(SWEEP).await;
        let (observers, is_needed) = lock(&shared.watches).expire();
        if !observers.is_empty() {
            let removed = shared.link.tidy_up(Box::new(|any_stage| {
                for (id, observer) in observers {
                    any_stage.stage_of(id).remove_observer(observer);
                }
            }));
            // The call stays queued for a stage that is not ticking, and one that is gone has no
            // observers.
            let _ = tokio::time::timeout(SWEEP, removed).await;
        }
        if !is_needed {
            return;
        }
    }
}
