//! A game that clones its agents, and encodes them off its own thread.

use std::sync::Arc;
use std::thread::{self, ThreadId};

use arborway::Ending;
use arborway::migration::Game;
use arborway::migration::store::MemoryStore;
use arborway::prelude::*;
use serde::{Serialize, Serializer};
use tokio::time::sleep;

use super::game::{DT, counter, counts, open, play};
use super::unsaveable::Curse;
use super::{standby, take};

#[tokio::test(start_paused = true)]
async fn an_heir_gets_the_frame_of_the_checkpoint_and_none_that_followed() {
    let standby = standby(Arc::new(MemoryStore::new()), "");
    let mut game = open(standby.clone(), counter("count")).await.unwrap();
    game = game.clone_agents().checkpoint_every(4);
    play(&mut game, 8).await;
    // The writer has no turn between these.
    (0..3).for_each(|_| game.frame(|stage, world| stage.tick(world, DT)).unwrap());
    sleep(DT).await;
    drop(game);
    assert_eq!(counts(&open(standby, counter("count")).await.unwrap()), (9, 9, 18));
}

#[derive(Serialize)]
struct Npc {
    #[serde(serialize_with = "elsewhere")]
    shuns: Option<ThreadId>,
    curse: Curse,
    is_brittle: bool,
}

fn elsewhere<S: Serializer>(shuns: &Option<ThreadId>, serializer: S) -> Result<S::Ok, S::Error> {
    assert_ne!(*shuns, Some(thread::current().id()));
    serializer.serialize_unit()
}

impl Clone for Npc {
    fn clone(&self) -> Self {
        assert!(!self.is_brittle, "shatters");
        Self { ..*self }
    }
}

const SOUND: Npc = Npc { shuns: None, curse: Curse::None, is_brittle: false };

async fn town_with(npc: Npc) -> Game<Npc, ()> {
    let (mut stage, tree) = (Stage::new(), Tree::new("npc", idle()));
    for npc in [SOUND, npc, SOUND] {
        stage.spawn(&tree, npc);
    }
    let (host, _) = take(standby(Arc::new(MemoryStore::new()), "")).await;
    host.play(stage, ()).clone_agents()
}

/// Whether a checkpoint becomes durable, and how those who leave for it end.
async fn checkpoint(game: &mut Game<Npc, ()>) -> (bool, Vec<Ending>) {
    let receipt = game.checkpoint();
    let is_durable = game.host().wait_durable(receipt).await.is_ok();
    let endings = game.frame(|stage, ()| stage.drain_exits().map(|(_, it)| it.ending).collect());
    (is_durable, endings.unwrap())
}

#[tokio::test(start_paused = true)]
async fn no_agent_is_encoded_on_the_games_thread() {
    let mut game = town_with(Npc { shuns: Some(thread::current().id()), ..SOUND }).await;
    assert_eq!(checkpoint(&mut game).await, (true, vec![]));
}

#[tokio::test(start_paused = true)]
async fn an_agent_that_does_not_encode_costs_one_checkpoint_and_then_ends_alone() {
    for curse in [Curse::Fails, Curse::Panics] {
        let mut game = town_with(Npc { curse, ..SOUND }).await;
        assert_eq!(checkpoint(&mut game).await, (false, vec![]));
        assert_eq!(checkpoint(&mut game).await, (true, vec![Ending::Unsaveable]));
        assert_eq!(game.stage().len(), 2);
    }
}

#[tokio::test(start_paused = true)]
async fn an_agent_whose_clone_panics_ends_alone() {
    let mut game = town_with(Npc { is_brittle: true, ..SOUND }).await;
    assert_eq!(checkpoint(&mut game).await, (true, vec![Ending::Unsaveable]));
}

#[tokio::test(start_paused = true)]
async fn the_last_checkpoint_does_not_fail_for_one_agent() {
    town_with(Npc { curse: Curse::Fails, ..SOUND }).await.release().await.unwrap();
}
