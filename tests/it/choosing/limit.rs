//! A cap on how many agents are in a branch.

use arborway::prelude::*;
use arborway::testing::{FRAME, Trial};

use crate::scene::*;

/// Four agents that share `root`.
struct Pack(Stage<u32>, [AgentId; 4]);

impl Pack {
    fn new(root: impl Behavior<u32>) -> Self {
        let (mut stage, tree) = (Stage::new(), Tree::new("wolf", root));
        let ids = [0; 4].map(|agent| stage.spawn(&tree, agent));
        Self(stage, ids)
    }

    /// Who is attacking, after this many more frames.
    fn attackers(&mut self, frames: u32) -> Vec<usize> {
        (0..frames).for_each(|_| self.0.tick(&mut (), FRAME));
        let attacks = |id| self.0.running(id).iter().any(|node| node.name() == "attack");
        (0..4).filter(|&index| attacks(self.1[index])).collect()
    }
}

#[test]
fn places_go_round_in_the_order_that_they_were_asked_for() {
    let pool = Pool::new(1);
    let mut pack = Pack::new(forever(succeeds("attack", 2).limit(&pool)));
    let mut turns: Vec<_> = (0..15).map(|_| pack.attackers(1)).collect();
    assert!(turns.iter().all(|attackers| attackers.len() <= 1));
    turns.dedup();
    assert_eq!(turns.concat()[..6], [0, 1, 2, 3, 0, 1]);
}

#[test]
fn a_place_is_held_through_the_wind_down_and_any_stop_gives_it_up() {
    let pool = Pool::new(1);
    let mut pack = Pack::new(lingering("attack", 2).limit(&pool));
    assert_eq!(pack.attackers(1), [0]);
    pack.0.request_stop(pack.1[1]).unwrap();
    pack.0.request_stop(pack.1[0]).unwrap();
    assert_eq!(pack.attackers(2), [0]);
    assert_eq!(pack.attackers(1), [2]);
    pack.0.force_stop(pack.1[2]).unwrap();
    assert_eq!(pack.attackers(1), [3]);
    drop(pack);
    assert_eq!(pool.taken(), 0);
}

#[test]
fn one_that_leaves_just_as_it_is_admitted_passes_its_place_on() {
    let mut pack = Pack::new(long("attack").limit(&Pool::new(1)));
    pack.attackers(1);
    [0, 1].into_iter().for_each(|index| pack.0.force_stop(pack.1[index]).unwrap());
    assert_eq!(pack.attackers(1), [2]);
}

#[test]
fn a_full_pool_can_fail_instead_and_be_re_checked() {
    let attack = long("attack").limit(&Pool::new(2)).fail_when_full();
    let mut pack = Pack::new(reactive_selector((attack, long("circle"))));
    assert_eq!(pack.attackers(3), [0, 1]);
    pack.0.request_stop(pack.1[0]).unwrap();
    assert_eq!(pack.attackers(1), [1, 2]);
}

#[test]
fn a_re_check_does_not_give_up_a_place_to_queue_for_a_branch_whose_test_fails() {
    let pool = Pool::new(1);
    let lunge = sequence([during(5..), long("lunge")]).limit(&pool);
    scene(reactive_selector((lunge, long("bite").limit(&pool)))).expect("bite@0..5!, lunge@5..");
}

#[test]
fn a_panic_gives_the_place_up() {
    let pool = Pool::new(1);
    let mut pack =
        Pack::new(effect("trip", |_: &mut u32, _| -> bool { panic!("tripped") }).limit(&pool));
    pack.attackers(1);
    assert_eq!((pack.0.drain_exits().len(), pool.taken()), (4, 0));
}

#[tokio::test(start_paused = true)]
async fn a_run_and_a_stage_share_a_pool() {
    let pool = Pool::new(1);
    let mut holder = Trial::new(long("attack").limit(&pool), 0);
    holder.tick();
    let run = tokio::spawn(Tree::new("second", succeed().limit(&pool)).run(()));
    tokio::time::sleep(FRAME * 9).await;
    assert!(!run.is_finished());
    holder.request_stop().tick();
    assert_eq!(tokio::time::timeout(FRAME, run).await.unwrap().unwrap().outcome, Ok(()));
}
