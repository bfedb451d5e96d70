//! Placing key writes among an agent's steps, and what its keys were at each entry.
#![cfg_attr(not(feature = "inspector"), allow(dead_code))]

use std::collections::BTreeMap;

use serde_json::Value;

use super::clock::Stamp;
use super::entry::Change;
use super::step::{BoardId, KeyWrite, Writer, cut};
use super::subject::{MAX_KEYS, Subject};
use super::track::{Content, Track};
use crate::base::envelope::{check_size, read_record};
use crate::{AgentId, FormatError};

/// Where an entry goes in a story.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Order {
    pub(super) ticks: u64,
    /// Of its record or, for a write in the middle of the agent's turn, of that turn.
    serial: u32,
    /// Steps have the odd ones, and writes fall between them.
    place: u32,
    /// The serial of a write.
    write: u32,
}

impl Order {
    pub(super) fn of_step(turn: Stamp, index: u32) -> Self {
        Self {
            ticks: turn.ticks,
            serial: turn.serial,
            place: index.saturating_mul(2) | 1,
            write: 0,
        }
    }

    pub(super) fn after_turn(turn: Stamp) -> Self {
        Self::of_step(turn, u32::MAX)
    }
}

/// `None` is the agent's own.
pub(super) type BoardName = Option<BoardId>;

#[derive(Clone, Default)]
pub(crate) struct Keys {
    /// Of each entry.
    pub(super) orders: Vec<Order>,
    /// Of each of the agent's turns.
    pub(super) turns: Vec<Stamp>,
    /// Each change of the shared boards above the agent's own.
    pub(super) lines: Vec<(Order, Vec<BoardId>)>,
    pub(super) boards: BTreeMap<BoardName, BoardPast>,
}

#[derive(Clone)]
pub(super) struct BoardPast {
    pub(super) name: Option<String>,
    keys: Vec<KeyPast>,
}

#[derive(Clone)]
struct KeyPast {
    name: String,
    /// Whether there were writes before the first of these.
    is_cut: bool,
    /// Each value as JSON text, which is many times smaller than a `Value`.
    writes: Vec<(Order, Option<Box<str>>)>,
}

impl Keys {
    /// Reads the keys of one board. `tell` is given the writes that happened while `agent` used it.
    pub(super) fn add_board(
        &mut self,
        (board, name): (BoardName, Option<String>),
        subject: &Subject,
        agent: AgentId,
        mut tell: impl FnMut(Order, Stamp, Change) -> Result<(), FormatError>,
    ) -> Result<(), FormatError> {
        check_size(subject.keys.len() as u64, MAX_KEYS)?;
        let mut keys = Vec::new();
        for (key, track) in &subject.keys {
            let (key, mut writes, mut last) = (cut(key), Vec::new(), Order::default());
            for (stamp, KeyWrite { by, value, .. }) in writes_of(track)? {
                last = last.max(self.order_of(stamp, by, agent));
                let value = value.map(|value| value.to_json());
                writes.push((last, value.as_ref().map(|value| value.to_string().into())));
                if board.is_some_and(|board| !self.line_at(last).contains(&board)) {
                    continue;
                }
                if writes.len() == 1 && track.cut_at.is_some() {
                    tell(last, stamp, Change::Gap { key: Some(key.to_owned()) })?;
                }
                if by != Writer::Nobody {
                    tell(last, stamp, changed(name.clone(), key, value, by))?;
                }
            }
            keys.push(KeyPast { name: key.to_owned(), is_cut: track.cut_at.is_some(), writes });
        }
        if let Some(stamp) = subject.keys_dropped_at {
            tell(Order::after_turn(stamp), stamp, Change::KeysDropped(name.clone()))?;
        }
        self.boards.insert(board, BoardPast { name, keys });
        Ok(())
    }

    fn order_of(&self, Stamp { ticks, serial, .. }: Stamp, by: Writer, agent: AgentId) -> Order {
        let own = Order { ticks, serial, place: 0, write: serial };
        match by {
            // So that it is there at the entry with which the board's recording began.
            Writer::Nobody => Order { serial: 0, ..own },
            Writer::Agent(id, steps @ 1..) if agent == id.into() => {
                let next = self.turns.partition_point(|it| (it.ticks, it.serial) < (ticks, serial));
                let turn = self.turns.get(next).filter(|turn| turn.ticks == ticks);
                turn.map_or(own, |it| Order {
                    serial: it.serial,
                    place: steps.saturating_mul(2),
                    ..own
                })
            }
            Writer::Agent(..) | Writer::Game => own,
        }
    }

    fn line_at(&self, order: Order) -> &[BoardId] {
        let later = self.lines.partition_point(|(since, _)| *since <= order);
        self.lines[..later].last().map_or(&[], |(_, line)| line)
    }
}

/// In the order in which they reached the board.
fn writes_of(track: &Track) -> Result<Vec<(Stamp, KeyWrite<'_>)>, FormatError> {
    let (mut writes, mut bytes) = (Vec::<(Stamp, KeyWrite<'_>)>::new(), 0);
    let written = track.len();
    track.read(|stamp, content| {
        if let Content::Bytes(write) = content {
            // A key's records never refer to others.
            bytes = check_size((bytes + write.len()) as u64, written)?;
            writes.push((stamp, read_record(write)?));
        }
        Ok(())
    })?;
    writes.sort_by_key(|(stamp, write)| (stamp.ticks, write.number));
    Ok(writes)
}

fn changed(board: Option<String>, key: &str, value: Option<Value>, by: Writer) -> Change {
    let by = if let Writer::Agent(id, _) = by { Some(id.into()) } else { None };
    Change::KeyChanged { board, key: key.to_owned(), value, by, earlier: 0 }
}

/// A board's name, unless it is the agent's own, and each key that was set. A value is JSON, or `None`
/// if it is no longer known.
pub(crate) type BoardAt<'a> = (Option<&'a str>, Vec<(&'a str, Option<&'a str>)>);

impl Keys {
    /// The recorder's tick of each entry. Unlike a frame, it never goes back.
    pub(crate) fn ticks(&self) -> impl Iterator<Item = u64> {
        self.orders.iter().map(|order| order.ticks)
    }

    /// The agent's boards just after the story's entry of this index, nearest first.
    pub(crate) fn at(&self, entry: usize) -> Vec<BoardAt<'_>> {
        let Some(&order) = self.orders.get(entry) else { return Vec::new() };
        let line = [None].into_iter().chain(self.line_at(order).iter().copied().map(Some));
        let boards = line.filter_map(|board| self.boards.get(&board));
        boards
            .map(|it| {
                (it.name.as_deref(), it.keys.iter().filter_map(|key| key.at(order)).collect())
            })
            .collect()
    }
}

impl KeyPast {
    fn at(&self, order: Order) -> Option<(&str, Option<&str>)> {
        match self.writes[..self.writes.partition_point(|(at, _)| *at <= order)].last() {
            Some((_, value)) => Some((&self.name, Some(value.as_deref()?))),
            None => self.is_cut.then_some((&self.name, None)),
        }
    }
}
