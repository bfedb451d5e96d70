//! Choosing the frames to try a single move after. Each costs a whole play.

use super::state::State;

/// The frames that all plays with a single move may come to.
const BUDGET: usize = 250_000;

/// So many are tried however long a play is.
const MIN_PLAYS: usize = 8;

/// All of `possible` if the budget allows, and otherwise a sorted sample.
pub(super) fn single_moves(possible: &[u64], unmoved: &[State]) -> Vec<u64> {
    let plays = (BUDGET / unmoved.len().max(1)).max(MIN_PLAYS);
    if possible.len() <= plays {
        return possible.to_vec();
    }
    // An even spread alone would pass over short leaves between long ones.
    let has_events = |&frame: &u64| unmoved[frame as usize].has_events();
    let eventful: Vec<_> = possible.iter().copied().filter(has_events).collect();
    let mut chosen: Vec<_> = spread(&eventful, plays / 2).collect();
    chosen.extend(spread(possible, plays - chosen.len()));
    chosen.sort_unstable();
    chosen.dedup();
    chosen
}

/// Up to `count` of `frames`, evenly apart.
fn spread(frames: &[u64], count: usize) -> impl Iterator<Item = u64> {
    let count = count.min(frames.len());
    (0..count).map(move |index| frames[index * frames.len() / count])
}
