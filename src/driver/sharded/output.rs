//! What a shard leaves for the merge.

use crate::base::current_shard::Deferred;
use crate::base::unwind::Panic;

pub(super) struct ShardOutput<C> {
    pub(super) commands: Vec<C>,
    pub(super) deferred: Vec<Deferred>,
    pub(super) panic: Option<Panic>,
}

impl<C> Default for ShardOutput<C> {
    fn default() -> Self {
        Self { commands: Vec::new(), deferred: Vec::new(), panic: None }
    }
}
