//! The kit for testing users' own trees.

use arborway::prelude::*;
use arborway::testing::Trial;

use crate::scene::*;

#[test]
#[should_panic = "running leaves, frame 2"]
fn a_wrong_claim_of_what_is_running_fails() {
    Trial::new(sequence([succeeds("a", 1), long("b")]), 0).ticks(3).assert_running(["a"]);
}

#[test]
#[should_panic = "leaves started by frame 2"]
fn a_wrong_claim_of_what_ran_fails() {
    Trial::new(sequence([succeeds("a", 1), long("b")]), 0).ticks(3).assert_ran(["b", "a"]);
}

#[test]
#[should_panic = "still running [\"b\"]"]
fn finishing_an_endless_tree_fails_and_says_where_it_is() {
    let _ = Trial::new(long("b"), 0).finish();
}

#[test]
#[should_panic = "tripped"]
fn a_leafs_panic_fails_the_test() {
    Trial::new(effect("trip", |_: &mut u32, _| -> bool { panic!("tripped") }), 0).tick();
}

#[test]
fn a_migration_keeps_the_line_of_shared_boards_and_the_unread_messages() {
    const ALARM: Key<bool> = Key::new("alarm");
    const PAY: Topic<u32> = Topic::new("pay");
    let army = SharedBoard::new("army");
    let squad = army.child("squad");
    let enlist = effect("enlist", move |_: &mut u32, _| {
        let cx = Cx::<u32>::current();
        cx.share_board(cx.id(), &squad);
    });
    let collect = action("collect", async |cx: Cx<u32>| {
        while let Some(coins) = cx.try_receive(&PAY)? {
            cx.with(|purse, _| *purse += coins);
        }
        Ok(())
    });
    let mut trial = Trial::new(sequence((enlist, wait_until(ALARM.is(true)), collect)), 0);
    trial.tick().send(&PAY, 1).migrate().send(&PAY, 20).ticks(2);
    army.set(&ALARM, true);
    assert_eq!((trial.tick().outcome(), *trial.agent()), (Some(Ok(())), 21));
}
