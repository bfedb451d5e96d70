//! Processes share a store on a paused clock, and all that can befall them does.

mod machine;
mod one_zone;
mod realm;

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::time::Duration;

use fastrand::Rng;

const SECOND: Duration = Duration::from_secs(1);

/// How often each event came about.
type Tally<Event> = BTreeMap<Event, u64>;

fn millis(dice: &mut Rng, most: u64) -> Duration {
    Duration::from_millis(dice.u64(..most))
}

/// Plays `usual` seeds, or `ARBORWAY_CASES` from `ARBORWAY_SEED` on. A run that tries too little fails
/// too: one that lacks any of the `events`.
fn play_seeds<E: Debug + Ord>(usual: u64, events: usize, simulate: impl AsyncFn(u64) -> Tally<E>) {
    let setting = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let (first, count) = (setting("ARBORWAY_SEED", 0), setting("ARBORWAY_CASES", usual));
    let mut tally = Tally::new();
    for seed in first..first + count {
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        let runtime = runtime.enable_time().start_paused(true).build().unwrap();
        for (event, times) in runtime.block_on(simulate(seed)) {
            *tally.entry(event).or_default() += times;
        }
    }
    println!("{tally:#?}");
    assert!(count < usual || tally.len() == events, "some events never came about");
}
