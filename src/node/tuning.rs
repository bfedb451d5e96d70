//! Numbers that are read from the agent, the world or a key as a tree runs.

use super::kit::*;
use crate::cx::in_tree;
use crate::cx::or_halt::raise;
use crate::{Key, KeyValue};

/// What a closure that tunes a node gives: a `T`, or a `Result<T, Halt>`.
///
/// Each method that takes a duration, a count, a chance or a weight has a twin that ends in
/// `_with`, such as [`cooldown_with`](Decorate::cooldown_with). The twin takes a closure over agent
/// and world, and [`Key::value`] makes one that reads a key. The node calls it whenever it needs the
/// number, so a timer that has begun keeps its deadline. An `Err`, or a number that a tree would
/// be refused for, ends the node with [`Halt::Error`] once its children have stopped.
///
/// ```
/// use std::time::Duration;
/// use arborway::prelude::*;
/// use arborway::testing::{FRAME, Trial, stand_in};
///
/// struct Mage { bolts: u32 }
///
/// const RECHARGE: Key<Duration> = Key::new("recharge").with_default(|| FRAME * 10);
///
/// let volley = stand_in("bolt").repeat_with(|mage: &Mage, _| mage.bolts);
/// let mut trial = Trial::new(forever(volley.cooldown_with(RECHARGE.value())), Mage { bolts: 2 });
/// assert_eq!(trial.ticks(11).ran().len(), 3);
/// ```
#[diagnostic::on_unimplemented(
    message = "this closure gives `{Self}`, and the node needs `{T}`",
    note = "a closure that tunes a node gives the number, or a `Result` of the number and `Halt`"
)]
pub trait Tuning<T>: IntoNumber<T> {}

impl<T, R: IntoNumber<T>> Tuning<T> for R {}

pub(crate) trait IntoNumber<T>: 'static {
    fn into_number(self) -> Result<T, Halt>;
}

impl<T: 'static> IntoNumber<T> for T {
    fn into_number(self) -> Result<T, Halt> {
        Ok(self)
    }
}

impl<T: 'static> IntoNumber<T> for Result<T, Halt> {
    fn into_number(self) -> Self {
        self
    }
}

impl<const N: usize> IntoNumber<Vec<f64>> for [f64; N] {
    fn into_number(self) -> Result<Vec<f64>, Halt> {
        Ok(self.into())
    }
}

impl<const N: usize> IntoNumber<Vec<f64>> for Result<[f64; N], Halt> {
    fn into_number(self) -> Result<Vec<f64>, Halt> {
        self.map(Vec::from)
    }
}

/// A node that has been given a closure over `A` and `W`.
pub(crate) type Tuned<R, C, A, W> = Node<R, WithTypes<C, A, W>>;

pub(crate) fn setting<A: 'static, W: 'static, T: Clone + 'static, R: Tuning<T>>(
    read: impl Fn(&A, &W) -> R + Send + Sync + 'static,
) -> Setting<T> {
    Setting::tuned(move |node, scope| scope.read(node, &read).into_number())
}

pub(crate) fn length<A: 'static, W: 'static, R: Tuning<Duration>>(
    read: impl Fn(&A, &W) -> R + Send + Sync + 'static,
) -> Setting<Nanos> {
    setting::<_, _, Duration, _>(read).map(Nanos::from)
}

impl From<Duration> for Setting<Nanos> {
    fn from(length: Duration) -> Self {
        Self::Fixed(length.into())
    }
}

/// A setting whose values must pass a check: a constant at build, and any other at each read.
pub(crate) fn checked<T: Clone + 'static>(
    setting: &Setting<T>,
    node: NodeId,
    scope: &Scope<'_>,
    check: impl FnOnce(&T) -> Result<(), BuildProblem>,
) -> Result<T, Halt> {
    match setting {
        Setting::Fixed(value) => Ok(value.clone()),
        Setting::Tuned(reader) => {
            let value = reader.read(node, scope)?;
            check(&value).map(|()| value).map_err(raise)
        }
    }
}

impl Binder {
    /// Refuses the tree if a constant does not pass `check`.
    pub(crate) fn check<T>(
        &mut self,
        setting: &Setting<T>,
        check: impl FnOnce(&T) -> Result<(), BuildProblem>,
    ) {
        if let Setting::Fixed(value) = setting
            && let Err(problem) = check(value)
        {
            self.refuse(problem);
        }
    }
}

impl<R, C: List> Node<R, C> {
    /// Makes the node one for `A` and `W`, which its rule's closure takes.
    pub(crate) fn typed<A: 'static, W: 'static>(self) -> Tuned<R, C, A, W> {
        self.map_children(WithTypes::new)
    }
}

/// A rule that has the option `every`.
pub(crate) trait HasInterval {
    fn set_interval(&mut self, interval: Setting<Nanos>);
}

/// A rule that has the option `stop_within`.
pub(crate) trait StopsChildren {
    fn set_within(&mut self, grace: Setting<Nanos>);
}

impl<R: HasInterval, C: List> Node<R, C> {
    /// Like `every`, for an interval that is [read](Tuning) at each look.
    pub fn every_with<A: 'static, W: 'static, T: Tuning<Duration>>(
        mut self,
        interval: impl Fn(&A, &W) -> T + Send + Sync + 'static,
    ) -> Tuned<R, C, A, W> {
        self.rule.set_interval(length(interval));
        self.typed()
    }
}

impl<R: StopsChildren, C: List> Node<R, C> {
    /// Like `stop_within`, for a grace period that is [read](Tuning) as each stop begins.
    pub fn stop_within_with<A: 'static, W: 'static, T: Tuning<Duration>>(
        mut self,
        grace: impl Fn(&A, &W) -> T + Send + Sync + 'static,
    ) -> Tuned<R, C, A, W> {
        self.rule.set_within(length(grace));
        self.typed()
    }
}

impl<T: KeyValue> Key<T> {
    /// A closure that reads the key, to [tune](Tuning) a node with. If the key has neither a value
    /// nor a default, or has a value of another type, that is a [`Halt::Error`].
    pub fn value<A, W>(
        &self,
    ) -> impl Fn(&A, &W) -> Result<T, Halt> + Clone + Send + Sync + use<A, W, T> {
        let key = self.clone();
        move |_, _| {
            let value = in_tree(|scope| match scope.state().nearest_board() {
                Some(board) => board.try_get(&key).map_err(raise),
                None => Ok(key.default_value()),
            });
            value?.ok_or_else(|| raise(format!("key `{}` is not set", key.name())))
        }
    }
}
