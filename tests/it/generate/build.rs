//! Building a [`Spec`].

use std::pin::pin;

use arborway::NodeRef;
use arborway::prelude::*;
use futures::future::{Either, join_all, select};

use super::leaves::{ADD, Branch, Ctx, MAIL, SHOWN, reach, tested, tracked};
use super::spec::{
    CHANCE, Composite, Cooldown, Decorator, Guard, Kind, LONGEST_BACKOFF, Pace, Repeat, Spec,
    States, Tag, Timeout, Transition, Trigger, WEIGHTS,
};
use super::{World, tuned, typed};
use crate::support::FRAME;

/// A case's trees in order, and last the tree of summoned agents.
pub(crate) struct Trees(pub(crate) Vec<Tree<u32, World>>, Vec<Spec>);

impl Trees {
    pub(crate) fn new(specs: &[Spec]) -> Self {
        let pool = Pool::new(1);
        let build = |(index, spec): (_, &Spec)| {
            let name = format!("tree {index}");
            typed::tree(&name, spec, &pool).unwrap_or_else(|| Tree::new(name, spec.build(&pool)))
        };
        Self(specs.iter().enumerate().map(build).chain([ADD.clone()]).collect(), specs.to_vec())
    }

    /// With a cue on every node that can have one.
    pub(crate) fn with_cues(specs: &[Spec]) -> Self {
        let pool = Pool::new(1);
        let build =
            |(index, spec): (_, &Spec)| Tree::new(format!("tree {index}"), spec.cued(&pool));
        Self(specs.iter().enumerate().map(build).chain([ADD.clone()]).collect(), Vec::new())
    }

    /// The nodes of `tree` that stand for those of its [`Spec::nodes`].
    pub(super) fn nodes_of(&self, tree: &Tree<u32, World>) -> Vec<NodeRef> {
        // A node's test or async cleanup comes after the children that its spec has.
        fn walk(node: NodeRef, spec: &Spec) -> Vec<NodeRef> {
            let below = node.children().zip(&spec.children).flat_map(|(it, spec)| walk(it, spec));
            [node.clone()].into_iter().chain(below).collect()
        }
        let found = self.0.iter().zip(&self.1).find(|(known, _)| known.name() == tree.name());
        found.map_or_else(|| vec![tree.root()], |(_, spec)| walk(tree.root(), spec))
    }
}

/// Calls each of a node's methods whose flag is on or whose number of frames is given.
macro_rules! with {
    ($node:expr $(, $method:ident if $flag:expr)* $(; $($timed:ident($frames:expr)),+)?) => {{
        let mut node = $node;
        $(if $flag {
            node = node.$method();
        })*
        $($(if let Some(frames) = $frames {
            node = node.$timed(crate::support::FRAME * frames);
        })+)?
        node
    }};
}

/// Gives a node that looks again its `Rechecks`.
macro_rules! rechecking {
    ($node:expr, $rechecks:expr) => {{
        let super::spec::Rechecks { pace, within } = $rechecks;
        with!($node, on_demand if pace.is_on_demand(); every(pace.interval()), stop_within(within))
    }};
}

/// Builds a `Parallel` over children of any type.
macro_rules! parallel {
    ($children:expr, $parallel:expr) => {{
        use super::spec::Goal;

        let super::spec::Parallel { goal, fail_at, waits_for_all, within } = $parallel;
        let node = match goal {
            Goal::Race => race($children),
            Goal::RaceOk => race_ok($children),
            Goal::Join => join($children),
            Goal::TryJoin => try_join($children),
            Goal::Successes(count) => parallel(count, $children),
        };
        let node = fail_at.into_iter().fold(node, |node, count| node.fail_at(count));
        with!(node, wait_for_all if waits_for_all; stop_within(within))
    }};
}

impl Pace {
    pub(super) fn interval(self) -> Option<u32> {
        if let Self::Every(frames) = self { Some(frames) } else { None }
    }

    pub(super) fn is_on_demand(self) -> bool {
        matches!(self, Self::OnDemand)
    }
}

impl Spec {
    pub(super) fn build(&self, pool: &Pool) -> Branch {
        typed::branch(self, pool).unwrap_or_else(|| {
            self.over(self.children.iter().map(|child| child.build(pool)).collect(), pool)
        })
    }

    fn cued(&self, pool: &Pool) -> Branch {
        let node = self.over(self.children.iter().map(|child| child.cued(pool)).collect(), pool);
        let cued = node.clone().cue(&SHOWN, self.tag.to_string()).boxed();
        let is_instant = self.children.is_empty() && Tree::try_new("", cued.clone()).is_err();
        let is_state = matches!(self.kind, Kind::Composite(Composite::State));
        if is_instant || is_state { node } else { cued }
    }

    fn over(&self, children: Vec<Branch>, pool: &Pool) -> Branch {
        if let Some(node) = tuned::node(self, &children) {
            return node;
        }
        match self.kind {
            Kind::Leaf(leaf) => leaf.build(self.tag),
            Kind::Decorator(decorator) => decorator.build(self.tag, children, pool),
            Kind::Composite(composite) => composite.build(self.tag, children),
        }
    }
}

impl Timeout {
    pub(super) fn build(self, child: impl Behavior<u32, World>) -> impl Behavior<u32, World> {
        let node = child.timeout(FRAME * self.frames).ends_with(self.outcome);
        with!(node, let_finish if self.lets_finish; stop_within(self.within))
    }
}

impl Cooldown {
    pub(super) fn build(self, child: impl Behavior<u32, World>) -> impl Behavior<u32, World> {
        with!(
            child.cooldown(FRAME * self.frames),
            after_child if self.after_child,
            reset_on_failure if self.resets,
            fail_while_cooling if self.fails
        )
    }
}

impl Repeat {
    pub(super) fn build(self, child: impl Behavior<u32, World>) -> impl Behavior<u32, World> {
        with!(child.repeat(self.laps), despite_failure if self.despite_failure)
    }
}

impl Guard {
    pub(super) fn build(
        self,
        test: impl Behavior<u32, World>,
        child: impl Behavior<u32, World>,
    ) -> impl Behavior<u32, World> {
        with!(guard(test, child).stops(self.stops); every(self.every), stop_within(self.within))
    }
}

impl States {
    /// Without its options.
    pub(super) fn build(self, tag: Tag, bodies: Vec<Branch>) -> arborway::node::States<u32, World> {
        let (name, transitions) =
            (|state: usize| format!("state {state}"), self.among(bodies.len()));
        let bodies = bodies.into_iter().enumerate();
        let node = bodies.fold(states(), |node, (state, body)| node.state(name(state), body));
        transitions.fold(node, |node, Transition { from, to, on }| match (from.map(name), on) {
            (Some(from), Trigger::Test(test)) => node.when(from, test.build(tag), name(to)),
            (None, Trigger::Test(test)) => node.when(AnyState, test.build(tag), name(to)),
            (Some(from), Trigger::Mail) => node.on_message(from, &MAIL, name(to)),
            (None, Trigger::Mail) => node.on_message(AnyState, &MAIL, name(to)),
            (Some(from), Trigger::Outcome(outcome)) => node.on_outcome(from, outcome, name(to)),
            (None, Trigger::Outcome(outcome)) => node.on_outcome(AnyState, outcome, name(to)),
        })
    }
}

impl Decorator {
    fn build(self, tag: Tag, mut children: Vec<Branch>, pool: &Pool) -> Branch {
        let child = children.remove(0);
        let mut second = || children.remove(0);
        match self {
            Self::Invert => child.invert().boxed(),
            Self::ForceSuccess => child.force_success().boxed(),
            Self::ForceFailure => child.force_failure().boxed(),
            Self::Timeout(timeout) => timeout.build(child).boxed(),
            Self::AtLeast { frames, holds_failure } => {
                with!(child.at_least(FRAME * frames), hold_failure if holds_failure).boxed()
            }
            Self::Cooldown(cooldown) => cooldown.build(child).boxed(),
            Self::Chance => child.chance(CHANCE).boxed(),
            Self::Once { then_skips } => with!(child.run_once(), then_skip if then_skips).boxed(),
            Self::FreshMemory => child.fresh_memory().boxed(),
            Self::Forever => forever(child).boxed(),
            Self::Repeat(repeat) => repeat.build(child).boxed(),
            Self::RepeatUntilFailure => child.repeat_until_failure().boxed(),
            Self::RepeatUntil => child.repeat_until(second()).boxed(),
            Self::Retry { attempts, backoff } => {
                child.retry(attempts).backoff(FRAME * backoff, FRAME * LONGEST_BACKOFF).boxed()
            }
            Self::RunWhile(checks) => {
                let check = move |_: &u32, world: &World, left: &mut u32| {
                    tested(tag, world);
                    let Some(fewer) = left.checked_sub(1) else {
                        return Progress::Done(Err(Halt::Failed));
                    };
                    *left = fewer;
                    Progress::Running
                };
                child.run_while(move |_: &u32, _: &World| checks, check).boxed()
            }
            Self::Service { every } => with!(child.service(second()); every(every)).boxed(),
            Self::Limit { fails } => with!(child.limit(pool), fail_when_full if fails).boxed(),
            Self::Finally => child.finally(second()).boxed(),
            Self::OnStop { frames } => child
                .on_stop(move |cx| tracked(tag, tidy(cx, tag, frames)))
                .named(tag.to_string())
                .boxed(),
            Self::OnError => child.on_error(second()).boxed(),
            Self::Uninterruptible => child.uninterruptible().boxed(),
            Self::Grace(frames) => child.grace(FRAME * frames).boxed(),
            Self::Guard(guard) => guard.build(guard.test.build(tag), child).boxed(),
            Self::OwnDelay(frames) => {
                let delay = move |cx, child| tracked(tag, delay(cx, child, frames));
                child.decorate("delay", delay).boxed()
            }
            Self::OwnTimeout(frames) => {
                let limit = move |cx, child| tracked(tag, limit(cx, child, frames));
                child.decorate("limit", limit).boxed()
            }
        }
    }
}

impl Composite {
    fn build(self, tag: Tag, children: Vec<Branch>) -> Branch {
        let len = children.len();
        let child = |index: usize| children[index].clone();
        /// Two children go in a tuple, and any other number in a `Vec`.
        macro_rules! either_list {
            (|$list:ident| $node:expr) => {
                if len == 2 {
                    let $list = (child(0), child(1));
                    $node.boxed()
                } else {
                    let $list = children;
                    $node.boxed()
                }
            };
        }
        match self {
            Self::Sequence => either_list!(|list| sequence(list)),
            Self::Selector => either_list!(|list| selector(list)),
            Self::KeepPlace { after_failure } => {
                with!(sequence(children).keep_place(), after_failure_too if after_failure).boxed()
            }
            Self::States(rule) => {
                with!(rule.build(tag, children); every(rule.every), stop_within(rule.within))
                    .boxed()
            }
            Self::State => child(0),
            Self::RandomSequence => either_list!(|list| random_sequence(list)),
            Self::RandomSelector { is_weighted: false } => random_selector(children).boxed(),
            Self::RandomSelector { is_weighted: true } => {
                random_selector(children).weights(WEIGHTS.into_iter().take(len)).boxed()
            }
            Self::ReactiveSequence(rechecks) => {
                either_list!(|list| rechecking!(reactive_sequence(list), rechecks))
            }
            Self::ReactiveSelector(rechecks) => {
                rechecking!(reactive_selector(children), rechecks).boxed()
            }
            Self::Switch(rechecks) => {
                let pick = move |_: &u32, world: &World| {
                    tested(tag, world).iter().filter(|on| **on).count()
                };
                either_list!(|list| rechecking!(switch(pick, list), rechecks))
            }
            Self::Utility { rechecks, margin } => {
                let scores =
                    move |_: &u32, world: &World| tested(tag, world).map(|on| f32::from(on) / 2.0);
                rechecking!(utility(scores, children).margin(margin), rechecks).boxed()
            }
            Self::IfThen if len == 2 => if_then(child(0), child(1)).boxed(),
            Self::IfThen => if_then(child(0), child(1)).otherwise(child(2)).boxed(),
            Self::WhileDo => while_do(child(0), child(1)).boxed(),
            Self::Parallel(rule) => either_list!(|list| parallel!(list, rule)),
            Self::OwnSequence => {
                let in_turn = move |cx, children| tracked(tag, in_turn(cx, children));
                composite("in turn", children, in_turn).boxed()
            }
            Self::OwnJoin => {
                let at_once = move |cx, children| tracked(tag, at_once(cx, children));
                composite("at once", children, at_once).boxed()
            }
        }
    }
}

async fn tidy(cx: Ctx, tag: Tag, frames: u32) -> Outcome {
    reach(tag, "tidy")?;
    cx.wait_named("tidy up", FRAME * frames).await
}

async fn delay(cx: Ctx, child: Child, frames: u32) -> Outcome {
    cx.wait_named("delay", FRAME * frames).await?;
    child.run().await
}

async fn limit(cx: Ctx, child: Child, frames: u32) -> Outcome {
    match select(pin!(child.run()), pin!(cx.wait_named("limit", FRAME * frames))).await {
        Either::Left((outcome, _)) => outcome,
        Either::Right(_) => Err(Halt::Failed),
    }
}

async fn in_turn(cx: Ctx, children: Handles) -> Outcome {
    for index in cx.progress()?.unwrap_or(0)..children.len() {
        children.run(index).await?;
        cx.record(index + 1);
    }
    Ok(())
}

async fn at_once(cx: Ctx, children: Handles) -> Outcome {
    let run = |index: usize| {
        cx.once_async(index.to_string(), async move { Ok(children.run(index).await) })
    };
    join_all((0..children.len()).map(run)).await.into_iter().try_for_each(|ended| ended?)
}
