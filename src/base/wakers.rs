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
//! 4. A wake sets its bit, and returns only once the group is in the inbox and the parent has been
//!    told. A drain unlists a group before it takes the bits. So the first drain after a wake reports
//!    it, even while another thread stands still in the middle of one. `tests/loom` checks that.
#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{RawWaker, RawWakerVTable, Waker};

use super::bitset::ones;
use super::lock;

const GROUP: usize = 64;

#[derive(Debug)]
#[repr(align(64))]
struct Group {
    woken: AtomicU64,
    /// Whether it is in the inbox. It changes only under that lock.
    is_listed: AtomicBool,
    number: usize,
    inbox: Arc<Inbox>,
}

impl Group {
    fn list(&self) {
        let mut tray = lock(&self.inbox.tray);
        if self.is_listed.load(Ordering::Relaxed) {
            return;
        }
        tray.groups.push(self.number);
        self.inbox.any.store(true, Ordering::Release);
        let parent = tray.parent.take();
        parent.iter().for_each(Waker::wake_by_ref);
        self.is_listed.store(true, Ordering::Release);
        // Before the parent, whose drop may be that of a whole task.
        drop(tray);
    }
}

#[derive(Debug, Default)]
struct Inbox {
    tray: Mutex<Tray>,
    /// Whether the tray has groups, for a look without the lock.
    any: AtomicBool,
}

#[derive(Debug, Default)]
struct Tray {
    groups: Vec<usize>,
    parent: Option<Waker>,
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
                is_listed: AtomicBool::new(false),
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
        let mut tray = lock(&self.inbox.tray);
        let is_known = tray.parent.as_ref().is_some_and(|known| known.will_wake(parent));
        let _replaced = (!is_known).then(|| tray.parent.replace(parent.clone()));
        drop(tray);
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
        let mut tray = lock(&self.inbox.tray);
        self.inbox.any.store(false, Ordering::Release);
        for number in tray.groups.drain(..) {
            let group = &self.groups[number];
            group.is_listed.store(false, Ordering::Relaxed);
            let woken = group.woken.swap(0, Ordering::AcqRel);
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
#[repr(transparent)]
pub(crate) struct SlotWaker<'a>(ManuallyDrop<Waker>, PhantomData<&'a Wakers>);

impl SlotWaker<'_> {
    /// The waker in `cell`, whichever that is at the time.
    #[inline(always)]
    pub(crate) fn pointer(cell: &UnsafeCell<Self>) -> NonNull<Waker> {
        NonNull::from(cell).cast()
    }

    /// Becomes the waker of the next slot.
    ///
    /// # Safety
    ///
    /// That slot is in the same group.
    #[inline(always)]
    pub(crate) unsafe fn step(&mut self) {
        // SAFETY: the data still points into the group (1, 2), and is still borrowed (3).
        self.0 = ManuallyDrop::new(unsafe { Waker::new(self.data().byte_add(1), self.vtable()) });
    }
}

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
    group.woken.fetch_or(bit, Ordering::AcqRel);
    if !group.is_listed.load(Ordering::Acquire) {
        group.list();
    }
}

unsafe fn release(data: *const ()) {
    // SAFETY: a dropped waker owns a count (2).
    unsafe { Arc::decrement_strong_count(group_of(data)) };
}
