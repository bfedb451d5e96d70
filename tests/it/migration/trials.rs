//! A host's restores of its own checkpoints.

use std::sync::Arc;
use std::time::Duration;

use arborway::migration::store::MemoryStore;
use arborway::migration::{Game, HostError};
use arborway::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::game::DT;
use super::{standby, take};

const PERIOD: Duration = Duration::from_secs(1);

trait Data: Clone + Serialize + DeserializeOwned + Send + 'static {}
impl<T: Clone + Serialize + DeserializeOwned + Send + 'static> Data for T {}

/// It saves, and does not load.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct OneWay {
    #[serde(skip_serializing)]
    secret: u8,
}

/// Its bytes load as text.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Loose {
    Text(String),
    Bytes(std::ffi::CString),
}

async fn game<A: Data, W: Data>(stage: Stage<A, W>, world: W, trees: &[Tree<A, W>]) -> Game<A, W> {
    let (host, _) = take(standby(Arc::new(MemoryStore::new()), "")).await;
    host.play(stage, world).trial_restores(trees, PERIOD)
}

/// Plays, and gives the last trial's frame and complaint.
async fn tried<A: Data, W: Data>(game: &mut Game<A, W>, frames: u32) -> (u64, Option<String>) {
    for _ in 0..frames {
        game.frame(|stage, world| stage.tick(world, DT)).unwrap();
        sleep(DT).await;
    }
    let health = game.host().health();
    let trial = health.trial.clone().unwrap();
    assert_eq!(health.is_ok(), trial.result.is_ok());
    (trial.frame, trial.result.err().map(|error| error.to_string()))
}

async fn complaint<A: Data, W: Data>(
    agent: A,
    world: W,
    more: impl FnOnce(&Stage<A, W>, AgentId),
) -> String {
    let (mut stage, tree) = (Stage::new(), Tree::new("npc", idle()));
    let id = stage.spawn(&tree, agent);
    more(&stage, id);
    tried(&mut game(stage, world, &[tree]).await, 1).await.1.unwrap_or_default()
}

#[tokio::test(start_paused = true)]
async fn a_value_that_saves_but_does_not_load_is_found_wherever_it_is() {
    async fn found<T: Data + PartialEq + Sync>(value: T, cause: &str) {
        let places = [
            (complaint(value.clone(), (), |_, _| {}).await, "the data of agent 0v0"),
            (complaint((), value.clone(), |_, _| {}).await, "the world"),
            (
                complaint((), (), |stage, id| {
                    stage.send(id, &Topic::new("t"), value.clone()).unwrap()
                })
                .await,
                "a saved `it::",
            ),
            (
                complaint((), (), |stage, id| stage.board(id).unwrap().set(&Key::new("k"), value))
                    .await,
                "a saved `it::",
            ),
        ];
        for (complaint, place) in places {
            assert!(complaint.contains(place) && complaint.ends_with(cause), "{complaint}");
        }
    }
    found(OneWay { secret: 1 }, "missing field `secret`").await;
    found(Loose::Bytes(c"howl".into()), "bytes in it come back as another type").await;

    let sound = (Loose::Text("howl".into()), c"howl".to_owned(), u128::MAX, f32::NAN);
    assert_eq!(complaint(sound.clone(), sound, |_, _| {}).await, "");
}

#[tokio::test(start_paused = true)]
async fn a_tree_that_is_not_listed_is_found_at_the_next_trial() {
    let (wolf, bear) = (Tree::new("wolf", idle()), Tree::new("bear", idle()));
    let mut game = game(Stage::new(), (), &[wolf]).await;
    assert_eq!(tried(&mut game, 5).await, (1, None));
    let id = game.frame(|stage, _| stage.spawn(&bear, ())).unwrap();
    assert_eq!(tried(&mut game, 40).await, (1, None));
    let complaint = "the stage: agent 0v0 runs the tree `bear`, which was not given";
    assert_eq!(tried(&mut game, 20).await, (60, Some(complaint.into())));

    game.frame(|stage, _| stage.force_stop(id)).unwrap().unwrap();
    assert_eq!(tried(&mut game, 60).await.1, None);
}

#[tokio::test(start_paused = true)]
async fn a_namesake_in_the_list_is_found() {
    let (mut stage, trees) =
        (Stage::new(), [1, 10].map(|n| Tree::new("caster", wait(DT * 99 * n))));
    stage.spawn(&trees[0], ());
    let complaint = tried(&mut game(stage, (), &trees).await, 1).await.1.unwrap();
    assert!(complaint.ends_with("are named `caster`"), "{complaint}");

    let mut stage = Stage::new();
    stage.spawn(&trees[0], ());
    let complaint = tried(&mut game(stage, (), &trees[1..]).await, 1).await.1.unwrap();
    assert!(complaint.contains("two trees are named `caster`"), "{complaint}");
}

#[tokio::test(start_paused = true)]
async fn a_trial_follows_a_hot_reload_and_leaves_live_boards_alone() {
    const FRAMES: Key<u64> = Key::new("frames");
    let wolf = |leaf| Tree::new("wolf", idle().named(leaf).finally(wait(DT * 70)));
    let (mut stage, trees, pack) = (Stage::new(), [wolf("lurk")], SharedBoard::new("pack"));
    stage.spawn(&trees[0], ());
    stage.keep_board(&pack);
    pack.set(&FRAMES, 0);
    let mut game = game(stage, (), &trees).await;
    game.frame(|stage, _| stage.tick(&mut (), DT)).unwrap();
    game.frame(|stage, _| stage.replace_tree(&wolf("skulk"))).unwrap();
    for frame in 1..=200 {
        pack.set(&FRAMES, frame);
        assert_eq!((tried(&mut game, 1).await.1, pack.get(&FRAMES)), (None, Some(frame)));
    }
}

#[tokio::test(start_paused = true)]
async fn a_zone_that_is_left_with_a_failed_trial_is_an_error() {
    let (game, quit) =
        (game(Stage::<(), _>::new(), OneWay { secret: 1 }, &[]).await, CancellationToken::new());
    let ended = game.run(DT, &quit, |stage, world, dt| {
        stage.tick(world, dt);
        if stage.frames() == 5 {
            quit.cancel();
        }
    });
    assert!(matches!(ended.await, Err(HostError::Restore { .. })));
}
