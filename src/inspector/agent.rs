//! The view of one agent: its running nodes, events, boards and data.

use std::collections::BTreeSet;
use std::iter;
use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::any_stage::AnyStage;
use super::error::RequestError;
use super::search;
use super::shape::{ShapeId, Shapes, root_of};
use super::state::{RouterState, SharedState};
use super::status::{Seconds, StageStatus};
use super::sweeper::ensure_sweeper;
use super::text::abridged;
use crate::base::lock;
use crate::observe::Activity;
use crate::{AgentId, Board, Event, EventKind, NoSuchAgent, NodeRef, StopCause};

/// Of one board.
pub(super) const MAX_KEYS: usize = 256;
const MAX_BOARDS: usize = 8;
const MAX_VALUE_BYTES: usize = 1 << 10;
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
    /// How many of its events the page has had.
    #[serde(default)]
    seen: u64,
}

/// What is taken on the stage's thread. It is turned into text elsewhere.
struct AgentCapture {
    status: StageStatus,
    id: AgentId,
    label: Option<String>,
    /// The root, the board and the data, unless the agent has left.
    present: Option<(NodeRef, Board, Value)>,
    is_paused: bool,
    activity: Vec<Activity>,
    breakpoints: Vec<NodeRef>,
    events: Vec<Event>,
    seen: u64,
}

#[derive(Serialize)]
pub(super) struct AgentView {
    status: StageStatus,
    shapes: Shapes,
    has_controls: bool,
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

#[derive(Serialize)]
struct EventView {
    frame: u64,
    time: Seconds,
    tree: ShapeId,
    node: usize,
    silent: bool,
    #[serde(flatten)]
    kind: EventKindView,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum EventKindView {
    Started,
    StopRequested { cause: StopCause, by: Option<usize> },
    Ended { outcome: String },
    GraceExpired,
    CleanupFailed { cause: String },
    LeafChanged { from: Option<usize> },
    Suspended,
    Resumed,
}

#[derive(Serialize)]
struct BoardView {
    /// `None` for the agent's own.
    name: Option<String>,
    /// Values are JSON as text, since JavaScript would round large numbers. Transient ones have none.
    keys: Vec<(String, Option<String>)>,
    omitted: usize,
}

pub(super) async fn view<A: Send + 'static, W: 'static>(
    State(RouterState { shared, has_controls }): State<RouterState<A, W>>,
    Json(AgentQuery { id, is_typed, known, seen }): Json<AgentQuery>,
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
        read(&own, stage, id, seen)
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
        id: capture.id.to_string(),
        label: capture.label,
        tree,
        is_paused: capture.is_paused,
        running,
        breakpoints: capture.breakpoints.iter().map(NodeRef::index).collect(),
        events: capture.events.into_iter().map(|event| event_view(event, &mut shapes)).collect(),
        seen: capture.seen,
        boards: present.map(|(_, board, _)| boards(board)).unwrap_or_default(),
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
    seen: u64,
) -> Result<AgentCapture, RequestError> {
    let log = lock(&shared.watches).renew(any_stage, id).ok_or(NoSuchAgent(id))?;
    let (status, label) = (StageStatus::of(any_stage), label_of(any_stage, id));
    let stage = any_stage.stage_of(id);
    let present =
        || Some((stage.tree(id)?.root(), stage.board(id)?, (shared.show)(stage.agent(id)?)));
    let (present, mut log) = (present(), lock(&log));
    if let Some((root, ..)) = &present {
        log.breakpoints.retain(|node| root_of(node) == *root);
    }
    Ok(AgentCapture {
        status,
        id,
        label,
        present,
        is_paused: stage.is_paused(id),
        activity: stage.activity(id),
        breakpoints: log.breakpoints.clone(),
        events: log.after(seen),
        seen: log.count,
    })
}

fn event_view(
    Event { frame, time, node, kind, silent, .. }: Event,
    shapes: &mut Shapes,
) -> EventView {
    let index = |node: Option<NodeRef>| node.map(|node| node.index());
    let kind = match kind {
        EventKind::Started => EventKindView::Started,
        EventKind::StopRequested(why) => {
            EventKindView::StopRequested { cause: why.cause, by: index(why.by) }
        }
        EventKind::Ended(Ok(())) => EventKindView::Ended { outcome: "succeeded".into() },
        EventKind::Ended(Err(halt)) => EventKindView::Ended { outcome: halt.to_string() },
        EventKind::GraceExpired => EventKindView::GraceExpired,
        EventKind::CleanupFailed { cause } => EventKindView::CleanupFailed { cause },
        EventKind::LeafChanged { from } => EventKindView::LeafChanged { from: index(from) },
        EventKind::Suspended => EventKindView::Suspended,
        EventKind::Resumed => EventKindView::Resumed,
    };
    EventView {
        frame,
        time: time.into(),
        tree: shapes.id_of(&node),
        node: node.index(),
        silent,
        kind,
    }
}

fn boards(own: &Board) -> Vec<BoardView> {
    let describe = |name: Option<&str>, board: &Board| {
        let keys = board.keys();
        let omitted = keys.len().saturating_sub(MAX_KEYS);
        let entry = |key: String| {
            let value = board.get_json(&key).map(|it| abridged(it.to_string(), MAX_VALUE_BYTES));
            (abridged(key, MAX_VALUE_BYTES), value)
        };
        let keys = keys.into_iter().take(MAX_KEYS).map(entry).collect();
        BoardView { name: name.map(str::to_owned), keys, omitted }
    };
    let shared = iter::successors(own.parent(), |board| board.parent());
    let shared = shared.map(|board| describe(Some(board.name()), &board));
    iter::once(describe(None, own)).chain(shared).take(MAX_BOARDS).collect()
}
