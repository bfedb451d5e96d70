//! The sales that have been paid for and not yet delivered.
//!
//! They are kept in the world, since the leaf that took the coins may never get to give them back:
//! a restore on an edited tree, or a ForceStop, ends it without running its cleanup.

use arborway::{AgentId, IdempotencyKey, Stage};
use serde::{Deserialize, Serialize};

use crate::cues::SALE;
use crate::lobby::Token;
use crate::npc::Npc;
use crate::world::World;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Sales(Vec<Sale>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Sale {
    pub key: IdempotencyKey,
    pub merchant: AgentId,
    pub customer: Token,
    pub paid: u32,
}

impl Sales {
    /// A sale that is open already stays as it is.
    pub(crate) fn open(&mut self, sale: Sale) {
        if self.0.iter().all(|open| open.key != sale.key) {
            self.0.push(sale);
        }
    }

    pub(crate) fn close(&mut self, key: IdempotencyKey) {
        self.0.retain(|sale| sale.key != key);
    }

    /// Takes out those that no leaf is working on. A leaf's cue ends with it, however it ends.
    pub(crate) fn take_abandoned(&mut self, stage: &Stage<Npc, World>) -> Vec<Sale> {
        let is_abandoned = |sale: &mut Sale| {
            stage.cues(sale.merchant, &SALE).iter().all(|cue| cue.value != sale.key)
        };
        self.0.extract_if(.., is_abandoned).collect()
    }
}
