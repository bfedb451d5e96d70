//! Sequences and selectors that keep looking at their earlier children.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::serial::{Form, Serial};
use crate::engine::walk::entry::Findings;
use crate::node::kit::*;
use crate::node::tuning::{HasInterval, StopsChildren};

/// A [`selector`](crate::node::selector) that, on every frame, re-checks the children before the
/// running one.
///
/// A re-check is a probe: it evaluates conditions and the start tests of `step` leaves, and changes
/// no node's state. If an earlier child would succeed or would do anything else, the running one is
/// asked to stop. Re-checks rest until it has ended, and then the node chooses afresh. An unchanged
/// choice restarts nothing. Asked to stop, it re-checks no more and passes the request on. It
/// remembers nothing between runs.
///
/// An action in an earlier branch with no condition before it pre-empts on every frame, which logs
/// a warning. For a test that is async, or one that should sleep until a key changes, use a
/// [`guard`](crate::node::guard) that [stops lower priorities](crate::node::Stops).
///
/// ```
/// # use arborway::{prelude::*, testing::{Trial, stand_in}};
/// let sentry = reactive_selector((
///     sequence((condition("threat", |threat: &bool, _| *threat), stand_in("flee").never_ends())),
///     stand_in("patrol").never_ends().cleanup(2),
/// ));
/// let mut trial = Trial::new(sentry, false);
/// trial.ticks(5).assert_running(["patrol"]);
/// *trial.agent_mut() = true;
/// trial.ticks(2).assert_running(["patrol"]).tick().assert_running(["flee"]);
/// ```
#[doc(alias = "ReactiveFallback", alias = "MemorylessSelector")]
pub fn reactive_selector<C: Children>(children: C) -> Reactive<C, true> {
    Node::new(Serial::new(Rechecking::new(Tests::Conditions)), children)
}

/// A [`sequence`](crate::node::sequence) that, on every frame, re-checks the children before the
/// running one.
///
/// It is the mirror of [`reactive_selector`], except that its re-checks also run every
/// [`effect`](crate::node::effect) that they reach.
///
/// ```
/// # use arborway::{prelude::*, testing::{Trial, stand_in}};
/// let fetch = reactive_sequence((condition("wanted", |wanted: &bool, _| *wanted), stand_in("go").never_ends()));
/// let mut trial = Trial::new(fetch, true);
/// trial.ticks(5).assert_ran(["wanted", "go"]);
/// *trial.agent_mut() = false;
/// assert_eq!(trial.tick().outcome(), Some(Err(Halt::Failed)));
/// ```
#[doc(alias = "MemorylessSequence")]
pub fn reactive_sequence<C: Children>(children: C) -> Reactive<C, false> {
    Node::new(Serial::new(Rechecking::new(Tests::InstantLeaves)), children)
}

/// The node made by [`reactive_selector`] and [`reactive_sequence`].
pub type Reactive<C, const SELECTS: bool> = Node<Serial<Rechecking, SELECTS>, C>;

impl<C, const SELECTS: bool> Reactive<C, SELECTS> {
    /// Re-checks only once in each `interval`, and on demand. The running child keeps its own pace.
    pub fn every(mut self, interval: Duration) -> Self {
        self.rule.set_interval(interval.into());
        self
    }

    /// Re-checks only after [`Cx::recheck`](crate::Cx::recheck) or
    /// [`Stage::recheck`](crate::Stage::recheck).
    pub fn on_demand(mut self) -> Self {
        self.rule.form.pace = Pace::ON_DEMAND;
        self
    }

    /// Shortens the grace period of the branch that it pre-empts.
    pub fn stop_within(mut self, grace: Duration) -> Self {
        self.rule.set_within(grace.into());
        self
    }
}

impl<const SELECTS: bool> HasInterval for Serial<Rechecking, SELECTS> {
    fn set_interval(&mut self, interval: Setting<Nanos>) {
        self.form.pace = Pace::every(interval);
    }
}

impl<const SELECTS: bool> StopsChildren for Serial<Rechecking, SELECTS> {
    fn set_within(&mut self, grace: Setting<Nanos>) {
        self.form.within = grace;
    }
}

/// After this many pre-emptions in a row that led back to the same child, something is wrong.
const FUTILE_LIMIT: u8 = 3;

#[derive(Clone)]
pub struct Rechecking {
    tests: Tests,
    pace: Pace,
    within: Setting<Nanos>,
    has_warned: Arc<AtomicBool>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Rechecks {
    pub(crate) look: LastLook,
    /// The child that was last pre-empted, and how often in a row it was chosen again.
    #[serde(skip)]
    pub(crate) displaced: Option<(u32, u8)>,
}

/// Whether the composite goes on past a child that answers so.
#[inline]
pub(crate) fn is_passed(polled: Poll<Outcome>, passes: Outcome) -> bool {
    matches!(polled, Poll::Ready(it) if it == passes || it == Err(Halt::Skipped))
}

impl Rechecking {
    pub(crate) fn new(tests: Tests) -> Self {
        Self {
            tests,
            pace: Pace::EVERY_FRAME,
            within: Setting::ENDLESS,
            has_warned: Arc::default(),
        }
    }

    /// Whether a child before the running one would no longer end with `passes`.
    #[inline]
    fn probe(&self, displaced: &mut Option<(u32, u8)>, node: &Active<'_>, passes: Outcome) -> bool {
        let objects = match node.tick.tape {
            None => self.objects(node, passes, None),
            Some(_) => self.objects_on_record(node, passes),
        };
        self.count(displaced, node, objects)
    }

    #[inline(always)]
    fn objects(&self, node: &Active<'_>, passes: Outcome, findings: Option<&Findings>) -> bool {
        let probe = Probe { findings, ..node.probe(self.tests) };
        !(0..node.running().unwrap_or(0)).all(|index| is_passed(probe.child(index), passes))
    }

    #[inline(never)]
    fn objects_on_record(&self, node: &Active<'_>, passes: Outcome) -> bool {
        let findings = Findings { are_only_noted: true, ..Findings::default() };
        let objects = self.objects(node, passes, Some(&findings));
        if objects {
            node.record_findings(&findings.in_order.borrow());
        }
        objects
    }

    /// Counts a re-check towards the warning, and gives back whether it `objects`.
    #[inline]
    pub(crate) fn count(
        &self,
        displaced: &mut Option<(u32, u8)>,
        node: &Active<'_>,
        objects: bool,
    ) -> bool {
        let running = node.running().unwrap_or(0);
        *displaced = match *displaced {
            other if !objects => other.filter(|&(child, _)| child as usize != running),
            Some((child, futile)) if child as usize == running => {
                Some((child, futile.saturating_add(1)))
            }
            _ => Some((running as u32, 0)),
        };
        if displaced.is_some_and(|(_, futile)| futile == FUTILE_LIMIT) {
            self.warn(node);
        }
        objects
    }

    #[cold]
    fn warn(&self, node: &Active<'_>) {
        if !self.has_warned.swap(true, Ordering::Relaxed) {
            tracing::warn!(
                node = %node.agent().node_ref(node.id()),
                "a branch keeps being pre-empted to no effect, because a re-check reaches an action \
                 that is used as a test; make it a `condition`, or the test of a `guard` that stops \
                 lower priorities"
            );
        }
    }
}

impl Form for Rechecking {
    type State = Rechecks;
    type Order = ();

    const KINDS: [&'static str; 2] = ["reactive_sequence", "reactive_selector"];
    const RECHECKS: bool = true;

    fn bind(&mut self, binder: &mut Binder, _: usize) {
        binder.bind_pace(&mut self.pace);
        self.has_warned = Arc::default();
    }

    fn objection(
        &self,
        Rechecks { look, displaced }: &mut Rechecks,
        node: &mut Active<'_>,
        passes: Outcome,
    ) -> Option<StopCause> {
        node.running().filter(|&running| running > 0)?;
        if self.pace.check(*look, node.turn).is_err() {
            return Some(StopCause::Error);
        }
        let objects = self.pace.objects(look, node, |node| self.probe(displaced, node, passes));
        objects.then_some(StopCause::Reconsidered)
    }

    #[inline]
    fn recheck_directly(
        &self,
        state: &mut Rechecks,
        node: &mut Active<'_>,
        passes: Outcome,
    ) -> ControlFlow<()> {
        let Rechecks { look, displaced } = state;
        if node.running() == Some(0) {
            return ControlFlow::Continue(());
        }
        self.pace.recheck_directly(look, node, |node| self.probe(displaced, node, passes))
    }

    fn sleep(&self, state: &mut Rechecks, node: &Active<'_>, is_new_choice: bool) {
        if node.running() != Some(0) {
            if is_new_choice {
                self.pace.note_choice(&mut state.look, node.turn);
            }
            self.pace.sleep(state.look, node.level(), node.turn);
        }
    }

    fn within(&self) -> &Setting<Nanos> {
        &self.within
    }
}
