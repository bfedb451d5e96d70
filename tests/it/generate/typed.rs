//! Trees with static types, as users write them: tuples over leaves that are not boxed.
//!
//! Each type costs build time, so there are a few, with random settings and with room for [`Any`]
//! node in some of them.

use std::marker::PhantomData;

use arborway::prelude::*;
use fastrand::Rng;

use super::leaves::{self, Branch, FLAGS};
use super::spec::{Composite, Decorator, Guard, Kind, Leaf, Spec, Test};
use super::{FEW, World, busy, grow};
use crate::support::RULES;

trait Shape {
    fn grow(rng: &mut Rng) -> Spec;

    /// `None` if `spec` has been shrunk to another shape.
    fn build(spec: &Spec, pool: &Pool) -> Option<impl Behavior<u32, World>>;
}

macro_rules! shapes {
    ($($index:literal: $shape:ty,)+) => {
        pub(super) fn grow(rng: &mut Rng) -> Spec {
            match rng.usize(..[$($index),+].len()) {
                $($index => Spec { shape: Some($index), ..<$shape>::grow(rng) },)+
                _ => unreachable!("shapes are numbered from 0"),
            }
        }

        pub(super) fn branch(spec: &Spec, pool: &Pool) -> Option<Branch> {
            match spec.shape? {
                $($index => Some(<$shape>::build(spec, pool)?.boxed()),)+
                _ => None,
            }
        }

        pub(super) fn tree(name: &str, spec: &Spec, pool: &Pool) -> Option<Tree<u32, World>> {
            match spec.shape? {
                $($index => Some(Tree::new(name.to_owned(), <$shape>::build(spec, pool)?)),)+
                _ => None,
            }
        }
    };
}

shapes! {
    0: Forever<Steps>,
    1: Forever<Sequence<(Waits, Notes, Steps, Casts)>>,
    2: Forever<Selector<(Sequence<(Input, Notes)>, Sequence<(Input, Steps)>, Any)>>,
    3: Forever<Reactive<(Sequence<(Input, Steps)>, Sequence<(Waits, Steps)>, Casts)>>,
    4: Repeat<Parallel<(Steps, Timeout<Casts>, OnKey<Steps>)>>,
    5: Forever<Selector<(OnKey<Steps>, OnInput<Casts>, Steps)>>,
    6: Sequence<(Invert<Steps>, Cooldown<Timeout<Steps>>, Finally<(Steps, Any)>)>,
    7: Forever<Reactive<(OnMatch<Busy>, OnInput<Busy>, Parallel<(Busy, Busy, OnInput<Busy>)>)>>,
}

struct Any;

impl Shape for Any {
    fn grow(rng: &mut Rng) -> Spec {
        grow::node(rng, 2)
    }

    fn build(spec: &Spec, pool: &Pool) -> Option<impl Behavior<u32, World>> {
        Some(spec.build(pool))
    }
}

/// Defines a leaf's shape: how it grows, and how one that matches a pattern is built.
macro_rules! leaf {
    ($name:ident, $grow:expr, |$tag:pat_param, $leaf:pat_param| $node:expr) => {
        struct $name;

        impl Shape for $name {
            fn grow(rng: &mut Rng) -> Spec {
                Spec::leaf($grow(rng))
            }

            fn build(spec: &Spec, _: &Pool) -> Option<impl Behavior<u32, World>> {
                let ($tag, Kind::Leaf($leaf)) = (spec.tag, spec.kind) else { return None };
                Some($node)
            }
        }
    };
}

leaf!(Steps, grow::step, |tag, Leaf::Step(stepper)| stepper.build(tag));
leaf!(Busy, busy::step, |tag, Leaf::Step(stepper)| stepper.build(tag));
leaf!(Casts, grow::cast, |tag, Leaf::Cast(cast)| cast.build(tag));
leaf!(Notes, grow::effect, |tag, Leaf::Effect(outcome)| leaves::note(tag, outcome));
leaf!(Waits, grow::wait, |_, Leaf::Wait { frames, jitter }| leaves::rest(frames, jitter));
leaf!(Input, |rng| Leaf::Test(on_input(rng)), |tag, Leaf::Test(Test::Input(i))| {
    leaves::input(tag, i)
});

fn on_input(rng: &mut Rng) -> Test {
    Test::Input(rng.usize(..FEW))
}

fn on_key(rng: &mut Rng) -> Test {
    Test::Key(rng.usize(..FEW), rng.bool())
}

fn on_match(rng: &mut Rng) -> Test {
    Test::KeyMatches(rng.usize(..FEW), rng.bool())
}

/// Implements the shape of a node over these children, which `$node` has by the names given.
macro_rules! over {
    ($shape:ty: $($child:ident: $C:ident),+; $kind:ident, $grow:expr,
     $rule:pat $(, $tag:ident)? => $node:expr) => {
        impl<$($C: Shape),+> Shape for $shape {
            fn grow(rng: &mut Rng) -> Spec {
                let grow: fn(&mut Rng) -> $kind = $grow;
                Spec::new(Kind::$kind(grow(rng)), vec![$($C::grow(rng)),+])
            }

            fn build(spec: &Spec, pool: &Pool) -> Option<impl Behavior<u32, World>> {
                let (Kind::$kind($rule), [$($child),+]) = (spec.kind, &*spec.children) else {
                    return None;
                };
                $(let $tag = spec.tag;)?
                $(let $child = $C::build($child, pool)?;)+
                Some($node)
            }
        }
    };
}

struct Forever<C>(PhantomData<C>);
struct Invert<C>(PhantomData<C>);
struct Repeat<C>(PhantomData<C>);
struct Timeout<C>(PhantomData<C>);
struct Cooldown<C>(PhantomData<C>);
struct OnKey<C>(PhantomData<C>);
struct OnMatch<C>(PhantomData<C>);
struct OnInput<C>(PhantomData<C>);
struct Finally<C>(PhantomData<C>);
struct Sequence<C>(PhantomData<C>);
struct Selector<C>(PhantomData<C>);
struct Reactive<C>(PhantomData<C>);
struct Parallel<C>(PhantomData<C>);

over!(Forever<A>: a: A; Decorator, |_| Decorator::Forever, Decorator::Forever => forever(a));
over!(Invert<A>: a: A; Decorator, |_| Decorator::Invert, Decorator::Invert => a.invert());
over!(Repeat<A>: a: A; Decorator, grow::repeat, Decorator::Repeat(rule) => rule.build(a));
over!(Timeout<A>: a: A; Decorator, grow::timeout, Decorator::Timeout(rule) => rule.build(a));
over!(Cooldown<A>: a: A; Decorator, grow::cooldown, Decorator::Cooldown(rule) => rule.build(a));
over! {
    OnKey<A>: a: A; Decorator, |rng| grow::guard(on_key(rng), &RULES, rng),
    Decorator::Guard(rule @ Guard { test: Test::Key(key, on), .. }) => rule.build(FLAGS[key].is(on), a)
}
over! {
    OnInput<A>: a: A; Decorator, |rng| grow::guard(on_input(rng), &RULES, rng),
    Decorator::Guard(rule @ Guard { test: Test::Input(i), .. }), tag
        => rule.build(leaves::input(tag, i), a)
}
over! {
    OnMatch<A>: a: A; Decorator, |rng| grow::guard(on_match(rng), &RULES, rng),
    Decorator::Guard(rule @ Guard { test: Test::KeyMatches(key, on), .. }), tag
        => rule.build(leaves::key_matches(tag, key, on), a)
}
over! {
    Finally<(A, B)>: a: A, b: B; Decorator, |_| Decorator::Finally,
    Decorator::Finally => a.finally(b)
}
over! {
    Sequence<(A, B)>: a: A, b: B; Composite, |_| Composite::Sequence,
    Composite::Sequence => sequence((a, b))
}
over! {
    Sequence<(A, B, C)>: a: A, b: B, c: C; Composite, |_| Composite::Sequence,
    Composite::Sequence => sequence((a, b, c))
}
over! {
    Sequence<(A, B, C, D)>: a: A, b: B, c: C, d: D; Composite, |_| Composite::Sequence,
    Composite::Sequence => sequence((a, b, c, d))
}
over! {
    Selector<(A, B, C)>: a: A, b: B, c: C; Composite, |_| Composite::Selector,
    Composite::Selector => selector((a, b, c))
}
over! {
    Reactive<(A, B, C)>: a: A, b: B, c: C; Composite,
    |rng| Composite::ReactiveSelector(grow::rechecks(rng)),
    Composite::ReactiveSelector(rechecks) => rechecking!(reactive_selector((a, b, c)), rechecks)
}
over! {
    Parallel<(A, B, C)>: a: A, b: B, c: C; Composite, |rng| grow::parallel(rng, 3),
    Composite::Parallel(rule) => parallel!((a, b, c), rule)
}
