//! Writing a `states` in code.

use super::machine::Machine;
use super::parts;
use crate::Topic;
use crate::node::Boxed;
use crate::node::kit::*;
use crate::node::tuning::{HasInterval, StopsChildren};

/// Runs one named [state](States::state) at a time, from the first, and moves between them by
/// transitions: on a [test](States::when), a [message](States::on_message) or a state's
/// [outcome](States::on_outcome). A state is any node, so states nest.
///
/// - A transition is an ordinary stop. The old state has ended before the new one starts, and no
///   test is tried meanwhile. Even an `uninterruptible` state has only its [grace](Decorate::grace).
/// - A state always starts. Its transitions are first tried on the next frame, and from then on
///   before it is polled. Of those that hold, the one that was written first is taken.
/// - If a state ends and has no transition for its outcome, the node ends so. As in a loop, a state
///   that never suspended is followed on the next frame.
///
/// Asked to stop, it takes no more transitions and passes the request on. Each run begins at the
/// first state.
///
/// ```
/// # use arborway::{prelude::*, testing::{Trial, stand_in}};
/// const WIPE: Topic<()> = Topic::new("wipe");
///
/// let below = |limit| condition("hurt", move |health: &u32, _| *health < limit);
/// let boss = states()
///     .state("melee", stand_in("swing").never_ends())
///     .state("summon", stand_in("call adds").frames(2).uninterruptible())
///     .state("enraged", stand_in("rampage").never_ends())
///     .state("reset", effect("heal", |health: &mut u32, _| *health = 100))
///     .on_message(AnyState, &WIPE, "reset")
///     .when("melee", below(50), "summon")
///     .on_outcome("summon", Ok(()), "enraged")
///     .on_outcome("reset", Ok(()), "melee");
///
/// let mut trial = Trial::new(boss, 100);
/// *trial.tick().agent_mut() = 10;
/// trial.ticks(3).assert_running(["rampage"]);
/// trial.send(&WIPE, ()).ticks(2).assert_ran(["swing", "call adds", "rampage", "heal", "swing"]);
/// ```
#[doc(alias = "StateMachine", alias = "HSM", alias = "FSM", alias = "StateTree")]
pub fn states<A: 'static, W: 'static>() -> States<A, W> {
    Node::new(Machine::default(), Vec::new())
}

/// The node made by [`states`].
pub type States<A, W = ()> = Node<Machine, Vec<Boxed<A, W>>>;

/// Where a transition may be taken from: every state of its [`states`] but the one that it leads to.
#[derive(Clone, Copy, Debug)]
pub struct AnyState;

#[diagnostic::on_unimplemented(message = "a transition is from a state's name, or from `AnyState`")]
pub(crate) trait FromState {
    fn name(self) -> Option<Name>;
}

impl FromState for AnyState {
    fn name(self) -> Option<Name> {
        None
    }
}

impl<N: Into<Name>> FromState for N {
    fn name(self) -> Option<Name> {
        Some(self.into())
    }
}

impl<A: 'static, W: 'static> States<A, W> {
    /// Adds a state. Paths, snapshots and transitions know it by its name.
    pub fn state(self, name: impl Into<Name>, body: impl Behavior<A, W>) -> Self {
        self.with_child(Node::new(parts::state(), (body,)).with_name(name))
    }

    /// Adds a transition that is taken when `test` succeeds.
    ///
    /// The test is any node, and is run as a [`guard`](crate::node::guard) runs its own, beginning
    /// afresh in each state. So one with a `wait` or a `timeout` in it is refused: give the state a
    /// `timeout` instead. With [`on_event`](crate::node::on_event) as the test, it is a transition
    /// on a message that can read the message, and turn it down. That uses the message up too, so no
    /// other transition from that state may read its topic.
    pub fn when(
        self,
        from: impl FromState,
        test: impl Behavior<A, W>,
        to: impl Into<Name>,
    ) -> Self {
        self.with_child(parts::on_test(from.name(), test, to.into()))
    }

    /// Adds a transition that is taken on a message, which it uses up.
    ///
    /// Messages that came before the node started count. Those that came while it was in a state
    /// with no transition on their topic do not: they are dropped as it leaves for a state that has.
    pub fn on_message<T: Send + 'static>(
        self,
        from: impl FromState,
        topic: &Topic<T>,
        to: impl Into<Name>,
    ) -> Self {
        self.with_child(parts::on_message(from.name(), topic.name().into(), to.into()))
    }

    /// Adds a transition that is taken when the state ends with `outcome`. One on [`Halt::Error`]
    /// catches the error, as [`on_error`](Decorate::on_error) does.
    pub fn on_outcome(self, from: impl FromState, outcome: Outcome, to: impl Into<Name>) -> Self {
        self.with_child(parts::on_outcome(from.name(), outcome, to.into()))
    }

    fn with_child(mut self, child: impl TypedNode) -> Self {
        let height = self.label().height.max(child.label().height + 1);
        self.label_mut().height = height;
        self.children.push(Boxed::from_erased(child.erase()));
        self
    }
}

impl<C> Node<Machine, C> {
    /// Tries the tests that would run on every frame only once in each `interval`, and on
    /// [demand](crate::Cx::recheck). Keys and messages are still seen at once.
    pub fn every(mut self, interval: Duration) -> Self {
        self.rule.set_interval(interval.into());
        self
    }

    /// Shortens the grace period of a state that it leaves.
    pub fn stop_within(mut self, grace: Duration) -> Self {
        self.rule.set_within(grace.into());
        self
    }
}
