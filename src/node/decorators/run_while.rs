//! A child that runs under a check with data of its own.

use serde::de::DeserializeOwned;

use crate::base::codec::Embedded;
use crate::base::time::FrameStamp;
use crate::node::Progress;
use crate::node::kit::*;

pub struct RunWhile<A, W, I, C> {
    init: I,
    check: C,
    types: Types<A, W>,
}

impl<A, W, I, C> RunWhile<A, W, I, C> {
    pub(crate) fn new(init: I, check: C) -> Self {
        let types = PhantomData;
        Self { init, check, types }
    }
}

impl<A, W, I: Clone, C: Clone> Clone for RunWhile<A, W, I, C> {
    fn clone(&self) -> Self {
        Self::new(self.init.clone(), self.check.clone())
    }
}

impl<A, W, I, C> Fits<A, W> for RunWhile<A, W, I, C> {}

#[derive(Serialize, Deserialize)]
#[serde(bound(serialize = "S: Serialize", deserialize = "S: DeserializeOwned"))]
pub(crate) struct State<S> {
    data: Option<Embedded<S>>,
    verdict: Option<Outcome>,
    #[serde(skip)]
    checked_in: FrameStamp,
}

impl<S> Unpin for State<S> {}

impl<S> Default for State<S> {
    fn default() -> Self {
        Self { data: None, verdict: None, checked_in: FrameStamp::default() }
    }
}

impl<A: 'static, W: 'static, S, I, C> Rule for RunWhile<A, W, I, C>
where
    S: Serialize + DeserializeOwned + Send + 'static,
    I: Fn(&A, &W) -> S + Shared,
    C: Fn(&A, &W, &mut S) -> Progress + Shared,
{
    type Shape = shape::Decorator;
    type State = State<S>;

    fn kind(&self) -> &'static str {
        "run_while"
    }

    fn poll(&self, state: Pin<&mut State<S>>, node: &mut Active<'_, impl Slots>) -> Poll<Outcome> {
        let state = state.get_mut();
        if state.verdict.is_none() && state.checked_in != node.frame {
            state.checked_in = node.frame;
            let progress = node.lend(|agent, world| {
                let data = state.data.get_or_insert_with(|| Embedded((self.init)(agent, world)));
                (self.check)(agent, world, &mut data.0)
            });
            if let Progress::Done(outcome) = progress {
                state.verdict = Some(outcome);
            }
        }
        if let Some(verdict) = state.verdict {
            return node.ask(StopCause::Guard, Nanos::ENDLESS).map(|()| verdict);
        }
        let polled = node.poll(0);
        if polled.is_pending() {
            node.wake_next_frame();
        }
        polled
    }

    fn probe(&self, node: Probe<'_, impl List>) -> Poll<Outcome> {
        match node.lend(|agent, world| (self.check)(agent, world, &mut (self.init)(agent, world))) {
            Progress::Done(outcome) => Poll::Ready(node.conclude(outcome)),
            Progress::Running | Progress::Blocked => node.child(0),
        }
    }
}
