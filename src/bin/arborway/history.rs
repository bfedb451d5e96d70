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
        let ids = match &self.agent {
            Some(text) => Some(history.find_all(text))
                .filter(|ids| !ids.is_empty())
                .ok_or_else(|| Failure::NotRecorded(text.clone()))?,
            None => Vec::new(),
        };
        if self.inspect {
            return inspect(history, self.port.unwrap_or(0), ids.last().copied(), out);
        }
        if ids.is_empty() {
            return list(&history, out);
        }
        self.print(&history, &ids, out)
    }

    /// Prints each visit of the last of these agents, and names any others.
    fn print(
        &self,
        history: &History,
        ids: &[AgentId],
        out: &mut impl Write,
    ) -> Result<(), Failure> {
        let read = |id| history.story(id).map_err(|error| self.failure(error));
        let last = ids.last().map(|&id| read(id)).transpose()?;
        let visits =
            last.map(|last| history.find_all(&last.lifelong_id.to_string())).unwrap_or_default();
        let (shown, others): (Vec<&AgentId>, Vec<&AgentId>) =
            ids.iter().partition(|id| visits.contains(id));
        if let Some(other) = others.last() {
            complain(format_args!(
                "note: {} other agents match too, the last being {other}",
                others.len()
            ));
        }
        for &id in shown {
            let mut story = read(id)?;
            story.entries.iter_mut().for_each(|entry| entry.is_notable |= self.all);
            write!(out, "{story}")?;
        }
        Ok(())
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
