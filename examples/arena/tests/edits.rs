//! Which of the merchant's trees a new host runs.

use super::shop::{FILE, ORIGINAL, Shop};

fn selling_by(name: &str) -> String {
    ORIGINAL.replace("order a potion", name)
}

#[tokio::test(start_paused = true)]
async fn standbys_that_missed_a_good_edit_run_it_while_the_file_is_broken() {
    let mut shop = Shop::new().await;
    let standbys = [shop.start_standby(), shop.start_standby()];
    assert!(shop.edit(FILE, &selling_by("brew")));
    assert!(!shop.edit(FILE, "<root"));
    shop.order().await;
    for standby in standbys {
        shop.move_to(standby);
        shop.play(1).await;
        assert_eq!(shop.label(), "brew");
    }
    shop.play(5).await;
    assert_eq!(shop.purse(), (3, 1));

    assert!(shop.edit(FILE, ORIGINAL), "the mended file was not read");
}

#[tokio::test(start_paused = true)]
async fn the_last_good_tree_has_its_includes() {
    let main = r#"<root BTCPP_format="4" main_tree_to_execute="Main">
        <include path="parts/trade.xml"/>
        <BehaviorTree ID="Main"><SubTree ID="Merchant"/></BehaviorTree>
    </root>"#;
    let mut shop = Shop::new().await;
    let standby = shop.start_standby();
    shop.save("parts/trade.xml", ORIGINAL);
    assert!(shop.edit(FILE, main));
    assert!(shop.edit("parts/trade.xml", &selling_by("brew")));
    assert!(!shop.edit("parts/trade.xml", "<root"));
    shop.play(1).await;

    shop.order().await;
    shop.move_to(standby);
    shop.step().await;
    assert_eq!(shop.label(), "brew");
    assert!(shop.edit("parts/trade.xml", ORIGINAL), "the mended include was not read");
}

#[tokio::test(start_paused = true)]
async fn a_good_file_is_preferred_to_the_last_hosts_tree() {
    let mut shop = Shop::new().await;
    let standby = shop.start_standby();
    assert!(shop.edit(FILE, &selling_by("brew")));
    shop.save(FILE, &selling_by("stir"));
    shop.move_to(standby);
    shop.order().await;
    assert_eq!(shop.label(), "stir");
}
