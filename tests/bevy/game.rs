//! An app that notes what its trees do.

use std::time::Duration;

use arborway::bevy::{Actor, Brain, BrainEnded, Brains, Mode, Reply, Tickets, TreePlugin};
use arborway::prelude::*;
use arborway::{Ending, node};
use bevy_app::{App, Update};
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};

pub(crate) const FRAME: Duration = Duration::from_millis(100);
pub(crate) const FORCED: (Outcome, Ending) = (Err(Halt::Stopped), Ending::Forced);
pub(crate) const SUCCEEDED: (Outcome, Ending) = (Ok(()), Ending::Finished);
pub(crate) const FAILED: (Outcome, Ending) = (Err(Halt::Failed), Ending::Finished);

pub(crate) trait TestMode: Mode {
    fn plugin() -> TreePlugin<Self>;
    fn run(&mut self, change: impl FnOnce(&mut World) + Send + 'static);

    fn note(&mut self, what: &'static str) {
        self.run(move |world| world.resource_mut::<Notes>().0.push(what));
    }
}

impl TestMode for World {
    fn plugin() -> TreePlugin {
        TreePlugin::new(Update)
    }

    fn run(&mut self, change: impl FnOnce(&mut World) + Send + 'static) {
        change(self);
    }
}

impl TestMode for Tickets {
    fn plugin() -> TreePlugin<Self> {
        TreePlugin::tickets_only(Update)
    }

    fn run(&mut self, change: impl FnOnce(&mut World) + Send + 'static) {
        self.queue(change);
    }
}

#[derive(Resource, Default)]
struct Notes(Vec<&'static str>);

#[derive(Resource, Default)]
struct Ends(Vec<BrainEnded>);

/// A task's component, and a request's payload.
#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Job(pub(crate) u32);

pub(crate) fn note<W: TestMode>(what: &'static str) -> Boxed<Actor, W> {
    node::effect(what, move |_: &mut Actor, mode: &mut W| mode.note(what)).boxed()
}

pub(crate) fn task<W: Mode>(job: u32) -> Boxed<Actor, W> {
    arborway::bevy::spawn_task("task", Job(job)).boxed()
}

pub(crate) fn ask<W: Mode>(job: u32) -> Boxed<Actor, W> {
    arborway::bevy::trigger("ask", Job(job)).boxed()
}

pub(crate) fn brain<W: Mode>(root: impl Behavior<Actor, W>) -> Brain<W> {
    Brain::new(&Tree::new("npc", root))
}

/// The only entity of this name, disabled or not.
pub(crate) fn named(world: &mut World, name: &str) -> Entity {
    let all =
        world.iter_entities().filter(|it| it.get::<Name>().is_some_and(|it| it.as_str() == name));
    match all.map(|entity| entity.id()).collect::<Vec<_>>()[..] {
        [only] => only,
        ref found => panic!("{} entities are named {name}", found.len()),
    }
}

pub(crate) fn name_of(world: &World, entity: Entity) -> &str {
    match world.get_entity(entity) {
        Ok(entity) => entity.get::<Name>().map_or("a stranger", Name::as_str),
        Err(_) => "nobody",
    }
}

pub(crate) struct Game(pub(crate) App);

impl Game {
    pub(crate) fn new<W: TestMode>() -> Self {
        Self::with(W::plugin().fixed_frames(FRAME))
    }

    pub(crate) fn with<W: Mode>(plugin: TreePlugin<W>) -> Self {
        let mut app = App::new();
        app.add_plugins(plugin).init_resource::<Notes>().init_resource::<Ends>();
        app.add_observer(|ended: On<BrainEnded>, mut ends: ResMut<Ends>| {
            ends.0.push(ended.clone());
        });
        Self(app)
    }

    pub(crate) fn world(&mut self) -> &mut World {
        self.0.world_mut()
    }

    pub(crate) fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.world().spawn(bundle).id()
    }

    pub(crate) fn frames(&mut self, count: u32) -> &mut Self {
        (0..count).for_each(|_| self.0.update());
        self
    }

    pub(crate) fn stage<W: Mode>(&mut self) -> &mut Stage<Actor, W> {
        self.world().resource_mut::<Brains<W>>().into_inner().stage().unwrap()
    }

    pub(crate) fn agent<W: Mode>(&self, entity: Entity) -> AgentId {
        self.0.world().resource::<Brains<W>>().agent(entity).unwrap()
    }

    /// The names of the leaves that an entity's brain is in.
    pub(crate) fn doing<W: Mode>(&mut self, entity: Entity) -> Vec<String> {
        let agent = self.agent::<W>(entity);
        let leaves = self.stage::<W>().running(agent).into_iter().filter(|node| node.is_leaf());
        leaves.map(|leaf| leaf.name().to_owned()).collect()
    }

    /// The only entity of this name.
    pub(crate) fn named(&mut self, name: &str) -> Entity {
        named(self.world(), name)
    }

    pub(crate) fn notes(&self) -> &[&'static str] {
        &self.0.world().resource::<Notes>().0
    }

    pub(crate) fn ended(&self) -> &[BrainEnded] {
        &self.0.world().resource::<Ends>().0
    }

    pub(crate) fn ends(&self) -> Vec<(Outcome, Ending)> {
        self.ended().iter().map(|ended| (ended.outcome, ended.ending)).collect()
    }

    /// The jobs of all task entities, in order.
    pub(crate) fn jobs(&mut self) -> Vec<u32> {
        let world = self.world();
        let mut jobs: Vec<_> = world.query::<&Job>().iter(world).map(|job| job.0).collect();
        jobs.sort_unstable();
        jobs
    }

    /// The only task entity.
    pub(crate) fn task(&mut self) -> (Entity, &Reply) {
        let world = self.world();
        world.query::<(Entity, &Reply)>().single(world).unwrap()
    }
}
