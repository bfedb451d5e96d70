//! The inspector's page, in a real browser.

use std::ops::ControlFlow;
use std::time::Duration;

use arborway::inspector::Inspector;
use arborway::prelude::*;
use serde_json::json;

use crate::support::{Arena, Browser, Page};

/// The box of the node that has this name.
pub(crate) fn node(name: &str) -> String {
    format!(".box:is([title={0}], [title^={1}])", json!(name), json!(format!("{name} · ")))
}

pub(crate) fn is(state: &str, name: &str) -> String {
    format!("$({})", json!(format!(".node.{state} > {}", node(name))))
}

pub(crate) fn says(selector: &str, text: &str) -> String {
    format!("$('{selector}')?.textContent.includes({})", json!(text))
}

pub(crate) async fn press(page: &mut Page, key: &str, code: u8, text: &str) {
    for kind in ["keyDown", "keyUp"] {
        let event =
            json!({ "type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text });
        page.call("Input.dispatchKeyEvent", event).await;
    }
}

pub(crate) async fn enter(page: &mut Page, selector: &str, text: &str) {
    page.click(selector).await;
    page.eval(&format!("$('{selector}').select()")).await;
    page.call("Input.insertText", json!({ "text": text })).await;
    press(page, "Enter", 13, "\r").await;
}

/// Serves an inspector on a stage that is ticked for as long as the test runs.
async fn serve(mut stage: Stage<String>) -> String {
    let address = Inspector::new().attach(&mut stage).serve(0).await.unwrap();
    let go_on = |_: &mut Stage<String>, _: &mut ()| ControlFlow::<()>::Continue(());
    tokio::spawn(async move { stage.run_at(&mut (), Duration::from_millis(20), go_on).await });
    format!("http://{address}/")
}

#[tokio::test]
async fn a_user_finds_an_npc_watches_a_preemption_scrubs_back_and_stops_it() {
    let (arena, mut browser) = (Arena::start(&[]).await, Browser::start().await);
    let mut page = browser.open(&arena.url("/inspector/")).await;
    page.until(&says("#trees", "raider · 119")).await;
    page.click(&node("patrol")).await;
    page.until(&format!("{} && $('#named a')", says("#headcount", "› patrol"))).await;
    page.screenshot("inspector-crowd").await;
    page.click("#named a").await;
    page.until(&is("running", "patrol")).await;

    // The page outlives the stage that it was opened on.
    let mut player = browser.open(&arena.url("/")).await;
    player.click("#move").await;
    page.until(&says("#moments", "was restored here")).await;
    drop(player);
    page.until(&format!("{} && {}", says("#moments", "recording began"), is("running", "patrol")))
        .await;

    page.click(&node("run to help")).await;
    page.click("#break").await;
    page.until(&is("breakpoint", "run to help")).await;
    page.click("#boards button").await;
    enter(&mut page, "#json", r#""hello""#).await;
    page.until(&says("#refusal", "Key `alarm` ")).await;
    assert_eq!(page.eval("$('#insist').hidden").await, true, "the type is known for sure");
    enter(&mut page, "#json", "[400, 300]").await;
    page.until(&format!(
        "{} && {}",
        says("#state", "Paused: hit the breakpoint"),
        is("running", "run to help")
    ))
    .await;
    page.until(r"/^patrol\/(walk|keep watch) was pre-empted: `alarm.*` turned true$/.test($('li.asker .text').textContent)").await;
    page.until(&format!("{} && !$('#refusal').textContent", is("stopped", "patrol"))).await;
    page.click("#next-leaf").await;
    page.until(&format!("{} && {}", is("running", "search"), says("#nodes", "s left"))).await;
    page.screenshot("inspector-live").await;

    // Back along the slider, to the pre-emption.
    page.eval("$('#cursor').focus()").await;
    for _ in 0..40 {
        if page.eval("$('.node.asker') === null").await == true {
            let place = page.eval("$('#cursor').valueAsNumber").await.as_u64().unwrap();
            let shown = "$('#moments [aria-current=true]')?.parentNode.key";
            let before = page.eval(&format!("{shown} ?? ''")).await;
            press(&mut page, "ArrowLeft", 37, "").await;
            page.until(&format!("({shown} ?? '') !== {before} && $('#cursor').value < {place}"))
                .await;
        }
    }
    page.until(&format!("{} && {}", is("stopping", "patrol"), says("#state", "At frame"))).await;
    page.until(&format!("!{} && {}", is("running", "search"), says(".node.asker", "alarm"))).await;
    page.screenshot("inspector").await;

    // A tree that is small enough to be drawn whole still folds.
    page.click("#fold").await;
    page.until(&format!("{} && {}", is("folded", "if sees a player"), is("stopping", "patrol")))
        .await;

    page.click("#live").await;
    page.click("#request-stop").await;
    page.until(&says("#state", "Has left the stage")).await;
    page.until(&format!("{} && !$('.node.running')", says("#moments", "it had a RequestStop")))
        .await;
    arena.hosts("one NPC fewer", |status| status.npcs == 120).await;
}

#[tokio::test]
async fn a_click_on_an_npc_in_the_arena_opens_it() {
    let (arena, mut browser) = (Arena::start(&[]).await, Browser::start().await);
    let mut game = browser.open(&arena.url("/")).await;
    game.until("$('#player').dataset.x").await;
    game.eval("void (window.open = (url) => (window.opened = new URL(url, location).href))").await;
    // The player is in the middle of the window, and the merchant in the middle of the world.
    let place =
        "[innerWidth / 2 - $('#player').dataset.x, innerHeight / 2 - $('#player').dataset.y]";
    let url = crate::support::eventually("a click on the merchant", async || {
        let at = game.eval(place).await;
        for kind in ["mousePressed", "mouseReleased"] {
            let click =
                json!({ "type": kind, "x": at[0], "y": at[1], "button": "left", "clickCount": 1 });
            game.call("Input.dispatchMouseEvent", click).await;
        }
        game.eval("window.opened").await.as_str().map(str::to_owned)
    })
    .await;
    let mut page = browser.open(&url).await;
    page.until(&says("#title", "merchant 0v0")).await;
}

#[tokio::test]
async fn names_and_values_that_are_html_show_as_text() {
    const HTML: &str = "</script><img src=x onerror=window.owned=1><b>bold</b>";
    let (laps, mut stage) = (
        sequence([HTML, "rest"].map(|name| wait(Duration::from_millis(200)).named(name))),
        Stage::new(),
    );
    let id = stage.spawn(&Tree::new(HTML, forever(laps)), HTML.to_owned());
    let shared = SharedBoard::new(HTML);
    shared.set(&Key::new(HTML), HTML.to_owned());
    stage.share_board(id, &shared).unwrap();

    let mut browser = Browser::start().await;
    let mut page = browser.open(&serve(stage).await).await;
    for place in ["#trees", "#nodes", "#busiest"] {
        page.until(&says(place, HTML)).await;
    }
    enter(&mut page, "#query", HTML).await;
    page.until(&says("#notice", "</script><img")).await;
    enter(&mut page, "#query", "0").await;
    page.until(&says("#title", "</script><img")).await;
    for place in ["#nodes", "#moments", "#boards p:last-of-type", "#boards .value", "#data"] {
        page.until(&says(place, HTML)).await;
    }
    page.until(
        "!$('img') && !window.owned && $('#controls').disabled && $('#no-controls').checkVisibility()
        && $('#no-recorder').checkVisibility()",
    )
    .await;
    page.screenshot("inspector-html").await;
}

#[tokio::test]
async fn the_tree_that_a_routine_runs_has_a_tab() {
    let escort =
        Tree::new("escort", sequence((wait(Duration::from_secs(600)).named("walk"), idle())));
    let quest = routine("quest", async move |r: Routine<String>| r.run(&escort).await);
    let mut stage = Stage::new();
    stage.spawn(&Tree::new("merchant", forever(quest)), String::new());

    let mut browser = Browser::start().await;
    let mut page = browser.open(&serve(stage).await).await;
    page.until(&says("#trees", "escort · 1")).await;
    enter(&mut page, "#query", "0").await;
    page.until(&format!("{} && {}", is("running", "quest"), says("#subtrees", "runs escort")))
        .await;
    page.click("#subtrees button:last-child").await;
    page.until(&format!("{} && {}", is("running", "walk"), says("#nodes", "left"))).await;
    page.screenshot("inspector-routine").await;
}

#[tokio::test]
async fn a_tree_of_300_nodes_folds_and_stays_readable() {
    let task = |trade, task| {
        let name = format!("trade {trade}, task {task}");
        let own = name.clone();
        let is_mine = condition("is its job", move |job: &String, _| *job == own);
        let chores =
            ["fetch tools", "work", "tidy up"].map(|it| wait(Duration::from_secs(600)).named(it));
        sequence(
            std::iter::once(is_mine.boxed()).chain(chores.map(|it| it.boxed())).collect::<Vec<_>>(),
        )
        .named(name)
    };
    let trade =
        |trade| selector([0, 1, 2, 3, 4].map(|n| task(trade, n))).named(format!("trade {trade}"));
    let tree = Tree::new("villager", selector((0..12).map(trade).collect::<Vec<_>>()));
    let mut stage = Stage::new();
    for n in 0..5000 {
        stage.spawn(&tree, format!("trade {}, task {}", n * n % 12, n % 5));
    }

    let mut browser = Browser::start().await;
    let mut page = browser.open(&serve(stage).await).await;
    let count = |count| format!("document.querySelectorAll('.node').length === {count}");
    page.until(&format!("{} && {}", says("#trees", "villager · 5,000"), count(13))).await;
    page.click(".node.folded .twisty").await;
    page.until(&count(18)).await;
    page.screenshot("inspector-large-crowd").await;

    page.click("#more").await;
    page.until("$('#named a')?.textContent === '60v0'").await;

    page.click("#unfold").await;
    page.until(&count(313)).await;
    page.screenshot("inspector-large-unfolded").await;
    let is_readable =
        "[...document.querySelectorAll('.box')].map((box) => box.getBoundingClientRect())
        .every((a, _, all) => a.height >= 18 && all.every((b) => a === b
            || a.right <= b.left || b.right <= a.left || a.bottom <= b.top || b.bottom <= a.top))";
    assert_eq!(page.eval(is_readable).await, true);

    // One agent's view unfolds the way to its running leaf, and nothing else.
    page.click("#fold").await;
    page.until(&count(13)).await;
    enter(&mut page, "#query", "3").await;
    page.until(&format!("{} && {}", is("running", "fetch tools"), count(13 + 5 + 4))).await;
    page.until(&is("running", "trade 9, task 3")).await;
    page.screenshot("inspector-large-agent").await;
}
