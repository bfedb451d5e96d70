//! What most programs need: `use arborway::prelude::*;`.

#[doc(no_inline)]
pub use crate::node::{
    AnyState, Behavior, Boxed, Child, Decorate, Handles, Pool, Progress, Routine, Step, Stops,
    action, composite, condition, effect, fail, forever, guard, idle, if_then, join, on_each_event,
    on_event, parallel, parallel_with, query, race, race_ok, random_selector, random_sequence,
    reactive_selector, reactive_sequence, request, routine, selector, sequence, states, step,
    succeed, switch, try_join, utility, wait, wait_from, wait_until, wait_with, while_do,
};
#[doc(no_inline)]
pub use crate::{
    AgentId, Board, CueKey, Cx, Exit, Halt, Key, OrHalt, Outcome, Restore, SharedBoard, Snapshot,
    Stage, Ticket, Topic, Tree,
};
