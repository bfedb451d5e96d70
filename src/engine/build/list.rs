//! Lists of children.

use std::marker::PhantomData;
use std::task::{Poll, ready};

use super::erased::TypedNode;
use super::fits::{Fits, Types};
use crate::Outcome;
use crate::engine::context::scope::Scope;
use crate::engine::context::turn::Turn;
use crate::engine::contract::binder::Binder;
use crate::engine::walk::active::Dispatch;
use crate::engine::walk::entry::{NodeMut, NodeSlot, NodeView};

/// The children of a composite: a tuple of up to 12 nodes, or an array or `Vec` of nodes of one
/// type. [`boxed`](crate::Decorate::boxed) gives different nodes one type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a list of nodes",
    note = "children are a tuple of up to 12 nodes, an array or a `Vec`",
    note = "a lone child needs a comma: `(child,)`; an async function needs `action(\"name\", f)`"
)]
pub trait Children: List {}

pub(crate) trait List: Dispatch + Clone + Send + Sync + 'static {
    fn len(&self) -> usize;

    /// That of the tallest node in it.
    fn height(&self) -> u32;

    fn bind(&mut self, binder: &mut Binder);
}

macro_rules! slice {
    ($list:ty $(, $len:ident)?) => {
        impl<N: TypedNode $(, const $len: usize)?> Children for $list {}

        impl<A, W, N: Fits<A, W> $(, const $len: usize)?> Fits<A, W> for $list {}

        impl<N: TypedNode $(, const $len: usize)?> List for $list {
            fn len(&self) -> usize {
                self.as_slice().len()
            }

            fn height(&self) -> u32 {
                self.iter().map(|child| child.label().height).max().unwrap_or(0)
            }

            fn bind(&mut self, binder: &mut Binder) {
                self.iter_mut().for_each(|child| child.bind(binder));
            }
        }

        impl<N: TypedNode $(, const $len: usize)?> Dispatch for $list {
            const MAY_BE_WATCHED: bool = N::MAY_BE_WATCHED;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn poll(&self, index: usize, child: NodeSlot<'_>, turn: Turn<'_>) -> Poll<Outcome> {
                self[index].poll(child, turn)
            }
        }
    };
}

slice!(Vec<N>);
slice!([N; LEN], LEN);

macro_rules! tuple {
    ($len:literal: $($N:ident $i:tt)*) => {
        impl<$($N: TypedNode),*> Children for ($($N,)*) {}

        impl<A, W, $($N: Fits<A, W>),*> Fits<A, W> for ($($N,)*) {}

        #[allow(unused, reason = "the empty tuple uses none of its arguments")]
        impl<$($N: TypedNode),*> List for ($($N,)*) {
            fn len(&self) -> usize {
                $len
            }

            fn height(&self) -> u32 {
                0u32 $(.max(self.$i.label().height))*
            }

            fn bind(&mut self, binder: &mut Binder) {
                $(self.$i.bind(binder);)*
            }
        }

        #[allow(unused, clippy::all, reason = "the empty tuple uses none of its arguments")]
        impl<$($N: TypedNode),*> Dispatch for ($($N,)*) {
            const MAY_BE_WATCHED: bool = false $(|| $N::MAY_BE_WATCHED)*;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn poll(&self, index: usize, child: NodeSlot<'_>, turn: Turn<'_>) -> Poll<Outcome> {
                match index {
                    $($i => self.$i.poll(child, turn),)*
                    _ => no_such_child(),
                }
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn first_at_once(&self, parent: NodeView<'_>, scope: &Scope<'_>) -> Option<Outcome> {
                $(if const { $i == 0 && $len > 1 } {
                    return self.$i.at_once(parent.child($i), scope);
                })*
                None
            }

            // Unrolled, so that going on to the next child is a fall-through and not a jump.
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn poll_from(
                &self,
                node: &mut NodeMut<'_>,
                mut index: usize,
                turn: Turn<'_>,
                mut go_on: impl FnMut(Outcome) -> bool,
            ) -> Poll<Outcome> {
                $(if index == $i {
                    let outcome = ready!(self.$i.poll(node.child($i), turn));
                    if !go_on(outcome) || $i + 1 == $len {
                        return Poll::Ready(outcome);
                    }
                    index += 1;
                })*
                no_such_child()
            }
        }
    };
}

tuple!(0:);
tuple!(1: N0 0);
tuple!(2: N0 0 N1 1);
tuple!(3: N0 0 N1 1 N2 2);
tuple!(4: N0 0 N1 1 N2 2 N3 3);
tuple!(5: N0 0 N1 1 N2 2 N3 3 N4 4);
tuple!(6: N0 0 N1 1 N2 2 N3 3 N4 4 N5 5);
tuple!(7: N0 0 N1 1 N2 2 N3 3 N4 4 N5 5 N6 6);
tuple!(8: N0 0 N1 1 N2 2 N3 3 N4 4 N5 5 N6 6 N7 7);
tuple!(9: N0 0 N1 1 N2 2 N3 3 N4 4 N5 5 N6 6 N7 7 N8 8);
tuple!(10: N0 0 N1 1 N2 2 N3 3 N4 4 N5 5 N6 6 N7 7 N8 8 N9 9);
tuple!(11: N0 0 N1 1 N2 2 N3 3 N4 4 N5 5 N6 6 N7 7 N8 8 N9 9 N10 10);
tuple!(12: N0 0 N1 1 N2 2 N3 3 N4 4 N5 5 N6 6 N7 7 N8 8 N9 9 N10 10 N11 11);

fn no_such_child() -> ! {
    unreachable!("a rule asked for a child that its node does not have")
}

/// Children, and then a test. A test is only ever reached by the table.
#[derive(Clone, Debug)]
pub struct WithTest<C, T>(pub(crate) C, pub(crate) T);

impl<A, W, C: Fits<A, W>, T: Fits<A, W>> Fits<A, W> for WithTest<C, T> {}

impl<C: List, T: TypedNode> List for WithTest<C, T> {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn height(&self) -> u32 {
        self.0.height().max(self.1.label().height)
    }

    fn bind(&mut self, binder: &mut Binder) {
        self.0.bind(binder);
        binder.begin_test();
        self.1.bind(binder);
    }
}

impl<C: Dispatch, T> Dispatch for WithTest<C, T> {
    const MAY_BE_WATCHED: bool = C::MAY_BE_WATCHED;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn poll(&self, index: usize, child: NodeSlot<'_>, turn: Turn<'_>) -> Poll<Outcome> {
        self.0.poll(index, child, turn)
    }
}

/// The children of a rule that has been given a closure over `A` and `W`, and has forgotten its type.
#[derive(Debug)]
pub struct WithTypes<C, A, W>(C, Types<A, W>);

impl<C, A, W> WithTypes<C, A, W> {
    pub(crate) fn new(children: C) -> Self {
        Self(children, PhantomData)
    }
}

impl<C: Clone, A, W> Clone for WithTypes<C, A, W> {
    fn clone(&self) -> Self {
        Self::new(self.0.clone())
    }
}

impl<C: Fits<A, W>, A, W> Fits<A, W> for WithTypes<C, A, W> {}

impl<C: List, A: 'static, W: 'static> List for WithTypes<C, A, W> {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn height(&self) -> u32 {
        self.0.height()
    }

    fn bind(&mut self, binder: &mut Binder) {
        self.0.bind(binder);
    }
}

impl<C: Dispatch, A, W> Dispatch for WithTypes<C, A, W> {
    const MAY_BE_WATCHED: bool = C::MAY_BE_WATCHED;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn poll(&self, index: usize, child: NodeSlot<'_>, turn: Turn<'_>) -> Poll<Outcome> {
        self.0.poll(index, child, turn)
    }
}
