//! `Parallel` and `ParallelAll`. Their counts can be zero, negative or keys, which
//! [`parallel`](crate::node::parallel)'s cannot.

use std::collections::VecDeque;

use super::{Look, reactive};
use crate::base::time::FrameStamp;
use crate::cx::or_halt::raise;
use crate::engine::walk::entry::Findings;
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

/// The children that were skipped, and are tried again on each frame. The node's memory keeps them.
#[derive(Default, Serialize, Deserialize)]
struct Skipped {
    children: Vec<usize>,
    #[serde(skip)]
    tried_in: FrameStamp,
}

/// Polls a child that was skipped. For as long as a probe finds it skipped still, it has no events.
fn retry(node: &mut Active<'_>, child: usize) -> Poll<Outcome> {
    let findings = Findings::default();
    if let skipped @ Poll::Ready(Err(Halt::Skipped)) = reactive::probe(node, child, &findings) {
        return skipped;
    }
    reactive::keep(findings, node);
    let polled = node.poll(child);
    node.forget_findings(node.child_span(child));
    polled
}

impl Thresholds {
    /// Polls the children that are running, and those that were skipped on an earlier frame.
    fn sweep(&self, tally: &mut Tally, node: &mut Active<'_>) -> Outcome {
        let needed = self.read(Look::of(node), node.len())?;
        let (mut due, mut skipped) = (VecDeque::new(), Vec::new());
        if tally.skips > 0 {
            let kept = Look::of(node).memory(std::mem::take::<Skipped>)?;
            // An edit may have moved them.
            skipped.extend(
                kept.children.into_iter().filter(|&it| it < node.len() && !node.is_running(it)),
            );
            if kept.tried_in != node.frame {
                skipped.sort_unstable();
                due.extend(skipped.drain(..));
                tally.skips = tally.skips.saturating_sub(due.len() as u32);
            }
        }
        let mut poll = |tally: &mut Tally, node: &mut Active<'_>, index, is_retry, waiting| {
            let polled = if is_retry { retry(node, index) } else { node.poll(index) };
            skipped.extend((polled == Poll::Ready(Err(Halt::Skipped))).then_some(index));
            needed.note(tally, polled, node.running_count() + waiting, skipped.len());
        };
        let mut poll_in_order =
            |tally: &mut Tally, node: &mut Active<'_>, next: Option<usize>, unbegun| {
                while tally.verdict.is_none()
                    && let Some(index) = due.pop_front_if(|due| next.is_none_or(|next| *due < next))
                {
                    poll(tally, node, index, true, due.len());
                }
                if let Some(index) = next.filter(|_| tally.verdict.is_none()) {
                    poll(tally, node, index, false, due.len() + unbegun);
                }
            };
        tally.sweep(node, |tally, node, index, unbegun| {
            poll_in_order(tally, node, Some(index), unbegun)
        });
        poll_in_order(tally, node, None, 0);
        if tally.skips > 0 && tally.verdict.is_none() {
            node.wake_next_frame();
            let skipped = Skipped { children: skipped, tried_in: node.frame };
            Look::of(node).memory(|kept| *kept = skipped)?;
        }
        Ok(())
    }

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
    /// Counts a child's poll, after which `undecided` children have yet to end and `skipped` ones
    /// will be tried again. A threshold of zero is met even if the child is still running.
    fn note(&self, tally: &mut Tally, polled: Poll<Outcome>, undecided: usize, skipped: usize) {
        let judge = |tally: &Tally| self.judge(tally, undecided, skipped);
        match polled {
            Poll::Pending => tally.verdict = judge(tally),
            Poll::Ready(outcome) => tally.note_end(outcome, judge),
        }
    }

    fn judge(&self, tally: &Tally, undecided: usize, skipped: usize) -> Option<Outcome> {
        let wins =
            tally.successes as usize + if self.skips_succeed { tally.skips as usize } else { 0 };
        let has_failed = tally.failures as usize >= self.failures;
        match self.successes {
            None if undecided > 0 => None,
            Some(successes) if wins >= successes => Some(Ok(())),
            _ if tally.has_only_skips() => (undecided == 0).then_some(Err(Halt::Skipped)),
            _ if has_failed => Some(Err(Halt::Failed)),
            Some(successes) => {
                let may_yet_win = undecided + if self.skips_succeed { 0 } else { skipped };
                (wins + may_yet_win < successes).then_some(Err(Halt::Failed))
            }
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
        if tally.verdict.is_none() && self.sweep(tally, &mut node.untyped()).is_err() {
            tally.verdict = Some(Err(node.blame(node.span())));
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
            let outcome = ready!(node.child(index));
            let skipped = tally.skips as usize + usize::from(outcome == Err(Halt::Skipped));
            needed.note(&mut tally, Poll::Ready(outcome), node.len() - index - 1, skipped);
            if let Some(verdict) = tally.verdict {
                return Poll::Ready(verdict);
            }
        }
        Poll::Pending
    }
}
