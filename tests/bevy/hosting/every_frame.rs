//! Whichever frame a host dies in, its heir makes the history that it would have.

use std::fs;
use std::sync::Arc;

use arborway::migration::store::MemoryStore;
use arborway::migration::{Checkpoint, Standby, Store};
use bevy_ecs::prelude::*;

use super::keep::{FRAMES, keep, trees};
use super::server::*;
use crate::game::*;

in_both_modes!(one_crash_at_any_frame_changes_nothing, a_crash_after_every_frame_changes_nothing);

/// Hosts until the zone has had `frames`, and crashes.
async fn host_until<W: TestMode>(store: &Arc<MemoryStore>, frames: u64) -> Vec<(u64, String)> {
    let trees = trees::<W>();
    let mut game = keep(hosting(store, &trees), &trees, frames % 7);
    game.take_over().await;
    while game.frame() < frames {
        game.play(1).await;
    }
    let health = game.status().health().unwrap();
    assert!(health.is_ok() && health.trial.is_some(), "{health:?}");
    game.history()
}

pub(crate) async fn unmoved<W: TestMode>() -> Vec<(u64, String)> {
    let history = host_until::<W>(&new_store(), FRAMES).await;
    for expected in [
        "witch has burnt orc",
        "witch deals 2 to orc",
        "sentry deals 3 to orc",
        "troll deals 4 to sentry",
        "ogre deals 5 to king",
        "goblin deals 4 to orc",
        "sentry was hit by troll",
        "sentry has stared at orc",
        " for witch",
        "hears of rat",
        "hears of troll",
        "a shout",
        "nobody ends: Forced",
        "ogre ends: Stopped",
        "king reigns, and the witch aims at Some(\"orc\")",
    ] {
        assert!(
            history.iter().any(|(_, line)| line.ends_with(expected)),
            "{expected}: {history:#?}"
        );
    }
    history
}

fn one_crash_at_any_frame_changes_nothing<W: TestMode>() {
    on_paused_clock(async {
        let unmoved = unmoved::<W>().await;
        for crash_at in 1..FRAMES {
            let store = new_store();
            host_until::<W>(&store, crash_at).await;
            assert_eq!(host_until::<W>(&store, FRAMES).await, unmoved, "after frame {crash_at}");
        }
    });
}

fn a_crash_after_every_frame_changes_nothing<W: TestMode>() {
    on_paused_clock(async {
        let (unmoved, store) = (unmoved::<W>().await, new_store());
        for frames in 1..FRAMES {
            host_until::<W>(&store, frames).await;
        }
        assert_eq!(host_until::<W>(&store, FRAMES).await, unmoved);
    });
}

/// A store whose zone has this checkpoint's payload.
pub(crate) async fn store_with(payload: Vec<u8>) -> Arc<MemoryStore> {
    let store = new_store();
    let standby = Standby::new(store.clone(), zone());
    let (host, ()) = standby.take_over(async |_| Ok::<_, String>(())).await.unwrap();
    host.checkpoint(0, payload);
    host.release().await.unwrap();
    store
}

/// Stores hold these, so the file is never written again. It has a paused, a disabled and a charging NPC.
#[tokio::test(start_paused = true)]
async fn a_checkpoint_of_format_1_carries_on() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/bevy/hosting/v1.zone");
    if !fs::exists(path).unwrap() && std::env::var_os("ARBORWAY_NEW_GOLDEN").is_some() {
        let store = new_store();
        host_until::<World>(&store, 9).await;
        fs::write(path, store.load(&zone()).await.unwrap().unwrap().as_bytes()).unwrap();
    }
    let golden = Checkpoint::from_bytes(fs::read(path).unwrap()).unwrap();
    assert_eq!(golden.frame(), 9);
    let store = store_with(golden.payload().to_vec()).await;
    assert_eq!(host_until::<World>(&store, FRAMES).await, unmoved::<World>().await);
}
