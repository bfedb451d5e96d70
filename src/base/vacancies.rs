//! Which places of a list are free, and the generations of those that were cut off its end.

use super::bitset::BitSet;

#[derive(Debug, Default)]
pub(crate) struct Vacancies {
    free: BitSet,
    /// The length of the list, counting the places that have been taken but not yet appended.
    len: usize,
    /// The places past that which were once in the list, last first.
    shed: Vec<Run>,
}

/// Neighbouring places that have one generation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    pub(crate) generation: u32,
    pub(crate) count: u32,
}

impl Vacancies {
    /// The list has grown to `len`, by places that are not free.
    pub(crate) fn grow(&mut self, len: usize) {
        self.free.grow(len);
        self.len = self.len.max(len);
    }

    pub(crate) fn free(&mut self, place: usize) {
        self.free.insert(place);
    }

    /// Takes the lowest free place, which may be past the end. Gives its generation if it was shed.
    pub(crate) fn take(&mut self) -> (usize, Option<u32>) {
        if let Some(place) = self.free.pop_first() {
            return (place, None);
        }
        self.len += 1;
        let generation = self.shed.last_mut().map(|run| {
            run.count -= 1;
            run.generation
        });
        self.shed.pop_if(|run| run.count == 0);
        (self.len - 1, generation)
    }

    /// The list has lost its last places, which were free and had these generations. What is left
    /// of it is a multiple of 64.
    pub(crate) fn shed(&mut self, generations: impl DoubleEndedIterator<Item = u32>) {
        for generation in generations.rev() {
            self.len -= 1;
            match self.shed.last_mut() {
                Some(run) if run.generation == generation => run.count += 1,
                _ => self.shed.push(Run { generation, count: 1 }),
            }
        }
        self.free.shrink(self.len);
    }

    /// The places that were shed, in order, with the first of each run.
    pub(crate) fn shed_runs(&self) -> impl Iterator<Item = (u32, Run)> {
        self.shed.iter().rev().scan(self.len as u32, |next, &run| {
            Some((std::mem::replace(next, *next + run.count), run))
        })
    }

    /// The greatest length that the list has had.
    pub(crate) fn peak(&self) -> usize {
        self.len + self.shed.iter().map(|run| run.count as usize).sum::<usize>()
    }
}
