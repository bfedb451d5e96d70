//! What one player is shown of a frame. Its size does not grow with the world.

use std::iter;

use arborway::{AgentId, NodeRef, Stage};
use serde::{Serialize, Serializer};

use crate::cues::{AREA, LABEL, PHASE, TELEGRAPH};
use crate::geometry::Vec2;
use crate::lobby::{Status, Token};
use crate::notice::Notice;
use crate::npc::{self, Npc};
use crate::trees::{boss, merchant, minion, raider};
use crate::world::{self, Player, World};

const MAX_NPCS: usize = 120;
const RANGE: f32 = 950.0;

/// Places are whole pixels, and times and health are fractions of the whole.
#[derive(Serialize)]
pub(crate) struct View {
    status: Status,
    extent: f32,
    market: f32,
    blow_radius: f32,
    potion_price: Option<u32>,
    you: Purse,
    notice: Option<Notice>,
    players: Vec<PlayerView>,
    /// The nearest first.
    npcs: Vec<NpcView>,
    camps: Vec<Camp>,
    /// The nodes that the nearest NPC is in, from the root down.
    thoughts: Vec<Thought>,
}

#[derive(Serialize)]
struct Purse {
    number: u32,
    coins: u32,
    potions: u32,
}

#[derive(Serialize)]
struct PlayerView {
    number: u32,
    at: [i32; 2],
    health: f32,
    /// Seconds ago.
    struck: Option<f32>,
}

#[derive(Serialize)]
struct NpcView {
    id: AgentId,
    at: [i32; 2],
    health: f32,
    is_merchant: bool,
    is_minion: bool,
    doing: Option<String>,
    /// Where, and how far along.
    telegraph: Option<([i32; 2], f32)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    boss: Option<BossView>,
}

#[derive(Serialize)]
struct BossView {
    /// Its middle and its radius.
    lair: ([i32; 2], f32),
    /// `None` outside a fight.
    phase: Option<String>,
    /// Of the blow that the telegraph is for.
    blow_radius: Option<f32>,
}

#[derive(PartialEq, Serialize)]
struct Camp {
    at: [i32; 2],
    is_alarmed: bool,
}

/// A node, shown by its name.
struct Thought(NodeRef);

impl View {
    /// `None` until the player is in the world.
    pub(crate) fn of(
        token: Token,
        status: Status,
        stage: &Stage<Npc, World>,
        world: &World,
    ) -> Option<Self> {
        let you = world.players.get(&token)?;
        let distances = stage.agents().map(|(id, npc)| (npc.at.distance(you.at), id, npc));
        let mut near: Vec<_> = distances.filter(|&(distance, ..)| distance < RANGE).collect();
        near.sort_by(|a, b| a.0.total_cmp(&b.0));
        near.truncate(MAX_NPCS);

        let (mut npcs, mut camps) = (Vec::new(), Vec::new());
        for &(_, id, npc) in &near {
            npcs.push(NpcView::of(id, npc, stage));
            if let Some(alarm) = stage.board(id).and_then(|board| board.get(&raider::ALARM)) {
                let camp = Camp { at: pixel(npc.home), is_alarmed: alarm.is_some() };
                if !camps.contains(&camp) {
                    camps.push(camp);
                }
            }
        }
        let thoughts = near.first().map(|&(_, id, _)| last_branch(stage.running(id)));
        let players = world.players.values().filter(|player| player.at.distance(you.at) < RANGE);
        Some(Self {
            status,
            extent: world.extent,
            market: world::MARKET,
            blow_radius: raider::BLOW_RADIUS,
            potion_price: world.potion_price,
            notice: you.notice.shown(world.now),
            you: Purse { number: you.number, coins: you.coins, potions: you.potions },
            players: players.map(|player| PlayerView::of(player, world)).collect(),
            npcs,
            camps,
            thoughts: thoughts.into_iter().flatten().map(Thought).collect(),
        })
    }
}

impl PlayerView {
    fn of(player: &Player, world: &World) -> Self {
        Self {
            number: player.number,
            at: pixel(player.at),
            health: f32::from(player.health) / f32::from(world::FULL_HEALTH),
            struck: player.last_strike.map(|then| (world.now - then).as_secs_f32()),
        }
    }
}

impl NpcView {
    fn of(id: AgentId, npc: &Npc, stage: &Stage<Npc, World>) -> Self {
        let telegraph = stage.cues(id, &TELEGRAPH).pop();
        let telegraph = telegraph.and_then(|it| Some((pixel(it.value), it.progress(stage.now())?)));
        let is = |name| stage.tree(id).is_some_and(|tree| tree.name() == name);
        let view = Self {
            id,
            at: pixel(npc.at),
            health: f32::from(npc.health) / f32::from(npc::FULL_HEALTH),
            is_merchant: is(merchant::NAME),
            is_minion: is(minion::NAME),
            doing: stage.cues(id, &LABEL).pop().map(|cue| cue.value),
            telegraph,
            boss: None,
        };
        if is(boss::NAME) { view.with_boss(npc, stage) } else { view }
    }

    fn with_boss(self, npc: &Npc, stage: &Stage<Npc, World>) -> Self {
        let read = |key| stage.board(self.id).and_then(|board| board.get(key)).unwrap_or(1);
        let area = stage.cues(self.id, &AREA).pop();
        let boss = BossView {
            lair: (pixel(npc.home), boss::LAIR_RADIUS),
            phase: stage.cues(self.id, &PHASE).pop().map(|cue| cue.value),
            blow_radius: area.as_ref().map(|cue| cue.value.radius),
        };
        Self {
            health: read(&boss::HEALTH) as f32 / read(&boss::FULL_HEALTH).max(1) as f32,
            telegraph: area.and_then(|it| Some((pixel(it.value.at), it.progress(stage.now())?))),
            boss: Some(boss),
            ..self
        }
    }
}

impl Serialize for Thought {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.0.name())
    }
}

/// The way from the root to the last of the running nodes, without the branches that run beside it.
fn last_branch(mut running: Vec<NodeRef>) -> Vec<NodeRef> {
    let mut branch: Vec<_> = iter::successors(running.pop(), NodeRef::parent).collect();
    branch.reverse();
    branch
}

fn pixel(Vec2(x, y): Vec2) -> [i32; 2] {
    [x.round() as i32, y.round() as i32]
}
