//! The game's handle to a recording.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::{fmt, thread};

use super::autosave::Autosave;
use super::error::HistoryError;
use super::history::{History, Parts};
use super::reader::{self, Source};
use super::step::{BoardId, TreeId};
use super::store::{Owner, Store};
use super::story::Story;
use super::subject::{Subject, Who};
use super::trees;
use crate::base::lock;
use crate::model::outline::Outline;
use crate::{AgentId, FormatError};

/// How much is copied before the stage gets the lock back.
const SLICE: usize = 256 << 10;

/// Keeps the recent past of every agent on a [stage](crate::Stage::set_recorder), so that you can ask
/// later why one did what it did. Clones are the same recorder, and work from any thread.
///
/// When its memory is full, the agents that hold the most lose their oldest records. Those that have
/// left the stage keep up to a quarter of it.
///
/// ```
/// use arborway::{history::Recorder, prelude::*, testing::FRAME};
///
/// const ALARM: Key<bool> = Key::new("alarm");
///
/// let fight = guard(ALARM.is(true), idle().named("fight")).stops(Stops::BothAndRestart);
/// let tree = Tree::new("raider", selector((fight, idle().named("patrol"))));
///
/// let (mut stage, recorder) = (Stage::new(), Recorder::new(128 << 20));
/// stage.set_recorder(recorder.clone());
/// let raider = stage.spawn(&tree, ());
/// stage.tick(&mut (), FRAME);
/// stage.board(raider).unwrap().set(&ALARM, true);
/// stage.tick(&mut (), FRAME);
///
/// let story = recorder.story(raider).unwrap().to_string();
/// assert!(story.contains("patrol was pre-empted: `alarm == true` turned true"), "{story}");
/// ```
#[derive(Clone)]
#[doc(alias = "VisualLogger", alias = "trace", alias = "rewind")]
pub struct Recorder {
    pub(super) shared: Arc<Shared>,
    autosave: Option<Arc<Autosave>>,
}

pub(super) struct Shared {
    store: Mutex<Store>,
    /// Counts the stages that have begun or ceased to be recorded. It changes under the store's lock.
    stage: AtomicU64,
}

impl Recorder {
    /// A recorder that holds at most `bytes` of memory, up to 1 GiB. It needs 1 KiB for each agent
    /// to record that agent at all.
    pub fn new(bytes: usize) -> Self {
        let store = Mutex::new(Store::new(bytes));
        Self { shared: Arc::new(Shared { store, stage: AtomicU64::new(0) }), autosave: None }
    }

    /// Also [saves](Self::save) everything to `path` when an agent ends with an error or a panic.
    ///
    /// A thread of its own writes the file, at most once in 30 seconds. What is still to be written
    /// when the last clone is dropped is written then.
    ///
    /// # Errors
    ///
    /// If no file can be made there. A later failure is logged.
    pub fn save_on_error(mut self, path: impl Into<PathBuf>) -> Result<Self, HistoryError> {
        let (plain, path) = (Self { autosave: None, ..self.clone() }, path.into());
        History::check_writable(&path)?;
        let file = path.clone();
        let autosave = Autosave::start(move || {
            if let Err(error) = plain.save(&file) {
                tracing::error!(target: "arborway", %error, "the recording was not saved");
            }
        });
        self.autosave =
            Some(Arc::new(autosave.map_err(|cause| HistoryError::File { path, cause })?));
        Ok(self)
    }

    /// How much of its budget is in use.
    pub fn used_bytes(&self) -> usize {
        self.shared.lock().used()
    }

    /// What one agent did, up to the end of the last tick. It may have left the stage.
    pub fn story(&self, id: AgentId) -> Result<Story, HistoryError> {
        let store = self.shared.lock();
        let slot = store.last_slot_of(Owner::Agent(id)).ok_or(HistoryError::NoSuchAgent(id))?;
        let (filed, clock) = (&store.subjects[slot], store.clock.clone());
        let (label, subject) = (filed.who.name().map(str::to_owned), filed.subject.clone());
        let Who::Agent { lifelong, .. } = filed.who else {
            unreachable!("it was found by an agent's id")
        };
        drop(store);
        Ok(reader::read(
            (id, u128::from_le_bytes(lifelong).into()),
            label,
            &subject,
            &clock,
            &*self.shared,
        )?)
    }

    /// A copy of all that it has. The stage goes on ticking meanwhile, so call it from another
    /// thread if a frame must not wait.
    pub fn history(&self) -> History {
        let (mut parts, mut slot) = (Parts::with_capacity(self.used_bytes()), 0);
        loop {
            let (store, full) = (self.shared.lock(), parts.len() + SLICE);
            while slot < store.subjects.capacity() && parts.len() < full {
                if store.subjects.contains(slot) {
                    add(&store, slot, &mut parts);
                }
                slot += 1;
            }
            if slot >= store.subjects.capacity() {
                let (clock, unrecorded) = (store.clock.clone(), store.unrecorded);
                drop(store);
                return parts.finish(&clock, unrecorded);
            }
            drop(store);
            thread::yield_now();
        }
    }

    /// Writes the [`history`](Self::history) to a file, for `arborway history` to read.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), HistoryError> {
        self.history().save(path.as_ref())
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.shared, &other.shared)
    }

    /// A clone may have been told to save since the stage was given one.
    pub(crate) fn save_as(&mut self, other: &Self) {
        self.autosave = other.autosave.clone().or(self.autosave.take());
    }

    pub(super) fn note_error(&self) {
        self.autosave.iter().for_each(|autosave| autosave.ask());
    }
}

fn add(store: &Store, slot: usize, parts: &mut Parts) {
    let filed = &store.subjects[slot];
    for &(tree, _) in &filed.subject.trees {
        store.trees.get(tree).into_iter().for_each(|bytes| parts.add_tree(tree, bytes));
    }
    parts.add_subject(filed.who.clone(), filed.left, &filed.subject);
}

impl Source for Shared {
    fn tree(&self, id: TreeId) -> Result<Option<Outline>, FormatError> {
        let bytes = self.lock().trees.get(id).map(<[u8]>::to_vec);
        bytes.map(|bytes| trees::decode(&bytes)).transpose()
    }

    fn board(&self, id: BoardId) -> Result<Option<(String, Subject)>, FormatError> {
        let store = self.lock();
        let filed = store.last_slot_of(Owner::Board(id)).map(|slot| &store.subjects[slot]);
        Ok(filed.and_then(|filed| Some((filed.who.name()?.to_owned(), filed.subject.clone()))))
    }
}

impl Shared {
    pub(super) fn lock(&self) -> MutexGuard<'_, Store> {
        lock(&self.store)
    }

    /// Whatever is still said of the last stage is no longer heard.
    pub(super) fn end_stage(self: &Arc<Self>, store: &mut Store) -> Link {
        store.end_stage();
        let stage = self.stage.fetch_add(1, Ordering::Relaxed) + 1;
        Link { shared: Arc::downgrade(self), stage }
    }
}

/// The way from one stage, and from its boards and mailboxes, to the store. It keeps nothing alive.
#[derive(Clone)]
pub(crate) struct Link {
    shared: Weak<Shared>,
    stage: u64,
}

impl Link {
    /// Whether the recorder is still there, and still records that stage.
    pub(crate) fn is_live(&self) -> bool {
        self.shared.upgrade().is_some_and(|it| it.stage.load(Ordering::Relaxed) == self.stage)
    }

    /// Equal only for equal links.
    pub(crate) fn number(&self) -> (usize, u64) {
        (self.shared.as_ptr().addr(), self.stage)
    }

    pub(super) fn with_store<T>(&self, work: impl FnOnce(&mut Store) -> T) -> Option<T> {
        let shared = self.shared.upgrade()?;
        let mut store = shared.lock();
        (shared.stage.load(Ordering::Relaxed) == self.stage).then(|| work(&mut store))
    }
}

impl PartialEq for Link {
    fn eq(&self, other: &Self) -> bool {
        self.number() == other.number()
    }
}

impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (budget, used) = {
            let store = self.shared.lock();
            (store.budget, store.used())
        };
        f.debug_struct("Recorder").field("budget", &budget).field("used", &used).finish()
    }
}
