//! Every kind of node.
//!
//! Structure is a function, such as [`sequence`]; adapting is a method of [`Decorate`], such as
//! [`timeout`](Decorate::timeout). Where a node has options, they are methods of the alias that it
//! returns. Other libraries' names find their counterparts in this documentation's search.
//!
//! Unless a node says otherwise, its state lasts for one run of it; asked to stop, it passes the
//! request to its running children and ends `Stopped` once they have; and `Skipped` and `Error`
//! pass through it.
#![allow(missing_debug_implementations, reason = "rules cannot be named outside the crate")]

mod behavior;
pub(crate) mod composites;
mod decorate;
pub(crate) mod decorators;
pub(crate) mod leaves;

pub use self::behavior::{Behavior, Boxed};
pub use self::composites::choice::{Switch, switch};
pub use self::composites::custom::composite;
pub use self::composites::handles::{Child, Handles};
pub use self::composites::if_then::{IfThen, if_then};
pub use self::composites::parallel::{Parallel, join, parallel, race, race_ok, try_join};
pub use self::composites::random::{RandomSelector, random_selector, random_sequence};
pub use self::composites::reactive::{Reactive, reactive_selector, reactive_sequence};
pub use self::composites::serial::{selector, sequence};
pub use self::composites::utility::{Utility, utility};
pub use self::decorate::Decorate;
pub use self::decorators::at_least::AtLeast;
pub use self::decorators::cooldown::Cooldown;
pub use self::decorators::guard::{Guard, Stops, guard};
pub use self::decorators::limit::{Limit, Pool};
pub use self::decorators::loops::{Repeat, Retry, forever, while_do};
pub use self::decorators::once::Once;
pub use self::decorators::service::Service;
pub use self::decorators::timeout::Timeout;
pub use self::leaves::action::{Action, action, on_event, request};
pub use self::leaves::constant::{fail, idle, succeed};
pub use self::leaves::instant::{condition, effect};
pub use self::leaves::keys::query;
pub use self::leaves::step::{Progress, Step, StepLeaf, step};
pub use self::leaves::wait::{Wait, wait, wait_from, wait_with};
pub use self::leaves::wait_until::{WaitUntil, wait_until};
pub use crate::engine::children::Children;
pub use crate::engine::node::Node;

/// What nearly every rule's file needs.
pub(crate) mod kit {
    pub(crate) use std::marker::PhantomData;
    pub(crate) use std::pin::Pin;
    pub(crate) use std::task::{Poll, ready};
    pub(crate) use std::time::Duration;

    pub(crate) use serde::{Deserialize, Serialize};

    pub(crate) use super::{Behavior, Children, Decorate, Node};
    pub(crate) use crate::base::Name;
    pub(crate) use crate::base::time::{Deadline, Nanos, Time};
    pub(crate) use crate::engine::active::{Active, Opening, Probe};
    pub(crate) use crate::engine::binder::{Binder, BuildProblem};
    pub(crate) use crate::engine::children::{List, Slots};
    pub(crate) use crate::engine::coast::Coasting;
    pub(crate) use crate::engine::rule::{Rule, shape, stopped};
    pub(crate) use crate::engine::scope::Scope;
    pub(crate) use crate::engine::stop::{Request, StopCause};
    pub(crate) use crate::engine::{Fits, Opened, Protocol, Types, fits_any};
    pub(crate) use crate::{Halt, Outcome};

    /// A closure that a definition can hold.
    pub(crate) trait Shared: Clone + Send + Sync + 'static {}

    impl<T: Clone + Send + Sync + 'static> Shared for T {}
}
