//! Named states, and the transitions between them.

use std::cell::RefCell;

use arborway::{Outcome, StopCause};

use super::scope::{Branch, Scope};
use super::sensor::Sensor;
use crate::generate::spec::{Spec, States, Test, Transition, Trigger};
use crate::support::ERROR;

/// The transitions that lead from `state`, as they were written.
fn leading_from(rule: States, node: &Spec, state: usize) -> impl Iterator<Item = Transition> {
    let leads = move |it: &Transition| it.from.map_or(it.to != state, |from| from == state);
    rule.among(node.children.len()).filter(leads)
}

pub(super) fn successor(
    rule: States,
    node: &Spec,
    state: usize,
    outcome: Outcome,
) -> Option<usize> {
    let fits = |it: &Transition| matches!(it.on, Trigger::Outcome(on) if on == outcome);
    leading_from(rule, node, state).find(fits).map(|it| it.to)
}

pub(super) async fn run(rule: States, node: &Spec, scope: &Scope) -> Outcome {
    let mut state = scope.running.placed_among(&node.children).unwrap_or(0);
    let reads_mail = |state| {
        leading_from(rule, node, state).any(|it| matches!(it.on, Trigger::Mail))
            || node.children[state].has_transition_on_mail()
    };
    loop {
        let mut branch = Branch::new(&node.children[state], scope);
        let (next, cause) = match run_state(rule, node, state, &mut branch, scope).await {
            Ok(outcome) => match successor(rule, node, state, outcome) {
                Some(next) => (next, None),
                None => return outcome,
            },
            Err((next, cause)) => (next, Some(cause)),
        };
        // A message that no transition was waiting for does not take one later.
        if cause != Some(StopCause::Error) && reads_mail(next) && !reads_mail(state) {
            scope.mail.borrow_mut().clear();
        }
        if let Some(cause) = cause.filter(|_| scope.running.has(&node.children[state])) {
            branch.stop(cause, rule.within).await;
        }
        scope.go_on()?;
        if cause == Some(StopCause::Error) {
            return ERROR;
        }
        state = next;
    }
}

/// Where a test leads, and why the state is stopped.
type Objection = (usize, StopCause);

/// Runs a state to its end, unless a test holds or breaks first.
async fn run_state(
    rule: States,
    node: &Spec,
    state: usize,
    branch: &mut Branch<'_>,
    scope: &Scope,
) -> Result<Outcome, Objection> {
    // A state that was started by hand counts as having been entered earlier.
    let is_placed = branch.is_placed();
    let tests = RefCell::new(Vec::from_iter(
        leading_from(rule, node, state).filter_map(|it| tester(it, rule, node, is_placed, scope)),
    ));
    let object = || tests.borrow_mut().iter_mut().find_map(|test| test());
    let rest = || tests.borrow_mut().clear();
    let at_once = if is_placed { None } else { branch.poll() };
    let outcome = match at_once {
        Some(outcome) => outcome,
        None if is_placed => scope.resting_in_a_stop(rest, branch.run_unless(object)).await?,
        None => scope.resting_in_a_stop(rest, branch.go_on_unless(object)).await?,
    };
    if successor(rule, node, state, outcome).is_some() {
        scope.has_caught.update(|has_caught| has_caught || outcome == ERROR);
        if at_once.is_some() {
            if let Err(halt) = scope.next_frame().await {
                return Ok(Err(halt));
            }
            object().map_or(Ok(()), Err)?;
        }
    }
    Ok(outcome)
}

/// What tries a transition's test, from the frame after its state's first.
fn tester<'a>(
    Transition { to, on, .. }: Transition,
    rule: States,
    node: &Spec,
    is_due: bool,
    scope: &'a Scope,
) -> Option<Box<dyn FnMut() -> Option<Objection> + 'a>> {
    match on {
        Trigger::Outcome(_) => None,
        Trigger::Mail => {
            let (began_in, mut listening) = (scope.frame(), None);
            Some(Box::new(move || {
                (is_due || scope.frame() != began_in).then_some(())?;
                listening.get_or_insert_with(|| scope.listen());
                scope.read_mail().map(|_| (to, StopCause::Transition))
            }))
        }
        Trigger::Test(test) => {
            let is_on_keys =
                matches!(test, Test::Key(..) | Test::KeyMatches(..) | Test::EitherKey(..));
            let mut sensor = Sensor::new(test, node.tag, rule.every.filter(|_| !is_on_keys));
            if !is_due {
                sensor.skip_frame(scope);
            }
            Some(Box::new(move || match sensor.read(scope)? {
                Ok(()) => Some((to, StopCause::Transition)),
                ERROR => Some((to, StopCause::Error)),
                Err(_) => None,
            }))
        }
    }
}
