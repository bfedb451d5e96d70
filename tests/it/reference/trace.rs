//! What the interpreter and the crate are compared by. It all comes from leaves and exits, since an
//! observer would turn the crate's fast paths off.

use std::collections::BTreeSet;
use std::time::Duration;

use arborway::{AgentId, Ending, Outcome};

use crate::generate::spec::Tag;
use crate::generate::{Deed, Line};

/// Stands for a step's `dt` where the rules allow more than one.
pub(super) const ANY_DT: Duration = Duration::MAX;

/// A tick, and the flushes before it.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Frame {
    pub(super) lines: Vec<Line>,
    /// Who left in a flush, and who in the tick.
    pub(super) flushed: Vec<Departure>,
    pub(super) exits: Vec<Departure>,
    /// How many nodes each agent of a stage is in afterwards.
    pub(super) running: Vec<(AgentId, usize)>,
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
    flushed: Vec<Departure>,
    exits: Vec<Departure>,
    running: Vec<(AgentId, usize)>,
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
        let [flushed, exits] = [frame.flushed.clone(), frame.exits.clone()].map(|mut exits| {
            exits.sort_by_key(|exit| exit.agent);
            exits
        });
        Settled { deeds, flushed, exits, running: frame.running.clone(), futures: futures.clone() }
    })
}

/// Takes from `found` each `dt` that `expected` leaves open.
fn fill_in(expected: &mut Settled, found: &Settled) {
    for (expected, found) in expected.deeds.iter_mut().zip(&found.deeds) {
        if let Deed::Step { dt: open, .. } | Deed::Cancel { dt: open, .. } = &mut expected.deed
            && *open == ANY_DT
            && let Deed::Step { dt, .. } | Deed::Cancel { dt, .. } = found.deed
        {
            *open = dt;
        }
    }
}

/// Finds the first frame that differs. The futures of the nodes that `counts` are compared too.
pub(super) fn compare(
    expected: &[Frame],
    found: &[Frame],
    counts: impl Fn(Tag) -> bool + Copy,
) -> Result<(), String> {
    let frames = settle(expected, counts).zip(settle(found, counts));
    for (frame, (mut expected, found)) in frames.enumerate() {
        fill_in(&mut expected, &found);
        if expected != found {
            return Err(format!("frame {frame} should be\n{expected}and is\n{found}"));
        }
    }
    Ok(())
}

impl std::fmt::Display for Settled {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        for Line { agent, now, tag, deed, .. } in &self.deeds {
            writeln!(f, "  {agent} at {now:?}: #{tag} {deed:?}")?;
        }
        self.flushed.iter().try_for_each(|exit| writeln!(f, "  in a flush, {exit:?}"))?;
        self.running.iter().try_for_each(|(agent, n)| writeln!(f, "  {agent} is in {n} nodes"))?;
        self.exits.iter().try_for_each(|exit| writeln!(f, "  {exit:?}"))?;
        self.futures.iter().try_for_each(|(agent, tag)| writeln!(f, "  {agent} keeps #{tag}"))
    }
}
