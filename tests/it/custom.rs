//! Users' own composites and decorators.

use std::pin::pin;
use std::time::Duration;

use arborway::prelude::*;
use arborway::testing::FRAME;
use futures::StreamExt;
use futures::future::{Either, join_all, select};
use futures::stream::FuturesUnordered;

use crate::scene::*;

async fn round_robin(cx: Cx<u32>, children: Handles) -> Outcome {
    let turn = cx.memory(|runs: &mut usize| std::mem::replace(runs, *runs + 1))?;
    children.run(turn % children.len()).await
}

/// Starts the child at most once in five frames.
async fn rate_limit(cx: Cx<u32>, child: Child) -> Outcome {
    let free_at = cx.memory(|free_at: &mut Duration| *free_at)?;
    cx.wait(free_at.saturating_sub(cx.now())).await?;
    cx.memory(|free_at: &mut Duration| *free_at = cx.now() + FRAME * 5)?;
    child.run().await
}

/// Gives the first child three frames, and then turns to the second.
async fn impatient(cx: Cx<u32>, children: Handles) -> Outcome {
    if let Either::Left((outcome, _)) =
        select(pin!(children.run(0)), pin!(cx.wait(FRAME * 3))).await
    {
        return outcome;
    }
    children.run(1).await
}

async fn all_at_once(_: Cx<u32>, children: Handles) -> Outcome {
    join_all(children.iter().map(Child::run)).await.into_iter().collect()
}

async fn first_to_end(_: Cx<u32>, children: Handles) -> Outcome {
    children.iter().map(Child::run).collect::<FuturesUnordered<_>>().next().await.or_fail()?
}

#[test]
fn a_round_robin_remembers_its_turn_between_runs() {
    let root =
        composite("turns", vec![succeeds("a", 1), fails("b", 2), succeeds("c", 0)], round_robin);
    scene(root.repeat(4).despite_failure()).expect("a@0..1, b@1..3, c@3, a@4..5 => ok@5");
}

#[test]
fn a_rate_limiter_spaces_its_childs_starts() {
    let root = || forever(succeeds("shout", 1).decorate("rate limit", rate_limit));
    scene(root()).frames(13).expect("shout@0..1, shout@5..6, shout@10..11");
    scene(root()).stop(3).expect("shout@0..1 => stopped@3");
}

#[test]
fn children_run_at_once() {
    let root =
        composite("all", vec![succeeds("a", 3), fails("b", 1), succeeds("c", 0)], all_at_once);
    scene(root).expect("a@0..3, b@0..1, c@0 => failed@3");
}

#[test]
fn many_children_run_at_once_under_wakers_of_their_own() {
    let children: Vec<_> = (0..100)
        .map(|n| sequence([wait(FRAME * (n % 7)).boxed(), count("done")]).boxed())
        .collect();
    let played = scene(composite("all", children, all_at_once)).play();
    assert!(played.line.ends_with("=> ok@6") && played.agent == 100, "{played:?}");
}

#[test]
fn the_node_ends_only_after_the_children_that_it_dropped() {
    let root = composite("first", vec![lingering("a", 2), fails("b", 3)], first_to_end);
    scene(sequence((root.force_success(), long("next")))).expect("a@0..5!, b@0..3, next@5..");
}

#[test]
fn a_dropped_child_ends_before_the_next_starts() {
    let root = |first| composite("impatient", vec![first, succeeds("b", 1)], impatient);
    scene(root(lingering("a", 2))).expect("a@0..5!, b@5..6 => ok@6");
    scene(root(lingering("a", 99)).grace(FRAME * 4)).expect("a@0..7!, b@7..8 => ok@8");
    scene(root(fails("a", 3))).expect("a@0..3 => failed@3");
    scene(root(lingering("a", 3))).stop(4).expect("a@0..6! => stopped@6");
}

#[test]
fn a_dropped_child_ends_before_it_is_run_again() {
    let twice = async |cx: Cx<u32>, child: Child| {
        select(pin!(child.run()), pin!(cx.wait(FRAME))).await;
        child.run().await
    };
    scene(lingering("a", 2).decorate("twice", twice)).expect("a@0..3!, a@3..");
}

#[test]
fn a_stop_reaches_the_children_unaided() {
    let children = || vec![lingering("a", 1), lingering("b", 3)];
    scene(composite("all", children(), all_at_once))
        .stop(2)
        .expect("a@0..3!, b@0..5! => stopped@5");
    scene(composite("first", children(), first_to_end))
        .stop(2)
        .expect("a@0..3!, b@0..5! => stopped@5");
    let timed = composite("all", children(), all_at_once).timeout(FRAME * 2);
    scene(timed).expect("a@0..3!, b@0..5! => failed@5");
}

#[test]
fn after_a_stop_the_function_can_clean_up_but_starts_no_child_and_cannot_succeed() {
    let stubborn = async |cx: Cx<u32>, children: Handles| {
        for child in children.iter() {
            assert_eq!(child.run().await, Err(Halt::Stopped));
        }
        cx.wait(FRAME * 2).await?;
        cx.with(|tidied, _| *tidied = 1);
        Ok(())
    };
    let root = composite("stubborn", vec![lingering("a", 1), long("b")], stubborn);
    assert_eq!(scene(root).stop(2).expect("a@0..3! => stopped@5").agent, 1);
}

#[test]
fn a_function_that_ignores_the_stop_is_dropped_at_the_deadline() {
    let deaf = async |_: Cx<u32>, child: Child| loop {
        let _ = child.run().await;
    };
    scene(long("a").decorate("deaf", deaf).grace(FRAME * 3)).stop(2).expect("a@0..2! => stopped@5");
}

#[test]
fn an_endless_loop_over_an_instant_child_yields() {
    let spin = async |_: Cx<u32>, child: Child| loop {
        child.run().await?;
    };
    let mut trial = arborway::testing::Trial::new(count("lap").decorate("spin", spin), 0);
    let laps = [(); 2].map(|()| *trial.tick().agent());
    assert!(0 < laps[0] && laps[0] < laps[1] && laps[1] <= 2 * 128, "{laps:?}");
}

#[test]
fn a_childs_error_keeps_its_path_unless_the_function_handles_it() {
    let broken = || vec![ends("broken", 1, Halt::Error)];
    let played = scene(composite("all", broken(), all_at_once)).expect("broken@0..1 => error@1");
    assert!(played.error.unwrap().starts_with("scene/all/broken:"));

    let forgiving = async |_: Cx<u32>, children: Handles| children.run(0).await.or(Ok(()));
    let root =
        sequence((composite("forgiving", broken(), forgiving), ends("later", 0, Halt::Error)));
    assert!(scene(root).play().error.unwrap().starts_with("scene/sequence/later:"));
}

#[test]
fn misusing_a_child_is_an_error_that_names_the_node() {
    let missing = async |_: Cx<u32>, children: Handles| children.run(1).await;
    let played = scene(composite("mine", vec![long("a")], missing)).expect("=> error@0");
    assert_eq!(played.error.unwrap(), "scene/mine: child 1 is not one of this node's");

    let twice =
        async |_: Cx<u32>, child: Child| futures::try_join!(child.run(), child.run()).map(drop);
    let played = scene(long("a").decorate("mine", twice)).play();
    assert_eq!(played.error.unwrap(), "scene/mine: child 0 is already running");
}

#[test]
fn they_nest() {
    let inner = composite("all", vec![lingering("a", 2), succeeds("b", 1)], all_at_once);
    let inner = inner.decorate("rate limit", rate_limit).boxed();
    scene(composite("impatient", vec![inner, long("c")], impatient))
        .expect("a@0..5!, b@0..1, c@5..");
}

#[test]
fn a_step_that_can_fail_is_done_once_it_has_succeeded() {
    let pick_lock = action("pick lock", async |cx: Cx<u32>| {
        let attempt = || {
            cx.try_once("pick", |tries, _| {
                *tries += 1;
                (*tries == 2).then_some(*tries).or_fail()
            })
        };
        assert_eq!([attempt(), attempt(), attempt()], [Err(Halt::Failed), Ok(2), Ok(2)]);
        Ok(())
    });
    assert_eq!(scene(pick_lock).expect("pick lock@0 => ok@0").agent, 2);
}
