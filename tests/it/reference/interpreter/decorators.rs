//! Decorators, other than loops and guards.

use std::time::Duration;

use arborway::{Outcome, StopCause};

use super::leaves::{Life, reach, tested, verdict};
use super::orders::{Part, obey};
use super::parallel::end_all;
use super::pool::Place;
use super::scope::{Branch, Defer, Scope, next_poll};
use super::ticker::Ticker;
use super::{guards, loops, own};
use crate::generate::spec::{CHANCE, Cooldown, Decorator, Spec, Tag, Timeout};
use crate::support::{ERROR, FAILED, SKIPPED, STOPPED};

pub(super) async fn run(decorator: Decorator, node: &Spec, scope: &Scope) -> Outcome {
    use super::run;

    let (tag, child, second) = (node.tag, &node.children[0], || &node.children[1]);
    // A child that was started by hand has been let in, with no questions asked.
    let placed = scope.running.placed_among(&node.children);
    match decorator {
        Decorator::Finally if placed == Some(1) => cleanup_alone(second(), scope).await,
        Decorator::OnError if placed == Some(1) => run(second(), scope).await,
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
            verdict(placed.is_some() || scope.dice.roll() < CHANCE)?;
            run(child, scope).await
        }
        Decorator::Once { then_skips } => {
            if let (Some(result), None) = (scope.memory(tag).first_result, placed) {
                return if then_skips { SKIPPED } else { result };
            }
            let outcome = run(child, scope).await;
            if matches!(outcome, Ok(()) | FAILED) {
                scope.memory(tag).first_result = Some(outcome);
            }
            outcome
        }
        Decorator::FreshMemory => {
            if placed.is_none() {
                scope.forget(child);
            }
            run(child, scope).await
        }
        Decorator::RunWhile(checks) => run_while(checks, tag, child, scope).await,
        Decorator::Service { every } => service(every, child, second(), scope).await,
        Decorator::Limit { fails } => {
            let place = Place::claim(tag, placed.is_some(), scope);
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
                let tidy = async move |scope: Scope| {
                    let _future = Life::new(tag, &scope);
                    reach(tag, "tidy", &scope);
                    scope.wait(frames).await
                };
                _ = obey(node, Part::Cleanup, &scope.for_cleanup(), tidy).await;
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

/// A `finally` that is started at its cleanup has no child's outcome to keep, and succeeds.
async fn cleanup_alone(cleanup: &Spec, scope: &Scope) -> Outcome {
    let mut cleanup = Branch::new(cleanup, &scope.for_cleanup());
    while cleanup.poll().is_none() {
        next_poll!();
        // The crate gives this stop as the cleanup's reason, though it has stopped no child.
        if scope.is_stopping() {
            scope.world.give_up();
        }
    }
    Ok(())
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
    let cool = || cools_until(scope.after(rule.frames));
    // A start by hand neither waits for the cooldown nor begins one.
    let is_placed = scope.running.is_placed(child);
    if !is_placed {
        verdict(scope.now() >= over_at || !rule.fails)?;
        scope.wait_until(over_at).await?;
        cool();
    }
    // The child may end in any way, even by being dropped.
    let after_child = (rule.after_child && !is_placed).then(|| Defer(cool));
    let outcome = super::run(child, scope).await;
    drop(after_child);
    if outcome == SKIPPED || (outcome == FAILED && rule.resets) {
        cools_until(Duration::ZERO);
    } else if rule.after_child && outcome != STOPPED {
        cool();
    }
    outcome
}

async fn run_while(checks: u32, tag: Tag, child: &Spec, scope: &Scope) -> Outcome {
    // The check comes first on each frame, and fails once it has passed `checks` times.
    let (mut ticker, mut left) = (Ticker::every(None), 0..checks);
    let mut fails = || {
        ticker.tick(scope).then(|| tested(tag, scope))?;
        left.next().is_none().then_some(())
    };
    let mut branch = Branch::new(child, scope);
    verdict(branch.is_placed() || fails().is_none())?;
    match branch.run_unless(fails).await {
        Ok(outcome) => outcome,
        Err(()) => {
            branch.stop(StopCause::Guard, None).await;
            FAILED
        }
    }
}

async fn service(every: Option<u32>, child: &Spec, service: &Spec, scope: &Scope) -> Outcome {
    let mut ticker = Ticker::every(every);
    let (mut child, mut serving) = (Branch::new(child, scope), None::<Branch>);
    // A child that was started by hand does not wait for the service's first run.
    if !child.is_placed() {
        if !scope.running.is_placed(service) {
            ticker.look(scope);
        }
        if let outcome @ (ERROR | STOPPED) = super::run(service, scope).await {
            return outcome;
        }
        ticker.skip_frame(scope);
    }
    let (outcome, rest) = loop {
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
        if let Some(outcome) = child.poll() {
            break (outcome, serving);
        }
        next_poll!();
        if scope.is_stopping() {
            end_all([child].into_iter().chain(serving).collect()).await;
            return STOPPED;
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
