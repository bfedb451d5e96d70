//! An app that notes what its trees do.

use std::time::Duration;

use arborway::bevy::{Actor, Brain, BrainEnded, Brains, Mode, Reply, Tickets, TreePlugin};
use arborway::prelude::*;
use arborway::{Ending, node};
use bevy_app::{App, Update};
use bevy_ecs::prelude::*;

pub(crate) const FRAME: Duration = Duration::from_millis(100);
pub(crate) const FORCED: (Outcome, Ending) = (Err(Halt::Stopped), Ending::Forced);
pub(crate) const SUCCEEDED: (Outcome, Ending) = (Ok(()), Ending::Finished);
pub(crate) const FAILED: (Outcome, Ending) = (Err(Halt::Failed), Ending::Finished);

pub(crate) trait TestMode: Mode {
    fn plugin() -> TreePlugin<Self>;
    fn note(&mut self, what: &'static str);
}

impl TestMode for World {
    fn plugin() -> TreePlugin {
        TreePlugin::new(Update)
    }

    fn note(&mut self, what: &'static str) {
        self.resource_mut::<Notes>().0.push(what);
    }
}

impl TestMode for Tickets {
    fn plugin() -> TreePlugin<Self> {
        TreePlugin::tickets_only(Update)
    }

    fn note(&mut self, what: &'static str) {
        self.queue(move |world| world.note(what));
    }
}

#[derive(Resource, Default)]
struct Notes(Vec<&'static str>);

#[derive(Resource, Default)]
struct Ends(Vec<BrainEnded>);

/// A task's component, and a request's payload.
#[derive(Component, Clone, Debug, PartialEq)]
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
