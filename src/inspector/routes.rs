//! The page, and what all answers have in common.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::header::CONTENT_SECURITY_POLICY;
use axum::middleware::from_fn_with_state;
use axum::response::{Html, IntoResponse};
use axum::routing::{get, post};
use serde::Serialize;

use super::gate::{self, Gate};
use super::subject::Subject;
use super::{Inspector, agent, controls, crowd};

const MAX_BODY_BYTES: usize = 64 << 10;

const SCRIPT: &str = concat!(
    include_str!("page/common.js"),
    include_str!("page/diagram.js"),
    include_str!("page/timeline.js"),
    include_str!("page/crowd.js"),
    include_str!("page/agent.js"),
    include_str!("page/main.js"),
);

pub(super) fn router<A: Send + 'static, W: 'static>(inspector: Inspector<A, W>) -> Router {
    let gate = Arc::new(Gate::new(Arc::clone(&inspector.hosts)));
    Router::new()
        .route("/", get(page))
        .route("/crowd", post(crowd::view))
        .route("/agent", post(agent::view))
        .route("/control", post(controls::apply))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(from_fn_with_state(gate, gate::keep))
        .with_state(inspector)
}

/// One document, so that it works wherever it is mounted. Its policy lets no other script run, and
/// no text be parsed as markup.
async fn page() -> impl IntoResponse {
    let random = RandomState::new();
    let nonce = format!("{:016x}{:016x}", random.hash_one(0), random.hash_one(1));
    let policy = format!(
        "default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; \
         connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; \
         frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
    );
    let style = include_str!("page/style.css");
    let html =
        format!(include_str!("page/index.html"), nonce = nonce, style = style, script = SCRIPT);
    ([(CONTENT_SECURITY_POLICY, policy)], Html(html))
}

/// The figures at the top of the page.
#[derive(Serialize)]
pub(super) struct Status {
    frame: u64,
    agents: usize,
    polls: u64,
    tick_time: Seconds,
    preemptions: u64,
    expired_graces: u64,
    panics: u64,
}

impl Status {
    pub(super) fn of<A: 'static, W: 'static>(stage: &dyn Subject<A, W>) -> Self {
        let figures = stage.figures();
        Self {
            frame: stage.frames(),
            agents: figures.agents,
            polls: figures.polls,
            tick_time: figures.tick_time.into(),
            preemptions: figures.preemptions,
            expired_graces: figures.expired_graces,
            panics: figures.panics,
        }
    }
}

#[derive(Serialize)]
pub(super) struct Seconds(f64);

impl From<Duration> for Seconds {
    fn from(duration: Duration) -> Self {
        Self(duration.as_secs_f64())
    }
}
