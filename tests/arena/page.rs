//! The page, in a real browser.

use rustix::process::Signal;
use tempfile::tempdir;

use crate::support::{Arena, Browser, Page};

const X: &str = "Number($('#player').dataset.x)";
const Y: &str = "Number($('#player').dataset.y)";

/// A script for the number that an element shows.
fn figure(id: &str) -> String {
    format!("Number($('#{id}').textContent.replaceAll(',', ''))")
}

async fn read(page: &mut Page, script: &str) -> i64 {
    page.eval(script).await.as_i64().unwrap()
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

        // It is the same player, and the new host hears its keys.
        assert_eq!(page.eval("$('#player').dataset.number").await, "1");
        let y = read(&mut page, Y).await;
        page.hold_until(key, &format!("Math.abs({Y} - {y}) > 10")).await;
        frozen.push(std::mem::replace(&mut host, heir));
    }
}
