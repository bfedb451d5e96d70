//! What a player is told of the rules.

use super::shop::{FILE, ORIGINAL, Shop};
use crate::geometry::Vec2;
use crate::notice::Notice;
use crate::world::{FULL_HEALTH, MARKET};

const OUTSIDE: Vec2 = Vec2(MARKET + 10.0, 0.0);

#[tokio::test(start_paused = true)]
async fn the_price_that_is_shown_is_the_one_that_is_charged() {
    let mut shop = Shop::new().await;
    assert_eq!(shop.world.potion_price, Some(3));
    assert!(shop.edit(FILE, &ORIGINAL.replace(r#"price="3""#, r#"price="5""#)));
    assert!(!shop.edit(FILE, &ORIGINAL.replace(r#"price="3""#, r#"price="1" colour="red""#)));
    shop.step().await;
    assert_eq!(shop.world.potion_price, Some(5));
    shop.order().await;
    assert_eq!(shop.purse(), (1, 0));
}

#[tokio::test(start_paused = true)]
async fn in_the_market_no_blow_is_struck_and_none_lands() {
    let mut shop = Shop::new().await;
    shop.input.strike = true;
    shop.step().await;
    assert_eq!((shop.player().last_strike, shop.notice()), (None, Some(Notice::BlowForbidden)));

    shop.world.land_blow(OUTSIDE, MARKET * 3.0, 1);
    assert_eq!(shop.player().health, FULL_HEALTH);

    shop.player().at = OUTSIDE;
    shop.step().await;
    assert_eq!((shop.player().last_strike, shop.notice()), (Some(shop.world.now), None));
}

#[tokio::test(start_paused = true)]
async fn a_fall_costs_a_potion_or_sends_the_player_home_and_says_which() {
    let mut shop = Shop::new().await;
    (shop.player().at, shop.player().potions, shop.input.strike) = (OUTSIDE, 1, true);
    shop.world.land_blow(OUTSIDE, 1.0, FULL_HEALTH);
    assert_eq!((shop.purse(), shop.notice()), ((6, 0), Some(Notice::DrankPotion)));
    assert_eq!((shop.player().at, shop.player().health), (OUTSIDE, FULL_HEALTH));

    shop.world.land_blow(OUTSIDE, 1.0, FULL_HEALTH);
    shop.play(4).await;
    assert!(shop.player().at.length() < MARKET);
    assert_eq!(shop.notice(), Some(Notice::SentHome), "though the strike key is still held");
    shop.input.strike = false;
    shop.play(2).await;
    assert_eq!(shop.notice(), None);
}
