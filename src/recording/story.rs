//! What one agent did, in order.

use std::fmt;

use super::entry::Entry;
use super::keys::Keys;
use crate::{AgentId, LifelongId};

/// What one agent did, as far back as it was kept. It displays as its notable entries, one to a line,
/// each after its game time and its frame.
#[derive(Clone)]
pub struct Story {
    /// Whose it is.
    pub agent: AgentId,
    /// What it is known by in every zone.
    pub lifelong_id: LifelongId,
    /// What the game [calls](crate::Stage::set_labels) it.
    pub label: Option<String>,
    /// Oldest first.
    pub entries: Vec<Entry>,
    #[cfg_attr(not(feature = "inspector"), allow(dead_code))]
    pub(crate) keys: Keys,
}

impl fmt::Display for Story {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "agent {}", self.agent)?;
        self.label.iter().try_for_each(|label| write!(f, " ({})", on_one_line(label)))?;
        writeln!(f, "\n{:>12} {:>8}", "time", "frame")?;
        for entry in self.entries.iter().filter(|entry| entry.is_notable) {
            let (secs, millis) = (entry.time.as_secs(), entry.time.subsec_millis());
            let time =
                format!("{}:{:02}:{:02}.{millis:03}", secs / 3600, secs / 60 % 60, secs % 60);
            writeln!(f, "{time:>12} {:>8}  {}", entry.frame, on_one_line(&entry.to_string()))?;
        }
        Ok(())
    }
}

/// The game's text must not pass for other lines, or steer a terminal.
fn on_one_line(text: &str) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        text.chars().try_for_each(|it| match it.is_control() {
            true => write!(f, "{}", it.escape_default()),
            false => write!(f, "{it}"),
        })
    })
}

impl fmt::Debug for Story {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Story")
            .field("agent", &self.agent)
            .field("label", &self.label)
            .field("entries", &self.entries)
            .finish_non_exhaustive()
    }
}
