//! Children of one type, in an array or a `Vec`.

use std::marker::PhantomData;
use std::pin::Pin;
use std::task::{Poll, ready};

use pin_project::pin_project;

use super::wide::{self, Wide};
use super::{
    Children, List, Slots, begin, interrupt_slot, open_small, poll_filled, poll_slot, resume_slot,
};
use crate::Outcome;
use crate::base::recycled::Recycled;
use crate::engine::binder::Binder;
use crate::engine::saved::{Loader, Saver};
use crate::engine::scope::{Scope, Turn};
use crate::engine::{Fits, Interrupt, Opened, Protocol, Tests};
use crate::model::label::Label;

macro_rules! slice {
    ($list:ty $(, $len:ident)?) => {
        impl<N: Protocol $(, const $len: usize)?> Children for $list {}

        impl<A, W, N: Fits<A, W> $(, const $len: usize)?> Fits<A, W> for $list {}

        impl<N: Protocol $(, const $len: usize)?> List for $list {
            type One = One<Self, N>;
            type All = All<Self, N>;

            const MAY_BE_WATCHED: bool = N::MAY_BE_WATCHED;

            #[inline]
            fn len(&self) -> usize {
                self.as_slice().len()
            }

            fn label(&self, index: usize) -> &Label {
                self[index].label()
            }

            fn bind(&mut self, binder: &mut Binder) {
                self.iter_mut().for_each(|child| child.bind(binder));
            }

            #[inline]
            fn probe(&self, index: usize, scope: &Scope<'_>, tests: Tests) -> Poll<Outcome> {
                self[index].probe(scope, tests)
            }
        }
    };
}

slice!(Vec<N>);
slice!([N; LEN], LEN);

#[pin_project]
pub(crate) struct One<L, N: Protocol> {
    #[pin]
    slot: Option<N::Run>,
    /// Whose state `slot` holds.
    index: u32,
    list: PhantomData<L>,
}

impl<L, N: Protocol> One<L, N> {
    fn new(index: usize, slot: Option<N::Run>) -> Self {
        Self { slot, index: index as u32, list: PhantomData }
    }
}

impl<L, N: Protocol> Default for One<L, N> {
    fn default() -> Self {
        Self::new(0, None)
    }
}

impl<L: List + AsRef<[N]>, N: Protocol> Slots for One<L, N> {
    type Children = L;

    const TAKE_TURNS: bool = true;

    #[inline]
    fn is_running(&self, index: usize) -> bool {
        self.first_running() == Some(index)
    }

    #[inline]
    fn first_running(&self) -> Option<usize> {
        self.slot.is_some().then_some(self.index as usize)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn poll_from<const HOOKED: bool>(
        self: Pin<&mut Self>,
        children: &L,
        mut index: usize,
        turn: Turn<'_>,
        mut go_on: impl FnMut(Outcome) -> bool,
    ) -> Poll<Outcome> {
        let (mut this, children) = (self.project(), children.as_ref());
        let mut is_last = |outcome, index| !go_on(outcome) || index + 1 >= children.len();
        loop {
            if this.slot.is_none() {
                // A loop of its own, in which a child that ends at once touches no state.
                let run = loop {
                    match begin::<N, HOOKED>(&children[index], turn) {
                        Opened::Ended(outcome) if is_last(outcome, index) => {
                            return Poll::Ready(outcome);
                        }
                        Opened::Ended(_) => index += 1,
                        Opened::Unfinished(run) => break run,
                    }
                };
                *this.index = index as u32;
                this.slot.set(Some(run));
            }
            let outcome =
                ready!(poll_filled::<N, HOOKED>(&children[index], this.slot.as_mut(), turn));
            if is_last(outcome, index) {
                return Poll::Ready(outcome);
            }
            index += 1;
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn open(children: &L, turn: Turn<'_>, mut go_on: impl FnMut(Outcome) -> bool) -> Opened<Self> {
        let children = children.as_ref();
        for (index, child) in children.iter().enumerate() {
            match open_small(child, turn) {
                Some(Opened::Ended(outcome)) if go_on(outcome) && index + 1 < children.len() => {}
                Some(opened) => return opened.map(|run| Self::new(index, Some(run))),
                None => break,
            }
        }
        Opened::Unfinished(Self::default())
    }

    fn interrupt(
        self: Pin<&mut Self>,
        children: &L,
        index: usize,
        turn: Turn<'_>,
        why: Interrupt,
    ) -> Poll<()> {
        if !self.is_running(index) {
            return Poll::Ready(());
        }
        interrupt_slot(&children.as_ref()[index], self.project().slot, turn, why)
    }

    fn save(&self, children: &L, saver: &mut Saver<'_>) {
        if let Some(run) = &self.slot {
            children.as_ref()[self.index as usize].save(run, saver);
        }
    }

    fn resume(children: &L, loader: &mut Loader<'_>) -> Self {
        let mut children = children.as_ref().iter().enumerate();
        let running =
            children.find_map(|(index, child)| Some((index, resume_slot(child, loader)?)));
        running.map_or_else(Self::default, |(index, run)| Self::new(index, Some(run)))
    }
}

pub(crate) struct All<L, N: Protocol> {
    /// Made when the first child begins.
    slots: Option<Recycled<[Option<N::Run>]>>,
    running: usize,
    wide: Option<Box<Wide>>,
    list: PhantomData<fn() -> L>,
}

impl<L, N: Protocol> Default for All<L, N> {
    fn default() -> Self {
        Self { slots: None, running: 0, wide: None, list: PhantomData }
    }
}

impl<L, N: Protocol> All<L, N> {
    fn slots(&self) -> &[Option<N::Run>] {
        self.slots.as_deref().unwrap_or_default()
    }

    fn make_room(&mut self, len: usize) -> &mut Recycled<[Option<N::Run>]> {
        self.slots.get_or_insert_with(|| {
            self.wide = (len > wide::THRESHOLD).then(|| Box::new(Wide::new(len)));
            Recycled::vacant(len)
        })
    }

    /// Works on one child's slot, in that child's own turn if the list is wide.
    fn with_slot<T>(
        &mut self,
        len: usize,
        index: usize,
        turn: Turn<'_>,
        work: impl FnOnce(Pin<&mut Option<N::Run>>, Turn<'_>) -> Poll<T>,
    ) -> Poll<T> {
        self.make_room(len);
        let slot = self.slots.as_mut().expect("room was just made").slot(index);
        self.running -= usize::from(slot.is_some());
        let polled = match &mut self.wide {
            Some(wide) => wide.in_own_turn(index, turn, |turn| work(slot, turn)),
            None => work(slot, turn),
        };
        self.running += usize::from(polled.is_pending());
        polled
    }
}

impl<L: List + AsRef<[N]>, N: Protocol> Slots for All<L, N> {
    type Children = L;

    fn is_running(&self, index: usize) -> bool {
        self.slots().get(index).is_some_and(Option::is_some)
    }

    fn first_running(&self) -> Option<usize> {
        self.slots().iter().position(Option::is_some)
    }

    fn running_count(&self) -> usize {
        self.running
    }

    fn next_due(mut self: Pin<&mut Self>, from: usize, all: bool, turn: Turn<'_>) -> Option<usize> {
        let Self { slots, wide, .. } = &mut *self;
        let slots = slots.as_deref()?;
        let is_running = |&index: &usize| slots[index].is_some();
        match wide {
            Some(wide) => wide.next_due(from, all, turn, is_running),
            None => (from..slots.len()).find(is_running),
        }
    }

    fn poll_from<const HOOKED: bool>(
        mut self: Pin<&mut Self>,
        children: &L,
        mut index: usize,
        turn: Turn<'_>,
        mut go_on: impl FnMut(Outcome) -> bool,
    ) -> Poll<Outcome> {
        let children = children.as_ref();
        loop {
            let outcome = ready!(self.with_slot(children.len(), index, turn, |slot, turn| {
                poll_slot::<N, HOOKED>(&children[index], slot, turn)
            }));
            index += 1;
            if !go_on(outcome) || index == children.len() {
                return Poll::Ready(outcome);
            }
        }
    }

    fn interrupt(
        mut self: Pin<&mut Self>,
        children: &L,
        index: usize,
        turn: Turn<'_>,
        why: Interrupt,
    ) -> Poll<()> {
        let children = children.as_ref();
        self.with_slot(children.len(), index, turn, |slot, turn| {
            interrupt_slot(&children[index], slot, turn, why)
        })
    }

    fn save(&self, children: &L, saver: &mut Saver<'_>) {
        for (child, slot) in children.as_ref().iter().zip(self.slots()) {
            if let Some(run) = slot {
                child.save(run, saver);
            }
        }
    }

    fn resume(children: &L, loader: &mut Loader<'_>) -> Self {
        let (mut all, children) = (Self::default(), children.as_ref());
        for (index, child) in children.iter().enumerate() {
            if let Some(run) = resume_slot(child, loader) {
                all.make_room(children.len()).slot(index).set(Some(run));
                all.running += 1;
            }
        }
        all
    }
}
