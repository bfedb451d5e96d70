//! A recording at one moment, and its file.
//!
//! The body is a run of [`Part`]s in postcard, of which the last is the `End`. Only their heads are
//! read when a file is opened.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::clock::Clock;
use super::error::HistoryError;
use super::reader::{self, Source};
use super::step::{BoardId, TreeId, append};
use super::store::MAX_BUDGET;
use super::story::Story;
use super::subject::{MAX_SIZE, Subject, Who};
use super::trees;
use crate::base::envelope::{Envelope, check_size, read_record, take_record};
use crate::base::random::fresh;
use crate::model::outline::Outline;
use crate::{AgentId, FormatError, LifelongId};

/// Agents that come and go while a copy is made can add to the budget.
const ENVELOPE: Envelope = Envelope { magic: *b"ARBWHIST", max_body: MAX_BUDGET + (256 << 20) };
const MAX_PARTS: usize = 4 << 20;

#[derive(Serialize, Deserialize)]
enum Part<'a> {
    Tree(TreeId, &'a [u8]),
    /// `left` orders those that are gone.
    Subject {
        who: Who,
        left: Option<u64>,
        records: &'a [u8],
    },
    /// `taken_at` is in seconds since 1970.
    End {
        clock: &'a [u8],
        unrecorded: u64,
        taken_at: u64,
    },
}

/// A copy of all that a [`Recorder`](crate::history::Recorder) had at one moment. It has the trees'
/// outlines too, so it can be read with no game.
///
/// ```
/// use arborway::history::{History, Recorder};
/// use arborway::{prelude::*, testing::FRAME};
///
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let (mut stage, recorder) = (Stage::new(), Recorder::new(1 << 20));
/// stage.set_recorder(recorder.clone());
/// stage.spawn(&Tree::new("wolf", idle().named("lurk")), ());
/// stage.tick(&mut (), FRAME);
///
/// let history = History::from_bytes(&recorder.history().to_bytes()?)?;
/// let story = history.story(history.find("0").unwrap())?;
/// assert_eq!(story.entries.last().unwrap().to_string(), "lurk started");
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct History(Arc<Contents>);

#[derive(Default)]
struct Contents {
    body: Vec<u8>,
    trees: HashMap<TreeId, Range<usize>>,
    boards: HashMap<BoardId, (String, Range<usize>)>,
    /// By id. Of those that had the same one, only the newest.
    agents: Vec<Listed>,
    clock: Clock,
    unrecorded: u64,
    taken_at: u64,
}

struct Listed {
    id: AgentId,
    lifelong: LifelongId,
    label: Option<String>,
    /// Higher is newer.
    order: u64,
    records: Range<usize>,
}

impl History {
    /// Reads what [`to_bytes`](Self::to_bytes) made.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, HistoryError> {
        Ok(Self::of_body(bytes[ENVELOPE.open(bytes)?].to_vec())?)
    }

    /// Encodes it, with a magic number, a format version and a checksum.
    pub fn to_bytes(&self) -> Result<Vec<u8>, HistoryError> {
        Ok(ENVELOPE.seal(&[&self.0.body])?)
    }

    /// Reads a file that was [saved](crate::history::Recorder::save).
    pub fn load(path: impl AsRef<Path>) -> Result<Self, HistoryError> {
        let (path, mut bytes) = (path.as_ref(), Vec::new());
        let read = |bytes: &mut Vec<u8>| {
            let mut file = File::open(path)?.take(ENVELOPE.magic.len() as u64);
            file.read_to_end(bytes)?;
            // A large file of another kind is turned down by its first bytes.
            file.set_limit(if *bytes == ENVELOPE.magic { ENVELOPE.max_len() as u64 } else { 0 });
            file.read_to_end(bytes)
        };
        read(&mut bytes).map_err(at(path))?;
        let body = ENVELOPE.open(&bytes)?;
        bytes.truncate(body.end);
        bytes.drain(..body.start);
        Ok(Self::of_body(bytes)?)
    }

    /// Any file at `path` stays whole until the new one is.
    pub(super) fn save(&self, path: &Path) -> Result<(), HistoryError> {
        let (bytes, draft) = (self.to_bytes()?, draft_of(path));
        let mut file = File::create_new(&draft).map_err(at(path))?;
        let written = file.write_all(&bytes).and_then(|()| file.sync_all());
        drop(file);
        let saved = written.and_then(|()| fs::rename(&draft, path));
        saved.inspect_err(|_| _ = fs::remove_file(&draft)).map_err(at(path))
    }

    pub(super) fn check_writable(path: &Path) -> Result<(), HistoryError> {
        if path.is_dir() {
            return Err(at(path)(io::ErrorKind::IsADirectory.into()));
        }
        let draft = draft_of(path);
        File::create_new(&draft).map(drop).and_then(|()| fs::remove_file(&draft)).map_err(at(path))
    }

    /// When the copy was made, by the wall clock of the machine that made it.
    pub fn taken_at(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_secs(self.0.taken_at)
    }

    /// The game time at which the copy was made.
    #[cfg(feature = "inspector")]
    pub(crate) fn time(&self) -> Duration {
        self.0.clock.on_stage(self.0.clock.now).1
    }

    /// How many agents were left out, because the recorder's budget was too small for so many.
    pub fn unrecorded(&self) -> u64 {
        self.0.unrecorded
    }

    /// The agents that it has, in the order of their ids, with their [labels](crate::Stage::set_labels).
    /// Those that had left the stage are among them.
    pub fn agents(&self) -> impl Iterator<Item = (AgentId, Option<&str>)> {
        self.0.agents.iter().map(|agent| (agent.id, agent.label.as_deref()))
    }

    /// The agent that a person means: by an id such as `12v0`, its index `12` alone, a
    /// [`LifelongId`], or a label in any case. Of several, it is the last to have been on the stage.
    pub fn find(&self, text: &str) -> Option<AgentId> {
        self.find_all(text).pop()
    }

    /// All that [`find`](Self::find) chooses among, in the order in which they left. An agent has a new
    /// id and a new story for each visit to a zone.
    pub fn find_all(&self, text: &str) -> Vec<AgentId> {
        let (text, lowered) = (text.trim(), text.trim().to_lowercase());
        let (id, lifelong) = (AgentId::parse(text), text.parse::<LifelongId>().ok());
        let first_in_slot = AgentId::parse(&format!("{text}v0"));
        let tests: [&dyn Fn(&Listed) -> bool; 4] = [
            &|it| Some(it.id) == id,
            &|it| Some(it.id.first_in_slot()) == first_in_slot,
            &|it| Some(it.lifelong) == lifelong,
            &|it| it.label.as_ref().is_some_and(|label| label.to_lowercase() == lowered),
        ];
        let mut found = tests
            .into_iter()
            .map(|test| Vec::from_iter(self.0.agents.iter().filter(|it| test(it))));
        let mut found = found.find(|found| !found.is_empty()).unwrap_or_default();
        found.sort_by_key(|agent| agent.order);
        found.into_iter().map(|agent| agent.id).collect()
    }

    /// What one agent did.
    pub fn story(&self, id: AgentId) -> Result<Story, HistoryError> {
        let found = self.0.agents.binary_search_by_key(&id, |agent| agent.id);
        let agent = &self.0.agents[found.map_err(|_| HistoryError::NoSuchAgent(id))?];
        let subject = self.0.subject(&agent.records)?;
        Ok(reader::read(
            (id, agent.lifelong),
            agent.label.clone(),
            &subject,
            &self.0.clock,
            &*self.0,
        )?)
    }

    fn of_body(body: Vec<u8>) -> Result<Self, FormatError> {
        let (mut all, mut rest) = (Contents::default(), &body[..]);
        let range = |bytes: &[u8]| {
            let start = bytes.as_ptr().addr() - body.as_ptr().addr();
            start..start + bytes.len()
        };
        for _ in 0..MAX_PARTS {
            let part;
            (part, rest) = take_record(rest)?;
            match part {
                Part::Tree(id, bytes) => _ = all.trees.insert(id, range(bytes)),
                Part::Subject { who: Who::Board { id, name }, records, .. } => {
                    all.boards.insert(id, (name, range(records)));
                }
                Part::Subject { who: Who::Agent { id, lifelong, label }, left, records } => {
                    let (lifelong, order) =
                        (u128::from_le_bytes(lifelong).into(), left.unwrap_or(u64::MAX));
                    all.agents.push(Listed {
                        id: id.into(),
                        lifelong,
                        label,
                        order,
                        records: range(records),
                    });
                }
                Part::End { clock, unrecorded, taken_at } if rest.is_empty() => {
                    check_size(clock.len() as u64, MAX_SIZE)?;
                    (all.clock, all.unrecorded) = (read_record(clock)?, unrecorded);
                    // No later than a date can be written.
                    all.taken_at = taken_at.min(253_402_300_799);
                    all.agents.sort_unstable_by_key(|agent| (agent.id, !agent.order));
                    all.agents.dedup_by_key(|agent| agent.id);
                    return Ok(Self(Arc::new(Contents { body, ..all })));
                }
                Part::End { .. } => break,
            }
        }
        Err(FormatError::malformed("it does not end where it should"))
    }
}

impl Contents {
    fn subject(&self, records: &Range<usize>) -> Result<Subject, FormatError> {
        check_size(records.len() as u64, 2 * MAX_SIZE)?;
        read_record(&self.body[records.clone()])
    }
}

impl Source for Contents {
    fn tree(&self, id: TreeId) -> Result<Option<Outline>, FormatError> {
        self.trees.get(&id).map(|bytes| trees::decode(&self.body[bytes.clone()])).transpose()
    }

    fn board(&self, id: BoardId) -> Result<Option<(String, Subject)>, FormatError> {
        let board = self.boards.get(&id);
        board.map(|(name, records)| Ok((name.clone(), self.subject(records)?))).transpose()
    }
}

impl fmt::Debug for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (agents, bytes) = (self.0.agents.len(), self.0.body.len());
        f.debug_struct("History").field("agents", &agents).field("bytes", &bytes).finish()
    }
}

fn at(path: &Path) -> impl Fn(io::Error) -> HistoryError {
    move |cause| HistoryError::File { path: path.to_owned(), cause }
}

fn draft_of(path: &Path) -> PathBuf {
    path.with_added_extension(format!("{:x}.tmp", fresh()))
}

/// A history that is being put together.
#[derive(Default)]
pub(super) struct Parts {
    body: Vec<u8>,
    trees: HashSet<TreeId>,
    records: Vec<u8>,
}

impl Parts {
    pub(super) fn with_capacity(bytes: usize) -> Self {
        Self { body: Vec::with_capacity(bytes), ..Self::default() }
    }

    pub(super) fn len(&self) -> usize {
        self.body.len()
    }

    pub(super) fn add_tree(&mut self, id: TreeId, bytes: &[u8]) {
        if self.trees.insert(id) {
            append(&Part::Tree(id, bytes), &mut self.body);
        }
    }

    pub(super) fn add_subject(&mut self, who: Who, left: Option<u64>, subject: &Subject) {
        self.records.clear();
        append(subject, &mut self.records);
        append(&Part::Subject { who, left, records: &self.records }, &mut self.body);
    }

    pub(super) fn finish(mut self, clock: &Clock, unrecorded: u64) -> History {
        let taken_at = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        self.records.clear();
        append(clock, &mut self.records);
        append(&Part::End { clock: &self.records, unrecorded, taken_at }, &mut self.body);
        History::of_body(self.body).expect("a recorder keeps within the format's limits")
    }
}
