//! Choosing who gives up its oldest records, so that all end up with about the same share.

/// The size of each subject, by its slot.
#[derive(Default)]
pub(super) struct Shares {
    sizes: Vec<u32>,
    sum: u64,
    squares: u64,
    /// Where the last search ended.
    cursor: usize,
}

impl Shares {
    pub(super) fn total(&self) -> usize {
        self.sum as usize
    }

    #[inline]
    pub(super) fn set(&mut self, slot: usize, size: usize) {
        if self.sizes.len() <= slot {
            self.sizes.resize(slot + 1, 0);
        }
        let (old, new) =
            (u64::from(std::mem::replace(&mut self.sizes[slot], size as u32)), size as u64);
        self.sum = self.sum - old + new;
        self.squares = self.squares - old * old + new * new;
    }

    /// One of the largest, which is `grown` if that will do.
    pub(super) fn pick(&mut self, grown: usize) -> Option<usize> {
        // The size of the subject that the average byte is in. Unlike the mean it is not pulled down
        // by many small ones, and it is never above the largest.
        let typical = self.squares.checked_div(self.sum)?;
        let is_large = |&slot: &usize| u64::from(self.sizes[slot]) >= typical - typical / 4;
        if Some(grown).filter(|&slot| slot < self.sizes.len()).as_ref().is_some_and(is_large) {
            return Some(grown);
        }
        self.cursor = (self.cursor..self.sizes.len()).chain(0..self.cursor).find(is_large)?;
        Some(self.cursor)
    }
}
