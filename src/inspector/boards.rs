//! An agent's boards as the page shows them, now or as they were.

use std::iter;

use serde::Serialize;

use super::text::abridged;
use crate::Board;
use crate::history::Story;

/// Of one board.
pub(super) const MAX_KEYS: usize = 256;
const MAX_BOARDS: usize = 8;
const MAX_VALUE_BYTES: usize = 1 << 10;

#[derive(Hash, Serialize)]
pub(super) struct BoardView {
    /// `None` for the agent's own.
    name: Option<String>,
    /// Values are JSON as text, since JavaScript would round large numbers. Transient ones have
    /// none, and nor have past ones that were not kept.
    keys: Vec<(String, Option<String>)>,
    omitted: usize,
}

impl BoardView {
    fn new(
        name: Option<&str>,
        keys: impl ExactSizeIterator<Item = (String, Option<String>)>,
    ) -> Self {
        let omitted = keys.len().saturating_sub(MAX_KEYS);
        let short = |text| abridged(text, MAX_VALUE_BYTES);
        let keys = keys.take(MAX_KEYS).map(|(key, value)| (short(key), value.map(short)));
        Self { name: name.map(str::to_owned), keys: keys.collect(), omitted }
    }
}

pub(super) fn now(own: &Board) -> Vec<BoardView> {
    let describe = |name: Option<&str>, board: &Board| {
        let entry = |key: String| {
            let value = board.get_json(&key).map(|it| it.to_string());
            (key, value)
        };
        BoardView::new(name, board.keys().into_iter().map(entry))
    };
    let shared = iter::successors(own.parent(), |board| board.parent());
    let shared = shared.map(|board| describe(Some(board.name()), &board));
    iter::once(describe(None, own)).chain(shared).take(MAX_BOARDS).collect()
}

/// Just after the story's entry of this index.
pub(super) fn at(story: &Story, entry: usize) -> Vec<BoardView> {
    let boards = story.keys.at(entry).into_iter().take(MAX_BOARDS).map(|(name, keys)| {
        let keys = keys.into_iter().map(|(key, value)| (key.to_owned(), value.map(str::to_owned)));
        BoardView::new(name, keys)
    });
    boards.collect()
}
