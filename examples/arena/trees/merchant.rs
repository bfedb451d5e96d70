//! The merchant: it sells potions, which it has to order from a slow service.

use std::time::Duration;

use arborway::prelude::*;

use crate::brewery;
use crate::lobby::Token;
use crate::npc::{Npc, Telegraph};
use crate::world::{Player, World};

pub(crate) const NAME: &str = "merchant";

const PRICE: u32 = 3;
const COUNTER: f32 = 62.0;

pub(crate) fn tree() -> Tree<Npc, World> {
    let sale = sequence((
        action("order a potion", sell_a_potion).timeout(Duration::from_secs(10)),
        wait(Duration::from_secs(2)).named("say thanks"),
    ));
    let trade = sequence((
        wait_until(condition("has a customer", has_a_customer)).named("wait for a customer"),
        selector((sale, wait(Duration::from_secs(2)).named("apologise"))),
    ));
    Tree::new(NAME, forever(trade.named("trade")))
}

fn has_a_customer(npc: &Npc, world: &World) -> bool {
    world.players.values().any(|player| is_a_customer(player, npc))
}

fn is_a_customer(player: &Player, merchant: &Npc) -> bool {
    player.coins >= PRICE && player.at.distance(merchant.at) < COUNTER
}

/// Charges once and orders once, on whichever frame the host dies or hands over.
async fn sell_a_potion(cx: Cx<Npc, World>) -> Outcome {
    let customer = cx.once("charge", charge)?.or_fail()?;
    let brewed = order(cx).await;

    cx.with(|npc, world| {
        npc.telegraph = None;
        match (world.players.get_mut(&customer), brewed) {
            (Some(player), Ok(())) => player.potions += 1,
            // The timeout, or any other stop, ends up here.
            (Some(player), Err(_)) => player.coins += PRICE,
            (None, _) => {}
        }
    });
    brewed
}

fn charge(npc: &mut Npc, world: &mut World) -> Option<Token> {
    let (&token, player) =
        world.players.iter_mut().find(|(_, player)| is_a_customer(player, npc))?;
    player.coins -= PRICE;
    npc.telegraph = Some(Telegraph { at: npc.at, began: world.now, length: brewery::BREWING });
    Some(token)
}

/// A crash goes back to the last checkpoint, and the outside world does not. So the key is made
/// durable before it is used: a host that repeats the order repeats the key too.
async fn order(cx: Cx<Npc, World>) -> Outcome {
    let key = cx.idempotency_key();
    cx.checkpointed().await?;
    // Any future will do. The frames go on, and this agent is not polled until it is ready.
    cx.until_stopped(brewery::brew(key)).await
}
