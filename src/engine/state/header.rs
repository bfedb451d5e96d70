//! What an agent's last poll left for its next.

use std::cell::Cell;

use crate::base::time::Time;
use crate::model::stop::Stop;

const HAS_NEWS: u8 = 1;
const IS_PLAIN: u8 = 2;
const HAS_OWN_CUES: u8 = 4;

/// The start of every block.
#[repr(C)]
pub(crate) struct Header {
    /// When the whole tree must be walked. It is two halves so that the header needs no padding.
    walk_at: Cell<[u32; 2]>,
    /// The levels whose nodes want a direct poll on every frame.
    pub(crate) busy: Cell<u32>,
    /// The levels whose nodes want one when the agent's timer is due.
    pub(crate) timed: Cell<u32>,
    /// Which of the tree's watched keys would wake the agent.
    pub(crate) keys: Cell<u16>,
    flags: Cell<u8>,
    pub(crate) stop: Cell<Option<Stop>>,
}

impl Default for Header {
    fn default() -> Self {
        Self {
            walk_at: Cell::default(),
            busy: Cell::new(0),
            timed: Cell::new(0),
            keys: Cell::new(0),
            flags: Cell::new(HAS_NEWS),
            stop: Cell::new(None),
        }
    }
}

impl Header {
    #[inline(always)]
    pub(crate) fn walk_at(&self) -> Time {
        let [low, high] = self.walk_at.get().map(u64::from);
        Time(high << 32 | low)
    }

    #[inline(always)]
    pub(crate) fn set_plan(&self, walk_at: Time, busy: u32, timed: u32) {
        self.walk_at.set([walk_at.0 as u32, (walk_at.0 >> 32) as u32]);
        self.busy.set(busy);
        self.timed.set(timed);
    }

    /// The agent has been woken, so its next poll is a walk that looks at its keys.
    #[inline(always)]
    pub(crate) fn note_wake(&self) {
        self.set_plan(Time::NEXT_FRAME, 0, 0);
        self.set_news(true);
    }

    /// Whether a watched key may have changed without the tree having seen it.
    #[inline(always)]
    pub(crate) fn has_news(&self) -> bool {
        self.flags.get() & HAS_NEWS != 0
    }

    #[inline(always)]
    pub(crate) fn set_news(&self, has_news: bool) {
        self.set_flag(HAS_NEWS, has_news);
    }

    /// Whether the driver has found that the agent has no stop, instructions, observer or own clock.
    #[inline(always)]
    pub(crate) fn is_plain(&self) -> bool {
        self.flags.get() & IS_PLAIN != 0
    }

    #[inline(always)]
    pub(crate) fn set_plain(&self, is_plain: bool) {
        self.set_flag(IS_PLAIN, is_plain);
    }

    /// Whether the agent's tables have cues that its leaves have set.
    #[inline(always)]
    pub(crate) fn has_own_cues(&self) -> bool {
        self.flags.get() & HAS_OWN_CUES != 0
    }

    pub(crate) fn set_own_cues(&self, has_any: bool) {
        self.set_flag(HAS_OWN_CUES, has_any);
    }

    #[inline(always)]
    fn set_flag(&self, flag: u8, is_set: bool) {
        self.flags.update(|flags| if is_set { flags | flag } else { flags & !flag });
    }
}
