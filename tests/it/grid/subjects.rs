//! Every kind of node, with its options, in a small tree that goes through all of its phases.

use std::time::Duration;

use arborway::node::States;
use arborway::prelude::*;
use futures::future::{join_all, select_all};

use crate::support::*;

/// How long each leaf takes to wind down.
pub(super) const CLEANUP: u32 = 2;
/// `A` is true on these frames of each run.
pub(super) const ALARM: std::ops::Range<u64> = 3..7;
/// The name of each node that a mask lets run on.
pub(super) const MASKED: &str = "masked";

pub(super) struct Subject {
    pub(super) name: &'static str,
    pub(super) node: Branch,
    /// Whether a second run may differ from the first.
    pub(super) remembers: bool,
    /// Whether it may use up the grace period or cut it short, of its own accord.
    pub(super) may_expire: bool,
}

/// Names each subject by its source.
macro_rules! subjects {
    (remembers: $remembers:literal, may_expire: $may_expire:literal, $($node:expr,)+) => {
        vec![$(Subject {
            name: stringify!($node),
            node: $node.boxed(),
            remembers: $remembers,
            may_expire: $may_expire,
        }),+]
    };
}

fn work(name: &'static str, frames: u32, outcome: Outcome) -> Branch {
    // It claims success when it is stopped, which must steer nothing.
    Work { name, frames: Some(frames), outcome, cleanup: Some(CLEANUP), answer: Ok(()) }.node()
}

fn good(name: &'static str, frames: u32) -> Branch {
    work(name, frames, Ok(()))
}

fn bad(name: &'static str, frames: u32) -> Branch {
    work(name, frames, FAILED)
}

/// Two steps, so that there is always something that could start next.
fn steps(first: &'static str, second: &'static str) -> Branch {
    sequence(vec![good(first, 2), good(second, 3)]).boxed()
}

fn body() -> Branch {
    steps("a", "b")
}

fn other() -> Branch {
    steps("c", "d")
}

fn mixed() -> Vec<Branch> {
    vec![body(), bad("e", 1), sequence(vec![good("c", 1), good("d", 2)]).boxed()]
}

fn wide() -> Vec<Branch> {
    (0..64).map(|_| wait(FRAME).boxed()).chain([body(), other().on_stop(tidy).boxed()]).collect()
}

fn alarmed() -> bool {
    Cx::<Npc>::current().get(&A) == Some(true)
}

fn pick(_: &Npc, _: &()) -> usize {
    alarmed().into()
}

fn scores(_: &Npc, _: &()) -> [f32; 2] {
    [1.0, if alarmed() { 2.0 } else { 0.0 }]
}

fn calm(_: &Npc, _: &(), (): &mut ()) -> Progress {
    if alarmed() { Progress::Done(Ok(())) } else { Progress::Running }
}

fn alarm(stops: Stops) -> Branch {
    guard(A.is(true), other()).stops(stops).boxed()
}

fn slow_test() -> Branch {
    act("test", async |cx| {
        cx.wait(FRAME).await?;
        (!alarmed()).or_fail()
    })
}

fn count(_: &mut Npc, (): &mut (), step: Step<'_, u32>) -> Progress {
    *step.state += 1;
    if step.state.is_multiple_of(4) { Progress::Done(Ok(())) } else { Progress::Running }
}

fn wind_up(_: &mut Npc, (): &mut (), _: Step<'_, u32>) -> Progress {
    Progress::Done(Ok(()))
}

/// `first` until the alarm, and `second` from then on.
fn phases(first: Branch, test: Branch, second: Branch) -> States<Npc> {
    states().state("calm", first).state("alert", second).when("calm", test, "alert")
}

/// A guarded leaf that is written for another world.
fn projected() -> Branch {
    type Other = [u8; 0];

    let calm = condition("calm", |_: &Npc, _: &Other| !alarmed());
    let rest = action("rest", async |cx: Cx<Npc, Other>| {
        let rested = cx.wait(FRAME * 5).await;
        cx.with(|_, _| rested)
    });
    guard(calm, rest).project_world(|(): &mut ()| &mut [])
}

fn three_frames(_: &Npc, (): &()) -> Duration {
    FRAME * 3
}

async fn tidy(cx: Cx<Npc>) -> Outcome {
    cx.wait(FRAME).await
}

async fn in_turn(cx: Cx<Npc>, children: Handles) -> Outcome {
    for child in children.iter() {
        child.run().await?;
        cx.next_frame().await?;
    }
    Ok(())
}

async fn all_at_once(_: Cx<Npc>, children: Handles) -> Outcome {
    join_all(children.iter().map(Child::run)).await.into_iter().collect()
}

async fn first_then_again(_: Cx<Npc>, children: Handles) -> Outcome {
    let (outcome, ..) = select_all(children.iter().map(|child| Box::pin(child.run()))).await;
    outcome?;
    children.run(0).await
}

async fn impatient(cx: Cx<Npc>, child: Child) -> Outcome {
    tokio::select! {
        biased;
        outcome = child.run() => outcome,
        ended = cx.wait(FRAME * 3) => ended,
    }
}

/// Takes no notice of a stop.
async fn stubborn(_: Cx<Npc>, child: Child) -> Outcome {
    while child.run().await.is_err() {}
    Ok(())
}

pub(super) fn all(pool: &Pool) -> impl Iterator<Item = Subject> {
    let leaves = subjects![remembers: false, may_expire: false,
        good("a", 3),
        Work::deaf("a"),
        idle(),
        sequence(vec![succeed().boxed(), said("effect"), flag(A), fail().boxed()]),
        wait(FRAME * 3),
        wait_until(A.is(true)),
        wait_until(flag(A)).every(FRAME * 2),
        step("step", count),
        step("step", count).start_if(|_, _| true).on_cancel(wind_up),
        on_event(&MAIL, |_: &mut Npc, _, _| ()),
        on_each_event(&MAIL, |_: &mut Npc, _, _| ()),
        request("ask", |_: &mut Npc, _, ticket: Ticket| ticket.answer(()).unwrap()),
    ];
    let composites = subjects![remembers: false, may_expire: false,
        body(),
        sequence((good("a", 2), good("b", 2))),
        selector(vec![bad("a", 2), work("b", 1, SKIPPED), good("c", 2)]),
        if_then(good("a", 2), other()),
        if_then(bad("a", 2), good("b", 1)).otherwise(other()),
        race(vec![body(), good("c", 3)]),
        race((body(), good("c", 3))),
        race_ok(mixed()),
        join(mixed()),
        join(vec![body(), work("c", 3, ERROR)]),
        join(wide()),
        parallel(65, wide()),
        try_join(mixed()),
        parallel(2, mixed()),
        parallel(1, mixed()).fail_at(1),
        parallel(1, mixed()).wait_for_all(),
        reactive_selector(vec![if_then(flag(A), other()).boxed(), body()]),
        reactive_selector(vec![flag(A), body()]).every(FRAME * 2),
        reactive_selector(vec![flag(A), body()]).on_demand(),
        reactive_sequence(vec![flag(A).invert().boxed(), body()]),
        switch(pick, vec![body(), other()]),
        switch(pick, vec![body(), other()]).every(FRAME * 2),
        utility(scores, vec![bad("a", 2), other()]),
        utility(scores, vec![body(), other()]).every(FRAME).margin(0.5),
        phases(body(), A.is(true).boxed(), other()),
        phases(body(), flag(A), other()).every(FRAME * 2),
        phases(body(), slow_test().invert().boxed(), other()),
        phases(good("a", 1), flag(A), other()).on_outcome("calm", Ok(()), "calm"),
        phases(good("a", 0), flag(A), other()).on_outcome("calm", Ok(()), "calm"),
        phases(work("a", 1, ERROR), flag(A), other()).on_outcome(AnyState, ERROR, "alert"),
        phases(body(), flag(A), other()).on_message(AnyState, &MAIL, "calm"),
        phases(phases(body(), flag(B), idle().boxed()).boxed(), flag(A), other()),
        composite("own", vec![good("a", 2), other()], in_turn),
        composite("own", mixed(), all_at_once),
        composite("own", vec![good("e", 2), other()], first_then_again),
    ];
    let guards = subjects![remembers: false, may_expire: false,
        guard(A.is(false), body()),
        guard(A.is(false), body()).stops(Stops::Nothing),
        guard(flag(A).invert().boxed(), body()).every(FRAME * 2),
        guard(slow_test(), body()),
        selector(vec![alarm(Stops::Lower), body()]),
        selector(vec![alarm(Stops::Both), body()]),
        selector(vec![alarm(Stops::LowerAndRestart), body()]),
        selector(vec![alarm(Stops::BothAndRestart), body()]),
        join(vec![alarm(Stops::Lower), body()]),
        join(vec![alarm(Stops::BothAndRestart), body()]),
    ];
    let decorators = subjects![remembers: false, may_expire: false,
        body().invert(),
        body().force_success(),
        body().force_failure(),
        body().chance(1.0),
        body().cue(&CueKey::new("pose"), 1),
        body().timeout(FRAME * 3),
        body().timeout(FRAME * 3).ends_with(Ok(())),
        body().timeout(FRAME * 3).let_finish(),
        good("a", 2).at_least(FRAME * 4),
        bad("a", 2).at_least(FRAME * 4).hold_failure(),
        forever(good("a", 2)),
        forever(good("a", 0)),
        while_do(good("a", 1), good("b", 2)),
        good("a", 2).repeat(3),
        bad("a", 2).repeat(3).despite_failure(),
        good("a", 2).repeat_until_failure(),
        good("a", 2).repeat_until(bad("b", 1)),
        bad("a", 2).retry(3),
        bad("a", 1).retry(3).backoff(FRAME * 2, FRAME * 3),
        body().run_while(|_, _| (), calm),
        body().service(said("scan")),
        body().service(good("c", 2)).every(FRAME * 3),
        body().service(sequence(vec![good("c", 1), if_then(flag(A), work("d", 0, ERROR)).boxed()]).boxed()),
        join([body(), other()].map(|branch| branch.limit(pool).boxed()).to_vec()),
        join([body(), other()].map(|branch| branch.limit(pool).fail_when_full().boxed()).to_vec()),
        work("a", 2, ERROR).on_error(other()),
        body().grace(FRAME * 30),
        body().on_stop(tidy),
        Work::deaf("a").on_stop(tidy),
        good("a", 2).finally(other().named(MASKED)),
        body().named(MASKED).uninterruptible(),
        body().timeout(FRAME * 3).boxed().named(MASKED).uninterruptible(),
        body().decorate("own", impatient),
        selector(vec![projected(), other()]),
        good("a", 2).run_once().boxed().fresh_memory(),
        body().timeout_with(three_frames),
        good("a", 2).at_least_with(three_frames),
        good("a", 2).repeat_with(|_: &Npc, _| 3),
        guard(flag(A).invert().boxed(), body()).every_with(three_frames),
    ];
    let remembering = subjects![remembers: true, may_expire: false,
        random_sequence(vec![good("a", 2), good("b", 1), good("c", 2)]),
        random_selector(vec![bad("a", 2), bad("b", 1), bad("c", 2)]).weights([1.0, 2.0, 3.0]),
        sequence(vec![good("a", 2), good("b", 3)]).keep_place(),
        forever(sequence(vec![good("a", 2), bad("b", 1)]).keep_place().after_failure_too().boxed()),
        forever(good("a", 1).cooldown_with(three_frames).boxed()),
        forever(good("a", 1).chance(0.5).boxed()),
        forever(good("a", 2).run_once().boxed()),
        forever(good("a", 2).run_once().then_skip().boxed()),
        forever(good("a", 1).cooldown(FRAME * 3).boxed()),
        forever(good("a", 1).cooldown(FRAME * 3).after_child().boxed()),
        forever(good("a", 1).cooldown(FRAME * 3).fail_while_cooling().boxed()),
        forever(bad("a", 1).cooldown(FRAME * 3).reset_on_failure().boxed()),
    ];
    let expiring = subjects![remembers: false, may_expire: true,
        body().grace(FRAME),
        body().grace(Duration::ZERO).boxed().on_stop(tidy),
        body().timeout(FRAME * 3).stop_within(FRAME),
        race(vec![body(), good("c", 3)]).stop_within(FRAME),
        guard(A.is(false), body()).stop_within(Duration::ZERO),
        reactive_selector(vec![flag(A), body()]).stop_within(FRAME),
        switch(pick, vec![body(), other()]).stop_within(FRAME),
        phases(body(), flag(A), other()).stop_within(FRAME),
        body().grace_with(|_: &Npc, _| FRAME),
        body().decorate("own", stubborn),
    ];
    [leaves, composites, guards, decorators, remembering, expiring].into_iter().flatten()
}
