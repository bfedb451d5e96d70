//! The shared boards of the agents that are being saved.

use std::collections::HashSet;
use std::ops::Range;

use crate::base::codec::{self, CodecError};
use crate::base::places::Places;
use crate::snapshot::record::{BoardRecord, Values};
use crate::{SharedBoard, SnapshotError};

#[derive(Default)]
pub(super) struct Boards {
    /// Parents first.
    copies: Vec<BoardCopy>,
    bytes: Vec<u8>,
    places: Places,
}

struct BoardCopy {
    board: SharedBoard,
    parent: Option<u32>,
    values: Range<usize>,
    is_kept: bool,
}

impl Boards {
    pub(super) fn clear(&mut self) {
        self.copies.clear();
        self.bytes.clear();
        self.places.clear();
    }

    /// Saves a board and its ancestors, each once, and gives its place.
    #[inline(always)]
    pub(super) fn add(&mut self, board: &SharedBoard) -> Result<u32, SnapshotError> {
        self.places.get(board.address()).map_or_else(|| self.add_new(board), Ok)
    }

    fn add_new(&mut self, board: &SharedBoard) -> Result<u32, SnapshotError> {
        let (first, mut next, mut above) = (self.copies.len(), Some(board.clone()), None);
        while let (Some(board), None) = (next, above) {
            let start = self.bytes.len();
            next = board.append_saved(&mut self.bytes).map_err(|CodecError(cause)| {
                SnapshotError::Encode { place: format!("shared board `{}`", board.name()), cause }
            })?;
            above = next.as_ref().and_then(|parent| self.places.get(parent.address()));
            let values = start..self.bytes.len();
            self.copies.push(BoardCopy { board, parent: None, values, is_kept: false });
        }
        self.copies[first..].reverse();
        for (place, copy) in (first as u32..).zip(&mut self.copies[first..]) {
            copy.parent = above.replace(place);
            self.places.insert(copy.board.address(), place);
        }
        Ok(self.copies.len() as u32 - 1)
    }

    pub(super) fn add_kept(&mut self, board: &SharedBoard) -> Result<(), SnapshotError> {
        self.add(board).map(|place| self.copies[place as usize].is_kept = true)
    }

    /// The second of two boards of one name is given another, and that is noted in `clash`.
    pub(super) fn records(&self, clash: &mut Option<SnapshotError>) -> Vec<BoardRecord> {
        let mut records: Vec<BoardRecord> = Vec::with_capacity(self.copies.len());
        let mut names = HashSet::with_capacity(self.copies.len());
        for BoardCopy { board, parent, values, is_kept } in &self.copies {
            let mut name = board.name().to_owned();
            while !names.insert(name.clone()) {
                clash.get_or_insert_with(|| SnapshotError::DuplicateBoard(board.name().to_owned()));
                name = format!("{name}#{}", records.len());
            }
            let mut values = read_values(&self.bytes[values.clone()], *parent, &records);
            if *is_kept {
                values.own.mark_kept();
            }
            records.push((name, values));
        }
        records
    }
}

/// What any board holds, given what it appended and the place of its parent.
pub(super) fn read_values(saved: &[u8], parent: Option<u32>, boards: &[BoardRecord]) -> Values {
    let own = (!saved.is_empty()).then(|| codec::read_compactly(saved).expect("a board wrote it"));
    let parent = parent.map(|place| boards[place as usize].0.clone());
    Values { parent, own: own.unwrap_or_default() }
}
