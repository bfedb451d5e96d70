//! The world of a generated tree, and its leaves. The async ones use the saving helpers.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::time::Duration;

use arborway::IdempotencyKey;
use arborway::prelude::*;

use super::FEW;
use super::spec::{Leaf, Test};
use crate::support::FRAME;

pub(crate) const FLAGS: [Key<bool>; FEW] = [
    Key::new("a").with_default(|| false),
    Key::new("b").with_default(|| false),
    Key::new("c").with_default(|| true),
];
const REST: Key<Duration> = Key::new("rest").with_default(|| FRAME * 3);
pub(super) const MAIL: Topic<u32> = Topic::new("mail");

/// An agent's data is the number of lines that it has logged.
pub(super) type Branch = Boxed<u32, World>;
pub(super) type Ctx = Cx<u32, World>;

#[derive(Default)]
pub(crate) struct World {
    pub(crate) log: Vec<String>,
    pub(super) inputs: [bool; FEW],
    /// The frame on which each job is done. A job that is asked for again is not begun again.
    jobs: BTreeMap<IdempotencyKey, u64>,
    tickets: Vec<(u64, bool, Ticket)>,
}

impl World {
    /// Settles the tickets that are due before `frame`.
    pub(crate) fn work(&mut self, frame: u64) {
        for (_, succeeds, ticket) in self.tickets.extract_if(.., |(due, ..)| *due <= frame) {
            // The leaf may have been stopped.
            let _ = if succeeds { ticket.answer(()) } else { ticket.fail() };
        }
    }
}

fn log(lines: &mut u32, world: &mut World, text: impl Display) {
    let cx = Ctx::current();
    *lines += 1;
    world.log.push(format!("{} at {:?}, line {lines}: {text}", cx.id(), cx.now()));
}

pub(super) fn log_once(cx: Ctx, text: &'static str) -> Outcome {
    let reason = cx.stop_reason().map(|why| (why.cause, why.by.map(|node| node.path())));
    cx.once(text, |lines, world| log(lines, world, format_args!("{text} {reason:?}")))
}

impl Test {
    pub(super) fn build(self) -> Branch {
        match self {
            Self::Key(key, value) => FLAGS[key].is(value).boxed(),
            Self::EitherKey(a, b) => selector([FLAGS[a].is(true), FLAGS[b].is(false)]).boxed(),
            Self::Input(input) => {
                condition("input", move |_: &u32, world: &World| world.inputs[input]).boxed()
            }
            Self::Slow { gate, answer } => action("ask", async move |cx: Ctx| {
                // Started again with a stop pending, it must hear that before it answers.
                cx.wait(Duration::ZERO).await?;
                while !cx.with(|_, world| world.inputs[gate]) {
                    cx.next_frame().await?;
                }
                cx.with(|_, world| world.inputs[answer]).then_some(()).ok_or(Halt::Failed)
            })
            .boxed(),
            Self::Broken(input) => instant("broken", move |_, world| {
                Err(if world.inputs[input] { Halt::Error } else { Halt::Failed })
            }),
        }
    }
}

fn instant(
    name: &'static str,
    work: impl Fn(&mut u32, &mut World) -> Outcome + Clone + Send + Sync + 'static,
) -> Branch {
    effect(name, work).boxed()
}

impl Leaf {
    pub(super) fn build(&self) -> Branch {
        let cx = Ctx::current();
        match *self {
            Self::Test(test) => test.build(),
            Self::Succeed => succeed().boxed(),
            Self::Fail => fail().boxed(),
            Self::Idle => idle().boxed(),
            Self::Effect(outcome) => instant("effect", move |lines, world| {
                log(lines, world, "effect");
                outcome
            }),
            Self::SetKey(key, value) => FLAGS[key].set_to(value).boxed(),
            Self::Recall => instant("recall", move |lines, world| {
                let count = cx.memory(|count: &mut u32| std::mem::replace(count, *count + 1))?;
                let error = cx.caught_error().map(|error| error.to_string());
                log(lines, world, format_args!("recall {count} {} {error:?}", cx.random()));
                Ok(())
            }),
            Self::Recheck => instant("recheck", move |_, _| {
                cx.recheck();
                Ok(())
            }),
            Self::Send => instant("send", move |lines, _| {
                cx.send(0.into(), &MAIL, *lines).map_err(|_| Halt::Failed)
            }),
            Self::Receive => {
                on_event(&MAIL, |lines: &mut u32, world: &mut World, mail| log(lines, world, mail))
                    .boxed()
            }
            Self::Wait { frames, jitter } => wait(FRAME * frames).jitter(FRAME * jitter).boxed(),
            Self::WaitWithInput(input) => wait_with(move |_: &u32, world: &World| {
                FRAME * (2 + 3 * u32::from(world.inputs[input]))
            })
            .boxed(),
            Self::WaitFromKey => wait_from(&REST).boxed(),
            Self::WaitUntil { test, every: None } => wait_until(test.build()).boxed(),
            Self::WaitUntil { test, every: Some(every) } => {
                wait_until(test.build()).every(FRAME * every).boxed()
            }
            Self::Step { frames, outcome, start_if, blocked_by, cancel } => {
                stepper(frames, outcome, start_if, blocked_by, cancel)
            }
            Self::Cast { frames, outcome, cleanup, is_shielded } => {
                action("cast", async move |cx: Ctx| {
                    log_once(cx, "pay")?;
                    if is_shielded {
                        cx.shield(cx.wait_named("wind up", FRAME * 2)).await?;
                    }
                    if cx.wait_named("cast", FRAME * frames).await.is_err() {
                        log_once(cx, "hear")?;
                        cx.wait_named("recover", FRAME * cleanup).await?;
                    }
                    log_once(cx, "end").and(outcome)
                })
                .boxed()
            }
            Self::Patrol { legs } => action("patrol", async move |cx: Ctx| {
                for leg in cx.progress()?.unwrap_or(0)..legs {
                    cx.wait_named("leg", FRAME * 2).await?;
                    cx.with(|lines, world| log(lines, world, format_args!("leg {leg}")));
                    cx.record(leg + 1);
                }
                Ok(())
            })
            .records::<u32>()
            .boxed(),
            Self::Deaf => action("deaf", async |cx: Ctx| {
                log_once(cx, "doze")?;
                std::future::pending().await
            })
            .boxed(),
            Self::Request { frames, succeeds } => {
                request("job", move |lines: &mut u32, world: &mut World, ticket| {
                    let (key, frame) = (cx.idempotency_key(), cx.frame());
                    if !world.jobs.contains_key(&key) {
                        log(lines, world, "job");
                    }
                    let due = *world.jobs.entry(key).or_insert(frame + u64::from(frames));
                    world.tickets.push((due, succeeds, ticket));
                    world.work(frame);
                })
                .boxed()
            }
            Self::Summon { frames } => action("summon", async move |cx: Ctx| {
                let add = cx.once("summon", |_, _| cx.spawn_owned(&add_tree(), frames))??;
                cx.exit_of(add).await?.unwrap_or(Err(Halt::Skipped))
            })
            .boxed(),
        }
    }
}

pub(super) fn add_tree() -> Tree<u32, World> {
    Tree::new("add", wait_with(|frames: &u32, _: &World| FRAME * *frames))
}

fn stepper(
    frames: u32,
    outcome: Outcome,
    start_if: Option<usize>,
    blocked_by: Option<usize>,
    cancel: Option<u32>,
) -> Branch {
    type Counts = (u32, u32);
    let mut leaf = step("step", move |lines, world: &mut World, step: Step<'_, Counts>| {
        if step.is_start && blocked_by.is_some_and(|input| world.inputs[input]) {
            return Progress::Blocked;
        }
        log(lines, world, format_args!("{step:?}"));
        step.state.0 += 1;
        if step.state.0 > frames { Progress::Done(outcome) } else { Progress::Running }
    });
    if let Some(input) = start_if {
        leaf = leaf.start_if(move |_, world| world.inputs[input]);
    }
    if let Some(frames) = cancel {
        leaf = leaf.on_cancel(move |lines, world, step| {
            log(lines, world, format_args!("cancel {step:?}"));
            step.state.1 += 1;
            if step.state.1 > frames { Progress::Done(outcome) } else { Progress::Running }
        });
    }
    leaf.boxed()
}
