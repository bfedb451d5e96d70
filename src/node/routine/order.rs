//! Watching the order in which a function polls its steps, by polling it while none may end.

use std::collections::BTreeSet;
use std::mem;
use std::task::Poll;

use super::journal::Kept;
use super::line::StepId;
use super::pass::{Admits, Pass, current};
use super::relay::Relay;
use super::twins;

/// Enough to see each branch of a `tokio::join!` of that many go first.
const TIE_POLLS: usize = 8;

/// Polls the function. It is `Ready` if that has ended.
pub(super) type Settle<'a> = &'a mut dyn FnMut() -> Poll<()>;

/// Polls the function, so that one step may end and the code after it run.
pub(super) fn poll_for_a_round(settle: Settle<'_>) -> Poll<()> {
    let played = end_a_step(settle).and_then(|()| watch_twins(settle));
    played.map_or(Poll::Ready(()), |()| Poll::Pending)
}

/// Gives `None`, as all below do, if the function has ended.
fn poll(settle: Settle<'_>, admits: Admits) -> Option<Admits> {
    current(|pass| pass.admits = admits);
    let polled = settle();
    let admits = current(|pass| mem::take(&mut pass.admits));
    polled.is_pending().then_some(admits)
}

/// The steps that the function polls, in order and once each.
fn watch(settle: Settle<'_>) -> Option<Vec<StepId>> {
    let Admits::None(mut steps) = poll(settle, Admits::None(Vec::new()))? else { return None };
    let mut seen = BTreeSet::new();
    steps.retain(|&step| seen.insert(step));
    Some(steps)
}

/// Of steps that are ready together, the first that is polled ends. But if that changes from poll to
/// poll, it is the oldest of those that can be first, since a move changes the number of polls.
fn end_a_step(settle: Settle<'_>) -> Option<()> {
    if current(Pass::may_have_a_tie) {
        let mut steps = watch(settle)?;
        let contenders = |steps: &[StepId]| current(|pass| pass.contenders(steps));
        let mut orders = vec![contenders(&steps)];
        while orders[0].len() > 1 && orders.len() < TIE_POLLS {
            orders.push(contenders(&watch(settle)?));
        }
        if orders.iter().any(|order| *order != orders[0]) {
            let places = |step| orders.iter().map(move |it| it.iter().position(|&it| it == step));
            steps.sort_by_cached_key(|&step| (places(step).flatten().min(), step));
            return give_turns(settle, &steps);
        }
    }
    poll(settle, Admits::Any).map(drop)
}

fn give_turns(settle: Settle<'_>, steps: &[StepId]) -> Option<()> {
    let progress = || current(|pass| pass.status.progress);
    let before = progress();
    let mut turns = steps.iter().take_while(|_| progress() == before);
    turns.try_for_each(|&step| poll(settle, Admits::Only(step)).map(drop))
}

fn watch_twins(settle: Settle<'_>) -> Option<()> {
    let twins = current(|pass| pass.recorder.round(&pass.journal).map(|it| it.lazy_twins()));
    let Some(twins) = twins.filter(|twins| !twins.is_empty()) else { return Some(()) };
    let mut wake_and_watch = || {
        // A `FuturesUnordered` polls only what has been woken.
        let wake = |relay: &Relay| twins.iter().for_each(|&step| relay.wake(step));
        current(|pass| pass.journal.relay.as_deref().map(wake));
        watch(settle)
    };
    // The first may also serve other wakes, and so be unlike the rest.
    wake_and_watch()?;
    let orders: Vec<_> = (0..twins::POLLS).map(|_| wake_and_watch()).collect::<Option<_>>()?;
    current(|pass| {
        let noted = pass.recorder.round(&pass.journal).map(|mut it| it.note_orders(&orders));
        pass.status.check(noted.transpose());
    });
    Some(())
}

impl Pass {
    fn may_have_a_tie(&mut self) -> bool {
        let relay = self.journal.relay.as_ref();
        !self.recorder.is_in_round()
            && self.journal.open_count() > 1 + relay.map_or(0, |relay| relay.len())
            && !relay.is_some_and(|relay| relay.is_calling())
    }

    /// Those of `steps` that might end now. The relay settles ties between its own.
    fn contenders(&mut self, steps: &[StepId]) -> Vec<StepId> {
        let (now, is_asked) = (self.status.now, self.status.is_asked());
        let is_relayed =
            |pass: &Self, step| pass.journal.relay.as_ref().is_some_and(|it| it.has(step));
        let may_end = |&step: &StepId| {
            !is_relayed(self, step)
                && match self.kept(step) {
                    Some(Kept::Deadline(deadline)) => *deadline <= now || is_asked,
                    Some(Kept::Tree(_)) => is_asked,
                    _ => true,
                }
        };
        steps.iter().copied().filter(may_end).collect()
    }
}
