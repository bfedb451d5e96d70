//! `Parallel` and `ParallelAll`. Their counts can be zero, negative or keys, which
//! [`parallel`](crate::node::parallel)'s cannot.

use super::Look;
use crate::cx::or_halt::raise;
use crate::node::composites::tally::Tally;
use crate::node::kit::*;
use crate::xml::port::Input;

#[derive(Clone)]
pub(crate) struct Thresholds {
    /// `None` waits for every child.
    pub(crate) successes: Option<Input<i32>>,
    pub(crate) failures: Input<i32>,
}

/// A threshold as a number of children. A negative one counts back from all of them.
fn count(threshold: i32, children: usize) -> usize {
    let size = threshold.unsigned_abs() as usize;
    if threshold < 0 { (children + 1).saturating_sub(size) } else { size }
}

/// Like [`count`], for a threshold that must be within reach.
pub(crate) fn reachable(threshold: i32, children: usize) -> Result<usize, BuildProblem> {
    let count = count(threshold, children);
    if count > children { Err(BuildProblem::Count { count, children }) } else { Ok(count) }
}

/// The thresholds as they are now.
struct Needed {
    successes: Option<usize>,
    skips_succeed: bool,
    failures: usize,
}

impl Thresholds {
    fn read(&self, _: Look<'_>, children: usize) -> Result<Needed, Halt> {
        let failures = self.failures.get()?;
        let Some(successes) = self.successes.as_ref().map(Input::get).transpose()? else {
            let failures = count(failures, children);
            return Ok(Needed { successes: None, skips_succeed: false, failures });
        };
        Ok(Needed {
            successes: Some(reachable(successes, children).map_err(raise)?),
            skips_succeed: successes < 0,
            failures: reachable(failures, children).map_err(raise)?,
        })
    }
}

impl Needed {
    /// Counts a child's poll, after which `undecided` children have yet to end. A threshold of zero
    /// is met even if the child is still running.
    fn note(&self, tally: &mut Tally, polled: Poll<Outcome>, undecided: usize) {
        match polled {
            Poll::Pending => tally.verdict = self.judge(tally, undecided),
            Poll::Ready(outcome) => tally.note_end(outcome, |tally| self.judge(tally, undecided)),
        }
    }

    fn judge(&self, tally: &Tally, undecided: usize) -> Option<Outcome> {
        let wins =
            tally.successes as usize + if self.skips_succeed { tally.skips as usize } else { 0 };
        let has_failed = tally.failures as usize >= self.failures;
        match self.successes {
            None if undecided > 0 => None,
            Some(successes) if wins >= successes => Some(Ok(())),
            _ if tally.has_only_skips() => (undecided == 0).then_some(Err(Halt::Skipped)),
            _ if has_failed => Some(Err(Halt::Failed)),
            Some(successes) => (wins + undecided < successes).then_some(Err(Halt::Failed)),
            None => Some(Ok(())),
        }
    }
}

impl Rule for Thresholds {
    type State = Tally;

    const SHAPE: Shape = Shape::ConcurrentComposite;

    fn kind(&self) -> &'static str {
        "thresholds"
    }

    fn poll(&self, tally: &mut Tally, node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        if tally.verdict.is_none() {
            match self.read(Look::of(node), node.len()) {
                Ok(needed) => tally.sweep(node, |tally, node, index, unbegun| {
                    let polled = node.poll(index);
                    needed.note(tally, polled, node.running_count() + unbegun);
                }),
                Err(_) => tally.verdict = Some(Err(node.blame(node.span()))),
            }
        }
        let Some(verdict) = tally.verdict else {
            // Its counts are read again whenever a child is polled.
            node.plan.require_walks();
            return Poll::Pending;
        };
        node.ask(tally.stop_cause(), Nanos::ENDLESS).map(|()| verdict)
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        let (needed, mut tally) = (self.read(Look::probing(&node), node.len())?, Tally::default());
        for index in 0..node.len() {
            needed.note(&mut tally, Poll::Ready(ready!(node.child(index))), node.len() - index - 1);
            if let Some(verdict) = tally.verdict {
                return Poll::Ready(verdict);
            }
        }
        Poll::Pending
    }
}
