//! Leaves that do a little on each frame.

use std::sync::Arc;

use serde::de::DeserializeOwned;

use crate::base::codec::Embedded;
use crate::base::time::FrameStamp;
use crate::node::Progress;
use crate::node::kit::*;

/// A leaf that calls `advance` once a frame, until that says it is done.
///
/// Its state `S` begins as `S::default()` and lasts for one run. The state is saved, so after a
/// restore the leaf goes on exactly where it was; wrap what cannot be saved in
/// [`Transient`](crate::Transient). Asked to stop, it ends at once, unless it has an
/// [`on_cancel`](StepLeaf::on_cancel).
///
/// ```
/// # use arborway::{prelude::*, testing::Trial};
/// let walk = step("walk", |x: &mut u32, _, step: Step<u32>| {
///     *x += 1;
///     *step.state += 1;
///     if *step.state == 3 { Progress::Done(Ok(())) } else { Progress::Running }
/// });
/// let mut trial = Trial::new(walk, 10);
/// assert_eq!((trial.finish(), *trial.agent(), trial.frame()), (Ok(()), 13, 2));
/// ```
#[doc(alias = "StatefulAction", alias = "MultiFrameAction", alias = "Process")]
#[doc(alias = "Start", alias = "IsInProgress", alias = "Tick")]
#[doc(alias = "Complete", alias = "UPDATE")]
pub fn step<A, W, S, F>(name: impl Into<Name>, advance: F) -> StepLeaf<A, W, S, F>
where
    S: Default + Serialize + DeserializeOwned + Send + 'static,
    F: Fn(&mut A, &mut W, Step<'_, S>) -> Progress + Clone + Send + Sync + 'static,
{
    let rule = Stepper { advance: Arc::new(advance), start_test: None, cancel: None };
    Node::leaf(name, rule)
}

/// What a [`step`] leaf is given on each frame.
#[derive(Debug)]
#[non_exhaustive]
pub struct Step<'a, S = ()> {
    /// The leaf's state in this run.
    pub state: &'a mut S,
    /// Whether this is the first call of the run, or follows [`Progress::Blocked`].
    pub is_start: bool,
    /// The game time that this call stands for. See [`Cx::dt`](crate::Cx::dt).
    pub dt: Duration,
}

/// The node made by [`step`].
pub type StepLeaf<A, W, S, F> = Node<Stepper<A, W, S, F>>;

impl<A, W, S, F> StepLeaf<A, W, S, F> {
    /// Fails instead of starting unless `test` holds. A reactive node's re-check counts this as a
    /// condition.
    pub fn start_if(mut self, test: impl Fn(&A, &W) -> bool + Send + Sync + 'static) -> Self {
        self.rule.start_test = Some(Arc::new(test));
        self
    }

    /// Once the leaf has started and is asked to stop, calls `cancel` instead: at once, and then on
    /// each frame for as long as it answers [`Progress::Running`].
    #[doc(alias = "CANCEL")]
    pub fn on_cancel(
        mut self,
        cancel: impl Fn(&mut A, &mut W, Step<'_, S>) -> Progress + Send + Sync + 'static,
    ) -> Self {
        self.rule.cancel = Some(Arc::new(cancel));
        self
    }
}

type StartTest<A, W> = dyn Fn(&A, &W) -> bool + Send + Sync;
type Cancel<A, W, S> = dyn Fn(&mut A, &mut W, Step<'_, S>) -> Progress + Send + Sync;

pub struct Stepper<A, W, S, F> {
    advance: Arc<F>,
    start_test: Option<Arc<StartTest<A, W>>>,
    cancel: Option<Arc<Cancel<A, W, S>>>,
}

impl<A, W, S, F> Clone for Stepper<A, W, S, F> {
    fn clone(&self) -> Self {
        Self {
            advance: self.advance.clone(),
            start_test: self.start_test.clone(),
            cancel: self.cancel.clone(),
        }
    }
}

impl<A, W, S, F> Fits<A, W> for Stepper<A, W, S, F> {}

#[derive(Default, Serialize, Deserialize)]
#[serde(bound(serialize = "S: Serialize", deserialize = "S: DeserializeOwned"))]
pub(crate) struct State<S> {
    /// `None` until it has started.
    user: Option<Embedded<S>>,
    #[serde(skip)]
    stepped_in: FrameStamp,
}

impl<S> Unpin for State<S> {}

impl<S: Default> State<S> {
    fn call<A: 'static, W: 'static>(
        &mut self,
        node: NodeId,
        scope: &Scope<'_>,
        advance: impl FnOnce(&mut A, &mut W, Step<'_, S>) -> Progress,
    ) -> Progress {
        self.stepped_in = scope.frame;
        let (is_start, dt) = (self.user.is_none(), scope.dt.into());
        scope.lend(node, |agent, world| {
            let state = &mut self.user.get_or_insert_default().0;
            advance(agent, world, Step { state, is_start, dt })
        })
    }
}

impl<A: 'static, W: 'static, S, F> Rule for Stepper<A, W, S, F>
where
    S: Default + Serialize + DeserializeOwned + Send + 'static,
    F: Fn(&mut A, &mut W, Step<'_, S>) -> Progress + Shared,
{
    type State = WithOwned<State<S>>;

    const SHAPE: Shape = Shape::Leaf;

    fn kind(&self) -> &'static str {
        "step"
    }

    fn bind(&mut self, binder: &mut Binder, _: usize) {
        binder.allow_own_cues();
    }

    #[inline(always)]
    fn poll(&self, _: &mut Self::State, node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        node.poll_leaf(self)
    }

    #[inline(always)]
    fn step(&self, mut node: NodeMut<'_>, turn: Turn<'_>) -> Option<Polled> {
        let (id, scope) = (node.view().id(), turn.scope);
        let state = node.owned(State::<S>::default).get_mut();
        if state.stepped_in != scope.frame {
            if let (None, Some(test)) = (&state.user, &self.start_test)
                && !scope.read(id, |agent, world| test(agent, world))
            {
                return Some(Polled::Ended(Err(Halt::Failed)));
            }
            match state.call(id, scope, &*self.advance) {
                Progress::Running => {}
                Progress::Blocked => state.user = None,
                Progress::Done(outcome) => return Some(Polled::Ended(outcome)),
            }
        }
        Some(Polled::Busy)
    }

    fn stop(&self, _: &mut Self::State, node: &mut Active<'_>, request: Request) -> Poll<Outcome> {
        let (id, scope) = (node.id(), node.turn.scope);
        let state = node.block.owned(State::<S>::default).get_mut();
        let (Some(cancel), Some(_)) = (&self.cancel, &state.user) else {
            return Poll::Ready(Err(Halt::Stopped));
        };
        if request.is_fresh || state.stepped_in != scope.frame {
            match state.call(id, scope, &**cancel) {
                Progress::Running => {}
                Progress::Blocked => return Poll::Ready(Err(Halt::Stopped)),
                Progress::Done(outcome) => return Poll::Ready(outcome),
            }
        }
        scope.wake_next_frame();
        Poll::Pending
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        match &self.start_test {
            Some(test) if !node.scope.read(node.id(), |agent, world| test(agent, world)) => {
                Poll::Ready(Err(Halt::Failed))
            }
            _ => Poll::Pending,
        }
    }
}
