//! `arborway history`: reading what a recorder saved.

use std::io::Write;
use std::path::PathBuf;

use arborway::AgentId;
use arborway::history::{History, HistoryError};
use arborway::inspector::Inspector;
use tokio::runtime::Builder;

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
    /// Serves the inspector on loopback instead, and prints its address
    #[arg(long, conflicts_with = "all")]
    inspect: bool,
    /// The inspector's port. Without it, any free one
    #[arg(long, value_name = "N", requires = "inspect")]
    port: Option<u16>,
}

impl HistoryFlags {
    pub(crate) fn execute(self, out: &mut impl Write) -> Result<(), Failure> {
        let history = History::load(&self.file).map_err(|error| self.failure(error))?;
        if history.unrecorded() > 0 {
            let count = history.unrecorded();
            complain(format_args!("warning: the recorder had no room for {count} agents"));
        }
        let find =
            |text: &String| history.find(text).ok_or_else(|| Failure::NotRecorded(text.clone()));
        let id = self.agent.as_ref().map(find).transpose()?;
        if self.inspect {
            return inspect(history, self.port.unwrap_or(0), id, out);
        }
        let Some(id) = id else { return list(&history, out) };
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

/// Serves until the process is ended.
fn inspect(
    history: History,
    port: u16,
    agent: Option<AgentId>,
    out: &mut impl Write,
) -> Result<(), Failure> {
    let failure = |error| Failure::Serve(port, error);
    Builder::new_current_thread().enable_all().build().map_err(failure)?.block_on(async {
        let address = Inspector::of_history(history).serve(port).await.map_err(failure)?;
        let link = agent.map(|id| format!("#agent={id}")).unwrap_or_default();
        writeln!(out, "http://{address}/{link}")?;
        out.flush()?;
        std::future::pending().await
    })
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
