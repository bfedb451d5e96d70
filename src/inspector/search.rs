//! Finding the agent that a request means, by id or by label.

use super::any_stage::AnyStage;
use super::error::RequestError;
use super::text::abridged;
use crate::{AgentId, Stage};

const MAX_QUOTED_BYTES: usize = 40;

/// How well a label matches, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Match {
    Exact,
    InAnotherCase,
    Part,
}

/// Reads an id as it displays, or as the number that serde makes of it.
pub(super) fn parse_id(text: &str) -> Result<AgentId, RequestError> {
    let id = AgentId::parse(text).or_else(|| text.parse::<u64>().ok().map(AgentId::from));
    id.ok_or_else(|| RequestError::BadId(quoted(text)))
}

/// Like [`parse_id`], but a bare number means whichever agent is in that place now.
pub(super) fn by_id<A: Send + 'static, W: 'static>(
    stage: &mut dyn AnyStage<A, W>,
    text: &str,
) -> Result<AgentId, RequestError> {
    let id = parse_id(text)?;
    Ok(text.parse().ok().and_then(|place| stage.stage_of(id).id_at(place)).unwrap_or(id))
}

/// What a user has typed: a whole label, or else an id, or else part of a label. Ids come before
/// parts, or `12` could not be told from "wolf 120".
pub(super) fn by_typed_text<A: Send + 'static, W: 'static>(
    stage: &mut dyn AnyStage<A, W>,
    text: &str,
) -> Result<AgentId, RequestError> {
    let in_part = match best_label(stage.stages(), text) {
        Some((Match::Exact | Match::InAnotherCase, id)) => return Ok(id),
        found => found.map(|(_, id)| id),
    };
    if let Some(found) = stage.search(text) {
        return found.or(in_part).ok_or_else(|| RequestError::NoMatch(quoted(text)));
    }
    let has_labels = stage.stages().iter().any(|stage| stage.labels().is_some());
    match by_id(stage, text) {
        Ok(id) if stage.stage_of(id).agent(id).is_some() => Ok(id),
        Ok(id) => Ok(in_part.unwrap_or(id)),
        Err(_) if has_labels => in_part.ok_or_else(|| RequestError::NoLabel(quoted(text))),
        Err(error) => Err(error),
    }
}

/// Of equally good matches, the lowest id wins.
fn best_label<A, W>(stages: &[Stage<A, W>], text: &str) -> Option<(Match, AgentId)> {
    let wanted = text.to_lowercase();
    let rate = |label: String| match label.to_lowercase() {
        _ if text.is_empty() => None,
        _ if label == text => Some(Match::Exact),
        lower if lower == wanted => Some(Match::InAnotherCase),
        lower => lower.contains(&wanted).then_some(Match::Part),
    };
    let labels = stages.iter().filter_map(Stage::labels).flatten();
    labels.filter_map(|(id, label)| Some((rate(label)?, id))).min()
}

pub(super) fn quoted(text: &str) -> String {
    abridged(text.to_owned(), MAX_QUOTED_BYTES)
}
