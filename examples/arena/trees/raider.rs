//! The raider: it patrols, notices, raises the alarm, chases, winds up and hits, and flees.
//!
//! Nothing here mentions hosts. Built-in nodes and `step` leaves move to another host as they are.
//! An async leaf starts again there, so it names what must not happen twice: see [`swing`].

use std::time::Duration;

use arborway::prelude::*;

use crate::cues::{LABEL, TELEGRAPH};
use crate::geometry::Vec2;
use crate::npc::{FULL_HEALTH, Npc};
use crate::world::{MARKET, World};

/// Where one of the squad last saw a player. It is on a board that the squad shares.
pub(crate) const ALARM: Key<Option<Vec2>> = Key::new("alarm");
pub(crate) const BLOW_RADIUS: f32 = 34.0;

const SIGHT: f32 = 150.0;
/// How far from its camp a raider will follow.
const LEASH: f32 = 330.0;
const REACH: f32 = 38.0;
const WALK: f32 = 42.0;
const RUN: f32 = 135.0;
const GLANCE: Duration = Duration::from_millis(100);
const WIND_UP: Duration = Duration::from_millis(900);

/// The branches are in order of priority. When a guard's test turns true, it stops whichever lower
/// branch is running, waits for that to clean up, and takes over.
pub(crate) fn tree() -> Tree<Npc, World> {
    let badly_hurt = condition("badly hurt", |npc: &Npc, _| npc.health <= 1);
    let sees_a_player = condition("sees a player", |npc, world| prey(npc, world).is_some());

    let priorities = selector((
        // Once begun, a retreat runs to its end, though resting soon makes the test false.
        guard(badly_hurt, retreat()).stops(Stops::LowerAndRestart).every(GLANCE),
        // An attack also ends when its own test turns false.
        guard(sees_a_player, attack()).stops(Stops::BothAndRestart).every(GLANCE),
        // A test on a key is never polled. The write wakes the squad.
        guard(ALARM.matches(Option::is_some), answer_the_alarm()).stops(Stops::LowerAndRestart),
        patrol(),
    ));
    Tree::new("raider", forever(priorities))
}

fn retreat() -> impl Behavior<Npc, World> {
    let flee = action("flee", async |cx: Cx<Npc, World>| {
        let bedroll = cx.with(|npc, _| beside(npc.home, npc));
        go_to(cx, bedroll, RUN * 1.3).await
    });
    let rest = shown("rest", wait(Duration::from_secs(4)));
    let heal = effect("heal", |npc: &mut Npc, _| npc.health = FULL_HEALTH);
    sequence((shown("flee", flee), rest, heal)).named("retreat")
}

fn attack() -> impl Behavior<Npc, World> {
    let notice = shown("notice", wait(Duration::from_millis(450)));
    let raise_the_alarm = effect("raise the alarm", |npc: &mut Npc, world| {
        Board::current().set(&ALARM, prey(npc, world));
    });
    sequence((notice, raise_the_alarm, forever(bout()))).named("attack")
}

/// One chase and one blow. It fails if no player is in sight.
pub(super) fn bout() -> impl Behavior<Npc, World> {
    let recover = shown("recover", wait(Duration::from_millis(600)).jitter(GLANCE * 2));
    let chase = shown("chase", step("chase", chase));
    let swing = shown("wind up", action("wind up", swing));
    sequence((chase, swing, recover))
}

fn answer_the_alarm() -> impl Behavior<Npc, World> {
    let run_to_help = action("run to help", async |cx: Cx<Npc, World>| {
        let alarm = cx.get(&ALARM).flatten();
        let spot = cx.once("hear", |npc, _| alarm.map(|alarm| beside(alarm, npc)))?;
        let spot = spot.ok_or_else(|| Halt::failed_because("the alarm was called off"))?;
        go_to(cx, spot, RUN).await
    });
    let search = shown("search", wait(Duration::from_secs(2)));
    sequence((shown("run to help", run_to_help), search, ALARM.set_to(None)))
        .named("answer the alarm")
}

fn patrol() -> impl Behavior<Npc, World> {
    let walk = action("walk", async |cx: Cx<Npc, World>| {
        // Without `once`, a raider would pick another post on its new host, and turn in mid-stride.
        let post = cx.once("pick", |npc, _| npc.home + Vec2::polar(cx.random() as f32, 115.0))?;
        go_to(cx, post, WALK).await
    });
    // While it waits, the agent is polled only for its guards' glances.
    let keep_watch = wait(Duration::from_secs(2)).jitter(Duration::from_secs(1));
    sequence((shown("walk", walk), shown("keep watch", keep_watch))).named("patrol")
}

/// Names a leaf, and shows players that name while it runs.
fn shown(name: &'static str, leaf: impl Behavior<Npc, World>) -> impl Behavior<Npc, World> {
    leaf.named(name).cue(&LABEL, name.into())
}

/// A `step` leaf is a plain function, called once a frame.
fn chase(npc: &mut Npc, world: &mut World, step: Step) -> Progress {
    match prey(npc, world) {
        None => Progress::Done(Err(Halt::failed_because("the player is out of sight"))),
        Some(prey) if prey.distance(npc.at) < REACH => Progress::Done(Ok(())),
        Some(prey) => {
            npc.approach(beside(prey, npc), RUN, step.dt);
            Progress::Running
        }
    }
}

/// Aims, winds up, and hits whoever is still there.
///
/// If the world moves meanwhile, this function starts again on the new host. `once` gives the spot
/// that it had aimed at and `wait_named` keeps its deadline, so the blow lands where and when it
/// would have.
async fn swing(cx: Cx<Npc, World>) -> Outcome {
    let spot = cx.once("aim", |npc, world| prey(npc, world))?.or_fail()?;
    // The cue ends with the leaf, however that is stopped.
    cx.set_cue(&TELEGRAPH, spot);
    cx.wait_named("wind up", WIND_UP).await?;
    cx.with(|_, world| world.land_blow(spot, BLOW_RADIUS, 1));
    Ok(())
}

/// Leaves share code as any async functions do. This one has nothing to save, since the NPC's
/// place is its progress.
pub(super) async fn go_to(cx: Cx<Npc, World>, goal: Vec2, speed: f32) -> Outcome {
    while !cx.with(|npc, _| npc.approach(goal, speed, cx.dt())) {
        cx.next_frame().await?;
    }
    Ok(())
}

/// Where the player is that this raider would go for.
fn prey(npc: &Npc, world: &World) -> Option<Vec2> {
    let is_fair_game = |at: &Vec2| at.distance(npc.home) < LEASH && npc.at.length() > MARKET;
    world.prey_near(npc.at, SIGHT).filter(is_fair_game)
}

/// This raider's own place around `spot`, so that a squad does not stand in a heap.
fn beside(spot: Vec2, npc: &Npc) -> Vec2 {
    spot + Vec2::polar(npc.number as f32 * 0.382, REACH - 4.0)
}
