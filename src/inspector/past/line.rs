//! One line of the timeline.

use serde::Serialize;

use super::moment::NodeState;
use super::reading::{Mark, Reading};
use crate::history::Change;
use crate::inspector::text::abridged;
use crate::{Ending, StopCause};

const MAX_TEXT_BYTES: usize = 600;

#[derive(Hash, Serialize)]
pub(super) struct Line {
    mark: Mark,
    frame: u64,
    /// Game time.
    millis: u64,
    style: Option<Style>,
    text: String,
}

#[derive(Hash, Serialize)]
#[serde(rename_all = "snake_case")]
enum Style {
    /// A pre-emption.
    Asker,
    Gap,
    Laps,
    Hit,
    #[serde(untagged)]
    Of(NodeState),
}

impl Line {
    pub(super) fn of(reading: &Reading, index: usize) -> Self {
        let entry = &reading.story.entries[index];
        Self {
            mark: reading.mark_of(index),
            frame: entry.frame,
            millis: entry.time.as_millis() as u64,
            style: style_of(&entry.change),
            text: abridged(entry.to_string(), MAX_TEXT_BYTES),
        }
    }
}

fn style_of(change: &Change) -> Option<Style> {
    Some(match change {
        Change::Gap { .. } | Change::KeysDropped(_) | Change::Undone { .. } => Style::Gap,
        Change::Repeated { .. } => Style::Laps,
        Change::Breakpoint => Style::Hit,
        Change::Running | Change::Started => Style::Of(NodeState::Running),
        Change::StopRequested { reason, .. } => match reason.cause {
            StopCause::Guard | StopCause::Reconsidered | StopCause::Transition => Style::Asker,
            _ => Style::Of(NodeState::Stopping),
        },
        Change::Answered { answer, .. } => Style::Of(NodeState::answering(*answer)),
        Change::Left { ending: Ending::Forced, .. } => Style::Of(NodeState::Stopped),
        Change::Ended { outcome, .. } | Change::Left { outcome, .. } => {
            Style::Of(NodeState::after(*outcome)?)
        }
        Change::Error(_) | Change::GraceExpired => Style::Of(NodeState::Error),
        _ => return None,
    })
}
