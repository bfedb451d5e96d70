//! Lending the scope, the agent and the world to code that has no reference to them.
//!
//! # Invariants
//!
//! 1. `CURRENT` is null, or points to a scope that is borrowed by a call of [`enter`] further up
//!    this thread's stack, which puts the old value back when it returns or unwinds.
//! 2. [`with_current`] lends that scope under a lifetime that its closure cannot name, so no
//!    reference to it or into it outlives the call.
//! 3. The pointers of a [`Loan`] and a [`Subject`] are live while they hold them, those to agent and
//!    world being unique. `types` names the `(A, W)` that they point to.
//! 4. `ticket` equals `types` or is nothing. Agent and world are dereferenced only by whoever has taken it
//!    out. A `Loan` is neither `Send` nor `Sync`, so that needs no atomics.
#![allow(unsafe_code)]

use std::any::{TypeId, type_name};
use std::cell::Cell;
use std::marker::PhantomData;
use std::ptr::{self, NonNull};

use super::host::Host;
use super::mind::Head;
use super::scope::Scope;

thread_local! {
    static CURRENT: Cell<*const Scope<'static>> = const { Cell::new(ptr::null()) };
}

struct Restore(*const Scope<'static>);

impl Drop for Restore {
    #[inline]
    fn drop(&mut self) {
        CURRENT.set(self.0);
    }
}

/// Makes `scope` the current one while `work` runs.
#[inline(always)]
pub(crate) fn enter<T>(scope: &Scope<'_>, work: impl FnOnce() -> T) -> T {
    let _restore = Restore(CURRENT.replace(ptr::from_ref(scope).cast()));
    work()
}

#[inline(always)]
pub(crate) fn with_current<T>(work: impl FnOnce(Option<&Scope<'_>>) -> T) -> T {
    // SAFETY: the scope outlives this call (1), and `work` cannot keep it (2).
    work(unsafe { CURRENT.get().as_ref() })
}

/// Why agent and world cannot be lent.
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
                "a `Cx<{}, {}>` was used in a tree of other types; use the `Cx` that the leaf was given",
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

/// An agent, its world and its host, with their types forgotten.
pub(crate) struct Loan<'a> {
    types: &'static TypeId,
    agent: Cell<NonNull<()>>,
    world: NonNull<()>,
    host: NonNull<()>,
    ticket: Cell<Option<&'static TypeId>>,
    borrows: PhantomData<&'a mut ()>,
}

#[inline(always)]
fn id_of<T: 'static>() -> &'static TypeId {
    const { &TypeId::of::<T>() }
}

impl<'a> Loan<'a> {
    #[inline(always)]
    pub(crate) fn new<A: 'static, W: 'static>(
        agent: &'a mut A,
        world: &'a mut W,
        host: &'a &'a dyn Host<A, W>,
    ) -> Self {
        Self {
            types: id_of::<(A, W)>(),
            agent: Cell::new(NonNull::from(agent).cast()),
            world: NonNull::from(world).cast(),
            host: NonNull::from(host).cast(),
            ticket: Cell::new(Some(id_of::<(A, W)>())),
            borrows: PhantomData,
        }
    }

    /// A loan that refuses everyone, for when there is no world at hand.
    pub(crate) fn empty() -> Self {
        Self {
            // Not a pair, so it matches no `(A, W)`.
            types: id_of::<()>(),
            agent: Cell::new(NonNull::dangling()),
            world: NonNull::dangling(),
            host: NonNull::dangling(),
            ticket: Cell::new(None),
            borrows: PhantomData,
        }
    }

    #[inline(always)]
    fn check<A: 'static, W: 'static>(&self) -> Result<(), Refusal> {
        match *self.types {
            types if types == TypeId::of::<(A, W)>() => Ok(()),
            types if types == TypeId::of::<()>() => Err(Refusal::NoWorld),
            _ => Err(Refusal::OtherTypes),
        }
    }

    #[inline(always)]
    pub(crate) fn lend<A: 'static, W: 'static, T>(
        &self,
        work: impl FnOnce(&mut A, &mut W) -> T,
    ) -> Result<T, Refusal> {
        struct Return<'a, 'b>(&'a Loan<'b>, &'static TypeId);

        impl Drop for Return<'_, '_> {
            #[inline(always)]
            fn drop(&mut self) {
                self.0.ticket.set(Some(self.1));
            }
        }

        // One comparison mostly settles both questions. A constant can have several addresses,
        // though, so only a match is conclusive.
        let types = id_of::<(A, W)>();
        if !self.ticket.get().is_some_and(|ticket| ptr::eq(ticket, types)) {
            std::hint::cold_path();
            self.check::<A, W>()?;
            self.ticket.get().ok_or(Refusal::AlreadyLent)?;
        }
        self.ticket.set(None);
        let _return = Return(self, types);
        // SAFETY: the types are right and the pointers live (3), and we hold the ticket (4).
        let (agent, world) =
            unsafe { (self.agent.get().cast().as_mut(), self.world.cast().as_mut()) };
        Ok(work(agent, world))
    }

    pub(crate) fn host<A: 'static, W: 'static>(&self) -> Result<&dyn Host<A, W>, Refusal> {
        self.check::<A, W>()?;
        // SAFETY: it points to a live `&dyn Host<A, W>` (3).
        Ok(unsafe { self.host.cast::<&dyn Host<A, W>>().read() })
    }
}

/// Whose turn it is: a borrowed [`Head`], which a sweep replaces as it goes.
pub(super) struct Subject<'a> {
    head: Cell<NonNull<Head>>,
    borrows: PhantomData<&'a Head>,
}

impl<'a> Subject<'a> {
    #[inline(always)]
    pub(super) fn new(head: &'a Head) -> Self {
        Self { head: Cell::new(head.into()), borrows: PhantomData }
    }
}

impl<'a> Scope<'a> {
    #[inline(always)]
    pub(crate) fn head(&self) -> &'a Head {
        // SAFETY: it is borrowed (3).
        unsafe { self.subject.head.get().as_ref() }
    }

    /// The present agent's head and data.
    #[inline(always)]
    pub(crate) fn pointers(&self) -> (NonNull<Head>, NonNull<()>) {
        (self.subject.head.get(), self.loan.agent.get())
    }

    /// Reuses the scope of an agent that is left pending, for another on the same clock.
    ///
    /// # Safety
    ///
    /// The pointers keep invariant 3 for as long as they are the scope's, and no reference that came
    /// from the old ones is used again.
    #[inline(always)]
    pub(crate) unsafe fn pass_to(&self, head: NonNull<Head>, data: NonNull<()>) {
        self.subject.head.set(head);
        self.loan.agent.set(data);
    }
}
