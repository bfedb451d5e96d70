//! The shared boards of the agents that are being saved.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasherDefault, Hasher};
use std::ops::Range;

use crate::base::codec::{self, CodecError};
use crate::snapshot::record::{BoardRecord, Values};
use crate::{SharedBoard, SnapshotError};

#[derive(Default)]
pub(super) struct Boards {
    /// Parents first.
    copies: Vec<BoardCopy>,
    bytes: Vec<u8>,
    /// By the board's address. Neighbours mostly share a board, hence the last one apart.
    places: HashMap<usize, u32, BuildHasherDefault<AddressHasher>>,
    last: (usize, u32),
}

struct BoardCopy {
    board: SharedBoard,
    parent: Option<u32>,
    values: Range<usize>,
    is_kept: bool,
}

/// Nobody chooses an address, so a multiplication spreads them well enough.
#[derive(Default)]
struct AddressHasher(u64);

impl Hasher for AddressHasher {
    fn write(&mut self, _: &[u8]) {
        unreachable!("it hashes only addresses");
    }

    fn write_usize(&mut self, address: usize) {
        self.0 = (address as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(26);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

impl Boards {
    pub(super) fn clear(&mut self) {
        self.copies.clear();
        self.bytes.clear();
        self.places.clear();
        self.last = (0, 0);
    }

    /// Saves a board and its ancestors, each once, and gives its place.
    #[inline(always)]
    pub(super) fn add(&mut self, board: &SharedBoard) -> Result<u32, SnapshotError> {
        if self.last.0 != board.address() {
            self.last = (board.address(), self.find(board)?);
        }
        Ok(self.last.1)
    }

    fn find(&mut self, board: &SharedBoard) -> Result<u32, SnapshotError> {
        if let Some(&place) = self.places.get(&board.address()) {
            return Ok(place);
        }
        let (mut unsaved, mut parent) = (Vec::new(), None);
        for ancestor in std::iter::successors(board.parent(), |board| board.parent()) {
            parent = self.places.get(&ancestor.address()).copied();
            if parent.is_some() {
                break;
            }
            unsaved.push(ancestor);
        }
        for ancestor in unsaved.into_iter().rev() {
            parent = Some(self.push(ancestor, parent)?);
        }
        self.push(board.clone(), parent)
    }

    fn push(&mut self, board: SharedBoard, parent: Option<u32>) -> Result<u32, SnapshotError> {
        let (start, place) = (self.bytes.len(), self.copies.len() as u32);
        board.append_saved(&mut self.bytes).map_err(|CodecError(cause)| SnapshotError::Encode {
            place: format!("shared board `{}`", board.name()),
            cause,
        })?;
        self.places.insert(board.address(), place);
        self.copies.push(BoardCopy {
            board,
            parent,
            values: start..self.bytes.len(),
            is_kept: false,
        });
        Ok(place)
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
    Values {
        parent: parent.map(|place| boards[place as usize].0.clone()),
        own: own.unwrap_or_default(),
    }
}
