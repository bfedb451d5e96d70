//! Things that happen to a player and need explaining. The page has the words.

use std::time::Duration;

use serde::{Deserialize, Serialize};

const SHOWN_FOR: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Notice {
    BlowForbidden,
    Paid { coins: u32 },
    GotPotion,
    Refunded { coins: u32 },
    DrankPotion,
    SentHome,
}

/// A player's last notice, and the world's time when it was given.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct LastNotice(Option<(Notice, Duration)>);

impl LastNotice {
    pub(crate) fn give(&mut self, notice: Notice, now: Duration) {
        // One who is sent home in mid-fight is still striking, and must get to read why.
        if notice != Notice::BlowForbidden || self.shown(now) != Some(Notice::SentHome) {
            self.0 = Some((notice, now));
        }
    }

    pub(crate) fn withdraw(&mut self, notice: Notice) {
        self.0.take_if(|(given, _)| *given == notice);
    }

    pub(crate) fn shown(&self, now: Duration) -> Option<Notice> {
        self.0.filter(|&(_, given)| now - given < SHOWN_FOR).map(|(notice, _)| notice)
    }
}
