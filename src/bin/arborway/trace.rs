//! What `run` prints: a timeline for people, or lines of JSON.

use std::io::{self, Write};

use arborway::{Event, EventKind, Halt, NodeRef, Outcome};
use serde::Serialize;
use serde_json::Value;

use crate::failure::complain;

pub(crate) struct Trace<W> {
    pub(crate) out: W,
    pub(crate) is_json: bool,
}

#[derive(Default, Serialize)]
struct TraceLine<'a> {
    frame: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    node: Option<&'a str>,
    event: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    outcome: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    blackboard: Option<&'a Value>,
}

impl<W: Write> Trace<W> {
    pub(crate) fn event(&mut self, Event { frame, node, kind, .. }: &Event) -> io::Result<()> {
        let (event, outcome) = match kind {
            EventKind::Started => ("start", None),
            EventKind::StopRequested(_) => ("stop_requested", None),
            EventKind::Ended(outcome) => ("end", Some(word(*outcome))),
            EventKind::GraceExpired if !self.is_json => ("grace_expired", None),
            EventKind::CleanupFailed { cause, .. } => {
                complain(format_args!(
                    "a cleanup failed: {}",
                    printable(&format!("{node}: {cause}"))
                ));
                return Ok(());
            }
            _ => return Ok(()),
        };
        let depth = std::iter::successors(node.parent(), NodeRef::parent).count();
        let line =
            TraceLine { frame: *frame, node: Some(node.name()), event, outcome, blackboard: None };
        self.write(&line, depth)
    }

    pub(crate) fn migrate(&mut self, frame: u64) -> io::Result<()> {
        self.write(&TraceLine { frame, event: "migrate", ..TraceLine::default() }, 0)
    }

    pub(crate) fn exit(
        &mut self,
        frame: u64,
        outcome: Option<Outcome>,
        board: &Value,
    ) -> io::Result<()> {
        let (outcome, blackboard) = (Some(outcome.map_or("running", word)), Some(board));
        self.write(&TraceLine { frame, node: None, event: "exit", outcome, blackboard }, 0)
    }

    fn write(&mut self, line: &TraceLine<'_>, depth: usize) -> io::Result<()> {
        if self.is_json {
            serde_json::to_writer(&mut self.out, line)?;
            return writeln!(self.out);
        }
        write!(self.out, "{:>5}  {}", line.frame, "  ".repeat(depth))?;
        match (line.node.map(printable), line.outcome) {
            (Some(node), Some(outcome)) => writeln!(self.out, "{node}: {outcome}")?,
            (Some(node), None) => writeln!(self.out, "{node}: {}", line.event.replace('_', " "))?,
            (None, Some(outcome)) => writeln!(self.out, "{}: {outcome}", line.event)?,
            (None, None) => writeln!(self.out, "{}", line.event)?,
        }
        for (key, value) in line.blackboard.and_then(Value::as_object).into_iter().flatten() {
            writeln!(self.out, "{:9}{}", "", printable(&format!("{key} = {value}")))?;
        }
        Ok(())
    }
}

/// Text from a file, with nothing in it that a terminal would act on.
pub(crate) fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

fn word(outcome: Outcome) -> &'static str {
    match outcome {
        Ok(()) => "success",
        Err(Halt::Failed) => "failure",
        Err(Halt::Skipped) => "skipped",
        Err(Halt::Error) => "error",
        Err(_) => "stopped",
    }
}
