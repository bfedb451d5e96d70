//! A stage and its world under a lease.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use arborway::IdempotencyKey;
use arborway::migration::store::MemoryStore;
use arborway::migration::{Checkpoint, Game, HostError, Loss, Standby, Zone};
use arborway::prelude::*;
use tokio::time::sleep;

use super::flaky::{Fate, Flaky, is_write};
use super::standby;

pub(super) const DT: Duration = Duration::from_millis(20);

/// Takes the zone. A new one has one agent, and both numbers begin at 0.
pub(super) async fn open(
    standby: Standby,
    tree: Tree<u32, u32>,
) -> Result<Game<u32, u32>, HostError> {
    let restore = |last: Option<Checkpoint>| {
        std::future::ready(match last {
            Some(last) => last.restore([&tree]),
            None => {
                let mut stage = Stage::new();
                stage.spawn(&tree, 0);
                Ok((stage, 0))
            }
        })
    };
    let (host, (stage, world)) = standby.take_over(restore).await?;
    Ok(host.play(stage, world))
}

pub(super) async fn play(game: &mut Game<u32, u32>, frames: u32) {
    for _ in 0..frames {
        game.frame(|stage, world| stage.tick(world, DT)).unwrap();
        sleep(DT).await;
    }
}

/// Counts frames in the agent, and twice over in the world.
pub(super) fn counter(leaf: &'static str) -> Tree<u32, u32> {
    let count = step(leaf, |agent: &mut u32, world: &mut u32, _: Step| {
        *agent += 1;
        *world += 2;
        Progress::Running
    });
    Tree::new("counter", count)
}

/// The frames, the agent's count and the world's.
pub(super) fn counts(game: &Game<u32, u32>) -> (u64, u32, u32) {
    let agent = game.stage().agents().map(|(_, count)| count).sum();
    (game.stage().frames(), agent, *game.world())
}

#[tokio::test(start_paused = true)]
async fn a_crash_goes_back_to_the_last_checkpoint_of_both_stage_and_world() {
    let standby = standby(Arc::new(MemoryStore::new()), "");
    let mut game = open(standby.clone(), counter("count")).await.unwrap().checkpoint_every(4);
    play(&mut game, 12).await;
    drop(game);

    let heir = open(standby, counter("count")).await.unwrap();
    assert_eq!(counts(&heir), (9, 9, 18), "checkpoints follow frames 1, 5 and 9");
    assert_eq!(heir.stage().epoch(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_planned_hand_over_loses_no_frame() {
    let store = Arc::new(MemoryStore::new());
    let mut game = open(standby(store.clone(), "a"), counter("count")).await.unwrap();
    let heir = tokio::spawn(open(standby(store, "b"), counter("count")));
    play(&mut game, 17).await;
    assert_eq!(game.hand_over().await.unwrap().as_str(), "b");
    assert_eq!(game.frame(|_, _| ()), Err(Loss::Deposed));

    let mut heir = heir.await.unwrap().unwrap();
    play(&mut heir, 1).await;
    assert_eq!(counts(&heir), (18, 18, 36));
}

#[tokio::test(start_paused = true)]
async fn an_heir_that_cannot_restore_leaves_the_old_host_running() {
    let store = Arc::new(MemoryStore::new());
    let mut game = open(standby(store.clone(), "a"), counter("count")).await.unwrap();
    let heir = tokio::spawn(open(standby(store, "b"), counter("renamed")));
    play(&mut game, 5).await;
    assert!(matches!(game.hand_over().await, Err(HostError::NotAccepted { .. })));
    let refusal = heir.await.unwrap().unwrap_err().to_string();
    assert!(refusal.contains("`counter/count`, which the tree no longer has"), "{refusal}");

    play(&mut game, 200).await;
    assert_eq!((game.host().epoch(), counts(&game)), (1, (205, 205, 410)));
}

#[tokio::test(start_paused = true)]
async fn one_process_holds_several_zones_and_gives_up_one() {
    let store = Arc::new(MemoryStore::new());
    let zone = |name| Standby::new(store.clone(), Zone::new(name).unwrap());
    let mut games = Vec::new();
    for (name, frames) in [("cave", 3), ("keep", 5), ("moor", 7)] {
        games.push(open(zone(name), counter("count")).await.unwrap());
        play(games.last_mut().unwrap(), frames).await;
    }
    games.remove(1).release().await.unwrap();
    let keep = open(zone("keep"), counter("count")).await.unwrap();
    games.push(keep);

    for game in &mut games {
        play(game, 100).await;
    }
    let seen: Vec<_> = games.iter().map(|game| (game.host().epoch(), counts(game).1)).collect();
    assert_eq!(seen, [(1, 103), (1, 107), (2, 105)]);
}

/// A service outside the game, which ignores a key that it has seen.
#[derive(Default)]
struct Vault {
    calls: u32,
    granted: BTreeMap<IdempotencyKey, u32>,
}

/// Opens three chests, whose numbers it takes from the world, and has the vault grant each.
fn looter(vault: &Arc<Mutex<Vault>>) -> Tree<u32, u32> {
    let vault = Arc::clone(vault);
    let loot = action("loot", async move |cx: Cx<u32, u32>| {
        let chest = cx.once("open", |_, chests| {
            *chests += 1;
            *chests
        })?;
        let key = cx.idempotency_key();
        cx.checkpointed().await?;
        {
            let mut vault = vault.lock().unwrap();
            vault.calls += 1;
            vault.granted.entry(key).or_insert(chest);
        }
        cx.wait_named("reply", DT * 2).await?;
        cx.with(|looted, _| *looted += 1);
        Ok(())
    });
    // A key follows from the stage's origin, so a death before any checkpoint changes every key.
    Tree::new("looter", sequence((sequence((loot, wait(DT * 3))).repeat(3), idle())))
}

#[tokio::test(start_paused = true)]
async fn loot_is_granted_exactly_once_whichever_frame_the_host_dies_on() {
    let mut repeats = 0;
    for first_write in [0, 6] {
        for death in 0..45 {
            let (vault, [mortal, heirs]) = (Arc::default(), Flaky::pair());
            let mut game = open(standby(mortal.clone(), ""), looter(&vault)).await.unwrap();
            game = game.checkpoint_every(4);
            mortal.only(Fate::Full, is_write);
            play(&mut game, death.min(first_write)).await;
            if death > first_write {
                mortal.only(Fate::SlowReply(DT * 3 / 2), is_write);
                play(&mut game, death - first_write).await;
            }
            drop(game);

            let mut heir = open(standby(heirs, ""), looter(&vault)).await.unwrap();
            play(&mut heir, 60).await;
            let vault = vault.lock().unwrap();
            let mut chests: Vec<_> = vault.granted.values().copied().collect();
            chests.sort();
            assert_eq!(chests, [1, 2, 3], "death on frame {death}");
            assert_eq!((counts(&heir).1, *heir.world()), (3, 3), "death on frame {death}");
            repeats += vault.calls - 3;
        }
    }
    assert!(repeats > 0, "no death fell between a grant and the next checkpoint");
}

#[tokio::test(start_paused = true)]
async fn a_leaf_waits_for_its_checkpoint_while_the_store_is_full() {
    let (vault, [store, _]) = (Arc::default(), Flaky::pair());
    store.only(Fate::Full, is_write);
    let mut game = open(standby(store.clone(), ""), looter(&vault)).await.unwrap();
    play(&mut game, 100).await;
    assert_eq!(vault.lock().unwrap().calls, 0);

    store.plan(|_| Fate::Arrives);
    play(&mut game, 3).await;
    assert_eq!(vault.lock().unwrap().calls, 1);
}

#[tokio::test(start_paused = true)]
async fn agents_stop_silently_when_the_lease_ends_or_the_game_is_dropped() {
    struct Guard(Arc<Mutex<Vec<bool>>>);
    impl Drop for Guard {
        fn drop(&mut self) {
            self.0.lock().unwrap().push(Cx::<u32, u32>::current().is_suspending());
        }
    }
    let (drops, cleanups) = (Arc::<Mutex<Vec<bool>>>::default(), Arc::new(AtomicU32::new(0)));
    let (dropped, cleaned) = (drops.clone(), cleanups.clone());
    let hold = action("hold", async move |cx: Cx<u32, u32>| {
        let _guard = Guard(dropped);
        let outcome = cx.until_stopped(std::future::pending()).await;
        cleaned.fetch_add(1, Relaxed);
        outcome
    });
    let (tree, [cut_off, heirs]) = (Tree::new("holder", hold), Flaky::pair());

    let mut game = open(standby(cut_off.clone(), ""), tree.clone()).await.unwrap();
    let tenure = game.host().tenure();
    play(&mut game, 2).await;
    assert!(tenure.is_held());
    cut_off.plan(|_| Fate::Hangs);
    let mut heir = open(standby(heirs, ""), tree).await.unwrap();
    assert!(!tenure.is_held());
    assert_eq!(game.frame(|_, _| ()), Err(Loss::Expired));
    assert!(game.stage().is_empty());

    play(&mut heir, 1).await;
    drop(heir);
    assert_eq!((&*drops.lock().unwrap(), cleanups.load(Relaxed)), (&vec![true, true], 0));
}
