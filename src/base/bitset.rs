//! A set of small integers that hands them back in order.

/// A bitset with a summary, so that finding members costs little when there are few.
#[derive(Debug, Default)]
pub(crate) struct BitSet {
    words: Vec<u64>,
    /// Bit `i` is set if `words[i]` is not zero.
    summary: Vec<u64>,
    /// No word before this one has a member.
    first_word: usize,
}

impl BitSet {
    /// Makes room for members below `len`.
    pub(crate) fn grow(&mut self, len: usize) {
        if len > self.words.len() * 64 {
            self.words.resize(len.div_ceil(64), 0);
            self.summary.resize(self.words.len().div_ceil(64), 0);
        }
    }

    /// Forgets the members from `len` on, which is a multiple of 64, and gives back their room.
    pub(crate) fn shrink(&mut self, len: usize) {
        self.words.truncate(len / 64);
        self.words.shrink_to_fit();
        let summarise = |words: &[u64]| {
            words.iter().rev().fold(0, |summary, &word| summary << 1 | u64::from(word != 0))
        };
        self.summary = self.words.chunks(64).map(summarise).collect();
        self.first_word = 0;
    }

    #[inline]
    pub(crate) fn insert(&mut self, member: usize) {
        self.insert_batch(Batch { start: member / 64 * 64, bits: 1 << (member % 64) });
    }

    #[inline]
    pub(crate) fn insert_batch(&mut self, Batch { start, bits }: Batch) {
        if bits != 0 {
            let word = start / 64;
            self.words[word] |= bits;
            self.summary[word / 64] |= 1 << (word % 64);
            self.first_word = self.first_word.min(word);
        }
    }

    /// `member` belongs in this batch's word.
    #[inline]
    pub(crate) fn remove(&mut self, member: usize) {
        let at = member / 64;
        self.words[at] &= !(1 << (member % 64));
        if self.words[at] == 0 {
            self.summary[at / 64] &= !(1 << (at % 64));
        }
    }

    pub(crate) fn contains(&self, member: usize) -> bool {
        self.words[member / 64] >> (member % 64) & 1 == 1
    }

    /// The lowest member. It leaves `first_word` at that member's word.
    #[inline]
    pub(crate) fn first(&mut self) -> Option<usize> {
        if *self.words.get(self.first_word)? == 0 {
            self.seek()?;
        }
        Some(self.first_word * 64 + self.words[self.first_word].trailing_zeros() as usize)
    }

    /// Removes and returns the lowest member.
    #[inline]
    pub(crate) fn pop_first(&mut self) -> Option<usize> {
        self.first().inspect(|&first| self.remove(first))
    }

    /// Removes and returns the lowest member, with all that share its word.
    #[inline(always)]
    pub(crate) fn take_first_batch(&mut self) -> Option<Batch> {
        self.first()?;
        let word = self.first_word;
        self.summary[word / 64] &= !(1 << (word % 64));
        Some(Batch { start: word * 64, bits: std::mem::take(&mut self.words[word]) })
    }

    /// The members in order, in batches.
    #[inline(always)]
    pub(crate) fn batches(&self) -> impl Iterator<Item = Batch> {
        let mut at = self.first_word / 64;
        let mut words = self.summary.get(at).copied().unwrap_or(0);
        std::iter::from_fn(
            #[inline(always)]
            move || {
                while words == 0 {
                    at += 1;
                    words = *self.summary.get(at)?;
                }
                let word = at * 64 + words.trailing_zeros() as usize;
                words &= words - 1;
                Some(Batch { start: word * 64, bits: self.words[word] })
            },
        )
    }

    #[inline]
    fn seek(&mut self) -> Option<()> {
        let from = self.first_word / 64;
        let Some(offset) = self.summary[from..].iter().position(|&bits| bits != 0) else {
            self.first_word = self.words.len();
            return None;
        };
        let at = from + offset;
        self.first_word = at * 64 + self.summary[at].trailing_zeros() as usize;
        Some(())
    }
}

/// The members of one word of a [`BitSet`], to be worked on in a register.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Batch {
    /// The lowest member that the word can hold.
    start: usize,
    bits: u64,
}

impl Batch {
    #[inline]
    pub(crate) fn len(self) -> u32 {
        self.bits.count_ones()
    }

    #[inline]
    pub(crate) fn is_full(self) -> bool {
        self.bits == u64::MAX
    }

    #[inline]
    pub(crate) fn start(self) -> usize {
        self.start
    }

    /// `member` belongs in this batch's word.
    #[inline]
    pub(crate) fn remove(&mut self, member: usize) {
        self.bits &= !(1 << (member % 64));
    }

    /// The members that are not in `other`, of the same word.
    #[inline]
    pub(crate) fn without(self, other: Self) -> Self {
        Self { bits: self.bits & !other.bits, ..self }
    }

    #[inline]
    pub(crate) fn pop_first(&mut self) -> Option<usize> {
        let position = ones(self.bits).next()?;
        self.bits &= self.bits - 1;
        Some(self.start + position)
    }
}

/// The positions of the set bits of `word`, lowest first.
#[inline]
pub(crate) fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(position)
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::base::random::draw;

    #[test]
    fn agrees_with_an_ordered_set() {
        let (mut bits, mut model) = (BitSet::default(), BTreeSet::new());
        for step in 0..20_000 {
            let len = step as usize + 1;
            if step % 5_000 == 0 {
                let kept = len / 128 * 64;
                bits.shrink(kept);
                model.retain(|&member| member < kept);
            }
            bits.grow(len);
            let member = draw(1, step) as usize % len;
            match draw(2, step) % 5 {
                0 | 1 => {
                    bits.insert(member);
                    model.insert(member);
                }
                2 => {
                    bits.remove(member);
                    model.remove(&member);
                }
                _ => assert_eq!(bits.pop_first(), model.pop_first()),
            }
            assert_eq!(bits.contains(member), model.contains(&member));
        }
        let members = |batch: Batch| ones(batch.bits).map(move |place| batch.start + place);
        assert_eq!(Vec::from_iter(bits.batches().flat_map(members)), Vec::from_iter(model));
    }
}
