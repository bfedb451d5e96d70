//! Writing an agent's turns briefly. Agents do the same few things again and again, so a turn that
//! is in the page already is referred to, and laps that repeat are counted.
//!
//! A lap is written out first and then replaced by the count, so a page can be read at any time. Steps
//! set and clear, so a lap that comes a second time leaves the agent where the first did.

use super::clock::Stamp;
use super::track::{Record, Track};
use crate::base::prefetch::prefetch;

/// The most turns in a lap that is folded.
pub(super) const LONGEST_LAP: usize = 4;
/// A lap of several turns is folded only if it is this quick, since their times are lost.
const SLOWEST_LAP_MILLIS: u64 = 1000;
/// How many of the page's different turns are remembered.
const KNOWN: usize = 16;
/// A page has room for this many of its longest turn, or nothing in it could be referred to.
const TURNS_IN_PAGE: usize = LONGEST_LAP + 2;

/// What is known of a track's open page. Turns go by the offset of their length, which is never 0.
#[derive(Clone, Default)]
pub(super) struct Folder {
    /// With their lengths.
    known: [(u16, u16); KNOWN],
    next_known: u8,
    longest: u16,
    /// The last first.
    recent: [u16; LONGEST_LAP],
    laps: Option<Laps>,
}

/// A run of turns that repeat those before them.
#[derive(Clone)]
struct Laps {
    turns: u8,
    /// How many turns of the present lap have come, and their bytes.
    matched: u8,
    bytes: u32,
    count: u64,
    /// Where the count is or will be, and the time of the record before.
    offset: u16,
    before: Stamp,
    /// When the last lap ended.
    millis: u64,
}

impl Folder {
    /// Adds a turn. Gives by how many bytes the track's turns have grown, when written out in full.
    #[inline]
    pub(super) fn push(
        &mut self,
        track: &mut Track,
        now: Stamp,
        turn: &[u8],
        page: usize,
    ) -> isize {
        if track.open_page().len() >= page.max(TURNS_IN_PAGE * usize::from(self.longest)) {
            track.begin_page();
            *self = Self::default();
        }
        let mut growth = turn.len() as isize;
        let offset = match self.find(track.open_page(), turn) {
            Some(offset) => {
                growth -= self.repeat(track, now, offset, turn.len()) as isize;
                offset
            }
            None => self.add(track, now, turn),
        };
        self.recent.rotate_right(1);
        self.recent[0] = offset;
        growth
    }

    /// Fetches the end of the page, and the turns in it that one of this length will be compared with.
    #[inline]
    pub(super) fn prefetch(&self, page: &[u8], turn_len: usize) {
        prefetch(page.as_ptr_range().end, 1);
        for &(offset, _) in self.known.iter().filter(|(_, len)| usize::from(*len) == turn_len) {
            prefetch(page.as_ptr().wrapping_add(offset.into()), turn_len.min(64));
        }
    }

    fn find(&self, page: &[u8], turn: &[u8]) -> Option<u16> {
        let is_same = |&&(offset, len): &&(u16, u16)| {
            usize::from(len) == turn.len()
                && page[usize::from(offset) + prefix(turn)..].starts_with(turn)
        };
        self.known.iter().find(is_same).map(|&(offset, _)| offset)
    }

    fn add(&mut self, track: &mut Track, now: Stamp, turn: &[u8]) -> u16 {
        track.push(now, &Record::New(turn));
        let offset = (track.open_page().len() - turn.len() - prefix(turn)) as u16;
        self.known[usize::from(self.next_known) % KNOWN] = (offset, turn.len() as u16);
        self.next_known = self.next_known.wrapping_add(1);
        self.longest = self.longest.max(turn.len() as u16);
        self.laps = None;
        offset
    }

    /// Adds a turn that is known. Gives the bytes of the turns that this has folded away.
    fn repeat(&mut self, track: &mut Track, now: Stamp, turn: u16, len: usize) -> u32 {
        self.laps.take_if(|laps| self.recent[usize::from(laps.turns) - 1] != turn);
        if self.laps.is_none() {
            self.laps = self.recent.iter().position(|&it| it == turn).map(|back| Laps {
                turns: back as u8 + 1,
                matched: 0,
                bytes: 0,
                count: 0,
                offset: track.open_page().len() as u16,
                before: track.last,
                millis: track.last.millis,
            });
        }
        if let Some(laps) = &mut self.laps {
            (laps.matched, laps.bytes) = (laps.matched + 1, laps.bytes + len as u32);
            if laps.matched == laps.turns {
                if laps.turns == 1 || now.millis.saturating_sub(laps.millis) <= SLOWEST_LAP_MILLIS {
                    (laps.matched, laps.count, laps.millis) = (0, laps.count + 1, now.millis);
                    track.truncate(laps.offset.into(), laps.before);
                    track.push(now, &Record::Laps { turns: laps.turns, count: laps.count });
                    return std::mem::take(&mut laps.bytes);
                }
                self.laps = None;
            }
        }
        track.push(now, &Record::Again(turn));
        0
    }
}

/// How many bytes the length of a turn takes. None is as long as 16 KiB.
fn prefix(turn: &[u8]) -> usize {
    if turn.len() < 0x80 { 1 } else { 2 }
}
