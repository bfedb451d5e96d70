//! Restoring into a stage that has agents of its own.

use std::collections::{BTreeMap, HashMap};

use serde::de::DeserializeOwned;

use super::Restore;
use super::options::{Remainder, Revived};
use crate::base::codec::ids::{ENTITY_BIT, Renaming};
use crate::base::time::Time;
use crate::driver::agent::Agent;
use crate::driver::stage::known_boards::BoardSource;
use crate::model::agent_id::Birth;
use crate::snapshot::record::Header;
use crate::{AgentId, RestoreError, SharedBoard, Stage};

/// Agents that have been imported with the ids in their values replaced.
pub(in crate::driver) struct Renamed {
    /// The new id for each old one.
    pub(in crate::driver) agents: BTreeMap<AgentId, AgentId>,
    /// The shared boards that the stage did not have.
    pub(in crate::driver) new_boards: Vec<SharedBoard>,
}

impl<A: DeserializeOwned + Send + 'static, W: 'static> Restore<'_, A, W> {
    /// Adds the agents to a stage, where they get new ids. Returns the new id for each old one.
    ///
    /// Each keeps its [lifelong id](crate::LifelongId), clock, generator and idempotency keys, and
    /// owners keep what they own. `AgentId`s in the agents' own data are for the caller to mend.
    /// Shared boards that the stage keeps, or that its agents already use, are bound by name.
    ///
    /// To move agents between zones that are being played, use [`Stage::send_to_zone`].
    #[doc(alias = "import_into")]
    pub fn add_to(
        mut self,
        stage: &mut Stage<A, W>,
    ) -> Result<BTreeMap<AgentId, AgentId>, RestoreError> {
        let (agents, _) = self.revive_for(stage)?;
        let ids: BTreeMap<_, _> =
            agents.iter().map(|revived| (revived.id, stage.reserve())).collect();
        if self.copy.is_none() && self.snapshot.0.crossings.parties().next().is_some() {
            tracing::warn!(target: "arborway", "an import leaves out the agents that were on their way to other zones");
        }
        let new_id = |id| ids.get(&id).copied();
        for mut revived in agents {
            keep_origin(&mut revived.agent, revived.id, &self.header(), stage.tick.now);
            revived.agent.state.in_family(|family| family.keep_only(new_id));
            watch_again(&revived.agent, stage, new_id);
            place_under_new_id(revived, &ids, stage);
        }
        Ok(ids)
    }

    #[doc(hidden)]
    pub fn import_into(
        self,
        stage: &mut Stage<A, W>,
    ) -> Result<BTreeMap<AgentId, AgentId>, RestoreError> {
        self.add_to(stage)
    }

    /// Imports the agents, and has every id that they remember name the same agent as before, or
    /// nobody if that one has stayed behind. Agents that are back on the stage that they left keep
    /// their ids of those.
    ///
    /// `entities` has the new id for each of Bevy's, and `load_more` has the same ids replaced.
    pub(in crate::driver) fn import_renaming(
        mut self,
        stage: &mut Stage<A, W>,
        is_return: bool,
        entities: HashMap<u64, u64>,
        load_more: fn(&Self),
    ) -> Result<Renamed, RestoreError> {
        let header = self.header();
        let ids: BTreeMap<_, _> = self.snapshot.ids().map(|old| (old, stage.reserve())).collect();
        let is_home = is_return && header.origin == stage.tick.origin;
        let nobody = AgentId::first(stage.requests.place.number, ENTITY_BIT - 1);
        let pairs = ids.iter().map(|(&old, &new)| (old.into(), new.into())).collect();
        let renaming = Renaming::new(pairs, (!is_home).then_some(nobody.into()));
        let revived = renaming.with_entities(entities).during(|| {
            let (agents, rest) = self.revive_for(stage)?;
            for revived in &agents {
                revived.agent.state.in_family(|family| {
                    let departed = family.departed.iter().map(|&(id, it)| (id.renamed(), it));
                    let departed = departed.collect();
                    family.keep_only(|id| ids.get(&id).copied());
                    family.departed = departed;
                });
            }
            load_more(&self);
            Ok((agents, rest))
        });
        let (agents, rest) =
            revived.inspect_err(|_| ids.values().for_each(|&id| stage.unreserve(id)))?;
        // Reserved slots past the end are filled in order, which is that of the old ids.
        for mut revived in agents {
            keep_origin(&mut revived.agent, revived.id, &header, stage.tick.now);
            place_under_new_id(revived, &ids, stage);
        }
        let is_there = |id: &AgentId| stage.get(*id).is_ok();
        for arrived in ids.values().filter_map(|&id| stage.get(id).ok()) {
            watch_again(&arrived.agent, stage, |id| Some(id).filter(is_there));
        }
        Ok(Renamed { agents: ids, new_boards: rest.boards })
    }

    /// Makes the agents, and binds their shared boards to the stage's.
    fn revive_for(
        &mut self,
        stage: &mut Stage<A, W>,
    ) -> Result<(Vec<Revived<A>>, Remainder), RestoreError> {
        let mut boards = self.given_boards()?;
        for (name, _) in &self.snapshot.0.boards {
            if !boards.contains_key(name) {
                boards.extend(stage.find_board(name).map(|board| (name.clone(), board)));
            }
        }
        let mut agents = Vec::new();
        let rest = self.revive(boards, |revived| agents.push(revived))?;
        self.boards.iter().for_each(|board| stage.boards.admit(board));
        rest.boards.iter().for_each(|it| stage.boards.note_restored(it, BoardSource::Import));
        Ok((agents, rest))
    }
}

/// Its cues are news to this stage's clients.
fn place_under_new_id<A: 'static, W: 'static>(
    mut revived: Revived<A>,
    new_ids: &BTreeMap<AgentId, AgentId>,
    stage: &mut Stage<A, W>,
) {
    revived.id = new_ids[&revived.id];
    revived.agent.note_cues(revived.id, &stage.tick);
    revived.place(stage);
}

/// Has an agent hear of the exits that it awaits, even of those that come before its next turn.
pub(super) fn watch_again<A, W>(
    agent: &Agent,
    stage: &Stage<A, W>,
    new_id: impl Fn(AgentId) -> Option<AgentId>,
) {
    let watch = |id, reply| stage.requests.watch_exit(id, reply);
    agent.state.in_exits(|exits| exits.watch_again(new_id, watch));
}

/// Has an agent keep what it took from its old stage, on one whose clock reads `now`.
pub(super) fn keep_origin(agent: &mut Agent, id: AgentId, old: &Header, now: Time) {
    if old.now != now {
        let clock = agent.clock_mut();
        clock.set(clock.read(old.now), now);
    }
    let birth = Birth { origin: old.origin, seed: old.seed, id };
    agent.state.lasting(|lasting| _ = lasting.birth.get_or_insert(birth));
}
