//! Giving a snapshot's agents to entities.

use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::prelude::*;

use super::{Actor, Brain, Brains, Mode, StageUnavailable, Target};
use crate::{AgentId, Restore, RestoreError, Stage};

impl<W: Mode> Brains<W> {
    /// Has entities carry on with the trees in a snapshot of a plugin's [stage](Self::stage).
    ///
    /// A snapshot holds entities' ids but none of their components, so bring the entities back
    /// first. `map` gives the entity that now stands for each old one; in the same world that is
    /// `Some`. Each gets a [`Brain`], in place of any that it has. A target that `map` does not know
    /// becomes [`Entity::PLACEHOLDER`].
    ///
    /// On the next tick, running leaves spawn their tasks and trigger their requests again, but for
    /// [`spawn_task`](super::spawn_task) and [`trigger`](super::trigger) leaves that had been answered.
    ///
    /// # Errors
    ///
    /// After an error no entity has changed, and none of the snapshot's agents will run.
    pub fn import(
        world: &mut World,
        restore: Restore<'_, Actor, W>,
        mut map: impl FnMut(Entity) -> Option<Entity>,
    ) -> Result<(), ImportError> {
        let heirs = world.try_resource_scope(|world, mut brains: Mut<Self>| {
            let stage = brains.stage()?;
            let agents: Vec<_> = restore.import_into(stage)?.into_values().collect();
            let heirs = find_heirs(stage, &agents, world, &mut map);
            if heirs.is_err() {
                agents.iter().for_each(|&agent| leave_out(stage, agent));
            }
            heirs
        });
        for (entity, agent, brain) in heirs.ok_or(ImportError::NoPlugin)?? {
            // An observer of an earlier insertion may have despawned it.
            if world.get_entity(entity).is_ok() {
                world.resource_mut::<Self>().imported.insert(entity, agent);
                world.entity_mut(entity).insert(brain);
            } else {
                leave_out(world.resource_mut::<Self>().stage()?, agent);
            }
        }
        Ok(())
    }
}

fn leave_out<W: Mode>(stage: &mut Stage<Actor, W>, agent: AgentId) {
    if let Some(actor) = stage.agent_mut(agent) {
        actor.is_leaving = true;
        let _ = stage.suspend(agent);
    }
}

/// Rewrites the actors' entities, and gives the brain that each of those is to have.
fn find_heirs<W: Mode>(
    stage: &mut Stage<Actor, W>,
    agents: &[AgentId],
    world: &World,
    map: &mut impl FnMut(Entity) -> Option<Entity>,
) -> Result<Vec<(Entity, AgentId, Brain<W>)>, ImportError> {
    let (mut heirs, mut taken) = (Vec::new(), EntityHashSet::default());
    for &agent in agents {
        let (Some(tree), Some(actor)) = (stage.tree(agent), stage.agent_mut(agent)) else {
            continue;
        };
        if actor.is_leaving {
            // Its stop is in the snapshot too.
            continue;
        }
        let heir = map(actor.entity).filter(|&heir| world.get_entity(heir).is_ok());
        let heir = heir.ok_or(ImportError::NoEntity(actor.entity))?;
        if !taken.insert(heir) {
            return Err(ImportError::SharedEntity(heir));
        }
        match actor.target {
            Target::Entity(old) if old == actor.entity => actor.set_target(heir),
            Target::Entity(old) => actor.set_target(map(old).unwrap_or(Entity::PLACEHOLDER)),
            _ => {}
        }
        actor.entity = heir;
        heirs.push((heir, agent, Brain { tree, target: actor.target }));
    }
    Ok(heirs)
}

/// Why [`Brains::import`] refused a snapshot.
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
