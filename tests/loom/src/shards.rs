//! Shards that are ticked side by side.

use std::sync::Arc;

use loom::thread;

use crate::base::current_shard::Round;
use crate::board::{Key, SharedBoard};
use crate::model;

const ORDER: Key<u32> = Key::new("order");
const LAST: Key<u32> = Key::new("last");

#[test]
fn what_shards_see_and_leave_on_a_board_does_not_depend_on_timing() {
    model(|| {
        let (round, squad) = (Round::new(2), SharedBoard::new("squad"));
        squad.set(&ORDER, 0);
        let threads = [1, 2].map(|digit| {
            let (round, squad) = (Arc::clone(&round), squad.clone());
            thread::spawn(move || {
                let (mut deferred, mut seen) = (Vec::new(), None);
                let ticked = round.tick_shard(digit as usize - 1, &mut deferred, || {
                    let before = squad.get(&LAST);
                    squad.set(&LAST, digit);
                    seen = Some((before, squad.update(&ORDER, |old| old.unwrap() * 10 + digit)));
                });
                assert!(ticked.is_ok());
                (deferred, seen.unwrap())
            })
        });
        let [(first, saw_first), (second, saw_second)] = threads.map(|it| it.join().unwrap());
        first.into_iter().chain(second).for_each(|change| change());
        assert_eq!([saw_first, saw_second], [(None, 1), (None, 12)]);
        assert_eq!((squad.get(&ORDER), squad.get(&LAST)), (Some(12), Some(2)));
    });
}
