//! One timer for each of many slots.

use super::bitset::ones;
use super::time::Time;

/// Times in a block, which is one cache line.
const FAN: usize = 8;

#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct Block([Time; FAN]);

impl Block {
    const IDLE: Self = Self([Time::NEVER; FAN]);

    fn earliest(&self) -> Time {
        self.0.into_iter().fold(Time::NEVER, Time::min)
    }
}

/// A tournament of minimums over each slot's time.
///
/// Unlike a wheel or a heap it has exactly one entry a slot, so cancelled timers cannot pile up.
/// Level 0 holds the slots' times, and each entry above is a lower bound of one block below.
#[derive(Debug)]
pub(crate) struct Timers {
    levels: Vec<Vec<Block>>,
}

impl Default for Timers {
    fn default() -> Self {
        Self { levels: vec![vec![Block::IDLE]] }
    }
}

impl Timers {
    /// Makes room for slots below `len`.
    pub(crate) fn grow(&mut self, len: usize) {
        let (mut level, mut blocks) = (0, len.div_ceil(FAN));
        while blocks > self.levels[level].len() {
            if level + 1 == self.levels.len() {
                let mut top = Block::IDLE;
                top.0[0] = self.earliest();
                self.levels.push(vec![top]);
            }
            self.levels[level].resize(blocks, Block::IDLE);
            (level, blocks) = (level + 1, blocks.div_ceil(FAN));
        }
    }

    /// Replaces the slot's timer. Bounds that this leaves too low are mended when they expire.
    #[inline]
    pub(crate) fn set(&mut self, slot: usize, at: Time) {
        self.levels[0][slot / FAN].0[slot % FAN] = at;
        let mut entry = slot / FAN;
        for level in &mut self.levels[1..] {
            let bound = &mut level[entry / FAN].0[entry % FAN];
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
            let block = &mut level[entry / FAN];
            block.0[entry % FAN] = at;
            (entry, at) = (entry / FAN, block.earliest());
        }
    }

    /// No timer is due before this.
    pub(crate) fn earliest(&self) -> Time {
        self.levels[self.levels.len() - 1][0].earliest()
    }

    /// Clears the timers that are due at `now`, reporting their slots in order.
    pub(crate) fn expire(&mut self, now: Time, mut report: impl FnMut(usize)) {
        expire_block(&mut self.levels, 0, now, &mut report);
    }
}

/// Expires what is under one block of the last of `levels`, and returns the block's new bound.
fn expire_block(
    levels: &mut [Vec<Block>],
    index: usize,
    now: Time,
    report: &mut impl FnMut(usize),
) -> Time {
    let Some((level, below)) = levels.split_last_mut() else {
        return Time::NEVER;
    };
    let block = &mut level[index];
    // A mask first, since a branch on each time would be mispredicted.
    let due = (0..FAN).fold(0, |due, at| due | u64::from(block.0[at] <= now) << at);
    for at in ones(due) {
        block.0[at % FAN] = if below.is_empty() {
            report(index * FAN + at);
            Time::NEVER
        } else {
            expire_block(below, index * FAN + at, now, report)
        };
    }
    block.earliest()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::draw;

    #[test]
    fn agrees_with_a_scan_while_it_grows() {
        let (mut timers, mut model) = (Timers::default(), Vec::new());
        for now in 0..3_000 {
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
