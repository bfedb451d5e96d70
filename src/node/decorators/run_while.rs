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

impl<A: 'static, W: 'static, S, I, C> RunWhile<A, W, I, C>
where
    S: 'static,
    I: Fn(&A, &W) -> S,
    C: Fn(&A, &W, &mut S) -> Progress,
{
    /// Runs the check, unless it has had this frame's turn. Gives its verdict, once it has one.
    fn verdict(&self, node: &mut Active<'_>) -> Option<Outcome> {
        let (id, scope) = (node.id(), node.turn.scope);
        let state = node.block.owned(State::<S>::default).get_mut();
        if state.verdict.is_none() && state.checked_in != scope.frame {
            state.checked_in = scope.frame;
            let progress = scope.read(id, |agent, world| {
                let data = state.data.get_or_insert_with(|| Embedded((self.init)(agent, world)));
                (self.check)(agent, world, &mut data.0)
            });
            if let Progress::Done(outcome) = progress {
                state.verdict = Some(outcome);
            }
        }
        state.verdict
    }
}

impl<A: 'static, W: 'static, S, I, C> Rule for RunWhile<A, W, I, C>
where
    S: Serialize + DeserializeOwned + Send + 'static,
    I: Fn(&A, &W) -> S + Shared,
    C: Fn(&A, &W, &mut S) -> Progress + Shared,
{
    type State = WithOwned<State<S>>;

    const SHAPE: Shape = Shape::Decorator;

    fn kind(&self) -> &'static str {
        "run_while"
    }

    fn poll(&self, _: &mut Self::State, node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        node.plan.take_repeat(node.id());
        if let Some(verdict) = self.verdict(&mut node.untyped()) {
            return node.ask(StopCause::Guard, Nanos::ENDLESS).map(|()| verdict);
        }
        let polled = node.poll(0);
        if polled.is_pending() {
            node.plan.poll_every_frame(node.level());
        }
        polled
    }

    fn poll_directly(&self, _: &mut Self::State, node: &mut Active<'_>) -> ControlFlow<()> {
        let is_over = self.verdict(node).is_some();
        node.go_on_directly(node.id(), Polled::Busy, is_over)
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        let check =
            |agent: &A, world: &W| (self.check)(agent, world, &mut (self.init)(agent, world));
        match node.scope.read(node.id(), check) {
            Progress::Done(outcome) => Poll::Ready(node.conclude(outcome)),
            Progress::Running | Progress::Blocked => node.child(0),
        }
    }
}
