//! The lists of all breakpoints and all paused agents, and changes to them.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use serde::{Deserialize, Serialize};

use super::agent::label_of;
use super::any_stage::AnyStage;
use super::breakpoints::{Breakpoint, Identity, PageId, Target};
use super::error::RequestError;
use super::paused::{self, PausedSearch};
use super::search::parse_id;
use super::state::{RouterState, SharedState};
use super::sweeper::ensure_sweeper;
use crate::AgentId;
use crate::base::lock;
use crate::model::outline::Outline;

const MAX_LISTED: usize = 30;

#[derive(Deserialize)]
pub(super) struct BreaksRequest {
    /// The breakpoints that it has set last for as long as it asks.
    page: PageId,
    change: Option<Change>,
}

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
enum Change {
    Add {
        #[serde(flatten)]
        target: TargetText,
        path: String,
    },
    Remove(TargetText),
    RemoveAll,
    ResumeAll,
}

#[derive(Serialize, Deserialize)]
struct TargetText {
    tree: String,
    identity: Identity,
    agent: Option<String>,
}

impl TargetText {
    fn parse(self) -> Result<Target, RequestError> {
        let agent = self.agent.as_deref().map(parse_id).transpose()?;
        Ok(Target { tree: self.tree, identity: self.identity, agent })
    }
}

#[derive(Serialize)]
pub(super) struct BreaksView {
    breakpoints: Vec<BreakpointView>,
    /// The first few.
    paused: Vec<PausedView>,
    paused_count: usize,
}

#[derive(Serialize)]
struct BreakpointView {
    #[serde(flatten)]
    target: TargetText,
    path: String,
    label: Option<String>,
    is_node_gone: bool,
    is_agent_gone: bool,
}

#[derive(Serialize)]
struct PausedView {
    id: String,
    label: Option<String>,
}

pub(super) async fn view<A: Send + 'static, W: 'static>(
    State(RouterState { shared, has_controls }): State<RouterState<A, W>>,
    Json(BreaksRequest { page, change }): Json<BreaksRequest>,
) -> Result<Json<BreaksView>, RequestError> {
    if !has_controls {
        return Err(RequestError::NoControls);
    }
    // Before the stage is asked, so that they outlast an outage.
    lock(&shared.wanted).breakpoints.renew_for_page(page);
    ensure_sweeper(&shared);
    let own = Arc::clone(&shared);
    let view = shared.link.call(move |stage| {
        change.map(|change| change.apply(&own, stage, page)).transpose()?;
        lock(&own.wanted).apply(stage);
        Ok(list(&own, stage))
    });
    view.await.map(Json)
}

impl Change {
    fn apply<A: Send + 'static, W: 'static>(
        self,
        shared: &SharedState<A, W>,
        stage: &mut dyn AnyStage<A, W>,
        page: PageId,
    ) -> Result<(), RequestError> {
        let breakpoints = &mut lock(&shared.wanted).breakpoints;
        match self {
            Self::Add { target, path } => breakpoints.add(target.parse()?, path, Some(page))?,
            Self::Remove(target) => breakpoints.remove(&target.parse()?),
            Self::RemoveAll => breakpoints.clear(),
            Self::ResumeAll => {
                paused::resume_all(stage.stages_mut());
                *lock(&shared.paused) = PausedSearch::default();
            }
        }
        Ok(())
    }
}

fn list<A: Send + 'static, W: 'static>(
    shared: &SharedState<A, W>,
    stage: &mut dyn AnyStage<A, W>,
) -> BreaksView {
    let breakpoints = lock(&shared.wanted).breakpoints.all().to_vec();
    let mut search = lock(&shared.paused);
    let found = search.advance(stage.stages());
    // Those that are listed may have been resumed since they were found.
    let listed = ..found.paused.len().min(MAX_LISTED);
    found.paused.extract_if(listed, |&mut id| !stage.stage_of(id).is_paused(id)).for_each(drop);
    let describe = |&id: &AgentId| PausedView { id: id.to_string(), label: label_of(stage, id) };
    let paused = found.paused.iter().take(MAX_LISTED).map(describe).collect();
    let breakpoints = breakpoints.into_iter().map(|it| breakpoint_view(it, stage, &found.trees));
    BreaksView { breakpoints: breakpoints.collect(), paused, paused_count: found.paused.len() }
}

fn breakpoint_view<A: Send + 'static, W: 'static>(
    Breakpoint { target, path, .. }: Breakpoint,
    stage: &mut dyn AnyStage<A, W>,
    trees: &[Arc<Outline>],
) -> BreakpointView {
    BreakpointView {
        path,
        label: target.agent.and_then(|id| label_of(stage, id)),
        is_node_gone: target.is_gone_from(trees),
        is_agent_gone: target.agent.is_some_and(|id| stage.stage_of(id).agent(id).is_none()),
        target: TargetText {
            tree: target.tree,
            identity: target.identity,
            agent: target.agent.map(|id| id.to_string()),
        },
    }
}
