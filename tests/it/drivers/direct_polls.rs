//! The stage's fast paths change nothing. An observer turns them off, so a crowd must do the same
//! with one as without.

use std::future::poll_fn;
use std::task::{Poll, Waker};

use arborway::observe::Observer;
use arborway::prelude::*;
use fastrand::Rng;

use crate::support::{A, B, FRAME, MAIL};

#[derive(Default)]
struct Town {
    diary: Vec<(u64, AgentId, u32, &'static str)>,
    /// The last agent to take a step.
    last: Option<AgentId>,
    sleepers: Vec<(u64, Waker)>,
}

type Walker = Cx<u32, Town>;

impl Town {
    fn note(&mut self, number: u32, what: &'static str) {
        let cx = Walker::current();
        self.diary.push((cx.frame(), cx.id(), number, what));
    }
}

fn note(cx: Walker, what: &'static str) {
    cx.with(|steps, town| town.note(*steps, what));
}

fn says(what: &'static str) -> Boxed<u32, Town> {
    effect(what, move |steps: &mut u32, town: &mut Town| town.note(*steps, what)).boxed()
}

/// Sleeps on the agent's own waker, until the game wakes it.
async fn doze(cx: Walker) {
    let until = cx.frame() + 2;
    poll_fn(|task| {
        note(cx, "dozes");
        if cx.frame() >= until {
            return Poll::Ready(());
        }
        cx.with(|_, town| town.sleepers.push((until, task.waker().clone())));
        Poll::Pending
    })
    .await;
}

/// Mostly takes a step, and now and then does something that the stage or the tree must notice.
async fn walk(cx: Walker) -> Outcome {
    loop {
        let before = cx.with(|steps, town| {
            *steps += 1;
            town.last.replace(cx.id())
        });
        let (before, after) = (before.unwrap_or(cx.id()), AgentId::from(u64::from(cx.id()) + 1));
        let seen = [before, cx.id(), after].map(|id| cx.peek(id, |steps| *steps).unwrap_or(0));
        cx.with(|_, town| town.note(seen.iter().sum(), "walks"));
        match (cx.random() * 400.0) as u32 {
            0..4 => return Ok(()),
            4..8 => return Err(Halt::Failed),
            8..12 => cx.set(&A, cx.get(&A) != Some(true)),
            12..16 => {
                cx.set(&A, cx.get(&A) != Some(true));
                return Ok(());
            }
            16..20 => _ = cx.send(after, &MAIL, 1),
            20..24 => _ = cx.send(before, &MAIL, 1),
            24..28 => cx.wait(FRAME * 3).await?,
            28..32 => doze(cx).await,
            32..36 => cx.recheck(),
            36..40 => _ = cx.stop_token(),
            40 => cx.request_stop(after),
            41 => cx.force_stop(before),
            42 => _ = cx.spawn(&Tree::new("passer-by", wait(FRAME)), 0),
            43 => std::panic::resume_unwind(Box::new("trips")),
            _ => {}
        }
        cx.next_frame().await.inspect_err(|_| note(cx, "stops"))?;
    }
}

fn trees() -> Vec<Tree<u32, Town>> {
    let walk = || action("walk", walk).boxed();
    let march = step("march", |steps: &mut u32, town: &mut Town, _: Step<'_>| {
        *steps += 1;
        town.note(*steps, "marches");
        if steps.is_multiple_of(9) { Progress::Done(Ok(())) } else { Progress::Running }
    });
    let is_even = condition("is even", |steps: &u32, _: &Town| steps.is_multiple_of(2));
    let alarm = || guard(A.is(true), sequence(vec![says("alarm"), wait(FRAME * 2).boxed()]));
    let mail = on_event(&MAIL, |_: &mut u32, _: &mut Town, _| ()).boxed();
    let laps = [
        sequence(vec![walk(), walk()]).boxed(),
        march.timeout(FRAME * 7).boxed(),
        walk().timeout(FRAME * 11).boxed(),
        race(vec![wait(FRAME * 13).boxed(), walk(), idle().boxed()]).boxed(),
        race(vec![walk(), mail]).boxed(),
        race(vec![walk(), guard(A.is(false), idle()).boxed()]).boxed(),
        selector(vec![
            guard(A.is(false), walk()).boxed(),
            sequence(vec![says("barred"), walk()]).boxed(),
        ])
        .boxed(),
        guard(B.is(false), walk()).boxed(),
        guard(is_even, walk()).every(FRAME * 5).boxed(),
        selector(vec![alarm().stops(Stops::LowerAndRestart).boxed(), walk()]).boxed(),
        walk().finally(walk()).timeout(FRAME * 6).boxed(),
    ];
    let tree = |lap: Boxed<_, _>| {
        let lap = selector(vec![sequence(vec![lap, says("won")]).boxed(), says("lost")]);
        Tree::new("walker", forever(lap))
    };
    laps.into_iter().map(tree).collect()
}

fn play(seed: u64, is_observed: bool) -> Town {
    let (mut rng, trees) = (Rng::with_seed(seed), trees());
    let (mut stage, mut town) = (Stage::with_seed(seed), Town::default());
    if is_observed {
        stage.add_observer(Observer::new(|_| {}));
    }
    for _ in 0..60 {
        // Agents come in runs on one tree, which cross the schedule's words.
        while stage.len() < 150 {
            let tree = &trees[rng.usize(..trees.len())];
            (0..rng.u32(1..20)).for_each(|_| _ = stage.spawn(tree, 0));
        }
        let ids: Vec<_> = stage.agents().map(|(id, _)| id).collect();
        for _ in 0..3 {
            stage.board(ids[rng.usize(..ids.len())]).unwrap().set(&B, rng.bool());
        }
        let frame = stage.frames();
        town.sleepers.extract_if(.., |(until, _)| *until <= frame).for_each(|(_, it)| it.wake());
        stage.tick(&mut town, FRAME);
        town.diary.extend(stage.drain_exits().map(|(id, exit)| (frame, id, exit.agent, "left")));
    }
    town
}

#[test]
fn a_crowd_does_the_same_with_the_fast_paths_as_without() {
    for seed in 0..8 {
        let (fast, slow) = (play(seed, false).diary, play(seed, true).diary);
        let difference = fast.iter().zip(&slow).find(|(fast, slow)| fast != slow);
        assert_eq!((difference, fast.len()), (None, slow.len()), "seed {seed}");
        for what in ["walks", "stops", "dozes", "won", "lost", "left"] {
            assert!(fast.iter().any(|line| line.3 == what), "nobody {what} with seed {seed}");
        }
    }
}
