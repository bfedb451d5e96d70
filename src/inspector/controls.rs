//! What the page can do to an agent, if the game allows it.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use serde::Deserialize;

use super::any_stage::AnyStage;
use super::breakpoints::Target;
use super::error::RequestError;
use super::keys::{self, Intent};
use super::search::parse_id;
use super::shape::walk;
use super::state::{RouterState, SharedState};
use super::sweeper::ensure_sweeper;
use crate::base::lock;
use crate::{AgentId, NoSuchAgent};

#[derive(Deserialize)]
pub(super) struct ControlRequest {
    id: String,
    /// Whether the caller reads `/story`, and so needs no events.
    #[serde(default)]
    reads_story: bool,
    #[serde(flatten)]
    control: Control,
}

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
enum Control {
    Pause,
    Resume,
    /// One frame.
    Step,
    /// Until a leaf starts.
    NextLeaf,
    Break {
        node: usize,
        on: bool,
    },
    RequestStop,
    ForceStop,
    SetKey {
        key: String,
        json: String,
        intent: Option<Intent>,
    },
    DeleteKey {
        key: String,
    },
}

pub(super) async fn apply<A: Send + 'static, W: 'static>(
    State(RouterState { shared, has_controls }): State<RouterState<A, W>>,
    Json(ControlRequest { id, reads_story, control }): Json<ControlRequest>,
) -> Result<Json<()>, RequestError> {
    if !has_controls {
        return Err(RequestError::NoControls);
    }
    let (id, own) = (parse_id(&id)?, Arc::clone(&shared));
    ensure_sweeper(&shared);
    shared.link.call(move |stage| control.apply(&own, stage, id, reads_story)).await.map(Json)
}

impl Control {
    fn apply<A: Send + 'static, W: 'static>(
        self,
        shared: &SharedState<A, W>,
        any_stage: &mut dyn AnyStage<A, W>,
        id: AgentId,
        reads_story: bool,
    ) -> Result<(), RequestError> {
        let gone = NoSuchAgent(id);
        let is_next_leaf = matches!(self, Self::NextLeaf);
        // Only an observer can tell a leaf that starts from a test that answers.
        if is_next_leaf || !reads_story {
            lock(&shared.watches).renew(any_stage, id).ok_or(gone)?;
        }
        if is_next_leaf || matches!(self, Self::Resume) {
            lock(&shared.watches).break_at_next_leaf(id, is_next_leaf);
        }
        lock(&shared.wanted).breakpoints.renew_for_agent(id);
        let stage = any_stage.stage_of(id);
        match self {
            Self::Pause => stage.pause(id)?,
            Self::Resume | Self::NextLeaf => stage.resume(id)?,
            Self::Step => stage.run_one_frame(id)?,
            Self::Break { node, on } => {
                let found = walk(stage.tree(id).ok_or(gone)?.root()).find(|it| it.index() == node);
                let node = found.ok_or(RequestError::NoSuchNode(node))?;
                let (mut wanted, target) = (lock(&shared.wanted), Target::at(&node, id));
                match on {
                    true => wanted.breakpoints.add(target, node.path(), None)?,
                    false => wanted.breakpoints.remove(&target),
                }
                wanted.apply(any_stage);
            }
            Self::RequestStop => stage.request_stop(id)?,
            Self::ForceStop => stage.force_stop(id)?,
            Self::SetKey { key, json, intent } => {
                keys::set(&stage.board(id).ok_or(gone)?, &key, &json, intent)?;
            }
            Self::DeleteKey { key } => keys::delete(&stage.board(id).ok_or(gone)?, &key)?,
        }
        Ok(())
    }
}
