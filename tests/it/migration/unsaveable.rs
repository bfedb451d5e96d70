//! What cannot be saved, under a game.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use arborway::migration::store::MemoryStore;
use arborway::migration::{Game, Loss, Standby};
use arborway::prelude::*;
use arborway::{Ending, SnapshotError};
use serde::{Deserialize, Serialize, Serializer, ser};
use serde_json::{Value, json};
use tokio::time::sleep;

use super::game::DT;
use super::{standby, take};

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(from = "()")]
pub(super) enum Curse {
    #[default]
    None,
    Fails,
    Panics,
}

impl From<()> for Curse {
    fn from((): ()) -> Self {
        Self::None
    }
}

impl Serialize for Curse {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::None => serializer.serialize_unit(),
            Self::Fails => Err(ser::Error::custom("cursed")),
            Self::Panics => panic!("cursed"),
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Npc {
    gold: Arc<Mutex<u32>>,
    curse: Curse,
}

type Town = Game<Npc, Curse>;

const NOTE: Topic<Value> = Topic::new("note");
const HEX: Key<Curse> = Key::new("hex");

fn npc() -> Tree<Npc, Curse> {
    Tree::new("npc", idle())
}

/// Ten agents on one tree, with a checkpoint at every frame.
async fn town() -> (Standby, Town, Vec<AgentId>) {
    let standby = standby(Arc::new(MemoryStore::new()), "");
    let (mut stage, tree) = (Stage::new(), npc());
    let ids = (0..10).map(|_| stage.spawn(&tree, Npc::default())).collect();
    let mut game = take(standby.clone()).await.0.play(stage, Curse::None).checkpoint_every(1);
    play(&mut game, |_, _| {}).await.unwrap();
    (standby, game, ids)
}

async fn play(
    game: &mut Town,
    work: impl FnOnce(&mut Stage<Npc, Curse>, &mut Curse),
) -> Result<(), Loss> {
    let played = game.frame(|stage, world| {
        work(stage, world);
        stage.tick(world, DT);
    });
    sleep(DT).await;
    played
}

async fn heir(standby: Standby) -> Stage<Npc, Curse> {
    take(standby).await.1.unwrap().restore([&npc()]).unwrap().0
}

#[tokio::test(start_paused = true)]
async fn an_agent_that_cannot_be_saved_ends_alone() {
    type Spoil = fn(&mut Stage<Npc, Curse>, AgentId);
    let poison: Spoil = |stage, id| {
        let gold = Arc::clone(&stage.agent(id).unwrap().gold);
        std::panic::catch_unwind(|| panic!("holding {:?}", gold.lock())).unwrap_err();
    };
    let bury: Spoil = |stage, id| {
        stage.send(id, &NOTE, (0..129).fold(json!(1), |inner, _| json!([inner]))).unwrap();
    };
    let cases: [(Spoil, &str); 5] = [
        (poison, "the data of agent 7v0 cannot be saved: lock poison error while serializing"),
        (
            bury,
            "the mailbox of agent 7v0 cannot be saved: topic `note`: it nests more than 128 deep",
        ),
        (|stage, id| stage.agent_mut(id).unwrap().curse = Curse::Panics, "saved: panicked: cursed"),
        (
            |stage, id| stage.board(id).unwrap().set(&HEX, Curse::Panics),
            "key `hex`: panicked: cursed",
        ),
        (
            |stage, id| {
                stage.agent_mut(id).unwrap().curse = Curse::Fails;
                stage.pause(id).unwrap();
            },
            "saved: cursed",
        ),
    ];
    for (spoil, cause) in cases {
        let (standby, mut game, ids) = town().await;
        play(&mut game, |stage, _| spoil(stage, ids[7])).await.unwrap();
        let health = game.host().health();
        assert_eq!((health.durable.unwrap().frame(), health.unsaveable_agents), (2, 1));

        let exits = game.frame(|stage, _| stage.drain_exits().collect::<Vec<_>>()).unwrap();
        let [(id, exit)] = &exits[..] else { panic!("{} exits", exits.len()) };
        assert_eq!(
            (*id, exit.outcome, exit.ending),
            (ids[7], Err(Halt::Error), Ending::Unsaveable)
        );
        let error = exit.error.as_ref().unwrap().to_string();
        assert!(error.ends_with(cause), "{error}");
        drop(game);
        assert_eq!(heir(standby).await.len(), 9);
    }
}

#[tokio::test(start_paused = true)]
async fn the_checkpoint_has_its_owned_agents_asked_to_stop() {
    let (standby, mut game, _) = town().await;
    let summon = action("summon", async |cx: Cx<Npc, Curse>| {
        cx.spawn_owned(&npc(), Npc::default())?;
        cx.with(|witch, _| witch.curse = Curse::Fails);
        cx.until_stopped(std::future::pending()).await
    });
    play(&mut game, |stage, _| _ = stage.spawn(&Tree::new("witch", summon), Npc::default()))
        .await
        .unwrap();
    drop(game);
    let mut heir = heir(standby).await;
    heir.tick(&mut Curse::None, DT);
    let endings: Vec<_> = heir.drain_exits().map(|(_, exit)| exit.ending).collect();
    assert_eq!((endings, heir.len()), (vec![Ending::Stopped], 10));
}

#[tokio::test(start_paused = true)]
async fn a_world_or_shared_board_that_cannot_be_saved_is_named_and_bounded() {
    for (curse, is_the_world) in
        [(Curse::Fails, true), (Curse::Panics, true), (Curse::Panics, false)]
    {
        let ((standby, game, ids), den) = (town().await, SharedBoard::new("den"));
        let mut game = game.max_unsaved(Duration::from_secs(2));
        let spoil = |stage: &mut Stage<_, _>, world: &mut _| {
            if is_the_world {
                *world = curse
            } else {
                den.set(&HEX, curse)
            }
            stage.share_board(ids[0], &den).unwrap();
        };
        play(&mut game, spoil).await.unwrap();
        let error = game.hand_over().await.unwrap_err().to_string();
        let place = if is_the_world { "the world: " } else { "shared board `den` cannot be saved" };
        assert!(error.contains(place) && error.ends_with("cursed"), "{error}");
        assert!(!game.host().health().is_ok());

        let mut frames = 0;
        while play(&mut game, |_, _| frames += 1).await.is_ok() {}
        assert_eq!((frames, game.host().loss()), (99, Some(Loss::Unsaved)));
        let heir = heir(standby).await;
        assert_eq!((heir.frames(), heir.len()), (1, 10));
    }
}

#[tokio::test(start_paused = true)]
async fn a_world_whose_clone_panics_costs_a_checkpoint() {
    #[derive(Serialize)]
    struct Unique;
    impl Clone for Unique {
        fn clone(&self) -> Self {
            panic!("there is only one")
        }
    }
    let (host, _) = take(standby(Arc::new(MemoryStore::new()), "")).await;
    let mut game = host.play(Stage::<(), _>::new(), Unique);
    let error = game.hand_over().await.unwrap_err().to_string();
    assert!(error.ends_with("panicked: there is only one"), "{error}");
}

#[tokio::test(start_paused = true)]
async fn two_boards_of_one_name_are_both_saved_and_reported() {
    const NUMBER: Key<usize> = Key::new("number");
    let (standby, mut game, ids) = town().await;
    let share = |stage: &mut Stage<_, _>, _: &mut _| {
        for (number, name) in ["squad", "squad#2", "squad", "squad"].into_iter().enumerate() {
            let squad = SharedBoard::new(name);
            squad.set(&NUMBER, number);
            stage.share_board(ids[number], &squad).unwrap();
        }
    };
    play(&mut game, share).await.unwrap();
    assert_eq!(
        game.host().health().name_clash,
        Some(SnapshotError::DuplicateBoard("squad".into()))
    );
    drop(game);
    let heir = heir(standby).await;
    let numbers = ids.iter().filter_map(|&id| heir.board(id).unwrap().get(&NUMBER));
    assert_eq!(numbers.collect::<Vec<_>>(), [0, 1, 2, 3]);
}

#[tokio::test(start_paused = true)]
async fn two_trees_of_one_name_are_reported_until_they_are_one() {
    let (_, mut game, _) = town().await;
    let spawn = |stage: &mut Stage<_, _>, _: &mut _| _ = stage.spawn(&npc(), Npc::default());
    play(&mut game, spawn).await.unwrap();
    let health = game.host().health();
    assert_eq!(health.name_clash, Some(SnapshotError::DuplicateTree("npc".into())));
    assert_eq!((health.is_ok(), health.durable.unwrap().frame()), (false, 2));

    play(&mut game, |stage, _| _ = stage.replace_tree(&npc())).await.unwrap();
    assert!(game.host().health().is_ok());
}

#[tokio::test(start_paused = true)]
async fn a_reload_or_a_script_in_progress_is_no_clash() {
    let (_, mut game, ids) = town().await;
    let slow = |name| Tree::new("npc", idle().named(name).finally(wait(DT * 50)));
    let (old, new) = (slow("old"), slow("new"));
    let handle = game.frame(|stage, _| stage.handle()).unwrap();
    play(&mut game, |stage, _| _ = stage.replace_tree(&old)).await.unwrap();
    for id in [ids[0], ids[1]] {
        let handle = handle.clone();
        tokio::spawn(async move { handle.run_on(id, &Tree::new("quest", idle())).await });
    }
    for frame in 0..200 {
        let reload = |stage: &mut Stage<_, _>, _: &mut _| {
            if frame == 100 {
                stage.replace_tree(&new);
                stage.spawn(&new, Npc::default());
            }
        };
        play(&mut game, reload).await.unwrap();
        assert_eq!(game.host().health().name_clash, None, "frame {frame}");
    }
    assert_eq!(game.stage().tree(ids[1]).unwrap().name(), "quest");
}

#[tokio::test(start_paused = true)]
async fn a_fault_in_most_agents_costs_the_checkpoint_and_not_the_agents() {
    let (standby, mut game, _) = town().await;
    let curse = |stage: &mut Stage<Npc, _>, _: &mut _| {
        stage.agents_mut().skip(1).for_each(|(_, npc)| npc.curse = Curse::Fails);
    };
    play(&mut game, curse).await.unwrap();
    let error = game.host().checkpoint_error().unwrap().to_string();
    assert!(error.ends_with("the data of agent 1v0 cannot be saved: cursed"), "{error}");
    assert_eq!(game.stage().len(), 10);
    drop(game);
    assert_eq!(heir(standby).await.len(), 10);
}
