//! Taking agents off a stage, to go to another zone.

use std::collections::HashMap;
use std::mem;
use std::sync::Arc;

use serde::Serialize;

use super::error::{BorderError, MAX_IN_TRANSIT, MAX_PARTY, MAX_SHARDS};
use crate::driver::playable::Playable;
use crate::driver::stage::saving::{shard_of, snapshot_of, with_owned};
use crate::mailbox::OwnMailbox;
use crate::model::names::Zone;
use crate::recording::step::Step;
use crate::snapshot::crossings::Party;
use crate::snapshot::record::Blob;
use crate::{AgentId, ShardedStage, Stage};

/// # Borders
impl<A: Serialize + Send + 'static, W: 'static> Stage<A, W> {
    /// Sends these agents and all that they own to zone `to`, as one party. Each of them goes on
    /// existing exactly once, whichever host dies and whenever.
    ///
    /// They leave now, with the exit [`Halt::Suspended`](crate::Halt::Suspended), and arrive in
    /// mid-action with their boards and unread messages. A later message comes back to its sender, as
    /// [`SendError::Gone`](crate::SendError::Gone). Their clocks stand still on the way.
    ///
    /// They wait in this stage's snapshots for as long as `to` has no host. If it refuses them, they
    /// come back. Both zones need a [`Game::on_arrival`](crate::migration::Game::on_arrival) or a
    /// [`Border`](crate::migration::Border), which has an example.
    ///
    /// # Errors
    ///
    /// After any error nobody has left.
    #[doc(alias = "cross", alias = "transfer", alias = "hand off")]
    pub fn send_to_zone(
        &mut self,
        agents: impl IntoIterator<Item = AgentId>,
        to: &Zone,
        world: &mut W,
    ) -> Result<(), BorderError> {
        send(self, agents.into_iter().collect(), to, world)
    }

    /// Says that `zone` is gone for good, like a dungeon that has closed. Agents that wait to go
    /// there come back. The number that weeds out its repeats is dropped after 1,024 more zones.
    ///
    /// Any of them that it had taken and not yet confirmed then exist there too.
    pub fn forget_zone(&mut self, zone: &Zone) {
        self.border.forget(zone);
    }
}

/// # Borders
impl<A: Serialize + Send + 'static, W: Send + Sync + 'static, C: Send + 'static>
    ShardedStage<A, W, C>
{
    /// Like [`Stage::send_to_zone`]. Commands that the agents' `Drop` guards push come with the next
    /// tick's.
    pub fn send_to_zone(
        &mut self,
        agents: impl IntoIterator<Item = AgentId>,
        to: &Zone,
        world: &Arc<W>,
    ) -> Result<(), BorderError> {
        self.assert_in_place();
        send(self, agents.into_iter().collect(), to, &mut Arc::clone(world))
    }

    /// Like [`Stage::forget_zone`].
    pub fn forget_zone(&mut self, zone: &Zone) {
        self.shards_mut()[0].forget_zone(zone);
    }
}

/// Sends a party from either kind of stage.
pub(super) fn send<A: Serialize + 'static, W, S: Playable<A, W>>(
    stage: &mut S,
    agents: Vec<AgentId>,
    to: &Zone,
    world: &mut S::World,
) -> Result<(), BorderError> {
    let agents = queue(stage.stages_mut(), agents, to)?;
    if stage.stages().len() > 1 {
        note_sent_away(stage.stages_mut(), &agents);
    }
    stage.suspend_now(&agents, world);
    Ok(())
}

/// Puts a party in the queue, and gives its agents, which the caller must take off the stage.
fn queue<A: Serialize, W>(
    shards: &mut [Stage<A, W>],
    agents: Vec<AgentId>,
    to: &Zone,
) -> Result<Vec<AgentId>, BorderError> {
    if agents.is_empty() {
        return Ok(agents);
    }
    match &shards[0].border {
        border if !border.is_open => return Err(BorderError::NoBorder),
        border if border.bytes() >= MAX_IN_TRANSIT => return Err(BorderError::Full),
        _ if shards.len() > MAX_SHARDS => return Err(BorderError::TooManyShards),
        _ => {}
    }
    let agents = Vec::from_iter(with_owned(shards, agents)?);
    let mailbox = |&id: &AgentId| {
        let mailbox = shard_of(shards, id).get(id).ok()?.agent.state.existing_mailbox()?;
        Some((id, mailbox))
    };
    let mailboxes: Vec<(_, &OwnMailbox)> = agents.iter().filter_map(mailbox).collect();
    // Or another thread's message could come after the snapshot, and be left behind.
    mailboxes.iter().for_each(|(_, mailbox)| mailbox.set_closed(true));
    let party = pack(shards, &agents)
        .inspect_err(|_| mailboxes.iter().for_each(|(_, mailbox)| mailbox.set_closed(false)))?;
    for (agent, mailbox) in mailboxes {
        if let Some(topic) = mailbox.transient_topic() {
            tracing::warn!(target: "arborway", %agent, %topic, "an unread transient message cannot follow its agent to another zone");
        }
    }
    agents
        .iter()
        .for_each(|&id| shard_of(shards, id).record_plainly(id, &Step::SentTo(to.as_str())));
    let first = &mut shards[0];
    first.border.queue(to, party, first.tick.epoch);
    Ok(agents)
}

fn pack<A: Serialize, W>(shards: &[Stage<A, W>], agents: &[AgentId]) -> Result<Party, BorderError> {
    let snapshot = snapshot_of(shards, agents.to_vec())?;
    let bytes = snapshot.to_bytes();
    if bytes.len() > MAX_PARTY {
        return Err(BorderError::TooLarge { bytes: bytes.len() });
    }
    let is_kept = |name: &&String| shards.iter().any(|shard| shard.boards.kept.contains_key(*name));
    let names = snapshot.0.boards.iter().map(|(name, _)| name);
    Ok(Party {
        agents: agents.len() as u32,
        snapshot: Blob(bytes),
        zone_boards: names.filter(is_kept).cloned().collect(),
        refusal: None,
    })
}

/// Lets every shard tell a sender at once that these agents are gone.
fn note_sent_away<A, W>(shards: &mut [Stage<A, W>], agents: &[AgentId]) {
    let shares = shards.iter_mut().map(|shard| mem::take(&mut shard.requests.sent_away));
    let mut all: Arc<HashMap<_, _>> = shares.reduce(|first, _| first).unwrap_or_default();
    Arc::make_mut(&mut all).extend(agents.iter().map(|&id| (id.first_in_slot(), id)));
    shards.iter_mut().for_each(|shard| shard.requests.sent_away = Arc::clone(&all));
}
