//! One save as its difference from another.
//!
//! Most of a save is where it was a moment ago, with a few bytes changed in each agent. So the two
//! are compared in step, byte by byte. Where a record has grown, come or gone, they get back in step
//! at the next bytes that the old save has in only one place, which rules out the field names and
//! the like that all records share. That takes linear time, whatever the world is made of.

use serde::{Deserialize, Serialize};

use super::limits::MAX_SAVE;
use super::message::Number;
use crate::FormatError;
use crate::base::envelope::check_size;
use crate::snapshot::record::Blob;

/// Fewer equal bytes than this are cheaper to send again than to speak of.
const MIN_KEPT: usize = 4;
/// A jump must gain this many equal bytes, among so many that follow.
const MIN_GAIN: usize = 4;
const LOOK_AHEAD: usize = 64;

#[derive(Serialize, Deserialize)]
pub(super) struct Patch {
    /// The update whose save it changes. With none, it has every byte.
    pub(super) base: Option<Number>,
    /// Apart from the new bytes, since they repeat and so compress far better.
    edits: Vec<Edit>,
    new_bytes: Blob,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Edit {
    /// So many bytes are copied from the base.
    kept: u32,
    /// So many of its next are then replaced with new ones.
    replaced: u32,
    /// The place in the base then moves by this.
    jump: i32,
}

impl Patch {
    /// Neither save is longer than [`MAX_SAVE`].
    pub(super) fn new(base: Option<(Number, &[u8])>, new: &[u8]) -> Self {
        let old = base.map_or(&[][..], |(_, bytes)| bytes);
        let (anchors, mut edits, mut new_bytes) = (Anchors::of(old), Vec::new(), Vec::new());
        let (mut rest, mut place) = (new, 0);
        while !rest.is_empty() {
            let kept = common_length(from(old, place).iter(), rest.iter());
            (rest, place) = (&rest[kept..], place + kept);
            let (replaced, next) = anchors.next_match(place, rest);
            let jump = next as i32 - (place + replaced) as i32;
            edits.push(Edit { kept: kept as u32, replaced: replaced as u32, jump });
            new_bytes.extend_from_slice(&rest[..replaced]);
            (rest, place) = (&rest[replaced..], next);
        }
        Self { base: base.map(|(number, _)| number), edits, new_bytes: Blob(new_bytes) }
    }

    pub(super) fn apply(&self, old: &[u8]) -> Result<Vec<u8>, FormatError> {
        let lengths = self.edits.iter().map(|it| u64::from(it.kept) + u64::from(it.replaced));
        let mut save = Vec::with_capacity(check_size(lengths.sum(), MAX_SAVE)?);
        let (mut new_bytes, mut place) = (&self.new_bytes.0[..], 0usize);
        let applied = self.edits.iter().try_for_each(|edit| {
            let (kept, replaced) = (edit.kept as usize, edit.replaced as usize);
            save.extend_from_slice(from(old, place).get(..kept)?);
            save.extend_from_slice(new_bytes.split_off(..replaced)?);
            place = place.checked_add(kept + replaced)?.checked_add_signed(edit.jump as isize)?;
            Some(())
        });
        applied.map(|()| save).ok_or_else(|| FormatError::malformed("a patch overruns its base"))
    }
}

fn from(bytes: &[u8], place: usize) -> &[u8] {
    bytes.get(place..).unwrap_or_default()
}

fn common_length<'a>(a: impl Iterator<Item = &'a u8>, b: impl Iterator<Item = &'a u8>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).count()
}

/// The places in a save of the eight-byte runs that it has only once.
struct Anchors<'a> {
    old: &'a [u8],
    /// By hash. In a large save, the runs whose hashes lie past its end are left out.
    places: Vec<u32>,
    hash_bits: u32,
}

impl<'a> Anchors<'a> {
    const MAX_PLACES: usize = 1 << 18;
    const NONE: u32 = u32::MAX;
    const SEVERAL: u32 = u32::MAX - 1;

    fn of(old: &'a [u8]) -> Self {
        let hashes = (old.len() + 2).next_power_of_two();
        let places = vec![Self::NONE; hashes.min(Self::MAX_PLACES)];
        let mut anchors = Self { old, places, hash_bits: hashes.ilog2() };
        for (place, run) in (0..).zip(old.array_windows()) {
            let hash = anchors.hash(run);
            if let Some(known) = anchors.places.get_mut(hash) {
                *known = if *known == Self::NONE { place } else { Self::SEVERAL };
            }
        }
        anchors
    }

    fn hash(&self, run: &[u8; 8]) -> usize {
        let mixed = u64::from_le_bytes(*run).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (mixed >> (u64::BITS - self.hash_bits)) as usize
    }

    fn find(&self, new: &[u8]) -> Option<usize> {
        let run = new.first_chunk()?;
        let place = *self.places.get(self.hash(run))? as usize;
        from(self.old, place).starts_with(run).then_some(place)
    }

    /// How many of `new` to send, which begins at odds with the old save's `place`, and where in the
    /// old save the rest then goes on.
    fn next_match(&self, place: usize, new: &[u8]) -> (usize, usize) {
        let likeness = |place, new: &[u8]| {
            from(self.old, place).iter().zip(new).take(LOOK_AHEAD).filter(|(a, b)| a == b).count()
        };
        let matching = (0..new.len()).find_map(|sent| {
            let ((before, rest), in_step) = (new.split_at(sent), place + sent);
            if rest.get(..MIN_KEPT).is_some_and(|next| from(self.old, in_step).starts_with(next)) {
                return Some((sent, in_step));
            }
            let is_better = |&it: &usize| likeness(it, rest) >= likeness(in_step, rest) + MIN_GAIN;
            let anchor = self.find(rest).filter(is_better)?;
            let earlier = common_length(self.old[..anchor].iter().rev(), before.iter().rev());
            Some((sent - earlier, anchor - earlier))
        });
        matching.unwrap_or((new.len(), place + new.len()))
    }
}
