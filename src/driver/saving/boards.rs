//! Saving shared boards.

use std::collections::{HashMap, HashSet};

use crate::base::codec::CodecError;
use crate::snapshot::record::{BoardRecord, Values};
use crate::{Board, SharedBoard, SnapshotError};

#[derive(Default)]
pub(super) struct BoardWriter {
    /// Parents first.
    records: Vec<BoardRecord>,
    /// Each board's index, by its address.
    indices: HashMap<usize, usize>,
    names: HashSet<String>,
}

impl BoardWriter {
    /// Saves a board and its ancestors, each once, and gives its index.
    ///
    /// A second board of one name is an error. If there is a `clash` to note that in, it is saved
    /// under another name instead.
    pub(super) fn save(
        &mut self,
        board: &SharedBoard,
        mut clash: Option<&mut Option<SnapshotError>>,
    ) -> Result<usize, SnapshotError> {
        if let Some(&index) = self.indices.get(&board.address()) {
            return Ok(index);
        }
        let (mut unsaved, mut parent) = (Vec::new(), None);
        for board in board.lineage() {
            parent = self.indices.get(&board.address()).copied();
            if parent.is_some() {
                break;
            }
            unsaved.push(board);
        }
        for board in unsaved.iter().rev() {
            let (mut name, index) = (board.name().to_owned(), self.records.len());
            while !self.names.insert(name.clone()) {
                let error = SnapshotError::DuplicateBoard(board.name().to_owned());
                match &mut clash {
                    Some(clash) => clash.get_or_insert(error),
                    None => return Err(error),
                };
                name = format!("{name}#{index}");
            }
            let values = self.values(board, parent).map_err(|CodecError(cause)| {
                let place = format!("shared board `{}`", board.name());
                SnapshotError::Encode { place, cause }
            })?;
            self.records.push((name, values));
            self.indices.insert(board.address(), index);
            parent = Some(index);
        }
        Ok(self.records.len() - 1)
    }

    pub(super) fn mark_kept(&mut self, index: usize) {
        self.records[index].1.own.mark_kept();
    }

    /// What any board holds, given the index of its parent.
    pub(super) fn values(
        &self,
        board: &Board,
        parent: Option<usize>,
    ) -> Result<Values, CodecError> {
        Ok(Values { parent: parent.map(|index| self.records[index].0.clone()), own: board.save()? })
    }

    pub(super) fn into_records(self) -> Vec<BoardRecord> {
        self.records
    }
}
