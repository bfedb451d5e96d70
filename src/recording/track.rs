//! The records of one agent's steps or of one key, oldest first, in pages that can be dropped.

use std::collections::VecDeque;
use std::{iter, mem};

use serde::{Deserialize, Serialize};

use super::clock::Stamp;
use super::step::append;
use crate::FormatError;
use crate::base::envelope::take_record;

/// What an allocator takes beyond the size of a block, at most.
pub(super) const BLOCK_COST: usize = 24;

/// In a page, each follows the time since the one before.
#[derive(Serialize, Deserialize)]
pub(super) enum Record<'a> {
    New(&'a [u8]),
    /// The same bytes as those whose length is at this offset of the page.
    Again(u16),
    /// The last so many turns came again, so many times.
    Laps {
        turns: u8,
        count: u64,
    },
}

/// A record, with what it refers to looked up.
#[derive(Clone, Copy)]
pub(super) enum Content<'a> {
    Bytes(&'a [u8]),
    Laps { turns: u8, count: u64 },
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Track {
    /// The time of the last record that was dropped, if any was.
    pub(super) cut_at: Option<Stamp>,
    /// What the dropped records left standing, as the bytes of one record.
    pub(super) base: Page,
    full: VecDeque<Page>,
    open: Page,
    /// Of the newest record.
    #[serde(skip)]
    pub(super) last: Stamp,
    #[serde(skip)]
    full_bytes: usize,
}

#[derive(Clone, Default, Deserialize)]
pub(super) struct Page(pub(super) Vec<u8>);

impl Serialize for Page {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl Track {
    pub(super) fn with_room() -> Self {
        Self { open: Page(Vec::with_capacity(56)), ..Self::default() }
    }

    /// The memory that it holds.
    #[inline]
    pub(super) fn size(&self) -> usize {
        let block = |bytes: usize| if bytes == 0 { 0 } else { bytes + BLOCK_COST };
        let list = block(self.full.capacity() * size_of::<Page>());
        block(self.base.0.capacity()) + list + self.full_bytes + block(self.open.0.capacity())
    }

    /// The bytes of its records.
    pub(super) fn len(&self) -> usize {
        self.full.iter().chain([&self.base, &self.open]).map(|page| page.0.len()).sum()
    }

    pub(super) fn open_page(&self) -> &[u8] {
        &self.open.0
    }

    pub(super) fn begin_page(&mut self) {
        let mut page = mem::take(&mut self.open);
        page.0.shrink_to_fit();
        self.full_bytes += page.0.capacity() + BLOCK_COST;
        self.full.push_back(page);
    }

    #[inline]
    pub(super) fn push(&mut self, now: Stamp, record: &Record<'_>) {
        // Room to spare adds up over many tracks, so a page doubles only while it is small.
        let (page, extra) =
            (&mut self.open.0, if let Record::New(it) = record { it.len() } else { 0 });
        if page.capacity() - page.len() < extra + 20 {
            page.reserve_exact(extra + 32 + page.len().min(384));
        }
        append(&(now.since(self.last), record), page);
        self.last = now;
    }

    /// Takes back the open page's records from `offset` on. The one before was made at `last`.
    pub(super) fn truncate(&mut self, offset: usize, last: Stamp) {
        self.open.0.truncate(offset);
        self.last = last;
    }

    /// Whether it has more than its base.
    pub(super) fn has_records(&self) -> bool {
        self.has_full_pages() || !self.open.0.is_empty()
    }

    pub(super) fn has_full_pages(&self) -> bool {
        !self.full.is_empty()
    }

    /// Drops the oldest page, whose contents `next_base` is given beside the present base. With no
    /// page left, it drops the base.
    pub(super) fn trim(&mut self, next_base: impl FnOnce(&[u8], &[Content<'_>]) -> Vec<u8>) {
        let page = match self.full.pop_front() {
            Some(page) => {
                self.full_bytes -= page.0.capacity() + BLOCK_COST;
                page
            }
            None => mem::take(&mut self.open),
        };
        if self.full.len() <= self.full.capacity() / 4 {
            self.full.shrink_to_fit();
        }
        if page.0.is_empty() {
            self.base = Page::default();
            return;
        }
        let mut stamp = self.cut_at.unwrap_or_default();
        let contents: Vec<_> = read_page(&page.0, &mut stamp).flatten().map(|it| it.1).collect();
        self.base.0 = next_base(&self.base.0, &contents);
        self.base.0.shrink_to_fit();
        self.cut_at = Some(stamp);
    }

    /// Shows `visit` the base, if there is one, and then each record.
    pub(super) fn read<'a>(
        &'a self,
        mut visit: impl FnMut(Stamp, Content<'a>) -> Result<(), FormatError>,
    ) -> Result<(), FormatError> {
        let mut stamp = self.cut_at.unwrap_or_default();
        if !self.base.0.is_empty() {
            visit(stamp, Content::Bytes(&self.base.0))?;
        }
        for page in self.full.iter().chain([&self.open]) {
            read_page(&page.0, &mut stamp)
                .try_for_each(|it| it.and_then(|it| visit(it.0, it.1)))?;
        }
        Ok(())
    }
}

fn read_page<'a>(
    page: &'a [u8],
    stamp: &mut Stamp,
) -> impl Iterator<Item = Result<(Stamp, Content<'a>), FormatError>> {
    let mut rest = page;
    let mut take = move |bytes| {
        let ((since, record), rest): ((Stamp, Record<'a>), _) = take_record(bytes)?;
        *stamp = stamp.plus(since);
        let content = match record {
            Record::New(bytes) => Content::Bytes(bytes),
            Record::Again(offset) => {
                Content::Bytes(take_record(page.get(offset.into()..).unwrap_or_default())?.0)
            }
            Record::Laps { turns, count } => Content::Laps { turns, count },
        };
        Ok(((*stamp, content), rest))
    };
    iter::from_fn(move || {
        let taken: Result<_, FormatError> = (!rest.is_empty()).then(|| take(rest))?;
        rest = taken.as_ref().map_or(&[], |(_, rest)| rest);
        Some(taken.map(|(record, _)| record))
    })
}
