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

mod boxed;
pub(crate) mod composites;
pub(crate) mod decorators;
pub(crate) mod futures;
pub(crate) mod leaves;
pub(crate) mod length;
mod progress;
mod routine;
mod tree;
pub(crate) mod tuning;

pub use self::boxed::Boxed;
pub use self::composites::choice::{Switch, switch};
pub use self::composites::if_then::{IfThen, if_then};
pub use self::composites::keep_place::KeepPlace;
pub use self::composites::parallel::{
    Parallel, join, parallel, parallel_with, race, race_ok, try_join,
};
pub use self::composites::random::{RandomSelector, random_selector, random_sequence};
pub use self::composites::reactive::{Reactive, reactive_selector, reactive_sequence};
pub use self::composites::serial::{selector, sequence};
pub use self::composites::states::{AnyState, States, states};
pub use self::composites::utility::{Utility, utility};
pub use self::decorators::at_least::AtLeast;
pub use self::decorators::cooldown::Cooldown;
pub use self::decorators::decorate::{Behavior, Decorate};
pub use self::decorators::forever::{forever, while_do};
pub use self::decorators::guard::{Guard, Stops, guard};
pub use self::decorators::laps::{Repeat, Retry};
pub use self::decorators::limit::{Limit, Pool};
pub use self::decorators::once::Once;
pub use self::decorators::service::Service;
pub use self::decorators::timeout::Timeout;
pub use self::futures::action::{Action, action};
pub use self::futures::custom::composite;
pub use self::futures::handles::{Child, Handles};
pub use self::leaves::constant::{fail, idle, succeed};
#[cfg(feature = "bevy")]
pub(crate) use self::leaves::instant::lent_condition;
pub use self::leaves::instant::{condition, effect};
pub use self::leaves::keys::query;
pub use self::leaves::request::{on_each_event, on_event, request};
pub use self::leaves::step::{Step, StepLeaf, step};
pub use self::leaves::wait::{Wait, wait, wait_from, wait_with};
pub use self::leaves::wait_until::{WaitUntil, wait_until};
pub use self::progress::Progress;
pub use self::routine::{Routine, routine};
pub use self::tuning::Tuning;
pub use crate::engine::build::list::Children;
pub use crate::engine::build::node::Node;

/// What nearly every rule's file needs.
pub(crate) mod kit {
    pub(crate) use std::marker::PhantomData;
    pub(crate) use std::ops::ControlFlow;
    pub(crate) use std::task::{Poll, ready};
    pub(crate) use std::time::Duration;

    pub(crate) use serde::{Deserialize, Serialize};

    pub(crate) use super::{Behavior, Children, Decorate, Node};
    pub(crate) use crate::base::Name;
    pub(crate) use crate::base::time::{Deadline, Nanos, Time};
    pub(crate) use crate::engine::build::erased::TypedNode;
    pub(crate) use crate::engine::build::fits::{Fits, Shared, Types, fits_any};
    pub(crate) use crate::engine::build::list::{List, WithTest, WithTypes};
    pub(crate) use crate::engine::context::plan::Polled;
    pub(crate) use crate::engine::context::scope::Scope;
    pub(crate) use crate::engine::context::setting::Setting;
    pub(crate) use crate::engine::context::turn::Turn;
    pub(crate) use crate::engine::contract::binder::Binder;
    pub(crate) use crate::engine::contract::rule::{Rule, stopped};
    pub(crate) use crate::engine::contract::shape::Shape;
    pub(crate) use crate::engine::contract::state::{NodeState, OfTest, WithOwned};
    pub(crate) use crate::engine::recheck::pace::Pace;
    pub(crate) use crate::engine::state::block::OwnedType;
    pub(crate) use crate::engine::state::mark::Mark;
    pub(crate) use crate::engine::state::sensor::LastLook;
    pub(crate) use crate::engine::walk::active::{Active, Dispatch};
    pub(crate) use crate::engine::walk::entry::{NodeMut, NodeView, Tests, end_of_child};
    pub(crate) use crate::engine::walk::probe::Probe;
    pub(crate) use crate::model::node_id::NodeId;
    pub(crate) use crate::model::stop::{Request, StopCause};
    pub(crate) use crate::{BuildProblem, Halt, Outcome};
}
