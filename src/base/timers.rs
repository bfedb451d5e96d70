//! One timer for each of many slots.

use super::bitset::ones;
use super::prefetch::prefetch;
use super::time::Time;

/// Times in a block, which is one cache line.
const FAN: usize = 8;

#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct Block([Time; FAN]);

impl Block {
    const IDLE: Self = Self([Time::NEVER; FAN]);

    #[inline]
    fn earliest(&self) -> Time {
        // In pairs, since a running minimum is compiled to branches that would be mispredicted.
        let [a, b, c, d, e, f, g, h] = self.0.map(|time| time.0);
        Time(a.min(b).min(c.min(d)).min(e.min(f).min(g.min(h))))
    }

    /// The entries that are due, if this is block `index` of its level.
    #[inline]
    fn due(&self, index: u32, now: Time) -> impl Iterator<Item = usize> + use<> {
        // A mask first, since a branch on each time would be mispredicted.
        let due = self.0.iter().rev().fold(0, |due, &time| due * 2 + u64::from(time <= now));
        ones(due).map(move |at| index as usize * FAN + at)
    }
}

#[derive(Debug)]
struct Level {
    blocks: Vec<Block>,
    /// The blocks that an expiry is at. It has room for all, so that none allocates.
    visited: Vec<u32>,
}

impl Level {
    fn new(only: Block) -> Self {
        Self { blocks: vec![only], visited: Vec::with_capacity(1) }
    }

    #[inline]
    fn entry(&mut self, entry: usize) -> &mut Time {
        &mut self.blocks[entry / FAN].0[entry % FAN]
    }
}

/// A tournament of minimums over each slot's time.
///
/// Unlike a wheel or a heap it has exactly one entry a slot, so cancelled timers cannot pile up.
/// Level 0 holds the slots' times, and each entry above is a lower bound of one block below.
#[derive(Debug)]
pub(crate) struct Timers {
    levels: Vec<Level>,
}

impl Default for Timers {
    fn default() -> Self {
        Self { levels: vec![Level::new(Block::IDLE)] }
    }
}

impl Timers {
    /// Makes room for slots below `len`.
    pub(crate) fn grow(&mut self, len: usize) {
        let (mut level, mut blocks) = (0, len.div_ceil(FAN));
        while blocks > self.levels[level].blocks.len() {
            if level + 1 == self.levels.len() {
                let mut top = Block::IDLE;
                top.0[0] = self.earliest();
                self.levels.push(Level::new(top));
            }
            self.levels[level].blocks.resize(blocks, Block::IDLE);
            self.levels[level].visited.reserve(blocks);
            (level, blocks) = (level + 1, blocks.div_ceil(FAN));
        }
    }

    /// Forgets the slots from `len` on, and gives back their room.
    pub(crate) fn shrink(&mut self, len: usize) {
        let mut entries = len;
        for level in &mut self.levels {
            let blocks = entries.div_ceil(FAN).max(1);
            level.blocks.truncate(blocks);
            level.blocks.shrink_to_fit();
            level.visited.shrink_to(blocks);
            (entries..blocks * FAN).for_each(|entry| *level.entry(entry) = Time::NEVER);
            entries = blocks;
        }
    }

    /// Replaces the slot's timer. Bounds that this leaves too low are mended when they expire.
    #[inline]
    pub(crate) fn set(&mut self, slot: usize, at: Time) {
        if std::mem::replace(self.levels[0].entry(slot), at) <= at {
            return;
        }
        let mut entry = slot / FAN;
        for level in &mut self.levels[1..] {
            let bound = level.entry(entry);
            if *bound <= at {
                break;
            }
            *bound = at;
            entry /= FAN;
        }
    }

    /// Like [`set`](Self::set), but keeps [`earliest`](Self::earliest) exact.
    pub(crate) fn set_exactly(&mut self, mut entry: usize, mut at: Time) {
        for level in &mut self.levels {
            let block = &mut level.blocks[entry / FAN];
            block.0[entry % FAN] = at;
            (entry, at) = (entry / FAN, block.earliest());
        }
    }

    pub(crate) fn get(&self, slot: usize) -> Time {
        self.levels[0].blocks[slot / FAN].0[slot % FAN]
    }

    /// No timer is due before this.
    pub(crate) fn earliest(&self) -> Time {
        self.levels[self.levels.len() - 1].blocks[0].earliest()
    }

    /// Clears the timers that are due at `now`, reporting their slots in order.
    ///
    /// It goes level by level, so that the blocks of one are all fetched at once.
    pub(crate) fn expire(&mut self, now: Time, mut report: impl FnMut(usize)) {
        if self.earliest() > now {
            return;
        }
        let top = self.levels.len() - 1;
        self.levels[top].visited.push(0);
        for height in (1..=top).rev() {
            let [below, level] = self.levels.get_disjoint_mut([height - 1, height]).expect(APART);
            for &index in &level.visited {
                for entry in level.blocks[index as usize].due(index, now) {
                    prefetch(below.blocks.as_ptr().wrapping_add(entry), 1);
                    below.visited.push(entry as u32);
                }
            }
        }
        let Level { blocks, visited } = &mut self.levels[0];
        for &index in &*visited {
            let block = &mut blocks[index as usize];
            for slot in block.due(index, now) {
                block.0[slot % FAN] = Time::NEVER;
                report(slot);
            }
        }
        for height in 1..=top {
            let [below, level] = self.levels.get_disjoint_mut([height - 1, height]).expect(APART);
            for entry in below.visited.drain(..).map(|entry| entry as usize) {
                *level.entry(entry) = below.blocks[entry].earliest();
            }
        }
        self.levels[top].visited.clear();
    }
}

const APART: &str = "they are two of the levels";

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::draw;

    #[test]
    fn agrees_with_a_scan_while_it_grows_and_shrinks() {
        let (mut timers, mut model) = (Timers::default(), Vec::new());
        for now in 0..3_000 {
            if now % 1_000 == 999 {
                model.truncate(draw(now, 6) as usize % model.len());
                timers.shrink(model.len());
            }
            model.push(Time::NEVER);
            timers.grow(model.len());
            for change in 0..3 {
                let slot = draw(now, change) as usize % model.len();
                model[slot] = Time(now + draw(now, change + 3) % 700);
                timers.set(slot, model[slot]);
            }
            let mut expired = Vec::new();
            timers.expire(Time(now), |slot| expired.push(slot));
            let due: Vec<_> = (0..model.len()).filter(|&slot| model[slot] <= Time(now)).collect();
            assert_eq!(expired, due);
            due.into_iter().for_each(|slot| model[slot] = Time::NEVER);
        }
    }
}
