//! A recorder's stories agree with the stage, and with an observer.

use std::collections::{BTreeMap, BTreeSet};

use arborway::history::{Change, Recorder};
use arborway::prelude::*;
use arborway::{Event, EventKind, NodeRef};

/// Each agent's story ends in the nodes that it is in.
pub(super) fn check_running<A: Send, W>(stage: &Stage<A, W>) -> Result<(), String> {
    let Some(recorder) = stage.recorder() else { return Ok(()) };
    for (id, _) in stage.agents() {
        let (story, mut told) = (recorder.story(id).unwrap(), BTreeSet::new());
        for entry in &story.entries {
            let path = || entry.node.as_ref().unwrap().path();
            match entry.change {
                Change::Started | Change::Running => _ = told.insert(path()),
                Change::Ended { .. } => _ = told.remove(&path()),
                Change::Restored | Change::Switched | Change::Reloaded => told.clear(),
                _ => {}
            }
        }
        let running: BTreeSet<_> = stage.running(id).iter().map(NodeRef::path).collect();
        if told != running {
            return Err(format!("it is in {running:?}, and its story says {told:?}\n{story}"));
        }
    }
    Ok(())
}

type Frames = BTreeMap<u64, Vec<(String, Option<Outcome>)>>;

/// The starts and ends of each frame are an observer's, unless the frame is in a folded lap.
pub(super) fn check_events(recorder: &Recorder, events: &[Event]) -> Result<(), String> {
    let agents: BTreeSet<_> = events.iter().map(|event| event.agent).collect();
    for id in agents {
        let (mut seen, mut told) = (Frames::new(), Frames::new());
        for event in events.iter().filter(|event| event.agent == id) {
            let outcome = match event.kind {
                EventKind::Started => None,
                EventKind::Ended(outcome) => Some(outcome),
                _ => continue,
            };
            // What comes before the first frame counts with it.
            let frame = if event.frame == u64::MAX { 0 } else { event.frame };
            seen.entry(frame).or_default().push((event.node.path(), outcome));
        }
        let (story, mut last, mut unsure) = (recorder.story(id).unwrap(), 0, BTreeSet::new());
        for entry in &story.entries {
            let outcome = match entry.change {
                Change::Started => None,
                Change::Ended { outcome, .. } => Some(outcome),
                Change::Repeated { .. } => {
                    unsure.extend(last..=entry.frame);
                    continue;
                }
                // A tree that begins at a given node is found there, where an observer sees it start.
                Change::Running => {
                    unsure.extend([entry.frame, entry.frame + 1]);
                    continue;
                }
                _ => continue,
            };
            last = entry.frame;
            told.entry(last).or_default().push((entry.node.as_ref().unwrap().path(), outcome));
        }
        [&mut seen, &mut told]
            .into_iter()
            .for_each(|it| it.retain(|frame, _| !unsure.contains(frame)));
        if seen != told {
            return Err(format!("agent {id} was seen to do {seen:?}, and its story says {told:?}"));
        }
    }
    Ok(())
}
