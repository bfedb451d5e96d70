//! Events as `/agent` gives them to callers that do not ask for stories.

use serde::Serialize;

use super::shape::{ShapeId, Shapes};
use super::status::Seconds;
use crate::{Event, EventKind, NodeRef, StopCause};

#[derive(Serialize)]
pub(super) struct EventView {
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

pub(super) fn event_view(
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
