//! The merchant: it sells potions, which it has to order from a slow service. Its leaves are here,
//! and its tree is in a file that can be edited while the server runs.

use std::sync::{Arc, Mutex, PoisonError};

use arborway::prelude::*;
use arborway::xml::{Input, Registry};

use crate::brewery::{BREWING, Brewery};
use crate::cues::{SALE, TELEGRAPH};
use crate::lobby::Token;
use crate::notice::Notice;
use crate::npc::Npc;
use crate::sales::Sale;
use crate::world::{Player, World};

pub(crate) const NAME: &str = "merchant";
pub(crate) const FILE: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/examples/arena/trees/merchant.xml");

const COUNTER: f32 = 62.0;

/// For one load of the file.
pub(crate) fn registry(brewery: Brewery) -> Registry<Npc, World> {
    let prices = Prices::default();
    let sign = prices.clone();
    Registry::new()
        .condition("HasCustomer", move |ports| {
            let (coins, sign) = (ports.input("coins"), sign.clone());
            effect("has a customer", move |npc: &mut Npc, world: &mut World| {
                let coins = coins.get()?;
                world.potion_price = sign.first();
                world.players.values().any(|player| is_a_customer(player, npc, coins)).or_fail()
            })
        })
        .leaf("SellPotion", move |ports| {
            let (price, brewery) = (ports.input("price"), brewery.clone());
            prices.add(price.clone());
            action("sell a potion", async move |cx| sell_a_potion(cx, price.get()?, &brewery).await)
        })
}

/// The `price` ports of the file's sales, so that players can be told a price before they pay it.
#[derive(Clone, Default)]
struct Prices(Arc<Mutex<Vec<Input<u32>>>>);

impl Prices {
    fn add(&self, price: Input<u32>) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(price);
    }

    fn first(&self) -> Option<u32> {
        let prices = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        prices.iter().find_map(|price| price.try_get().ok()?)
    }
}

fn is_a_customer(player: &Player, merchant: &Npc, price: u32) -> bool {
    player.coins >= price && player.at.distance(merchant.at) < COUNTER
}

/// Charges once and orders once, on whichever frame the host dies or hands over. If it ends with
/// the sale still open, as at the timeout, the world refunds it.
async fn sell_a_potion(cx: Cx<Npc, World>, price: u32, brewery: &Brewery) -> Outcome {
    // An edit may change the price in mid-sale, so what was paid is recorded too.
    let (customer, paid) =
        cx.once("charge", |npc, world| Some((charge(npc, world, price)?, price)))?.or_fail()?;
    cx.note(format_args!("was paid {paid} coins"));
    let placed = cx.once("note the time", |_, world| world.now)?;
    let (key, merchant) = (cx.idempotency_key(), cx.id());
    cx.with(|_, world| world.sales.open(Sale { key, merchant, customer, paid }));
    cx.set_cue(&SALE, key);
    cx.set_cue_for(&TELEGRAPH, cx.with(|npc, _| npc.at), BREWING);

    // A crash goes back to the last checkpoint, and the outside world does not. So the key is made
    // durable before it is used: a host that repeats the order repeats the key too.
    cx.checkpointed().await?;
    let age = cx.with(|_, world| world.now - placed);
    // Any future will do. The frames go on, and this agent is not polled until it is ready.
    cx.until_stopped(brewery.brew(key, age)).await?;

    cx.with(|_, world| {
        world.sales.close(key);
        if let Some(player) = world.players.get_mut(&customer) {
            player.potions += 1;
            player.notice.give(Notice::GotPotion, world.now);
        }
    });
    Ok(())
}

fn charge(npc: &Npc, world: &mut World, price: u32) -> Option<Token> {
    let (&token, player) =
        world.players.iter_mut().find(|(_, player)| is_a_customer(player, npc, price))?;
    player.coins -= price;
    player.notice.give(Notice::Paid { coins: price }, world.now);
    Some(token)
}
