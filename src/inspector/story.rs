//! The story of an agent of a live stage.

use axum::Json;
use axum::extract::State;

use super::error::RequestError;
use super::past::shelf::Source;
use super::past::view::{StoryQuery, StoryView};
use super::state::RouterState;
use crate::base::lock;
use crate::history::HistoryError;

/// Needs no stage, so a page can look back during an outage. The agent has to have been opened.
pub(super) async fn view<A: Send + 'static, W: 'static>(
    State(RouterState { shared, .. }): State<RouterState<A, W>>,
    Json(query): Json<StoryQuery>,
) -> Result<Json<StoryView>, RequestError> {
    let id = query.agent()?;
    let recorder = lock(&shared.wanted).recorder_for(id).ok_or(HistoryError::NoSuchAgent(id))?;
    query.answer(&shared.shelf, Source::Live(recorder)).await.map(Json)
}
