//! An agent's data: which entity thinks, and for which.

use std::iter::successors;

use bevy_ecs::change_detection::Tick;
use bevy_ecs::entity::{Entity, EntityMapper, MapEntities};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use crate::engine::context::scope::with_current;

/// The data of an agent that runs a [`Brain`](super::Brain). Anything more belongs in components, or
/// on the agent's board.
///
/// It can be neither made nor cloned, so that every agent is an entity's. To add an agent, spawn an
/// entity with a brain.
#[derive(Debug, Serialize, Deserialize)]
pub struct Actor {
    pub(super) entity: Entity,
    /// Becomes a `Target::Entity` before the first poll.
    pub(super) target: Target,
    /// What its brain was told to act for, which a clone is told too. The first release did not save it.
    #[serde(default)]
    pub(super) targeting: Option<Target>,
    /// While the plugin has it paused for being disabled, whether the game has too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) stays_paused: Option<bool>,
    /// Tells an import that the entity had lost this brain before the snapshot.
    pub(super) is_leaving: bool,
    /// Cancelled when the entity loses this brain. A restored actor has none until it is seated.
    #[serde(skip)]
    pub(super) dismissal: Option<CancellationToken>,
    #[serde(skip)]
    last_look: Option<Look>,
}

/// A turn in which an agent ran a system.
#[derive(Clone, Copy, Debug)]
struct Look {
    frame: u64,
    /// When it ran the first of that turn, and of the turn before.
    began: Tick,
    earlier: Tick,
}

impl Actor {
    pub(super) fn new(entity: Entity, target: Target) -> Self {
        let (targeting, stays_paused) = (Some(target), None);
        let (is_leaving, dismissal, last_look) = Default::default();
        Self { entity, target, targeting, stays_paused, is_leaving, dismissal, last_look }
    }

    /// The entity that has the brain.
    pub fn entity(&self) -> Entity {
        self.entity
    }

    /// The entity that the tree acts for, which may since have been despawned. A parent or root is
    /// not known before the tree's first tick, and until then this is the entity itself.
    pub fn target(&self) -> Entity {
        match self.target {
            Target::Entity(target) => target,
            _ => self.entity,
        }
    }

    /// Acts for another entity from now on. Requests that have been made keep the old target.
    pub fn set_target(&mut self, target: Entity) {
        self.target = Target::Entity(target);
        // The new one may be disabled, now or later.
        with_current(|scope| {
            scope.into_iter().for_each(|it| it.tick.observers.note_pause_change(it.agent().id));
        });
    }

    /// What its brain is to act for, after a restore.
    pub(super) fn targeting(&self) -> Target {
        let is_itself = self.target == Target::Entity(self.entity);
        self.targeting.unwrap_or(if is_itself { Target::Itself } else { self.target })
    }

    /// Notes that it runs a system `now`, and gives the tick after which changes are news to it.
    pub(super) fn look(&mut self, frame: u64, now: Tick) -> Tick {
        let never = Tick::new(now.get().wrapping_sub(Tick::MAX.get()));
        let look = match self.last_look {
            Some(last) if last.frame == frame => last,
            last => Look { frame, began: now, earlier: last.map_or(never, |last| last.began) },
        };
        self.last_look.insert(look).earlier
    }

    pub(super) fn is_dismissed(&self) -> bool {
        self.dismissal.as_ref().is_some_and(CancellationToken::is_cancelled)
    }
}

/// Which entity a tree acts for. It is looked up once, on the tree's first tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Target {
    /// The entity that has the brain.
    #[default]
    Itself,
    /// Its parent. If it has none, the tree ends with [`Halt::Error`](crate::Halt::Error).
    Parent,
    /// Its topmost ancestor, or itself if it has no parent. With more than 1,024 ancestors, as in a
    /// cycle, the tree ends with [`Halt::Error`](crate::Halt::Error).
    Root,
    /// This entity.
    Entity(Entity),
}

impl MapEntities for Target {
    fn map_entities<E: EntityMapper>(&mut self, mapper: &mut E) {
        if let Self::Entity(target) = self {
            target.map_entities(mapper);
        }
    }
}

const MAX_ANCESTORS: usize = 1024;

impl Target {
    pub(super) fn resolve(
        self,
        entity: Entity,
        parent_of: impl Fn(Entity) -> Option<Entity>,
    ) -> Result<Entity, NoTarget> {
        match self {
            Self::Itself => Ok(entity),
            Self::Parent => parent_of(entity).ok_or(NoTarget::Parent(entity)),
            Self::Root => successors(Some(entity), |&child| parent_of(child))
                .take(MAX_ANCESTORS + 1)
                .find(|&ancestor| parent_of(ancestor).is_none())
                .ok_or(NoTarget::Root(entity)),
            Self::Entity(target) => Ok(target),
        }
    }
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(super) enum NoTarget {
    #[error("entity {0} has no parent")]
    Parent(Entity),
    #[error("entity {0} has no root within {MAX_ANCESTORS} ancestors")]
    Root(Entity),
}
