//! Setting and ending cues, and noting whose have changed.

use super::scope::Scope;
use crate::base::time::{Nanos, Time};
use crate::engine::state::own_cues::{OwnCue, Setting};
use crate::model::cue::CueRun;
use crate::model::node_id::{NodeId, Span};

impl Scope<'_> {
    #[inline]
    pub(crate) fn note_cue_change(&self) {
        self.tick.cue_changes.note(self.agent().id);
    }

    /// A cue that begins now.
    #[inline]
    pub(crate) fn cue_run(&self, length: Option<Nanos>) -> CueRun {
        CueRun::new(self.tick.frame, self.now, length.map(|length| self.now.after(length)))
    }

    #[inline(always)]
    pub(crate) fn has_own_cues(&self) -> bool {
        self.agent().cells.header().has_own_cues()
    }

    /// Sets a cue of the node that is running user code.
    pub(crate) fn set_own_cue(&self, key: &'static str, setting: Setting) {
        let node = self.acting.get();
        self.agent().cells.header().set_own_cues(true);
        self.state().tables(|tables| {
            let mut cues = tables.cues.remove(node).unwrap_or_default();
            let is_change = match cues.iter_mut().find(|cue| cue.key == key) {
                Some(cue) => cue.set(setting, self.now),
                None => {
                    cues.reserve_exact(1);
                    cues.push(OwnCue::new(key.into(), setting));
                    true
                }
            };
            tables.cues.insert(node, cues);
            if is_change {
                self.note_cue_change();
            }
        });
    }

    /// `node` has been polled in a walk and is pending. `end` says when it expects to end.
    pub(crate) fn settle_own_cues(
        &self,
        node: NodeId,
        end: impl FnOnce() -> Option<Time>,
        sleeps: bool,
    ) {
        self.state().tables(|tables| {
            let Some(cues) = tables.cues.get_mut(node) else { return };
            let end = end();
            for cue in cues {
                if cue.settle(self.now, end, sleeps) {
                    self.note_cue_change();
                }
            }
        });
    }

    /// The run of these nodes is over.
    #[inline(always)]
    pub(crate) fn end_own_cues(&self, span: Span) {
        if self.has_own_cues() {
            self.remove_own_cues(span);
        }
    }

    #[inline(never)]
    fn remove_own_cues(&self, span: Span) {
        self.state().tables(|tables| {
            while tables.cues.pop_in(span).is_some() {
                self.note_cue_change();
            }
            self.agent().cells.header().set_own_cues(!tables.cues.is_empty());
        });
    }
}
