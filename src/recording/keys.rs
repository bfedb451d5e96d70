//! Placing key writes among an agent's steps, and what its keys were at each entry.
#![cfg_attr(not(feature = "inspector"), allow(dead_code))]

use std::collections::BTreeMap;

use serde_json::Value;

use super::clock::Stamp;
use super::entry::Change;
use super::step::{BoardId, KeyWrite, Writer};
use super::subject::Subject;
use super::track::Content;
use crate::base::envelope::read_record;
use crate::{AgentId, FormatError};

/// Where an entry goes in a story.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Order {
    pub(super) ticks: u64,
    pub(super) moment: Moment,
    /// Tells apart those that are otherwise equal.
    pub(super) serial: u32,
}

/// When in a frame, for one agent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Moment {
    #[default]
    Before,
    /// After so many of its steps. A write then comes before the next step.
    Own(u32, Kind),
    After,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Message,
    Write,
    Step,
}

/// `None` is the agent's own.
pub(super) type BoardName = Option<BoardId>;

#[derive(Clone, Default)]
pub(crate) struct Keys {
    /// Of each entry.
    pub(super) orders: Vec<Order>,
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
        let mut keys = Vec::new();
        for (key, track) in &subject.keys {
            let (mut writes, mut last) = (Vec::new(), Order::default());
            let mut is_base = !track.base.0.is_empty();
            track.read(|stamp, content| {
                let Content::Bytes(bytes) = content else { return Ok(()) };
                let KeyWrite { by, value } = read_record(bytes)?;
                let serial = writes.len() as u32;
                last = Order {
                    serial,
                    ..last.max(Order { ticks: stamp.ticks, moment: moment(by, agent), serial })
                };
                let value = value.map(|value| value.to_json());
                writes.push((last, value.as_ref().map(|value| value.to_string().into())));

                let is_cut = std::mem::take(&mut is_base);
                if board.is_some_and(|board| !self.line_at(last).contains(&board)) {
                    return Ok(());
                }
                if is_cut {
                    tell(last, stamp, Change::Gap { key: Some(key.to_string()) })?;
                }
                match by {
                    Writer::Nobody => Ok(()),
                    _ => tell(last, stamp, changed(name.clone(), key, value, by)),
                }
            })?;
            keys.push(KeyPast { name: key.to_string(), is_cut: track.cut_at.is_some(), writes });
        }
        self.boards.insert(board, BoardPast { name, keys });
        Ok(())
    }

    fn line_at(&self, order: Order) -> &[BoardId] {
        let later = self.lines.partition_point(|(since, _)| *since <= order);
        self.lines[..later].last().map_or(&[], |(_, line)| line)
    }
}

fn moment(by: Writer, agent: AgentId) -> Moment {
    match by {
        Writer::Nobody => Moment::Before,
        Writer::Agent(id, steps) if agent == id.into() => Moment::Own(steps, Kind::Write),
        // Agents have their turns in the order of their ids.
        Writer::Agent(id, _) if agent > id.into() => Moment::Before,
        Writer::Agent(..) | Writer::Game => Moment::After,
    }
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
