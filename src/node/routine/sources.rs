//! What awaited steps wait for. Each is polled only while its step is the [admitted](Pass::admitted) one.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::{Context, Poll};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::failure::Failure;
use super::journal::Kept;
use super::line::Answer;
use super::pass::{Pass, current};
use super::step::inside_step;
use crate::base::time::Time;
use crate::cx::in_tree;
use crate::cx::or_halt::raise;
use crate::cx::saving::until_durable;
use crate::engine::context::budget::{self, Spent};
use crate::{Cx, Halt, IdempotencyKey, Outcome, Ticket};

pub(super) fn deadline() -> impl Future<Output = Outcome> {
    let poll = |pass: &mut Pass| {
        let (step, now) = (pass.admitted, pass.status.now);
        match pass.kept(step) {
            Some(&mut Kept::Deadline(deadline)) if deadline <= now => {
                return Poll::Ready(Ok(()));
            }
            Some(&mut Kept::Deadline(deadline)) => pass.wake_step_at(step, deadline),
            _ => pass.status.fail(Failure::Malformed),
        }
        Poll::Pending
    };
    poll_fn(move |_| current(poll))
}

/// Polls a future that may use a `Cx`, and anything of tokio's.
pub(super) async fn outside<F: Future>(future: impl FnOnce() -> F) -> F::Output {
    let mut future = pin!(inside_step(future));
    poll_fn(|task| poll_outside(future.as_mut(), task)).await
}

fn poll_outside<F: Future>(future: Pin<&mut F>, task: &Context<'_>) -> Poll<F::Output> {
    inside_step(|| budget::poll_leaf(future, task.waker(), &0.into())).unwrap_or_else(|Spent| {
        current(|pass| pass.wake_step_at(pass.admitted, Time::NEXT_FRAME));
        Poll::Pending
    })
}

/// Waits until the step's key is durable, and gives it.
pub(super) async fn durable_key() -> Result<IdempotencyKey, Halt> {
    until_durable().await.map_err(raise)?;
    let key = |pass: &mut Pass| {
        let Some(&mut Kept::Key(node, count)) = pass.kept(pass.admitted) else {
            pass.status.fail(Failure::Malformed);
            return Err(Halt::Error);
        };
        Ok(in_tree(|scope| IdempotencyKey::new(scope, node, count)))
    };
    current(key)
}

/// Issues a ticket, unless this host has done so or the answer has come, and waits for that if
/// `issue` says to.
pub(super) async fn ticket<A: 'static, W: 'static, T>(
    issue: impl FnOnce(&mut A, &mut W, Ticket<T>) -> bool,
) -> Result<T, Halt>
where
    T: Serialize + DeserializeOwned + Send + 'static,
{
    if current(|pass| matches!(pass.kept(pass.admitted), Some(Kept::Nothing))) {
        let cx = Cx::current();
        let (ticket, reply) = Ticket::new(cx.id());
        current(|pass| pass.kept(pass.admitted).map(|kept| *kept = Kept::Ticket(Box::new(reply))));
        if !cx.with(|agent, world| issue(agent, world, ticket)) {
            std::future::pending::<()>().await;
        }
    }
    answer().await
}

/// Waits for what a ticket or a tree ends with.
pub(super) fn answer<T: DeserializeOwned>() -> impl Future<Output = Result<T, Halt>> {
    poll_fn(|task| {
        current(|pass| {
            let step = pass.admitted;
            let read = match pass.kept(step) {
                Some(Kept::Answer(answer)) => Answer::of(answer).decode(),
                Some(Kept::Ticket(reply)) => std::task::ready!(reply.poll(Some(task)))
                    .and_then(|answer| Answer::of(&answer).decode()),
                _ => return Poll::Pending,
            };
            let read = read.map_err(|cause| Failure::Unsaveable(pass.describe(step), cause));
            pass.status.check(read).map_or(Poll::Pending, Poll::Ready)
        })
    })
}
