//! What saving, taking over and losing a zone cost a Bevy app's own thread.
//!
//! Each NPC has a name, three saved components and a parent. A quarter of them have a task at any time.

use std::sync::Arc;
use std::time::{Duration, Instant};

use arborway::bevy::{Actor, Brain, HostPlugin, Hosting, Reply, TickTrees, TreePlugin, spawn_task};
use arborway::migration::store::MemoryStore;
use arborway::migration::{Standby, Store, Zone};
use arborway::prelude::*;
use bevy_app::{App, Update};
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use tokio::time::sleep;

const FRAME: Duration = Duration::from_millis(20);
const FRAMES_A_SAVE: u32 = 5;

#[derive(Component, Serialize, Deserialize)]
struct Position([f32; 3]);

#[derive(Component, Serialize, Deserialize)]
struct Health(u32);

#[derive(Component, Serialize, Deserialize)]
struct Foe(Entity);

#[derive(Component, Clone, Serialize, Deserialize)]
struct Walk {
    steps_left: u32,
}

fn walk(mut walks: Query<(&mut Walk, &Reply)>, mut positions: Query<&mut Position>) -> Result {
    for (mut walk, reply) in &mut walks {
        positions.get_mut(reply.target())?.0[0] += 1.0;
        walk.steps_left -= 1;
        if walk.steps_left == 0 {
            reply.succeed()?;
        }
    }
    Ok(())
}

fn server(standby: &Standby, tree: &Tree<Actor, World>) -> App {
    let hosting = HostPlugin::new(standby.clone(), [tree])
        .component::<Position>("position")
        .component::<Health>("health")
        .component::<Foe>("foe")
        .component::<Walk>("walk")
        .save_every(FRAME * FRAMES_A_SAVE);
    let mut app = App::new();
    app.add_plugins((TreePlugin::new(Update).fixed_frames(FRAME), hosting));
    app.add_systems(Update, walk.after(TickTrees));
    app
}

/// The clock is paused, so the work of other threads is over before the next frame.
async fn frame(app: &mut App) -> Duration {
    let began = Instant::now();
    app.update();
    let took = began.elapsed();
    sleep(FRAME).await;
    took
}

/// How long the frame takes in which the app comes to be, or stops being, the host.
async fn until_host_is(app: &mut App, is_host: bool) -> Duration {
    loop {
        let took = frame(app).await;
        if app.world().resource::<Hosting>().is_host() == is_host {
            return took;
        }
    }
}

#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn main() -> Result {
    let rest = wait(FRAME * 96).jitter(FRAME * 90);
    let tree =
        Tree::new("npc", forever(sequence((rest, spawn_task("walk", Walk { steps_left: 32 })))));
    println!(
        "| NPCs | A frame, ms | With a save, ms | Checkpoint, kB | Take-over, ms | Loss, ms |"
    );
    println!("|--:|--:|--:|--:|--:|--:|");
    for npcs in [1_000, 10_000, 100_000] {
        let (store, zone) = (Arc::new(MemoryStore::new()), Zone::new("plain")?);
        let standby = Standby::new(store.clone(), zone.clone());
        let (mut host, mut heir) = (server(&standby, &tree), server(&standby, &tree));
        let level = host.world_mut().spawn(Position([0.0; 3])).id();
        (0..npcs).fold(level, |foe, number| {
            let body = (Position([number as f32, 0.0, 1.0]), Health(100), Foe(foe));
            let npc = (Name::new(format!("npc {number}")), body, ChildOf(level), Brain::new(&tree));
            host.world_mut().spawn(npc).id()
        });
        until_host_is(&mut host, true).await;
        let mut times = Vec::new();
        for _ in 0..200 {
            times.push(frame(&mut host).await);
        }
        let times = &mut times[100..];
        times.sort_unstable();
        let bytes = store.load(&zone).await?.ok_or("nothing was saved")?.as_bytes().len();

        // The host hangs.
        let take_over = until_host_is(&mut heir, true).await;
        let loss = until_host_is(&mut host, false).await;
        // A fifth of the frames have a save.
        let [plain, saving, take_over, loss] =
            [times[40], times[90], take_over, loss].map(|time| time.as_secs_f64() * 1e3);
        let size = bytes / 1000;
        println!("| {npcs} | {plain:.2} | {saving:.1} | {size} | {take_over:.0} | {loss:.0} |");
    }
    Ok(())
}
