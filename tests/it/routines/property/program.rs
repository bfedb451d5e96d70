//! Generated routines, and the function that plays one.

use std::ops::ControlFlow::{Break, Continue};
use std::sync::Arc;

use arborway::prelude::*;
use arborway::testing::FRAME;
use fastrand::Rng;
use futures::future::BoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};

pub(super) const TOPICS: [Topic<u64>; 2] = [Topic::new("north"), Topic::new("south")];
pub(super) const LEVEL: Key<u64> = Key::new("level").with_default(|| 0);

/// The agent is the number of strides that it has taken.
pub(super) type Npc = Tree<u64, World>;
type Script = Routine<u64, World>;

#[derive(Default)]
pub(super) struct World {
    pub(super) log: Vec<String>,
    pub(super) tickets: Vec<Ticket<u64>>,
}

/// Each takes a number and gives one, which depends on all that it has learnt, and in what order.
#[derive(Debug)]
pub(super) enum Code {
    Log,
    Roll,
    Clock,
    GetKey,
    SetKey,
    Send(usize),
    /// In thirds of a frame.
    Wait(u32),
    Receive(usize),
    Call,
    Request,
    Summon,
    Fail,
    Run(Subtree),
    Sequence(Vec<Code>),
    Loop(u32, Box<Code>),
    Laps(u32, Box<Code>),
    If(Box<[Code; 2]>),
    Race(Box<[Code; 2]>),
    Join(Box<[Code; 2]>),
    /// An unordered set, of which this many results are taken.
    Set(usize, Vec<Code>),
    Section(Box<Code>),
    Shield(Box<Code>),
    /// The second runs if the first halts.
    Cleanup(Box<[Code; 2]>),
}

#[derive(Debug)]
pub(super) enum Subtree {
    Stride(u64),
    /// It waits, and then takes this long to wind down.
    Stand(u32, u32),
    /// It strides until the key is odd.
    Guarded,
    Listen(usize),
    Routine(Arc<Code>),
}

impl Code {
    pub(super) fn generate(rng: &mut Rng, depth: u32) -> Self {
        let below = |rng: &mut Rng| Self::generate(rng, depth.saturating_sub(1));
        let pair = |rng: &mut Rng| Box::new([below(rng), below(rng)]);
        let several = |rng: &mut Rng| Vec::from_iter((0..rng.u32(2..5)).map(|_| below(rng)));
        match if depth == 0 || rng.u8(..5) == 0 { rng.u8(..20) } else { rng.u8(20..35) } {
            0 => Self::Log,
            1 => Self::Roll,
            2 => Self::Clock,
            3 => Self::GetKey,
            4 => Self::SetKey,
            5 => Self::Send(rng.usize(..2)),
            6 | 7 => Self::Receive(rng.usize(..2)),
            8 => Self::Call,
            9 => Self::Request,
            10 => Self::Summon,
            11 if rng.u8(..3) == 0 => Self::Fail,
            11..=15 => Self::Wait(rng.u32(..12)),
            16 => Self::Run(Subtree::Stride(rng.u64(1..5))),
            17 | 18 => Self::Run(Subtree::Stand(rng.u32(..8), rng.u32(..4))),
            19 if rng.bool() => Self::Run(Subtree::Guarded),
            19 => Self::Run(Subtree::Listen(rng.usize(..2))),
            20..=22 => Self::Sequence(several(rng)),
            23 => Self::Loop(rng.u32(1..4), Box::new(below(rng))),
            24 => Self::Laps(rng.u32(1..4), Box::new(below(rng))),
            25 => Self::If(pair(rng)),
            26..=28 => Self::Race(pair(rng)),
            29 => Self::Join(pair(rng)),
            30 => Self::Set(rng.usize(1..5), several(rng)),
            31 => Self::Section(Box::new(below(rng))),
            32 => Self::Shield(Box::new(below(rng))),
            33 => Self::Cleanup(pair(rng)),
            _ => Self::Run(Subtree::Routine(Arc::new(below(rng)))),
        }
    }

    fn play(&self, r: Script, seed: u64) -> BoxFuture<'_, Result<u64, Halt>> {
        async move {
            let learnt = self.learn(r, seed).await?;
            let result = seed.wrapping_mul(31).wrapping_add(learnt) % 1_000_003;
            if !matches!(self, Self::Wait(_) | Self::Race(_)) {
                r.with("log", |_, world| log(world, &result.to_string()))?;
            }
            Ok(result)
        }
        .boxed()
    }

    async fn learn(&self, r: Script, seed: u64) -> Result<u64, Halt> {
        Ok(match self {
            Self::Log => r.with("strides", |strides, _| *strides)?,
            Self::Roll => (r.random()? * 100.0) as u64,
            Self::Clock => r.now()?.as_millis() as u64,
            Self::GetKey => r.get(&LEVEL)?.unwrap(),
            Self::SetKey => r.set(&LEVEL, seed).map(|()| 1)?,
            Self::Send(topic) => {
                let own = r.with("id", |_, _| Cx::<u64, World>::current().id())?;
                r.send(own, &TOPICS[*topic], seed).map(|()| 2)?
            }
            Self::Wait(thirds) => r.wait(FRAME * *thirds / 3).await.map(|()| 3)?,
            Self::Receive(topic) => r.receive(&TOPICS[*topic]).await?,
            Self::Call => {
                let work = async |_| {
                    Cx::<u64, World>::current().with(|_, it| log(it, "call"));
                    Ok(())
                };
                r.call("call", work).await.map(|()| 4)?
            }
            Self::Request => {
                r.request("ask", |_, world, ticket| world.tickets.push(ticket)).await?
            }
            Self::Summon => {
                let exit = r.exit_of(r.spawn_owned(&imp(), seed)?).await?;
                exit.map_or(5, |outcome| outcome.map_or(6, |()| 7))
            }
            Self::Fail => return Err(Halt::Failed),
            Self::Run(subtree) => match r.run(&subtree.build(seed)).await {
                Err(Halt::Failed) => 8,
                other => other.map(|()| 9)?,
            },
            Self::Sequence(all) => {
                let mut value = seed;
                for code in all {
                    value = code.play(r, value).await?;
                }
                value
            }
            Self::Loop(count, code) => {
                let mut value = seed;
                for _ in 0..*count {
                    value = code.play(r, value).await?;
                }
                value
            }
            Self::Laps(count, code) => {
                let lap = async |(done, value): (u32, u64)| {
                    let value = code.play(r, value).await?;
                    Ok(if done + 1 < *count { Continue((done + 1, value)) } else { Break(value) })
                };
                r.laps("laps", (0, seed), lap).await?
            }
            Self::If(pair) => pair[seed as usize % 2].play(r, seed).await?,
            Self::Race(pair) => tokio::select! { biased;
                first = pair[0].play(r, seed) => first? * 2,
                second = pair[1].play(r, seed + 1) => second? * 2 + 1,
            },
            Self::Join(pair) => {
                let both = tokio::join!(pair[0].play(r, seed), pair[1].play(r, seed + 1));
                both.0? * 3 + both.1?
            }
            Self::Set(taken, all) => {
                let set: FuturesUnordered<_> =
                    all.iter().zip(seed..).map(|(it, seed)| it.play(r, seed)).collect();
                let (mut set, mut value) = (set.take(*taken), 0);
                while let Some(next) = set.next().await {
                    value = (value * 7 + next?) % 1_000_003;
                }
                value
            }
            Self::Section(code) => r.section("section", async || code.play(r, seed).await).await?,
            Self::Shield(code) => r.shield(code.play(r, seed)).await?,
            Self::Cleanup(pair) => match pair[0].play(r, seed).await {
                Err(halt) => return pair[1].play(r, seed).await.and(Err(halt)),
                Ok(value) => value,
            },
        })
    }
}

fn log(world: &mut World, text: &str) {
    world.log.push(format!("{} {text}", Cx::<u64, World>::current().frame()));
}

fn say(text: &'static str) -> impl Behavior<u64, World> {
    effect(text, move |_: &mut u64, world: &mut World| log(world, text))
}

pub(super) fn imp() -> Npc {
    let linger = wait_with(|seed: &u64, _: &World| FRAME * (seed % 4) as u32);
    Tree::new("imp", sequence((linger, condition("is odd", |seed: &u64, _: &World| seed % 2 == 1))))
}

pub(super) fn script(code: &Arc<Code>, seed: u64) -> impl Behavior<u64, World> + use<> {
    let code = Arc::clone(code);
    routine("script", async move |r| code.play(r, seed).await.map(drop))
}

impl Subtree {
    fn build(&self, seed: u64) -> Npc {
        let stride = |count| {
            step("stride", move |strides: &mut u64, _: &mut World, step: Step<u64>| {
                (*strides, *step.state) = (*strides + 1, *step.state + 1);
                if *step.state < count { Progress::Running } else { Progress::Done(Ok(())) }
            })
        };
        match self {
            Self::Stride(count) => Tree::new("stride", stride(*count)),
            Self::Stand(length, cleanup) => {
                let leave = sequence((say("leaves"), wait(FRAME * *cleanup), say("left")));
                Tree::new("stand", wait(FRAME * *length).finally(leave))
            }
            Self::Guarded => {
                Tree::new("guarded", guard(LEVEL.matches(|level| level % 2 == 0), stride(9)))
            }
            Self::Listen(topic) => {
                let hear =
                    |_: &mut u64, world: &mut World, word| log(world, &format!("heard {word}"));
                Tree::new("listen", on_event(&TOPICS[*topic], hear).timeout(FRAME * 6))
            }
            Self::Routine(code) => Tree::new("nested", script(code, seed)),
        }
    }
}
