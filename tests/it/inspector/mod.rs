//! The inspector's requests, against a stage that is ticked by hand. The page is tested with the
//! arena.

mod breakpoints;
mod controls;
mod file;
mod guards;
mod keys;
mod labels;
mod outage;
mod ports;
mod shards;
mod stories;
mod views;

use std::pin::pin;

use arborway::inspector::Inspector;
use arborway::prelude::*;
use arborway::testing::FRAME;
use arborway::xml::{Loader, Registry};
use axum::Router;
use axum::body::{Body, to_bytes};
use axum::http::{Request, StatusCode, request};
use futures::poll;
use serde_json::{Value, json};
use tower::ServiceExt;

const ALARM: Key<bool> = Key::new("alarm").with_default(|| false);
/// The indexes of the tree's nodes.
const GUARD: usize = 1;
const FIGHT: usize = 2;
const TEST: usize = 3;
const DOZE: usize = 4;

fn sentry() -> Tree<u64> {
    let fight = guard(ALARM.is(true), idle().named("fight")).stops(Stops::BothAndRestart);
    let doze = wait(FRAME * 100_000).named("doze");
    Tree::new("sentry", selector([fight.boxed(), doze.boxed()]))
}

/// The tree of a file that has only this node.
fn file_tree(node: &str) -> Tree<u64> {
    let text =
        format!("<root BTCPP_format='4'><BehaviorTree ID='Main'>{node}</BehaviorTree></root>");
    Loader::new(Registry::new()).load_str("test.xml", &text).unwrap().tree
}

struct Game {
    tree: Tree<u64>,
    stage: Stage<u64>,
    inspector: Inspector<u64>,
    router: Router,
}

impl Game {
    fn new(agents: u64, inspector: Inspector<u64>) -> Self {
        let tree = sentry();
        let mut stage = Stage::new();
        (0..agents).for_each(|n| _ = stage.spawn(&tree, u64::MAX - n));
        stage.tick(&mut (), FRAME);
        let router = inspector.attach(&mut stage).router();
        Self { tree, stage, inspector, router }
    }

    fn with_controls(agents: u64) -> Self {
        Self::new(agents, Inspector::new().controls(true))
    }

    /// Goes on from a snapshot, as another host with its own `tree` would.
    fn restore_onto(&mut self, tree: Tree<u64>) {
        self.stage = Stage::restore(&self.stage.snapshot().unwrap(), [&tree]).unwrap();
        self.inspector.attach(&mut self.stage);
        self.tree = tree;
    }

    fn tick(&mut self, frames: u32) {
        (0..frames).for_each(|_| self.stage.tick(&mut (), FRAME));
    }

    /// Flushes the stage until there is an answer, so no game time passes.
    async fn send(&mut self, request: request::Builder, body: Value) -> (StatusCode, String) {
        flushing(answer(self.router.clone(), request, body), || self.stage.flush(&mut ())).await
    }

    async fn ask(&mut self, route: &str, body: Value) -> Value {
        let (status, text) = self.send(post(route), body).await;
        assert_eq!(status, StatusCode::OK, "{text}");
        serde_json::from_str(&text).unwrap()
    }

    async fn agent(&mut self, id: &str) -> Value {
        self.ask("/agent", json!({ "id": id })).await
    }

    async fn control(&mut self, action: &str) {
        self.ask("/control", json!({ "id": "0v0", "do": action })).await;
    }

    /// The first agent's.
    fn board(&self) -> Board {
        self.stage.board(0.into()).unwrap()
    }

    /// The leaf that the first agent is in.
    fn leaf(&self) -> String {
        self.stage.running(0.into()).pop().unwrap().name().to_owned()
    }

    fn alarm(&self, id: u64, is_on: bool) {
        self.stage.board(id.into()).unwrap().set(&ALARM, is_on);
    }
}

/// Calls `flush` until there is an answer.
async fn flushing<T>(answer: impl Future<Output = T>, mut flush: impl FnMut()) -> T {
    let mut answer = pin!(answer);
    loop {
        if let std::task::Poll::Ready(answer) = poll!(&mut answer) {
            return answer;
        }
        flush();
        tokio::task::yield_now().await;
    }
}

fn post_to(host: &str, route: &str) -> request::Builder {
    Request::post(route).header("host", host).header("content-type", "application/json")
}

fn post(route: &str) -> request::Builder {
    post_to("localhost:7", route)
}

async fn answer(router: Router, request: request::Builder, body: Value) -> (StatusCode, String) {
    let request = request.body(Body::from(body.to_string())).unwrap();
    let (head, body) = router.oneshot(request).await.unwrap().into_parts();
    assert!(!head.headers.contains_key("access-control-allow-origin"));
    (head.status, String::from_utf8(to_bytes(body, usize::MAX).await.unwrap().into()).unwrap())
}
