//! Children that run at once: the one algorithm behind races and joins.

use super::tally::Tally;
use crate::engine::recheck::watcher::{self, Watcher};
use crate::node::kit::*;
use crate::node::tuning::{self, StopsChildren, Tuned, Tuning, checked};

/// Runs its children at once, and ends as the first to end does.
///
/// The others are asked to stop, and the race ends when they have. Children are polled in order, so
/// the earlier wins a tie, and one that ends at once keeps the later ones from starting. Skipped
/// children drop out. With no children it fails.
///
/// ```
/// # use arborway::{prelude::*, testing::{Trial, stand_in}};
/// let duel = race((stand_in("aim").frames(9).cleanup(1), stand_in("flinch").frames(2).fails()));
/// let mut trial = Trial::new(duel, ());
/// assert_eq!((trial.finish(), trial.frame()), (Err(Halt::Failed), 3));
/// ```
#[doc(alias = "All", alias = "select")]
pub fn race<C: Children>(children: C) -> Parallel<C> {
    Counting::node("race", Some(ONE), children).with_rule(|rule| rule.failures = Some(ONE))
}

/// Like [`race`], but waits for the first child to succeed. It fails when all have failed.
///
/// ```
/// # use arborway::{prelude::*, testing::{Trial, stand_in}};
/// let find = race_ok((stand_in("sniff").frames(1).fails(), stand_in("look").frames(4), idle()));
/// let mut trial = Trial::new(find, ());
/// assert_eq!((trial.finish(), trial.frame()), (Ok(()), 4));
/// ```
#[doc(alias = "any", alias = "ONE", alias = "ParallelSelector")]
pub fn race_ok<C: Children>(children: C) -> Parallel<C> {
    Counting::node("race_ok", Some(ONE), children)
}

/// Runs its children at once, and waits for them all. It fails if any failed.
///
/// Only an [`Error`](Halt::Error) stops the others early. With no children it succeeds.
///
/// ```
/// # use arborway::{prelude::*, testing::{Trial, stand_in}};
/// let mut trial = Trial::new(join((stand_in("wave").fails(), stand_in("walk").frames(4))), ());
/// assert_eq!((trial.finish(), trial.frame()), (Err(Halt::Failed), 4));
/// ```
#[doc(alias = "ParallelAll")]
pub fn join<C: Children>(children: C) -> Parallel<C> {
    Counting::node("join", None, children).wait_for_all()
}

/// Like [`join`], but the first failure stops the others.
///
/// ```
/// # use arborway::{prelude::*, testing::{Trial, stand_in}};
/// let mut trial = Trial::new(try_join((stand_in("walk").frames(4), stand_in("wave").frames(1).fails())), ());
/// assert_eq!((trial.finish(), trial.frame()), (Err(Halt::Failed), 1));
/// ```
pub fn try_join<C: Children>(children: C) -> Parallel<C> {
    Counting::node("try_join", None, children)
}

/// Runs its children at once. It succeeds when `successes` of them have, and fails when that is out
/// of reach. The rest are then asked to stop, as in a [`race`].
///
/// ```
/// # use arborway::{prelude::*, testing::{Trial, stand_in}};
/// let votes = [3, 1, 8].map(|frames| stand_in("vote").frames(frames));
/// let mut trial = Trial::new(parallel(2, votes), ());
/// assert_eq!((trial.finish(), trial.frame()), (Ok(()), 3));
/// ```
pub fn parallel<C: Children>(successes: usize, children: C) -> Parallel<C> {
    Counting::node(CHECKED, Some(Setting::Fixed(successes)), children)
}

/// Like [`parallel`], for a number of successes that is [read](Tuning) at the start and whenever
/// a child ends.
pub fn parallel_with<A: 'static, W: 'static, T: Tuning<usize>, C: Children>(
    successes: impl Fn(&A, &W) -> T + Send + Sync + 'static,
    children: C,
) -> Tuned<Counting, C, A, W> {
    Counting::node(CHECKED, Some(tuning::setting(successes)), children).typed()
}

const ONE: Setting<usize> = Setting::Fixed(1);

/// The kind whose counts are the user's own, and so have to be checked.
const CHECKED: &str = "parallel";

/// The node made by [`race`], [`race_ok`], [`join`], [`try_join`] and [`parallel`].
pub type Parallel<C> = Node<Counting, C>;

impl<C> Parallel<C> {
    /// Also fails as soon as `count` children have.
    pub fn fail_at(self, count: usize) -> Self {
        self.with_rule(|rule| {
            (rule.failures, rule.checks_counts) = (Some(Setting::Fixed(count)), true)
        })
    }

    /// Like [`fail_at`](Self::fail_at), for a count that is [read](Tuning) at the start and
    /// whenever a child ends.
    pub fn fail_at_with<A: 'static, W: 'static, T: Tuning<usize>>(
        self,
        count: impl Fn(&A, &W) -> T + Send + Sync + 'static,
    ) -> Tuned<Counting, C, A, W>
    where
        C: List,
    {
        self.with_rule(|rule| rule.failures = Some(tuning::setting(count))).typed()
    }

    /// Lets every child end before it counts them.
    pub fn wait_for_all(self) -> Self {
        self.with_rule(|rule| rule.waits_for_all = true)
    }

    /// Shortens the grace period of the children that it stops.
    pub fn stop_within(self, grace: Duration) -> Self {
        self.with_rule(|rule| rule.set_within(grace.into()))
    }

    fn with_rule(mut self, change: impl FnOnce(&mut Counting)) -> Self {
        change(&mut self.rule);
        self
    }
}

#[derive(Clone)]
pub struct Counting {
    kind: &'static str,
    /// `None` is every child that is not skipped.
    successes: Option<Setting<usize>>,
    failures: Option<Setting<usize>>,
    waits_for_all: bool,
    checks_counts: bool,
    within: Setting<Nanos>,
    watchers: Box<[Watcher]>,
}

fits_any!(Counting);

impl StopsChildren for Counting {
    fn set_within(&mut self, grace: Setting<Nanos>) {
        self.within = grace;
    }
}

fn check_count(count: usize, children: usize) -> Result<(), BuildProblem> {
    (1..=children).contains(&count).then_some(()).ok_or(BuildProblem::Count { count, children })
}

impl Counting {
    fn node<C: List>(
        kind: &'static str,
        successes: Option<Setting<usize>>,
        children: C,
    ) -> Parallel<C> {
        let rule = Self {
            kind,
            successes,
            failures: None,
            waits_for_all: false,
            checks_counts: kind == CHECKED,
            within: Setting::ENDLESS,
            watchers: Box::default(),
        };
        Node::new(rule, children)
    }

    /// The successes and the failures that decide it.
    #[inline(always)]
    fn counts(&self, node: NodeView<'_>, scope: &Scope<'_>) -> Result<[Option<usize>; 2], Halt> {
        let read = |count: &Option<_>| {
            let check = |&count: &usize| check_count(count, node.len());
            count.as_ref().map(|count| checked(count, node.id(), scope, check)).transpose()
        };
        Ok([read(&self.successes)?, read(&self.failures)?])
    }

    /// The outcome, if it is settled while `undecided` children have yet to end.
    fn judge(
        &self,
        tally: &Tally,
        undecided: usize,
        node: NodeView<'_>,
        scope: &Scope<'_>,
    ) -> Option<Outcome> {
        let Ok([needed, limit]) = self.counts(node, scope) else { return Some(Err(Halt::Error)) };
        let (successes, failures) = (tally.successes as usize, tally.failures as usize);
        let only_skips = tally.has_only_skips();
        if undecided > 0 && (self.waits_for_all || only_skips) {
            return None;
        }
        let (has_won, has_lost) = match needed {
            Some(needed) => (successes >= needed, successes + undecided < needed),
            None => (undecided == 0, failures > 0),
        };
        match () {
            () if only_skips => Some(Err(Halt::Skipped)),
            () if has_lost || limit.is_some_and(|limit| failures >= limit) => {
                Some(Err(Halt::Failed))
            }
            () => has_won.then_some(Ok(())),
        }
    }

    /// Polls one child, with `unbegun` others still to be started after it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn poll_child(
        &self,
        tally: &mut Tally,
        node: &mut Active<'_, impl Dispatch>,
        index: usize,
        unbegun: usize,
    ) {
        if let Poll::Ready(outcome) = node.poll(index) {
            let undecided = node.running_count() + unbegun;
            tally.note_end(outcome, |tally| self.judge(tally, undecided, node.block.view(), node));
            if self.has_watchers(node) {
                for Watcher { test, .. } in self.watchers_of(index) {
                    test.with_sensor(&mut node.untyped(), |it, _| {
                        it.branch_outcome = Some(outcome)
                    });
                }
            }
        }
    }

    /// Stops the children that are left once the node is decided. Gives the cause that stood.
    #[inline(never)]
    fn conclude(
        &self,
        tally: &Tally,
        mut node: Active<'_>,
        objection: Option<Request>,
    ) -> Poll<StopCause> {
        let node = &mut node;
        if tally.verdict == Some(Err(Halt::Error)) {
            // Now, so that a bad count's cause is in any snapshot that is taken meanwhile.
            node.blame(node.span());
        }
        let request = objection.unwrap_or(Request::new(tally.stop_cause(), node.id()));
        let asker = watcher::asker(&self.watchers, request);
        watcher::rest(&self.watchers, node);
        node.request_within(request, asker.map_or(&self.within, |asker| &asker.test.within))
    }

    #[inline(always)]
    fn has_watchers(&self, node: &Active<'_, impl Dispatch>) -> bool {
        node.may_watch() && !self.watchers.is_empty()
    }

    fn watchers_of(&self, branch: usize) -> impl Iterator<Item = &Watcher> {
        let first = self.watchers.partition_point(|watcher| watcher.branch < branch);
        self.watchers[first..].iter().take_while(move |watcher| watcher.branch == branch)
    }

    /// Reads the guards of the branches that have ended. Returns a request that ends the node.
    #[inline(never)]
    fn check_guards(&self, tally: &mut Tally, node: &mut Active<'_>) -> Option<Request> {
        // They are read after the children, which is not the order of direct polls.
        node.plan.require_walks();
        let mut from = 0;
        while let Some(branch) = node.next_ended(from) {
            from = branch + 1;
            for watcher in self.watchers_of(branch) {
                if tally.verdict.is_some() || node.is_running(branch) {
                    break;
                }
                if let Some(request) = node.watch_ended(branch, |node| watcher.check(node)) {
                    if request.cause == StopCause::Error || !watcher.restarts {
                        let is_error = request.cause == StopCause::Error;
                        tally.verdict =
                            Some(Err(if is_error { Halt::Error } else { Halt::Failed }));
                        return Some(request);
                    }
                    if let Some(ended) =
                        watcher.test.with_sensor(node, |sensor, _| sensor.branch_outcome)
                    {
                        tally.count(ended, -1);
                    }
                    self.poll_child(tally, node, branch, 0);
                }
            }
            // Only now, since an inner guard's restart runs the outer ones again.
            if tally.verdict.is_none() && !node.is_running(branch) {
                for watcher in self.watchers_of(branch) {
                    node.watch_ended(branch, |node| watcher.sleep(node));
                }
            }
        }
        None
    }
}

impl Rule for Counting {
    type State = Tally;

    const SHAPE: Shape = Shape::ConcurrentComposite;

    fn kind(&self) -> &'static str {
        self.kind
    }

    fn bind(&mut self, binder: &mut Binder, children: usize) {
        for count in self.successes.iter().chain(&self.failures).filter(|_| self.checks_counts) {
            binder.check(count, |&count| check_count(count, children));
        }
        self.watchers = binder.adopt_watchers();
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn poll(&self, tally: &mut Tally, node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        // A bad count must not wait for a child to end, which none may do.
        if !tally.has_begun && self.counts(node.block.view(), node).is_err() {
            tally.verdict = Some(Err(Halt::Error));
        }
        tally.sweep(
            node,
            #[inline(always)]
            |tally, node, index, unbegun| self.poll_child(tally, node, index, unbegun),
        );
        let mut objection = None;
        if self.has_watchers(node) {
            objection =
                node.own_request().or_else(|| self.check_guards(tally, &mut node.untyped()));
        }
        if tally.verdict.is_none() && node.running_count() == 0 {
            tally.verdict = self.judge(tally, 0, node.block.view(), node);
        }
        let Some(verdict) = tally.verdict else {
            return Poll::Pending;
        };

        let cause = ready!(self.conclude(tally, node.untyped(), objection));
        Poll::Ready(if cause == StopCause::Error { Err(Halt::Error) } else { verdict })
    }

    fn stop(&self, _: &mut Tally, node: &mut Active<'_>, request: Request) -> Poll<Outcome> {
        watcher::rest(&self.watchers, node);
        node.pass_on(request).map(stopped)
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        let mut tally = Tally::default();
        for index in 0..node.len() {
            let undecided = node.len() - index - 1;
            let judge = |tally: &_| self.judge(tally, undecided, node.view, node.scope);
            tally.note_end(ready!(node.child(index)), judge);
            if tally.verdict.is_some() {
                break;
            }
        }
        let verdict = tally.verdict.or_else(|| self.judge(&tally, 0, node.view, node.scope));
        verdict.map_or(Poll::Pending, Poll::Ready)
    }
}
