//! Keys that other threads write.

use std::future::poll_fn;
use std::task::Poll;

use loom::future::block_on;
use loom::thread;

use crate::board::{Board, Key, SharedBoard, Subscription};
use crate::model;

const ALARM: Key<bool> = Key::new("alarm");
const KILLS: Key<u8> = Key::new("kills");

/// Sleeps until the alarm is raised, and like a guard reads only when its subscription is stale.
fn guard(board: &Board) {
    let mut subscription: Option<Subscription> = None;
    block_on(poll_fn(|task| {
        match &mut subscription {
            None => {
                subscription = Some(Subscription::new(board, ["alarm".into()].into(), task.waker()))
            }
            Some(subscription) => {
                if !subscription.is_stale(task.waker()) {
                    return Poll::Pending;
                }
                subscription.renew(task.waker());
            }
        }
        if board.get(&ALARM) == Some(true) { Poll::Ready(()) } else { Poll::Pending }
    }));
}

fn member_of(squad: &SharedBoard) -> Board {
    let own = Board::new(None);
    own.set_parent(Some(squad));
    own
}

#[test]
fn a_guard_sees_the_last_write_to_a_parent_among_other_writes() {
    model(|| {
        let squad = SharedBoard::new("squad");
        let own = member_of(&squad);
        thread::spawn(move || {
            squad.set(&ALARM, false);
            squad.set(&KILLS, 1);
            squad.set(&ALARM, true);
        });
        guard(&own);
    });
}

#[test]
fn a_guard_follows_its_board_to_a_new_parent() {
    model(|| {
        let own = member_of(&SharedBoard::new("old"));
        let moved = own.clone();
        thread::spawn(move || {
            let squad = SharedBoard::new("new");
            moved.set_parent(Some(&squad));
            squad.set(&ALARM, true);
        });
        guard(&own);
    });
}

#[test]
fn an_observer_sees_a_write() {
    model(|| {
        let squad = SharedBoard::new("squad");
        let mut observer = member_of(&squad).observe(&ALARM);
        thread::spawn(move || squad.set(&ALARM, true));
        assert_eq!(block_on(observer.changed()), Some(true));
    });
}

#[test]
fn no_update_is_lost() {
    model(|| {
        let squad = SharedBoard::new("squad");
        squad.set(&KILLS, 0);
        let threads = [(); 2].map(|()| {
            let own = member_of(&squad);
            thread::spawn(move || own.update(&KILLS, |kills| kills.unwrap() + 1))
        });
        threads.into_iter().for_each(|thread| _ = thread.join().unwrap());
        assert_eq!(squad.get(&KILLS), Some(2));
    });
}
