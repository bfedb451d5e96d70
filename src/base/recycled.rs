//! Pinned boxes whose memory is reused, so that entering a boxed node does not allocate.
//!
//! # Invariants
//!
//! 1. A block for a layout that has a size class is allocated with that class's layout. So blocks
//!    of a class are interchangeable, and any thread may keep or free one.
//! 2. A spare block is owned by exactly one list, and its first word links to the next.
//! 3. A [`Recycled`] owns its block and the value in it. The value never moves, and the block is
//!    released only after the value's destructor has returned, so the value is pinned.
//! 4. An [`AnyPinned`] is a `Recycled<Tagged<T>>` with `T` forgotten. The tag is the block's first
//!    field and describes that `T`.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::any::TypeId;
use std::cell::Cell;
use std::marker::PhantomData;
use std::mem;
use std::ops::{Deref, DerefMut};
use std::pin::Pin;
use std::ptr::NonNull;

const WORD: usize = 8;
const CLASSES: usize = 256;
/// The most that a thread keeps for reuse. Blocks past it go back to the allocator. A reused block
/// would hide a use after free from a sanitizer, so `--cfg arborway_no_recycling` keeps none.
const MAX_SPARE_BYTES: usize = if cfg!(arborway_no_recycling) { 0 } else { 16 << 20 };

type Link = Option<NonNull<u8>>;

struct Spares {
    lists: [Cell<Link>; CLASSES],
    bytes: Cell<usize>,
}

thread_local! {
    static SPARES: Spares = const {
        Spares { lists: [const { Cell::new(None) }; CLASSES], bytes: Cell::new(0) }
    };
}

/// The size class of `layout`, if it has one, and the layout to allocate for it.
#[inline(always)]
fn classify(layout: Layout) -> (Option<usize>, Layout) {
    let size = layout.size().max(WORD);
    let class = size.div_ceil(WORD);
    let (class, size, align) = if class < CLASSES && layout.align() <= WORD {
        (Some(class), class * WORD, WORD)
    } else {
        (None, size, layout.align())
    };
    let layout = Layout::from_size_align(size, align).expect("rounding up keeps a layout valid");
    (class, layout)
}

impl Spares {
    #[inline]
    fn pop(&self, class: usize) -> Link {
        let block = self.lists[class].get()?;
        // SAFETY: a spare block starts with a link (2).
        self.lists[class].set(unsafe { block.cast::<Link>().read() });
        self.bytes.set(self.bytes.get() - class * WORD);
        Some(block)
    }
}

impl Drop for Spares {
    fn drop(&mut self) {
        for class in 0..CLASSES {
            while let Some(block) = self.pop(class) {
                // SAFETY: the list owned the block (2), which has its class's layout (1).
                unsafe {
                    let layout = Layout::from_size_align_unchecked(class * WORD, WORD);
                    alloc::dealloc(block.as_ptr(), layout);
                }
            }
        }
    }
}

#[inline(always)]
fn acquire(layout: Layout) -> NonNull<u8> {
    let (class, layout) = classify(layout);
    let spare = class.and_then(|class| SPARES.try_with(|spares| spares.pop(class)).ok()?);
    spare.unwrap_or_else(|| {
        // SAFETY: `classify` never gives a size of zero.
        let block = unsafe { alloc::alloc(layout) };
        NonNull::new(block).unwrap_or_else(|| alloc::handle_alloc_error(layout))
    })
}

/// # Safety
///
/// `block` came from `acquire(layout)` and is not used again.
#[inline(always)]
unsafe fn release(block: NonNull<u8>, layout: Layout) {
    let (class, layout) = classify(layout);
    let keep = |spares: &Spares| {
        let class = class.filter(|_| spares.bytes.get() < MAX_SPARE_BYTES)?;
        // SAFETY: the block is ours, and is large and aligned enough for a link (1).
        unsafe { block.cast().write(spares.lists[class].replace(Some(block))) };
        spares.bytes.set(spares.bytes.get() + class * WORD);
        Some(())
    };
    if SPARES.try_with(keep).ok().flatten().is_none() {
        // SAFETY: the block was allocated with this layout (1).
        unsafe { alloc::dealloc(block.as_ptr(), layout) };
    }
}

/// Like `Pin<Box<T>>`, in a reused block.
pub(crate) struct Recycled<T: ?Sized>(NonNull<T>, PhantomData<T>);

// SAFETY: it owns its `T` as a box does, and blocks may change threads (1).
unsafe impl<T: ?Sized + Send> Send for Recycled<T> {}

impl<T: ?Sized> Unpin for Recycled<T> {}

impl<T> Recycled<T> {
    #[inline]
    pub(crate) fn new(value: T) -> Self {
        let block = acquire(Layout::new::<T>()).cast::<T>();
        // SAFETY: the block is unused and fits a `T`.
        unsafe { block.write(value) };
        Self(block, PhantomData)
    }
}

impl<T: Default> Default for Recycled<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> Recycled<[Option<T>]> {
    /// A slice of `len` empty slots.
    pub(crate) fn vacant(len: usize) -> Self {
        let layout = Layout::array::<Option<T>>(len).expect("a node's children fit in memory");
        let first = acquire(layout).cast::<Option<T>>();
        // SAFETY: the block is unused and fits `len` slots.
        (0..len).for_each(|index| unsafe { first.add(index).write(None) });
        Self(NonNull::slice_from_raw_parts(first, len), PhantomData)
    }

    pub(crate) fn slot(&mut self, index: usize) -> Pin<&mut Option<T>> {
        // SAFETY: the slice is pinned (3), and so is each element.
        unsafe { Pin::new_unchecked(&mut self.0.as_mut()[index]) }
    }
}

impl<T: ?Sized> Deref for Recycled<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: it owns a live value (3).
        unsafe { self.0.as_ref() }
    }
}

impl<T: Unpin> DerefMut for Recycled<T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: it owns a live value (3), which does not mind being moved.
        unsafe { self.0.as_mut() }
    }
}

impl<T: ?Sized> Drop for Recycled<T> {
    #[inline]
    fn drop(&mut self) {
        /// Releases the block if the value's destructor panics.
        struct Block(NonNull<u8>, Layout);

        impl Drop for Block {
            #[cold]
            fn drop(&mut self) {
                // SAFETY: it came from `acquire` with this layout, and its value is gone (3).
                unsafe { release(self.0, self.1) };
            }
        }

        let (block, layout) = (self.0.cast(), Layout::for_value(&**self));
        let on_panic = Block(block, layout);
        // SAFETY: it owns a live value (3), which is not used again, and then its block. Here,
        // unlike in a destructor, the layout is a constant.
        unsafe {
            self.0.drop_in_place();
            mem::forget(on_panic);
            release(block, layout);
        }
    }
}

struct Tag {
    type_id: TypeId,
    drop: unsafe fn(NonNull<&'static Tag>),
}

#[repr(C)]
struct Tagged<T> {
    tag: &'static Tag,
    value: T,
}

impl<T: 'static> Tagged<T> {
    const TAG: &'static Tag = &Tag {
        type_id: TypeId::of::<T>(),
        drop: |block| drop(Recycled::<Self>(block.cast(), PhantomData)),
    };
}

/// A pinned value of any type, behind one word. Checking its type takes no virtual call.
pub(crate) struct AnyPinned(NonNull<&'static Tag>);

// SAFETY: `new` takes only `Send` values.
unsafe impl Send for AnyPinned {}

impl AnyPinned {
    #[inline]
    pub(crate) fn new<T: Send + 'static>(value: T) -> Self {
        let tag = Tagged::<T>::TAG;
        let boxed = mem::ManuallyDrop::new(Recycled::new(Tagged { tag, value }));
        Self(boxed.0.cast())
    }

    #[inline]
    fn tag(&self) -> &'static Tag {
        // SAFETY: the block starts with its tag (4).
        unsafe { self.0.read() }
    }

    #[inline]
    fn tagged<T: 'static>(&self) -> NonNull<Tagged<T>> {
        assert!(
            // A constant can have several addresses, so only a match settles it.
            std::ptr::eq(self.tag(), Tagged::<T>::TAG) || self.tag().type_id == TypeId::of::<T>(),
            "a node was given another node's state"
        );
        self.0.cast()
    }

    /// Where the block begins, for a prefetch.
    #[inline]
    pub(crate) fn address(&self) -> *const () {
        self.0.as_ptr().cast()
    }

    pub(crate) fn get<T: 'static>(&self) -> &T {
        // SAFETY: `tagged` checked the type (4).
        unsafe { &self.tagged().as_ref().value }
    }

    #[inline]
    pub(crate) fn get_mut<T: 'static>(&mut self) -> Pin<&mut T> {
        // SAFETY: `tagged` checked the type (4), and the value is pinned (3).
        unsafe { Pin::new_unchecked(&mut self.tagged().as_mut().value) }
    }
}

impl Drop for AnyPinned {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the tag's function is for this block's type (4), and the block is not used again.
        unsafe { (self.tag().drop)(self.0) };
    }
}
