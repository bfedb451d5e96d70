//! Work that is repeated beside a child.

use crate::engine::pace::{Pace, Ticker};
use crate::node::kit::*;

const CHILD: usize = 0;
const SERVICE: usize = 1;

/// The node made by [`Decorate::service`].
pub type Service<C, S> = Node<Serving, (C, S)>;

impl<C, S> Service<C, S> {
    /// Starts the service once in each `interval`, and on [demand](crate::Cx::recheck), instead of
    /// on every frame.
    pub fn every(mut self, interval: Duration) -> Self {
        self.rule.0 = Pace::Every(interval.into());
        self
    }
}

#[derive(Clone)]
pub struct Serving(pub(crate) Pace);

fits_any!(Serving);

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct State {
    ticker: Ticker,
    /// Set when one of the two has ended the node, while the other winds down.
    verdict: Option<Outcome>,
}

impl Serving {
    /// Gives the node's outcome once the child has ended or the service has had an error.
    fn serve(&self, ticker: &mut Ticker, node: &mut Active<'_, impl Slots>) -> Poll<Outcome> {
        let is_due = node.is_running(SERVICE) || self.0.take_look(ticker, node.turn);
        if is_due && let Poll::Ready(outcome) = node.poll(SERVICE) {
            if outcome == Err(Halt::Error) {
                return Poll::Ready(outcome);
            }
            ticker.spend_frame(node.turn);
        }
        if node.is_running(SERVICE) && !node.is_running(CHILD) {
            return Poll::Pending;
        }
        let polled = node.poll(CHILD);
        if polled.is_pending() && !node.is_running(SERVICE) {
            self.0.sleep(ticker, node.turn);
        }
        polled
    }
}

impl Rule for Serving {
    type Shape = shape::ConcurrentDecorator;
    type State = State;

    fn kind(&self) -> &'static str {
        "service"
    }

    fn poll(&self, mut state: Pin<&mut State>, node: &mut Active<'_, impl Slots>) -> Poll<Outcome> {
        let verdict = match state.verdict {
            Some(verdict) => verdict,
            None => ready!(self.serve(&mut state.ticker, node)),
        };
        state.verdict = Some(verdict);
        let cause = if verdict == Err(Halt::Error) { StopCause::Error } else { StopCause::Parent };
        node.ask(cause, Nanos::ENDLESS).map(|()| verdict)
    }

    fn probe(&self, node: Probe<'_, impl List>) -> Poll<Outcome> {
        node.child(CHILD)
    }
}
