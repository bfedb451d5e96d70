//! The requests of a page that shows a recording, with no game.

use std::time::SystemTime;

use axum::extract::State;
use axum::routing::post;
use axum::{Json, Router};
use serde::{Deserialize, Serialize};

use super::error::RequestError;
use super::past::shelf::{Shelf, Source};
use super::past::view::{StoryQuery, StoryView};
use super::search::quoted;
use super::status::Seconds;
use crate::AgentId;
use crate::history::History;

const PAGE: usize = 120;

pub(super) fn requests(history: History) -> Router {
    let refuse = async || RequestError::NoControls;
    Router::new()
        .route("/crowd", post(crowd))
        .route("/agent", post(agent))
        .route("/story", post(story))
        .route("/control", post(refuse))
        .route("/breaks", post(refuse))
        .with_state((history, Shelf::default()))
}

#[derive(Serialize)]
struct Recording {
    /// Since 1970.
    saved_at: Seconds,
    agents: usize,
    unrecorded: u64,
}

impl Recording {
    fn of(history: &History) -> Self {
        let saved_at = history.taken_at().duration_since(SystemTime::UNIX_EPOCH);
        let (agents, unrecorded) = (history.agents().count(), history.unrecorded());
        Self { saved_at: saved_at.unwrap_or_default().into(), agents, unrecorded }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CrowdQuery {
    /// Limits the list to the agents that it may mean.
    text: String,
    page: usize,
}

#[derive(Serialize)]
struct CrowdView {
    recording: Recording,
    /// Ids and labels.
    agents: Vec<(String, Option<String>)>,
    matches: usize,
    has_more: bool,
}

async fn crowd(
    State((history, _)): State<(History, Shelf)>,
    Json(CrowdQuery { text, page }): Json<CrowdQuery>,
) -> Json<CrowdView> {
    let (all, first) = (matches(&history, &text), page.saturating_mul(PAGE));
    let listed = all.iter().skip(first).take(PAGE);
    Json(CrowdView {
        recording: Recording::of(&history),
        agents: listed.map(|(id, label)| (id.to_string(), label.map(str::to_owned))).collect(),
        matches: all.len(),
        has_more: all.len().saturating_sub(first) > PAGE,
    })
}

/// The agent that the text names, and then those that have it in their labels.
fn matches<'a>(history: &'a History, text: &str) -> Vec<(AgentId, Option<&'a str>)> {
    let (named, part) = (history.find(text), text.trim().to_lowercase());
    let is_match = |&(id, label): &(AgentId, Option<&str>)| {
        Some(id) == named || label.unwrap_or_default().to_lowercase().contains(&part)
    };
    let mut all: Vec<_> = history.agents().filter(is_match).collect();
    all.sort_by_key(|&(id, _)| Some(id) != named);
    all
}

#[derive(Deserialize)]
struct AgentQuery {
    id: String,
    #[serde(default)]
    is_typed: bool,
}

#[derive(Serialize)]
struct AgentView {
    recording: Recording,
    id: String,
    /// The game time at which it was saved.
    now: Seconds,
}

async fn agent(
    State((history, _)): State<(History, Shelf)>,
    Json(AgentQuery { id: text, is_typed }): Json<AgentQuery>,
) -> Result<Json<AgentView>, RequestError> {
    let id = match is_typed {
        true => matches(&history, &text).first().map(|&(id, _)| id),
        false => history.find(&text),
    };
    let id = id.ok_or_else(|| RequestError::NoLabel(quoted(&text)))?.to_string();
    Ok(Json(AgentView { recording: Recording::of(&history), id, now: history.time().into() }))
}

async fn story(
    State((history, shelf)): State<(History, Shelf)>,
    Json(query): Json<StoryQuery>,
) -> Result<Json<StoryView>, RequestError> {
    query.answer(&shelf, Source::File(history)).await.map(Json)
}
