//! Making a snapshot of a copy, on any thread.

use serde::Serialize;

use super::boards::read_values;
use super::copy::{AgentsCopy, ExtrasCopy, NONE, Untyped, unsaveable};
use crate::base::codec::{self, CodecError};
use crate::engine::build::tree::Block;
use crate::engine::walk::saving::{save_node, visit_running};
use crate::engine::walk::task::with_records;
use crate::snapshot::Contents;
use crate::snapshot::record::{
    AgentRecord, Bytes, ControlsRecord, ExtrasRecord, Slots, Values, append, running_nodes,
};
use crate::tree_state::tables::save_plain;
use crate::{AgentId, Snapshot, SnapshotError};

/// Appends the next agent's data, if that was cloned.
type NextData<'a> = &'a mut dyn FnMut(&mut Vec<u8>) -> Option<Result<(), CodecError>>;

impl<A: Serialize> AgentsCopy<A> {
    /// Two shared boards of one name are an error.
    pub(crate) fn into_snapshot(mut self) -> Result<Snapshot, SnapshotError> {
        let mut clash = None;
        self.encode(&mut clash).and_then(|snapshot| clash.map_or(Ok(snapshot), Err))
    }

    /// The second of two shared boards of one name is saved under another, and noted in `clash`.
    pub(crate) fn encode(
        &mut self,
        clash: &mut Option<SnapshotError>,
    ) -> Result<Snapshot, SnapshotError> {
        let mut data = self.data.iter();
        self.rest.encode(&mut |out| Some(codec::encode_into(data.next()?, out)), clash)
    }
}

impl Untyped {
    fn encode(
        &mut self,
        next_data: NextData<'_>,
        clash: &mut Option<SnapshotError>,
    ) -> Result<Snapshot, SnapshotError> {
        let (trees, boards) = (self.trees.records(), self.boards.records(clash));
        let copies = &self.trees.copies;
        // For each tree, a block to look at its copies through, and how many it has shown.
        let mut blocks: Vec<_> =
            copies.iter().map(|(_, it)| (Block::new(it.layout()), 0)).collect();
        let (mut extras, mut controls) = (self.extras.drain(..), self.controls.drain(..));
        let (mut bytes, mut records) = (&self.bytes[..], self.records.drain(..).peekable());
        let mut exits = self.exits.drain(..).peekable();
        let mut take = |len: u32| bytes.split_off(..len as usize).expect("the copy wrote them");
        let (mut slots, mut data, mut nodes) =
            (Slots::with_room(self.slots.len()), Vec::new(), Vec::new());
        for (place, slot) in (0..).zip(&self.slots) {
            if slot.tree == NONE {
                let indices = slot.id.index..slot.id.index + slot.data;
                indices.for_each(|index| slots.push(AgentId { index, ..slot.id }, |_| {}));
                continue;
            }
            let ((tree, copies), (block, shown)) =
                (&copies[slot.tree as usize], &mut blocks[slot.tree as usize]);
            copies.load(*shown, block);
            *shown += 1;
            block.cells().records().iter().for_each(|former| drop(former.take()));
            while let Some((_, node, copy)) = records.next_if(|it| it.0 == place) {
                with_records(block.root().find(node), |records| *records = copy);
            }
            data.clear();
            data.extend_from_slice(take(slot.data));
            let cloned = next_data(&mut data).transpose();
            cloned.map_err(|cause| unsaveable(slot.id, "the data", cause))?;
            save_nodes(block, take(slot.nodes), &mut nodes);

            let extras = slot.has_extras.then(|| extras.next()).flatten();
            let own = extras.as_ref().and_then(|extras| extras.board).map(&mut take);
            let parent = Some(slot.board).filter(|&board| board != NONE);
            let board = (own.is_some() || parent.is_some())
                .then(|| read_values(own.unwrap_or_default(), parent, &boards));
            let controls = slot.has_controls.then(|| controls.next()).flatten();
            let record = AgentRecord {
                tree: *tree,
                data: Bytes(&data),
                nodes: Bytes(&nodes),
                stop: block.cells().header().stop.get(),
                is_called: slot.is_called,
                extras: extras_record(block, extras, board),
                controls: controls.map(|(clock, told)| ControlsRecord { clock, ..unbox(told) }),
                exits: exits.next_if(|it| it.0 == place).map(|it| it.1).unwrap_or_default(),
                term: slot.term,
            };
            slots.push(slot.id, |out| record.append(out));
            if slots.size() > Snapshot::MAX_BYTES {
                return Err(SnapshotError::TooLarge);
            }
        }

        let header = self.header.expect("the copy has been taken");
        let mut tables = Vec::new();
        let crossings = std::mem::take(&mut self.crossings);
        append(&(&header, &trees, &boards, &crossings), &mut tables);
        // With room for the envelope and the lengths.
        if slots.size() + tables.len() + 64 > Snapshot::MAX_BYTES {
            return Err(SnapshotError::TooLarge);
        }
        Ok(Snapshot(Contents { header, trees, boards, slots, crossings }))
    }
}

/// Writes the running nodes, as [`AgentRecord::nodes`] holds them. Some were `encoded` already.
fn save_nodes(block: &Block, encoded: &[u8], out: &mut Vec<u8>) {
    let mut encoded = running_nodes(encoded).flatten().peekable();
    out.clear();
    visit_running(block.root(), &mut |node| match encoded.next_if(|&(id, _)| id == node.id()) {
        Some((id, state)) => append(&(id, Bytes(state)), out),
        None => save_node(node, out).expect("plain state always encodes"),
    });
}

fn unbox<T: Default>(record: Option<Box<T>>) -> T {
    record.map(|record| *record).unwrap_or_default()
}

fn extras_record(
    block: &Block,
    extras: Option<ExtrasCopy>,
    board: Option<Values>,
) -> Option<ExtrasRecord> {
    let (mut record, mut is_needed) = (ExtrasRecord::default(), board.is_some());
    if let Some(extras @ ExtrasCopy { rolls, demands, wants_full_poll, has_news, .. }) = extras {
        is_needed |= extras.was_saved || extras.rare.is_some() || wants_full_poll || has_news;
        is_needed |= (rolls, demands) != (0, 0);
        record = ExtrasRecord { rolls, demands, wants_full_poll, has_news, ..unbox(extras.rare) };
    }
    save_plain(block, &mut record.tables);
    (is_needed || !record.tables.is_blank()).then_some(ExtrasRecord { board, ..record })
}
