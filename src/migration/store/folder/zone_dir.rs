//! Transactions on one zone's folder, without locks.
//!
//! 1. The folder has exactly one head, from the moment that it appears.
//! 2. A change is committed by renaming the head that it was computed from. If another came first,
//!    that name is gone and the rename fails. This is a compare-and-swap, and nobody waits for
//!    anybody: a process that thaws finds its rename refused, and asks the rules again.
//! 3. Records and checkpoints are immutable, have unique names, and are durable before a head
//!    refers to them. So a head's name comes back only if the whole state does.
//! 4. A file is swept only once a durable head has passed it by. Generations and stamps only grow,
//!    so no later head can refer to it, however long the sweeper was frozen.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use super::disk::{self, Draft};
use super::layout::{CheckpointName, Head, Record, RecordName};
use crate::FormatError;
use crate::migration::store::nonce::nonce;
use crate::migration::store::time::millis;
use crate::migration::store::{Command, ZoneState};
use crate::migration::{Checkpoint, StoreError, Zone};

/// How often to start over after losing a race, before leaving it to the caller.
const ATTEMPTS: usize = 64;

pub(super) struct ZoneDir {
    root: PathBuf,
    path: PathBuf,
}

/// The files written for a change. They outlast a lost race, or else a slow sync would lose every
/// race to the renewals.
#[derive(Default)]
struct Drafts {
    checkpoint: Option<(CheckpointName, Draft)>,
    record: Option<RecordDraft>,
}

struct RecordDraft {
    base: RecordName,
    name: RecordName,
    record: Record,
    file: Draft,
}

impl ZoneDir {
    pub(super) fn new(root: &Path, zone: &Zone) -> Self {
        Self { root: root.to_owned(), path: root.join(zone.escaped() + ".zone") }
    }

    pub(super) fn apply(&self, command: &Command) -> Result<ZoneState, StoreError> {
        let mut drafts = Drafts::default();
        let state = self.attempt(|| self.try_apply(command, &mut drafts))?;
        // This may be a repeat, whose first try committed but never got as far as the sync.
        if let Command::Claim { owner, .. }
        | Command::Accept { owner, .. }
        | Command::Write { owner, .. } = *command
            && state.is_holder(owner)
        {
            self.sync()?;
        }
        Ok(state)
    }

    pub(super) fn load(&self) -> Result<Option<Checkpoint>, StoreError> {
        self.attempt(|| {
            let (head, record) = self.current()?;
            let Some(latest) = record.latest else {
                return Ok(Some(None));
            };
            let error = match self.read_checkpoint(latest) {
                Ok(checkpoint) => return Ok(Some(Some(checkpoint))),
                Err(_) if self.head()?.record != head.record => return Ok(None),
                Err(error) => error,
            };
            match record
                .previous
                .filter(|_| is_damage(&error))
                .map(|name| self.read_checkpoint(name))
            {
                Some(Ok(previous)) => {
                    tracing::warn!(%error, frame = previous.frame(), "using the checkpoint before");
                    Ok(Some(Some(previous)))
                }
                _ => Err(error),
            }
        })
    }

    /// Repeats `step` while it answers `None`, meaning that it lost a race.
    fn attempt<T>(
        &self,
        mut step: impl FnMut() -> Result<Option<T>, StoreError>,
    ) -> Result<T, StoreError> {
        (0..ATTEMPTS).find_map(|_| step().transpose()).unwrap_or_else(|| {
            let cause = io::Error::other("it keeps changing, or has not exactly one head file");
            Err(disk::failure(&self.path, cause))
        })
    }

    fn try_apply(
        &self,
        command: &Command,
        drafts: &mut Drafts,
    ) -> Result<Option<ZoneState>, StoreError> {
        let (head, record) = self.current()?;
        let mut next = record.clone();
        head.restore_expiries(&mut next.state);
        let now = UNIX_EPOCH.elapsed().map_or(0, millis);
        if let Some(checkpoint) = next.state.apply(command, now) {
            let name = self.draft_checkpoint(checkpoint, drafts)?;
            next.previous = next.latest.replace(name);
        }
        let state = next.state.clone();

        let mut next_head = Head::take_expiries(head.record, &mut next.state);
        // Seats that were renewed or vacated show in the head alone, a vacant one as long lapsed.
        let mut by_head_alone = record.state;
        next_head.restore_expiries(&mut by_head_alone);
        let _ = by_head_alone.apply(&Command::Inspect, now);
        if by_head_alone != state {
            next_head.record = self.draft_record(head.record, &next, drafts)?;
        }
        if next_head == head {
            return Ok(Some(state));
        }

        let from = self.path.join(head.file_name());
        let renamed =
            disk::if_found(&from, fs::rename(&from, self.path.join(next_head.file_name())));
        if let Ok(None) = renamed {
            return Ok(None);
        }
        // After any other error the rename may have happened, so the files stay for the sweep.
        drafts.keep();
        renamed?;
        if next_head.record != head.record {
            self.sync()?;
            self.sweep(next_head.record, &next);
        }
        Ok(Some(state))
    }

    fn draft_checkpoint(
        &self,
        checkpoint: &Checkpoint,
        drafts: &mut Drafts,
    ) -> Result<CheckpointName, StoreError> {
        if let Some((name, _)) = drafts.checkpoint {
            return Ok(name);
        }
        let name = CheckpointName::new(checkpoint.stamp());
        let file = Draft::write(&self.path, &name.file_name(), checkpoint.as_bytes())?;
        drafts.checkpoint = Some((name, file));
        Ok(name)
    }

    fn draft_record(
        &self,
        base: RecordName,
        record: &Record,
        drafts: &mut Drafts,
    ) -> Result<RecordName, StoreError> {
        if let Some(draft) = &drafts.record
            && (draft.base, &draft.record) == (base, record)
        {
            return Ok(draft.name);
        }
        let name = base.successor();
        let bytes = record.to_bytes().map_err(|cause| disk::unreadable(&self.path, cause))?;
        let file = Draft::write(&self.path, &name.file_name(), &bytes)?;
        drafts.record = Some(RecordDraft { base, name, record: record.clone(), file });
        Ok(name)
    }

    fn current(&self) -> Result<(Head, Record), StoreError> {
        self.attempt(|| {
            let head = self.head()?;
            if head.record == RecordName::default() {
                return Ok(Some((head, Record::default())));
            }
            let path = self.path.join(head.record.file_name());
            let record = match disk::read(&path, Record::ENVELOPE.max_len())? {
                Some(bytes) => Record::from_bytes(&bytes),
                None if self.head()?.record != head.record => return Ok(None),
                None => Err(FormatError::Missing),
            };
            Ok(Some((head, record.map_err(|cause| disk::unreadable(&path, cause))?)))
        })
    }

    fn head(&self) -> Result<Head, StoreError> {
        self.attempt(|| {
            let Some(names) = disk::list(&self.path)? else {
                return self.create().map(|()| None);
            };
            // A listing that overlaps a rename may show both names, or neither.
            let mut heads = names.iter().filter_map(|name| Head::parse(name));
            Ok(heads.next().filter(|_| heads.next().is_none()))
        })
    }

    fn read_checkpoint(&self, name: CheckpointName) -> Result<Checkpoint, StoreError> {
        let path = self.path.join(name.file_name());
        disk::read(&path, Checkpoint::ENVELOPE.max_len())?
            .ok_or(FormatError::Missing)
            .and_then(Checkpoint::from_bytes)
            .map_err(|cause| disk::unreadable(&path, cause))
    }

    /// Makes the folder appear with its head in it. A rename never replaces a folder that has
    /// files, so of several creators one wins.
    fn create(&self) -> Result<(), StoreError> {
        let new = self.root.join(format!("{}.new", nonce()));
        let created = fs::create_dir(&new)
            .and_then(|()| File::create_new(new.join(Head::default().file_name())))
            .and_then(|_| disk::sync_dir(&new))
            .and_then(|()| fs::rename(&new, &self.path));
        if let Err(cause) = created {
            let _ = fs::remove_dir_all(&new);
            if !self.path.is_dir() {
                return Err(disk::failure(&self.path, cause));
            }
        }
        disk::sync_dir(&self.root).map_err(|cause| disk::failure(&self.root, cause))
    }

    fn sync(&self) -> Result<(), StoreError> {
        disk::sync_dir(&self.path).map_err(|cause| disk::failure(&self.path, cause))
    }

    /// Deletes what `record` has passed by. What cannot be deleted is left for the next sweep.
    fn sweep(&self, current: RecordName, record: &Record) {
        let in_use = [record.latest, record.previous];
        for name in disk::list(&self.path).ok().flatten().unwrap_or_default() {
            let old_record = RecordName::parse(&name)
                .is_some_and(|other| other != current && other.generation <= current.generation);
            let old_checkpoint = CheckpointName::parse(&name).is_some_and(|other| {
                !in_use.contains(&Some(other)) && other.stamp <= record.state.stamp
            });
            if old_record || old_checkpoint {
                let _ = fs::remove_file(self.path.join(name));
            }
        }
    }
}

impl Drafts {
    fn keep(&mut self) {
        if let Some((_, file)) = self.checkpoint.take() {
            file.keep();
        }
        if let Some(draft) = self.record.take() {
            draft.file.keep();
        }
    }
}

/// A newer format is not damage: going back past it would discard a newer build's play.
fn is_damage(error: &StoreError) -> bool {
    match error {
        StoreError::Unreadable { cause, .. } => !matches!(cause, FormatError::Version { .. }),
        _ => false,
    }
}
