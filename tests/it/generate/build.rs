//! Building a [`Spec`].

use std::pin::pin;

use arborway::prelude::*;
use futures::future::{Either, join_all, select};

use super::leaves::{Branch, Ctx, World, add_tree, log_once};
use super::spec::{Composite, Decorator, Pace, Parallel, Spec};
use crate::support::FRAME;

/// A case's trees in order, and last the tree of summoned agents.
pub(crate) struct Trees(pub(crate) Vec<Tree<u32, World>>);

impl Trees {
    pub(crate) fn new(specs: &[Spec]) -> Self {
        let pool = Pool::new(1);
        // In a sequence, so that a guard at the top has a composite to watch it.
        let build = |(index, spec): (_, &Spec)| {
            Tree::new(format!("tree {index}"), sequence(vec![spec.build(&pool)]))
        };
        Self(specs.iter().enumerate().map(build).chain([add_tree()]).collect())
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
            node = node.$timed(FRAME * frames);
        })+)?
        node.boxed()
    }};
}

impl Pace {
    fn interval(self) -> Option<u32> {
        if let Self::Every(frames) = self { Some(frames) } else { None }
    }

    fn is_on_demand(self) -> bool {
        matches!(self, Self::OnDemand)
    }
}

impl Spec {
    fn build(&self, pool: &Pool) -> Branch {
        match self {
            Self::Leaf(leaf) => leaf.build(),
            Self::Decorated(decorator, child) => decorator.build(child.build(pool), pool),
            Self::Composite(composite, children) => {
                composite.build(children.iter().map(|child| child.build(pool)).collect())
            }
        }
    }
}

impl Decorator {
    fn build(&self, child: Branch, pool: &Pool) -> Branch {
        match *self {
            Self::Invert => child.invert().boxed(),
            Self::ForceSuccess => child.force_success().boxed(),
            Self::ForceFailure => child.force_failure().boxed(),
            Self::Timeout { frames, outcome, lets_finish, within } => {
                with!(child.timeout(FRAME * frames).ends_with(outcome), let_finish if lets_finish; stop_within(within))
            }
            Self::AtLeast { frames, holds_failure } => {
                with!(child.at_least(FRAME * frames), hold_failure if holds_failure)
            }
            Self::Cooldown { frames, after_child, resets, fails } => with!(
                child.cooldown(FRAME * frames),
                after_child if after_child,
                reset_on_failure if resets,
                fail_while_cooling if fails
            ),
            Self::Chance => child.chance(0.7).boxed(),
            Self::Once { then_skips } => with!(child.once(), then_skip if then_skips),
            Self::Forever => forever(child).boxed(),
            Self::Repeat { laps, despite_failure } => {
                with!(child.repeat(laps), despite_failure if despite_failure)
            }
            Self::RepeatUntilFailure => child.repeat_until_failure().boxed(),
            Self::RepeatUntil(test) => child.repeat_until(test.build()).boxed(),
            Self::Retry { attempts, backoff } => {
                child.retry(attempts).backoff(FRAME * backoff, FRAME * 5).boxed()
            }
            Self::RunWhile(checks) => {
                let check = |_: &u32, _: &World, left: &mut u32| match left.checked_sub(1) {
                    Some(fewer) => {
                        *left = fewer;
                        Progress::Running
                    }
                    None => Progress::Done(Err(Halt::Failed)),
                };
                child.run_while(move |_: &u32, _: &World| checks, check).boxed()
            }
            Self::Service { ref service, every } => {
                with!(child.service(service.build(pool)); every(every))
            }
            Self::Limit { fails } => with!(child.limit(pool), fail_when_full if fails),
            Self::Finally(ref branch) => child.finally(branch.build(pool)).boxed(),
            Self::OnStop { frames } => {
                let tidy = async move |cx: Ctx| {
                    log_once(cx, "tidy")?;
                    cx.wait_named("tidy up", FRAME * frames).await
                };
                child.on_stop(tidy).boxed()
            }
            Self::OnError(ref branch) => child.on_error(branch.build(pool)).boxed(),
            Self::Uninterruptible => child.uninterruptible().boxed(),
            Self::Grace(frames) => child.grace(FRAME * frames).boxed(),
            Self::Guard { test, stops, every, within } => {
                with!(guard(test.build(), child).stops(stops); every(every), stop_within(within))
            }
            Self::OwnDelay(frames) => {
                let delay = async move |cx: Ctx, child: Child| {
                    cx.wait_named("delay", FRAME * frames).await?;
                    child.run().await
                };
                child.decorate("delay", delay).boxed()
            }
            Self::OwnTimeout(frames) => {
                let limit = async move |cx: Ctx, child: Child| match select(
                    pin!(child.run()),
                    pin!(cx.wait_named("limit", FRAME * frames)),
                )
                .await
                {
                    Either::Left((outcome, _)) => outcome,
                    Either::Right(_) => Err(Halt::Failed),
                };
                child.decorate("limit", limit).boxed()
            }
        }
    }
}

impl Composite {
    fn build(&self, children: Vec<Branch>) -> Branch {
        let len = children.len();
        let child = |index: usize| children[index].clone();
        let count = |world: &World| world.inputs.iter().filter(|on| **on).count();
        match *self {
            Self::Sequence if len == 2 => sequence((child(0), child(1))).boxed(),
            Self::Sequence => sequence(children).boxed(),
            Self::Selector => selector(children).boxed(),
            Self::RandomSequence => random_sequence(children).boxed(),
            Self::RandomSelector { is_weighted: false } => random_selector(children).boxed(),
            Self::RandomSelector { is_weighted: true } => {
                random_selector(children).weights([3.0, 1.0, 0.0].into_iter().take(len)).boxed()
            }
            Self::Reactive { selects: true, pace, within } => with!(
                reactive_selector(children), on_demand if pace.is_on_demand();
                every(pace.interval()), stop_within(within)
            ),
            Self::Reactive { selects: false, pace, within } => with!(
                reactive_sequence(children), on_demand if pace.is_on_demand();
                every(pace.interval()), stop_within(within)
            ),
            Self::Switch { pace, within } => with!(
                switch(move |_: &u32, world: &World| count(world), children),
                on_demand if pace.is_on_demand(); every(pace.interval()), stop_within(within)
            ),
            Self::Utility { pace, margin } => {
                let scores = |_: &u32, world: &World| world.inputs.map(|on| f32::from(on) / 2.0);
                with!(utility(scores, children).margin(margin); every(pace.interval()))
            }
            Self::IfThen if len == 2 => if_then(child(0), child(1)).boxed(),
            Self::IfThen => if_then(child(0), child(1)).otherwise(child(2)).boxed(),
            Self::WhileDo => while_do(child(0), child(1)).boxed(),
            Self::Parallel { kind, fail_at, waits_for_all, within } => {
                macro_rules! over {
                    ($children:expr) => {{
                        let node = match kind {
                            Parallel::Race => race($children),
                            Parallel::RaceOk => race_ok($children),
                            Parallel::Join => join($children),
                            Parallel::TryJoin => try_join($children),
                            Parallel::Successes(count) => parallel(count, $children),
                        };
                        let node = fail_at.into_iter().fold(node, |node, count| node.fail_at(count));
                        with!(node, wait_for_all if waits_for_all; stop_within(within))
                    }};
                }
                if len == 2 { over!((child(0), child(1))) } else { over!(children) }
            }
            Self::OwnSequence => composite("in turn", children, in_turn).boxed(),
            Self::OwnJoin => composite("at once", children, at_once).boxed(),
        }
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
