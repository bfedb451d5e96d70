//! A waker for each of many slots, at the price of one allocation for every 64.
//!
//! A waker's data is the address of its slot's [`Group`], with the slot's place in the group in the
//! low six bits.
//!
//! # Invariants
//!
//! 1. A `Group` is aligned to 64, so the low six bits of its address are free.
//! 2. The address comes from `Arc::as_ptr`, and every waker that can be dropped owns one count of
//!    that `Arc`.
//! 3. A [`SlotWaker`] owns no count. It borrows the `Arc`, is never dropped as a `Waker`, and
//!    lends only `&Waker`, which cannot be consumed.
//! 4. Whoever sets the first bit of a group lists the group in the inbox, and the list is taken
//!    before the bits are. So no set bit is ever unlisted, and no wake is lost.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{RawWaker, RawWakerVTable, Waker};

use futures::task::AtomicWaker;

use super::bitset::ones;
use super::lock;

const GROUP: usize = 64;

#[derive(Debug)]
#[repr(align(64))]
struct Group {
    woken: AtomicU64,
    number: usize,
    inbox: Arc<Inbox>,
}

#[derive(Debug, Default)]
struct Inbox {
    groups: Mutex<Vec<usize>>,
    /// Whether `groups` has entries, for a look without the lock.
    any: AtomicBool,
    parent: AtomicWaker,
}

/// The wakers of a set of slots, and the record of which were woken.
#[derive(Debug, Default)]
pub(crate) struct Wakers {
    groups: Vec<Arc<Group>>,
    inbox: Arc<Inbox>,
}

impl Wakers {
    /// Makes room for slots below `len`.
    pub(crate) fn grow(&mut self, len: usize) {
        for number in self.groups.len()..len.div_ceil(GROUP) {
            self.groups.push(Arc::new(Group {
                woken: AtomicU64::new(0),
                number,
                inbox: Arc::clone(&self.inbox),
            }));
        }
    }

    #[inline]
    pub(crate) fn waker(&self, slot: usize) -> SlotWaker<'_> {
        self.group(slot).waker(slot)
    }

    /// The 64 slots that `slot` is among.
    #[inline]
    pub(crate) fn group(&self, slot: usize) -> WakerGroup<'_> {
        WakerGroup(Arc::as_ptr(&self.groups[slot / GROUP]), PhantomData)
    }

    /// Has the next wake of any slot wake `parent` too. Call it before [`drain`](Self::drain).
    pub(crate) fn forward_to(&self, parent: &Waker) {
        self.inbox.parent.register(parent);
    }

    #[inline]
    pub(crate) fn alert(&self) -> Alert<'_> {
        Alert(&self.inbox.any)
    }

    /// Reports the slots woken since the last call, in no particular order.
    pub(crate) fn drain(&self, mut report: impl FnMut(usize)) {
        if !self.alert().is_raised() {
            return;
        }
        let mut listed = lock(&self.inbox.groups);
        self.inbox.any.store(false, Ordering::Release);
        for number in listed.drain(..) {
            let woken = self.groups[number].woken.swap(0, Ordering::AcqRel);
            ones(woken).for_each(|place| report(number * GROUP + place));
        }
    }
}

/// Raised by any wake, until the next [`drain`](Wakers::drain).
#[derive(Clone, Copy)]
pub(crate) struct Alert<'a>(&'a AtomicBool);

impl Alert<'_> {
    #[inline]
    pub(crate) fn is_raised(self) -> bool {
        self.0.load(Ordering::Acquire)
    }

    pub(crate) fn raise(self) {
        self.0.store(true, Ordering::Release);
    }
}

/// The wakers of 64 slots, looked up once.
#[derive(Clone, Copy)]
pub(crate) struct WakerGroup<'a>(*const Group, PhantomData<&'a Wakers>);

impl<'a> WakerGroup<'a> {
    #[inline]
    pub(crate) fn waker(self, slot: usize) -> SlotWaker<'a> {
        let data = self.0.wrapping_byte_add(slot % GROUP).cast();
        // SAFETY: `data` is as `VTABLE` expects (1, 2), and the result borrows the `Arc` (3).
        let waker = unsafe { Waker::new(data, &VTABLE) };
        SlotWaker(ManuallyDrop::new(waker), PhantomData)
    }
}

/// One slot's waker, which costs nothing until it is cloned.
pub(crate) struct SlotWaker<'a>(ManuallyDrop<Waker>, PhantomData<&'a Wakers>);

impl Deref for SlotWaker<'_> {
    type Target = Waker;

    #[inline]
    fn deref(&self) -> &Waker {
        &self.0
    }
}

static VTABLE: RawWakerVTable = RawWakerVTable::new(clone, wake, wake_by_ref, release);

fn group_of(data: *const ()) -> *const Group {
    data.map_addr(|address| address & !(GROUP - 1)).cast()
}

unsafe fn clone(data: *const ()) -> RawWaker {
    // SAFETY: the waker being cloned keeps the `Arc` alive (2, 3).
    unsafe { Arc::increment_strong_count(group_of(data)) };
    RawWaker::new(data, &VTABLE)
}

unsafe fn wake(data: *const ()) {
    // SAFETY: a consumed waker owns a count (2), which is given up last.
    unsafe {
        wake_by_ref(data);
        release(data);
    }
}

unsafe fn wake_by_ref(data: *const ()) {
    // SAFETY: the waker keeps the `Arc` alive (2, 3).
    let group = unsafe { &*group_of(data) };
    let bit = 1 << (data.addr() % GROUP);
    if group.woken.fetch_or(bit, Ordering::AcqRel) == 0 {
        let mut listed = lock(&group.inbox.groups);
        listed.push(group.number);
        group.inbox.any.store(true, Ordering::Release);
        drop(listed);
        group.inbox.parent.wake();
    }
}

unsafe fn release(data: *const ()) {
    // SAFETY: a dropped waker owns a count (2).
    unsafe { Arc::decrement_strong_count(group_of(data)) };
}
