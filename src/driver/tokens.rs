//! Tokens that stop an agent or a whole stage.

use std::mem;
use std::pin::Pin;
use std::task::{Context, Poll, Waker, ready};

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use pin_project::pin_project;
use tokio_util::sync::{CancellationToken, WaitForCancellationFutureOwned};

use crate::model::stop::Stop;

/// Up to this many are each polled whenever one may have fired.
const FEW: usize = 8;

/// A chain, so that one token is one allocation.
#[derive(Default)]
pub(super) struct Tokens(Option<Pin<Box<Link>>>);

#[pin_project(project = LinkMut)]
enum Link {
    One(#[pin] Token, Tokens),
    Rest(FuturesUnordered<Token>),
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
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub(super) fn add(&mut self, stop: Stop, token: CancellationToken) {
        self.add_within(FEW, Token(stop, token.cancelled_owned()));
    }

    fn add_within(&mut self, links: usize, token: Token) {
        match self.0.as_mut().map(|link| link.as_mut().project()) {
            Some(LinkMut::One(_, next)) => next.add_within(links - 1, token),
            Some(LinkMut::Rest(rest)) => rest.push(token),
            None if links == 0 => {
                self.0 = Some(Box::pin(Link::Rest([token].into_iter().collect())))
            }
            None => self.0 = Some(Box::pin(Link::One(token, Self::default()))),
        }
    }

    /// The strongest stop whose token has been cancelled since the last call.
    pub(super) fn poll(&mut self, waker: &Waker) -> Option<Stop> {
        let task = &mut Context::from_waker(waker);
        match self.0.as_mut()?.as_mut().project() {
            LinkMut::One(token, next) => {
                let later = next.poll(waker);
                let Poll::Ready(stop) = token.poll(task) else { return later };
                *self = mem::take(next);
                Some(stop.stronger(later))
            }
            LinkMut::Rest(rest) => {
                let mut strongest = None;
                while let Poll::Ready(Some(stop)) = rest.poll_next_unpin(task) {
                    strongest = Some(stop.stronger(strongest));
                }
                strongest
            }
        }
    }
}
