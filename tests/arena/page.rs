//! The page, in a real browser.

use futures::StreamExt;
use rustix::process::Signal;
use serde_json::json;
use tempfile::tempdir;
use tokio::task::JoinSet;

use crate::support::{Arena, Browser, Client, Page, eventually};

const X: &str = "Number($('#player').dataset.x)";
const Y: &str = "Number($('#player').dataset.y)";

/// A script for the number that an element shows.
fn figure(id: &str) -> String {
    format!("Number($('#{id}').textContent.replaceAll(',', ''))")
}

async fn read(page: &mut Page, script: &str) -> i64 {
    page.eval(script).await.as_i64().unwrap()
}

fn notice_says(text: &str) -> String {
    format!("$('#notice').textContent.includes({})", json!(text))
}

/// The address that a click on the merchant opens.
async fn click_the_merchant(page: &mut Page) -> String {
    page.eval("void (window.opened = null, window.open = (url) => (window.opened = url))").await;
    eventually("a click on the merchant", async || {
        // The player is in the middle of the window, and the merchant in the middle of the world.
        let at = page.eval(&format!("[innerWidth / 2 - {X}, innerHeight / 2 - {Y}]")).await;
        for kind in ["mousePressed", "mouseReleased"] {
            let click =
                json!({ "type": kind, "x": at[0], "y": at[1], "button": "left", "clickCount": 1 });
            page.call("Input.dispatchMouseEvent", click).await;
        }
        page.eval("window.opened").await.as_str().map(str::to_owned)
    })
    .await
}

async fn sees_the_world_go_on(page: &mut Page, epoch: u64) {
    page.until(&format!("{} >= {epoch}", figure("epoch"))).await;
    let frame = read(page, &figure("frame")).await;
    page.until(&format!("{} > {frame} + 20", figure("frame"))).await;
}

#[tokio::test]
async fn a_player_joins_moves_presses_the_button_and_sees_the_world_go_on() {
    let (arena, mut browser) = (Arena::start(&[]).await, Browser::start().await);
    let mut page = browser.open(&arena.url("/")).await;
    page.until(&format!("{} === 121 && {} === 1", figure("npcs"), figure("players"))).await;
    let _friend = browser.open(&arena.url("/")).await;
    page.until(&format!("{} === 2", figure("players"))).await;

    page.until("$('#thoughts').textContent.includes('wait for a customer')").await;
    page.hold_until("KeyD", &format!("{X} > 230")).await;
    let first_host = page.eval("$('#host').textContent").await;
    let (frame, epoch) = (read(&mut page, &figure("frame")).await, arena.status().await.epoch);
    page.click("#move").await;
    sees_the_world_go_on(&mut page, epoch + 1).await;
    page.until(&format!("$('#standby').textContent === {first_host}")).await;
    page.screenshot("arena").await;

    let status = arena.hosts("the second host", |status| status.epoch > epoch).await;
    assert!(status.first_frame >= Some(frame as u64), "{status:?} went back before {frame}");
    assert_eq!((status.npcs, status.players), (121, 2));
    assert_eq!(page.eval("$('#player').dataset.number").await, "1");
    assert_ne!(page.eval("$('#host').textContent").await, first_host);

    // The canvas is being painted, and not just the panels.
    let picture = "$('#ground').toDataURL()";
    page.eval(&format!("void (window.before = {picture})")).await;
    page.until(&format!("{picture} !== window.before")).await;
}

#[tokio::test]
async fn a_page_follows_the_world_through_a_sigterm_a_freeze_and_a_kill() {
    let store = tempdir().unwrap();
    let flags = ["--npcs", "1", "--store", store.path().to_str().unwrap()];
    let (mut host, mut browser) = (Arena::start(&flags).await, Browser::start().await);
    host.hosts("the first host", |_| true).await;
    let mut page = browser.open(&host.url("/")).await;
    page.until("!$('#no-standby').hidden && $('#move').disabled && $('#player').dataset.y").await;

    let mut frozen = Vec::new();
    for (signal, key) in [(Signal::TERM, "KeyS"), (Signal::STOP, "KeyW"), (Signal::KILL, "KeyS")] {
        let heir = Arena::start(&flags).await;
        page.until(&format!("$('#standby').textContent === '{}'", heir.address)).await;
        let epoch = host.status().await.epoch;
        host.signal(signal);
        sees_the_world_go_on(&mut page, epoch + 1).await;
        page.until(&format!("$('#host').textContent === '{}'", heir.address)).await;

        // The process that served the page has gone.
        if signal == Signal::TERM {
            assert_eq!(click_the_merchant(&mut page).await, heir.url("/inspector/#agent=0"));
        }

        // It is the same player, and the new host hears its keys.
        assert_eq!(page.eval("$('#player').dataset.number").await, "1");
        let y = read(&mut page, Y).await;
        page.hold_until(key, &format!("Math.abs({Y} - {y}) > 10")).await;
        frozen.push(std::mem::replace(&mut host, heir));
    }

    drop(frozen);
    host.signal(Signal::STOP);
    page.until(&notice_says(&format!("The host, {}, is not answering", host.address))).await;
    drop(host);
    page.until(&notice_says("The server has stopped")).await;
    let listed = "[$('#host').textContent, $('#standby').textContent, $('#move').disabled]";
    assert_eq!(page.eval(listed).await, json!(["–", "–", true]));
}

#[tokio::test]
async fn a_duplicated_tab_is_a_second_player_and_a_reloaded_one_is_not() {
    let (arena, mut browser) = (Arena::start(&["--npcs", "1"]).await, Browser::start().await);
    let mut page = browser.open(&arena.url("/")).await;
    page.until("$('#player').dataset.number === '1'").await;

    page.eval("void (window.isOld = true)").await;
    page.call("Page.reload", json!({})).await;
    // A script that waits would be cut off by the reload.
    let is_back = "!window.isOld && Boolean($('#player')?.dataset.number)";
    eventually("the reload", async || (page.eval(is_back).await == true).then_some(())).await;
    assert_eq!(page.eval("$('#player').dataset.number").await, "1");

    // A window that a page opens gets a copy of its session, as a duplicated tab does.
    let duplicate = "void (window.twin = open(location.href, '', 'popup'))";
    page.call("Runtime.evaluate", json!({ "expression": duplicate, "userGesture": true })).await;
    let twin = "twin.document.querySelector('#player')?.dataset";
    page.until(&format!("{twin}?.number")).await;
    assert_eq!(page.eval(&format!("{twin}.number")).await, "2");
    page.hold_until("KeyD", &format!("{X} > 20")).await;
    assert_eq!(page.eval(&format!("{twin}.x < 0")).await, true);
}

#[tokio::test]
async fn the_sixty_fifth_player_is_told_so_and_gets_the_next_seat() {
    let (arena, mut browser) = (Arena::start(&["--npcs", "1"]).await, Browser::start().await);
    let mut seated = JoinSet::new();
    for _ in 0..64 {
        // One token keeps the views small. Each socket is read, so that it answers pings.
        seated.spawn(Client::join(&arena, 1).await.0.for_each(async |_| {}));
    }
    let mut page = browser.open(&arena.url("/")).await;
    page.until(&notice_says("The arena is full, with 64 players")).await;
    assert_eq!(page.eval("$('#player').dataset.number ?? 'none'").await, "none");

    drop(seated);
    page.until("$('#player').dataset.number && !$('#notice').textContent").await;
}
