//! A sharded stage under a lease.

use std::future::ready;
use std::sync::Arc;
use std::time::Duration;

use arborway::migration::store::MemoryStore;
use arborway::migration::{Checkpoint, Game, Standby};
use arborway::prelude::*;
use arborway::{ShardedStage, WorldView};
use tokio::time::sleep;

use super::game::DT;
use super::standby;

/// The world counts the bites that have been taken.
type Meadow = WorldView<u32, ()>;
type Flock = Game<u64, u32, ShardedStage<u64, u32>>;

/// Notes its host's epoch once a checkpoint is durable, and then bites on every frame.
fn sheep() -> Tree<u64, Meadow> {
    let settle = action("settle", async |cx: Cx<u64, Meadow>| {
        cx.checkpointed().await?;
        cx.with(|epoch, _| *epoch = cx.epoch());
        Ok(())
    });
    let bite = effect("bite", |_: &mut u64, meadow: &mut Meadow| meadow.push_command(()));
    Tree::new("sheep", sequence((settle, forever(bite))))
}

async fn open(standby: Standby) -> Flock {
    let tree = sheep();
    let restore = |last: Option<Checkpoint>| {
        ready(last.map_or_else(|| Ok((ShardedStage::new(3), 0)), |it| it.restore_sharded([&tree])))
    };
    let (host, (mut stage, bites)) = standby.take_over(restore).await.unwrap();
    (stage.len()..6).for_each(|_| _ = stage.spawn(&tree, 0));
    host.play_sharded(stage, bites).checkpoint_every(4).trial_restores([&tree], Duration::MAX)
}

async fn play(game: &mut Flock, frames: u32) {
    for _ in 0..frames {
        game.frame(|stage, bites| {
            let taken = stage.tick(bites, DT).len() as u32;
            *Arc::get_mut(bites).expect("the game keeps no clone") += taken;
        })
        .unwrap();
        sleep(DT).await;
    }
}

#[tokio::test(start_paused = true)]
async fn an_heir_carries_on_from_the_last_checkpoint_of_every_shard() {
    let standby = standby(Arc::new(MemoryStore::new()), "");
    let mut game = open(standby.clone()).await;
    play(&mut game, 9).await;
    let saved = *game.world();
    assert_eq!(saved, 6 * 8, "all bite from the frame after the first checkpoint");
    assert_eq!(game.host().health().trial.map(|trial| trial.result), Some(Ok(())));
    play(&mut game, 2).await;
    drop(game);

    let mut heir = open(standby).await;
    assert_eq!((heir.stage().frames(), *heir.world()), (9, saved));
    assert!(heir.stage().agents().all(|(_, &epoch)| epoch == 1));
    assert!(heir.stage().shards().iter().all(|shard| (shard.len(), shard.epoch()) == (2, 2)));
    play(&mut heir, 1).await;
    assert_eq!(*heir.world(), saved + 6);
}

#[tokio::test(start_paused = true)]
async fn a_hand_over_suspends_every_shard() {
    let standby = standby(Arc::new(MemoryStore::new()), "");
    let mut game = open(standby.clone()).await;
    play(&mut game, 3).await;
    let heir = tokio::spawn(open(standby));
    sleep(Duration::from_secs(1)).await;
    game.hand_over().await.unwrap();
    assert_eq!(heir.await.unwrap().stage().frames(), 3);
    assert!(game.frame(|_, _| ()).is_err());
    assert!(game.stage().is_empty());
}
