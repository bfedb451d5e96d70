//! Making a story of an agent's records. They may be from a file, so nothing in them is trusted.

use std::collections::{BTreeSet, HashMap, hash_map};
use std::mem;
use std::sync::Arc;

use super::clock::{Clock, Stamp};
use super::entry::{Change, Entry};
use super::folding::LONGEST_LAP;
use super::keys::{Keys, Order};
use super::notable;
use super::place::Place;
use super::step::{Beginning, BoardId, MAX_BOARDS, Step, TreeId, cut};
use super::story::Story;
use super::subject::{MAX_SIZE, Subject};
use super::track::Content;
use crate::base::envelope::check_size;
use crate::model::build_error::MAX_NODES;
use crate::model::node_id::NodeId;
use crate::model::outcome::outcome_within;
use crate::model::outline::Outline;
use crate::{AgentId, FormatError, Halt, LifelongId, NodeRef, Outcome, StopCause, StopReason};

/// A stop names at most so many nodes, and so many tests. It looks for the former among so many nodes.
const MAX_NAMED: usize = 8;
const MAX_SEARCHED: usize = 1024;
/// The shared boards that it used last are read, up to so many bytes of them.
const MAX_BOARD_BYTES: usize = 4 * MAX_SIZE;
const MAX_ENTRIES: usize = 4 << 20;

/// Where the trees and boards are that an agent's records speak of. Any may have been dropped.
pub(super) trait Source {
    fn tree(&self, id: TreeId) -> Result<Option<Outline>, FormatError>;

    fn board(&self, id: BoardId) -> Result<Option<(String, Subject)>, FormatError>;
}

struct Reader<'a> {
    source: &'a dyn Source,
    clock: &'a Clock,
    entries: Vec<(Order, Entry)>,
    keys: Keys,
    place: Place,
    trees: HashMap<TreeId, Option<Arc<Outline>>>,
    /// In all of those.
    nodes: usize,
    /// The turn's tree, if it is known.
    outline: Option<Arc<Outline>>,
    stamp: Stamp,
    order: Order,
    /// How many steps the turn has had, as a writer counts them.
    steps: u32,
    /// Where each of the last turns began, the newest last.
    recent: Vec<Order>,
    /// For each count of laps, where its lap began.
    laps: Vec<Order>,
    /// The entry of the turn's last reason, until the failure that it explains takes it over.
    reason: Option<usize>,
    /// The last answer of each test and leaf.
    answers: HashMap<(Option<TreeId>, NodeId), bool>,
    /// The frame's answers since its last stop.
    new_answers: Vec<Answer>,
}

struct Answer {
    test: NodeRef,
    answer: bool,
    is_change: bool,
}

pub(super) fn read(
    (agent, lifelong_id): (AgentId, LifelongId),
    label: Option<String>,
    subject: &Subject,
    clock: &Clock,
    source: &dyn Source,
) -> Result<Story, FormatError> {
    let mut reader = Reader {
        source,
        clock,
        entries: Vec::new(),
        keys: Keys::default(),
        place: Place::default(),
        trees: HashMap::new(),
        nodes: 0,
        outline: None,
        stamp: Stamp::default(),
        order: Order::default(),
        steps: 0,
        recent: Vec::new(),
        laps: Vec::new(),
        reason: None,
        answers: HashMap::new(),
        new_answers: Vec::new(),
    };
    reader.read_turns(subject)?;
    reader.read_keys(agent, subject)?;

    let Reader { mut entries, mut keys, laps, .. } = reader;
    entries.sort_by_key(|&(order, _)| order);
    let (orders, mut entries): (_, Vec<_>) = entries.into_iter().unzip();
    keys.orders = orders;
    let laps = laps.iter().map(|began| keys.orders.partition_point(|order| order < began));
    notable::mark(&mut entries, laps);
    Ok(Story { agent, lifelong_id, label, entries, keys })
}

impl Reader<'_> {
    fn read_turns(&mut self, subject: &Subject) -> Result<(), FormatError> {
        if let Some(cut_at) = subject.turns.cut_at {
            self.move_to(cut_at);
            self.add(None, Change::Gap { key: None });
        }
        let mut unfolded = 0;
        subject.turns.read(|stamp, content| {
            self.move_to(stamp);
            self.keys.turns.push(stamp);
            (self.place.tree, self.outline) = (None, None);
            match content {
                Content::Laps { turns, count } => self.repeat(turns.into(), count),
                Content::Bytes(turn) => {
                    self.recent.push(self.order);
                    unfolded = check_size((unfolded + turn.len()) as u64, 2 * MAX_SIZE)?;
                    Step::all_in(turn).try_for_each(|step| self.follow(step?))?;
                }
            }
            Ok(())
        })
    }

    fn move_to(&mut self, stamp: Stamp) {
        if mem::replace(&mut self.stamp, stamp).ticks != stamp.ticks {
            self.new_answers.clear();
        }
        (self.order, self.steps, self.reason) = (Order::of_step(stamp, 0), 0, None);
    }

    fn repeat(&mut self, turns: usize, times: u64) {
        let lap = self.recent.len().saturating_sub(turns.min(LONGEST_LAP));
        self.laps.push(self.recent.get(lap).copied().unwrap_or(self.order));
        (0..times.min(LONGEST_LAP as u64)).for_each(|_| {
            self.recent.extend_from_within(lap..(lap + turns).min(self.recent.len()))
        });
        self.recent.drain(..self.recent.len().saturating_sub(LONGEST_LAP));
        self.add(None, Change::Repeated { times, first: String::new(), has_more: false });
    }

    /// A restore may have turned the frames back.
    fn restored(&mut self) {
        let (frame, _) = self.clock.on_stage(self.stamp);
        let last = self.entries.last().map_or(frame, |(_, entry)| entry.frame);
        if last > frame {
            self.add(None, Change::Undone { first_frame: frame + 1 });
        }
        self.add_at(NodeId::ROOT, Change::Restored);
    }

    fn read_keys(&mut self, agent: AgentId, subject: &Subject) -> Result<(), FormatError> {
        let (mut seen, mut bytes) = (BTreeSet::new(), 0);
        let used = self.keys.lines.iter().rev().flat_map(|(_, line)| line);
        let used: Vec<_> = used.copied().filter(|&board| seen.insert(board)).collect();
        // What came before its story began, or after it had left, is none of its business.
        let first = match subject.turns.cut_at {
            Some(cut_at) => Order::after_turn(cut_at),
            None => self.entries.first().map(|&(order, _)| order).unwrap_or_default(),
        };
        let has_left = |(_, entry): &&(Order, Entry)| matches!(entry.change, Change::Left { .. });
        let end = self.entries.last().filter(has_left).map(|&(order, _)| order);

        let (mut writes, clock, room) = (Vec::new(), self.clock, MAX_ENTRIES - self.entries.len());
        let mut tell = |order, stamp, change| {
            if order > first && end.is_none_or(|end| order < end) {
                writes.push((order, entry(clock, stamp, None, change)));
            }
            check_size(writes.len() as u64, room).map(drop)
        };
        self.keys.add_board((None, None), subject, agent, &mut tell)?;
        for id in used {
            let Some((name, board)) = self.source.board(id)? else { continue };
            bytes += board.keys.iter().map(|(key, track)| key.len() + track.len()).sum::<usize>();
            if bytes > MAX_BOARD_BYTES {
                break;
            }
            self.keys.add_board(
                (Some(id), Some(cut(&name).to_owned())),
                &board,
                agent,
                &mut tell,
            )?;
        }
        self.name_boards();
        self.entries.append(&mut writes);
        Ok(())
    }

    fn name_boards(&mut self) {
        let shares = self.entries.iter_mut().filter_map(|(_, entry)| match &mut entry.change {
            Change::SharesBoards(names) => Some(names),
            _ => None,
        });
        let name = |id: &BoardId| self.keys.boards.get(&Some(*id)).and_then(|it| it.name.clone());
        for (names, (_, line)) in shares.zip(&self.keys.lines) {
            *names = line.iter().map(|id| name(id).unwrap_or_else(|| "?".to_owned())).collect();
        }
    }

    fn add(&mut self, node: Option<NodeRef>, change: Change) {
        self.entries.push((self.order, entry(self.clock, self.stamp, node, change)));
    }

    /// Nothing is told of a node whose tree there was no room for.
    fn add_at(&mut self, node: NodeId, change: Change) {
        if let Some(node) = self.node(node) {
            self.add(Some(node), change);
        }
    }

    fn node(&self, node: NodeId) -> Option<NodeRef> {
        let outline = self.outline.as_ref().filter(|it| node.index() < it.nodes.len())?;
        Some(NodeRef::new(outline, node))
    }

    /// A helper has its child's name, so its own start and end are left out.
    fn is_shown(&self, node: NodeId) -> bool {
        self.node(node).is_some_and(|shown| shown.id == node)
    }

    fn enter_tree(&mut self, tree: TreeId) -> Result<(), FormatError> {
        let is_new = !self.trees.contains_key(&tree);
        if let hash_map::Entry::Vacant(place) = self.trees.entry(tree) {
            let outline =
                self.source.tree(tree)?.filter(|it| self.nodes + it.nodes.len() <= 2 * MAX_NODES);
            self.nodes += outline.as_ref().map_or(0, |it| it.nodes.len());
            place.insert(outline.map(Arc::new));
        }
        self.outline = self.trees[&tree].clone();
        if is_new && self.outline.is_none() {
            self.add(None, Change::Gap { key: None });
        }
        Ok(())
    }

    fn follow(&mut self, step: Step<'_>) -> Result<(), FormatError> {
        check_size(self.entries.len() as u64, MAX_ENTRIES / 2)?;
        self.order = Order::of_step(self.stamp, self.steps);
        self.steps += u32::from(!matches!(step, Step::In(_)));
        match step {
            Step::In(tree) => self.enter_tree(tree)?,
            Step::Started(node) if self.is_shown(node) => self.add_at(node, Change::Started),
            Step::Running(node) if self.is_shown(node) => self.add_at(node, Change::Running),
            Step::Started(_) | Step::Running(_) | Step::Began(Beginning::AfterGap) => {}
            Step::Ended { node, descendants, outcome } => self.end(node, descendants, outcome),
            Step::Answered(node, answer) => self.answer(node, answer),
            Step::Stop { node, cause, by } => self.stop(node, cause, by),
            Step::GraceExpired(node) => self.add_at(node, Change::GraceExpired),
            Step::Scores(node, ref scores) => {
                let children = self
                    .node(node)
                    .into_iter()
                    .flat_map(|it| it.children().zip(scores.iter().copied()).collect::<Vec<_>>());
                self.add_at(node, Change::Scored(children.collect()));
            }
            Step::Note(node, text) => self.add_at(node, Change::Note(text.to_owned())),
            Step::Reason(_, "") => self.reason = None,
            Step::Reason(node, text) => {
                self.reason = Some(self.entries.len());
                self.add_at(node, Change::Reason(text.to_owned()));
            }
            Step::Error(node, text) => self.add_at(node, Change::Error(text.to_owned())),
            Step::Breakpoint(node) => self.add_at(node, Change::Breakpoint),
            Step::Began(Beginning::Spawned) => self.add_at(NodeId::ROOT, Change::Spawned),
            Step::Began(Beginning::Restored) => self.restored(),
            Step::Began(Beginning::Found) => self.add_at(NodeId::ROOT, Change::RecordingBegan),
            Step::Began(Beginning::Switched) => self.add_at(NodeId::ROOT, Change::Switched),
            Step::Began(Beginning::Reloaded) => self.add_at(NodeId::ROOT, Change::Reloaded),
            Step::Boards(ref line) => {
                let line: Vec<_> = line.iter().take(MAX_BOARDS).copied().collect();
                if self.keys.lines.last().map_or(!line.is_empty(), |(_, last)| *last != line) {
                    self.keys.lines.push((self.order, line));
                    self.add(None, Change::SharesBoards(Vec::new()));
                }
            }
            Step::Message { topic, value, from, was_refused } => {
                let (topic, value, from) =
                    (topic.to_owned(), value.to_json(), from.map(Into::into));
                self.add(None, Change::Message { topic, value, from, was_refused });
            }
            Step::Read(topic) => self.add(None, Change::MessageRead(topic.to_owned())),
            Step::Discarded(topic) => self.add(None, Change::MessagesDiscarded(topic.to_owned())),
            Step::Paused(true) => self.add(None, Change::Paused),
            Step::Paused(false) => self.add(None, Change::Resumed),
            Step::SentTo(zone) => self.add(None, Change::SentToZone(zone.to_owned())),
            Step::CameFrom(zone, refusal) => {
                let (zone, refusal) = (zone.to_owned(), refusal.map(str::to_owned));
                self.add(None, Change::CameFromZone { zone, refusal });
            }
            Step::TurnedAway(reason) => self.add(None, Change::TurnedAway(reason.to_owned())),
            Step::Left(ending, outcome) => self.add(None, Change::Left { ending, outcome }),
        }
        self.place.follow(&step);
        Ok(())
    }

    /// The reason that `node`, or a node below it, has just given.
    fn take_reason(&mut self, node: NodeId) -> Option<String> {
        self.reason.take().filter(|&index| index + 1 == self.entries.len())?;
        let node = self.node(node)?;
        let is_its_reason =
            |(_, it): &mut (Order, Entry)| it.node.as_ref().is_some_and(|at| node.contains(at));
        match self.entries.pop_if(is_its_reason)?.1.change {
            Change::Reason(text) => Some(text),
            _ => None,
        }
    }

    fn end(&mut self, top: NodeId, descendants: u32, outcome: Outcome) {
        let running = self.place.running_in(top, NodeId(top.0.saturating_add(descendants)));
        for node in running.rev().filter(|&node| self.is_shown(node)).collect::<Vec<_>>() {
            let outcome = outcome_within(outcome, node == top);
            if let Ok(()) | Err(Halt::Failed) = outcome {
                self.answers.insert((self.place.tree, node), outcome.is_ok());
            }
            let reason = (outcome == Err(Halt::Failed)).then(|| self.take_reason(node)).flatten();
            self.add_at(node, Change::Ended { outcome, reason });
        }
    }

    fn answer(&mut self, node: NodeId, answer: bool) {
        let is_change = self.answers.insert((self.place.tree, node), answer) == Some(!answer);
        self.new_answers.extend(self.node(node).map(|test| Answer { test, answer, is_change }));
        let reason = (!answer).then(|| self.take_reason(node)).flatten();
        self.add_at(node, Change::Answered { answer, reason });
    }

    fn stop(&mut self, top: NodeId, cause: StopCause, by: Option<NodeId>) {
        let reason = StopReason { cause, by: by.and_then(|by| self.node(by)) };
        let turned = turned(mem::take(&mut self.new_answers), &reason);
        let Some(span) = self.node(top).map(|top| top.info().span) else { return };
        let running = self.place.running_in(top, NodeId(span.end.0 - 1)).take(MAX_SEARCHED);
        let running: Vec<_> = running.filter_map(|node| self.node(node)).collect();
        let is_innermost = |&(index, node): &(usize, &NodeRef)| {
            !running.get(index + 1).is_some_and(|next| node.contains(next))
        };
        for (_, node) in running.iter().enumerate().filter(is_innermost).take(MAX_NAMED) {
            let (reason, turned) = (reason.clone(), turned.clone());
            self.add(Some(node.clone()), Change::StopRequested { reason, turned });
        }
    }
}

/// The answers that led to a stop, of those that came just before it.
fn turned(mut answers: Vec<Answer>, StopReason { cause, by }: &StopReason) -> Vec<(NodeRef, bool)> {
    let is_by_test =
        matches!(cause, StopCause::Guard | StopCause::Reconsidered | StopCause::Transition);
    answers.retain(|it| is_by_test && by.as_ref().is_some_and(|by| by.contains(&it.test)));
    if answers.iter().any(|it| it.is_change) {
        answers.retain(|it| it.is_change);
    } else {
        // A guard or a transition has only one test, which must have turned. Of the tests that a re-check
        // ran, nothing tells which.
        answers = Vec::from_iter(answers.pop().filter(|_| *cause != StopCause::Reconsidered));
    }
    answers.into_iter().take(MAX_NAMED).map(|it| (it.test, it.answer)).collect()
}

fn entry(clock: &Clock, stamp: Stamp, node: Option<NodeRef>, change: Change) -> Entry {
    let (frame, time) = clock.on_stage(stamp);
    Entry { frame, time, node, change, is_notable: false }
}
