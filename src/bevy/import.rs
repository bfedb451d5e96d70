//! Giving a snapshot's agents to entities.

use bevy_ecs::entity::{EntityHashMap, EntityHashSet};
use bevy_ecs::prelude::*;

use super::brain::seat;
use super::entity_map::{EntityMap, entities_of};
use super::{Actor, Brains, Mode, StageUnavailable, Target};
use crate::{AgentId, Restore, RestoreError};

impl<W: Mode> Brains<W> {
    /// Has entities carry on with the trees in a snapshot of a plugin's [stage](Self::stage). A
    /// [`HostPlugin`](super::HostPlugin) does this and the rest of a failover by itself.
    ///
    /// A snapshot holds entities' ids but none of their components, so bring the entities back
    /// first. `map` gives the entity that now stands for each old one; in the same world that is
    /// `Some`. Each that had a [`Brain`](super::Brain) gets it, in place of any that it has.
    ///
    /// Every `Entity` and `AgentId` in keys, messages and records then names what it did, or nothing
    /// if `map` does not know it. A target that `map` does not know becomes [`Entity::PLACEHOLDER`].
    /// A whole stage's snapshot writes its values into the boards that `restore` is [given](Restore::board).
    /// A stage that was [suspended](crate::Stage::suspend_all_on) takes agents again.
    ///
    /// On the next tick, running leaves spawn their tasks and trigger their requests again, but for
    /// those that had been answered.
    ///
    /// # Errors
    ///
    /// After an error no entity has changed, and none of the snapshot's agents will run.
    #[doc(alias = "import")]
    pub fn add_restored(
        world: &mut World,
        restore: Restore<'_, Actor, W>,
        mut map: impl FnMut(Entity) -> Option<Entity>,
    ) -> Result<(), ImportError> {
        world.get_resource_mut::<Self>().ok_or(ImportError::NoPlugin)?.stage()?;
        // Those that do not decode are for the restore to refuse or drop.
        let mut actors: Vec<(AgentId, Actor)> = restore.snapshot().agents().flatten().collect();
        // The stop of one that is leaving is in the snapshot too.
        actors.retain(|(_, actor)| !actor.is_leaving);
        // A snapshot of the first release does not mark its entities.
        let own = actors.iter().flat_map(|(_, actor)| [actor.entity, actor.target()]);
        let mut old: Vec<_> = entities_of(restore.entities()?).chain(own).collect();
        old.sort_unstable();
        old.dedup();
        let known: EntityHashMap<_> = old.iter().filter_map(|&it| Some((it, map(it)?))).collect();
        check_heirs(&actors, &known, world)?;
        actors.iter_mut().for_each(|(_, actor)| map_actor(actor, &known));

        let map = EntityMap::complete(known, &old.into_iter().collect(), world);
        let stage = world.resource_mut::<Self>().into_inner().stage()?;
        stage.reopen();
        let ids = restore.import_with_entities(stage, map.to_bits())?;
        let mut agents = Vec::new();
        for (old, Actor { entity, target, targeting, .. }) in actors {
            if let Some(&agent) = ids.get(&old)
                && let Some(actor) = stage.agent_mut(agent)
            {
                (actor.entity, actor.target, actor.targeting) = (entity, target, targeting);
                agents.push(agent);
            }
        }
        agents.into_iter().for_each(|agent| seat::<W>(world, agent));
        Ok(())
    }

    #[doc(hidden)]
    pub fn import(
        world: &mut World,
        restore: Restore<'_, Actor, W>,
        map: impl FnMut(Entity) -> Option<Entity>,
    ) -> Result<(), ImportError> {
        Self::add_restored(world, restore, map)
    }
}

fn check_heirs(
    actors: &[(AgentId, Actor)],
    known: &EntityHashMap<Entity>,
    world: &World,
) -> Result<(), ImportError> {
    let mut taken = EntityHashSet::default();
    actors.iter().try_for_each(|(_, actor)| {
        let heir = known.get(&actor.entity).filter(|&&heir| world.get_entity(heir).is_ok());
        let heir = *heir.ok_or(ImportError::NoEntity(actor.entity))?;
        taken.insert(heir).then_some(()).ok_or(ImportError::SharedEntity(heir))
    })
}

fn map_actor(actor: &mut Actor, known: &EntityHashMap<Entity>) {
    let new = |old: Entity| known.get(&old).copied().unwrap_or(Entity::PLACEHOLDER);
    actor.entity = new(actor.entity);
    for target in actor.targeting.iter_mut().chain([&mut actor.target]) {
        if let Target::Entity(target) = target {
            *target = new(*target);
        }
    }
}

/// Why [`Brains::add_restored`] refused a snapshot.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ImportError {
    /// The snapshot does not fit the trees.
    #[error(transparent)]
    Restore(#[from] RestoreError),
    /// This entity of the snapshot was mapped to none, or to one that does not exist.
    #[error("no entity stands for entity {0} of the snapshot")]
    NoEntity(Entity),
    /// Two entities of the snapshot were mapped to this one.
    #[error("entity {0} stands for two entities of the snapshot")]
    SharedEntity(Entity),
    /// The call came from inside a tick.
    #[error(transparent)]
    Ticking(#[from] StageUnavailable),
    /// The app has no [`TreePlugin`](super::TreePlugin) of this mode.
    #[error("the app has no `TreePlugin` of this mode")]
    NoPlugin,
}
