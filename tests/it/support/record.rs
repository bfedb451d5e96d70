//! What came of a scenario.

use std::collections::{BTreeMap, BTreeSet};

use arborway::{Ending, Event, EventKind, Outcome, TreeError};

use super::leaves::tell;

#[derive(Debug)]
pub(crate) struct Record {
    /// The frame and the text of each line of the diary.
    pub(crate) lines: Vec<(u64, String)>,
    /// How often each `Work` leaf was polled.
    pub(crate) polls: BTreeMap<&'static str, u32>,
    pub(crate) events: Vec<Event>,
    /// The frame of the exit, and its outcome.
    pub(crate) end: Option<(u64, Outcome)>,
    pub(crate) ending: Option<Ending>,
    pub(crate) error: Option<TreeError>,
}

impl Record {
    /// The diary, as in `"0 start a, 3 done a"`.
    pub(crate) fn story(&self) -> String {
        tell(&self.lines)
    }

    #[track_caller]
    pub(crate) fn tells(&self, story: &str) -> &Self {
        assert_eq!(self.story(), story);
        self
    }

    #[track_caller]
    pub(crate) fn ends(&self, frame: u64, outcome: Outcome) -> &Self {
        assert_eq!(self.end, Some((frame, outcome)), "{}", self.story());
        self
    }

    #[track_caller]
    pub(crate) fn by(&self, ending: Ending) -> &Self {
        assert_eq!(self.ending, Some(ending), "{}", self.story());
        self
    }

    /// The frames on which the diary has this line.
    pub(crate) fn frames_of(&self, line: &str) -> Vec<u64> {
        self.lines.iter().filter(|(_, text)| text == line).map(|&(frame, _)| frame).collect()
    }

    /// The outcomes in the end events of the nodes of this name.
    pub(crate) fn outcomes_of(&self, name: &str) -> Vec<Outcome> {
        let outcome = |event: &Event| match event.kind {
            EventKind::Ended(outcome) if event.node.name() == name => Some(outcome),
            _ => None,
        };
        self.events.iter().filter_map(outcome).collect()
    }

    /// The frame and the node's name of each expiry of a grace period.
    pub(crate) fn expiries(&self) -> Vec<(u64, &str)> {
        let expiries = self.events.iter().filter(|event| event.kind == EventKind::GraceExpired);
        expiries.map(|event| (event.frame, event.node.name())).collect()
    }

    /// The events, less what differs from one driver or tree to the next.
    pub(crate) fn trace(&self) -> Vec<String> {
        let line = |event: &Event| match &event.kind {
            EventKind::StopRequested(reason) => {
                format!("{} {} asked: {:?}", event.frame, event.node.name(), reason.cause)
            }
            kind => format!("{} {} {kind:?}", event.frame, event.node.name()),
        };
        self.events.iter().map(line).collect()
    }
}

/// Checks that every start has exactly one end, and that a node lives within its parent's life.
pub(super) fn check_pairing(events: &[Event]) -> Result<(), String> {
    let mut running = BTreeSet::new();
    for event in events {
        let path = event.node.path();
        let in_parent = event.node.parent().is_none_or(|parent| running.contains(&parent.path()));
        let is_in_place = match event.kind {
            EventKind::Started => running.insert(path),
            EventKind::Ended(_) => running.remove(&path),
            // With no grace, a tree can expire before it has begun.
            EventKind::GraceExpired => true,
            _ => running.contains(&path),
        };
        if !(in_parent && is_in_place) {
            return Err(format!("{event:?} is out of place"));
        }
    }
    running.first().map_or(Ok(()), |path| Err(format!("{path} never ended")))
}
