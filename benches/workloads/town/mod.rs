//! `town`: three kinds of citizen side by side, with the features that `camp` leaves out.
//!
//! Each has a `CancellationToken`, and the game calls on the villagers and traders now and then.
//! No state machine does the same, so the check is that every [`Deed`] gets done.

mod citizen;
mod trees;

use arborway::CancellationToken;
use arborway::prelude::*;

use self::citizen::{Citizen, Deed, Square};
use self::trees::{CALL, STOCK};
use super::crowd::Crowd;
use super::spec::{FRAME, Sums, Workload, scramble};

/// Frames from one call on a citizen to the next.
const CALL_EVERY: usize = 192;
/// A smaller town may leave a deed undone by chance.
const SMALLEST_CHECKED: usize = 100;

const MIX: [Kind; 4] = [Kind::Villager, Kind::Villager, Kind::Trader, Kind::Watchman];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Villager,
    Trader,
    Watchman,
}

pub struct Town {
    /// Those who take calls.
    listeners: Vec<AgentId>,
    #[expect(dead_code, reason = "held as a game would hold them, though it cancels none")]
    tokens: Vec<CancellationToken>,
}

impl Crowd for Town {
    type Agent = Citizen;
    type World = Square;

    const WORKLOAD: Workload = Workload::Town;

    fn spawn(stage: &mut Stage<Citizen, Square>, agents: u32) -> Self {
        let (villager, trader, watchman) = (trees::villager(), trees::trader(), trees::watchman());
        let (mut listeners, mut tokens) = (Vec::new(), Vec::with_capacity(agents as usize));
        for citizen in (0..agents).map(Citizen::new) {
            // Kinds are shuffled, so that neighbours run different trees.
            let kind = MIX[scramble(citizen.id, 0) as usize % MIX.len()];
            let tree = match kind {
                Kind::Villager => &villager,
                Kind::Trader => &trader,
                Kind::Watchman => &watchman,
            };
            let id = stage.spawn(tree, citizen);
            if kind == Kind::Trader {
                stage.board(id).expect("it was just spawned").set(&STOCK, 1 + citizen.id % 3);
            }
            if kind != Kind::Watchman {
                listeners.push(id);
            }
            let token = CancellationToken::new();
            stage.request_stop_on(id, token.clone()).expect("it was just spawned");
            tokens.push(token);
        }
        Self { listeners, tokens }
    }

    fn play(&self, stage: &mut Stage<Citizen, Square>, square: &mut Square, frame: u32) {
        for &id in self.listeners.iter().skip(frame as usize % CALL_EVERY).step_by(CALL_EVERY) {
            stage.send(id, &CALL, frame).expect("nobody leaves, and calls are answered");
        }
        square.frame = frame;
        stage.tick(square, FRAME);
    }

    fn sums(stage: &Stage<Citizen, Square>, square: &Square) -> Sums {
        let deeds = Deed::ALL.map(|deed| (deed, square.count(deed)));
        let is_all_done = deeds.iter().all(|&(_, count)| count > 0);
        assert!(is_all_done || stage.len() < SMALLEST_CHECKED, "a branch never ran: {deeds:?}");
        Sums {
            x: stage.agents().map(|(_, citizen)| u64::from(citizen.steps)).sum(),
            acts: deeds.iter().map(|(_, count)| count).sum(),
        }
    }
}
