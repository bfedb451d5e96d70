//! A wait whose wake-up reaches an agent that is resting between the turns of its interval.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use pin_project::pin_project;

use super::in_tree;
use crate::base::wakers::Subscriber;

/// Wakes its agent directly, as well as the waker that it is polled under.
///
/// A wide parallel or a `FuturesUnordered` passes on only the first wake-up after each of its polls,
/// and a resting agent may have spent that one on a key or a channel without polling anything.
#[pin_project]
pub(crate) struct Urgent<F>(#[pin] pub(crate) F);

impl<F: Future> Future for Urgent<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<F::Output> {
        let both = with_the_agents(task.waker());
        self.project().0.poll(&mut Context::from_waker(both.as_ref().unwrap_or(task.waker())))
    }
}

/// A waker for both `inner` and the agent, unless `inner` will do.
fn with_the_agents(inner: &Waker) -> Option<Waker> {
    let agent = in_tree(|scope| match scope.agent().subscriber {
        Subscriber::Slot(slot) if !slot.will_wake(inner) => Some(Waker::clone(slot)),
        // A run never rests.
        _ => None,
    })?;
    Some(Arc::new(Both([inner.clone(), agent])).into())
}

struct Both([Waker; 2]);

impl Wake for Both {
    fn wake(self: Arc<Self>) {
        self.0.iter().for_each(Waker::wake_by_ref);
    }
}
