//! The page, and the paths of its requests.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::header::CONTENT_SECURITY_POLICY;
use axum::middleware::from_fn_with_state;
use axum::response::{Html, IntoResponse};
use axum::routing::{get, post};

use super::filter::{self, RequestFilter};
use super::state::RouterState;
use super::{agent, breaks, controls, crowd, file, moved, story};
use crate::history::History;

const MAX_BODY_BYTES: usize = 64 << 10;

const SCRIPT: &str = concat!(
    include_str!("page/common.js"),
    include_str!("page/outage.js"),
    include_str!("page/diagram.js"),
    include_str!("page/finder.js"),
    include_str!("page/timeline.js"),
    include_str!("page/breaks.js"),
    include_str!("page/crowd.js"),
    include_str!("page/recording.js"),
    include_str!("page/agent.js"),
    include_str!("page/keys.js"),
    include_str!("page/main.js"),
);

pub(super) fn of_stage<A: Send + 'static, W: 'static>(
    state: RouterState<A, W>,
    hosts: Arc<[String]>,
) -> Router {
    let mode = if state.has_controls { "with-controls" } else { "read-only" };
    let requests = Router::new()
        .route("/crowd", post(crowd::view))
        .route("/agent", post(agent::view))
        .route("/story", post(story::view))
        .route("/breaks", post(breaks::view))
        .route("/control", post(controls::apply))
        .route("/moved", post(moved::view));
    with_page(requests.with_state(state), mode, hosts)
}

pub(super) fn of_history(history: History, hosts: Arc<[String]>) -> Router {
    with_page(file::requests(history), "recording", hosts)
}

/// `mode` is the class of the page's body.
fn with_page(requests: Router, mode: &'static str, hosts: Arc<[String]>) -> Router {
    let filter = Arc::new(RequestFilter::new(hosts));
    requests
        .route("/", get(move || page(mode)))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(from_fn_with_state(filter, filter::check_request))
}

/// One document, so that it works wherever it is mounted. Its policy lets no other script run, and
/// no text be parsed as markup.
async fn page(mode: &str) -> impl IntoResponse + use<> {
    let random = RandomState::new();
    let nonce = format!("{:016x}{:016x}", random.hash_one(0), random.hash_one(1));
    let policy = format!(
        "default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; \
         connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; \
         frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
    );
    let style = include_str!("page/style.css");
    let html = format!(
        include_str!("page/index.html"),
        mode = mode,
        nonce = nonce,
        style = style,
        script = SCRIPT
    );
    ([(CONTENT_SECURITY_POLICY, policy)], Html(html))
}
