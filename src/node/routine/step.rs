//! Taking a step: one that answers at once, or one that is awaited.

use std::mem;
use std::ops::ControlFlow::{Break, Continue};
use std::ops::Range;
use std::pin::Pin;
use std::task::{Context, Poll, Waker, ready};

use pin_project::{pin_project, pinned_drop};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::failure::Failure;
use super::journal::{Kept, Open, Standing};
use super::line::{Answer, Immediate, Matching, StepId, Title};
use super::nesting;
use super::pass::{Pass, current, try_current};
use super::replayer::Replayer;
use super::site::{self, Site};
use super::status::{Layout, Mode, Status, StopState};
use super::subtree::Asker;
use crate::Halt;
use crate::base::codec::{self, CodecError};
use crate::cx::in_tree;
use crate::engine::context::budget;
use crate::engine::context::scope::{Scope, reveal};

/// Runs a step's closure or polls its future, where a `Cx` works and a `Routine` does not.
pub(super) fn inside_step<T>(work: impl FnOnce() -> T) -> T {
    let _in_step = InStep::enter();
    reveal(|| budget::with_budget(|_budget| work()))
}

/// While it lives, the code that runs is not the function's own, and a replay would skip it.
struct InStep(bool);

impl InStep {
    fn enter() -> Self {
        Self(try_current(|pass| mem::replace(&mut pass.status.is_in_step, true)) == Some(true))
    }
}

impl Drop for InStep {
    fn drop(&mut self) {
        try_current(|pass| pass.status.is_in_step = self.0);
    }
}

fn drop_source<F>(mut source: Pin<&mut Option<F>>) {
    if mem::needs_drop::<F>() {
        let _in_step = InStep::enter();
        source.set(None);
    }
}

/// Takes a step that answers at once.
#[inline]
pub(super) fn perform<T: Serialize + DeserializeOwned>(
    title: Title<'_>,
    site: Site,
    work: impl FnOnce(&Scope<'_>) -> Result<T, Halt>,
) -> Result<T, Halt> {
    let start = current(|pass| match pass.mode_for(title) {
        None => Break(Err(Halt::Error)),
        Some(Mode::Replay(_)) => Break(pass.replay_answer(title, site).unwrap_or_else(|| {
            pass.refuse(title);
            Err(Halt::Error)
        })),
        Some(Mode::Dropping { has_effects: false }) => Break(Err(Halt::Stopped)),
        Some(mode) => Continue(matches!(mode, Mode::Live)),
    });
    let is_journalled = match start {
        Break(answer) => return answer,
        Continue(is_journalled) => is_journalled,
    };
    title.note();
    let result = inside_step(|| in_tree(work));
    if !is_journalled {
        return result;
    }
    let add = |pass: &mut Pass, answer: Answer<'_>| _ = pass.add_step(title, site, Some(answer));
    current(|pass| pass.write(&result, |_| title.to_string(), add)).unwrap_or(Err(Halt::Error))
}

/// What a step keeps in the journal while it is awaited.
pub(super) enum Keep<'a> {
    Nothing,
    New(&'a mut dyn FnMut(&Scope<'_>) -> Kept),
    /// A tree or a section, which a replay loads from its bytes.
    Nested(&'a mut NewOrLoad<'a>),
}

type NewOrLoad<'a> = dyn FnMut(Option<&[u8]>) -> Result<Kept, CodecError> + 'a;

/// Begins a step that is awaited, unless the routine has failed or is being dropped.
pub(super) fn begin(title: Title<'_>, site: Site, keep: Keep<'_>) -> Option<StepId> {
    let is_nested = matches!(keep, Keep::Nested(_));
    let (step, start) = current(|pass| {
        if is_nested && !nesting::has_room() {
            pass.status.fail(Failure::TooDeep(title.to_string()));
        }
        match pass.mode_for(title)? {
            Mode::Dropping { .. } => None,
            Mode::Live => Some((pass.add_step(title, site, None), Start::Live)),
            Mode::Replay(_) => pass.replay_begin(title, site, is_nested),
        }
    })?;
    if let Start::Live = start {
        title.note();
    }
    let kept = match (start, keep) {
        (Start::Live, Keep::Nothing) => Ok(Kept::Nothing),
        (Start::Live, Keep::New(make)) => Ok(reveal(|| in_tree(make))),
        (Start::Live, Keep::Nested(make)) => make(None),
        (Start::Saved(bytes), Keep::Nested(load)) => {
            let loaded = load(Some(&bytes)).map_err(|it| Failure::InTree(title.to_string(), it.0));
            return current(|pass| pass.put_loaded(step, loaded));
        }
        _ => return Some(step),
    };
    current(|pass| {
        let kept =
            pass.status.check(kept.map_err(|it| Failure::Unsaveable(title.to_string(), it)))?;
        pass.open(step, kept);
        Some(step)
    })
}

enum Start {
    Live,
    Replayed,
    Saved(Vec<u8>),
}

/// An awaited step. It ends when its `source` does, and a replay does not poll that.
#[pin_project(PinnedDrop)]
#[must_use = "a step does nothing unless it is awaited"]
pub(super) struct Step<F> {
    /// `None` once it has ended. One that could not begin never does.
    step: Option<StepId>,
    #[pin]
    source: Option<F>,
}

impl<F> Step<F> {
    #[inline]
    pub(super) fn new(step: Option<StepId>, source: F) -> Self {
        Self { step, source: Some(source) }
    }
}

/// What a step is to do when it is polled.
enum Admission {
    Wait,
    Stop,
    /// Poll its source, with this waker instead of the one that it was given.
    Poll(Option<Waker>),
    EndAsBefore,
    ReplaySection,
}

impl<T: Serialize + DeserializeOwned, F: Future<Output = Result<T, Halt>>> Future for Step<F> {
    type Output = Result<T, Halt>;

    #[inline]
    fn poll(self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<Self::Output> {
        let (address, mut this) = ((&raw const *self).addr(), self.project());
        let Some((step, source)) = this.step.as_mut().zip(this.source.as_mut().as_pin_mut()) else {
            return Poll::Pending;
        };
        let admission = current(|pass| pass.admit(step, address, task.waker()));
        let step = *step;
        let result = match admission {
            Admission::Wait => return Poll::Pending,
            Admission::Stop => Err(Halt::Stopped),
            Admission::Poll(waker) => {
                let waker = waker.as_ref().unwrap_or(task.waker());
                ready!(source.poll(&mut Context::from_waker(waker)))
            }
            Admission::EndAsBefore => {
                *this.step = None;
                drop_source(this.source);
                return current(|pass| pass.replay_end(step)).map_or(Poll::Pending, Poll::Ready);
            }
            Admission::ReplaySection => {
                let _ = source.poll(task);
                return Poll::Pending;
            }
        };
        *this.step = None;
        drop_source(this.source);
        let (written, kept) = current(|pass| {
            let end = |pass: &mut Pass, answer: Answer<'_>| pass.end(step, answer);
            (pass.write(&result, |pass| pass.describe(step), end), pass.journal.close(step))
        });
        drop(kept);
        written.map_or(Poll::Pending, Poll::Ready)
    }
}

#[pinned_drop]
impl<F> PinnedDrop for Step<F> {
    #[inline]
    fn drop(self: Pin<&mut Self>) {
        let this = self.project();
        let Some(step) = *this.step else { return };
        // A section's function is dropped first, while its journal is still there.
        drop_source(this.source);
        drop(try_current(|pass| pass.give_up(step)));
    }
}

/// # Either mode
impl Pass {
    /// How to take the step, unless that cannot be done.
    #[inline]
    fn mode_for(&mut self, title: Title<'_>) -> Option<Mode> {
        match (self.status.mode, self.status.is_in_step) {
            // A guard that a section's closure had captured, which took its step in that section.
            (Mode::Replay(_), true) => return Some(Mode::Dropping { has_effects: false }),
            (_, true) => self.status.fail(Failure::InsideStep(title.to_string())),
            (Mode::Live, false) => {
                let room = self.recorder.check_room(&self.journal, title);
                self.status.check(room);
            }
            _ => {}
        }
        self.status.failure.is_none().then_some(self.status.mode)
    }

    fn admit(&mut self, step: &mut StepId, address: usize, waker: &Waker) -> Admission {
        let pinned_at = site::offset(address, &self.surroundings.future);
        match self.status.matching() {
            _ if !self.replayer.has_branches() => {}
            Matching::Place => self.correct_guess(step, pinned_at),
            _ => self.replayer.note_pinned(*step, pinned_at),
        }
        let step = *step;
        self.admitted = step;
        if self.status.is_in_step {
            self.status.fail(Failure::InsideStep(self.describe(step)));
        }
        if self.status.failure.is_some() {
            return Admission::Wait;
        }
        let is_direct = waker.data().addr() == self.surroundings.own_waker;
        if is_direct {
            self.has_listeners = true;
            self.journal.forget_waker(step);
        } else {
            self.journal.relay.get_or_insert_default().insert(step, waker);
        }
        match self.status.mode {
            Mode::Live => self.admit_live(step, pinned_at, is_direct),
            Mode::Replay(_) if self.replayer.ending() == Some(step) => Admission::EndAsBefore,
            Mode::Replay(_) => match self.kept(step) {
                Some(Kept::Section(it)) if it.journal.needs_replay => Admission::ReplaySection,
                _ => Admission::Wait,
            },
            Mode::Dropping { .. } => Admission::Wait,
        }
    }

    /// The step's future has been dropped before its end. Gives what is left to drop.
    fn give_up(&mut self, step: StepId) -> Option<Kept> {
        self.journal.forget_waker(step);
        let open = self.journal.get(step);
        match self.status.mode {
            Mode::Live => match open.filter(|open| open.has_running_trees()) {
                Some(open) => open.abandon(self.status.is_asked()),
                None => return Some(self.journal.close(step)),
            },
            Mode::Replay(_) if open.is_some_and(|open| open.standing == Standing::Awaited) => {
                self.status.fail(Failure::OtherAwait(self.describe(step)));
            }
            Mode::Replay(_) => self.replayer.awaited = self.replayer.awaited.saturating_sub(1),
            Mode::Dropping { .. } => {}
        }
        self.status.trees_have_news = true;
        None
    }
}

/// # Live
impl Pass {
    fn add_step(&mut self, title: Title<'_>, site: Site, answer: Option<Answer<'_>>) -> StepId {
        let future = &self.surroundings.future;
        let immediate =
            answer.map(|answer| Immediate { answer, handle_at: site.handle_at(future) });
        self.recorder.add_step(&mut self.journal, (title, immediate), site.branching(future))
    }

    fn open(&mut self, step: StepId, kept: Kept) {
        let is_tree = matches!(kept, Kept::Tree(_));
        self.journal.may_have_trees |= is_tree;
        self.status.trees_have_news |= is_tree;
        let (standing, begun_in) = (Standing::Awaited, self.status.frame);
        let is_cleanup = self.status.stop == StopState::Reported;
        self.journal.push(Open { step, standing, is_cleanup, begun_in, kept });
    }

    /// Has `add` journal a result, and gives it as a replay will. So a type that does not load, or
    /// loads as something else, shows on the first host.
    fn write<T: Serialize + DeserializeOwned>(
        &mut self,
        result: &Result<T, Halt>,
        describe: impl FnOnce(&Self) -> String,
        add: impl FnOnce(&mut Self, Answer<'_>),
    ) -> Option<Result<T, Halt>> {
        let mut bytes = mem::take(&mut self.scratch);
        bytes.clear();
        let encoded = result.as_ref().map_or(Ok(()), |it| codec::encode_exactly(it, &mut bytes));
        let answer = Answer::new(result.as_ref().map(|_| &bytes[..]).map_err(|halt| *halt));
        let read = encoded.and_then(|()| answer.decode());
        let read = read.map_err(|cause| Failure::Unsaveable(describe(self), cause));
        let read = self.status.check(read).filter(|_| self.status.failure.is_none())?;
        add(self, answer);
        self.scratch = bytes;
        Some(read)
    }

    fn admit_live(&mut self, step: StepId, pinned_at: u32, is_direct: bool) -> Admission {
        let may_end = self.admits.lets_end(step) && !self.recorder.is_in_round();
        let status = &mut self.status;
        let has_turn = match &mut self.journal.relay {
            Some(relay) if !is_direct => relay.admit(step, may_end, status.progress),
            _ => may_end,
        };
        if !has_turn {
            self.recorder.note_pending(self.journal.steps.wrapping_sub(step + 1), pinned_at);
            return Admission::Wait;
        }
        let Some(open) = self.journal.get(step) else {
            status.fail(Failure::Strayed);
            return Admission::Wait;
        };
        if status.is_asked() && !open.is_cleanup && !status.is_shielded {
            // The stop goes into what is running, and comes back as its end.
            match &mut open.kept {
                Kept::Tree(tree) if tree.has_begun() => {
                    status.trees_have_news |= tree.ask(Asker::Above);
                    return Admission::Wait;
                }
                Kept::Section(section) if section.journal.has_begun => {}
                _ => {
                    status.stop = StopState::Reported;
                    return Admission::Stop;
                }
            }
        }
        if self.yields(step) {
            return Admission::Wait;
        }
        Admission::Poll(is_direct.then(|| self.surroundings.parent.clone()))
    }

    fn end(&mut self, step: StepId, answer: Answer<'_>) {
        self.count_if_ready(step);
        self.status.note_progress();
        self.recorder.begin_round(&mut self.journal, Some((step, answer)));
    }
}

#[inline]
fn take_step<'a>(
    replayer: &mut Replayer,
    lines: &'a [u8],
    status: &Status,
    (title, site): (Title<'_>, Site),
    future: &Range<usize>,
) -> Option<(StepId, Option<Immediate<'a>>)> {
    if !replayer.has_branches() {
        return replayer.take_step(lines, title);
    }
    let step = (title, site.branching(future));
    replayer.take_branched_step(lines, step, status.matching(), &status.findings.places)
}

/// # In a replay
impl Pass {
    /// What the step gave, or `None` if the journal does not have it next.
    #[inline]
    pub(super) fn replay_answer<T: DeserializeOwned>(
        &mut self,
        title: Title<'_>,
        site: Site,
    ) -> Option<Result<T, Halt>> {
        let Self { replayer, journal, status, surroundings, .. } = self;
        let future = &surroundings.future;
        let (_, immediate) = take_step(replayer, &journal.lines, status, (title, site), future)?;
        let has_layout =
            journal.size as usize == future.len() && status.findings.layout != Layout::Changed;
        let read = match immediate {
            // It is the step of another branch, which ended its `select!` before this one was polled.
            Some(it) if has_layout && it.handle_at != site.handle_at(future) => {
                status.findings.layout = Layout::Doubted;
                Err(Failure::WrongGuess)
            }
            Some(it) => {
                it.answer.decode().map_err(|it| Failure::OtherResult(title.to_string(), it))
            }
            None => Err(Failure::Malformed),
        };
        Some(status.check(read).unwrap_or(Err(Halt::Error)))
    }

    #[cold]
    fn refuse(&mut self, title: Title<'_>) {
        self.status.fail(self.replayer.explain(&self.journal.lines, title));
    }

    fn replay_begin(
        &mut self,
        title: Title<'_>,
        site: Site,
        is_nested: bool,
    ) -> Option<(StepId, Start)> {
        let Self { replayer, journal, status, surroundings, .. } = self;
        let future = &surroundings.future;
        let Some((step, _)) = take_step(replayer, &journal.lines, status, (title, site), future)
        else {
            self.refuse(title);
            return None;
        };
        self.replayer.awaited += 1;
        Some(match self.kept(step) {
            Some(Kept::Unloaded(bytes)) if is_nested => (step, Start::Saved(mem::take(bytes))),
            _ => (step, Start::Replayed),
        })
    }

    /// Has a step take the place of its twin, if it was pinned where that one was.
    fn correct_guess(&mut self, step: &mut StepId, pinned_at: u32) {
        let twin = self.replayer.correct_guess(&self.journal.lines, *step, pinned_at);
        let Some(Some(twin)) = self.status.check(twin) else { return };
        // A tree or a section has been loaded with one branch's code already.
        let mut is_nested = |step| {
            matches!(self.kept(step), Some(Kept::Tree(_) | Kept::Section(_) | Kept::Unloaded(_)))
        };
        if is_nested(*step) || is_nested(twin) {
            self.status.fail(Failure::WrongGuess);
        }
        *step = twin;
    }

    fn put_loaded(&mut self, step: StepId, loaded: Result<Kept, Failure>) -> Option<StepId> {
        let (mut kept, open) = (self.status.check(loaded)?, self.journal.get(step)?);
        if let Kept::Section(section) = &mut kept {
            section.journal.is_abandoned = open.standing == Standing::Abandoned;
        }
        open.kept = kept;
        Some(step)
    }

    #[inline]
    fn replay_end<T: DeserializeOwned>(&mut self, step: StepId) -> Option<Result<T, Halt>> {
        self.journal.forget_waker(step);
        let read = self.replayer.take_ending(&self.journal.lines)?.decode();
        let read = read.map_err(|cause| Failure::OtherResult(self.describe(step), cause));
        self.status.check(read)
    }
}
