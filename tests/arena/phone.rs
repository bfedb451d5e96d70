//! A first visit, on a phone.

use std::fs;

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::support::{Arena, Browser, Page, eventually};

/// A finger on an element, `right` pixels from its middle.
async fn finger(page: &mut Page, id: u8, selector: &str, right: i32) -> Value {
    let point = format!(
        "(({{ x, y, width, height }}) => ({{ id: {id}, x: x + width / 2 + {right}, y: y + height / 2 }}))
            ($('{selector}').getBoundingClientRect())"
    );
    page.eval(&point).await
}

async fn touch(page: &mut Page, kind: &str, fingers: &[&Value]) {
    page.call("Input.dispatchTouchEvent", json!({ "type": kind, "touchPoints": fingers })).await;
}

fn shows(text: &str) -> String {
    format!("document.body.innerText.includes({})", json!(text))
}

#[tokio::test]
async fn a_first_visit_explains_itself_and_is_played_by_touch() {
    // A slam that nobody survives or outruns.
    let (file, boss) = (NamedTempFile::new().unwrap(), "examples/arena/trees/boss.xml");
    let (slam, deadly) = (
        r#"range="140" wind_up="1300" radius="80" damage="3" cooldown="6000""#,
        r#"range="400" wind_up="300" radius="900" damage="99" cooldown="100""#,
    );
    fs::write(&file, fs::read_to_string(boss).unwrap().replace(slam, deadly)).unwrap();
    let arena = Arena::start(&["--npcs", "2", "--boss", file.path().to_str().unwrap()]).await;
    let mut browser = Browser::start().await;
    let mut page = browser.open(&arena.url("/")).await;
    let size = json!({ "width": 390, "height": 844, "deviceScaleFactor": 1, "mobile": true });
    page.call("Emulation.setDeviceMetricsOverride", size).await;
    let screen = json!({ "enabled": true, "maxTouchPoints": 2 });
    page.call("Emulation.setTouchEmulationEnabled", screen).await;

    for text in [
        "buy a potion for 3 coins",
        "a potion heals you",
        "The market forbids blows",
        "restores it on the second server",
        "Drag the stick",
    ] {
        page.until(&shows(text)).await;
    }
    let is_laid_out = "['#player', '#hosts', '#help', '#stick', '#strike']
        .map((selector) => $(selector).getBoundingClientRect())
        .every((a, _, all) => a.width > 0 && a.left >= 0 && a.right <= 390 && a.bottom <= 844
            && all.every((b) => a === b
                || a.right <= b.left || b.right <= a.left || a.bottom <= b.top || b.bottom <= a.top))";
    page.until(is_laid_out).await;
    page.screenshot("arena-phone").await;

    let strike = finger(&mut page, 0, "#strike", 0).await;
    touch(&mut page, "touchStart", &[&strike]).await;
    page.until(&format!("{} && !$('#help').open", shows("Step outside its ring"))).await;

    // With the other thumb, west into the lair.
    let middle = finger(&mut page, 1, "#stick", 0).await;
    let west = finger(&mut page, 1, "#stick", -50).await;
    touch(&mut page, "touchStart", &[&strike, &middle]).await;
    touch(&mut page, "touchMove", &[&strike, &west]).await;
    page.until(&shows("you had no potion, so you were sent home")).await;

    touch(&mut page, "touchEnd", &[]).await;
    let stands_still = "(async (x, frame) => {
        while ($('#frame').textContent === frame) await new Promise((go) => setTimeout(go, 100));
        return $('#player').dataset.x === x;
    })($('#player').dataset.x, $('#frame').textContent)";
    eventually("the player to stop", async || {
        (page.eval(stands_still).await == true).then_some(())
    })
    .await;
}
