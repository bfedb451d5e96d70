//! The boss's minion: it fights as a raider does, but never flees, and leaves when it is slain.

use std::time::Duration;

use arborway::Exit;
use arborway::prelude::*;

use super::{boss, raider};
use crate::npc::Npc;
use crate::world::World;

pub(crate) const NAME: &str = "minion";

pub(crate) fn tree() -> Tree<Npc, World> {
    let slain = wait_until(condition("is slain", |npc: &Npc, _| npc.health == 0));
    let lurk = wait(Duration::from_millis(200)).named("lurk");
    Tree::new(NAME, race((slain, forever(selector((raider::bout(), lurk))))))
}

/// Whether this is only a minion being slain or dismissed. An exit does not name its tree.
pub(crate) fn is_expected(exit: &Exit<Npc>) -> bool {
    exit.agent.home == boss::HOME && matches!(exit.outcome, Ok(()) | Err(Halt::Stopped))
}
