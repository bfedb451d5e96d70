//! A test that gates a child, and keeps watch.

use std::sync::Arc;

use crate::OrHalt;
use crate::engine::scope::Turn;
use crate::engine::sensor::{Sensor, Test};
use crate::node::kit::*;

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
/// trial.steps(5).assert_running(["doze"]);
/// trial.set(&ALARM, true).step().assert_running(["fight"]);
/// trial.set(&ALARM, false).step().assert_running(["doze"]);
/// ```
#[doc(alias = "Condition", alias = "ObservingDecorator", alias = "Precondition")]
pub fn guard<T: Decorate, C: Decorate>(test: T, child: C) -> Guard<T, C> {
    let name = test.label().names.name.as_ref().map(|name| format!("if {name}"));
    let rule = Gate { test: Arc::new(Test::new(test)), stops: Stops::Own, test_type: PhantomData };
    let node = Node::new(rule, (child,)).above(|rule| rule.test.node.label());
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
pub type Guard<T, C> = Node<Gate<T>, (C,)>;

impl<T, C> Guard<T, C> {
    /// Sets what the guard stops.
    pub fn stops(mut self, stops: Stops) -> Self {
        self.rule.stops = stops;
        self
    }

    /// Tries the test only once in each `interval`, and on [demand](crate::Cx::recheck).
    pub fn every(mut self, interval: Duration) -> Self {
        Arc::make_mut(&mut self.rule.test).interval = Some(interval.into());
        self
    }

    /// Shortens the grace period of whatever the guard stops. With zero, death does not wait for a
    /// spell to be cast.
    pub fn stop_within(mut self, grace: Duration) -> Self {
        Arc::make_mut(&mut self.rule.test).within = grace.into();
        self
    }
}

#[derive(Clone)]
pub struct Gate<T> {
    test: Arc<Test>,
    stops: Stops,
    test_type: Types<T, ()>,
}

impl<A, W, T: Fits<A, W>> Fits<A, W> for Gate<T> {}

impl<T> Gate<T> {
    /// A guard that stops lower priorities shares its sensor with its composite.
    #[inline(always)]
    fn with_sensor<R>(
        &self,
        own: &mut Sensor,
        scope: &Scope<'_>,
        work: impl FnOnce(&mut Sensor) -> R,
    ) -> R {
        if self.stops.lower() { scope.with_sensor(self.test.guard, work) } else { work(own) }
    }

    /// Reads the test, and gives what speaks against the child. It is pending while the first answer
    /// is awaited.
    #[inline(never)]
    fn look(&self, own: &mut Sensor, turn: Turn<'_>, is_entering: bool) -> Poll<Option<StopCause>> {
        self.with_sensor(
            own,
            &turn,
            #[inline(always)]
            move |sensor| {
                if is_entering {
                    sensor.ask(&self.test, turn);
                }
                match sensor.read(&self.test, turn) {
                    Ok(Some(true)) if !self.stops.own() => sensor.rest(&self.test, &turn),
                    Ok(None) if is_entering => return Poll::Pending,
                    Ok(Some(true) | None) => {}
                    Ok(Some(false)) => return Poll::Ready(Some(StopCause::Guard)),
                    Err(_) => return Poll::Ready(Some(StopCause::Error)),
                }
                Poll::Ready(None)
            },
        )
    }

    /// After the child's poll.
    #[inline(never)]
    fn keep_watch(&self, own: &mut Sensor, turn: Turn<'_>, is_running: bool) {
        self.with_sensor(
            own,
            &turn,
            #[inline(always)]
            move |sensor| {
                if is_running {
                    sensor.sleep(&self.test, turn);
                } else if sensor.is_asking() {
                    sensor.rest(&self.test, &turn);
                }
            },
        );
    }

    #[inline(never)]
    fn rest(&self, own: &mut Sensor, scope: &Scope<'_>) {
        self.with_sensor(own, scope, |sensor| sensor.rest(&self.test, scope));
    }
}

impl<T: Protocol> Rule for Gate<T> {
    type Shape = shape::Decorator;
    type State = Sensor;

    const MAY_BE_WATCHED: bool = true;

    fn kind(&self) -> &'static str {
        "guard"
    }

    fn bind(&mut self, binder: &mut Binder, _: usize) {
        let test = Arc::make_mut(&mut self.test);
        if self.stops == Stops::Nothing {
            // One look needs no subscription.
            test.interval = Some(Nanos::ZERO);
        }
        test.bind(binder);
        if self.stops.lower() {
            binder.watch(Arc::clone(&self.test), self.stops.restarts());
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn poll(&self, own: Pin<&mut Sensor>, node: &mut Active<'_, impl Slots>) -> Poll<Outcome> {
        let (own, turn, is_entering) = (own.get_mut(), node.turn, node.running().is_none());
        let objection = match node.own_request() {
            Some(request) => Some(request.cause),
            None if is_entering || self.stops.own() => ready!(self.look(own, turn, is_entering)),
            None => None,
        };
        if let Some(cause) = objection {
            if !is_entering {
                self.rest(own, &turn);
                ready!(node.ask(cause, self.test.within));
            }
            let is_error = cause == StopCause::Error;
            return Poll::Ready(Err(if is_error { Halt::Error } else { Halt::Failed }));
        }
        let polled = node.poll(0);
        if self.stops.own() {
            self.keep_watch(own, turn, polled.is_pending());
        }
        polled
    }

    #[inline(always)]
    fn coasting(&self, _: &Active<'_, impl Slots>) -> Coasting {
        Coasting::Watched
    }

    fn stop(
        &self,
        own: Pin<&mut Sensor>,
        node: &mut Active<'_, impl Slots>,
        request: Request,
    ) -> Poll<Outcome> {
        self.rest(own.get_mut(), node);
        node.pass_on(request).map(stopped)
    }

    fn probe(&self, node: Probe<'_, impl List>) -> Poll<Outcome> {
        // A test that takes time cannot be probed, but if it is watched its last answer stands.
        let standing =
            || node.scope.in_ledger(|ledger| ledger.sensors.get(self.test.guard)?.answer);
        let tested = match self.test.node.probe(node.scope, node.tests) {
            Poll::Ready(tested) => tested,
            Poll::Pending => match standing() {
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
