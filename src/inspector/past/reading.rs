//! A story that has been decoded, and ways to find one's place in it.

use std::sync::Arc;

use super::moment::Moment;
use crate::history::{Change, Story};

/// How many of the last stops are marked on the slider.
const MAX_STOPS: usize = 60;
const KEPT_MOMENTS: usize = 4;

/// Names an entry while older ones are dropped: the recorder's tick, and how many entries come
/// between that tick's first and this one.
pub(super) type Mark = (u64, usize);

pub(super) struct Reading {
    pub(super) story: Story,
    /// Of each entry.
    ticks: Vec<u64>,
    /// The indexes of the notable entries.
    notable: Vec<usize>,
    pub(super) stops: Vec<usize>,
    /// The last that were asked for, each with its entry's index.
    moments: Vec<(usize, Arc<Moment>)>,
}

impl Reading {
    pub(super) fn new(story: Story) -> Self {
        let indexes = 0..story.entries.len();
        let notable = indexes.clone().filter(|&index| story.entries[index].is_notable).collect();
        let is_stop =
            |&it: &usize| matches!(story.entries[it].change, Change::StopRequested { .. });
        let stops = indexes.rev().filter(is_stop).take(MAX_STOPS).collect();
        Self { ticks: story.keys.ticks().collect(), notable, stops, moments: Vec::new(), story }
    }

    pub(super) fn mark_of(&self, index: usize) -> Mark {
        // A count of laps moves on with each lap, so it goes by the entry before it.
        let is_count = matches!(self.story.entries[index].change, Change::Repeated { .. });
        let tick = self.ticks[index.saturating_sub(is_count.into())];
        (tick, index - self.ticks.partition_point(|&it| it < tick))
    }

    /// The entry of this mark, or the nearest if it is gone.
    pub(super) fn index_of(&self, (tick, after): Mark) -> usize {
        let first = self.ticks.partition_point(|&it| it < tick);
        let after = if self.ticks.get(first) == Some(&tick) { after } else { 0 };
        first.saturating_add(after).min(self.ticks.len().saturating_sub(1))
    }

    /// The lines of the timeline: all entries, or the notable ones.
    pub(super) fn lines(&self, has_all: bool) -> Lines<'_> {
        if has_all { Lines::All(self.ticks.len()) } else { Lines::Only(&self.notable) }
    }

    pub(super) fn moment_after(&mut self, index: usize) -> Arc<Moment> {
        let known = self.moments.iter().position(|&(at, _)| at == index);
        let moment = match known {
            Some(place) => self.moments.remove(place).1,
            None => Arc::new(Moment::after(&self.story.entries[..=index])),
        };
        self.moments.truncate(KEPT_MOMENTS - 1);
        self.moments.insert(0, (index, Arc::clone(&moment)));
        moment
    }
}

#[derive(Clone, Copy)]
pub(super) enum Lines<'a> {
    All(usize),
    Only(&'a [usize]),
}

impl Lines<'_> {
    pub(super) fn count(self) -> usize {
        match self {
            Self::All(count) => count,
            Self::Only(indexes) => indexes.len(),
        }
    }

    /// The index of the entry on this line.
    pub(super) fn entry_at(self, place: usize) -> Option<usize> {
        match self {
            Self::All(count) => (place < count).then_some(place),
            Self::Only(indexes) => indexes.get(place).copied(),
        }
    }

    /// The line of this entry, or the last before it.
    pub(super) fn place_of(self, index: usize) -> usize {
        match self {
            Self::All(_) => index,
            Self::Only(indexes) => indexes.partition_point(|&it| it <= index).saturating_sub(1),
        }
    }
}
