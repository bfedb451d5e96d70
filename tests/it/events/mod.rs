//! Observers, tracing, figures and the watchdog.

mod figures;
mod logging;
mod observers;

use arborway::prelude::*;
use arborway::testing::{FRAME, stand_in};

const ALARM: Key<bool> = Key::new("alarm").with_default(|| false);

/// Dozes until the alarm, takes two frames to wake, and fights.
fn sentry() -> Tree<()> {
    let fight = guard(ALARM.is(true), stand_in("fight").never_ends()).stops(Stops::BothAndRestart);
    let doze = stand_in("doze").never_ends().cleanup(2);
    Tree::new("sentry", selector([fight.named("on alarm").boxed(), doze.boxed()]))
}

fn tick(stage: &mut Stage<()>, frames: u32) {
    (0..frames).for_each(|_| stage.tick(&mut (), FRAME));
}

fn alarm(stage: &Stage<()>, id: AgentId, is_on: bool) {
    stage.board(id).unwrap().set(&ALARM, is_on);
}
