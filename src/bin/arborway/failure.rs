//! What can go wrong with a command, and how the user is told.

use std::io::{self, Write};
use std::path::PathBuf;

use arborway::history::HistoryError;
use arborway::xml::LoadError;
use arborway::{FormatError, RestoreError, SnapshotError};

/// Why a command ends with code 1.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error("error: {0} of {1} files are bad")]
    Files(usize, usize),
    #[error("error: `{}`: {}", .0.display(), .1)]
    File(PathBuf, io::Error),
    #[error("error: `{}`: {}", .0.display(), .1)]
    Format(PathBuf, FormatError),
    #[error("error: {0}")]
    History(HistoryError),
    #[error("error: no agent {0:?} is recorded; leave out `--agent` to list them")]
    NotRecorded(String),
    #[error("error: cannot serve the inspector on port {0}: {1}")]
    Serve(u16, io::Error),
    #[error("error: cannot save the agent: {0}")]
    Save(#[from] SnapshotError),
    #[error("error: cannot restore the agent: {0}")]
    Restore(#[from] RestoreError),
    #[error("error: {0}")]
    Set(#[from] arborway::KeyError),
    #[error("error: cannot write the output: {0}")]
    Output(#[from] io::Error),
}

/// Unlike `eprintln!`, it does not panic if nobody is listening.
pub(crate) fn complain(message: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "{message}");
}
