//! Asking the arena later why an NPC did something: in the inspector, and from a file.

use std::process::Stdio;

use rustix::process::Signal;
use serde_json::{Value, json};
use tempfile::tempdir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

use crate::inspector::{enter, is, node, says};
use crate::support::{Arena, Browser, Client, Page, eventually};

const WHY: &str = "patrol.(walk|keep watch) was pre-empted: `sees a player` turned true";

fn npcs(view: &Value) -> &[Value] {
    view["npcs"].as_array().unwrap()
}

/// Walks up to a camp until a raider notices, and back to the market until that one has calmed
/// down. Gives its id.
async fn provoke_a_raider(arena: &Arena) -> Value {
    let mut player = Client::join(arena, 1).await;
    let mut walk_to = async |goal: i64| {
        let view = player.sees("a frame", |_| true).await;
        let at = [0, 1].map(|axis| view["players"][0]["at"][axis].as_i64().unwrap());
        let [x, y] = [goal - at[0], -at[1]].map(|way| (way / 30).signum() as i8);
        player.steer(x, y, false).await;
        view
    };
    let raider = eventually("a raider to notice", async || {
        let view = walk_to(400).await;
        let noticing = npcs(&view).iter().find(|npc| npc["doing"] == "notice");
        // After an alarm, it would not have been on patrol.
        let is_quiet = view["camps"].as_array().unwrap().iter().all(|it| it["is_alarmed"] == false);
        noticing.filter(|_| is_quiet).map(|npc| npc["id"].clone())
    })
    .await;
    eventually("it to patrol again", async || {
        let view = walk_to(0).await;
        let is_safe = view["players"][0]["at"][0].as_i64().unwrap().abs() < 60;
        let is_calm = |npc: &Value| npc["id"] == raider && npc["doing"] == "keep watch";
        (is_safe && npcs(&view).iter().any(is_calm)).then_some(())
    })
    .await;
    raider
}

/// Clicks the oldest line of the timeline that matches a pattern.
async fn click_line(page: &mut Page, pattern: &str) {
    let lines = "[...document.querySelectorAll('#moments button')]";
    let line = format!("{lines}.findLast((it) => /{pattern}/.test(it.textContent))");
    page.until(&line).await;
    // Not with the mouse, since new lines move the old ones.
    page.eval(&format!("{line}.click()")).await;
}

async fn take_pictures(page: &mut Page, name: &str) {
    for (device, width, height) in [("phone", 390, 844), ("desktop", 1280, 800)] {
        let size = json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 500 });
        page.call("Emulation.setDeviceMetricsOverride", size).await;
        page.until(&format!("document.documentElement.scrollWidth === {width}")).await;
        // Brings the chosen moment into sight at this size.
        page.eval("$('#moments [aria-current=true]')?.click()").await;
        page.eval("new Promise((go) => setTimeout(go, 200))").await;
        page.screenshot(&format!("inspector-{name}-{device}")).await;
    }
}

#[tokio::test]
async fn a_raider_that_is_opened_afterwards_shows_why_it_left_its_patrol() {
    let (arena, mut browser) = (Arena::start(&["--npcs", "41"]).await, Browser::start().await);
    let raider = provoke_a_raider(&arena).await;

    let mut page = browser.open(&arena.url(&format!("/inspector/#agent={raider}"))).await;
    page.until(&format!("{} && {}", says("#title", "Raider "), is("running", "patrol"))).await;
    page.until(&format!("{} && $('#no-recorder').hidden", says("#moments", "s ago"))).await;
    click_line(&mut page, WHY).await;
    page.until(&format!("{} && {}", is("stopping", "patrol"), says("#state", "At frame"))).await;
    page.until(&format!(
        "{} && {}",
        is("turned", "sees a player"),
        says(".node.turned", "turned true")
    ))
    .await;
    page.until(&format!(
        "{} && {}",
        says(".node.asker", "sees a player"),
        says("#boards", "alarmnull")
    ))
    .await;
    take_pictures(&mut page, "agent").await;

    page.click("#step").await;
    page.until(&format!("{} && !$('.node.asker')", says("#state", "Paused"))).await;

    // The crowd's view lists it, and sets a breakpoint for all.
    page.click("#back").await;
    page.until(&format!("{} && {}", says("#paused", "Raider "), says("#trees", "raider"))).await;
    page.click(&node("flee")).await;
    page.click("#crowd-break").await;
    page.until(&format!(
        "{} && {}",
        is("breakpoint", "flee"),
        says("#breakpoints", "flee for every raider")
    ))
    .await;
    take_pictures(&mut page, "crowd").await;
    page.click("#paused button").await;
    page.until("$('#paused-list').hidden").await;
    page.click("#breakpoints button").await;
    page.until("$('#breakpoint-list').hidden && !$('.node.breakpoint')").await;
}

#[tokio::test]
async fn a_recording_is_written_on_sigterm_and_the_command_prints_and_serves_it() {
    let dir = tempdir().unwrap();
    let file = dir.path().join("arena.history");
    let arena = Arena::start(&["--npcs", "7", "--record", file.to_str().unwrap()]).await;
    arena.hosts("a few frames", |status| status.frame > 20).await;
    arena.signal(Signal::TERM);
    arena.finish().await;

    let command = |flags: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_arborway"));
        command.arg("history").arg(&file).args(flags).stdout(Stdio::piped()).kill_on_drop(true);
        command
    };
    let printed = command(&["--agent", "raider 3"]).output().await.unwrap().stdout;
    let printed = String::from_utf8(printed).unwrap();
    assert!(printed.contains("(Raider 3)") && printed.contains("walk started"), "{printed}");

    let mut server = command(&["--inspect", "--agent", "raider 3"]).spawn().unwrap();
    let link = BufReader::new(server.stdout.take().unwrap()).lines().next_line().await;
    let link = link.unwrap().unwrap();
    assert!(link.starts_with("http://127.0.0.1:") && link.ends_with("/#agent=3v0"), "{link}");
    let mut browser = Browser::start().await;
    let mut page = browser.open(&link).await;
    page.until(&format!(
        "{} && {}",
        says("#title", "Raider 3"),
        says("#saved", "A recording of 7")
    ))
    .await;
    click_line(&mut page, "walk started").await;
    page.until(&format!("{} && {}", says("#state", "At frame 0"), is("running", "walk"))).await;
    page.until(&format!("{} && !$('#controls').checkVisibility()", says("#boards", "alarm"))).await;
    page.screenshot("inspector-file-agent").await;

    page.click("#back").await;
    page.until(&says("#recorded", "Merchant")).await;
    page.screenshot("inspector-file").await;
    enter(&mut page, "#filter", "bos").await;
    page.until("$('#recorded').textContent === 'Boss6v0'").await;
}

#[tokio::test]
async fn a_standbys_inspector_links_to_the_host() {
    let dir = tempdir().unwrap();
    let flags = ["--npcs", "1", "--store", dir.path().to_str().unwrap()];
    let host = Arena::start(&flags).await;
    host.hosts("a first frame", |_| true).await;
    let standby = Arena::start(&flags).await;
    let link = json!({ "url": host.url("/inspector/") }).to_string();
    eventually("the link", async || (standby.post("/inspector/moved").await == link).then_some(()))
        .await;
}
