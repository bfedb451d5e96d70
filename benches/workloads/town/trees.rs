//! A tree for each kind of citizen.

use arborway::prelude::*;

use super::citizen::{Citizen, Deed, Square};
use crate::workloads::spec::FRAME;

/// A neighbour at a villager's door, or a customer at a trader's stall.
pub const CALL: Topic<u32> = Topic::new("call");
/// On each trader's own board.
pub const STOCK: Key<u32> = Key::new("stock");

/// Follows its greatest need, and drops everything to chat with a caller.
pub fn villager() -> Tree<Citizen, Square> {
    let dine = effect("dine", |citizen: &mut Citizen, square: &mut Square| {
        citizen.ate_at = square.frame;
    });
    let eat = sequence((walk(), pause(24), dine, note(Deed::Eat)));
    let sleep = sequence((pause(96), note(Deed::Sleep)));
    let work = sequence((walk(), pause(48), note(Deed::Work)));
    let day = utility(Citizen::needs, (eat, sleep, work)).margin(0.1).every(FRAME * 16);
    let chat = sequence((pause(16), note(Deed::Chat)));
    Tree::new("villager", forever(sequence((race((call(), forever(day))), chat))))
}

/// Hawks its wares until a customer comes, and fetches more when they run out.
pub fn trader() -> Tree<Citizen, Square> {
    let restock = sequence((walk(), STOCK.set_to(2), note(Deed::Restock)));
    let hawk = sequence((pause(32), note(Deed::Hawk))).cooldown(FRAME * 96);
    let hand_over = effect("hand over", |_: &mut Citizen, _: &mut Square| {
        Board::current().update(&STOCK, |stock| stock.unwrap_or(0).saturating_sub(1));
    });
    let sell = sequence((race((call(), forever(hawk))), hand_over, note(Deed::Sell), pause(16)));
    let trade = selector((guard(STOCK.is(0), restock).stops(Stops::LowerAndRestart), sell));
    Tree::new("trader", forever(trade))
}

/// Walks its round, calls the hour, and runs after any thief that it has noticed.
pub fn watchman() -> Tree<Citizen, Square> {
    let sees_thief = condition("sees a thief", |citizen: &Citizen, _: &Square| citizen.sees_thief);
    let arrest = sequence((walk().timeout(FRAME * 64), note(Deed::Arrest)));
    let pursue = sequence((sees_thief, selector((arrest, note(Deed::GiveUp))), pause(32)));
    let call_the_hour = sequence((pause(16), note(Deed::CallTheHour)));
    let duties = reactive_selector((
        pursue,
        call_the_hour.cooldown(FRAME * 256).fail_while_cooling(),
        sequence((walk(), pause(32), note(Deed::Patrol))),
    ));
    let look_around = effect("look around", Citizen::look_around);
    Tree::new("watchman", forever(duties.every(FRAME * 8)).service(look_around).every(FRAME * 24))
}

fn walk() -> impl Behavior<Citizen, Square> {
    action("walk", async |cx: Cx<Citizen, Square>| {
        for _ in 0..cx.with(|citizen, _| citizen.next_walk()) {
            cx.with(|citizen, _| citizen.steps += 1);
            cx.next_frame().await?;
        }
        Ok(())
    })
}

/// Waits for about this many frames.
fn pause(frames: u32) -> impl Behavior<Citizen, Square> {
    wait(FRAME * frames).jitter(FRAME * frames / 4)
}

fn call() -> impl Behavior<Citizen, Square> {
    on_event(&CALL, |_: &mut Citizen, _: &mut Square, _| ())
}

fn note(deed: Deed) -> impl Behavior<Citizen, Square> {
    effect("note", move |_: &mut Citizen, square: &mut Square| square.note(deed))
}
