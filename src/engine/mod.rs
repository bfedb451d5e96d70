//! What nodes and drivers share.
//!
//! A tree is an immutable definition, and each agent has one [block](state::block) of state for it.
//! Every node is a [`Rule`](contract::rule::Rule) over a list of children. The engine does once what
//! all nodes share (events, saving, orders given by hand), so a rule says only what is its own.
//!
//! Nothing here is generic over agent and world. [`Fits`](build::fits::Fits) checks those at compile
//! time, and the [`Scope`](context::scope::Scope) lends them.
//!
//! Each folder uses only those before it: `observe`, `state`, `context`, `walk`, `recheck`,
//! `contract`, `build`.

pub(crate) mod build;
pub(crate) mod context;
pub(crate) mod contract;
pub(crate) mod observe;
pub(crate) mod recheck;
pub(crate) mod state;
pub(crate) mod walk;
