//! Tokens that stop an agent or a whole stage.

use std::pin::Pin;
use std::task::{Context, Poll, Waker, ready};

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use pin_project::pin_project;
use tokio_util::sync::{CancellationToken, WaitForCancellationFutureOwned};

use crate::model::stop::Stop;

/// Up to this many are each polled whenever one may have fired.
const FEW: usize = 8;

#[derive(Default)]
pub(super) struct Tokens {
    few: Vec<Pin<Box<Token>>>,
    rest: Option<Box<FuturesUnordered<Token>>>,
}

#[pin_project]
struct Token(Stop, #[pin] WaitForCancellationFutureOwned);

impl Future for Token {
    type Output = Stop;

    fn poll(self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Stop> {
        let this = self.project();
        ready!(this.1.poll(task));
        Poll::Ready(*this.0)
    }
}

impl Tokens {
    pub(super) fn add(&mut self, stop: Stop, token: CancellationToken) {
        let token = Token(stop, token.cancelled_owned());
        if self.few.len() < FEW {
            self.few.reserve_exact(1);
            self.few.push(Box::pin(token));
        } else {
            self.rest.get_or_insert_default().push(token);
        }
    }

    /// The strongest stop whose token has been cancelled since the last call.
    pub(super) fn poll(&mut self, waker: &Waker) -> Option<Stop> {
        let (mut task, mut strongest) = (Context::from_waker(waker), None);
        let mut note = |stop: Stop| strongest = Some(stop.stronger(strongest));
        self.few.retain_mut(|token| token.as_mut().poll(&mut task).map(&mut note).is_pending());
        while let Some(rest) = &mut self.rest
            && let Poll::Ready(Some(stop)) = rest.poll_next_unpin(&mut task)
        {
            note(stop);
        }
        strongest
    }
}
