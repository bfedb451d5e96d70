//! The leaves of a generated tree. The async ones use the saving helpers.

use std::sync::LazyLock;
use std::time::Duration;

use arborway::prelude::*;
use futures::FutureExt;

use super::FEW;
use super::spec::{Cast, Chore, Leaf, Stepper, Tag, Test};
use super::world::{Deed, Line, Shared, World};
use crate::support::FRAME;

pub(crate) const FLAGS: [Key<bool>; FEW] = [
    Key::new("a").with_default(|| false),
    Key::new("b").with_default(|| false),
    Key::new("c").with_default(|| true),
];
const REST: Key<Duration> = Key::new("rest").with_default(|| FRAME * 3);
pub(crate) const MAIL: Topic<u32> = Topic::new("mail");
pub(crate) const SHOWN: CueKey<String> = CueKey::new("shown");

/// An agent's data is the number of deeds that it has logged.
pub(super) type Branch = Boxed<u32, World>;
pub(super) type Ctx = Cx<u32, World>;

const CX: Ctx = Cx::current();

fn log(deeds: &mut u32, world: &World, tag: Tag, deed: Deed, aside: Option<String>) {
    *deeds += 1;
    world.log(Line { agent: CX.id(), now: CX.now(), tag, deed, aside });
    if world.take_curse() {
        // Unlike `panic!`, this prints nothing.
        std::panic::resume_unwind(Box::new("cursed"));
    }
}

/// Logs that an async leaf has got this far, once however often it is restored.
pub(super) fn reach(tag: Tag, point: &'static str) -> Outcome {
    if CX.with(|_, world| world.has_own_cues()) {
        CX.set_cue(&SHOWN, point.into());
    }
    let why = CX.stop_reason();
    let deed = Deed::Reached(point, why.as_ref().map(|why| why.cause));
    let by = why.and_then(|why| why.by).map(|node| node.path());
    CX.once(point, |deeds, world| log(deeds, world, tag, deed, by))
}

/// Logs that `future` was made, and later that it is dropped.
pub(super) fn tracked(
    tag: Tag,
    future: impl Future<Output = Outcome>,
) -> impl Future<Output = Outcome> {
    struct Life(World, Line);

    impl Drop for Life {
        fn drop(&mut self) {
            self.0.log(Line { deed: Deed::Dropped, ..self.1.clone() });
        }
    }

    let line = Line { agent: CX.id(), now: CX.now(), tag, deed: Deed::Opened, aside: None };
    let life = Life(CX.with(|_, world| world.clone()), line.clone());
    life.0.log(line);
    // Held until the future itself is dropped, and not only until it ends.
    let mut future = Box::pin(future);
    std::future::poll_fn(move |task| {
        let _held = &life;
        future.poll_unpin(task)
    })
}

/// An async leaf that is named after its tag.
fn act<F: Future<Output = Outcome> + Send + 'static>(
    tag: Tag,
    run: impl Fn() -> F + Clone + Send + Sync + 'static,
) -> impl Behavior<u32, World> {
    action(tag.to_string(), move |_: Ctx| tracked(tag, run()))
}

fn instant(
    tag: Tag,
    work: impl Fn(&mut u32, &mut World) -> Outcome + Clone + Send + Sync + 'static,
) -> impl Behavior<u32, World> {
    effect(tag.to_string(), work)
}

/// Logs a run of the node's test, and gives the inputs for it to read.
pub(super) fn tested(tag: Tag, world: &World) -> [bool; FEW] {
    world.log(Line { agent: CX.id(), now: CX.now(), tag, deed: Deed::Tested, aside: None });
    world.inputs()
}

pub(super) fn input(tag: Tag, input: usize) -> impl Behavior<u32, World> {
    condition("input", move |_: &u32, world: &World| tested(tag, world)[input])
}

pub(super) fn key_matches(tag: Tag, key: usize, wanted: bool) -> impl Behavior<u32, World> {
    FLAGS[key].matches(move |value: &bool| {
        CX.with(|_, world| tested(tag, world));
        *value == wanted
    })
}

pub(super) fn note(tag: Tag, outcome: Outcome) -> impl Behavior<u32, World> {
    instant(tag, move |deeds, world| {
        log(deeds, world, tag, Deed::Effect, None);
        outcome
    })
}

pub(super) fn rest(frames: u32, jitter: u32) -> impl Behavior<u32, World> {
    wait(FRAME * frames).jitter(FRAME * jitter)
}

impl Test {
    /// The futures of all tests share this tag, which no node has.
    pub(crate) const TAG: Tag = 0;

    /// Its runs are logged under `tag`.
    pub(super) fn build(self, tag: Tag) -> Branch {
        match self {
            Self::Key(key, value) => FLAGS[key].is(value).boxed(),
            Self::KeyMatches(key, value) => key_matches(tag, key, value).boxed(),
            Self::EitherKey(a, b) => {
                selector((key_matches(tag, a, true), FLAGS[b].is(false))).boxed()
            }
            Self::Input(index) => input(tag, index).boxed(),
            Self::Projected(index) => {
                let test = move |_: &u32, part: &Shared| tested(tag, &World(part.clone()))[index];
                condition("input", test).project_world(|world: &mut World| &mut world.0)
            }
            Self::Slow { gate, answer } => act(Self::TAG, move || async move {
                // Started again with a stop pending, it must hear that before it answers.
                CX.wait(Duration::ZERO).await?;
                while !CX.with(|_, world| world.inputs()[gate]) {
                    CX.next_frame().await?;
                }
                CX.with(|_, world| world.inputs()[answer]).then_some(()).ok_or(Halt::Failed)
            })
            .boxed(),
            Self::Broken(input) => instant(Self::TAG, move |_, world| {
                Err(if world.inputs()[input] { Halt::Error } else { Halt::Failed })
            })
            .boxed(),
        }
    }
}

impl Leaf {
    pub(super) fn build(self, tag: Tag) -> Branch {
        let read = move |deeds: &mut u32, world: &mut World, mail| {
            log(deeds, world, tag, Deed::Mail(mail), None);
        };
        match self {
            Self::Test(test) => test.build(tag),
            Self::Succeed => succeed().boxed(),
            Self::Fail => fail().boxed(),
            Self::Idle => idle().boxed(),
            Self::Effect(outcome) => note(tag, outcome).boxed(),
            Self::SetKey(key, value) => FLAGS[key].set_to(value).boxed(),
            Self::Recall => instant(tag, move |deeds, world| {
                let count = CX.memory(|count: &mut u32| std::mem::replace(count, *count + 1))?;
                let error = CX.caught_error().map(|error| error.to_string());
                let deed = Deed::Recall { count, roll: CX.random(), has_caught: error.is_some() };
                log(deeds, world, tag, deed, error);
                Ok(())
            })
            .boxed(),
            Self::Recheck => effect("recheck", |_: &mut u32, _: &mut World| CX.recheck()).boxed(),
            Self::Send => {
                instant(tag, |deeds, _| CX.send(0.into(), &MAIL, *deeds).map_err(|_| Halt::Failed))
                    .boxed()
            }
            Self::Receive => on_event(&MAIL, read).named(tag.to_string()).boxed(),
            Self::ReceiveAll => on_each_event(&MAIL, read).named(tag.to_string()).boxed(),
            Self::Wait { frames, jitter } => rest(frames, jitter).boxed(),
            Self::WaitWithInput(input) => wait_with(move |_: &u32, world: &World| {
                FRAME * (2 + 3 * u32::from(world.inputs()[input]))
            })
            .boxed(),
            Self::WaitFromKey => wait_from(&REST).boxed(),
            Self::WaitUntil { test, every } => {
                with!(wait_until(test.build(tag)); every(every)).boxed()
            }
            Self::Step(stepper) => stepper.build(tag).boxed(),
            Self::Cast(cast) => cast.build(tag).boxed(),
            Self::Patrol { legs } => {
                let patrol = move |_: Ctx| tracked(tag, patrol(tag, legs));
                action(tag.to_string(), patrol).records::<u32>().boxed()
            }
            Self::Stroll { legs, chore } => act(tag, move || stroll(tag, legs, chore)).boxed(),
            Self::Vigil { cleanup } => act(tag, move || async move {
                reach(tag, "doze")?;
                CX.stop_token().cancelled().await;
                // The token is no report, so the first wait is.
                if CX.wait_named("report", FRAME * 9).await.is_err() {
                    reach(tag, "hear")?;
                    CX.wait_named("recover", FRAME * cleanup).await?;
                }
                reach(tag, "end")
            })
            .boxed(),
            Self::Deaf => act(tag, move || async move {
                reach(tag, "doze")?;
                std::future::pending().await
            })
            .boxed(),
            Self::Request { frames, succeeds } => {
                request(tag.to_string(), move |deeds: &mut u32, world: &mut World, ticket| {
                    let key = CX.idempotency_key();
                    if !world.has_job(key) {
                        log(deeds, world, tag, Deed::Job, None);
                    }
                    world.take_on(key, frames, succeeds, ticket);
                })
                .boxed()
            }
            Self::Summon { frames } => act(tag, move || async move {
                let add = CX.once("summon", |_, _| CX.spawn_owned(&ADD, frames))??;
                CX.exit_of(add).await?.unwrap_or(Err(Halt::Skipped))
            })
            .boxed(),
            Self::Linger => wait_with(|frames: &u32, _: &World| FRAME * *frames).boxed(),
        }
    }
}

/// The tree of summoned agents.
pub(super) static ADD: LazyLock<Tree<u32, World>> =
    LazyLock::new(|| Tree::new("add", Leaf::Linger.build(0)));

async fn patrol(tag: Tag, legs: u32) -> Outcome {
    for leg in CX.progress()?.unwrap_or(0)..legs {
        CX.wait_named("leg", FRAME * 2).await?;
        CX.with(|deeds, world| log(deeds, world, tag, Deed::Leg(leg), None));
        CX.record(leg + 1);
    }
    Ok(())
}

async fn stroll(tag: Tag, legs: u32, chore: Option<Chore>) -> Outcome {
    // Started again with a stop pending, it must hear that before its next leg.
    CX.wait(Duration::ZERO).await?;
    for leg in CX.progress()?.unwrap_or(0)..legs {
        CX.with(|deeds, world| log(deeds, world, tag, Deed::Leg(leg), None));
        do_chore(chore, leg);
        CX.record(leg + 1);
        CX.next_frame().await?;
    }
    Ok(())
}

fn do_chore(chore: Option<Chore>, calls: u32) {
    match chore.filter(|_| calls % 2 == 1) {
        Some(Chore::Toggle(key)) => CX.set(&FLAGS[key], CX.get(&FLAGS[key]) == Some(false)),
        Some(Chore::Recheck) => CX.recheck(),
        None => {}
    }
}

impl Cast {
    pub(super) fn build(self, tag: Tag) -> impl Behavior<u32, World> {
        act(tag, move || async move {
            reach(tag, "pay")?;
            if self.is_shielded {
                CX.shield(CX.wait_named("wind up", FRAME * 2)).await?;
            }
            if CX.wait_named("cast", FRAME * self.frames).await.is_err() {
                reach(tag, "hear")?;
                CX.wait_named("recover", FRAME * self.cleanup).await?;
            }
            reach(tag, "end").and(self.outcome)
        })
    }
}

impl Stepper {
    pub(super) fn build(self, tag: Tag) -> impl Behavior<u32, World> {
        let count = move |calls: &mut u32, frames| {
            *calls += 1;
            if *calls > frames { Progress::Done(self.outcome) } else { Progress::Running }
        };
        let advance = move |deeds: &mut u32, world: &mut World, step: Step<'_, (u32, u32)>| {
            let (calls, is_start, dt) = (step.state.0, step.is_start, step.dt);
            if is_start && self.blocked_by.is_some_and(|input| world.inputs()[input]) {
                return Progress::Blocked;
            }
            log(deeds, world, tag, Deed::Step { calls, is_start, dt }, None);
            if world.has_own_cues() {
                CX.set_cue(&SHOWN, format!("step {}", calls / 2));
            }
            do_chore(self.chore, calls);
            count(&mut step.state.0, self.frames)
        };
        let mut leaf = step(tag.to_string(), advance);
        if let Some(input) = self.start_if {
            leaf = leaf.start_if(move |_, world| tested(tag, world)[input]);
        }
        if let Some(frames) = self.cancel {
            leaf = leaf.on_cancel(move |deeds, world, step| {
                log(deeds, world, tag, Deed::Cancel { calls: step.state.1, dt: step.dt }, None);
                count(&mut step.state.1, frames)
            });
        }
        leaf
    }
}
