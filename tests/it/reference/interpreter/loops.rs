//! Loops.

use arborway::Outcome;

use super::run;
use super::scope::Scope;
use crate::generate::spec::{LONGEST_BACKOFF, Repeat, Spec};
use crate::support::{ERROR, FAILED, SKIPPED, STOPPED};

/// The rule of every loop: a lap that never suspended is followed on the next frame, and any other
/// lap at once.
struct Laps<'a> {
    scope: &'a Scope,
    /// The poll in which the last lap began.
    began_in: Option<u64>,
}

impl<'a> Laps<'a> {
    fn new(scope: &'a Scope) -> Self {
        Self { scope, began_in: None }
    }

    async fn begin(&mut self, child: &Spec) -> Outcome {
        if self.began_in == Some(self.scope.polls.get()) {
            self.scope.next_frame().await?;
        }
        // A lap that was started by hand counts as one that has suspended.
        self.began_in = (!self.scope.running.is_placed(child)).then(|| self.scope.polls.get());
        run(child, self.scope).await
    }
}

/// A lap that was started by hand runs even in a loop of none.
fn most_laps(count: Option<u32>, child: &Spec, scope: &Scope) -> u32 {
    count.unwrap_or(u32::MAX).max(scope.running.is_placed(child).into())
}

pub(super) async fn forever(child: &Spec, scope: &Scope) -> Outcome {
    let mut laps = Laps::new(scope);
    loop {
        if let outcome @ (ERROR | STOPPED) = laps.begin(child).await {
            return outcome;
        }
    }
}

pub(super) async fn repeat(rule: Repeat, child: &Spec, scope: &Scope) -> Outcome {
    let mut laps = Laps::new(scope);
    for _ in 0..most_laps(rule.laps, child, scope) {
        match laps.begin(child).await {
            FAILED if rule.despite_failure => {}
            outcome => outcome?,
        }
    }
    Ok(())
}

pub(super) async fn repeat_until_failure(child: &Spec, scope: &Scope) -> Outcome {
    let mut laps = Laps::new(scope);
    loop {
        match laps.begin(child).await {
            FAILED => return Ok(()),
            outcome => outcome?,
        }
    }
}

pub(super) async fn repeat_until(child: &Spec, test: &Spec, scope: &Scope) -> Outcome {
    let mut laps = Laps::new(scope);
    loop {
        if !scope.running.is_placed(test) {
            laps.begin(child).await?;
        }
        match run(test, scope).await {
            FAILED | SKIPPED => {}
            outcome => return outcome,
        }
    }
}

pub(super) async fn while_do(test: &Spec, body: &Spec, scope: &Scope) -> Outcome {
    let mut laps = Laps::new(scope);
    loop {
        if !scope.running.is_placed(body) {
            match laps.begin(test).await {
                FAILED => return Ok(()),
                outcome => outcome?,
            }
        }
        run(body, scope).await?;
    }
}

pub(super) async fn retry(
    attempts: Option<u32>,
    backoff: u32,
    child: &Spec,
    scope: &Scope,
) -> Outcome {
    let (mut laps, mut rest) = (Laps::new(scope), backoff);
    for attempt in 0..most_laps(attempts, child, scope) {
        if attempt > 0 {
            scope.wait(rest).await?;
            rest = LONGEST_BACKOFF.min(rest * 2);
        }
        match laps.begin(child).await {
            FAILED => {}
            outcome => return outcome,
        }
    }
    FAILED
}
