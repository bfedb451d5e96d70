//! What the page is told of a story: the lines around one moment, and the tree and keys at it.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;

use serde::{Deserialize, Serialize};

use super::line::Line;
use super::moment::NodeStatus;
use super::reading::{Mark, Reading};
use super::shelf::{Shelf, Source};
use crate::history::Change;
use crate::inspector::boards::{self, BoardView};
use crate::inspector::error::RequestError;
use crate::inspector::search::parse_id;
use crate::inspector::shape::{ShapeId, Shapes, digest};
use crate::{AgentId, NodeRef};

const MAX_LINES: usize = 150;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::inspector) struct StoryQuery {
    id: String,
    known: BTreeSet<ShapeId>,
    /// The digests of the parts that the page has.
    have: BTreeSet<u64>,
    /// Whether entries that are not notable have lines too.
    all: bool,
    /// `None` is the end.
    at: Option<Cursor>,
    /// Whether the page has seen the agent change, so that a kept story will not do.
    fresh: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Cursor {
    Mark(Mark),
    /// A line, counted from the oldest.
    Place(usize),
}

#[derive(Serialize)]
pub(in crate::inspector) struct StoryView {
    shapes: Shapes,
    parts: Parts,
    label: Option<String>,
    /// How many lines there are in all, and which the moment is at.
    count: usize,
    place: usize,
    /// The places of the last stops.
    stops: Vec<usize>,
    /// Oldest first.
    lines: Vec<u64>,
    /// `None` if the story is empty.
    moment: Option<u64>,
}

/// Lines and moments go by a digest, so that each is sent once, and again only when it changes. It
/// serialises as those that the page lacks.
#[derive(Serialize)]
#[serde(transparent)]
struct Parts {
    new: BTreeMap<u64, Part>,
    #[serde(skip)]
    known: BTreeSet<u64>,
}

#[derive(Hash, Serialize)]
#[serde(untagged)]
enum Part {
    Line(Line),
    Moment(MomentView),
}

impl Parts {
    fn add(&mut self, part: Part) -> u64 {
        let id = digest(&part);
        if !self.known.contains(&id) {
            self.new.insert(id, part);
        }
        id
    }
}

#[derive(Hash, Serialize)]
struct MomentView {
    line: Line,
    /// The agent's own, and then any that a routine was running.
    trees: Vec<(ShapeId, BTreeMap<usize, NodeStatus>)>,
    /// The tree that the entry is about. The next two are in it.
    tree: Option<ShapeId>,
    asker: Option<usize>,
    turned: Vec<usize>,
    stopped_by: Option<String>,
    boards: Vec<BoardView>,
}

impl StoryQuery {
    pub(in crate::inspector) fn agent(&self) -> Result<AgentId, RequestError> {
        parse_id(&self.id)
    }

    pub(in crate::inspector) async fn answer(
        self,
        shelf: &Shelf,
        source: Source,
    ) -> Result<StoryView, RequestError> {
        shelf.read(source, self.agent()?, self.fresh, |reading| self.view(reading)).await
    }

    fn view(self, reading: &mut Reading) -> StoryView {
        let mut shapes = Shapes::beyond(self.known);
        let mut parts = Parts { new: BTreeMap::new(), known: self.have };
        let last = reading.story.entries.len().checked_sub(1);
        let index = last.map(|last| match self.at {
            None => last,
            Some(Cursor::Mark(mark)) => reading.index_of(mark),
            Some(Cursor::Place(place)) => reading.lines(self.all).entry_at(place).unwrap_or(last),
        });
        let moment = index.map(|it| parts.add(Part::Moment(moment(reading, it, &mut shapes))));

        let all = reading.lines(self.all);
        let place = all.place_of(index.unwrap_or(0));
        let end = (place + MAX_LINES / 2).max(MAX_LINES).min(all.count());
        let shown = (end.saturating_sub(MAX_LINES)..end).filter_map(|place| all.entry_at(place));
        StoryView {
            label: reading.story.label.clone(),
            count: all.count(),
            place,
            stops: reading.stops.iter().map(|&index| all.place_of(index)).collect(),
            lines: shown.map(|index| parts.add(Part::Line(Line::of(reading, index)))).collect(),
            moment,
            shapes,
            parts,
        }
    }
}

fn moment(reading: &mut Reading, index: usize, shapes: &mut Shapes) -> MomentView {
    let moment = reading.moment_after(index);
    let entry = &reading.story.entries[index];
    let (asker, turned) = match &entry.change {
        Change::StopRequested { reason, turned } => (reason.by.as_ref(), &turned[..]),
        _ => (None, &[][..]),
    };
    MomentView {
        line: Line::of(reading, index),
        trees: moment.trees.iter().map(|it| (shapes.id_of(&it.root), it.nodes.clone())).collect(),
        tree: entry.node.as_ref().map(|node| shapes.id_of(node)),
        asker: asker.map(NodeRef::index),
        turned: turned.iter().map(|(test, _)| test.index()).collect(),
        stopped_by: moment.stopped_by.clone(),
        boards: boards::at(&reading.story, index),
    }
}
