//! The game: a boss with one great spell, in a cave of bugs. Nothing here mentions hosts.

use std::collections::BTreeSet;
use std::time::Duration;

use arborway::prelude::*;
use serde::{Deserialize, Serialize};

pub(crate) const POSE: CueKey<Pose> = CueKey::new("pose");
pub(crate) const BUGS: u32 = 200;
pub(crate) const IN_SIGHT: usize = 25;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Pose {
    Walk,
    Spit,
    Chant,
    Gloat,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Npc {
    at: (f32, f32),
    goal: (f32, f32),
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Cave {
    pub(crate) spells_paid: u32,
    pub(crate) spells_landed: u32,
}

pub(crate) fn trees() -> [Tree<Npc, Cave>; 2] {
    [Tree::new("boss", routine("meteor", meteor)), bug()]
}

async fn meteor(r: Routine<Npc, Cave>) -> Outcome {
    r.wait(Duration::from_secs(2)).await?;
    r.with("pay", |_, cave| cave.spells_paid += 1)?;
    r.set_cue(&POSE, Pose::Chant)?;
    r.wait(Duration::from_secs(3)).await?;
    r.with("land", |_, cave| cave.spells_landed += 1)?;
    r.set_cue(&POSE, Pose::Gloat)?;
    r.wait(Duration::MAX).await
}

fn bug() -> Tree<Npc, Cave> {
    let pick = effect("pick", |bug: &mut Npc, _| {
        let offset = || Cx::<Npc, Cave>::current().random() as f32 * 20.0 - 10.0;
        bug.goal = (bug.at.0 + offset(), bug.at.1 + offset());
    });
    let spit = wait(Duration::from_millis(600)).cue(&POSE, Pose::Spit);
    Tree::new("bug", forever(sequence((pick, step("walk", walk).cue(&POSE, Pose::Walk), spit))))
}

fn walk(bug: &mut Npc, _: &mut Cave, step: Step) -> Progress {
    let (dx, dy) = (bug.goal.0 - bug.at.0, bug.goal.1 - bug.at.1);
    let part = (3.0 * step.dt.as_secs_f32() / dx.hypot(dy)).min(1.0);
    bug.at = (bug.at.0 + dx * part, bug.at.1 + dy * part);
    if part < 1.0 { Progress::Running } else { Progress::Done(Ok(())) }
}

/// The boss is in the middle.
pub(crate) fn populate([boss, bug]: &[Tree<Npc, Cave>; 2]) -> Stage<Npc, Cave> {
    let (mut stage, mut rng) = (Stage::new(), fastrand::Rng::with_seed(1));
    stage.spawn(boss, Npc { at: (0.0, 0.0), goal: (0.0, 0.0) });
    for _ in 0..BUGS {
        let at = (rng.f32() * 200.0 - 100.0, rng.f32() * 200.0 - 100.0);
        stage.spawn(bug, Npc { at, goal: at });
    }
    stage
}

/// The NPCs nearest to a player. They all stand in a row before the boss.
pub(crate) fn near(stage: &Stage<Npc, Cave>, player: u64) -> BTreeSet<AgentId> {
    let distance = |npc: &Npc| (npc.at.0 - 5.0 * player as f32).hypot(npc.at.1 - 10.0);
    let mut npcs: Vec<_> = stage.agents().collect();
    npcs.sort_by(|a, b| distance(a.1).total_cmp(&distance(b.1)));
    npcs.into_iter().take(IN_SIGHT).map(|(id, _)| id).collect()
}
