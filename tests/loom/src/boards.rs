//! Keys that other threads write.

use std::future::poll_fn;
use std::task::Poll;

use loom::future::block_on;
use loom::thread;

use crate::base::Name;
use crate::base::wakers::{Subscriber, TaskId, Wakers};
use crate::board::{Board, Key, SharedBoard};
use crate::model;

const ALARM: Key<bool> = Key::new("alarm");
const KILLS: Key<u8> = Key::new("kills");
const KEYS: &[Name] = &[Name::Borrowed("alarm")];

/// Whether the alarm is raised. Like a guard, it reads only if the stamp is not the one last `seen`.
fn look(board: &Board, who: Subscriber<'_>, seen: &mut Option<u64>) -> bool {
    board.watch(KEYS, who);
    let stamp = Some(board.stamp(KEYS));
    std::mem::replace(seen, stamp) != stamp && board.get(&ALARM) == Some(true)
}

fn sleep_as_task(board: &Board) {
    let (id, mut seen) = (TaskId::new(), None);
    block_on(poll_fn(|task| {
        let is_raised = look(board, Subscriber::Task(id, task.waker()), &mut seen);
        if is_raised { Poll::Ready(()) } else { Poll::Pending }
    }));
}

fn sleep_as_slot(board: &Board) {
    let (mut wakers, mut seen) = (Wakers::default(), None);
    wakers.grow(8);
    block_on(poll_fn(|task| {
        let mut is_due = seen.is_none();
        wakers.forward_to(task.waker());
        wakers.drain(|_| is_due = true);
        let is_raised = is_due && look(board, Subscriber::Slot(&wakers.waker(5)), &mut seen);
        if is_raised { Poll::Ready(()) } else { Poll::Pending }
    }));
}

/// Checks `threads` with each way to sleep until the alarm is raised.
fn model_guards(threads: fn(fn(&Board))) {
    for guard in [sleep_as_task, sleep_as_slot] {
        model(move || threads(guard));
    }
}

fn member_of(squad: &SharedBoard) -> Board {
    let own = Board::new(None);
    own.set_parent(Some(squad));
    own
}

#[test]
fn a_guard_sees_the_last_write_to_a_parent_among_other_writes() {
    model_guards(|guard| {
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
    model_guards(|guard| {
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

#[test]
fn no_update_is_lost_of_a_value_that_is_compared_outside_the_lock() {
    const LOG: Key<String> = Key::new("log");
    model(|| {
        let squad = SharedBoard::new("squad");
        let threads = [(); 2].map(|()| {
            let squad = squad.clone();
            thread::spawn(move || squad.update(&LOG, |log| log.unwrap_or_default() + "x"))
        });
        threads.into_iter().for_each(|thread| _ = thread.join().unwrap());
        assert_eq!(squad.get(&LOG).as_deref(), Some("xx"));
    });
}
