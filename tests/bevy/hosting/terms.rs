//! Gaining, losing and passing on a zone.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use arborway::bevy::{Actor, Brain, Brains, HostPlugin, ZoneLost};
use arborway::history::Recorder;
use arborway::inspector::Inspector;
use arborway::migration::store::{Command, MemoryStore, ZoneState};
use arborway::migration::{Checkpoint, HostError, Standby, Store, StoreError, Zone};
use arborway::observe::Observer;
use arborway::prelude::*;
use bevy_app::{AppExit, Last, OnAppExitSystems, Startup};
use bevy_ecs::prelude::*;
use futures::future::BoxFuture;
use serde_json::json;

use super::every_frame::unmoved;
use super::keep::{FRAMES, keep, trees};
use super::server::*;
use crate::game::*;
use crate::inspector::ask;

in_both_modes!(one_app_loses_the_zone_and_wins_it_again, an_exit_waits_for_the_hand_over);

fn one_app_loses_the_zone_and_wins_it_again<W: TestMode>() {
    on_paused_clock(async {
        let (store, trees) = (new_store(), trees::<W>());
        let [mut first, mut second] =
            [0, 5].map(|decoys| keep(hosting(&store, &trees), &trees, decoys));
        let entities = first.play(1).await.world().entity_count();
        first.take_over().await.play(7).await;
        // It hangs for longer than it may.
        tokio::time::sleep(Duration::from_secs(11)).await;
        second.take_over().await;
        together(&mut [&mut first, &mut second], 9).await;
        assert!(!first.status().is_host() && first.stage::<W>().is_empty());
        // The crown is a resource, and so an entity too.
        assert_eq!(first.world().entity_count(), entities + 1);

        drop(second);
        first.take_over().await.play(FRAMES as u32).await;
        assert_eq!(first.terms(), ["new 1", "Stalled", "saved 3"]);
        assert_eq!(first.history(), unmoved::<W>().await);
    });
}

fn an_exit_waits_for_the_hand_over<W: TestMode>() {
    on_paused_clock(async {
        let (store, trees) = (new_store(), trees::<W>());
        let seldom = || hosting(&store, &trees).save_every(100 * FRAME);
        let [mut old, mut new] = [0, 5].map(|decoys| keep(seldom(), &trees, decoys));
        old.take_over().await;
        together(&mut [&mut old, &mut new], 9).await;
        old.world().write_message(AppExit::Success);
        together(&mut [&mut old, &mut new], 1).await;
        assert_eq!((old.0.should_exit(), old.frame()), (None, 11));
        together(&mut [&mut old, &mut new], 1).await;
        assert_eq!(
            (old.0.should_exit(), old.frame(), new.frame()),
            (Some(AppExit::Success), 11, 12)
        );
        assert_eq!(old.terms(), ["new 1", "Released"]);
        assert_eq!(new.play(FRAMES as u32).await.history(), unmoved::<W>().await);
    });
}

fn worker(store: &Arc<MemoryStore>, leaf: &'static str) -> (HostPlugin, Tree<Actor, World>) {
    let tree = Tree::new("worker", task::<World>(1).named(leaf));
    (hosting(store, [&tree]), tree)
}

/// An app whose NPC is spawned at start-up, whether or not it is to host.
fn started((plugin, tree): (HostPlugin, Tree<Actor, World>)) -> Game {
    let mut game = Game::server(plugin);
    game.0.add_systems(Startup, move |mut commands: Commands| {
        commands.spawn((Name::new("worker"), Brain::new(&tree)));
    });
    game
}

async fn exit_within(game: &mut Game, others: &mut [&mut Game], frames: u32) -> Option<AppExit> {
    for _ in 0..frames {
        game.frames(1);
        if let Some(exit) = game.0.should_exit() {
            return Some(exit);
        }
        together(others, 1).await;
    }
    None
}

#[tokio::test(start_paused = true)]
async fn with_no_heir_an_exit_frees_the_zone_and_a_standby_just_exits() {
    let store = new_store();
    let (mut host, mut standby) = (started(worker(&store, "dig")), started(worker(&store, "dig")));
    host.take_over().await;
    standby.world().write_message(AppExit::Success);
    assert_eq!(exit_within(&mut standby, &mut [], 1).await, Some(AppExit::Success));
    drop(standby);
    host.play(2).await.world().write_message(AppExit::Success);
    assert_eq!(exit_within(&mut host, &mut [], 5).await, Some(AppExit::Success));
    assert!(store.apply(&zone(), &Command::Inspect).await.unwrap().holder.is_none());
}

#[tokio::test(start_paused = true)]
async fn ctrl_c_is_an_orderly_exit_which_the_apps_cleanup_sees_once_the_zone_is_safe() {
    let (store, interrupted) = (new_store(), AppExit::from_code(130));
    let mut host = started(worker(&store, "dig"));
    let clean_up = |mut exits: MessageReader<AppExit>, brains: Query<&Brain>| {
        exits.read().for_each(|_| assert!(brains.is_empty()));
    };
    host.0.add_systems(Last, clean_up.in_set(OnAppExitSystems));
    host.take_over().await.world().write_message(interrupted.clone());
    assert_eq!(exit_within(&mut host, &mut [], 5).await, Some(interrupted));
    assert_eq!(store.load(&zone()).await.unwrap().unwrap().frame(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_standby_keeps_nothing_of_the_brains_that_come_and_go() {
    let mut client = Game::server(HostPlugin::<World>::peer(1, []));
    for _ in 0..5 {
        let npc = client.spawn(brain(task::<World>(1)));
        assert!(client.frames(1).jobs().is_empty());
        client.world().despawn(npc);
    }
    assert!(client.frames(1).stage::<World>().is_empty());
    assert_eq!(client.ends(), [FORCED; 5]);
}

#[tokio::test(start_paused = true)]
async fn an_exit_with_an_error_saves_nothing_more() {
    let store = new_store();
    let mut host = started(worker(&store, "dig"));
    host.take_over().await.world().write_message(AppExit::error());
    assert_eq!(host.play(1).await.0.should_exit(), Some(AppExit::error()));
    assert_eq!(store.load(&zone()).await.unwrap().unwrap().frame(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_build_that_cannot_restore_refuses_and_the_old_host_plays_on() {
    let store = new_store();
    let (mut old, mut bad) = (started(worker(&store, "dig")), started(worker(&store, "saw")));
    old.take_over().await;
    together(&mut [&mut old, &mut bad], 2).await;
    old.world().write_message(AppExit::Success);
    assert_eq!(exit_within(&mut old, &mut [&mut bad], 40).await, None);
    assert!(old.stage::<World>().frames() > 30 && bad.terms().is_empty());
    assert!(matches!(bad.status().error(), Some(HostError::Restore { .. })));
    assert!(bad.status().error().unwrap().to_string().contains("`worker/dig`"));

    drop(bad);
    let (plugin, tree) = worker(&store, "saw");
    let mut good = started((plugin.restart_misfits(), tree));
    assert_eq!(exit_within(&mut old, &mut [&mut good], 200).await, Some(AppExit::Success));
    let npc = good.take_over().await.named("worker");
    assert_eq!(good.doing::<World>(npc), ["saw"]);
}

#[tokio::test(start_paused = true)]
async fn a_standbys_brains_do_not_tick_and_give_way_to_the_saved_ones() {
    let store = new_store();
    let (mut host, mut heir) = (started(worker(&store, "dig")), started(worker(&store, "dig")));
    host.take_over().await;
    together(&mut [&mut host, &mut heir], 4).await;
    assert_eq!((host.jobs(), heir.jobs()), (vec![1], vec![]));
    drop(host);
    heir.take_over().await.named("worker");
    assert_eq!((heir.jobs(), heir.stage::<World>().frames(), heir.ends()), (vec![1], 6, vec![]));
}

#[tokio::test(start_paused = true)]
async fn the_game_hears_of_a_loss_while_its_entities_are_there_and_no_brain_ends() {
    let mut host = started(worker(&new_store(), "dig"));
    host.0.add_observer(|_: On<ZoneLost>, _: Single<&Brain>, mut commands: Commands| {
        commands.queue(|world: &mut World| world.note("still there"));
    });
    host.take_over().await.play(1).await;
    tokio::time::sleep(Duration::from_secs(11)).await;
    assert_eq!(host.play(1).await.notes(), ["still there"]);
    assert!(host.jobs().is_empty() && host.take_over().await.ends().is_empty());
}

#[tokio::test(start_paused = true)]
async fn observers_handles_and_the_inspector_outlast_a_take_over() {
    let store = new_store();
    started(worker(&store, "dig")).take_over().await;
    let (inspector, events) = (Inspector::new(), Arc::new(AtomicU32::new(0)));
    let router = inspector.router();
    let plugin = World::plugin().fixed_frames(FRAME).inspector(inspector, 0).unwrap();
    let mut heir = Game::with(plugin).hosting(worker(&store, "dig").0);
    let (counter, handle) = (Arc::clone(&events), heir.stage::<World>().handle());
    heir.stage::<World>()
        .add_observer(Observer::new(move |_| _ = counter.fetch_add(1, Ordering::Relaxed)));

    let agents = heir.take_over().await.stage::<World>().len();
    let asked = tokio::spawn(async move { handle.with(|stage, _| stage.len()).await });
    heir.play(2).await;
    assert_eq!((agents, asked.await.unwrap()), (1, Ok(1)));
    let before = events.load(Ordering::Relaxed);
    let view = ask(&mut heir, &router, "/agent", json!({ "id": "worker", "is_typed": true })).await;
    assert_eq!(view["running"].as_array().unwrap().len(), 1);
    heir.task().1.succeed().unwrap();
    heir.play(1).await;
    assert!(events.load(Ordering::Relaxed) > before);
}

#[tokio::test(start_paused = true)]
async fn a_recorder_and_labels_outlast_a_take_over() {
    let store = new_store();
    started(worker(&store, "dig")).take_over().await;
    let (mut heir, recorder) = (started(worker(&store, "dig")), Recorder::new(1 << 20));
    heir.stage::<World>().set_recorder(recorder.clone());
    heir.stage::<World>().set_labels(|_| "digger".to_owned());
    heir.take_over().await.task().1.succeed().unwrap();
    heir.play(2).await;

    let history = recorder.history();
    let story = history.story(history.find("digger").unwrap()).unwrap().to_string();
    assert!(story.contains("was restored here") && story.contains("dig succeeded"), "{story}");
}

#[tokio::test(start_paused = true)]
async fn an_heir_restores_with_the_trees_that_it_has_reloaded() {
    let store = new_store();
    let (mut host, mut heir) = (started(worker(&store, "dig")), started(worker(&store, "dig")));
    host.take_over().await;
    for game in [&mut host, &mut heir] {
        let edited = worker(&store, "saw").1;
        game.stage::<World>().replace_tree(&edited);
        game.play(2).await;
    }
    drop(host);
    let npc = heir.take_over().await.named("worker");
    assert_eq!(heir.doing::<World>(npc), ["saw"]);
}

#[tokio::test(start_paused = true)]
async fn a_leaf_hears_when_its_checkpoint_is_durable() {
    let pay = action("pay", async |cx: Cx<Actor, World>| {
        cx.checkpointed().await?;
        (cx.epoch() == 1).or_fail()
    });
    let tree = Tree::new("payer", pay);
    let mut host = Game::server(hosting(&new_store(), [&tree]).save_every(5 * FRAME));
    host.take_over().await.spawn(Brain::new(&tree));
    assert_eq!(host.play(5).await.ends(), []);
    assert_eq!(host.play(1).await.ends(), [SUCCEEDED]);
}

#[tokio::test(start_paused = true)]
async fn a_tree_for_each_npc_is_reported_while_the_host_lives() {
    let store = new_store();
    let mut host = started(worker(&store, "dig"));
    host.spawn(Brain::new(&worker(&store, "dig").1));
    let health = host.take_over().await.status().health().unwrap();
    assert!(!health.is_ok() && health.name_clash.is_some());
}

/// Answers a command with an error, if its function has one for it.
#[derive(Debug)]
struct Faulty(MemoryStore, fn(&Command) -> Option<StoreError>);

impl Store for Faulty {
    fn apply<'a>(
        &'a self,
        zone: &'a Zone,
        command: &'a Command,
    ) -> BoxFuture<'a, Result<ZoneState, StoreError>> {
        match self.1(command) {
            Some(error) => Box::pin(async { Err(error) }),
            None => self.0.apply(zone, command),
        }
    }

    fn load<'a>(&'a self, zone: &'a Zone) -> BoxFuture<'a, Result<Option<Checkpoint>, StoreError>> {
        self.0.load(zone)
    }
}

fn on_faulty(fault: fn(&Command) -> Option<StoreError>) -> Game {
    let (standby, (_, tree)) = (
        Standby::new(Arc::new(Faulty(MemoryStore::new(), fault)), zone()),
        worker(&new_store(), "dig"),
    );
    started((HostPlugin::new(standby, [&tree]), tree))
}

#[tokio::test(start_paused = true)]
#[should_panic(expected = "wrong password")]
async fn a_store_that_refuses_is_an_error_for_bevys_handler() {
    on_faulty(|_| {
        Some(StoreError::Refused { place: "here".into(), cause: "wrong password".into() })
    })
    .play(3)
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_zone_that_was_never_saved_is_new_again_as_it_began() {
    let mut host = on_faulty(|command| {
        let full = || StoreError::Full { place: "here".into(), cause: "no room".into() };
        matches!(command, Command::Write { .. }).then(full)
    });
    while host.play(1).await.terms().len() < 3 {}
    assert_eq!(host.terms(), ["new 1", "Unsaved", "new 2"]);
    assert_eq!(
        (host.jobs(), host.world().resource_mut::<Brains>().stage().unwrap().frames()),
        (vec![1], 1)
    );
}
