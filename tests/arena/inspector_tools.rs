//! The inspector's page on stages of the tests' own: finding, following, keys, outages and phones.

use std::ops::ControlFlow;
use std::time::Duration;

use arborway::StageHandle;
use arborway::inspector::Inspector;
use arborway::prelude::*;
use arborway::xml::{Loader, Registry};
use serde_json::json;
use tokio::task::AbortHandle;

use crate::inspector::{enter, is, press, says};
use crate::support::{Browser, Page};

const JOB: Key<u32> = Key::new("job");

/// A served stage whose agents are labelled by their data.
struct Host {
    inspector: Inspector<String>,
    url: String,
    stage: StageHandle<String>,
    ticking: AbortHandle,
}

impl Host {
    async fn start(mut stage: Stage<String>) -> Self {
        stage.set_labels(String::clone);
        let inspector = Inspector::new().controls(true);
        let url = format!("http://{}/", inspector.attach(&mut stage).serve(0).await.unwrap());
        let handle = stage.handle();
        let go_on = |_: &mut Stage<String>, _: &mut ()| ControlFlow::<()>::Continue(());
        let run = async move { stage.run_at(&mut (), Duration::from_millis(20), go_on).await };
        Self { inspector, url, stage: handle, ticking: tokio::spawn(run).abort_handle() }
    }

    async fn change(&self, change: impl FnOnce(&mut Stage<String>) + Send + 'static) {
        self.stage.with(|stage, _| change(stage)).await.unwrap();
    }
}

/// A stage with Ada, whose tree has 60 jobs in 6 trades and does the one that her key names.
fn village() -> Stage<String> {
    let job = |n| guard(JOB.is(n), idle().named(format!("job {n}"))).stops(Stops::BothAndRestart);
    let trade = |n: u32| selector((n * 10..n * 10 + 10).map(job).collect::<Vec<_>>());
    let tree = Tree::new("villager", forever(selector((0..6).map(trade).collect::<Vec<_>>())));
    let mut stage = Stage::new();
    let ada = stage.spawn(&tree, "Ada the smith".to_owned());
    stage.board(ada).unwrap().set(&JOB, 0);
    stage
}

fn is_in_sight(state: &str, name: &str) -> String {
    format!(
        "((box, view) => box && box.top >= view.top && box.bottom <= view.bottom
            && box.left >= view.left && box.right <= view.right)
        ({}?.getBoundingClientRect(), $('#viewport').getBoundingClientRect())",
        is(state, name)
    )
}

#[tokio::test]
async fn a_user_finds_an_agent_and_a_node_and_the_view_follows_the_running_leaf() {
    let (host, mut browser) = (Host::start(village()).await, Browser::start().await);
    let mut page = browser.open(&host.url).await;
    page.until(&says("#named", "Ada the smith")).await;
    enter(&mut page, "#query", "SMITH").await;
    page.until(&format!("{} && {}", says("#title", "Ada"), is("running", "job 0"))).await;

    // Typing goes to the first match, and Enter to the next.
    enter(&mut page, "#node-query", "JOB 5").await;
    page.until(&format!("{} && {}", says("#matches", "2 of 11"), is_in_sight("picked", "job 50")))
        .await;
    page.click("#previous-match").await;
    page.click("#previous-match").await;
    page.until(&format!("{} && {}", says("#node-path", "job 59"), is_in_sight("picked", "job 59")))
        .await;
    page.screenshot("inspector-found").await;

    page.click("#unfold").await;
    page.eval("$('#node-query').select()").await;
    press(&mut page, "Backspace", 8, "").await;
    page.until(&is_in_sight("running", "job 0")).await;
    page.click("#boards button").await;
    enter(&mut page, "#json", "47").await;
    page.until(&is_in_sight("running", "job 47")).await;

    enter(&mut page, "#key", "mood").await;
    page.until(&says("#refusal", "There is no key `mood`")).await;
    page.click("#add-key").await;
    page.until(&format!("{} && !$('#refusal').textContent", says("#boards", "mood47"))).await;
    enter(&mut page, "#json", "0.5").await;
    page.until("!$('#insist').hidden").await;
    page.screenshot("inspector-doubt").await;
    page.click("#insist").await;
    page.until(&format!("{} && $('#insist').hidden", says("#boards", "mood0.5"))).await;
    page.click("#delete-key").await;
    page.until(&format!("!{}", says("#boards", "mood"))).await;
}

#[tokio::test]
async fn a_stage_that_is_not_live_is_greyed_out_and_leads_to_its_heir() {
    let (host, heir) = (Host::start(village()).await, Host::start(village()).await);
    let mut browser = Browser::start().await;
    let mut page = browser.open(&format!("{}#agent=0v0", host.url)).await;
    let is_live =
        format!("{} && {} && !$('.stale')", says("#state", "Running"), says("#live", "Live"));
    let is_out = |reason| {
        let claims = "/Running|Live/.test($('main').innerText)";
        format!("$('.stale') && {} && !{claims}", says("#outage", reason))
    };
    page.until(&is_live).await;

    host.ticking.abort();
    page.until(&format!("{} && $('#new-host').hidden", is_out("No stage is running here"))).await;
    page.eval("$('#moments li:last-child button').click()").await;
    page.until(&format!("{} && {}", says("#state", "At frame"), says("#live", "Back to the end")))
        .await;
    page.click("#live").await;
    page.until(&says("#live", "Last seen")).await;
    host.inspector.moved_to(heir.url.replace("127.0.0.1", "0.0.0.0"));
    page.until("!$('#new-host').hidden").await;
    page.screenshot("inspector-moved").await;
    let link = page.eval("$('#new-host').href").await;
    assert_eq!(link, format!("{}#agent=0v0", heir.url));

    let mut page = browser.open(link.as_str().unwrap()).await;
    page.until(&is_live).await;
    heir.change(Stage::suspend_all).await;
    page.until(&is_out("The stage is suspended")).await;
    heir.inspector.moved_to(&host.url);
    page.eval("location.hash = 'agent=7v0'").await;
    page.until(&format!("{} && $('#new-host').hash === '#agent=7v0'", is_out("has moved"))).await;
    page.eval("location.hash = ''").await;

    // One that answers and does not tick.
    let mut still = village();
    heir.inspector.attach(&mut still);
    tokio::spawn(async move {
        loop {
            still.flush(&mut ());
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    });
    page.until(&format!("{} && $('#new-host').hidden", is_out("The stage is not ticking"))).await;
}

fn napper(msec: u32) -> Tree<String> {
    let text = format!(
        "<root BTCPP_format='4'><BehaviorTree ID='napper'>\
         <Sequence><Sleep name='nap' msec='{msec}'/></Sequence></BehaviorTree></root>"
    );
    Loader::new(Registry::new()).load_str("napper.xml", &text).unwrap().tree
}

#[tokio::test]
async fn later_pages_stay_fresh_and_an_edit_keeps_the_tab_and_the_node() {
    let (mut stage, idler) = (Stage::new(), Tree::new("idler", idle()));
    let ids: Vec<_> = (0..70).map(|n| stage.spawn(&idler, format!("idler {n}"))).collect();
    stage.spawn(&napper(600_000), "napper".to_owned());
    let (host, mut browser) = (Host::start(stage).await, Browser::start().await);
    let mut page = browser.open(&host.url).await;
    let starts_with = |label| format!("$('#named a')?.textContent === '{label}'");

    page.until(&starts_with("idler 0")).await;
    page.eval("$('#more').click()").await;
    page.until(&starts_with("idler 60")).await;
    host.change(move |stage| stage.force_stop(ids[60]).unwrap()).await;
    page.until(&format!("{} && {}", starts_with("idler 61"), says("#trees", "idler · 69"))).await;
    page.eval("$('#earlier').click()").await;
    page.until(&format!("{} && $('#earlier').hidden", starts_with("idler 0"))).await;

    page.click("#trees button:last-child").await;
    page.until(&says("#nodes", "nap")).await;
    page.click(".leaf .box").await;
    page.until(&says("#crowd-ports", "msec600000")).await;
    host.change(|stage| _ = stage.replace_tree(&napper(700_000))).await;
    page.until(&says("#crowd-ports", "msec700000")).await;

    enter(&mut page, "#query", "napper").await;
    page.until(&is("running", "nap")).await;
    page.click(".leaf .box").await;
    page.until(&says("#agent-ports", "msec700000")).await;

    // An edit takes away a breakpoint's node, and brings in one that has an error.
    page.click("#break").await;
    page.until(&format!(
        "{} && {}",
        is("breakpoint", "nap"),
        says("#breakpoints", "nap for napper")
    ))
    .await;
    let parse = effect("parse", |_: &mut String, _| "x".parse::<u8>().or_error().map(drop));
    let broken = Tree::new("napper", sequence((wait_until(JOB.is(1)), parse)));
    host.change(move |stage| {
        stage.board(70.into()).unwrap().set(&JOB, 0);
        stage.replace_tree(&broken);
    })
    .await;
    page.until(&says("#breakpoints", "no longer has this node")).await;
    host.change(|stage| stage.board(70.into()).unwrap().set(&JOB, 1)).await;
    page.until(&format!("{} && {}", is("error", "parse"), says("#nodes", "invalid digit"))).await;
    page.screenshot("inspector-error").await;
}

/// Drags a finger to the left across the diagram, which must pan while the page stays.
async fn pans_by_touch(page: &mut Page) {
    page.eval("$('#viewport').scrollTo(0, 0)").await;
    let y = page.eval("$('#viewport').getBoundingClientRect().top + 100").await;
    let moves = [300, 250, 200, 150].map(|x| json!([{ "x": x, "y": y }]));
    let kinds = ["touchStart", "touchMove", "touchMove", "touchMove", "touchEnd"];
    for (kind, points) in kinds.into_iter().zip(moves.into_iter().chain([json!([])])) {
        page.call("Input.dispatchTouchEvent", json!({ "type": kind, "touchPoints": points })).await;
    }
    page.until("$('#viewport').scrollLeft > 20").await;
    assert_eq!(
        page.eval("[innerWidth, document.documentElement.scrollWidth]").await,
        json!([390, 390])
    );
}

#[tokio::test]
async fn both_views_fit_a_phone_and_pan_by_touch() {
    let (host, mut browser) = (Host::start(village()).await, Browser::start().await);
    let mut page = browser.open(&host.url).await;
    let phone = json!({ "width": 390, "height": 844, "deviceScaleFactor": 1, "mobile": true });
    page.call("Emulation.setDeviceMetricsOverride", phone).await;
    page.call("Emulation.setTouchEmulationEnabled", json!({ "enabled": true })).await;
    page.until(&says("#trees", "villager")).await;
    page.eval("$('#unfold').click()").await;
    page.screenshot("inspector-phone-crowd").await;
    pans_by_touch(&mut page).await;

    page.eval("location.hash = 'agent=0v0'").await;
    page.until(&is("running", "job 0")).await;
    host.change(|stage| stage.board(0.into()).unwrap().set(&JOB, 31)).await;
    page.until(&is("running", "job 31")).await;
    page.screenshot("inspector-phone-agent").await;
    pans_by_touch(&mut page).await;
    page.eval("scrollTo(0, document.body.scrollHeight)").await;
    page.screenshot("inspector-phone-panel").await;
}
