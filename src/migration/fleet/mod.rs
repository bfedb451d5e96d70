//! Spreading zones over processes.
//!
//! Each process holds the lease of a numbered *seat*, and writes its status there. One of them also
//! holds the planner's lease, reads every status, and writes a plan. All follow the plan. It only
//! says who tries for which zone: a zone's own lease decides who plays it, so a plan that is stale or
//! wrong costs time and nothing else.

mod member;
mod plan;
mod planner;
mod records;
mod seats;
mod zones;

pub use self::member::Fleet;
