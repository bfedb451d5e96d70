//! Children of different types. Taking turns, they share an enum; all at once, a struct.

use std::pin::Pin;
use std::task::Poll;

use pin_project::pin_project;

use super::{
    Children, List, Slots, begin, interrupt_slot, no_such_child, open_small, poll_slot, resume_slot,
};
use crate::Outcome;
use crate::engine::binder::Binder;
use crate::engine::saved::{Loader, Saver};
use crate::engine::scope::{Scope, Turn};
use crate::engine::{Fits, Interrupt, Opened, Protocol, Tests};
use crate::model::label::Label;

macro_rules! tuple {
    ($module:ident, $len:literal: $($N:ident $i:tt)*) => {
        #[allow(unused, clippy::all, reason = "the empty tuple uses none of its arguments")]
        mod $module {
            use super::*;

            impl<$($N: Protocol),*> Children for ($($N,)*) {}

            impl<A, W, $($N: Fits<A, W>),*> Fits<A, W> for ($($N,)*) {}

            impl<$($N: Protocol),*> List for ($($N,)*) {
                type One = One<$($N),*>;
                type All = All<$($N),*>;

                const MAY_BE_WATCHED: bool = false $(|| $N::MAY_BE_WATCHED)*;

                #[inline]
                fn len(&self) -> usize {
                    $len
                }

                fn label(&self, index: usize) -> &Label {
                    match index {
                        $($i => self.$i.label(),)*
                        _ => no_such_child(),
                    }
                }

                fn bind(&mut self, binder: &mut Binder) {
                    $(self.$i.bind(binder);)*
                }

                #[inline]
                fn probe(&self, index: usize, scope: &Scope<'_>, tests: Tests) -> Poll<Outcome> {
                    match index {
                        $($i => self.$i.probe(scope, tests),)*
                        _ => no_such_child(),
                    }
                }
            }

            #[pin_project(project = Running)]
            pub(crate) enum One<$($N: Protocol),*> {
                Idle,
                $($N(#[pin] $N::Run),)*
                /// Never built. A projection needs a field, which the empty tuple would lack.
                Never(std::convert::Infallible),
            }

            impl<$($N: Protocol),*> Default for One<$($N),*> {
                #[inline]
                fn default() -> Self {
                    Self::Idle
                }
            }

            impl<$($N: Protocol),*> Slots for One<$($N),*> {
                type Children = ($($N,)*);

                const TAKE_TURNS: bool = true;

                #[inline]
                fn is_running(&self, index: usize) -> bool {
                    self.first_running() == Some(index)
                }

                #[inline]
                fn first_running(&self) -> Option<usize> {
                    match self {
                        $(Self::$N(_) => Some($i),)*
                        _ => None,
                    }
                }

                // Unrolled, so that going on to the next child is a fall-through and not a jump.
                #[cfg_attr(not(debug_assertions), inline(always))]
                fn poll_from<const HOOKED: bool>(
                    mut self: Pin<&mut Self>,
                    children: &Self::Children,
                    mut index: usize,
                    turn: Turn<'_>,
                    mut go_on: impl FnMut(Outcome) -> bool,
                ) -> Poll<Outcome> {
                    $(if index == $i {
                        let outcome = 'ended: {
                            if matches!(*self, Self::Idle) {
                                match begin::<$N, HOOKED>(&children.$i, turn) {
                                    Opened::Ended(outcome) => break 'ended outcome,
                                    Opened::Unfinished(run) => self.set(Self::$N(run)),
                                }
                            }
                            let Running::$N(run) = self.as_mut().project() else { no_such_child() };
                            let outcome = std::task::ready!(children.$i.poll::<HOOKED>(run, turn));
                            self.set(Self::Idle);
                            outcome
                        };
                        if !go_on(outcome) || $i + 1 == $len {
                            return Poll::Ready(outcome);
                        }
                        index += 1;
                    })*
                    no_such_child()
                }

                #[cfg_attr(not(debug_assertions), inline(always))]
                fn open(
                    children: &Self::Children,
                    turn: Turn<'_>,
                    mut go_on: impl FnMut(Outcome) -> bool,
                ) -> Opened<Self> {
                    $(match open_small(&children.$i, turn) {
                        Some(Opened::Ended(outcome)) if go_on(outcome) && $i + 1 < $len => {}
                        Some(opened) => return opened.map(Self::$N),
                        None if $i == 0 => return Opened::Unfinished(Self::Idle),
                        None => return Opened::Unfinished(Self::$N(Default::default())),
                    })*
                    Opened::Unfinished(Self::Idle)
                }

                fn interrupt(
                    mut self: Pin<&mut Self>,
                    children: &Self::Children,
                    index: usize,
                    turn: Turn<'_>,
                    why: Interrupt,
                ) -> Poll<()> {
                    let interrupted: Poll<()> = match self.as_mut().project() {
                        $(Running::$N(run) if index == $i => children.$i.interrupt(run, turn, why),)*
                        _ => return Poll::Ready(()),
                    };
                    interrupted.map(|()| self.set(Self::Idle))
                }

                fn save(&self, children: &Self::Children, saver: &mut Saver<'_>) {
                    match self {
                        $(Self::$N(run) => children.$i.save(run, saver),)*
                        _ => {}
                    }
                }

                fn resume(children: &Self::Children, loader: &mut Loader<'_>) -> Self {
                    $(if let Some(run) = resume_slot(&children.$i, loader) {
                        return Self::$N(run);
                    })*
                    Self::Idle
                }
            }

            /// The last field is there because a projection needs one.
            #[pin_project]
            pub(crate) struct All<$($N: Protocol),*>($(#[pin] Option<$N::Run>,)* ());

            impl<$($N: Protocol),*> Default for All<$($N),*> {
                #[inline]
                fn default() -> Self {
                    Self($(None::<$N::Run>,)* ())
                }
            }

            impl<$($N: Protocol),*> Slots for All<$($N),*> {
                type Children = ($($N,)*);

                #[inline]
                fn is_running(&self, index: usize) -> bool {
                    false $(|| index == $i && self.$i.is_some())*
                }

                #[inline]
                fn first_running(&self) -> Option<usize> {
                    (0..$len).find(|&index| self.is_running(index))
                }

                #[inline]
                fn running_count(&self) -> usize {
                    0 $(+ usize::from(self.$i.is_some()))*
                }

                #[inline]
                fn next_due(self: Pin<&mut Self>, from: usize, _: bool, _: Turn<'_>) -> Option<usize> {
                    (from..$len).find(|&index| self.is_running(index))
                }

                #[inline]
                fn poll_from<const HOOKED: bool>(
                    mut self: Pin<&mut Self>,
                    children: &Self::Children,
                    mut index: usize,
                    turn: Turn<'_>,
                    mut go_on: impl FnMut(Outcome) -> bool,
                ) -> Poll<Outcome> {
                    $(if index == $i {
                        let slot = self.as_mut().project().$i;
                        let outcome = std::task::ready!(poll_slot::<$N, HOOKED>(&children.$i, slot, turn));
                        if !go_on(outcome) || $i + 1 == $len {
                            return Poll::Ready(outcome);
                        }
                        index += 1;
                    })*
                    no_such_child()
                }

                fn interrupt(
                    self: Pin<&mut Self>,
                    children: &Self::Children,
                    index: usize,
                    turn: Turn<'_>,
                    why: Interrupt,
                ) -> Poll<()> {
                    match index {
                        $($i => interrupt_slot(&children.$i, self.project().$i, turn, why),)*
                        _ => no_such_child(),
                    }
                }

                fn save(&self, children: &Self::Children, saver: &mut Saver<'_>) {
                    $(if let Some(run) = &self.$i {
                        children.$i.save(run, saver);
                    })*
                }

                fn resume(children: &Self::Children, loader: &mut Loader<'_>) -> Self {
                    Self($(resume_slot(&children.$i, loader),)* ())
                }
            }
        }
    };
}

tuple!(of0, 0:);
tuple!(of1, 1: N0 0);
tuple!(of2, 2: N0 0 N1 1);
tuple!(of3, 3: N0 0 N1 1 N2 2);
tuple!(of4, 4: N0 0 N1 1 N2 2 N3 3);
tuple!(of5, 5: N0 0 N1 1 N2 2 N3 3 N4 4);
tuple!(of6, 6: N0 0 N1 1 N2 2 N3 3 N4 4 N5 5);
tuple!(of7, 7: N0 0 N1 1 N2 2 N3 3 N4 4 N5 5 N6 6);
tuple!(of8, 8: N0 0 N1 1 N2 2 N3 3 N4 4 N5 5 N6 6 N7 7);
tuple!(of9, 9: N0 0 N1 1 N2 2 N3 3 N4 4 N5 5 N6 6 N7 7 N8 8);
tuple!(of10, 10: N0 0 N1 1 N2 2 N3 3 N4 4 N5 5 N6 6 N7 7 N8 8 N9 9);
tuple!(of11, 11: N0 0 N1 1 N2 2 N3 3 N4 4 N5 5 N6 6 N7 7 N8 8 N9 9 N10 10);
tuple!(of12, 12: N0 0 N1 1 N2 2 N3 3 N4 4 N5 5 N6 6 N7 7 N8 8 N9 9 N10 10 N11 11);
