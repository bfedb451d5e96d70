//! Decorators, other than loops and guards.

use arborway::{Outcome, StopCause};

use super::leaves::{Life, reach, verdict};
use super::parallel::end_all;
use super::scope::{Branch, Defer, Scope, next_poll};
use super::ticker::Ticker;
use super::{guards, loops, own};
use crate::generate::spec::{CHANCE, Cooldown, Decorator, Spec, Tag, Timeout};
use crate::support::{ERROR, FAILED, SKIPPED, STOPPED};

pub(super) async fn run(decorator: Decorator, node: &Spec, scope: &Scope) -> Outcome {
    use super::run;

    let (tag, child, second) = (node.tag, &node.children[0], || &node.children[1]);
    match decorator {
        Decorator::Invert | Decorator::ForceSuccess | Decorator::ForceFailure => {
            map(decorator, run(child, scope).await)
        }
        Decorator::Timeout(rule) => timeout(rule, child, scope).await,
        Decorator::AtLeast { frames, holds_failure } => {
            let (earliest, outcome) = (scope.after(frames), run(child, scope).await);
            if outcome.is_ok() || (outcome == FAILED && holds_failure) {
                scope.wait_until(earliest).await?;
            }
            outcome
        }
        Decorator::Cooldown(rule) => cooldown(rule, tag, child, scope).await,
        Decorator::Chance => {
            verdict(scope.dice.roll() < CHANCE)?;
            run(child, scope).await
        }
        Decorator::Once { then_skips } => {
            if let Some(result) = scope.memory(tag).first_result {
                return if then_skips { SKIPPED } else { result };
            }
            let outcome = run(child, scope).await;
            scope.memory(tag).first_result = matches!(outcome, Ok(()) | FAILED).then_some(outcome);
            outcome
        }
        Decorator::RunWhile(checks) => run_while(checks, child, scope).await,
        Decorator::Service { every } => service(every, child, second(), scope).await,
        Decorator::Limit { fails } => {
            let place = Place::queue_for(tag, scope);
            verdict(place.is_held() || !fails)?;
            scope.wait_for(|| place.is_held().then_some(())).await?;
            run(child, scope).await
        }
        Decorator::Finally => {
            let outcome = run(child, scope).await;
            _ = run(second(), &scope.for_cleanup()).await;
            outcome
        }
        Decorator::OnStop { frames } => {
            let outcome = run(child, scope).await;
            if outcome == STOPPED {
                let cleanup = scope.for_cleanup();
                let _future = Life::new(tag, scope);
                reach(tag, "tidy", &cleanup);
                cleanup.wait(frames).await?;
            }
            outcome
        }
        Decorator::OnError => match run(child, scope).await {
            ERROR => {
                scope.has_caught.set(true);
                run(second(), scope).await
            }
            outcome => outcome,
        },
        Decorator::Uninterruptible => run(child, &scope.masked()).await,
        Decorator::Grace(frames) => grace(frames, child, scope).await,
        Decorator::Guard(rule) => guards::guard(rule, tag, child, scope).await,
        Decorator::Forever => loops::forever(child, scope).await,
        Decorator::Repeat(rule) => loops::repeat(rule, child, scope).await,
        Decorator::RepeatUntilFailure => loops::repeat_until_failure(child, scope).await,
        Decorator::RepeatUntil => loops::repeat_until(child, second(), scope).await,
        Decorator::Retry { attempts, backoff } => {
            loops::retry(attempts, backoff, child, scope).await
        }
        Decorator::OwnDelay(frames) => own::delay(frames, child, scope).await,
        Decorator::OwnTimeout(frames) => own::timeout(frames, child, scope).await,
    }
}

/// Changes success and failure, and nothing else.
pub(super) fn map(decorator: Decorator, outcome: Outcome) -> Outcome {
    match (decorator, outcome) {
        (Decorator::Invert | Decorator::ForceFailure, Ok(())) => FAILED,
        (Decorator::Invert | Decorator::ForceSuccess, FAILED) => Ok(()),
        _ => outcome,
    }
}

async fn timeout(rule: Timeout, child: &Spec, scope: &Scope) -> Outcome {
    let (mut branch, limit) = (Branch::new(child, scope), scope.after(rule.frames));
    // The child is polled first, so its result beats the limit. That runs out even under a stop.
    loop {
        if scope.is_stopping() && scope.now() >= limit && !rule.lets_finish {
            break;
        }
        if let Some(outcome) = branch.poll() {
            return outcome;
        }
        if scope.now() >= limit {
            break;
        }
        next_poll!();
    }
    if !rule.lets_finish {
        branch.stop(StopCause::Timeout, rule.within).await;
        return rule.outcome;
    }
    next_poll!();
    if branch.end().await == ERROR { ERROR } else { rule.outcome }
}

async fn cooldown(rule: Cooldown, tag: Tag, child: &Spec, scope: &Scope) -> Outcome {
    let cools_until = |time| scope.memory(tag).cools_until = time;
    let over_at = scope.memory(tag).cools_until;
    verdict(scope.now() >= over_at || !rule.fails)?;
    scope.wait_until(over_at).await?;

    let cool = || cools_until(scope.after(rule.frames));
    cool();
    // The child may end in any way, even by being dropped.
    let after_child = rule.after_child.then(|| Defer(cool));
    let outcome = super::run(child, scope).await;
    drop(after_child);
    if outcome == SKIPPED || (outcome == FAILED && rule.resets) {
        cools_until(over_at);
    }
    outcome
}

async fn run_while(checks: u32, child: &Spec, scope: &Scope) -> Outcome {
    // The check comes first on each frame, and fails once it has passed `checks` times.
    let done_at = scope.after(checks);
    verdict(checks > 0)?;
    let mut branch = Branch::new(child, scope);
    match branch.run_unless(|| (scope.now() >= done_at).then_some(())).await {
        Ok(outcome) => outcome,
        Err(()) => {
            branch.stop(StopCause::Guard, None).await;
            FAILED
        }
    }
}

async fn service(every: Option<u32>, child: &Spec, service: &Spec, scope: &Scope) -> Outcome {
    let mut ticker = Ticker::every(every);
    ticker.look(scope);
    if let outcome @ (ERROR | STOPPED) = super::run(service, scope).await {
        return outcome;
    }
    ticker.skip_frame(scope);
    let (mut child, mut serving) = (Branch::new(child, scope), None::<Branch>);
    let (outcome, rest) = loop {
        if let Some(outcome) = child.poll() {
            break (outcome, serving);
        }
        next_poll!();
        if scope.is_stopping() {
            end_all([child].into_iter().chain(serving).collect()).await;
            return STOPPED;
        }
        if serving.is_none() && ticker.tick(scope) {
            serving = Some(Branch::new(service, scope));
        }
        match serving.as_mut().and_then(Branch::poll) {
            Some(ERROR) => break (ERROR, Some(child)),
            Some(_) => {
                serving = None;
                ticker.skip_frame(scope);
            }
            None => {}
        }
    };
    if let Some(rest) = rest {
        rest.stop(if outcome == ERROR { StopCause::Error } else { StopCause::Parent }, None).await;
    }
    outcome
}

/// A request from outside gets at most `frames` here.
async fn grace(frames: u32, child: &Spec, scope: &Scope) -> Outcome {
    let mut branch = Branch::new(child, &scope.with_grace(frames));
    loop {
        if let Some(cause) = scope.stop_cause() {
            branch.stop(cause, None).await;
            return STOPPED;
        }
        if let Some(outcome) = branch.poll() {
            return outcome;
        }
        next_poll!();
    }
}

/// The pool's one place, or a spot in its queue.
struct Place<'a>(Tag, &'a Scope);

impl<'a> Place<'a> {
    fn queue_for(node: Tag, scope: &'a Scope) -> Self {
        scope.world.pool.borrow_mut().push((scope.id, node));
        Self(node, scope)
    }

    fn is_held(&self) -> bool {
        self.1.world.pool.borrow()[0] == (self.1.id, self.0)
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        let was_held = self.is_held();
        let mut pool = self.1.world.pool.borrow_mut();
        pool.retain(|holder| *holder != (self.1.id, self.0));
        if was_held && !pool.is_empty() {
            self.1.is_woken.set(true);
        }
    }
}
