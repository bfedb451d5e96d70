//! A dialogue and an escort, as plain async code that survives a crash and a deploy.
//!
//! A merchant haggles with a player, pays an advance, and is escorted to the mill. Her host crashes
//! just after the bank has paid, and a new build takes over when she is halfway there.
//!
//! The hosts here are stages that write checkpoints to memory. `arborway::migration` does the same
//! with leases and a real store.

use std::collections::BTreeMap;
use std::error::Error;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use arborway::prelude::*;
use arborway::{Checkpoints, IdempotencyKey};
use serde::{Deserialize, Serialize};

const SECOND: Duration = Duration::from_secs(1);
const REPLY: Topic<Reply> = Topic::new("reply");
const AMBUSH: Topic<()> = Topic::new("ambush");
const ROUTE: [(&str, u32); 3] = [("gate", 4), ("bridge", 12), ("mill", 20)];

#[derive(Default, Serialize, Deserialize)]
struct Merchant {
    mile: u32,
}

/// The world is all that has been said in it.
type Chronicle = Vec<String>;
type Quest = Routine<Merchant, Chronicle>;

#[derive(Serialize, Deserialize)]
enum Reply {
    Accept,
    AskForMore,
}

/// A service outside the game, which ignores a key that it has seen.
#[derive(Clone, Default)]
struct Bank(Arc<Mutex<BTreeMap<IdempotencyKey, u32>>>);

impl Bank {
    async fn pay(&self, key: IdempotencyKey, gold: u32) -> std::io::Result<()> {
        match self.0.lock().unwrap().insert(key, gold) {
            None => println!("      [the bank pays {gold} gold]"),
            Some(_) => println!("      [the bank has seen this key, and pays nothing]"),
        }
        Ok(())
    }
}

fn say(r: Quest, line: &str) -> Outcome {
    r.with("say", |_, chronicle| chronicle.push(line.to_owned()))
}

async fn pay(r: Quest, bank: &Bank, gold: u32) -> Outcome {
    // A stop must not leave it unknown whether the money went.
    r.shield(r.call("pay", async |key| bank.pay(key, gold).await.or_error())).await?;
    say(r, &format!("Here is {gold} gold."))
}

/// Gives the fee, or fails if the player says nothing or is too greedy.
async fn haggle(r: Quest) -> Result<u32, Halt> {
    for fee in [40, 60, 80] {
        say(r, &format!("Will you take me to the mill for {fee} gold?"))?;
        tokio::select! {
            reply = r.receive(&REPLY) => if let Reply::Accept = reply? { return Ok(fee) },
            patience = r.wait(SECOND * 30) => { patience?; break }
        }
    }
    say(r, "Then I shall go alone.")?;
    Err(Halt::Failed)
}

/// Work on every frame belongs in a tree.
fn walk_to(mile: u32) -> Tree<Merchant, Chronicle> {
    let walk = step("walk", move |merchant: &mut Merchant, _, _: Step| {
        merchant.mile += 1;
        if merchant.mile < mile { Progress::Running } else { Progress::Done(Ok(())) }
    });
    Tree::new("walk", walk)
}

/// Gives the number of ambushes on the way.
async fn travel(r: Quest, mile: u32) -> Result<u32, Halt> {
    let mut ambushes = 0;
    loop {
        tokio::select! { biased;
            arrived = r.run(&walk_to(mile)) => return arrived.map(|()| ambushes),
            ambush = r.receive(&AMBUSH) => ambush?,
        }
        ambushes += 1;
        say(r, "Bandits! I shall hide.")?;
        r.wait(SECOND * 3).await?;
    }
}

async fn first_build(r: Quest, bank: Bank) -> Outcome {
    let fee = r.section("haggle", || haggle(r)).await?;
    pay(r, &bank, fee / 2).await?;
    for (place, mile) in ROUTE {
        travel(r, mile).await?;
        say(r, &format!("We are at the {place}."))?;
    }
    pay(r, &bank, fee / 2).await
}

/// It adds a map at the start, which is behind those who are on their way, and a bonus at the end.
async fn second_build(r: Quest, bank: Bank) -> Outcome {
    let fee = r.section("haggle", || haggle(r)).await?;
    if r.version("map", 1)? >= 1 {
        say(r, "Take this map.")?;
    }
    pay(r, &bank, fee / 2).await?;
    let mut ambushes = 0;
    for (place, mile) in ROUTE {
        ambushes += travel(r, mile).await?;
        say(r, &format!("We are at the {place}."))?;
    }
    pay(r, &bank, fee / 2 + 5 * ambushes).await
}

struct Checkpoint {
    stage: Vec<u8>,
    chronicle: Chronicle,
}

struct Host {
    stage: Stage<Merchant, Chronicle>,
    chronicle: Chronicle,
    checkpoints: Checkpoints,
}

impl Host {
    fn new(mut stage: Stage<Merchant, Chronicle>, chronicle: Chronicle) -> Self {
        Self { checkpoints: stage.keep_checkpoints(), stage, chronicle }
    }

    fn restore(
        last: &Checkpoint,
        tree: &Tree<Merchant, Chronicle>,
    ) -> Result<Self, Box<dyn Error>> {
        let stage = Stage::restore(&Snapshot::from_bytes(&last.stage)?, [tree])?;
        Ok(Self::new(stage, last.chronicle.clone()))
    }

    fn checkpoint(&self) -> Result<Checkpoint, Box<dyn Error>> {
        let snapshot = self.stage.snapshot()?;
        let checkpoint =
            Checkpoint { stage: snapshot.to_bytes(), chronicle: self.chronicle.clone() };
        self.checkpoints.confirm(snapshot.mark());
        Ok(checkpoint)
    }

    /// Plays frames of a second, with a checkpoint before every fourth. Gives the last of those.
    fn play_until(&mut self, merchant: AgentId, end: u64) -> Result<Checkpoint, Box<dyn Error>> {
        let mut last = self.checkpoint()?;
        for second in self.stage.frames()..end {
            if second.is_multiple_of(4) {
                last = self.checkpoint()?;
            }
            match second {
                2 => self.stage.send(merchant, &REPLY, Reply::AskForMore)?,
                5 => self.stage.send(merchant, &REPLY, Reply::Accept)?,
                15 => self.stage.send(merchant, &AMBUSH, ())?,
                _ => {}
            }
            let said = self.chronicle.len();
            self.stage.tick(&mut self.chronicle, SECOND);
            self.chronicle[said..].iter().for_each(|line| println!("{second:>3} s {line}"));
        }
        Ok(last)
    }
}

/// Gives all that was said, and what the bank has paid.
fn play() -> Result<(Chronicle, u32), Box<dyn Error>> {
    let bank = Bank::default();
    let (old_bank, new_bank) = (bank.clone(), bank.clone());
    let old = Tree::new("merchant", routine("escort", |r| first_build(r, old_bank)));
    let new = Tree::new("merchant", routine("escort", |r| second_build(r, new_bank)));

    let mut host = Host::new(Stage::new(), Chronicle::new());
    let merchant = host.stage.spawn(&old, Merchant::default());
    let last = host.play_until(merchant, 10)?;

    println!("--- The host crashes. Its heir goes back to the last checkpoint.");
    host = Host::restore(&last, &old)?;
    host.play_until(merchant, 20)?;

    println!("--- A new build takes over, in mid-walk.");
    host = Host::restore(&host.checkpoint()?, &new)?;
    host.play_until(merchant, 40)?;

    let (_, exit) = host.stage.drain_exits().next().ok_or("the quest has not ended")?;
    exit.outcome?;
    let paid = bank.0.lock().unwrap().values().sum();
    Ok((host.chronicle, paid))
}

fn main() -> Result<(), Box<dyn Error>> {
    let (_, paid) = play()?;
    println!("The quest is done, and the player has been paid {paid} gold.");
    Ok(())
}

#[test]
fn each_line_is_said_once_and_each_payment_is_made_once() {
    let said = [
        "Will you take me to the mill for 40 gold?",
        "Will you take me to the mill for 60 gold?",
        "Here is 30 gold.",
        "We are at the gate.",
        "Bandits! I shall hide.",
        "We are at the bridge.",
        "We are at the mill.",
        "Here is 35 gold.",
    ];
    assert_eq!(play().unwrap(), (said.map(String::from).to_vec(), 65));
}
