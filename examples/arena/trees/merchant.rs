//! The merchant: it sells potions, which it has to order from a slow service. Its leaves are here,
//! and its tree is in a file that can be edited while the server runs.

use arborway::prelude::*;
use arborway::xml::Registry;

use crate::brewery;
use crate::cues::TELEGRAPH;
use crate::lobby::Token;
use crate::npc::Npc;
use crate::world::{Player, World};

pub(crate) const NAME: &str = "merchant";
pub(crate) const FILE: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/examples/arena/trees/merchant.xml");

const COUNTER: f32 = 62.0;

pub(crate) fn registry() -> Registry<Npc, World> {
    Registry::new()
        .condition("HasCustomer", |ports| {
            let coins = ports.input("coins");
            effect("has a customer", move |npc: &mut Npc, world: &mut World| {
                let coins = coins.get()?;
                world.players.values().any(|player| is_a_customer(player, npc, coins)).or_fail()
            })
        })
        .leaf("SellPotion", |ports| {
            let price = ports.input("price");
            action("sell a potion", async move |cx| sell_a_potion(cx, price.get()?).await)
        })
}

fn is_a_customer(player: &Player, merchant: &Npc, price: u32) -> bool {
    player.coins >= price && player.at.distance(merchant.at) < COUNTER
}

/// Charges once and orders once, on whichever frame the host dies or hands over.
async fn sell_a_potion(cx: Cx<Npc, World>, price: u32) -> Outcome {
    // An edit may change the price in mid-sale, so what was paid is recorded too.
    let (customer, paid) =
        cx.once("charge", |npc, world| Some((charge(npc, world, price)?, price)))?.or_fail()?;
    cx.set_cue_for(&TELEGRAPH, cx.with(|npc, _| npc.at), brewery::BREWING);
    let brewed = order(cx).await;

    cx.with(|_, world| {
        match (world.players.get_mut(&customer), brewed) {
            (Some(player), Ok(())) => player.potions += 1,
            // The timeout, or any other stop, ends up here.
            (Some(player), Err(_)) => player.coins += paid,
            (None, _) => {}
        }
    });
    brewed
}

fn charge(npc: &Npc, world: &mut World, price: u32) -> Option<Token> {
    let (&token, player) =
        world.players.iter_mut().find(|(_, player)| is_a_customer(player, npc, price))?;
    player.coins -= price;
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
