//! Nodes that pick one child by a closure, and may pick again while it runs.

use serde::de::DeserializeOwned;

use crate::engine::state::tables::Finding;
use crate::node::kit::*;
use crate::node::tuning::{HasInterval, StopsChildren};

/// Runs the child whose index `pick` gives, and ends as that child does. An index past the last
/// child fails.
///
/// It picks again on every frame. If the pick has changed, the running child is asked to stop, and
/// once it has ended the node picks afresh. Asked to stop, it picks no more and passes the request
/// on. It remembers nothing between runs.
///
/// ```
/// # use arborway::{prelude::*, testing::{Trial, stand_in}};
/// #[derive(Clone, Copy)]
/// enum Mood { Calm, Angry }
///
/// let moods = switch(|mood: &Mood, _| *mood as usize, ["graze", "charge"].map(|name| stand_in(name).never_ends()));
/// let mut trial = Trial::new(moods, Mood::Calm);
/// trial.ticks(3).assert_running(["graze"]);
/// *trial.agent_mut() = Mood::Angry;
/// trial.tick().assert_running(["charge"]);
/// ```
#[doc(alias = "WhileDoElse", alias = "match", alias = "Dynamic")]
pub fn switch<A, W, F, C>(pick: F, children: C) -> Switch<A, W, F, C>
where
    F: Fn(&A, &W) -> usize + Clone + Send + Sync + 'static,
    C: Children,
{
    Node::new(Choosing::new(ByIndex(pick, PhantomData), Pace::EVERY_FRAME), children)
}

/// The node made by [`switch`].
pub type Switch<A, W, F, C> = Node<Choosing<ByIndex<A, W, F>>, C>;

impl<P, C> Node<Choosing<P>, C> {
    /// Picks again once in each `interval`, and on demand. Zero is every frame.
    pub fn every(mut self, interval: Duration) -> Self {
        self.rule.set_interval(interval.into());
        self
    }

    /// Picks again only after [`Cx::recheck`](crate::Cx::recheck) or
    /// [`Stage::recheck`](crate::Stage::recheck).
    pub fn on_demand(mut self) -> Self {
        self.rule.pace = Pace::ON_DEMAND;
        self
    }

    /// Shortens the grace period of the child that it leaves.
    pub fn stop_within(mut self, grace: Duration) -> Self {
        self.rule.set_within(grace.into());
        self
    }
}

pub(crate) trait Picker: Shared {
    type State: Default + Serialize + DeserializeOwned + Send + Unpin + 'static;

    const KIND: &'static str;

    fn bind(&self, _binder: &mut Binder, _children: usize) {}

    /// The child to run, given the one that is running. The `Err` is how the node ends instead.
    fn pick(
        &self,
        state: &Self::State,
        node: NodeId,
        scope: &Scope<'_>,
        running: Option<usize>,
    ) -> Result<usize, Halt>;

    /// Whether to pick again after a child has ended this way.
    fn tries_again(&self, _state: &mut Self::State, _child: usize, _outcome: Outcome) -> bool {
        false
    }
}

pub struct ByIndex<A, W, F>(F, Types<A, W>);

impl<A, W, F: Clone> Clone for ByIndex<A, W, F> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), self.1)
    }
}

impl<A, W, F> Fits<A, W> for ByIndex<A, W, F> {}

impl<A: 'static, W: 'static, F: Fn(&A, &W) -> usize + Shared> Picker for ByIndex<A, W, F> {
    type State = ();

    const KIND: &'static str = "switch";

    fn pick(
        &self,
        (): &(),
        node: NodeId,
        scope: &Scope<'_>,
        _: Option<usize>,
    ) -> Result<usize, Halt> {
        Ok(scope.read(node, |agent, world| self.0(agent, world)))
    }
}

#[derive(Clone)]
pub struct Choosing<P> {
    pub(super) picker: P,
    pace: Pace,
    within: Setting<Nanos>,
}

impl<P> Choosing<P> {
    pub(crate) fn new(picker: P, pace: Pace) -> Self {
        let within = Setting::ENDLESS;
        Self { picker, pace, within }
    }
}

impl<A, W, P: Fits<A, W>> Fits<A, W> for Choosing<P> {}

impl<P> HasInterval for Choosing<P> {
    fn set_interval(&mut self, interval: Setting<Nanos>) {
        self.pace = Pace::every(interval);
    }
}

impl<P> StopsChildren for Choosing<P> {
    fn set_within(&mut self, grace: Setting<Nanos>) {
        self.within = grace;
    }
}

impl<P: Picker> Choosing<P> {
    fn pick_afresh(
        &self,
        state: &P::State,
        node: NodeId,
        scope: &Scope<'_>,
        len: usize,
    ) -> Result<usize, Halt> {
        let index = self.picker.pick(state, node, scope, None)?;
        if index < len { Ok(index) } else { Err(Halt::Failed) }
    }

    /// Whether it would no longer pick the child that is running.
    fn objects(&self, node: &mut Active<'_>) -> bool {
        let (running, blank) = (node.running(), P::State::default());
        let state = node.block.view().owned().unwrap_or(&blank);
        self.picker.pick(state, node.id(), node, running).ok() != running
    }

    /// The child to poll: the running one, unless it has been stopped for another.
    fn choose(&self, look: &mut LastLook, mut node: Active<'_>) -> Poll<Result<usize, Halt>> {
        let objection =
            |node: &mut Active<'_>| self.objects(node).then_some(StopCause::Reconsidered);
        if let Some(running) = node.running() {
            match ready!(self.pace.recheck(look, &mut node, &self.within, objection)) {
                None => return Poll::Ready(Ok(running)),
                Some(StopCause::Error) => return Poll::Ready(Err(Halt::Error)),
                Some(_) => {}
            }
        }
        self.pace.note_look(look, node.turn);
        let picked = |found| if let Finding::Picked(index) = found { Some(index) } else { None };
        if let Some(index) =
            node.take_finding(node.id(), picked).filter(|&it| (it as usize) < node.len())
        {
            return Poll::Ready(Ok(index as usize));
        }
        let blank = P::State::default();
        let state = node.block.view().owned().unwrap_or(&blank);
        Poll::Ready(self.pick_afresh(state, node.id(), &node, node.len()))
    }
}

impl<P: Picker> Rule for Choosing<P> {
    type State = WithOwned<P::State, LastLook>;

    const SHAPE: Shape = Shape::Composite;

    fn kind(&self) -> &'static str {
        P::KIND
    }

    fn bind(&mut self, binder: &mut Binder, children: usize) {
        self.picker.bind(binder, children);
        binder.bind_pace(&mut self.pace);
    }

    fn poll(&self, state: &mut Self::State, node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        loop {
            let index = ready!(self.choose(&mut state.0, node.untyped()))?;
            let Poll::Ready(outcome) = node.poll(index) else {
                self.pace.sleep(state.0, node.level(), node.turn);
                return Poll::Pending;
            };
            if !node.with_owned(|tried, _| self.picker.tries_again(tried, index, outcome)) {
                return Poll::Ready(outcome);
            }
        }
    }

    fn poll_directly(&self, state: &mut Self::State, node: &mut Active<'_>) -> ControlFlow<()> {
        self.pace.recheck_directly(&mut state.0, node, |node| self.objects(node))
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        let mut state = P::State::default();
        loop {
            let pick = || self.pick_afresh(&state, node.id(), node.scope, node.len());
            let index = node.scope.quietly(pick)?;
            node.note(Finding::Picked(index as u32));
            let outcome = ready!(node.child(index));
            if !self.picker.tries_again(&mut state, index, outcome) {
                return Poll::Ready(outcome);
            }
        }
    }
}
