//! `Parallel` and `ParallelAll`. Their counts can be zero, negative or keys, which
//! [`parallel`](crate::node::parallel)'s cannot.

use super::Look;
use crate::cx::or_halt::raise;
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
pub(crate) fn reachable(threshold: i32, children: usize) -> Result<usize, Problem> {
    let count = count(threshold, children);
    if count > children { Err(Problem::Count { count, children }) } else { Ok(count) }
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    successes: u32,
    failures: u32,
    skips: u32,
    /// From here on, a child that is not running has ended.
    has_begun: bool,
    verdict: Option<Outcome>,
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

impl Tally {
    /// Counts a child's poll, after which `undecided` children have yet to end.
    fn note(&mut self, polled: Poll<Outcome>, undecided: usize, needed: &Needed) {
        match polled {
            Poll::Pending => {}
            Poll::Ready(Err(Halt::Error)) => return self.verdict = Some(Err(Halt::Error)),
            Poll::Ready(Ok(())) => self.successes = self.successes.saturating_add(1),
            Poll::Ready(Err(Halt::Skipped)) => self.skips = self.skips.saturating_add(1),
            Poll::Ready(Err(_)) => self.failures = self.failures.saturating_add(1),
        }
        self.verdict = self.judge(undecided, needed);
    }

    fn judge(&self, undecided: usize, needed: &Needed) -> Option<Outcome> {
        let wins =
            self.successes as usize + if needed.skips_succeed { self.skips as usize } else { 0 };
        let only_skips = self.successes == 0 && self.failures == 0 && self.skips > 0;
        let has_failed = self.failures as usize >= needed.failures;
        match needed.successes {
            None if undecided > 0 => None,
            Some(successes) if wins >= successes => Some(Ok(())),
            _ if only_skips => (undecided == 0).then_some(Err(Halt::Skipped)),
            _ if has_failed => Some(Err(Halt::Failed)),
            Some(successes) => (wins + undecided < successes).then_some(Err(Halt::Failed)),
            None => Some(Ok(())),
        }
    }

    fn sweep(&mut self, needed: &Needed, node: &mut Active<'_, impl Slots>) {
        let is_first = !std::mem::replace(&mut self.has_begun, true);
        let mut unbegun = if is_first { node.len() - node.running_count() } else { 0 };
        let mut from = 0;
        while self.verdict.is_none() {
            let next =
                if is_first { (from < node.len()).then_some(from) } else { node.next_due(from) };
            let Some(index) = next else { break };
            unbegun -= usize::from(is_first && !node.is_running(index));
            let polled = node.poll(index);
            self.note(polled, node.running_count() + unbegun, needed);
            from = index + 1;
        }
    }
}

impl Rule for Thresholds {
    type Shape = shape::ConcurrentComposite;
    type State = Tally;

    fn kind(&self) -> &'static str {
        "thresholds"
    }

    fn poll(&self, mut tally: Pin<&mut Tally>, node: &mut Active<'_, impl Slots>) -> Poll<Outcome> {
        if tally.verdict.is_none() {
            match self.read(Look::of(node), node.len()) {
                Ok(needed) => tally.sweep(&needed, node),
                Err(_) => tally.verdict = Some(Err(node.blame(node.span()))),
            }
        }
        let Some(verdict) = tally.verdict else {
            return Poll::Pending;
        };
        let cause = if verdict == Err(Halt::Error) { StopCause::Error } else { StopCause::Race };
        node.ask(cause, Nanos::ENDLESS).map(|()| verdict)
    }

    fn probe(&self, node: Probe<'_, impl List>) -> Poll<Outcome> {
        let (needed, mut tally) = (self.read(Look::probing(&node), node.len())?, Tally::default());
        for index in 0..node.len() {
            tally.note(Poll::Ready(ready!(node.child(index))), node.len() - index - 1, &needed);
            if let Some(verdict) = tally.verdict {
                return Poll::Ready(verdict);
            }
        }
        Poll::Pending
    }
}
