//! The manual's leaves, word for word.

use std::io;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use arborway::prelude::*;
use arborway::testing::{FRAME, Trial, stand_in};
use arborway::xml::{Loader, Registry};
use arborway::{IdempotencyKey, ShardedStage, WorldView};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::support::on_paused_clock;

#[derive(Clone, Serialize, Deserialize)]
struct Wolf {
    hunger: u32,
}

#[track_caller]
fn survives<A>(root: impl Behavior<A>, agent: A)
where
    A: Clone + Serialize + DeserializeOwned + Send + 'static,
{
    let tree = Tree::new("sample", root);
    Trial::across_moves(|| Trial::of(&tree, agent.clone(), ())).frames(320).assert_same();
}

#[test]
fn readme() {
    async fn hunt(r: Routine<Wolf>) -> Outcome {
        r.wait(Duration::from_secs(2)).await?; // If the wolf moves to another host, it goes on from here.
        r.with("eat", |wolf, _world| wolf.hunger -= 1)
    }
    survives(routine("hunt", hunt), Wolf { hunger: 3 });
}

#[test]
fn cues() {
    #[derive(Serialize, Deserialize)]
    enum Pose {
        Chant,
    }

    const POSE: CueKey<Pose> = CueKey::new("pose");

    let cast = routine("cast", async |r: Routine<u32>| {
        r.set_cue(&POSE, Pose::Chant)?;
        r.wait(Duration::from_secs(2)).await?;
        r.with("hit", |hits, _| *hits += 1)
    });
    survives(cast, 0);
}

#[test]
fn files() {
    let registry = Registry::new().leaf("Eat", |ports| {
        let (bites, left) = (ports.input_or("bites", 1), ports.output::<u32>("left"));
        action("eat", async move |cx: Cx<Wolf>| {
            cx.wait_named("chew", Duration::from_secs(1)).await?;
            let bites = bites.get()?;
            cx.with(|wolf, _| wolf.hunger = wolf.hunger.saturating_sub(bites));
            left.set(cx.with(|wolf, _| wolf.hunger));
            Ok(())
        })
    });
    let file = r#"<root><BehaviorTree ID="Wolf"><Eat left="{hunger}"/></BehaviorTree></root>"#;
    let wolf = Loader::new(registry).load_str("wolf.xml", file).unwrap().tree;
    Trial::across_moves(|| Trial::of(&wolf, Wolf { hunger: 2 }, ())).assert_same();
}

#[test]
fn nodes() {
    async fn round_robin(cx: Cx<()>, children: Handles) -> Outcome {
        let next = |runs: &mut usize| std::mem::replace(runs, *runs + 1);
        let turn = cx.try_once("turn", |_, _| cx.memory(next))?;
        children.run(turn % children.len()).await
    }

    async fn rate_limit(cx: Cx<()>, child: Child) -> Outcome {
        let queue = async {
            let free_at = cx.memory(|free_at: &mut Duration| *free_at)?;
            cx.wait(free_at.saturating_sub(cx.now())).await?;
            cx.memory(|free_at: &mut Duration| *free_at = cx.now() + FRAME * 10)
        };
        cx.once_async("queue", queue).await?;
        child.run().await
    }

    let barks = ["woof", "growl"].map(|name| stand_in(name).frames(3));
    let dog = composite("round robin", barks, round_robin).decorate("rate limit", rate_limit);
    survives(dog.repeat(4), ());
}

#[test]
fn routines() {
    const ANSWER: Topic<bool> = Topic::new("answer");

    async fn haggle(r: Routine<u32>) -> Outcome {
        for fare in [30, 20, 10] {
            let is_agreed = tokio::select! {
                biased;
                answer = r.receive(&ANSWER) => answer?,
                patience = r.wait(Duration::from_secs(1)) => patience.map(|()| false)?,
            };
            if is_agreed {
                return r.with("take the fare", |purse, _| *purse += fare);
            }
        }
        Err(Halt::Failed)
    }

    async fn grant(_: IdempotencyKey, _: &str) -> io::Result<()> {
        Ok(())
    }

    async fn drop_loot(r: Routine<()>) -> Outcome {
        for item in ["sword", "shield"] {
            // A stop waits for the answer, for as long as the grace period lasts.
            r.shield(r.call("grant", async |key| grant(key, item).await.or_error())).await?;
        }
        Ok(())
    }

    fn walk_to(goal: u32) -> Tree<u32> {
        let walk = step("walk", move |place: &mut u32, _, _: Step| {
            *place += 1;
            if *place < goal { Progress::Running } else { Progress::Done(Ok(())) }
        });
        Tree::new("walk", walk)
    }

    async fn forage(r: Routine<u32>) -> Outcome {
        let bush = r.with("find berries", |place, _| *place + 20)?;
        r.run(&walk_to(bush)).await
    }

    async fn siege(r: Routine<u32>) -> Outcome {
        let wave = async |size: u32| {
            r.with("attack", |attackers, _| *attackers += size)?;
            r.wait(Duration::from_secs(1)).await?;
            Ok(ControlFlow::Continue(size + 1))
        };
        r.laps("waves", 1, wave).await
    }

    let ferry = Trial::across_moves(|| Trial::new(routine("haggle", haggle), 0));
    ferry.at(150, |trial| _ = trial.send(&ANSWER, true)).assert_same();
    survives(routine("drop loot", drop_loot), ());
    survives(routine("forage", forage), 5);
    survives(routine("siege", siege), 0);
}

#[test]
fn server() {
    type PathQueue = Vec<Ticket<u32>>;
    let find_path = routine("find path", async |r: Routine<u32, PathQueue>| {
        let length = r.request("path", |_, queue, ticket| queue.push(ticket)).await?;
        r.with("set out", |to_walk, _| *to_walk = length)
    });
    let walker = Tree::new("walker", find_path);
    Trial::across_moves(|| Trial::of(&walker, 0, PathQueue::new()))
        .answer_at(4, |trial| trial.world_mut().pop().unwrap().answer(12).unwrap())
        .compare_world(|_| ())
        .assert_same();

    let imp = Tree::new("imp", idle());
    let summon = routine("summon", async move |r: Routine<String>| {
        let id = r.spawn_owned(&imp, "imp".into())?;
        r.exit_of(id).await.map(drop)
    });
    let boss = Tree::new("boss", forever(summon));
    Trial::across_moves(|| Trial::of(&boss, "boss".into(), ()))
        .at(5, |trial| _ = trial.request_stop())
        .assert_same();
}

#[test]
fn stopping() {
    async fn cast(cx: Cx<Vec<String>>) -> Outcome {
        let finished = cx.wait_named("chant", Duration::from_secs(8)).await;
        if finished.is_err() {
            // The stop has been reported, so this wait runs normally.
            cx.wait_named("recover", Duration::from_secs(1)).await?;
            cx.with(|log, _| log.push("fizzled".into()));
        }
        finished
    }
    survives(action("cast", cast).timeout(Duration::from_secs(2)), Vec::new());
}

#[test]
fn testing() {
    async fn careless(cx: Cx<u32>) -> Outcome {
        cx.with(|mana, _| *mana -= 10);
        cx.wait(FRAME * 8).await
    }

    async fn journalled(r: Routine<u32>) -> Outcome {
        r.with("pay", |mana, _| *mana -= 10)?;
        r.wait(FRAME * 8).await
    }

    // The page shows this one as the mistake that the check finds.
    let check = Trial::across_moves(|| Trial::new(action("cast", careless), 100));
    assert!(check.first_difference().is_some());
    survives(routine("cast", journalled), 100);

    let ask_bank = action("ask bank", async |cx: Cx<()>| {
        cx.until_stopped(tokio::time::sleep(Duration::from_secs(60))).await
    });
    on_paused_clock(async { survives(ask_bank.timeout(FRAME * 20), ()) });
}

#[test]
fn threads() {
    struct Forest {
        deer: u32,
    }
    enum Command {
        Kill { by: AgentId },
    }

    async fn hunt(cx: Cx<Wolf, WorldView<Forest, Command>>) -> Outcome {
        cx.wait_named("stalk", Duration::from_secs(2)).await?;
        cx.with(|_, forest| {
            if forest.deer > 0 {
                forest.push_command(Command::Kill { by: cx.id() });
            }
        });
        Ok(())
    }

    let tree = Tree::new("wolf", forever(action("hunt", hunt)));
    let kills = |moves: bool| {
        let (mut stage, forest) = (ShardedStage::new(2), Arc::new(Forest { deer: 1 }));
        (0..3).for_each(|_| _ = stage.spawn(&tree, Wolf { hunger: 2 }));
        let mut kills = Vec::new();
        for frame in 0..10 {
            let commands = stage.tick(&forest, Duration::from_millis(500));
            kills.extend(commands.into_iter().map(|Command::Kill { by }| (frame, by)));
            if moves {
                stage = ShardedStage::restore(&stage.snapshot().unwrap(), [&tree]).unwrap();
            }
        }
        kills
    };
    assert_eq!(kills(false).len(), 6);
    assert_eq!(kills(true), kills(false));
}

#[test]
fn time() {
    let note = action("note", async |cx: Cx<u64>| {
        cx.with(|frame, _| *frame = cx.frame());
        Ok(())
    });
    survives(sequence((wait(FRAME * 3), note)), 0);
}

#[test]
fn tutorial() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Guard {
        arrows: u32,
        hits: u32,
    }

    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Trader {
        calls: u32,
        is_on_hold: bool,
        price: Option<u32>,
    }

    #[derive(Clone, Serialize, Deserialize)]
    struct Mage {
        mana: u32,
        hits: u32,
    }

    async fn shoot(r: Routine<Guard>) -> Outcome {
        r.with("draw", |guard, _| guard.arrows -= 1)?;
        r.wait(Duration::from_secs(1)).await?;
        r.with("hit", |guard, _| guard.hits += 1)
    }

    async fn quote(call: u32) -> io::Result<u32> {
        match call {
            1 => Err(io::Error::other("busy")),
            2 => std::future::pending().await,
            _ => Ok(42),
        }
    }

    async fn ask(r: Routine<Trader>) -> Outcome {
        let call = r.with("dial", |trader, _| {
            trader.is_on_hold = true;
            trader.calls += 1;
            trader.calls
        })?;
        let answer = r.call("quote", async |_key| quote(call).await.or_fail()).await;
        r.with("hang up", |trader, _| trader.is_on_hold = false)?; // Stopped or not.
        let price = answer?;
        r.with("note the price", |trader, _| trader.price = Some(price))
    }

    async fn volley(r: Routine<Mage>) -> Outcome {
        r.with("pay", |mage, _| mage.mana -= 10)?;
        for _ in 0..3 {
            r.wait(Duration::from_secs(1)).await?;
            r.with("hit", |mage, _| mage.hits += 1)?;
        }
        Ok(())
    }

    survives(routine("shoot", shoot), Guard { arrows: 2, hits: 0 });
    let haggle = routine("ask", ask).timeout(FRAME * 5).retry(4).backoff(FRAME, FRAME * 8);
    survives(haggle, Trader::default());
    survives(routine("volley", volley), Mage { mana: 10, hits: 0 });
}
