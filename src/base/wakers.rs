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
//! 5. The parent may be anyone's waker, so it is never cloned, woken or dropped under the lock. To
//!    keep (4), every wake tells the parent itself until one of them has finished doing so.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{RawWaker, RawWakerVTable, Waker};

use super::bitset::ones;
use super::current_shard::ShardId;
use super::lock;

const GROUP: usize = 64;

#[derive(Debug)]
#[repr(align(64))]
struct Group {
    woken: AtomicU64,
    /// Whether it is in the inbox. It changes only under that lock.
    is_listed: AtomicBool,
    /// Whether it is listed and the parent has been told, so that a wake need only set its bit.
    is_reported: AtomicBool,
    number: usize,
    id: TaskId,
    /// The last shard in which one of its slots subscribed to something, or zero.
    shard: AtomicU64,
    inbox: Arc<Inbox>,
}

impl Group {
    /// The part of a wake that runs no foreign code. The caller must [`tell`](Self::tell) the rest.
    #[inline]
    fn mark(&self, slots: u64) -> Option<Untold> {
        self.woken.fetch_or(slots, Ordering::AcqRel);
        if self.is_reported.load(Ordering::Acquire) { None } else { self.list() }
    }

    fn list(&self) -> Option<Untold> {
        let mut list = lock(&self.inbox.list);
        if !self.is_listed.load(Ordering::Relaxed) {
            self.is_listed.store(true, Ordering::Relaxed);
            list.groups.push(self.number);
            self.inbox.any.store(true, Ordering::Release);
        }
        match &list.parent {
            Some(parent) if !list.is_parent_told => {
                Some(Untold { parent: Arc::clone(parent), round: list.round })
            }
            _ => {
                self.is_reported.store(true, Ordering::Release);
                None
            }
        }
    }

    fn tell(&self, untold: &Untold) {
        untold.parent.wake_by_ref();
        let mut list = lock(&self.inbox.list);
        // In a later round the owner may have used this wake up, and needs the next one too.
        if list.round == untold.round {
            list.is_parent_told = true;
            self.is_reported.store(true, Ordering::Release);
        }
    }
}

/// A parent that has yet to hear of a wake.
struct Untold {
    parent: Arc<Waker>,
    round: u64,
}

#[derive(Debug, Default)]
struct Inbox {
    list: Mutex<WakeList>,
    /// Whether the list has groups, for a look without the lock.
    any: AtomicBool,
}

#[derive(Debug, Default)]
struct WakeList {
    groups: Vec<usize>,
    /// In an `Arc`, so that it can be taken out of the lock without a call to its `clone` (5).
    parent: Option<Arc<Waker>>,
    is_parent_told: bool,
    /// Counts the calls of `forward_to` and `drain`.
    round: u64,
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
                is_reported: AtomicBool::new(false),
                number,
                id: TaskId::new(),
                shard: AtomicU64::new(0),
                inbox: Arc::clone(&self.inbox),
            }));
        }
    }

    /// Forgets the slots from `len` on, which is a multiple of 64. Their wakers then wake nobody.
    pub(crate) fn shrink(&mut self, len: usize) {
        self.groups.truncate(len / GROUP);
        self.groups.shrink_to_fit();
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
        let mut list = lock(&self.inbox.list);
        let mut replaced = None;
        if !list.parent.as_ref().is_some_and(|known| known.will_wake(parent)) {
            drop(list);
            let parent = Arc::new(parent.clone());
            list = lock(&self.inbox.list);
            replaced = list.parent.replace(parent);
        }
        list.is_parent_told = false;
        list.round += 1;
        drop(list);
        drop(replaced);
    }

    #[inline]
    pub(crate) fn alert(&self) -> Alert<'_> {
        Alert(&self.inbox.any)
    }

    /// Reports the slots woken since the last call, in no particular order.
    ///
    /// `report` runs under the lock, so it must not wake a slot or use a board.
    pub(crate) fn drain(&self, mut report: impl FnMut(usize)) {
        if !self.alert().is_raised() {
            return;
        }
        let mut list = lock(&self.inbox.list);
        self.inbox.any.store(false, Ordering::Release);
        list.round += 1;
        for number in list.groups.drain(..) {
            // A forgotten group may be listed too. Looking at its successor instead does no harm.
            let Some(group) = self.groups.get(number) else { continue };
            group.is_listed.store(false, Ordering::Relaxed);
            group.is_reported.store(false, Ordering::Relaxed);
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
    /// Whether the slot has been woken since the last [`drain`](Wakers::drain).
    #[inline]
    pub(crate) fn is_woken(&self) -> bool {
        self.group().woken.load(Ordering::Acquire) & bit_of(self.data()) != 0
    }

    #[inline]
    fn group(&self) -> ManuallyDrop<Arc<Group>> {
        // SAFETY: the address is that of a live `Arc` (2, 3), whose count this does not give up.
        ManuallyDrop::new(unsafe { Arc::from_raw(group_of(self.data())) })
    }
}

impl Deref for SlotWaker<'_> {
    type Target = Waker;

    #[inline]
    fn deref(&self) -> &Waker {
        &self.0
    }
}

/// Tells one subscriber from all others in the process. Later ones sort after earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TaskId(u64);

impl TaskId {
    /// Sorts before every id.
    pub(crate) const MIN: Self = Self(0);

    pub(crate) fn new() -> Self {
        // Named in full, since the loom models swap the imported type for one with no `const` form.
        static NEXT: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// Who is to be woken when something changes.
#[derive(Clone, Copy)]
pub(crate) enum Subscriber<'a> {
    /// A slot, which can be listed as one bit beside the others of its group.
    Slot(&'a SlotWaker<'a>),
    /// Any other waker, which is known by the id.
    Task(TaskId, &'a Waker),
}

impl<'a> Subscriber<'a> {
    #[inline]
    pub(crate) fn waker(self) -> &'a Waker {
        match self {
            Self::Slot(slot) => slot,
            Self::Task(_, waker) => waker,
        }
    }

    /// The id that it is listed under, and its bits there. The slots of a group share an id.
    #[inline]
    pub(crate) fn place(self) -> (TaskId, u64) {
        match self {
            Self::Slot(slot) => (slot.group().id, bit_of(slot.data())),
            Self::Task(id, _) => (id, u64::MAX),
        }
    }
}

/// Some slots of one group. Dropping it may drop the parent, which is foreign code.
pub(crate) struct SlotSet {
    group: Arc<Group>,
    mask: u64,
}

impl SlotSet {
    /// An empty set for the group of `slot`.
    pub(crate) fn beside(slot: &SlotWaker<'_>) -> Self {
        Self { group: Arc::clone(&slot.group()), mask: 0 }
    }

    pub(crate) fn id(&self) -> TaskId {
        self.group.id
    }

    pub(crate) fn mask(&self) -> u64 {
        self.mask
    }

    /// Adds slots, and notes which shard is polling the group.
    pub(crate) fn insert(&mut self, mask: u64) {
        self.mask |= mask;
        if let Some(shard) = ShardId::current() {
            self.group.shard.store(shard.to_bits(), Ordering::Relaxed);
        }
    }

    pub(crate) fn remove(&mut self, mask: u64) {
        self.mask &= !mask;
    }

    pub(crate) fn is_in(&self, shard: ShardId) -> bool {
        self.group.shard.load(Ordering::Relaxed) == shard.to_bits()
    }

    /// Wakes the slots and empties the set. It runs no foreign code, so a lock may be held.
    #[must_use]
    pub(crate) fn wake(&mut self) -> Option<ParentWake> {
        let mask = Some(std::mem::take(&mut self.mask)).filter(|&mask| mask != 0)?;
        self.group.mark(mask).map(|untold| ParentWake(Arc::clone(&self.group), untold))
    }
}

/// What is left of a [`SlotSet::wake`], to be finished when no lock is held.
pub(crate) struct ParentWake(Arc<Group>, Untold);

impl ParentWake {
    pub(crate) fn finish(&self) {
        self.0.tell(&self.1);
    }
}

static VTABLE: RawWakerVTable = RawWakerVTable::new(clone, wake, wake_by_ref, release);

fn group_of(data: *const ()) -> *const Group {
    data.map_addr(|address| address & !(GROUP - 1)).cast()
}

fn bit_of(data: *const ()) -> u64 {
    1 << (data.addr() % GROUP)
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
    if let Some(untold) = group.mark(bit_of(data)) {
        group.tell(&untold);
    }
}

unsafe fn release(data: *const ()) {
    // SAFETY: a dropped waker owns a count (2).
    unsafe { Arc::decrement_strong_count(group_of(data)) };
}
