//! Leaves that test and write the blackboard.

use std::fmt::Debug;
use std::sync::Arc;

use super::instant::{Instant, Work};
use crate::cx::or_halt::raise;
use crate::node::kit::*;
use crate::{Board, IntoOutcome, Key, KeyValue};

/// A condition on several keys, which reads nothing else.
///
/// A [`guard`](crate::node::guard) on it sleeps until one of `keys` changes, so list every key
/// that `test` reads.
///
/// ```
/// # use arborway::{prelude::*, testing::Trial};
/// const FOES: Key<u32> = Key::new("foes").with_default(|| 0);
/// const ALLIES: Key<u32> = Key::new("allies").with_default(|| 1);
///
/// let outnumbered = query("outnumbered", [FOES.name(), ALLIES.name()], |board| {
///     board.get(&FOES) > board.get(&ALLIES)
/// });
/// let mut trial = Trial::new(wait_until(outnumbered), ());
/// trial.ticks(3).set(&FOES, 2);
/// assert_eq!(trial.tick().outcome(), Some(Ok(())));
/// ```
#[doc(alias = "BlackboardQuery")]
pub fn query(
    name: impl Into<Name>,
    keys: impl IntoIterator<Item: AsRef<str>>,
    test: impl Fn(&Board) -> bool + Send + Sync + 'static,
) -> KeyLeaf {
    let keys = keys.into_iter().map(|key| key.as_ref().to_owned().into());
    key_test(name, keys.collect(), test)
}

pub(crate) type KeyLeaf = Node<Instant<OnBoard>>;

pub(crate) fn key_test<R: IntoOutcome>(
    name: impl Into<Name>,
    keys: Arc<[Name]>,
    test: impl Fn(&Board) -> R + Send + Sync + 'static,
) -> KeyLeaf {
    let work = OnBoard(Arc::new(move |scope| test(scope.agent().own_board()).into_outcome()));
    Node::leaf(name, Instant::key_test(keys, work))
}

/// # Keys as nodes
///
/// These conditions read the agent's board and nothing else, so a [`guard`](crate::node::guard) or
/// a [`wait_until`](crate::node::wait_until) on them, or on sequences, selectors and inversions of
/// them, sleeps until a key changes. A comparison uses the key's default while it is not set, and
/// is false if it has none. A value of another type is a [`Halt::Error`].
///
/// ```
/// # use arborway::{prelude::*, testing::Trial};
/// const AMMO: Key<u32> = Key::new("ammo");
///
/// assert_eq!(Trial::new(AMMO.is_below(1), ()).finish(), Err(Halt::Failed));
/// assert_eq!(Trial::new(sequence((AMMO.set_to(0), AMMO.is_below(1))), ()).finish(), Ok(()));
/// ```
impl<T: KeyValue> Key<T> {
    /// Whether some board holds the key.
    pub fn is_set(&self) -> KeyLeaf {
        let name = self.name.clone();
        self.test("is set", move |board| board.is_set(&name))
    }

    /// Whether no board holds the key.
    pub fn is_not_set(&self) -> KeyLeaf {
        let name = self.name.clone();
        self.test("is not set", move |board| !board.is_set(&name))
    }

    /// Whether the value passes `test`.
    #[doc(alias = "BlackboardCondition")]
    pub fn matches(&self, test: impl Fn(&T) -> bool + Send + Sync + 'static) -> KeyLeaf {
        self.test_value("matches", test)
    }

    /// An effect that writes `value`.
    #[doc(alias = "SetBlackboard")]
    pub fn set_to(&self, value: T) -> KeyLeaf {
        let key = self.clone();
        let work = OnBoard(Arc::new(move |scope| {
            scope.agent().set(&key, value.clone());
            Ok(())
        }));
        Node::leaf(format!("set {}", self.name), Instant::effect(work))
    }

    fn test<R: IntoOutcome>(
        &self,
        what: &str,
        test: impl Fn(&Board) -> R + Send + Sync + 'static,
    ) -> KeyLeaf {
        // It only reads, so a shared board will do.
        let work = OnBoard(Arc::new(move |scope| test(scope.agent().board()).into_outcome()));
        Node::leaf(
            format!("{} {what}", self.name),
            Instant::key_test([self.name.clone()].into(), work),
        )
    }

    fn test_value(&self, what: &str, test: impl Fn(&T) -> bool + Send + Sync + 'static) -> KeyLeaf {
        let key = self.clone();
        self.test(what, move |board| match board.try_get(&key).map_err(raise)? {
            Some(value) if test(&value) => Ok(()),
            _ => Err(Halt::Failed),
        })
    }
}

macro_rules! comparisons {
    ($bound:ident: $($method:ident $op:tt,)+) => {
        impl<T: KeyValue + $bound + Debug> Key<T> {$(
            #[doc = concat!("A condition: `value ", stringify!($op), " other`.")]
            pub fn $method(&self, other: T) -> KeyLeaf {
                let what = format!("{} {other:?}", stringify!($op));
                self.test_value(&what, move |value| *value $op other)
            }
        )+}
    };
}

comparisons!(PartialEq: is ==, is_not !=,);
comparisons!(PartialOrd: is_below <, is_at_most <=, is_above >, is_at_least >=,);

#[derive(Clone)]
pub struct OnBoard(pub(crate) Arc<ScopeFn>);

type ScopeFn = dyn Fn(&Scope<'_>) -> Outcome + Send + Sync;

fits_any!(OnBoard);

impl Work for OnBoard {
    fn run(&self, node: NodeId, scope: &Scope<'_>) -> Outcome {
        scope.acting.set(node);
        self.0(scope)
    }
}
