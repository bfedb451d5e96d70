//! The boss, fought over a socket and on the page. The example's own tests have its finer rules.

use std::fs;

use rustix::process::Signal;
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::support::{Arena, Browser, Client, eventually};

/// The boss with little health and harmless blows, so that a slow machine cannot lose the fight.
fn sparring_partner() -> String {
    let file = include_str!("../../examples/arena/trees/boss.xml");
    let file = file.replace(r#"full_health="60""#, r#"full_health="12""#);
    (1..=9).fold(file, |file, n| file.replace(&format!(r#"damage="{n}""#), r#"damage="0""#))
}

fn boss(view: &Value) -> &Value {
    view["npcs"].as_array().unwrap().iter().find(|npc| npc["boss"].is_object()).unwrap()
}

fn phase(view: &Value) -> &Value {
    &boss(view)["boss"]["phase"]
}

/// The direction of `goal`, or no direction along an axis on which it is near.
fn heading(view: &Value, goal: &Value) -> [i8; 2] {
    [0, 1].map(|axis| {
        let gap = goal[axis].as_i64().unwrap() - view["players"][0]["at"][axis].as_i64().unwrap();
        (gap / 30).signum() as i8
    })
}

/// Walks into the lair, and then stands still.
async fn pull(player: &mut Client) -> Value {
    let walk = async || {
        let view = player.sees("a frame", |_| true).await;
        let [x, y] = heading(&view, &boss(&view)["boss"]["lair"][0]);
        player.steer(x, y, false).await;
        (!phase(&view).is_null()).then_some(view)
    };
    let view = eventually("the pull", walk).await;
    player.steer(0, 0, false).await;
    view
}

/// Taps the strike key until the boss is down to `health`. Each tap is seen through before the
/// next, so that a test that lags behind the views does not overshoot.
async fn wear_down(player: &mut Client, arena: &Arena, health: f64) {
    let tap = async || {
        player.steer(0, 0, true).await;
        player.steer(0, 0, false).await;
        let later = arena.status().await.frame + 22;
        let is_later = |view: &Value| view["status"]["frame"].as_u64() > Some(later);
        let view = player.sees("a strike", is_later).await;
        (boss(&view)["health"].as_f64() <= Some(health)).then_some(())
    };
    eventually("the boss to be hurt", tap).await;
}

#[tokio::test]
async fn a_fight_goes_through_an_edit_a_move_and_a_reset() {
    let (file, original) = (NamedTempFile::new().unwrap(), sparring_partner());
    fs::write(&file, &original).unwrap();
    let mut arena = Arena::start(&["--npcs", "2", "--boss", file.path().to_str().unwrap()]).await;
    let mut player = Client::join(&arena, 1).await;
    assert_eq!(phase(&pull(&mut player).await), "Brawl");

    let edited = original.replace(
        r#"label="swipe" range="70" wind_up="700" radius="40""#,
        r#"label="jab" range="70" wind_up="700" radius="21""#,
    );
    // Minions' blows still hurt, so have only one.
    let edited = edited.replace(r#"count="3""#, r#"count="1""#);
    fs::write(&file, &edited).unwrap();
    let jab = player.sees("the edit", |view| boss(view)["doing"] == "jab").await;
    assert_eq!(boss(&jab)["boss"]["blow_radius"], 21.0);

    wear_down(&mut player, &arena, 0.67).await;
    let before = player.sees("the minion", |view| view["status"]["npcs"] == 3).await;
    player.send(json!("move")).await;
    let epoch = before["status"]["epoch"].as_u64();
    let after = player.sees("the move", |view| view["status"]["epoch"].as_u64() > epoch).await;
    assert_eq!((phase(&before), phase(&after)), (&json!("Swarm"), &json!("Swarm")));
    assert_eq!(boss(&after)["health"], boss(&before)["health"]);
    assert_eq!(after["status"]["npcs"], 3);

    fs::write(&file, edited.replace(r#"to="frenzy""#, r#"to="frenzie""#)).unwrap();
    let report = async || arena.line().await.contains("frenzie").then_some(());
    eventually("a report of the broken edit", report).await;
    wear_down(&mut player, &arena, 0.34).await;
    player.sees("the last phase", |view| phase(view) == "Frenzy").await;

    player.steer(1, 0, false).await;
    let reset = player.sees("the reset", |view| boss(view)["doing"] == "sleep").await;
    assert_eq!((&boss(&reset)["health"], &reset["status"]["npcs"]), (&json!(1.0), &json!(2)));
    assert_eq!(phase(&pull(&mut player).await), "Brawl");

    arena.signal(Signal::INT);
    let printed = arena.finish().await;
    assert!(!printed.iter().any(|line| line.contains("ended")), "{printed:#?}");
}

#[tokio::test]
async fn the_page_shows_the_fight() {
    let file = NamedTempFile::new().unwrap();
    // The second phase comes early and lasts, however long the key is held.
    let tree = sparring_partner().replace("health * 3 &lt;= full_health * 2", "health &lt; 11");
    fs::write(&file, tree.replace("health * 3 &lt;= full_health", "false")).unwrap();
    let arena = Arena::start(&["--boss", file.path().to_str().unwrap()]).await;
    let mut browser = Browser::start().await;
    let mut page = browser.open(&arena.url("/")).await;
    page.until("$('#player').dataset.x").await;

    page.hold_until("KeyA", "Number($('#player').dataset.x) < -270").await;
    page.until("$('#boss-phase').textContent === 'Brawl'").await;
    page.hold_until("Space", "$('#boss-phase').textContent === 'Swarm'").await;
    page.until("$('#npcs').textContent === '124' && $('#boss-health').value < 1").await;
    page.until("$('#boss-doing').textContent === 'boulder'").await;
    page.screenshot("arena-boss").await;
}
