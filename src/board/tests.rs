//! What the engine relies on and users cannot reach.

use std::sync::Arc;
use std::task::Waker;

use allocation_counter::measure;

use super::handle::{Inner, Shared};
use super::{Board, Key, SharedBoard};
use crate::base::Name;
use crate::base::codec::round_trip::with_samples;
use crate::base::current_shard::Round;
use crate::base::wakers::{Subscriber, TaskId, Wakers};

const ALARM: Key<bool> = Key::new("alarm");
const KEYS: &[Name] = &[Name::Borrowed("alarm")];

fn wakers(len: usize) -> Wakers {
    let mut wakers = Wakers::default();
    wakers.grow(len);
    wakers
}

fn watch(board: &Board, wakers: &Wakers, slots: impl IntoIterator<Item = usize>) {
    slots.into_iter().for_each(|slot| board.watch(KEYS, Subscriber::Slot(&wakers.waker(slot))));
}

fn woken(wakers: &Wakers) -> Vec<usize> {
    let mut slots = Vec::new();
    wakers.drain(|slot| slots.push(slot));
    slots.sort_unstable();
    slots
}

fn member_of(squad: &SharedBoard) -> Board {
    let own = Board::new(None);
    own.set_parent(Some(squad));
    own
}

#[test]
fn a_change_wakes_each_armed_slot_once() {
    let (army, wakers) = (SharedBoard::new("army"), wakers(300));
    watch(&member_of(&army.child("squad")), &wakers, [0, 1, 1, 2, 70, 71, 140, 299]);
    [2, 71, 140].iter().for_each(|&slot| army.unwatch(KEYS, Subscriber::Slot(&wakers.waker(slot))));
    army.set(&ALARM, true);
    assert!(wakers.waker(1).is_woken() && !wakers.waker(2).is_woken());
    assert_eq!(woken(&wakers), [0, 1, 70, 299]);
    assert!(!wakers.waker(1).is_woken());
    watch(&army, &wakers, [70]);
    army.set(&ALARM, false);
    assert_eq!(woken(&wakers), [70]);
}

#[test]
fn a_task_is_known_by_its_id_and_woken_by_its_latest_waker() {
    let (board, wakers) = (SharedBoard::new("board"), wakers(8));
    let ids = [(); 3].map(|()| TaskId::new());
    for (task, slot) in [(0, 0), (1, 1), (2, 2), (2, 3)] {
        board.watch(KEYS, Subscriber::Task(ids[task], &wakers.waker(slot)));
    }
    board.unwatch(KEYS, Subscriber::Task(ids[1], Waker::noop()));
    board.set(&ALARM, true);
    assert_eq!(woken(&wakers), [0, 3]);
    board.set(&ALARM, false);
    assert!(woken(&wakers).is_empty());
}

#[test]
fn a_change_of_parent_wakes_the_watchers_and_takes_them_off_the_old_one() {
    let (old, wakers) = (SharedBoard::new("old"), wakers(8));
    let own = member_of(&old);
    watch(&own, &wakers, [0]);
    watch(&old, &wakers, [1]);
    own.set_parent(None);
    assert_eq!(woken(&wakers), [0]);
    old.set(&ALARM, true);
    assert_eq!(woken(&wakers), [1]);
}

#[test]
fn a_draft_wakes_its_own_shard_and_the_merge_the_rest() {
    let (round, board, mut deferred) = (Round::new(2), SharedBoard::new("board"), Vec::new());
    let (shards, slots) = ([wakers(200), wakers(200)], [0, 64, 128, 199]);
    let before = board.stamp(KEYS);
    for (shard, wakers) in shards.iter().enumerate() {
        assert!(round.tick_shard(shard, &mut deferred, || watch(&board, wakers, slots)).is_ok());
    }
    let draft = || {
        board.set(&ALARM, true);
        assert_ne!(board.stamp(KEYS), before);
    };
    assert!(round.tick_shard(0, &mut deferred, draft).is_ok());
    assert_eq!(board.stamp(KEYS), before);
    assert_eq!(shards.each_ref().map(woken), [slots.to_vec(), vec![]]);
    deferred.into_iter().for_each(|change| change());
    assert_eq!(shards.each_ref().map(woken), [vec![], slots.to_vec()]);
}

#[test]
fn the_stamp_follows_the_keys_and_the_line_and_nothing_else() {
    let squad = SharedBoard::new("squad");
    let (own, mut seen) = (member_of(&squad), vec![0]);
    let mut is_new = || {
        seen.push(own.stamp(KEYS));
        seen.iter().filter(|&&stamp| stamp == own.stamp(KEYS)).count() == 1
    };
    assert!(is_new());
    squad.set(&ALARM, true);
    assert!(is_new());
    squad.set(&ALARM, true);
    own.set(&Key::new("other"), 1);
    assert!(!is_new());
    assert_eq!(own.stamp(KEYS), squad.stamp(KEYS));
    own.set_parent(Some(&SharedBoard::new("squad")));
    assert!(is_new());

    // Among this many, a key that is unset is forgotten.
    (0..20).for_each(|n| own.set(&Key::named(format!("key {n}")), n));
    own.set(&ALARM, true);
    own.unset(&ALARM);
    assert!(is_new());
}

#[test]
fn a_key_that_no_board_holds_is_given_back() {
    let army = SharedBoard::new("army");
    let squad = army.child("squad");
    assert_eq!((squad.set_if_held(&ALARM, true), squad.keys().len()), (Err(true), 0));
    army.set(&ALARM, false);
    assert_eq!((squad.set_if_held(&ALARM, true), army.get(&ALARM)), (Ok(()), Some(true)));
}

#[test]
fn the_appended_form_is_the_saved_one_and_takes_no_allocation() {
    let (board, long) = (Board::new(None), "x".repeat(200));
    board.set(&Key::named("d".to_owned()), long.clone());
    board.set(&Key::new("c"), 7);
    board.set(&Key::new("b"), (1, 2));
    board.set(&Key::new("a"), true);
    board.set(&Key::transient("e"), 0);
    let (saved, samples) = with_samples(|| board.save().unwrap());
    let text = [&[0xd9, 200], long.as_bytes()].concat();
    let values = [("a", vec![0xc3]), ("b", vec![0x92, 1, 2]), ("c", vec![7]), ("d", text)];
    assert_eq!(saved.values, values.map(|(name, bytes)| (name.to_owned(), bytes)));
    assert_eq!(samples.len(), 4);

    let mut out = vec![9];
    board.append_saved(&mut out).unwrap();
    assert_eq!(out[1..], postcard::to_stdvec(&saved).unwrap());
    board.set(&Key::new("d"), "short".to_owned());
    out.clear();
    assert_eq!(measure(|| drop(board.append_saved(&mut out).unwrap())).count_total, 0);
}

#[test]
fn an_army_that_watches_a_flipping_key_allocates_nothing_and_its_memory_comes_back() {
    let (army, wakers) = (SharedBoard::new("army"), wakers(6400));
    let flip = || _ = army.update(&ALARM, |alarm| alarm != Some(true));
    let frame = || {
        watch(&army, &wakers, 0..6400);
        flip();
        wakers.drain(drop);
    };
    flip();
    wakers.drain(drop);
    let grown = measure(frame).bytes_current;
    assert_eq!(measure(frame).count_total, 0);
    assert!(grown + measure(flip).bytes_current < 2000);
}

#[test]
#[cfg(target_pointer_width = "64")]
fn a_squads_board_takes_two_small_blocks() {
    // With an `Arc`'s counts and glibc's header, these make blocks of 128 and 80 bytes.
    assert!(size_of::<Inner>() <= 104 && size_of::<Shared>() <= 72);
    assert_eq!(size_of::<Board>(), 8);
    let (stage, wakers, mut kept) = (Arc::new(()), wakers(8), None);
    let blocks = measure(|| {
        let squad = kept.insert(SharedBoard::new(format!("squad {}", 12_500)));
        squad.set(&ALARM, false);
        squad.note_stage(&stage);
        watch(squad, &wakers, 0..8);
    });
    assert_eq!(blocks.count_current, 2);
}
