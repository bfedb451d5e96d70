//! What can go wrong with a history.

use std::io;
use std::path::PathBuf;

use crate::{AgentId, FormatError};

/// Why a history cannot be saved or read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum HistoryError {
    /// The file cannot be read or written.
    #[error("`{}`: {cause}", path.display())]
    #[non_exhaustive]
    File {
        /// Which file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The bytes are not a history that this build reads.
    #[error("the history: {0}")]
    Format(#[from] FormatError),
    /// The agent was never recorded, or it left so long ago that its records have made way.
    #[error("nothing is recorded of agent {0}")]
    NoSuchAgent(AgentId),
}
