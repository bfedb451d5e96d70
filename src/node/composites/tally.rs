//! The count of a parallel's children, and the sweep that keeps it.

use crate::node::kit::*;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub(crate) successes: u32,
    pub(crate) failures: u32,
    pub(crate) skips: u32,
    /// From here on, a child that is not running has ended.
    pub(super) has_begun: bool,
    pub(crate) verdict: Option<Outcome>,
}

impl Tally {
    pub(crate) fn count(&mut self, outcome: Outcome, change: i32) {
        let count = match outcome {
            Ok(()) => &mut self.successes,
            Err(Halt::Skipped) => &mut self.skips,
            Err(_) => &mut self.failures,
        };
        *count = count.saturating_add_signed(change);
    }

    /// Counts a child that has ended. An error is the verdict, whatever `judge` would say.
    pub(crate) fn note_end(
        &mut self,
        outcome: Outcome,
        judge: impl FnOnce(&Self) -> Option<Outcome>,
    ) {
        self.count(outcome, 1);
        self.verdict = if outcome == Err(Halt::Error) { Some(outcome) } else { judge(self) };
    }

    pub(crate) fn has_only_skips(&self) -> bool {
        self.successes == 0 && self.failures == 0 && self.skips > 0
    }

    /// Why the children that are left are stopped.
    pub(crate) fn stop_cause(&self) -> StopCause {
        if self.verdict == Some(Err(Halt::Error)) { StopCause::Error } else { StopCause::Race }
    }

    /// Has `poll` see to each child that is due, in order, until there is a verdict. It is given
    /// the child's index, and how many are still to be started after it.
    #[inline(always)]
    pub(crate) fn sweep<'a, S: Dispatch>(
        &mut self,
        node: &mut Active<'a, S>,
        mut poll: impl FnMut(&mut Self, &mut Active<'a, S>, usize, usize),
    ) {
        let is_first = !std::mem::replace(&mut self.has_begun, true);
        let mut unbegun = if is_first { node.len() - node.running_count() } else { 0 };
        let mut from = 0;
        while self.verdict.is_none() {
            let next =
                if is_first { (from < node.len()).then_some(from) } else { node.next_due(from) };
            let Some(index) = next else { break };
            unbegun -= usize::from(is_first && !node.is_running(index));
            poll(self, node, index, unbegun);
            from = index + 1;
        }
    }
}
