//! A test that gates a child, and keeps watch.

use crate::OrHalt;
use crate::engine::recheck::test::Test;
use crate::engine::state::sensor::Phase;
use crate::node::kit::*;
use crate::node::tuning::{HasInterval, StopsChildren};

/// Runs `child` only if `test` succeeds, and fails if not. Then it keeps testing, and by default
/// stops the child and fails when the test turns false. [`stops`](Guard::stops) sets other rules.
///
/// The test is any node:
///
/// - one made only of [key conditions](crate::Key#keys-as-nodes) sleeps until a key changes, and
///   sees a frame's writes together, by the next frame at the latest;
/// - any other is tried once a frame, or [`every`](Guard::every) interval;
/// - one that takes time, such as an [`action`](crate::node::action), runs beside the child, and
///   its last answer stands. It is dropped, not asked to stop, and after a restore it starts again.
///
/// Asked to stop, it stops testing and passes the request on. The last answer lasts for one run of
/// the guard, or of its composite if it stops lower priorities.
///
/// ```
/// # use arborway::{prelude::*, testing::{Trial, stand_in}};
/// const ALARM: Key<bool> = Key::new("alarm");
///
/// let sentry = selector((
///     guard(ALARM.is(true), stand_in("fight").never_ends()).stops(Stops::BothAndRestart),
///     stand_in("doze").never_ends(),
/// ));
/// let mut trial = Trial::new(sentry, ());
/// trial.ticks(5).assert_running(["doze"]);
/// trial.set(&ALARM, true).tick().assert_running(["fight"]);
/// trial.set(&ALARM, false).tick().assert_running(["doze"]);
/// ```
#[doc(alias = "Condition", alias = "ObservingDecorator", alias = "Precondition")]
pub fn guard<T: Decorate, C: Decorate>(test: T, child: C) -> Guard<T, C> {
    let name = test.label().names.name.as_ref().map(|name| format!("if {name}"));
    let node =
        Node::new(Guarding { test: Test::default(), stops: Stops::Own }, WithTest((child,), test));
    match name {
        Some(name) => node.with_name(name),
        None => node,
    }
}

/// What a [`guard`] stops when its test changes.
///
/// "Lower" means the later siblings of the guard's branch, in the nearest sequence or selector
/// above it, looking through decorators. In a parallel it means all the other branches, once the
/// guard's own has ended; there a restart reruns that branch and stops nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stops {
    /// Nothing: the test is tried only on the way in.
    #[doc(alias = "NONE")]
    Nothing,
    /// Its own child, when the test turns false. The guard fails.
    #[doc(alias = "SELF")]
    Own,
    /// The lower branch that is running, when the test turns true. The composite fails.
    #[doc(alias = "LOWER_PRIORITY")]
    Lower,
    /// `Own` and `Lower`.
    Both,
    /// As `Lower`, but the composite carries on from the guard's branch.
    #[doc(alias = "LOWER_PRIORITY_IMMEDIATE_RESTART")]
    LowerAndRestart,
    /// `Own` and `LowerAndRestart`. This is the usual rule for priorities.
    #[doc(alias = "IMMEDIATE_RESTART")]
    BothAndRestart,
}

impl Stops {
    fn own(self) -> bool {
        matches!(self, Self::Own | Self::Both | Self::BothAndRestart)
    }

    fn lower(self) -> bool {
        !matches!(self, Self::Nothing | Self::Own)
    }

    fn restarts(self) -> bool {
        matches!(self, Self::LowerAndRestart | Self::BothAndRestart)
    }
}

/// The node made by [`guard`].
pub type Guard<T, C> = Node<Guarding, WithTest<(C,), T>>;

impl<C> Node<Guarding, C> {
    /// Sets what the guard stops.
    pub fn stops(mut self, stops: Stops) -> Self {
        self.rule.stops = stops;
        self
    }

    /// Tries the test only once in each `interval`, and on [demand](crate::Cx::recheck).
    pub fn every(mut self, interval: Duration) -> Self {
        self.rule.set_interval(interval.into());
        self
    }

    /// Shortens the grace period of whatever the guard stops. With zero, death does not wait for a
    /// spell to be cast.
    pub fn stop_within(mut self, grace: Duration) -> Self {
        self.rule.set_within(grace.into());
        self
    }
}

#[derive(Clone)]
pub struct Guarding {
    test: Test,
    stops: Stops,
}

fits_any!(Guarding);

impl HasInterval for Guarding {
    fn set_interval(&mut self, interval: Setting<Nanos>) {
        self.test.interval = Some(interval);
    }
}

impl StopsChildren for Guarding {
    fn set_within(&mut self, grace: Setting<Nanos>) {
        self.test.within = grace;
    }
}

impl Guarding {
    /// Reads the test. Gives the cause for which the child may not run, if there is one.
    #[inline(never)]
    fn look(&self, mut node: Active<'_>, is_entering: bool) -> Poll<Option<StopCause>> {
        self.test.with_sensor(&mut node, |sensor, node| {
            if is_entering {
                self.test.ask(sensor, node);
            }
            match self.test.read(sensor, node) {
                Ok(Some(true)) if !self.stops.own() => self.test.rest(sensor, node),
                Ok(None) if is_entering => return Poll::Pending,
                Ok(Some(true) | None) => {}
                Ok(Some(false)) => return Poll::Ready(Some(StopCause::Guard)),
                Err(_) => return Poll::Ready(Some(StopCause::Error)),
            }
            Poll::Ready(None)
        })
    }

    #[inline(never)]
    fn keep_watch(&self, mut node: Active<'_>, is_running: bool) {
        self.test.with_sensor(&mut node, |sensor, node| {
            if is_running {
                self.test.sleep(*sensor, node);
            } else if sensor.phase.is(Phase::ASKING) {
                self.test.rest(sensor, node);
            }
        });
    }

    #[inline(never)]
    fn rest(&self, mut node: Active<'_>) {
        self.test.with_sensor(&mut node, |sensor, node| self.test.rest(sensor, node));
    }
}

impl Rule for Guarding {
    type State = OfTest;

    const SHAPE: Shape = Shape::Decorator;
    const MAY_BE_WATCHED: bool = true;

    fn kind(&self) -> &'static str {
        "guard"
    }

    fn bind(&mut self, binder: &mut Binder, _: usize) {
        if self.stops == Stops::Nothing {
            // One look needs no watch on any key.
            self.test.interval = Some(Setting::ZERO);
        }
        binder.bind_test(&mut self.test);
        if self.stops.lower() {
            binder.watch(&self.test, self.stops.restarts());
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn poll(&self, _: &mut OfTest, node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        let is_entering = node.running().is_none();
        let objection = match node.own_request() {
            Some(request) => Some(request.cause),
            None if is_entering || self.stops.own() => {
                ready!(self.look(node.untyped(), is_entering))
            }
            None => None,
        };
        if let Some(mut cause) = objection {
            if !is_entering {
                self.rest(node.untyped());
                cause = ready!(node.untyped().ask_within(cause, &self.test.within));
            }
            let is_error = cause == StopCause::Error;
            return Poll::Ready(Err(if is_error { Halt::Error } else { Halt::Failed }));
        }
        let polled = node.poll(0);
        if self.stops.own() {
            self.keep_watch(node.untyped(), polled.is_pending());
        }
        polled
    }

    fn poll_directly(&self, _: &mut OfTest, node: &mut Active<'_>) -> ControlFlow<()> {
        if self.stops.own() { self.test.read_directly(node) } else { ControlFlow::Break(()) }
    }

    fn stop(&self, _: &mut OfTest, node: &mut Active<'_>, request: Request) -> Poll<Outcome> {
        self.rest(node.untyped());
        node.pass_on(request).map(stopped)
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        let test = node.view.find(self.test.id);
        let tested = match node.of(test) {
            Poll::Ready(tested) => tested,
            // A test that takes time cannot be probed, but if it is watched its last answer stands.
            Poll::Pending => match test.sensor().and_then(|sensor| sensor.get()?.answer) {
                Some(answer) => answer.or_fail(),
                None => return Poll::Pending,
            },
        };
        match tested {
            Ok(()) => node.child(0),
            Err(Halt::Error) => Poll::Ready(Err(Halt::Error)),
            Err(_) => Poll::Ready(Err(Halt::Failed)),
        }
    }
}
