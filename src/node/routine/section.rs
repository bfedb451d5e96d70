//! Parts of a routine that have journals of their own, which are dropped when they end.

use std::mem;
use std::ops::ControlFlow::{self, Break, Continue};
use std::pin::Pin;
use std::task::{Context, Poll};

use pin_project::{pin_project, pinned_drop};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::failure::Failure;
use super::journal::{Journal, Kept, Open, Section};
use super::line::StepId;
use super::pass::{Pass, current, try_current};
use super::play::{drop_function, play};
use super::status::{Mode, Status};
use crate::Halt;
use crate::base::codec::{self, CodecError};
use crate::base::unwind::catch;

/// A section that is to begin with `state`, or the one that was `saved`.
pub(super) fn keep(state: &impl Serialize, saved: Option<&[u8]>) -> Result<Kept, CodecError> {
    let section = saved.map_or_else(|| beginning(state), Section::load)?;
    Ok(Kept::Section(Box::new(section)))
}

fn beginning(state: &impl Serialize) -> Result<Section, CodecError> {
    let mut section = Section::default();
    codec::encode_exactly(state, &mut section.state).map(|()| section)
}

/// Runs the only lap of a section.
pub(super) async fn once<F: Future>(work: impl FnOnce() -> F) -> F::Output {
    Lap::new(current(|pass| pass.admitted), async { work().await }).await
}

/// Runs lap after lap, from the state that the step has.
pub(super) async fn laps<S, T, F>(lap: impl FnOnce(S) -> F + Clone) -> Result<T, Halt>
where
    S: Serialize + DeserializeOwned,
    F: Future<Output = Result<ControlFlow<T, S>, Halt>>,
{
    let step = current(|pass| pass.admitted);
    loop {
        let state = current(|pass| pass.lap_state(step)).ok_or(Halt::Error)?;
        let lap = lap.clone();
        match Lap::new(step, async move { lap(state).await }).await? {
            Break(result) => return Ok(result),
            Continue(state) => drop(current(|pass| pass.next_lap(step, &state))),
        }
    }
}

#[pin_project(PinnedDrop)]
struct Lap<F: Future> {
    step: StepId,
    #[pin]
    function: Option<F>,
    /// It is held until the trees that the function abandoned have wound down.
    output: Option<F::Output>,
}

impl<F: Future> Lap<F> {
    /// `function` calls the user's closure too, in case that takes steps before it gives its future.
    fn new(step: StepId, function: F) -> Self {
        Self { step, function: Some(function), output: None }
    }
}

impl<F: Future> Future for Lap<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<F::Output> {
        let mut this = self.project();
        let step = *this.step;
        if let Some(function) = this.function.as_mut().as_pin_mut()
            && !current(|pass| pass.yields(step))
        {
            match with_section(step, |journal, status| {
                play(journal, status, function, task.waker())
            }) {
                Some(Ok(output)) => {
                    *this.output = Some(output);
                    this.function.set(None);
                }
                Some(Err(time)) => current(|pass| pass.wake_step_at(step, time)),
                None => {}
            }
        }
        let may_end = |pass: &mut Pass| {
            matches!(pass.status.mode, Mode::Live)
                && pass.status.failure.is_none()
                && !pass.journal.get(step).is_some_and(|open| Open::has_running_trees(open))
        };
        this.output.take_if(|_| current(may_end)).map_or(Poll::Pending, Poll::Ready)
    }
}

#[pinned_drop]
impl<F: Future> PinnedDrop for Lap<F> {
    fn drop(self: Pin<&mut Self>) {
        let mut this = self.project();
        if this.function.is_some() {
            with_section(*this.step, |journal, status| {
                let has_effects =
                    matches!(status.mode, Mode::Live | Mode::Dropping { has_effects: true });
                drop_function(journal, has_effects, || this.function.set(None));
            });
        }
    }
}

/// Lends `work` the step's own journal, and the routine's status.
fn with_section<T>(step: StepId, work: impl FnOnce(&mut Journal, &mut Status) -> T) -> Option<T> {
    let lend = |pass: &mut Pass| {
        let Kept::Section(section) = pass.kept(step)? else { return None };
        Some((mem::take(&mut section.journal), mem::take(&mut pass.status)))
    };
    let (mut journal, mut status) = try_current(lend)??;
    let result = catch(|| work(&mut journal, &mut status));
    current(|pass| {
        pass.status = status;
        pass.journal.may_have_trees |= journal.may_have_trees;
        if let Some(Kept::Section(section)) = pass.kept(step) {
            mem::swap(&mut section.journal, &mut journal);
        }
    });
    Some(result.unwrap_or_else(|panic| panic.resume()))
}

impl Pass {
    fn lap_state<S: DeserializeOwned>(&mut self, step: StepId) -> Option<S> {
        let state = match self.kept(step) {
            Some(Kept::Section(section)) => codec::decode(&section.state)
                .map_err(|cause| Failure::OtherResult(self.describe(step), cause)),
            _ => Err(Failure::Malformed),
        };
        self.status.check(state)
    }

    /// Gives the last lap's section, to be dropped.
    fn next_lap(&mut self, step: StepId, state: &impl Serialize) -> Option<Kept> {
        self.count_if_ready(step);
        let next =
            keep(state, None).map_err(|cause| Failure::Unsaveable(self.describe(step), cause));
        let (next, open) = (self.status.check(next)?, self.journal.get(step)?);
        open.begun_in = self.status.frame;
        Some(mem::replace(&mut open.kept, next))
    }
}
