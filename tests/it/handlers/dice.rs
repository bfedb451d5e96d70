//! Which runs roll alike.

use std::collections::BTreeSet;

use arborway::Run;
use arborway::prelude::*;

async fn distinct_rolls(option: fn(Run<u64>) -> Run<u64>) -> usize {
    let roll = effect("roll", |loot: &mut u64, _| *loot = Cx::<u64>::current().random().to_bits());
    let (chest, mut rolls) = (Tree::new("chest", roll), BTreeSet::new());
    for _ in 0..5 {
        rolls.insert(option(chest.run(0)).await.agent);
    }
    rolls.len()
}

#[tokio::test(start_paused = true)]
async fn runs_roll_alike_unless_their_seeds_are_fresh() {
    assert_eq!(distinct_rolls(|run| run).await, 1);
    assert_eq!(distinct_rolls(Run::fresh_seed).await, 5);
    assert_eq!(distinct_rolls(|run| run.fresh_seed().seed(3)).await, 1);
}
