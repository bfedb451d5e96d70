//! Polling the function of a routine or a section, round after round.

use std::mem;
use std::ops::Range;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use super::failure::Failure;
use super::journal::{Journal, Kept, Standing};
use super::nesting::Level;
use super::order;
use super::pass::{self, Pass, Surroundings, current};
use super::signal::Signal;
use super::status::{Mode, Status};
use crate::base::time::Time;
use crate::engine::context::budget;

/// How often a combinator may ask for another poll, when no step has ended.
const MAX_REPEATS: usize = 128;

type PollFunction<'a> = &'a mut dyn FnMut(&mut Context<'_>) -> Poll<()>;

/// Takes the function as far as it goes, live or by its journal. Gives its output, or else the
/// time to play it again at, unless `parent` is woken sooner.
#[inline]
pub(super) fn play<F: Future + ?Sized>(
    journal: &mut Journal,
    status: &mut Status,
    mut function: Pin<&mut F>,
    parent: &Waker,
) -> Result<F::Output, Time> {
    let (start, mut output) = ((&raw const *function).addr(), None);
    let memory = start..start + size_of_val(&*function);
    let mut poll =
        |task: &mut Context<'_>| function.as_mut().poll(task).map(|it| output = Some(it));
    let time = play_erased(journal, status, memory, parent, &mut poll);
    output.ok_or(time)
}

fn play_erased(
    journal: &mut Journal,
    status: &mut Status,
    future: Range<usize>,
    parent: &Waker,
    poll: PollFunction<'_>,
) -> Time {
    let (_level, is_live) = (Level::enter(), matches!(status.mode, Mode::Live));
    let mut signal = mem::take(&mut journal.signal);
    let (polled, time) = signal.lend(parent, |signal, waker| {
        let (own_waker, parent) = (waker.data().addr(), parent.clone());
        let mut settle = || settle(signal, waker, poll);
        pass::enter(journal, status, Surroundings { future, own_waker, parent }, || {
            let polled = if is_live { go_on(&mut settle) } else { replay(&mut settle) };
            (polled, current(|pass| pass.wake_at))
        })
    });
    if is_live && polled.is_ready() {
        journal.abandon_all(status.is_asked());
    } else if is_live && signal.is_in_use() && journal.relay.is_none() {
        status.fail(Failure::ForeignFuture);
    }
    journal.signal = signal;
    journal.relay.as_ref().map_or(time, |relay| relay.earliest_alarm().min(time))
}

/// Polls the function until no combinator in it has more to do.
#[inline]
fn settle(signal: &Signal, waker: &Waker, poll: PollFunction<'_>) -> Poll<()> {
    signal.take();
    for _ in 0..MAX_REPEATS {
        let polled = poll(&mut Context::from_waker(waker));
        if polled.is_ready() || !signal.take() {
            return polled;
        }
        if current(|pass| pass.journal.relay.is_none()) {
            break;
        }
    }
    current(|pass| pass.status.fail(Failure::ForeignFuture));
    Poll::Pending
}

fn go_on(settle: &mut impl FnMut() -> Poll<()>) -> Poll<()> {
    current(Pass::begin_live);
    loop {
        let progress = current(|pass| {
            (pass.has_listeners, pass.wake_at) = (false, Time::NEVER);
            pass.status.progress
        });
        let (polled, has_spent) = budget::notice_spending(|| order::poll_for_a_round(settle));
        if !current(|pass| pass.wants_another_poll(polled, has_spent, progress)) {
            return polled;
        }
    }
}

fn replay(settle: &mut impl FnMut() -> Poll<()>) -> Poll<()> {
    current(Pass::begin_replay);
    // A `select!` does nothing once the task that restores has spent its budget.
    budget::without_budget(|| {
        loop {
            let polled = settle();
            if !current(|pass| pass.replays_another_round(polled)) {
                return polled;
            }
        }
    })
}

impl Pass {
    fn begin_live(&mut self) {
        if !mem::replace(&mut self.journal.has_begun, true) {
            self.journal.size = self.surroundings.future.len() as u32;
            self.recorder.begin_round(&mut self.journal, None);
            self.status.note_progress();
        }
        self.journal.relay.iter_mut().for_each(|relay| relay.ring_alarms(self.status.now));
    }

    fn wants_another_poll(&mut self, polled: Poll<()>, has_spent: bool, progress: u32) -> bool {
        let had_round = self.recorder.finish_round(&mut self.journal);
        if has_spent || polled.is_ready() && !had_round {
            self.status.fail(Failure::ForeignFuture);
        }
        if polled.is_ready() || self.status.failure.is_some() {
            return false;
        }
        let relay = &mut self.journal.relay;
        // What a section has done may have made a step before it ready.
        if had_round
            || self.status.progress != progress
            || relay.as_mut().is_some_and(|it| it.call_next())
        {
            return true;
        }
        if !self.has_listeners && relay.as_ref().is_none_or(|relay| relay.is_empty()) {
            self.status.fail(Failure::ForeignFuture);
        }
        false
    }

    fn begin_replay(&mut self) {
        self.journal.needs_replay = false;
        let begun = self.replayer.begin_round(&self.journal.lines);
        self.status.check(begun);
    }

    #[inline]
    fn replays_another_round(&mut self, polled: Poll<()>) -> bool {
        self.status.note_progress();
        if self.replayer.has_branches() {
            self.leave_branches();
        }
        self.status.failure.is_none() && self.next_round(polled)
    }

    fn leave_branches(&mut self) {
        let Self { replayer, journal, status, .. } = self;
        if status.failure.is_none() {
            let checked = replayer.check_twins(
                &journal.lines,
                status.matching(),
                &mut status.findings.places,
            );
            status.check(checked);
        }
        status.findings.has_met_branches = true;
        status.findings.has_failed_in_branches |= status.failure.is_some();
    }

    #[inline]
    fn next_round(&mut self, polled: Poll<()>) -> bool {
        let checked = match (self.replayer.next_round(&self.journal.lines), self.replayer.ending())
        {
            (Ok(true), Some(step)) if polled.is_pending() => {
                self.journal.relay.iter().for_each(|relay| relay.wake(step));
                return true;
            }
            (Ok(true), Some(step)) => Err(Failure::OtherAwait(self.describe(step))),
            (Ok(_), _) => self.finish_replay(polled),
            (Err(failure), _) => Err(failure),
        };
        self.status.check(checked);
        false
    }

    /// Checks that the function awaits just what it did.
    fn finish_replay(&mut self, polled: Poll<()>) -> Result<(), Failure> {
        self.journal.steps = self.replayer.steps;
        self.journal.relay.iter_mut().for_each(|relay| relay.make_all_due());
        let mut awaited = 0;
        for open in self.journal.open() {
            let is_unreached = match &open.kept {
                Kept::Section(section) => section.journal.needs_replay,
                kept => matches!(kept, Kept::Unloaded(_)),
            };
            if is_unreached || open.step >= self.journal.steps {
                return Err(Failure::OtherAwait(self.describe(open.step)));
            }
            awaited += usize::from(open.standing == Standing::Awaited);
        }
        // A function that was dropped awaits nothing, though its replay has yet to be.
        if self.replayer.awaited > awaited && polled.is_pending() && !self.journal.is_abandoned {
            return Err(Failure::NewAwait(self.describe(self.journal.steps.saturating_sub(1))));
        }
        Ok(())
    }
}

/// Has `drop` drop a function, whose guards may take steps.
pub(super) fn drop_function(journal: &mut Journal, has_effects: bool, drop: impl FnOnce()) {
    let mut status = Status { mode: Mode::Dropping { has_effects }, ..Status::default() };
    let surroundings = Surroundings { future: 0..0, own_waker: 0, parent: Waker::noop().clone() };
    pass::enter(journal, &mut status, surroundings, drop);
}
