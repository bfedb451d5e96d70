//! `arborway history`: reading what a recorder saved.

use std::io::Write;
use std::path::PathBuf;

use arborway::history::{History, HistoryError};

use crate::failure::{Failure, complain};

#[derive(clap::Args)]
pub(crate) struct HistoryFlags {
    /// What a recorder saved
    file: PathBuf,
    /// Whose story to print: an id such as 12v0, its index 12, or a label. Without it, the agents are
    /// listed
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
    /// Prints every entry, those of composites and of unchanged tests too
    #[arg(long, requires = "agent")]
    all: bool,
}

impl HistoryFlags {
    pub(crate) fn execute(self, out: &mut impl Write) -> Result<(), Failure> {
        let history = History::load(&self.file).map_err(|error| self.failure(error))?;
        if history.unrecorded() > 0 {
            let count = history.unrecorded();
            complain(format_args!("warning: the recorder had no room for {count} agents"));
        }
        let Some(text) = &self.agent else { return list(&history, out) };
        let id = history.find(text).ok_or_else(|| Failure::NotRecorded(text.clone()))?;
        let mut story = history.story(id).map_err(|error| self.failure(error))?;
        story.entries.iter_mut().for_each(|entry| entry.is_notable |= self.all);
        Ok(write!(out, "{story}")?)
    }

    fn failure(&self, error: HistoryError) -> Failure {
        match error {
            HistoryError::Format(cause) => Failure::Format(self.file.clone(), cause),
            other => Failure::History(other),
        }
    }
}

fn list(history: &History, out: &mut impl Write) -> Result<(), Failure> {
    let taken_at = humantime::format_rfc3339_seconds(history.taken_at());
    writeln!(out, "{} agents, saved at {taken_at}", history.agents().count())?;
    for (id, label) in history.agents() {
        match label {
            Some(label) => writeln!(out, "{id} {label:?}")?,
            None => writeln!(out, "{id}")?,
        }
    }
    Ok(())
}
