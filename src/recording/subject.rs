//! All that is kept of one agent, or of one shared board.

use std::ptr;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::clock::Stamp;
use super::folding::Folder;
use super::place::Place;
use super::step::{BoardId, ShortId, Step, TreeId};
use super::track::{BLOCK_COST, Content, Record, Track};

/// The most that one subject keeps, and the most that its turns come to when written out. They bound
/// the work of reading a story.
pub(super) const MAX_SIZE: usize = 2 << 20;
pub(super) const MAX_KEYS: usize = 256;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Who {
    Agent { id: ShortId, lifelong: [u8; 16], label: Option<String> },
    Board { id: BoardId, name: String },
}

impl Who {
    /// An agent's label, or a board's name.
    pub(super) fn name(&self) -> Option<&str> {
        match self {
            Self::Agent { label, .. } => label.as_deref(),
            Self::Board { name, .. } => Some(name),
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Subject {
    /// A board has none.
    pub(super) turns: Track,
    /// In the order of their names.
    pub(super) keys: Vec<(Box<str>, Track)>,
    /// When the last key that has been dropped whole had been written.
    pub(super) keys_dropped_at: Option<Stamp>,
    /// The trees that its turns are in, each with the last tick in which one was.
    #[serde(skip)]
    pub(super) trees: SmallVec<[(TreeId, u64); 1]>,
    #[serde(skip)]
    folder: Folder,
    #[serde(skip)]
    unfolded: usize,
    #[serde(skip)]
    keys_size: usize,
}

fn key_size((name, track): &(Box<str>, Track)) -> usize {
    name.len() + BLOCK_COST + track.size()
}

impl Subject {
    /// With room for the turn that an agent begins with.
    pub(super) fn with_room() -> Self {
        Self { turns: Track::with_room(), ..Self::default() }
    }

    /// The memory that [`trim`](Self::trim) can free.
    #[inline]
    pub(super) fn size(&self) -> usize {
        let list = self.keys.capacity() * size_of::<(Box<str>, Track)>();
        self.turns.size() + self.keys_size + list
    }

    #[inline]
    pub(super) fn is_too_large(&self) -> bool {
        self.unfolded + self.turns.base.0.len() > MAX_SIZE || self.size() > MAX_SIZE
    }

    #[inline]
    pub(super) fn prefetch_page(&self, turn_len: usize) {
        self.folder.prefetch(self.turns.open_page(), turn_len);
    }

    #[inline]
    pub(super) fn add_turn(&mut self, now: Stamp, turn: &[u8], page: usize) {
        let growth = self.folder.push(&mut self.turns, now, turn, page);
        self.unfolded = self.unfolded.saturating_add_signed(growth);
    }

    pub(super) fn add_write(&mut self, now: Stamp, key: &str, write: &[u8], page: usize) {
        let place = self.find_or_add(key);
        let key = &mut self.keys[place];
        self.keys_size -= key_size(key);
        if key.1.open_page().len() >= page {
            key.1.begin_page();
        }
        key.1.push(now, &Record::New(write));
        self.keys_size += key_size(key);
    }

    fn find_or_add(&mut self, key: &str) -> usize {
        let find =
            |keys: &[(Box<str>, Track)]| keys.binary_search_by(|(name, _)| (**name).cmp(key));
        if let Ok(place) = find(&self.keys) {
            return place;
        }
        if self.keys.len() == MAX_KEYS {
            let stalest = (0..MAX_KEYS).min_by_key(|&place| self.keys[place].1.last.ticks);
            self.remove_key(stalest.unwrap_or(0));
        }
        let (Ok(place) | Err(place)) = find(&self.keys);
        self.keys.reserve_exact(1);
        self.keys.insert(place, (key.into(), Track::default()));
        self.keys_size += key_size(&self.keys[place]);
        place
    }

    fn remove_key(&mut self, place: usize) {
        let key = self.keys.remove(place);
        self.keys_size -= key_size(&key);
        self.keys_dropped_at =
            self.keys_dropped_at.into_iter().chain([key.1.last]).max_by_key(|it| it.ticks);
    }

    /// Drops its oldest turns if they take more room than its keys, and otherwise the oldest writes of
    /// the key that takes the most. So a key which changes on every frame costs only its own past.
    /// `release` is given the trees that it no longer needs.
    pub(super) fn trim(&mut self, release: impl FnMut(TreeId)) {
        let longest = (0..self.keys.len()).max_by_key(|&place| self.keys[place].1.size());
        // Without its base, nothing that follows would be known to be running.
        let is_for_keys = self.size() >= 2 * self.turns.size() || !self.turns.has_records();
        match longest.filter(|_| is_for_keys && self.unfolded <= MAX_SIZE) {
            Some(place) => self.trim_key(place),
            None => self.trim_turns(release),
        }
    }

    fn trim_key(&mut self, place: usize) {
        let key = &mut self.keys[place];
        self.keys_size -= key_size(key);
        key.1.trim(|_, writes| match writes.last() {
            Some(Content::Bytes(write)) => write.to_vec(),
            _ => Vec::new(),
        });
        self.keys_size += key_size(key);
        if key.1.size() == 0 {
            self.remove_key(place);
            self.keys.shrink_to_fit();
        }
    }

    fn trim_turns(&mut self, mut release: impl FnMut(TreeId)) {
        if !self.turns.has_full_pages() {
            self.folder = Folder::default();
        }
        let mut place = Place::default();
        self.turns.trim(|base, contents| {
            // Steps set and clear, so only the last time that a turn came matters.
            let mut turns = Vec::<&[u8]>::new();
            for content in contents.iter().rev() {
                let &Content::Bytes(turn) = content else { continue };
                self.unfolded = self.unfolded.saturating_sub(turn.len());
                if !turns.iter().any(|&later| ptr::eq(later, turn)) {
                    turns.push(turn);
                }
            }
            let steps = [base].into_iter().chain(turns.into_iter().rev()).flat_map(Step::all_in);
            steps.flatten().for_each(|step| place.follow(&step));
            place.to_turn()
        });
        let (cut_at, is_empty) = (self.turns.cut_at.unwrap_or_default(), self.turns.size() == 0);
        self.trees.retain(|&mut (tree, used)| {
            let is_needed = !is_empty && (used >= cut_at.ticks || place.uses(tree));
            if !is_needed {
                release(tree);
            }
            is_needed
        });
    }
}
