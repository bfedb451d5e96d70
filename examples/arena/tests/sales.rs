//! A player who has paid gets one potion or one refund, whatever becomes of the sale.

use std::time::Duration;

use super::FRAME;
use super::shop::{FILE, ORIGINAL, Shop};
use crate::brewery::BREWING;
use crate::cues::TELEGRAPH;
use crate::notice::Notice;

async fn in_mid_sale() -> Shop {
    let mut shop = Shop::new().await;
    shop.order().await;
    shop.play(1).await;
    assert_eq!((shop.purse(), shop.notice()), ((3, 0), Some(Notice::Paid { coins: 3 })));
    shop
}

/// It is refunded once, and no potion comes later.
async fn assert_refunded(mut shop: Shop) {
    shop.play(2).await;
    assert_eq!((shop.purse(), shop.notice()), ((6, 0), Some(Notice::Refunded { coins: 3 })));
    shop.play(12).await;
    assert_eq!(shop.purse(), (6, 0));
}

#[tokio::test(start_paused = true)]
async fn a_sale_whose_node_is_gone_after_a_restart_is_refunded() {
    for (from, to) in [
        (r#"name="order a potion" price="3""#, r#"name="brew" price="5""#),
        (r#"name="sell""#, r#"name="serve""#),
        (r#"<SellPotion name="order a potion" price="3"/>"#, "<AlwaysFailure/>"),
    ] {
        let mut shop = in_mid_sale().await;
        shop.save(FILE, &ORIGINAL.replace(from, to));
        shop.move_to(shop.start_standby());
        assert_refunded(shop).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_sale_that_a_reload_takes_away_is_refunded_even_across_a_move() {
    for moves in [false, true] {
        let mut shop = in_mid_sale().await;
        assert!(shop.edit(FILE, &ORIGINAL.replace("order a potion", "brew")));
        if moves {
            shop.move_to(shop.start_standby());
        }
        assert_refunded(shop).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_sale_that_times_out_is_refunded() {
    let mut shop = Shop::new().await;
    assert!(shop.edit(FILE, &ORIGINAL.replace("10000", "500")));
    shop.order().await;
    assert_refunded(shop).await;
}

#[tokio::test(start_paused = true)]
async fn a_sale_whose_merchant_is_force_stopped_is_refunded() {
    let mut shop = in_mid_sale().await;
    shop.stage.force_stop(shop.merchant).unwrap();
    assert_refunded(shop).await;
}

#[tokio::test(start_paused = true)]
async fn a_brew_takes_as_long_however_often_it_moves_or_is_reloaded() {
    let disturbances: [fn(&mut Shop); 3] = [
        |_| {},
        |shop| shop.move_to(shop.start_standby()),
        |shop| assert!(shop.edit(FILE, &format!("{ORIGINAL}<!-- {} -->", shop.stage.frames()))),
    ];
    for disturb in disturbances {
        let (mut shop, mut waited) = (Shop::new().await, Duration::ZERO);
        shop.order().await;
        while shop.purse() == (3, 0) && waited < BREWING * 2 {
            let ring = shop.stage.cues(shop.merchant, &TELEGRAPH).pop().unwrap();
            assert_eq!(shop.stage.now() - ring.began, waited, "the ring that players see");
            if shop.stage.frames() % 7 == 1 {
                disturb(&mut shop);
            }
            shop.step().await;
            waited += FRAME;
        }
        assert!(waited.abs_diff(BREWING) <= FRAME, "it took {waited:?}");
        shop.play(1).await;
        assert_eq!((shop.purse(), shop.notice()), ((3, 1), Some(Notice::GotPotion)));
    }
}
