//! Which entries a person wants to read.

use std::collections::HashMap;

use super::entry::{Change, Entry};
use crate::model::outcome::is_ordinary;
use crate::{Halt, NodeRef};

/// More writes of a key than this, with nothing else of note among them, are shown by the last.
const FEW_WRITES: usize = 3;
/// A lap is described by at most so many of its last entries.
const LONGEST_LAP: usize = 4096;

/// `laps` has, for each count of laps, the index at which its lap began.
pub(super) fn mark(entries: &mut [Entry], mut laps: impl Iterator<Item = usize>) {
    let mut answers = HashMap::new();
    for index in 0..entries.len() {
        let is_notable = is_notable(entries, index, &mut answers);
        entries[index].is_notable = is_notable;
        if let Change::Repeated { .. } = entries[index].change {
            describe_lap(
                &mut entries[laps
                    .next()
                    .unwrap_or(index)
                    .clamp(index.saturating_sub(LONGEST_LAP), index)
                    ..=index],
            );
        }
    }
    let is_write =
        |entry: &Entry| !entry.is_notable || matches!(entry.change, Change::KeyChanged { .. });
    entries.split_mut(|entry| !is_write(entry)).for_each(thin_writes);
}

/// Has the count that `lap` ends with say what it counts.
fn describe_lap(lap: &mut [Entry]) {
    let Some((count, lap)) = lap.split_last_mut() else { return };
    let is_own = |it: &&Entry| {
        !matches!(
            it.change,
            Change::KeyChanged { .. } | Change::Gap { .. } | Change::Repeated { .. }
        )
    };
    let mut shown = lap.iter().filter(is_own).filter(|entry| entry.is_notable);
    let notable = shown.next();
    if let Change::Repeated { first, has_more, .. } = &mut count.change {
        *first =
            notable.or_else(|| lap.iter().find(is_own)).map(Entry::to_string).unwrap_or_default();
        *has_more = notable.is_none() || shown.next().is_some();
    }
    count.is_notable = notable.is_some();
}

fn is_notable(
    entries: &[Entry],
    index: usize,
    answers: &mut HashMap<(usize, usize), (bool, Option<String>)>,
) -> bool {
    let entry = &entries[index];
    // A message that is read as soon as it comes has one line.
    if let (Change::MessageRead(read), Some(before)) = (&entry.change, entries[..index].last()) {
        return !matches!(&before.change, Change::Message { topic, .. } if topic == read);
    }
    let Some(node) = &entry.node else { return true };
    let is_acting = node.is_leaf() || node.is_state();
    let beside = |other: usize| {
        entries.get(other).filter(|it| it.node == entry.node && it.frame == entry.frame)
    };
    // As a cooldown does that is not over.
    let is_waiting = || {
        let next = entries.get(index + 1).filter(|next| next.frame == entry.frame);
        !next.and_then(|next| next.node.as_ref()).is_some_and(|next| node.contains(next))
    };
    match &entry.change {
        Change::Running => is_acting || is_waiting(),
        // One that ends at once has one line.
        Change::Started if is_acting => !beside(index + 1).is_some_and(is_own_end),
        Change::Started => is_waiting(),
        // A decorator that ends with nothing begun, as `chance` may, has made a decision.
        Change::Ended { .. } => {
            let has_decided =
                beside(index.wrapping_sub(1)).is_some_and(|it| it.change == Change::Started);
            (is_acting || has_decided) && is_shown_end(entry)
        }
        Change::Answered { answer, reason } => {
            let new = (*answer, reason.clone());
            answers.insert(key(node), new.clone()) != Some(new)
        }
        _ => true,
    }
}

/// An error has an entry of its own, and so has whatever drops a node silently.
fn is_shown_end(entry: &Entry) -> bool {
    matches!(entry.change, Change::Ended { outcome, .. } if !matches!(outcome, Err(Halt::Error | Halt::Suspended)))
}

fn is_own_end(entry: &Entry) -> bool {
    matches!(entry.change, Change::Ended { outcome, .. } if is_ordinary(outcome))
}

fn key(node: &NodeRef) -> (usize, usize) {
    (std::sync::Arc::as_ptr(&node.outline).addr(), node.index())
}

fn thin_writes(entries: &mut [Entry]) {
    let mut by_key = HashMap::<_, Vec<usize>>::new();
    for (index, entry) in entries.iter().enumerate() {
        if let Change::KeyChanged { board, key, .. } = &entry.change {
            by_key.entry((board, key)).or_default().push(index);
        }
    }
    for mut writes in by_key.into_values().filter(|it| it.len() > FEW_WRITES).collect::<Vec<_>>() {
        if let Some(Change::KeyChanged { earlier, .. }) =
            writes.pop().map(|last| &mut entries[last].change)
        {
            *earlier = writes.len() as u32;
        }
        writes.into_iter().for_each(|index| entries[index].is_notable = false);
    }
}
