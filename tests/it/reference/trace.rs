//! What the interpreter and the crate are compared by. It all comes from leaves and exits, since an
//! observer would turn the crate's fast paths off.

use std::collections::BTreeSet;

use arborway::{AgentId, Ending, Outcome};

use crate::generate::spec::Tag;
use crate::generate::{Deed, Line};

#[derive(Debug, Default, PartialEq)]
pub(super) struct Frame {
    pub(super) lines: Vec<Line>,
    pub(super) exits: Vec<Departure>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Departure {
    pub(super) agent: AgentId,
    pub(super) outcome: Outcome,
    pub(super) ending: Ending,
    pub(super) deeds: u32,
    /// The node that a panic is blamed on.
    pub(super) culprit: Option<Tag>,
}

/// As much of a frame as the rules settle.
#[derive(Debug, PartialEq)]
struct Settled {
    deeds: Vec<Line>,
    exits: Vec<Departure>,
    /// The futures that are left. In what order the others were dropped is open.
    futures: BTreeSet<(AgentId, Tag)>,
}

fn settle(trace: &[Frame], counts: impl Fn(Tag) -> bool) -> impl Iterator<Item = Settled> {
    let mut futures = BTreeSet::new();
    trace.iter().map(move |frame| {
        let mut deeds = Vec::new();
        for line in &frame.lines {
            match line.deed {
                Deed::Opened | Deed::Dropped if !counts(line.tag) => {}
                Deed::Opened => _ = futures.insert((line.agent, line.tag)),
                Deed::Dropped => _ = futures.remove(&(line.agent, line.tag)),
                _ => deeds.push(Line { aside: None, ..line.clone() }),
            }
        }
        let mut exits = frame.exits.clone();
        exits.sort_by_key(|exit| exit.agent);
        Settled { deeds, exits, futures: futures.clone() }
    })
}

/// Finds the first frame that differs. The futures of the nodes that `counts` are compared too.
pub(super) fn compare(
    expected: &[Frame],
    found: &[Frame],
    counts: impl Fn(Tag) -> bool + Copy,
) -> Result<(), String> {
    let mut frames = settle(expected, counts).zip(settle(found, counts)).enumerate();
    match frames.find(|(_, (expected, found))| expected != found) {
        Some((frame, (expected, found))) => {
            Err(format!("frame {frame} should be\n{expected}and is\n{found}"))
        }
        None => Ok(()),
    }
}

impl std::fmt::Display for Settled {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        for Line { agent, now, tag, deed, .. } in &self.deeds {
            writeln!(f, "  {agent} at {now:?}: #{tag} {deed:?}")?;
        }
        self.exits.iter().try_for_each(|exit| writeln!(f, "  {exit:?}"))?;
        self.futures.iter().try_for_each(|(agent, tag)| writeln!(f, "  {agent} keeps #{tag}"))
    }
}
