//! A re-check: how a node would end if it were started now, found without changing its state.

use arborway::Outcome;

use super::choice::{best, pick};
use super::decorators::map;
use super::dice::Dice;
use super::guards::last_answer;
use super::leaves::{effect, may_start, tested};
use super::parallel::judge;
use super::scope::Scope;
use super::sensor::answer;
use super::serial::{order, passes};
use super::states::successor;
use crate::generate::spec::{CHANCE, Composite, Decorator, Kind, Leaf, Spec, Tag, Test};
use crate::support::{ERROR, FAILED, SKIPPED, STOPPED};

/// Each method gives `None` if it reaches anything that is not a test.
pub(super) struct Probe<'a> {
    scope: &'a Scope,
    runs_effects: bool,
}

impl<'a> Probe<'a> {
    pub(super) fn new(scope: &'a Scope, runs_effects: bool) -> Self {
        Self { scope, runs_effects }
    }

    /// A copy, so that no roll is used up.
    fn dice(&self) -> Dice {
        self.scope.dice.clone()
    }

    pub(super) fn node(&self, node: &Spec) -> Option<Outcome> {
        let outcome = match node.kind {
            Kind::Leaf(leaf) => self.leaf(leaf, node.tag),
            Kind::Decorator(decorator) => self.decorator(decorator, node),
            Kind::Composite(composite) => self.composite(composite, node),
        };
        outcome.map(|outcome| if outcome == STOPPED { FAILED } else { outcome })
    }

    fn leaf(&self, leaf: Leaf, tag: Tag) -> Option<Outcome> {
        match leaf {
            Leaf::Succeed => Some(Ok(())),
            Leaf::Fail => Some(FAILED),
            Leaf::Test(test) if !matches!(test, Test::Slow { .. } | Test::Broken(_)) => {
                answer(test, tag, self.scope)
            }
            Leaf::Step(step) => (!may_start(step, tag, self.scope)).then_some(FAILED),
            Leaf::WaitUntil { test, .. } => {
                self.leaf(Leaf::Test(test), tag).filter(|answer| *answer != FAILED)
            }
            _ if self.runs_effects => effect(leaf, tag, self.scope),
            _ => None,
        }
    }

    fn decorator(&self, decorator: Decorator, node: &Spec) -> Option<Outcome> {
        let (scope, tag) = (self.scope, node.tag);
        let (child, second) = (|| self.node(&node.children[0]), || self.node(&node.children[1]));
        // An effect that would have to be remembered, or would need a place, is not rerun.
        let tests = || Self::new(scope, false).node(&node.children[0]);
        match decorator {
            Decorator::Invert | Decorator::ForceSuccess | Decorator::ForceFailure => {
                Some(map(decorator, child()?))
            }
            Decorator::Timeout(_)
            | Decorator::Service { .. }
            | Decorator::Finally
            | Decorator::OnStop { .. }
            | Decorator::Uninterruptible
            | Decorator::Grace(_) => child(),
            Decorator::AtLeast { frames, holds_failure } => child().filter(|outcome| {
                frames == 0 || !(outcome.is_ok() || (*outcome == FAILED && holds_failure))
            }),
            Decorator::Cooldown(rule) if scope.now() < scope.memory(tag).cools_until => {
                rule.fails.then_some(FAILED)
            }
            Decorator::Cooldown(_) => child(),
            Decorator::Chance if self.dice().roll() < CHANCE => child(),
            Decorator::Chance => Some(FAILED),
            Decorator::Once { then_skips } => {
                let result = scope.memory(tag).first_result;
                result.map(|result| if then_skips { SKIPPED } else { result }).or_else(tests)
            }
            Decorator::FreshMemory => {
                scope.forget(node);
                child()
            }
            Decorator::Limit { .. } if scope.world.pool.borrow().has_room() => child(),
            Decorator::Limit { fails: true } => Some(FAILED),
            Decorator::Limit { fails: false } => tests(),
            Decorator::Guard(rule) => {
                let answer = self.leaf(Leaf::Test(rule.test), tag);
                let answer = answer.or_else(|| last_answer(tag, scope));
                answer?.map_or_else(|halt| Some(Err(halt)), |()| child())
            }
            Decorator::RunWhile(checks) => {
                tested(tag, scope);
                if checks == 0 { Some(FAILED) } else { child() }
            }
            Decorator::OnError => {
                child().and_then(|it| if it == ERROR { second() } else { Some(it) })
            }
            // Only the first lap is probed, since a second would wait for a frame.
            Decorator::Forever => child().filter(|outcome| *outcome == ERROR),
            Decorator::Repeat(rule) if rule.laps == Some(0) => Some(Ok(())),
            Decorator::Repeat(rule) => match child()? {
                Ok(()) => (rule.laps == Some(1)).then_some(Ok(())),
                FAILED if rule.despite_failure => (rule.laps == Some(1)).then_some(Ok(())),
                outcome => Some(outcome),
            },
            Decorator::RepeatUntilFailure => match child()? {
                Ok(()) => None,
                FAILED => Some(Ok(())),
                outcome => Some(outcome),
            },
            Decorator::RepeatUntil => match child()? {
                Ok(()) => second().filter(|outcome| !matches!(*outcome, FAILED | SKIPPED)),
                outcome => Some(outcome),
            },
            Decorator::Retry { attempts: Some(0), .. } => Some(FAILED),
            Decorator::Retry { attempts, .. } => {
                child().filter(|outcome| *outcome != FAILED || attempts == Some(1))
            }
            Decorator::OwnDelay(_) | Decorator::OwnTimeout(_) => None,
        }
    }

    fn composite(&self, composite: Composite, node: &Spec) -> Option<Outcome> {
        let (tag, children) = (node.tag, &*node.children);
        let child = |index: usize| children.get(index).map_or(Some(FAILED), |it| self.node(it));
        match composite {
            Composite::Switch(_) => child(pick(tag, self.scope)),
            Composite::Utility { .. } => {
                let mut untried = Vec::from_iter(0..children.len());
                let ranked = std::iter::from_fn(|| {
                    let next = best(tag, &untried, self.scope)?;
                    untried.retain(|&child| child != next);
                    Some(&children[next])
                });
                self.in_turn(ranked, FAILED)
            }
            Composite::IfThen => match child(0)? {
                Ok(()) => child(1),
                FAILED => child(2),
                outcome => Some(outcome),
            },
            Composite::WhileDo => match child(0)? {
                Ok(()) => child(1).filter(|outcome| outcome.is_err()),
                FAILED => Some(Ok(())),
                outcome => Some(outcome),
            },
            Composite::Parallel(rule) => {
                let mut ends = vec![None; children.len()];
                for index in 0..children.len() {
                    if judge(rule, &ends).is_none() {
                        ends[index] = Some(child(index)?);
                    }
                }
                judge(rule, &ends)
            }
            Composite::States(rule) => {
                child(0).filter(|&outcome| successor(rule, node, 0, outcome).is_none())
            }
            Composite::State => child(0),
            Composite::KeepPlace { .. } => {
                let place = self.scope.memory(tag).place;
                let outcome = self.in_turn(&children[place..], Ok(()))?;
                Some(if outcome == SKIPPED && place > 0 { Ok(()) } else { outcome })
            }
            Composite::OwnSequence | Composite::OwnJoin => None,
            _ => self.in_turn(order(composite, children, &self.dice()), passes(composite)),
        }
    }

    fn in_turn<'s>(
        &self,
        order: impl IntoIterator<Item = &'s Spec>,
        passes: Outcome,
    ) -> Option<Outcome> {
        let mut order = order.into_iter().peekable();
        let mut all_skipped = order.peek().is_some();
        for child in order {
            match self.node(child)? {
                SKIPPED => {}
                outcome if outcome == passes => all_skipped = false,
                outcome => return Some(outcome),
            }
        }
        Some(if all_skipped { SKIPPED } else { passes })
    }
}
