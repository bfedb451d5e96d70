//! The built-in leaves, and what the generator's own leaves do under the rules for leaves.

use std::panic::resume_unwind;
use std::time::Duration;

use arborway::{Halt, Outcome};

use super::scope::{Defer, Scope};
use super::sensor::{Sensor, answer};
use crate::generate::spec::{Cast, Chore, Leaf, Stepper, Tag, Test};
use crate::generate::{Deed, Line};
use crate::support::{Driver, ERROR, FAILED, FRAME, STOPPED};

pub(super) async fn run(leaf: Leaf, tag: Tag, scope: &Scope) -> Outcome {
    let world = &scope.world;
    if let Some(outcome) = effect(leaf, tag, scope) {
        return outcome;
    }
    match leaf {
        Leaf::Test(test) => loop {
            match answer(test, tag, scope) {
                Some(outcome) => break outcome,
                None => scope.next_frame().await?,
            }
        },
        Leaf::Succeed => Ok(()),
        Leaf::Fail => FAILED,
        Leaf::Idle => scope.wait_for(|| None).await,
        Leaf::Wait { frames, jitter } => {
            scope.wait_until(scope.now() + scope.dice.vary(FRAME * frames, FRAME * jitter)).await
        }
        Leaf::WaitWithInput(input) => scope.wait(if world.input(input) { 5 } else { 2 }).await,
        Leaf::WaitFromKey => scope.wait(3).await,
        Leaf::Linger => scope.wait(scope.deeds.get()).await,
        Leaf::WaitUntil { test, every } => wait_until(test, tag, every, scope).await,
        Leaf::Step(stepper) => step(stepper, tag, scope).await,
        Leaf::Receive | Leaf::ReceiveAll => {
            let _listens = scope.listen();
            let first = scope.wait_for(|| scope.read_mail()).await?;
            log(tag, Deed::Mail(first), scope);
            let next = || scope.mail.borrow_mut().pop_front();
            while let Some(message) = matches!(leaf, Leaf::ReceiveAll).then(next).flatten() {
                log(tag, Deed::Mail(message), scope);
            }
            Ok(())
        }
        Leaf::Request { frames, succeeds } => {
            log(tag, Deed::Job, scope);
            let due = world.frame.get() + u64::from(frames);
            scope.wait_for(|| (world.frame.get() >= due).then_some(())).await?;
            verdict(succeeds)
        }
        Leaf::Cast(rule) => cast(rule, tag, scope).await,
        Leaf::Patrol { legs } => {
            let _future = Life::new(tag, scope);
            for leg in 0..legs {
                scope.wait(2).await?;
                log(tag, Deed::Leg(leg), scope);
            }
            Ok(())
        }
        Leaf::Stroll { legs, chore } => {
            let _future = Life::new(tag, scope);
            for leg in 0..legs {
                log(tag, Deed::Leg(leg), scope);
                do_chore(chore, leg, scope);
                scope.next_frame().await?;
            }
            Ok(())
        }
        Leaf::Vigil { cleanup } => vigil(cleanup, tag, scope).await,
        Leaf::Deaf => {
            let _future = Life::new(tag, scope);
            reach(tag, "doze", scope);
            // It is not listening, so a stop drops it at once.
            scope.wait_for(|| None).await
        }
        Leaf::Summon { .. } if world.driver == Driver::Run => ERROR,
        Leaf::Summon { frames } => {
            let _future = Life::new(tag, scope);
            let add = world.admit(frames, Some(scope.id));
            scope.wait_for(|| add.exit.get()).await?
        }
        Leaf::Effect(_) | Leaf::SetKey(..) | Leaf::Recall | Leaf::Recheck | Leaf::Send => {
            unreachable!("an effect is over at once")
        }
    }
}

/// Runs the leaf if it is an effect.
pub(super) fn effect(leaf: Leaf, tag: Tag, scope: &Scope) -> Option<Outcome> {
    match leaf {
        Leaf::Test(test @ Test::Broken(_)) => return answer(test, tag, scope),
        Leaf::Effect(outcome) => {
            log(tag, Deed::Effect, scope);
            return Some(outcome);
        }
        Leaf::Send => {
            let first = scope.world.agent(0.into());
            return Some(verdict(first.is_some_and(|agent| agent.deliver(scope.deeds.get()))));
        }
        Leaf::SetKey(key, value) => scope.set_key(key, value),
        Leaf::Recheck => scope.recheck(),
        Leaf::Recall => {
            let count = scope.memory(tag).recalls;
            scope.memory(tag).recalls += 1;
            let (roll, has_caught) = (scope.dice.roll(), scope.has_caught.get());
            log(tag, Deed::Recall { count, roll, has_caught }, scope);
        }
        _ => return None,
    }
    Some(Ok(()))
}

async fn wait_until(test: Test, tag: Tag, every: Option<u32>, scope: &Scope) -> Outcome {
    let mut sensor = Sensor::new(test, tag, every);
    sensor.ask(scope);
    scope.wait_for(|| sensor.read(scope).filter(|answer| *answer != FAILED)).await?
}

async fn step(rule: Stepper, tag: Tag, scope: &Scope) -> Outcome {
    let world = &scope.world;
    // `Blocked` starts it over, test and all.
    loop {
        verdict(may_start(rule, tag, scope))?;
        if !rule.blocked_by.is_some_and(|input| world.input(input)) {
            break;
        }
        scope.next_frame().await?;
    }
    let began_in = scope.polls.get();
    for calls in 0.. {
        let dt = dt(calls == 0, scope);
        log(tag, Deed::Step { calls, is_start: calls == 0, dt }, scope);
        do_chore(rule.chore, calls, scope);
        if calls == rule.frames {
            return rule.outcome;
        }
        if scope.next_frame().await == STOPPED {
            break;
        }
    }
    // `on_cancel` is called at once, and then on each frame.
    for calls in rule.cancel.into_iter().flat_map(|last| 0..=last) {
        if calls > 0 {
            scope.masked().next_frame().await?;
        }
        log(tag, Deed::Cancel { calls, dt: dt(scope.polls.get() == began_in, scope) }, scope);
    }
    STOPPED
}

pub(super) fn may_start(rule: Stepper, tag: Tag, scope: &Scope) -> bool {
    rule.start_if.inspect(|_| tested(tag, scope)).is_none_or(|input| scope.world.input(input))
}

fn dt(is_starting: bool, scope: &Scope) -> Duration {
    if is_starting { scope.dt.get().starting } else { scope.dt.get().busy }
}

fn do_chore(chore: Option<Chore>, calls: u32, scope: &Scope) {
    match chore.filter(|_| calls % 2 == 1) {
        Some(Chore::Toggle(key)) => scope.set_key(key, !scope.key(key)),
        Some(Chore::Recheck) => scope.recheck(),
        None => {}
    }
}

async fn cast(rule: Cast, tag: Tag, scope: &Scope) -> Outcome {
    let _future = Life::new(tag, scope);
    reach(tag, "pay", scope);
    if rule.is_shielded {
        // A shield leaves the stop for the next wait.
        scope.masked().wait(2).await?;
    }
    if scope.wait(rule.frames).await == STOPPED {
        reach(tag, "hear", scope);
        // The stop has been reported, and later waits run normally.
        scope.masked().wait(rule.cleanup).await?;
    }
    reach(tag, "end", scope);
    rule.outcome
}

async fn vigil(cleanup: u32, tag: Tag, scope: &Scope) -> Outcome {
    let _future = Life::new(tag, scope);
    reach(tag, "doze", scope);
    {
        // Any kind of stop cancels the token, which is a wake-up.
        let _cancels = Defer(|| scope.is_woken.set(true));
        _ = scope.wait_for(|| None::<()>).await;
    }
    reach(tag, "hear", scope);
    scope.masked().wait(cleanup).await?;
    reach(tag, "end", scope);
    Ok(())
}

pub(super) fn verdict(succeeds: bool) -> Outcome {
    succeeds.then_some(()).ok_or(Halt::Failed)
}

pub(super) fn reach(tag: Tag, point: &'static str, scope: &Scope) {
    log(tag, Deed::Reached(point, scope.stop_reason()), scope);
}

pub(super) fn tested(tag: Tag, scope: &Scope) {
    write(tag, Deed::Tested, scope);
}

fn log(tag: Tag, deed: Deed, scope: &Scope) {
    scope.deeds.update(|deeds| deeds + 1);
    write(tag, deed, scope);
    if scope.world.is_cursed.take() {
        resume_unwind(Box::new(tag));
    }
}

fn write(tag: Tag, deed: Deed, scope: &Scope) {
    let line = Line { agent: scope.id, now: scope.now(), tag, deed, aside: None };
    scope.world.log.borrow_mut().push(line);
}

/// Stands for a user's future, for as long as the crate should keep that.
pub(super) struct Life<'a>(Tag, &'a Scope);

impl<'a> Life<'a> {
    pub(super) fn new(tag: Tag, scope: &'a Scope) -> Self {
        write(tag, Deed::Opened, scope);
        Self(tag, scope)
    }
}

impl Drop for Life<'_> {
    fn drop(&mut self) {
        write(self.0, Deed::Dropped, self.1);
    }
}
