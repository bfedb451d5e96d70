//! All of the game that is not an NPC. It is checkpointed with the stage.

use std::collections::BTreeMap;
use std::time::Duration;

use arborway::Stage;
use serde::{Deserialize, Serialize};

use crate::geometry::Vec2;
use crate::lobby::{Input, MAX_PLAYERS, Token};
use crate::notice::{LastNotice, Notice};
use crate::npc::Npc;
use crate::sales::Sales;
use crate::trees::{Sources, boss};

/// The radius of the market, where no blow is struck and none lands.
pub(crate) const MARKET: f32 = 130.0;
pub(crate) const FULL_HEALTH: u8 = 16;

const SPEED: f32 = 190.0;
const REACH: f32 = 62.0;
const RECOVERY: Duration = Duration::from_millis(350);
/// How long a player who has dropped out is kept, so that a change of host costs nothing.
const LINGER: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct World {
    pub now: Duration,
    /// How far the ground reaches each way from the market.
    pub extent: f32,
    pub players: BTreeMap<Token, Player>,
    /// What the merchant last asked.
    #[serde(default)]
    pub potion_price: Option<u32>,
    #[serde(default)]
    pub sales: Sales,
    /// What the running trees were loaded from.
    #[serde(default)]
    pub sources: Sources,
    joined: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Player {
    /// What other players know it by. Its token is its own secret.
    pub number: u32,
    pub at: Vec2,
    pub health: u8,
    pub coins: u32,
    pub potions: u32,
    pub last_strike: Option<Duration>,
    #[serde(default)]
    pub notice: LastNotice,
    last_seen: Duration,
}

impl World {
    pub(crate) fn new(extent: f32, sources: Sources) -> Self {
        Self {
            now: Duration::ZERO,
            extent,
            players: BTreeMap::new(),
            potion_price: None,
            sales: Sales::default(),
            sources,
            joined: 0,
        }
    }

    /// Plays the players' part of a frame.
    pub(crate) fn advance(
        &mut self,
        stage: &mut Stage<Npc, Self>,
        inputs: &BTreeMap<Token, Input>,
        dt: Duration,
    ) {
        self.now += dt;
        for (&token, input) in inputs {
            self.admit(token);
            let Some(player) = self.players.get_mut(&token) else { continue };
            player.last_seen = self.now;
            player.walk(input.heading(), dt, self.extent);
            if input.strike {
                player.strike(token, stage, self.now);
            }
        }
        self.players.retain(|_, player| self.now - player.last_seen < LINGER);
        self.refund_abandoned_sales(stage);
    }

    fn refund_abandoned_sales(&mut self, stage: &Stage<Npc, Self>) {
        for sale in self.sales.take_abandoned(stage) {
            if let Some(player) = self.players.get_mut(&sale.customer) {
                player.coins = player.coins.saturating_add(sale.paid);
                player.notice.give(Notice::Refunded { coins: sale.paid }, self.now);
            }
        }
    }

    fn admit(&mut self, token: Token) {
        if self.players.contains_key(&token) {
            return;
        }
        if self.players.len() >= MAX_PLAYERS {
            // There are no more sockets than places, so this one has dropped out.
            let stalest = self.players.iter().min_by_key(|(_, player)| player.last_seen);
            if let Some((&stalest, _)) = stalest {
                self.players.remove(&stalest);
            }
        }
        self.joined = self.joined.wrapping_add(1);
        self.players.insert(token, Player::new(self.joined, self.now));
    }

    /// Where the nearest player is that is within `range` and outside the market.
    pub(crate) fn prey_near(&self, spot: Vec2, range: f32) -> Option<Vec2> {
        let places = self.players.values().map(|player| player.at);
        let exposed = places.filter(|at| at.distance(spot) < range && at.length() > MARKET);
        exposed.min_by(|a, b| a.distance(spot).total_cmp(&b.distance(spot)))
    }

    /// Hurts every player within `radius` of `spot` who is outside the market.
    pub(crate) fn land_blow(&mut self, spot: Vec2, radius: f32, damage: u8) {
        let players = self.players.values_mut().filter(|player| !player.is_in_market());
        for player in players.filter(|player| player.at.distance(spot) < radius) {
            player.take_hit(damage, self.now);
        }
    }
}

impl Player {
    fn new(number: u32, now: Duration) -> Self {
        let at = Self::doorstep(number);
        Self {
            number,
            at,
            health: FULL_HEALTH,
            coins: 6,
            potions: 0,
            last_strike: None,
            notice: LastNotice::default(),
            last_seen: now,
        }
    }

    /// A place in the market that is clear of the stall.
    fn doorstep(number: u32) -> Vec2 {
        Vec2::polar(0.25 + (number % 16) as f32 * 0.06, 100.0)
    }

    fn is_in_market(&self) -> bool {
        self.at.length() < MARKET
    }

    fn walk(&mut self, heading: Vec2, dt: Duration, extent: f32) {
        let Vec2(x, y) = self.at + heading * (SPEED * dt.as_secs_f32());
        self.at = Vec2(x.clamp(-extent, extent), y.clamp(-extent, extent));
        if !self.is_in_market() {
            self.notice.withdraw(Notice::BlowForbidden);
        }
    }

    /// Hits every NPC within reach, for a coin each. The market is a place of peace.
    fn strike(&mut self, token: Token, stage: &mut Stage<Npc, World>, now: Duration) {
        if self.is_in_market() {
            return self.notice.give(Notice::BlowForbidden, now);
        }
        if self.last_strike.is_some_and(|last| now - last < RECOVERY) {
            return;
        }
        self.last_strike = Some(now);
        let in_reach = stage.agents().filter(|(_, npc)| npc.at.distance(self.at) < REACH);
        for id in in_reach.map(|(id, _)| id).collect::<Vec<_>>() {
            if stage.tree(id).is_some_and(|tree| tree.name() == boss::NAME) {
                // Its tree decides whether the hit counts. The mailbox is full only if the tree has
                // stopped reading, and then the hit misses.
                let _ = stage.send(id, &boss::HIT, token);
            } else if let Some(npc) = stage.agent_mut(id).filter(|npc| npc.health > 0) {
                npc.health -= 1;
                self.earn_a_coin();
            }
        }
    }

    pub(crate) fn earn_a_coin(&mut self) {
        self.coins = self.coins.saturating_add(1);
    }

    /// The last hit costs a potion, or else sends the player back to the market.
    fn take_hit(&mut self, damage: u8, now: Duration) {
        self.health = self.health.saturating_sub(damage);
        if self.health == 0 {
            self.health = FULL_HEALTH;
            if self.potions > 0 {
                self.potions -= 1;
                self.notice.give(Notice::DrankPotion, now);
            } else {
                self.at = Self::doorstep(self.number);
                self.notice.give(Notice::SentHome, now);
            }
        }
    }
}
