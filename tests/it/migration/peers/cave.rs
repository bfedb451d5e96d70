//! A co-op game: bugs that wander and spit.

use std::collections::BTreeSet;
use std::time::Duration;

use arborway::migration::Peer;
use arborway::prelude::*;
use serde::{Deserialize, Serialize};

pub(crate) const DT: Duration = Duration::from_millis(50);
pub(crate) const POSE: CueKey<Pose> = CueKey::new("pose");

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Pose {
    Walk,
    Spit,
    Rest,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Bug {
    pub(crate) name: u64,
    pub(crate) x: f32,
    pub(crate) y: f32,
    health: u16,
    goal: (f32, f32),
    target: Option<u8>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cave {
    pub(crate) paid: u32,
    pub(crate) landed: u32,
    /// The names of the bugs that there should be.
    pub(crate) roster: BTreeSet<u64>,
    /// Whatever else the game keeps.
    pub(crate) things: Vec<Thing>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Thing {
    pub(crate) id: u64,
    pub(crate) at: (f32, f32),
    pub(crate) charges: u32,
}

pub(crate) type Bugs = Stage<Bug, Cave>;
pub(crate) type Player = Peer<Bug, Cave>;

fn wander() -> impl Behavior<Bug, Cave> {
    let pick = effect("pick", |bug: &mut Bug, _: &mut Cave| {
        let offset = || Cx::<Bug, Cave>::current().random() as f32 * 20.0 - 10.0;
        bug.goal = (bug.x + offset(), bug.y + offset());
    });
    let walk = step("walk", |bug: &mut Bug, _: &mut Cave, step: Step| {
        let (dx, dy) = (bug.goal.0 - bug.x, bug.goal.1 - bug.y);
        let part = 3.0 * step.dt.as_secs_f32() / dx.hypot(dy);
        if part >= 1.0 {
            return Progress::Done(Ok(()));
        }
        (bug.x, bug.y) = (bug.x + dx * part, bug.y + dy * part);
        Progress::Running
    });
    sequence((pick, walk.cue(&POSE, Pose::Walk)))
}

/// The first walks, spits and rests. The second never stands still.
pub(crate) fn trees() -> [Tree<Bug, Cave>; 2] {
    let spit = routine("spit", async |r: Routine<Bug, Cave>| {
        r.with("pay", |_, cave| cave.paid += 1)?;
        r.set_cue(&POSE, Pose::Spit)?;
        r.wait(Duration::from_secs(2)).await?;
        r.with("land", |_, cave| cave.landed += 1)
    });
    let rest = wait(Duration::from_secs(1)).jitter(Duration::from_millis(900));
    let life = sequence((wander(), spit, rest.cue(&POSE, Pose::Rest)));
    [Tree::new("spitter", forever(life)), Tree::new("walker", forever(wander()))]
}

pub(crate) fn hatch(stage: &mut Bugs, cave: &mut Cave, tree: &Tree<Bug, Cave>, name: u64) {
    let mut rng = fastrand::Rng::with_seed(name);
    let (x, y) = (rng.f32() * 200.0, rng.f32() * 200.0);
    stage.spawn(tree, Bug { name, x, y, health: 100, goal: (x, y), target: None });
    cave.roster.insert(name);
}

pub(crate) fn new_game(tree: &Tree<Bug, Cave>, bugs: u64) -> (Bugs, Cave) {
    let (mut stage, mut cave) = (Stage::new(), Cave::default());
    (0..bugs).for_each(|name| hatch(&mut stage, &mut cave, tree, name));
    (stage, cave)
}

pub(crate) fn player(id: u64, trees: &[Tree<Bug, Cave>; 2]) -> Player {
    let trees = trees.clone();
    Peer::new(id, move |snapshot, _| Stage::restore(snapshot, &trees))
}
