//! An agent's block: one allocation, laid out when its tree is built.
//!
//! ```text
//! | header | tags | plain states | sensors | marks || records | owned values |
//! ```
//!
//! Children that take turns share one *level*, and so the same room; children that run at once,
//! and tests, have room side by side. A level's *tag* says which of its nodes is running. All
//! before the double bar is `Copy`, so a checkpoint takes it as bytes.
//!
//! # Invariants
//!
//! 1. The header, tags, sensors, marks and records always hold values of their types, and are
//!    only reached as cells. An [`At`] is used only on blocks of the layout that it came from.
//! 2. A node is running if its level's tag names it. Its parent is then running too, and
//!    [`Layout::new`] gives nodes that can be running together room that does not overlap.
//! 3. A node's plain state and owned value are initialised, with the types that its [`Needs`]
//!    name, if it is running and its tag has their flag. An owned value never moves, and is
//!    dropped before its tag is reused.
//! 4. A [`NodeMut`] is for a running node. The handles that exist at one time are a chain of unique
//!    reborrows from the block. Only a [`NodeSlot`] ends a node, and a `NodeMut` gives slots only for
//!    nodes with a higher id, so none ends a node that an outer `NodeMut` is for.
//! 5. A handle's `place` is one of its layout's places, and may reach them all. A [`PlaceName`] is
//!    made only from what that layout's places, or its blocks' tags, say.
#![allow(unsafe_code)]

use std::alloc;
use std::any::TypeId;
use std::cell::Cell;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::pin::Pin;
use std::ptr::NonNull;
use std::sync::Arc;

use super::header::Header;
use super::mark::Mark;
use super::records::Records;
use super::sensor::Sensor;
use crate::base::prefetch::prefetch;
use crate::base::unwind::{Panic, catch};
use crate::model::node_id::NodeId;

const HAS_STATE: u32 = 1;
const HAS_OWNED: u32 = 2;
const FLAGS: u32 = HAS_STATE | HAS_OWNED;

/// A larger owned value is boxed, so that one rare leaf does not make every agent large.
const fn is_inline<T>() -> bool {
    size_of::<T>() <= 512 && align_of::<T>() <= 16
}

const ALIGN: usize = 16;

/// What one node needs of a block.
#[derive(Clone, Copy, Default)]
pub(crate) struct Needs {
    /// For a test, the node for whose run its sensor lasts.
    pub(crate) parent: Option<NodeId>,
    pub(crate) link: Link,
    pub(crate) is_concurrent: bool,
    pub(crate) has_records: bool,
    pub(crate) state: Option<PlainType>,
    pub(crate) owned: Option<OwnedType>,
}

/// What a node is to its parent.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Link {
    #[default]
    Child,
    Test,
    /// A test that ends at once, and so is never running.
    InstantTest,
}

#[derive(Clone, Copy)]
pub(crate) struct PlainType(&'static TypeId, usize);

impl PlainType {
    pub(crate) const fn of<S: Copy + Send + 'static>() -> Self {
        Self(type_of::<S>(), size_of::<S>())
    }
}

#[derive(Clone, Copy)]
pub(crate) struct OwnedType {
    id: &'static TypeId,
    layout: alloc::Layout,
    drop: unsafe fn(NonNull<u8>),
}

impl OwnedType {
    pub(crate) const fn of<T: Send + 'static>() -> Self {
        let inline = is_inline::<T>();
        let layout =
            if inline { alloc::Layout::new::<T>() } else { alloc::Layout::new::<Box<T>>() };
        Self { id: type_of::<T>(), layout, drop: drop_owned::<T> }
    }
}

/// # Safety
///
/// `room` holds an owned `T`, which is not used again.
unsafe fn drop_owned<T>(room: NonNull<u8>) {
    // SAFETY: the caller promises it.
    unsafe {
        if const { is_inline::<T>() } {
            room.cast::<T>().drop_in_place();
        } else {
            room.cast::<Box<T>>().drop_in_place();
        }
    }
}

/// # Safety
///
/// `room` holds an owned `T`.
#[inline(always)]
unsafe fn owned_at<T>(room: NonNull<u8>) -> NonNull<T> {
    // SAFETY: the caller promises it, and a box is laid out as a pointer.
    if const { is_inline::<T>() } { room.cast() } else { unsafe { room.cast().read() } }
}

#[inline(always)]
const fn type_of<T: 'static>() -> &'static TypeId {
    const { &TypeId::of::<T>() }
}

#[inline(always)]
fn check_type<T: 'static>(known: &'static TypeId) {
    #[cold]
    #[inline(never)]
    fn compare(known: &TypeId, wanted: &TypeId) {
        assert!(known == wanted, "a node was asked for state of a type that it did not declare");
    }

    // A constant can have several addresses, so only a match settles it.
    if !std::ptr::eq(known, type_of::<T>()) {
        compare(known, type_of::<T>());
    }
}

/// Stands for no type at all.
enum Undeclared {}

/// An amount of each of a block's sections, or a position in each.
#[derive(Clone, Copy, Default)]
struct Room {
    levels: usize,
    state: usize,
    sensors: usize,
    records: usize,
    owned: usize,
}

impl Room {
    fn of(needs: &Needs) -> Self {
        let padded =
            |it: OwnedType| it.layout.size().next_multiple_of(8) + it.layout.align() / 16 * 8;
        Self {
            levels: usize::from(needs.link != Link::InstantTest),
            state: needs.state.map_or(0, |it| it.1),
            sensors: usize::from(needs.link != Link::Child),
            records: usize::from(needs.has_records),
            owned: needs.owned.map_or(0, padded),
        }
    }

    fn zip(self, other: Self, join: fn(usize, usize) -> usize) -> Self {
        Self {
            levels: join(self.levels, other.levels),
            state: join(self.state, other.state),
            sensors: join(self.sensors, other.sensors),
            records: join(self.records, other.records),
            owned: join(self.owned, other.owned),
        }
    }

    fn plus(self, other: Self) -> Self {
        self.zip(other, |a, b| a + b)
    }
}

/// Where a `T` is in a block, in bytes.
struct At<T>(u32, PhantomData<fn() -> T>);

impl<T> At<T> {
    fn new(offset: usize) -> Self {
        Self(narrow(offset), PhantomData)
    }

    /// The first `len` from here on.
    #[inline(always)]
    fn cells<'a>(&self, base: NonNull<u8>, len: usize) -> &'a [Cell<T>] {
        // SAFETY: the layout has put them there (1), and callers borrow the block for `'a`.
        unsafe { NonNull::slice_from_raw_parts(base.add(self.0 as usize).cast(), len).as_ref() }
    }
}

fn narrow(number: usize) -> u32 {
    u32::try_from(number).expect("the size of a tree is limited")
}

/// Where a place ends among its layout's, in bytes. So none is zero, and its low bits are free.
struct PlaceName(usize);

/// A plain state, which is not aligned.
#[repr(C, packed)]
#[derive(Clone, Copy)]
struct Plain<S: Copy>(MaybeUninit<S>);

/// Where one node's state is in a block, and what the tree keeps for the node.
struct Place<N> {
    /// A leaf's `children_tag` is its own. An instant test is given the root's tag.
    tag: At<u32>,
    children_tag: At<u32>,
    /// Offsets in bytes.
    state: u32,
    owned: u32,
    /// At zero if it has none.
    records: At<Records>,
    /// Its [`PlaceName`], which the tag holds beside the flags while the node runs.
    name: u32,
    /// How many bytes on its children's places are. The tests whose sensors it keeps follow them.
    to_children: u32,
    children: u32,
    tests: u32,
    /// Whether an end has only the node itself and one level below it to look at.
    is_simple: bool,
    is_concurrent: bool,
    link: Link,
    state_type: &'static TypeId,
    owned_type: &'static TypeId,
    node: N,
    id: NodeId,
    records_index: u32,
    /// The name of its parent.
    parent: u32,
    sensor: At<Option<Sensor>>,
    drop: unsafe fn(NonNull<u8>),
    directory: Arc<Directory>,
}

impl<N> Place<N> {
    const SIZE: u32 = size_of::<Self>() as u32;
}

/// Where each section of a block begins, in bytes, and how many items it has.
#[derive(Clone, Copy)]
struct Sections {
    levels: usize,
    sensors: (usize, usize),
    marks: (usize, usize),
    records: (usize, usize),
    size: alloc::Layout,
}

/// What a handle to any node can find out about the whole tree.
struct Directory {
    sections: Sections,
    /// By id.
    names: Box<[u32]>,
}

const TAGS: usize = size_of::<Header>();
const _: () = assert!(TAGS.is_multiple_of(4) && align_of::<Option<Sensor>>() == 1);

/// How the blocks of a tree `T` are laid out. It keeps an `N` for each node.
pub(crate) struct Layout<N, T> {
    sections: Sections,
    /// The root is first, and siblings are side by side.
    places: Box<[Place<N>]>,
    pub(crate) tree: T,
}

impl<N> Layout<N, ()> {
    pub(crate) fn of<T>(self, tree: T) -> Layout<N, T> {
        Layout { sections: self.sections, places: self.places, tree }
    }

    /// `needs` are by id. `node` is called in that order, with the levels of each subtree.
    pub(crate) fn new(
        needs: &[Needs],
        marks: usize,
        mut node: impl FnMut(NodeId, std::ops::Range<usize>) -> N,
    ) -> Self {
        let mut below = vec![Vec::new(); needs.len()];
        assert!(needs[0].link == Link::Child, "the root is no test");
        for (id, needs_of_id) in needs.iter().enumerate().skip(1) {
            let parent = needs_of_id.parent.map(NodeId::index).filter(|&parent| parent < id);
            below[parent.expect("parents come first")].push(id);
        }
        let is_child = |id: usize| needs[id].link == Link::Child;
        let takes_turns = |parent: usize, id: usize| is_child(id) && !needs[parent].is_concurrent;
        below.iter_mut().for_each(|below| below.sort_by_key(|&id| !is_child(id)));

        let mut rooms = vec![Room::default(); needs.len()];
        let mut shared = vec![Room::default(); needs.len()];
        for id in (0..needs.len()).rev() {
            let mut room = Room::of(&needs[id]);
            for &child in &below[id] {
                match takes_turns(id, child) {
                    true => shared[id] = shared[id].zip(rooms[child], usize::max),
                    false => room = room.plus(rooms[child]),
                }
            }
            rooms[id] = room.plus(shared[id]);
        }
        let mut starts = vec![Room::default(); needs.len()];
        let (mut by_id, mut first_children, mut count) = (vec![0; needs.len()], Vec::new(), 1);
        for id in 0..needs.len() {
            let first = starts[id].plus(Room::of(&needs[id]));
            let mut next = first.plus(shared[id]);
            first_children.push(count);
            for &child in &below[id] {
                starts[child] = if takes_turns(id, child) { first } else { next };
                if !takes_turns(id, child) {
                    next = next.plus(rooms[child]);
                }
                (by_id[child], count) = (count, count + 1);
            }
        }

        let total = rooms[0];
        let states = TAGS + total.levels * size_of::<u32>();
        let sensors = states + total.state;
        let marks_at = (sensors + total.sensors * size_of::<Option<Sensor>>()).next_multiple_of(8);
        let records = marks_at + marks * size_of::<Option<Mark>>();
        let owned = (records + total.records * size_of::<Records>()).next_multiple_of(8);
        let size = alloc::Layout::from_size_align(owned + total.owned, ALIGN);
        let name = |index: usize| narrow((index + 1) * size_of::<Place<N>>());
        let sections = Sections {
            levels: total.levels,
            sensors: (sensors, total.sensors),
            marks: (marks_at, marks),
            records: (records, total.records),
            size: size.expect("the size of a tree is limited"),
        };
        let names = by_id.iter().copied().map(name).collect();
        let directory = Arc::new(Directory { sections, names });
        let tag_of = |id: usize| match needs[id].link {
            Link::InstantTest => At::new(TAGS),
            _ => At::new(TAGS + starts[id].levels * size_of::<u32>()),
        };
        let records_of = |start: Room| records + start.records * size_of::<Records>();
        let place = |(id, it): (usize, &Needs)| {
            let (start, children) =
                (starts[id], below[id].iter().filter(|&&id| is_child(id)).count());
            let align = it.owned.map_or(1, |it| it.layout.align());
            Place {
                tag: tag_of(id),
                children_tag: tag_of(if children > 0 { below[id][0] } else { id }),
                state: narrow(states + start.state),
                owned: narrow((owned + start.owned).next_multiple_of(align)),
                records: At::new(usize::from(it.has_records) * records_of(start)),
                name: directory.names[id],
                to_children: name(first_children[id]) - directory.names[id],
                children: narrow(children),
                tests: narrow(below[id].len() - children),
                is_simple: !it.is_concurrent && children == below[id].len(),
                is_concurrent: it.is_concurrent,
                link: it.link,
                state_type: it.state.map_or(type_of::<Undeclared>(), |it| it.0),
                owned_type: it.owned.map_or(type_of::<Undeclared>(), |it| it.id),
                node: node(NodeId(narrow(id)), start.levels..start.levels + rooms[id].levels),
                id: NodeId(narrow(id)),
                records_index: if it.has_records { narrow(start.records) } else { u32::MAX },
                parent: directory.names[it.parent.map_or(0, NodeId::index)],
                sensor: At::new(sensors + start.sensors * size_of::<Option<Sensor>>()),
                drop: it.owned.map_or(drop_owned::<()>, |it| it.drop),
                directory: Arc::clone(&directory),
            }
        };
        let mut places: Box<[_]> = needs.iter().enumerate().map(place).collect();
        places.sort_unstable_by_key(|place| place.name);
        Self { sections, places, tree: () }
    }
}

/// One agent's state in one tree.
pub(crate) struct Block<N, T> {
    layout: Arc<Layout<N, T>>,
    base: NonNull<u8>,
}

// SAFETY: it owns its memory, and all that is put there is `Send`.
unsafe impl<N: Send + Sync, T: Send + Sync> Send for Block<N, T> {}

impl<N, T> Block<N, T> {
    pub(crate) fn new(layout: &Arc<Layout<N, T>>) -> Self {
        let Sections { levels, sensors, marks, records, size } = layout.sections;
        // SAFETY: a block is at least a header, and each section is within it and aligned.
        let base = unsafe {
            let base = NonNull::new(alloc::alloc(size));
            let base = base.unwrap_or_else(|| alloc::handle_alloc_error(size));
            base.cast().write(Header::default());
            base.add(TAGS).cast::<u32>().write_bytes(0, levels);
            (0..sensors.1).for_each(|at| base.add(sensors.0).cast().add(at).write(None::<Sensor>));
            (0..marks.1).for_each(|at| base.add(marks.0).cast().add(at).write(None::<Mark>));
            (0..records.1).for_each(|at| base.add(records.0).cast().add(at).write(Records::None));
            base
        };
        Self { layout: Arc::clone(layout), base }
    }

    #[inline(always)]
    pub(crate) fn layout(&self) -> &Arc<Layout<N, T>> {
        &self.layout
    }

    #[inline(always)]
    pub(crate) fn cells(&self) -> Cells<'_> {
        Cells { sections: &self.layout.sections, base: self.base }
    }

    #[inline(always)]
    pub(crate) fn root(&self) -> NodeView<'_, N> {
        let place = NonNull::from(&*self.layout.places).cast();
        NodeView { place, base: self.base, borrow: PhantomData }
    }

    /// The parts of the block that anyone may reach, the tree, and the way to its nodes.
    #[inline(always)]
    pub(crate) fn split(&mut self) -> (Cells<'_>, &T, Nodes<'_, N>) {
        (self.cells(), &self.layout.tree, Nodes(self.root(), self.cells().tags()))
    }

    /// Fetches what a poll begins with, and where a leaf's state mostly is.
    #[inline(always)]
    pub(crate) fn prefetch(&self) {
        let base = self.base.as_ptr();
        let end = base.wrapping_add(self.layout.sections.size.size());
        [base, base.wrapping_add(64), end.wrapping_sub(65), end.wrapping_sub(1)]
            .into_iter()
            .for_each(|line| prefetch(line, 1));
    }
}

impl<N, T> Drop for Block<N, T> {
    fn drop(&mut self) {
        // The panic hook has reported any panic, and no agent is left for it to end.
        drop(self.root().end_all());
        let (cells, size) = (self.cells(), self.layout.sections.size);
        cells.records().iter().for_each(|records| drop(records.take()));
        // SAFETY: it was allocated with this layout, and holds nothing more to drop (3).
        unsafe { alloc::dealloc(self.base.as_ptr(), size) };
    }
}

/// The parts of a block that are always initialised.
#[derive(Clone, Copy)]
pub(crate) struct Cells<'a> {
    sections: &'a Sections,
    base: NonNull<u8>,
}

impl<'a> Cells<'a> {
    #[inline(always)]
    pub(crate) fn header(self) -> &'a Header {
        // SAFETY: the block is borrowed for `'a`, and begins with its header (1).
        unsafe { self.base.cast().as_ref() }
    }

    #[inline(always)]
    fn section<T>(self, (offset, len): (usize, usize)) -> &'a [Cell<T>] {
        At(offset as u32, PhantomData).cells(self.base, len)
    }

    #[inline(always)]
    fn tags(self) -> &'a [Cell<u32>] {
        self.section((TAGS, self.sections.levels))
    }

    #[inline(always)]
    pub(crate) fn marks(self) -> &'a [Cell<Option<Mark>>] {
        self.section(self.sections.marks)
    }

    #[inline(always)]
    pub(crate) fn records(self) -> &'a [Cell<Records>] {
        self.section(self.sections.records)
    }
}

/// A node of a block, to be read. It need not be running. It is two words, to be passed in registers.
pub(crate) struct NodeView<'a, N> {
    place: NonNull<Place<N>>,
    base: NonNull<u8>,
    borrow: PhantomData<&'a Place<N>>,
}

impl<N> Clone for NodeView<'_, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<N> Copy for NodeView<'_, N> {}

impl<'a, N> NodeView<'a, N> {
    #[inline(always)]
    fn place(self) -> &'a Place<N> {
        // SAFETY: the layout is borrowed for `'a` (5).
        unsafe { self.place.as_ref() }
    }

    #[inline(always)]
    pub(crate) fn id(self) -> NodeId {
        self.place().id
    }

    #[inline(always)]
    pub(crate) fn node(self) -> &'a N {
        &self.place().node
    }

    #[inline(always)]
    pub(crate) fn cells(self) -> Cells<'a> {
        Cells { sections: &self.place().directory.sections, base: self.base }
    }

    #[inline(always)]
    fn cell<T>(self, at: &At<T>) -> &'a Cell<T> {
        &at.cells(self.base, 1)[0]
    }

    #[inline(always)]
    fn tag(self) -> &'a Cell<u32> {
        self.cell(&self.place().tag)
    }

    /// The flags of its tag, if the node is running.
    #[inline(always)]
    fn flags(self) -> Option<u32> {
        let flags = self.tag().get() ^ self.place().name;
        (flags <= FLAGS).then_some(flags)
    }

    #[inline(always)]
    pub(crate) fn is_running(self) -> bool {
        self.flags().is_some()
    }

    #[inline(always)]
    fn named(self, PlaceName(name): PlaceName) -> Self {
        let distance = name as isize - self.place().name as isize;
        // SAFETY: it is among the places (5).
        Self { place: unsafe { self.place.byte_offset(distance) }, ..self }
    }

    /// `index` is that of a child, or of a test after the children.
    #[inline(always)]
    fn below(self, index: usize) -> Self {
        let first = self.place().name as usize + self.place().to_children as usize;
        self.named(PlaceName(first + index * size_of::<Place<N>>()))
    }

    /// Any node of the tree.
    #[inline(always)]
    pub(crate) fn find(self, id: NodeId) -> Self {
        self.named(PlaceName(self.place().directory.names[id.index()] as usize))
    }

    /// How many children it has, not counting a test.
    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        self.place().children as usize
    }

    #[inline(always)]
    pub(crate) fn is_concurrent(self) -> bool {
        self.place().is_concurrent
    }

    #[inline(always)]
    pub(crate) fn child(self, index: usize) -> Self {
        assert!(index < self.len(), "a rule asked for a child that its node does not have");
        self.below(index)
    }

    /// The tests whose sensors last as long as this node runs.
    #[inline]
    pub(crate) fn tests(self) -> impl Iterator<Item = Self> {
        let tests = self.len()..self.len() + self.place().tests as usize;
        tests.map(move |index| self.below(index))
    }

    /// Which child is running, where the children take turns and this node is running.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn running_child(self) -> Option<usize> {
        let Place { children_tag, name, to_children, .. } = self.place();
        let tag = self.cell(children_tag).get();
        Some((tag.checked_sub(name + to_children)? / Place::<N>::SIZE) as usize)
    }

    #[inline]
    pub(crate) fn running_children(self) -> impl Iterator<Item = Self> {
        let range = match self.is_concurrent() {
            true => 0..self.len(),
            false => self.running_child().map_or(0..0, |index| index..index + 1),
        };
        range.map(move |index| self.child(index)).filter(|child| child.is_running())
    }

    /// The node that is running on a level.
    #[inline(always)]
    pub(crate) fn on_level(self, level: usize) -> Option<Self> {
        self.tagged(self.cells().tags().get(level)?.get())
    }

    #[inline(always)]
    fn tagged(self, tag: u32) -> Option<Self> {
        (tag != 0).then(|| self.named(PlaceName((tag & !FLAGS) as usize)))
    }

    /// The node's plain state, which is the default until it has been set.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn state<S: Copy + Default + 'static>(self) -> S {
        self.state_under(self.flags().unwrap_or(0), || self.state_room())
    }

    /// `flags` are the node's, or none.
    #[inline(always)]
    fn state_under<S: Copy + Default + 'a>(
        self,
        flags: u32,
        room: impl FnOnce() -> &'a Cell<Plain<S>>,
    ) -> S {
        if size_of::<S>() == 0 || flags & HAS_STATE == 0 {
            return S::default();
        }
        // SAFETY: it is initialised with this type (3).
        unsafe { { room().get().0 }.assume_init() }
    }

    #[inline(always)]
    fn state_room<S: Copy + 'static>(self) -> &'a Cell<Plain<S>> {
        check_type::<S>(self.place().state_type);
        self.cell(&At(self.place().state, PhantomData))
    }

    #[inline(always)]
    pub(crate) fn has_owned(self) -> bool {
        self.flags().is_some_and(|flags| flags & HAS_OWNED != 0)
    }

    #[inline(always)]
    fn owned_room(self) -> NonNull<u8> {
        // SAFETY: the offset is within the block, or at its end.
        unsafe { self.base.add(self.place().owned as usize) }
    }

    #[inline]
    pub(crate) fn owned<T: 'static>(self) -> Option<&'a T> {
        self.has_owned().then(|| {
            check_type::<T>(self.place().owned_type);
            // SAFETY: it is initialised with this type (3), and no handle is in use for `'a` (4).
            unsafe { owned_at::<T>(self.owned_room()).as_ref() }
        })
    }

    /// Which of the block's [records](Cells::records) are this node's while it runs.
    #[inline(always)]
    pub(crate) fn records_index(self) -> u32 {
        self.place().records_index
    }

    #[inline(always)]
    pub(crate) fn records(self) -> Option<&'a Cell<Records>> {
        (self.place().records.0 != 0).then(|| self.cell(&self.place().records))
    }

    /// The sensor of a test, while the node that keeps it is running.
    #[inline(always)]
    pub(crate) fn sensor(self) -> Option<&'a Cell<Option<Sensor>>> {
        let Place { link, parent, sensor, .. } = self.place();
        let is_kept = *link != Link::Child && self.named(PlaceName(*parent as usize)).is_running();
        is_kept.then(|| self.cell(sensor))
    }

    /// Ends the node and all below it, parents first, whatever panics. Gives the first panic.
    ///
    /// The caller has a unique handle, which it does not use for these nodes again.
    fn end_all(self) -> Option<Panic> {
        let flags = self.flags()?;
        let mut panic = None;
        let mut note = |result: Result<(), Panic>| panic = panic.take().or(result.err());
        if flags & HAS_OWNED != 0 {
            note(catch(|| NodeMut(self).drop_owned()));
        }
        note(catch(|| self.records().into_iter().for_each(recycle)));
        for test in self.tests() {
            note(test.end_all().map_or(Ok(()), Err));
            test.sensor().into_iter().for_each(|sensor| sensor.set(None));
        }
        self.running_children().for_each(|child| note(child.end_all().map_or(Ok(()), Err)));
        self.tag().set(0);
        panic
    }
}

/// The way to a block's nodes, to change them.
pub(crate) struct Nodes<'a, N>(NodeView<'a, N>, &'a [Cell<u32>]);

impl<'a, N> Nodes<'a, N> {
    pub(crate) fn root_node(&self) -> &'a N {
        self.0.node()
    }

    #[inline(always)]
    pub(crate) fn root(&mut self) -> NodeSlot<'_, N> {
        NodeSlot(self.0)
    }

    /// The node that is running on a level.
    #[inline(always)]
    pub(crate) fn on_level(&mut self, level: usize) -> Option<NodeMut<'_, N>> {
        self.0.tagged(self.1.get(level)?.get()).map(NodeMut)
    }

    pub(crate) fn running(&mut self, id: NodeId) -> Option<NodeMut<'_, N>> {
        Some(self.0.find(id)).filter(|node| node.is_running()).map(NodeMut)
    }
}

/// A node that has a level and a running parent, and so can begin.
pub(crate) struct NodeSlot<'a, N>(NodeView<'a, N>);

impl<'a, N> NodeSlot<'a, N> {
    #[inline(always)]
    pub(crate) fn view(&self) -> NodeView<'_, N> {
        self.0
    }

    #[inline(always)]
    pub(crate) fn node(&self) -> &'a N {
        self.0.node()
    }

    /// Whether no node is running on its level.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn is_vacant(&self) -> bool {
        self.0.tag().get() == 0
    }

    /// Begins the node, unless it is running.
    ///
    /// # Panics
    ///
    /// If a sibling that it takes turns with is running.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn enter(self) -> NodeMut<'a, N> {
        let (tag, name) = (self.0.tag(), self.0.place().name);
        if self.is_vacant() {
            tag.set(name);
        } else {
            assert!(tag.get() ^ name <= FLAGS, "a rule ran two children that take turns");
        }
        NodeMut(self.0)
    }

    #[inline(always)]
    pub(crate) fn running(self) -> Option<NodeMut<'a, N>> {
        (self.0.tag().get() ^ self.0.place().name <= FLAGS).then_some(NodeMut(self.0))
    }

    #[inline(always)]
    pub(crate) fn reborrow(&mut self) -> NodeSlot<'_, N> {
        NodeSlot(self.0)
    }

    /// Ends the node if it is running, and drops all that it and the nodes below it hold.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn end(self) {
        let (tag, place) = (self.0.tag().replace(0), self.0.place());
        let below = self.0.cell(&place.children_tag).get();
        if tag & !HAS_STATE != place.name || below != 0 || !place.is_simple {
            self.0.tag().set(tag);
            end_slowly(self.0);
        } else if let Some(records) = self.0.records() {
            recycle(records);
        }
    }
}

/// A running node, with the right to change it and all below it.
pub(crate) struct NodeMut<'a, N>(NodeView<'a, N>);

impl<'a, N> NodeMut<'a, N> {
    #[inline(always)]
    pub(crate) fn view(&self) -> NodeView<'_, N> {
        self.0
    }

    #[inline(always)]
    pub(crate) fn node(&self) -> &'a N {
        self.0.node()
    }

    #[inline(always)]
    pub(crate) fn reborrow(&mut self) -> NodeMut<'_, N> {
        NodeMut(self.0)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn child(&mut self, index: usize) -> NodeSlot<'_, N> {
        NodeSlot(self.0.child(index))
    }

    pub(crate) fn child_node(&self, index: usize) -> &'a N {
        self.0.child(index).node()
    }

    /// What the tree keeps for any node.
    #[inline(always)]
    pub(crate) fn find_node(&self, id: NodeId) -> &'a N {
        self.0.find(id).node()
    }

    /// The sensor of a test that this node or one above it keeps, and what the tree keeps for it.
    #[inline(always)]
    pub(crate) fn find_test(&self, test: NodeId) -> (&'a Cell<Option<Sensor>>, &'a N) {
        let test = self.0.find(test);
        (test.sensor().expect("a test's sensor lasts as long as it can be read"), test.node())
    }

    #[inline(always)]
    pub(crate) fn sensor(&self, test: NodeId) -> &'a Cell<Option<Sensor>> {
        self.find_test(test).0
    }

    /// A test below this node, unless it is instant or the node that keeps it is not running.
    #[inline]
    pub(crate) fn test(&mut self, id: NodeId) -> Option<NodeSlot<'_, N>> {
        let test = self.0.find(id);
        let can_run =
            test.place().link == Link::Test && id > self.0.id() && test.sensor().is_some();
        can_run.then_some(NodeSlot(test))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn state<S: Copy + Default + 'static>(&self) -> S {
        self.0.state_under(self.0.tag().get(), || self.0.state_room())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn set_state<S: Copy + 'static>(&mut self, state: S) {
        if size_of::<S>() > 0 {
            self.0.state_room().set(Plain(MaybeUninit::new(state)));
            self.0.tag().update(|tag| tag | HAS_STATE);
        }
    }

    /// Works on the plain state, which is put back unless `work` panics.
    #[inline(always)]
    pub(crate) fn with_state<S: Copy + Default + 'static, T>(
        mut self,
        work: impl FnOnce(&mut S, NodeMut<'_, N>) -> T,
    ) -> T {
        if const { size_of::<S>() == 0 } {
            return work(&mut S::default(), self);
        }
        let (tag, room) = (self.0.tag(), self.0.state_room());
        let mut state = self.0.state_under(tag.get(), || room);
        let result = work(&mut state, self.reborrow());
        room.set(Plain(MaybeUninit::new(state)));
        tag.update(|tag| tag | HAS_STATE);
        result
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn has_owned(&self) -> bool {
        self.0.tag().get() & HAS_OWNED != 0
    }

    /// The node's owned value, which is made on first need and dropped when the node ends.
    #[inline(always)]
    pub(crate) fn owned<T: 'static>(&mut self, make: impl FnOnce() -> T) -> Pin<&mut T> {
        check_type::<T>(self.0.place().owned_type);
        let room = self.0.owned_room();
        // SAFETY: the room is this node's (2, 4), and is for this type. The value is pinned (3).
        unsafe {
            if !self.has_owned() {
                if const { is_inline::<T>() } {
                    room.cast().write(make());
                } else {
                    room.cast().write(Box::new(make()));
                }
                self.0.tag().update(|tag| tag | HAS_OWNED);
            }
            Pin::new_unchecked(owned_at::<T>(room).as_mut())
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn drop_owned(&mut self) {
        if self.0.tag().replace(self.0.tag().get() & !HAS_OWNED) & HAS_OWNED != 0 {
            // SAFETY: it was live (3), and its flag is gone.
            unsafe { (self.0.place().drop)(self.0.owned_room()) };
        }
    }

    /// Puts the node back as it began.
    pub(crate) fn restart(&mut self) {
        let panic = self.0.end_all();
        self.0.tag().set(self.0.place().name);
        if let Some(panic) = panic {
            panic.resume();
        }
    }
}

#[inline(never)]
fn end_slowly<N>(node: NodeView<'_, N>) {
    if let Some(panic) = node.end_all() {
        panic.resume();
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn recycle(records: &Cell<Records>) {
    #[inline(never)]
    fn take(records: &Cell<Records>) {
        records.take().recycle();
    }

    // SAFETY: a cell has no other reference into it.
    if !matches!(unsafe { &*records.as_ptr() }, Records::None) {
        take(records);
    }
}

/// The plain parts of many blocks of one tree.
pub(crate) struct PlainCopies<N, T> {
    layout: Arc<Layout<N, T>>,
    bytes: Vec<MaybeUninit<u8>>,
}

#[derive(Default)]
pub(crate) struct SpareRoom(Vec<MaybeUninit<u8>>);

impl<N, T> PlainCopies<N, T> {
    pub(crate) fn new(layout: &Arc<Layout<N, T>>, SpareRoom(mut bytes): SpareRoom) -> Self {
        bytes.clear();
        Self { layout: Arc::clone(layout), bytes }
    }

    pub(crate) fn into_room(self) -> SpareRoom {
        SpareRoom(self.bytes)
    }

    pub(crate) fn layout(&self) -> &Arc<Layout<N, T>> {
        &self.layout
    }

    fn size(&self, block: &Block<N, T>) -> usize {
        assert!(Arc::ptr_eq(&self.layout, &block.layout), "the block is of another tree");
        self.layout.sections.records.0
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, block: &Block<N, T>) {
        let plain = NonNull::slice_from_raw_parts(block.base.cast(), self.size(block));
        // SAFETY: the bytes are within the block, and nothing changes them meanwhile.
        self.bytes.extend_from_slice(unsafe { plain.as_ref() });
    }

    /// Makes `block` like the one that was pushed at `index`, less its records and owned values.
    pub(crate) fn load(&self, index: usize, block: &mut Block<N, T>) {
        let size = self.size(block);
        let copy = &self.bytes[index * size..][..size];
        if block.cells().tags().iter().any(|tag| tag.get() & HAS_OWNED != 0) {
            drop(block.root().end_all());
        }
        // SAFETY: they are the plain values of a block with this layout (1, 2), which are `Copy` or
        // cells of such. The block has no owned value, and the tags are then made to say so (3).
        unsafe {
            block
                .base
                .cast()
                .copy_from_nonoverlapping(NonNull::from(copy).cast::<MaybeUninit<u8>>(), size)
        };
        block.cells().tags().iter().for_each(|tag| tag.update(|tag| tag & !HAS_OWNED));
    }
}
