//! The view of one agent: its running nodes, events, boards and data.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::State;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::any_stage::AnyStage;
use super::boards::{self, BoardView};
use super::error::RequestError;
use super::events::{EventView, event_view};
use super::search;
use super::shape::{ShapeId, Shapes, walk};
use super::state::{RouterState, SharedState};
use super::status::{Seconds, StageStatus};
use super::sweeper::ensure_sweeper;
use super::text::abridged;
use crate::base::lock;
use crate::observe::Activity;
use crate::{AgentId, Board, Event, NoSuchAgent, NodeRef};

const MAX_LABEL_BYTES: usize = 160;
const MAX_DATA_BYTES: usize = 32 << 10;

#[derive(Deserialize)]
pub(super) struct AgentQuery {
    id: String,
    /// Whether a user has typed the id, which may then be a label, or one of the engine's.
    #[serde(default)]
    is_typed: bool,
    #[serde(default)]
    known: BTreeSet<ShapeId>,
    /// How many of its events the caller has had.
    #[serde(default)]
    seen: u64,
    /// Whether the caller reads `/story`, and so needs no events.
    #[serde(default)]
    reads_story: bool,
}

/// What is taken on the stage's thread. It is turned into text elsewhere.
struct AgentCapture {
    status: StageStatus,
    now: Duration,
    has_recorder: bool,
    id: AgentId,
    label: Option<String>,
    /// The root, the board and the data, unless the agent has left.
    present: Option<(NodeRef, Board, Value)>,
    is_paused: bool,
    activity: Vec<Activity>,
    events: Vec<Event>,
    seen: u64,
}

#[derive(Serialize)]
pub(super) struct AgentView {
    status: StageStatus,
    shapes: Shapes,
    has_controls: bool,
    /// Whether the game records the stage.
    has_recorder: bool,
    /// Game time.
    now: Seconds,
    id: String,
    label: Option<String>,
    /// `None` once the agent has left.
    tree: Option<ShapeId>,
    is_paused: bool,
    running: Vec<RunningNode>,
    breakpoints: Vec<usize>,
    events: Vec<EventView>,
    seen: u64,
    boards: Vec<BoardView>,
    data: Option<String>,
}

#[derive(Serialize)]
struct RunningNode {
    /// The tree that it is in, if that is one that a routine runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    subtree: Option<ShapeId>,
    node: usize,
    time_left: Option<Seconds>,
    grace_left: Option<Seconds>,
}

pub(super) async fn view<A: Send + 'static, W: 'static>(
    State(RouterState { shared, has_controls }): State<RouterState<A, W>>,
    Json(AgentQuery { id, is_typed, known, seen, reads_story }): Json<AgentQuery>,
) -> Result<Json<AgentView>, RequestError> {
    if !is_typed {
        // No stage is needed to refuse it.
        search::parse_id(&id)?;
    }
    let own = Arc::clone(&shared);
    ensure_sweeper(&shared);
    let capture = shared.link.call(move |stage| {
        let find = if is_typed { search::by_typed_text } else { search::by_id };
        let id = find(stage, &id)?;
        read(&own, stage, id, (!reads_story).then_some(seen))
    });
    let capture = capture.await?;

    let mut shapes = Shapes::beyond(known);
    let present = capture.present.as_ref();
    let tree = present.map(|(root, ..)| shapes.id_of(root));
    let running = capture.activity.iter().map(|activity| RunningNode {
        subtree: Some(shapes.id_of(&activity.node)).filter(|&id| Some(id) != tree),
        node: activity.node.index(),
        time_left: activity.time_left.map(Seconds::from),
        grace_left: activity.grace_left.map(Seconds::from),
    });
    let running = running.collect();
    Ok(Json(AgentView {
        status: capture.status,
        has_controls,
        has_recorder: capture.has_recorder,
        now: capture.now.into(),
        id: capture.id.to_string(),
        label: capture.label,
        tree,
        is_paused: capture.is_paused,
        running,
        breakpoints: present
            .map(|(root, ..)| breakpoints_in(&shared, capture.id, root))
            .unwrap_or_default(),
        events: capture.events.into_iter().map(|event| event_view(event, &mut shapes)).collect(),
        seen: capture.seen,
        boards: present.map(|(_, board, _)| boards::now(board)).unwrap_or_default(),
        data: present.map(|(.., data)| abridged(format!("{data:#}"), MAX_DATA_BYTES)),
        shapes,
    }))
}

pub(super) fn label_of<A: 'static, W: 'static>(
    stage: &dyn AnyStage<A, W>,
    id: AgentId,
) -> Option<String> {
    stage.label(id).map(|label| abridged(label, MAX_LABEL_BYTES))
}

fn read<A: Send + 'static, W: 'static>(
    shared: &SharedState<A, W>,
    any_stage: &mut dyn AnyStage<A, W>,
    id: AgentId,
    seen: Option<u64>,
) -> Result<AgentCapture, RequestError> {
    let (events, seen) = match seen {
        Some(seen) => {
            let log = lock(&shared.watches).renew(any_stage, id).ok_or(NoSuchAgent(id))?;
            let log = lock(&log);
            (log.after(seen), log.count)
        }
        None => {
            lock(&shared.watches).keep_if_waiting(id);
            lock(&shared.wanted).open(id);
            (Vec::new(), 0)
        }
    };
    lock(&shared.wanted).breakpoints.renew_for_agent(id);
    lock(&shared.wanted).apply(any_stage);

    let (status, label) = (StageStatus::of(any_stage), label_of(any_stage, id));
    let stage = any_stage.stage_of(id);
    let present =
        || Some((stage.tree(id)?.root(), stage.board(id)?, (shared.show)(stage.agent(id)?)));
    let present = present();
    Ok(AgentCapture {
        status,
        now: stage.now(),
        has_recorder: stage.recorder().is_some(),
        id,
        label,
        present,
        is_paused: stage.is_paused(id),
        activity: stage.activity(id),
        events,
        seen,
    })
}

/// The indexes of the nodes below `root` at which this agent would break.
fn breakpoints_in<A, W>(shared: &SharedState<A, W>, id: AgentId, root: &NodeRef) -> Vec<usize> {
    let all = lock(&shared.wanted).breakpoints.all().to_vec();
    let breaks = |node: &NodeRef| all.iter().any(|it| it.target.is_hit(id, &node.outline, node.id));
    walk(root.clone()).filter(breaks).map(|node| node.index()).collect()
}
