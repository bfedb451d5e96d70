//! 100,000 enemies lie in wait for a moving player, chase, catch and nap, for ten seconds of game
//! time. Then all are asked to stop, and each one puts its claws away before it goes.
//!
//! ```text
//! cargo run --release --example chase
//! ```

use std::time::{Duration, Instant};

use arborway::prelude::*;

const ENEMIES: u32 = 100_000;
const FRAMES_A_SECOND: u32 = 60;
const FRAME: Duration = Duration::from_nanos(1_000_000_000 / FRAMES_A_SECOND as u64);
const SECONDS: u32 = 10;

/// The field is this wide, in metres, with the player circling its middle.
const FIELD: f32 = 400.0;
const SIGHT: f32 = 60.0;
const REACH: f32 = 1.5;
const SPEED: f32 = 40.0;

#[derive(Clone, Copy, Default)]
struct Point {
    x: f32,
    y: f32,
}

impl Point {
    fn distance_to(self, other: Self) -> f32 {
        let (x, y) = (other.x - self.x, other.y - self.y);
        (x * x + y * y).sqrt()
    }

    fn step_towards(&mut self, goal: Self, length: f32) {
        let share = (length / self.distance_to(goal)).min(1.0);
        self.x += (goal.x - self.x) * share;
        self.y += (goal.y - self.y) * share;
    }
}

struct Enemy {
    at: Point,
    has_claws_out: bool,
    has_gone_home: bool,
}

#[derive(Default)]
struct World {
    player: Point,
    chasing: u32,
    catches: u32,
}

fn enemy_tree() -> Tree<Enemy, World> {
    let sees_player = condition("sees player", |enemy: &Enemy, world: &World| {
        enemy.at.distance_to(world.player) < SIGHT
    });
    let hunt = sequence((
        wait_until(sees_player).every(Duration::from_millis(250)),
        action("chase", chase).timeout(Duration::from_secs(2)),
        effect("catch", |_: &mut Enemy, world: &mut World| world.catches += 1),
        wait(Duration::from_secs(3)).jitter(Duration::from_secs(1)).named("nap"),
    ));
    let go_home = async |cx: Cx<Enemy, World>| {
        cx.with(|enemy, _| enemy.has_gone_home = true);
        Ok(())
    };
    // Waking at different times spreads the enemies' looks over the frames.
    let wake_up = wait(Duration::from_millis(125)).jitter(Duration::from_millis(125));
    Tree::new("enemy", sequence((wake_up, forever(hunt))).on_stop(go_home))
}

async fn chase(cx: Cx<Enemy, World>) -> Outcome {
    cx.with(|enemy, world| {
        enemy.has_claws_out = true;
        world.chasing += 1;
    });
    let chased = run_to_player(cx).await;
    // Caught, timed out or asked to stop: cleanup is ordinary code, and may take time.
    cx.shield(cx.wait(Duration::from_millis(100))).await?;
    cx.with(|enemy, world| {
        enemy.has_claws_out = false;
        world.chasing -= 1;
    });
    chased
}

async fn run_to_player(cx: Cx<Enemy, World>) -> Outcome {
    while cx.with(|enemy, world| enemy.at.distance_to(world.player) > REACH) {
        let stride = SPEED * cx.dt().as_secs_f32();
        cx.with(|enemy, world| enemy.at.step_towards(world.player, stride));
        cx.next_frame().await?;
    }
    Ok(())
}

fn main() {
    let (tree, mut stage, mut world) = (enemy_tree(), Stage::new(), World::default());
    let side = ENEMIES.isqrt();
    for index in 0..ENEMIES {
        let spread = |place: u32| (place as f32 / side as f32 - 0.5) * FIELD;
        let at = Point { x: spread(index % side), y: spread(index / side) };
        stage.spawn(&tree, Enemy { at, has_claws_out: false, has_gone_home: false });
    }

    println!("{ENEMIES} enemies, {FRAMES_A_SECOND} frames a second\n");
    println!("game time   chasing   catches   time per frame");
    for second in 1..=SECONDS {
        let started = Instant::now();
        for _ in 0..FRAMES_A_SECOND {
            let (sin, cos) = (stage.now().as_secs_f32() / 4.0).sin_cos();
            world.player = Point { x: cos * FIELD / 4.0, y: sin * FIELD / 4.0 };
            stage.tick(&mut world, FRAME);
        }
        let millis = started.elapsed().as_secs_f64() * 1e3 / f64::from(FRAMES_A_SECOND);
        println!("{second:7} s {:9} {:9} {millis:13.3} ms", world.chasing, world.catches);
    }

    println!("\nRequestStop, with {} enemies in mid-chase", world.chasing);
    stage.request_stop_all();
    let asked_at = stage.frames();
    while !stage.is_empty() {
        stage.tick(&mut world, FRAME);
    }
    let is_tidy = |enemy: &Enemy| enemy.has_gone_home && !enemy.has_claws_out;
    let tidy = stage.drain_exits().filter(|(_, exit)| is_tidy(&exit.agent)).count();
    println!("{tidy} of {ENEMIES} enemies cleaned up, in {} frames", stage.frames() - asked_at);
    assert_eq!((tidy, world.chasing), (ENEMIES as usize, 0));
}
