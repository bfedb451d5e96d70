//! Entries as sentences.

use std::fmt::{self, Display, Formatter};
use std::iter;

use super::entry::{Change, Entry};
use crate::{Ending, Halt, NodeRef, Outcome, StopCause, StopReason};

/// A node by its name. One that has none goes with the node that it decorates, or else with the
/// nearest above it that has a name.
struct Named<'a>(&'a NodeRef);

impl Display for Named<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let core = NodeRef::new(&self.0.outline, self.0.outline.core(self.0.id));
        if !is_named(self.0) && is_named(&core) {
            return write!(f, "{}'s {}", core.name(), self.0.name());
        }
        match iter::successors(Some(self.0.clone()), NodeRef::parent).find(is_named) {
            Some(above) if above != *self.0 => write!(f, "{}/{}", above.name(), self.0.name()),
            _ => f.write_str(self.0.name()),
        }
    }
}

impl Display for Entry {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let node = fmt::from_fn(|f| self.node.iter().try_for_each(|node| Named(node).fmt(f)));
        let tree = self.node.as_ref().map_or("", NodeRef::tree_name);
        let is_state = self.node.as_ref().is_some_and(NodeRef::is_state);
        let state = if is_state { "state " } else { "" };
        match &self.change {
            Change::Gap { key: None } => f.write_str("(what came before this was not kept)"),
            Change::Gap { key: Some(key) } => {
                write!(f, "(earlier writes of `{key}` were not kept)")
            }
            Change::KeysDropped(None) => f.write_str("(some of its keys were not kept)"),
            Change::KeysDropped(Some(board)) => {
                write!(f, "(some keys of board `{board}` were not kept)")
            }
            Change::Undone { first_frame } => {
                write!(f, "(what was told from frame {first_frame} on was undone by a restore)")
            }
            Change::Spawned => write!(f, "spawned on tree `{tree}`"),
            Change::Restored => write!(f, "was restored here, on tree `{tree}`"),
            Change::RecordingBegan => write!(f, "recording began, on tree `{tree}`"),
            Change::Switched => write!(f, "switched to tree `{tree}`"),
            Change::Reloaded => write!(f, "carried on in an edit of tree `{tree}`"),
            Change::Running => write!(f, "{state}{node} is running"),
            Change::Started if is_state => write!(f, "entered state {node}"),
            Change::Started => write!(f, "{node} started"),
            Change::Ended { outcome: Err(Halt::Stopped), .. } if is_state => {
                write!(f, "left state {node}")
            }
            Change::Ended { outcome, reason } => {
                write!(f, "{state}{node} {}{}", ended(*outcome), after(": ", reason))
            }
            Change::Answered { answer, reason } => {
                write!(f, "test `{node}` is {answer}{}", after(": ", reason))
            }
            Change::StopRequested { reason, .. } if reason.by == self.node => {
                write!(f, "{node} was pre-empted by its own condition")
            }
            Change::StopRequested { reason, turned } => {
                let branch = self.node.as_ref().zip(reason.by.as_ref()).and_then(branch);
                match (branch, &self.node) {
                    (Some(branch), Some(leaf)) => write!(f, "{}/{}", branch.name(), leaf.name())?,
                    _ => node.fmt(f)?,
                }
                write!(f, " {}", asked(reason, turned))
            }
            Change::GraceExpired => write!(f, "the grace period under {node} ran out"),
            Change::Scored(scores) => {
                let scores =
                    scores.iter().map(|(child, score)| format!("{} {score}", child.name()));
                write!(f, "{node} scored {}", listed(scores))
            }
            Change::Note(text) => write!(f, "{node}: {text}"),
            Change::Reason(text) => write!(f, "{node} met a failure: {text}"),
            Change::Error(text) => write!(f, "error in {node}: {text}"),
            Change::Breakpoint => write!(f, "hit the breakpoint at {node}"),
            Change::KeyChanged { board, key, value, by, earlier } => {
                match value {
                    Some(value) => write!(f, "key `{key}` = {value}")?,
                    None => write!(f, "key `{key}` was unset")?,
                }
                board.iter().try_for_each(|board| write!(f, " on board `{board}`"))?;
                board.as_ref().and(*by).iter().try_for_each(|by| write!(f, ", by agent {by}"))?;
                if *earlier > 0 { write!(f, ", after {earlier} other writes") } else { Ok(()) }
            }
            Change::SharesBoards(names) if names.is_empty() => f.write_str("shares no board"),
            Change::SharesBoards(names) => {
                write!(f, "shares {}", listed(names.iter().map(|name| format!("board `{name}`"))))
            }
            Change::Message { topic, value, from, was_refused } => {
                let value = Some(value).filter(|value| !value.is_null());
                write!(
                    f,
                    "message `{topic}`{}{}",
                    after(" ", &value),
                    after(" from agent ", from)
                )?;
                f.write_str(if *was_refused { " was refused: the mailbox is full" } else { "" })
            }
            Change::MessageRead(topic) => write!(f, "read a `{topic}` message"),
            Change::MessagesDiscarded(topic) => write!(f, "dropped its stale `{topic}` messages"),
            Change::Paused => f.write_str("paused"),
            Change::Resumed => f.write_str("resumed"),
            Change::Repeated { times, first, has_more } => {
                let rest = if *has_more { " and what followed" } else { "" };
                let times = if *times == 1 {
                    "once more".to_owned()
                } else {
                    format!("{times} more times")
                };
                write!(f, "(\"{first}\"{rest} came {times})")
            }
            Change::CameFromZone { zone, refusal: None } => write!(f, "came from zone `{zone}`"),
            Change::CameFromZone { zone, refusal: Some(reason) } => {
                write!(f, "was sent back by zone `{zone}`: {reason}")
            }
            Change::TurnedAway(reason) => write!(f, "was not let in: {reason}"),
            Change::SentToZone(zone) => write!(f, "was sent to zone `{zone}`"),
            Change::Left { ending, outcome } => left(*ending, *outcome, f),
        }
    }
}

fn is_named(node: &NodeRef) -> bool {
    node.info().names.name.is_some()
}

/// The highest named node that a stop of `leaf` by `asker` takes with it, such as a whole patrol.
fn branch((leaf, asker): (&NodeRef, &NodeRef)) -> Option<NodeRef> {
    let above = iter::successors(leaf.parent(), NodeRef::parent);
    above.take_while(|node| !node.contains(asker)).filter(is_named).last()
}

fn after(lead: &str, text: &Option<impl Display>) -> impl Display {
    fmt::from_fn(move |f| text.iter().try_for_each(|text| write!(f, "{lead}{text}")))
}

fn listed(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn ended(outcome: Outcome) -> &'static str {
    match outcome {
        Ok(()) => "succeeded",
        Err(Halt::Failed) => "failed",
        Err(Halt::Skipped) => "was skipped",
        Err(Halt::Stopped) => "stopped",
        Err(Halt::Error) => "ended with an error",
        Err(Halt::Suspended) => "was dropped silently",
    }
}

fn asked(StopReason { cause, by }: &StopReason, turned: &[(NodeRef, bool)]) -> String {
    let by = by.as_ref().map(|by| format!("`{}`", Named(by)));
    let turn = |(test, answer): &(NodeRef, bool)| format!("`{}` turned {answer}", test.name());
    let tests = (!turned.is_empty()).then(|| listed(turned.iter().map(turn)));
    let why = match (cause, tests) {
        (StopCause::Transition, tests) => {
            return format!("was pre-empted{}{}", after(" by ", &by), after(": ", &tests));
        }
        (_, Some(tests)) => return format!("was pre-empted: {tests}"),
        (StopCause::Guard | StopCause::Reconsidered, None) => {
            return format!("was pre-empted{}", after(" by ", &by));
        }
        (StopCause::Caller, None) => "the game or another agent asked",
        (StopCause::Owner, None) => "its owner is leaving",
        (StopCause::Switch, None) => "the agent is to run another tree",
        (StopCause::Timeout, None) => "a time limit ran out",
        (StopCause::Race, None) => "another branch decided the outcome",
        (StopCause::Error, None) => "another node had an error",
        (StopCause::Parent, None) => "it is no longer needed",
    };
    format!("was asked to stop{}: {why}", after(" by ", &by))
}

fn left(ending: Ending, outcome: Outcome, f: &mut Formatter<'_>) -> fmt::Result {
    f.write_str("left the stage: ")?;
    f.write_str(match ending {
        Ending::Finished => return write!(f, "its tree {}", ended(outcome)),
        Ending::Stopped => "it had a RequestStop, and wound down",
        Ending::GraceExpired => "it had a RequestStop, and its grace period ran out",
        Ending::Forced => "it had a ForceStop",
        Ending::Suspended => "it was suspended, to live on elsewhere",
        Ending::Panicked => "it panicked",
        Ending::Unsaveable => "it could not be saved",
    })
}
