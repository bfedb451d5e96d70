//! Lending the agent, the world and the frame to code that has no reference to them.
//!
//! One [`Scope`] serves many agents in turn, so that each costs only a few stores.
//!
//! # Invariants
//!
//! 1. A `&Scope` exists only during [`Loan::enter`], which lends it under a lifetime that its closure
//!    cannot name. So does [`with_current`].
//! 2. `CURRENT` and `HIDDEN` are each null, or point to the scope of an `enter` further up this
//!    thread's stack. Whoever sets one puts the old value back when it returns or unwinds.
//! 3. During `enter`, all the scope's pointers are live, those to data and world being unique.
//!    `types` names the `(A, W)` that they point to, and `host_types` the `(A, T)` of the host.
//! 4. `access` is `types` while data and world are free, `Shared` while there are `&` references to
//!    them, and `Unique` while there are `&mut` ones. A scope is not `Sync`, so that needs no atomics.
//! 5. A [nested](Scope::nest) scope takes over the access of the one around it, which is `Unique`
//!    meanwhile.
//! 6. A [projection](super::projection) is applied only to free data and world. They are `Unique`
//!    from then on for as long as its parts are in use, even if those are only read.
#![allow(unsafe_code)]

use std::any::{TypeId, type_name};
use std::cell::Cell;
use std::marker::PhantomData;
use std::ptr::{self, NonNull};

use super::agent::AgentRef;
use super::host::{Crowd, Host};
use super::leaf::LeafCells;
use super::plan::Plan;
use super::projection::Pair;
use super::tick::Tick;
use crate::base::time::{FrameStamp, Nanos, Time};
use crate::base::unwind::{Panic, catch};
use crate::model::node_id::NodeId;
use crate::model::stop::Request;

/// One agent's surroundings.
pub(crate) struct Scope<'a> {
    pub(crate) tick: &'a Tick,
    /// The agent's own clock, and the time that this turn stands for.
    pub(crate) now: Time,
    pub(crate) dt: Nanos,
    pub(crate) frame: FrameStamp,
    pub(crate) plan: Plan,
    pub(crate) leaf: LeafCells,
    /// See [`hook`](super::turn::hook).
    pub(crate) hooks: Cell<u8>,
    /// Set while state is changed silently, as when it is dropped to live on elsewhere.
    pub(crate) is_silent: Cell<bool>,
    /// The last node to run user code.
    pub(crate) acting: Cell<NodeId>,
    /// The request that the present work winds down for.
    pub(crate) request: Cell<Option<Request>>,
    /// The grace period, where a node has overridden the tick's.
    pub(crate) grace: Cell<Option<Nanos>>,
    /// `None` if there is no world at hand.
    pub(crate) crowd: Option<&'a dyn Crowd>,
    agent: NonNull<AgentRef<'static>>,
    /// The agent's data and the world.
    lent: Pair,
    host: NonNull<()>,
    types: &'static TypeId,
    host_types: &'static TypeId,
    access: Cell<&'static TypeId>,
}

/// States of `access`. Neither is a pair, so neither matches any `(A, W)`.
enum Shared {}
enum Unique {}

#[inline(always)]
fn id_of<T: 'static>() -> &'static TypeId {
    const { &TypeId::of::<T>() }
}

thread_local! {
    static CURRENT: Cell<*const Scope<'static>> = const { Cell::new(ptr::null()) };
    static HIDDEN: Cell<*const Scope<'static>> = const { Cell::new(ptr::null()) };
}

/// Puts `CURRENT` and `HIDDEN` back, even after a panic.
struct Unswap([*const Scope<'static>; 2]);

impl Drop for Unswap {
    fn drop(&mut self) {
        CURRENT.set(self.0[0]);
        HIDDEN.set(self.0[1]);
    }
}

/// Runs `work` where a `Cx` finds no scope, unless that is [revealed](reveal).
pub(crate) fn hide<T>(work: impl FnOnce() -> T) -> T {
    let current = CURRENT.replace(ptr::null());
    let _unswap = Unswap([current, HIDDEN.replace(current)]);
    work()
}

/// Runs `work` with the scope that is hidden, unless there is one in sight.
pub(crate) fn reveal<T>(work: impl FnOnce() -> T) -> T {
    let _unswap = Unswap([CURRENT.get(), HIDDEN.get()]);
    if CURRENT.get().is_null() {
        CURRENT.set(HIDDEN.get());
    }
    work()
}

pub(crate) fn is_hidden() -> bool {
    CURRENT.get().is_null() && !HIDDEN.get().is_null()
}

#[inline(always)]
pub(crate) fn with_current<T>(work: impl FnOnce(Option<&Scope<'_>>) -> T) -> T {
    // SAFETY: the scope outlives this call (2), and `work` cannot keep it (1).
    work(unsafe { CURRENT.get().as_ref() })
}

/// A scope for agents of type `A`, between their turns.
pub(crate) struct IdleScope<'a, A>(Scope<'a>, PhantomData<fn(&mut A) -> &mut A>);

impl<'a, A: 'static> IdleScope<'a, A> {
    #[inline(always)]
    pub(crate) fn new<W: 'static, T: 'static>(
        tick: &'a Tick,
        world: &'a mut W,
        host: &'a &'a dyn Host<A, T>,
    ) -> Self {
        let mut idle = Self::without_world(tick);
        let scope = &mut idle.0;
        (scope.lent[1], scope.host) = (NonNull::from(world).cast(), NonNull::from(host).cast());
        scope.crowd = Some(*host);
        (scope.types, scope.host_types) = (id_of::<(A, W)>(), id_of::<(A, T)>());
        scope.access.set(scope.types);
        idle
    }

    /// A scope that lends nothing, for when there is no world at hand.
    #[inline(always)]
    pub(crate) fn without_world(tick: &'a Tick) -> Self {
        let scope = Scope {
            tick,
            now: tick.now,
            dt: tick.dt,
            frame: FrameStamp::of(tick.frame),
            plan: Plan::default(),
            leaf: LeafCells::default(),
            hooks: Cell::new(0),
            is_silent: Cell::new(false),
            acting: Cell::new(NodeId::ROOT),
            request: Cell::new(None),
            grace: Cell::new(None),
            crowd: None,
            agent: NonNull::dangling(),
            lent: [NonNull::dangling(); 2],
            host: NonNull::dangling(),
            types: id_of::<()>(),
            host_types: id_of::<()>(),
            access: Cell::new(id_of::<()>()),
        };
        Self(scope, PhantomData)
    }

    #[inline(always)]
    pub(crate) fn lend<'b>(&'b mut self, data: &'b mut A) -> Loan<'b, 'a> {
        self.0.lent[0] = NonNull::from(data).cast();
        Loan(&mut self.0)
    }
}

/// A scope that has been given one agent's data.
pub(crate) struct Loan<'b, 'a>(&'b mut Scope<'a>);

impl<'a> Loan<'_, 'a> {
    #[inline(always)]
    pub(crate) fn tick(&self) -> &'a Tick {
        self.0.tick
    }

    #[inline(always)]
    pub(crate) fn set_clock(&mut self, now: Time, dt: Nanos) {
        (self.0.now, self.0.dt) = (now, dt);
    }

    /// Runs `work` where a `Cx` can find the scope, and keeps a panic to this agent.
    #[inline(always)]
    pub(crate) fn enter<T>(
        &mut self,
        agent: &AgentRef<'_>,
        work: impl FnOnce(&Scope<'_>) -> T,
    ) -> Result<T, Panic> {
        self.0.agent = NonNull::from(agent).cast();
        let scope = &*self.0;
        let outer = CURRENT.replace(ptr::from_ref(scope).cast());
        let result = catch(
            #[inline(always)]
            || work(scope),
        );
        CURRENT.set(outer);
        result
    }
}

/// Why data and world cannot be lent.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Refusal {
    OtherTypes,
    AlreadyLent,
    NoWorld,
}

impl Refusal {
    #[cold]
    #[track_caller]
    pub(crate) fn panic<A, W>(self) -> ! {
        match self {
            Self::OtherTypes => panic!(
                "a `Cx<{}, {}>` was used in a tree of other types; use the `Cx` that the leaf was given or, to `spawn` or `peek` under a projection, one of the whole tree's types",
                type_name::<A>(),
                type_name::<W>(),
            ),
            Self::NoWorld => {
                panic!("a dropped stage has no world to lend; use `cx.try_with` in `Drop`")
            }
            Self::AlreadyLent => panic!(
                "the agent and world are already lent; use the references that the enclosing closure was given instead of calling `cx.with` inside it"
            ),
        }
    }
}

/// Puts `access` back, even after a panic.
struct Return<'a>(&'a Cell<&'static TypeId>, &'static TypeId);

impl Drop for Return<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.set(self.1);
    }
}

impl Scope<'_> {
    #[inline(always)]
    pub(crate) fn agent(&self) -> &AgentRef<'_> {
        // SAFETY: it is borrowed for as long as the scope is (1, 3).
        unsafe { self.agent.as_ref() }
    }

    /// Runs `work` in a scope for another tree of the same agent.
    pub(crate) fn nest<T>(
        &self,
        agent: &AgentRef<'_>,
        work: impl FnOnce(&Scope<'_>) -> T,
    ) -> Result<T, Panic> {
        // That tree is written for the types that the node which runs it is lent.
        let innermost = self.agent().tree.projections.over(self.acting.get()).next();
        let part = innermost.and_then(|(index, it)| Some((self.project(index).ok()?, it.to)));
        let access = Return(&self.access, self.access.replace(id_of::<Unique>()));
        let (lent, types) = part.unwrap_or((self.lent, self.types));
        let mut nested = Scope {
            lent,
            types,
            plan: Plan::default(),
            leaf: LeafCells::default(),
            hooks: self.hooks.clone(),
            is_silent: self.is_silent.clone(),
            acting: Cell::new(NodeId::ROOT),
            request: Cell::new(self.request.get().map(Request::for_another_tree)),
            grace: self.grace.clone(),
            access: Cell::new(if part.is_some() { types } else { access.1 }),
            ..*self
        };
        Loan(&mut nested).enter(agent, work)
    }

    fn check(known: TypeId, wanted: TypeId) -> Result<(), Refusal> {
        match known {
            _ if known == wanted => Ok(()),
            _ if known == TypeId::of::<()>() => Err(Refusal::NoWorld),
            _ => Err(Refusal::OtherTypes),
        }
    }

    /// The parts that one of the tree's projections gives. The caller takes `Unique` access next.
    fn project(&self, index: u32) -> Result<Pair, Refusal> {
        if self.access.get() != self.types {
            return Err(Refusal::AlreadyLent);
        }
        let _access = Return(&self.access, self.access.replace(id_of::<Unique>()));
        // SAFETY: the pointers are live and of these types (3), and nobody else has them (4).
        let parts = unsafe { self.agent().tree.projections.apply(index, self.lent, self.types) };
        parts.ok_or(Refusal::OtherTypes)
    }

    /// What to lend as `types`, and the access to take in place of `kind`.
    #[cold]
    #[inline(never)]
    fn find_loan(
        &self,
        types: &TypeId,
        kind: &'static TypeId,
        beside: &TypeId,
    ) -> Result<(Pair, &'static TypeId), Refusal> {
        match Self::check(*self.types, *types) {
            Ok(()) if [types, beside].contains(&self.access.get()) => Ok((self.lent, kind)),
            Ok(()) => Err(Refusal::AlreadyLent),
            Err(Refusal::OtherTypes) => {
                let mut over = self.agent().tree.projections.over(self.acting.get());
                let (index, _) = over.find(|(_, it)| it.to == types).ok_or(Refusal::OtherTypes)?;
                Ok((self.project(index)?, id_of::<Unique>()))
            }
            Err(refusal) => Err(refusal),
        }
    }

    /// Takes access of kind `Kind`, which must be free or else be `Beside`, to an `A` and a `W`.
    #[inline(always)]
    fn take_access<A: 'static, W: 'static, Kind: 'static, Beside: 'static>(
        &self,
    ) -> Result<(Return<'_>, Pair), Refusal> {
        // One comparison mostly settles both questions. A constant can have several addresses,
        // though, so only a match is conclusive.
        let (types, before) = (id_of::<(A, W)>(), self.access.get());
        let (lent, kind) = match ptr::eq(before, types) {
            true => (self.lent, id_of::<Kind>()),
            false => self.find_loan(types, id_of::<Kind>(), id_of::<Beside>())?,
        };
        self.access.set(kind);
        Ok((Return(&self.access, before), lent))
    }

    #[inline(always)]
    pub(crate) fn try_lend<A: 'static, W: 'static, T>(
        &self,
        work: impl FnOnce(&mut A, &mut W) -> T,
    ) -> Result<T, Refusal> {
        let (_access, [data, world]) = self.take_access::<A, W, Unique, (A, W)>()?;
        // SAFETY: the types are right and the pointers live (3), and nobody else has them (4, 6).
        let (data, world) = unsafe { (data.cast().as_mut(), world.cast().as_mut()) };
        Ok(work(data, world))
    }

    #[inline(always)]
    pub(crate) fn try_read<A: 'static, W: 'static, T>(
        &self,
        work: impl FnOnce(&A, &W) -> T,
    ) -> Result<T, Refusal> {
        let (_access, [data, world]) = self.take_access::<A, W, Shared, Shared>()?;
        // SAFETY: the types are right and the pointers live (3), and others can only read (4, 6).
        let (data, world) = unsafe { (data.cast().as_ref(), world.cast().as_ref()) };
        Ok(work(data, world))
    }

    pub(crate) fn host<A: 'static, T: 'static>(&self) -> Result<&dyn Host<A, T>, Refusal> {
        Self::check(*self.host_types, TypeId::of::<(A, T)>())?;
        // SAFETY: it points to a live `&dyn Host<A, T>` (3).
        Ok(unsafe { self.host.cast::<&dyn Host<A, T>>().read() })
    }
}
