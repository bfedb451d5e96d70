//! Boards and mailboxes in snapshots.

use arborway::{Restore, SnapshotError};

use super::*;

const ALARM: Key<bool> = Key::new("alarm");
const MOTTO: Key<String> = Key::new("motto");

fn sentry() -> Tree<Diary> {
    Tree::new(
        "sentry",
        sequence([wait_until(ALARM.is(true)).boxed(), say("alert"), idle().boxed()]),
    )
}

/// Three sentries on the board `squad`, whose parent is `zone`.
fn watch() -> Stage<Diary> {
    let (mut stage, zone, tree) = (Stage::new(), SharedBoard::new("zone"), sentry());
    let squad = zone.child("squad");
    zone.set(&ALARM, false);
    squad.set(&MOTTO, "semper vigilans".into());
    for _ in 0..3 {
        let id = stage.spawn(&tree, Diary::new());
        stage.share_board(id, &squad).unwrap();
    }
    tick(&mut stage, 1);
    stage
}

/// Lets restored agents fall asleep, raises the alarm, and counts those that heard it.
fn alerted_by(board: &SharedBoard, stage: &mut Stage<Diary>) -> usize {
    tick(stage, 2);
    board.set(&ALARM, true);
    tick(stage, 1);
    stage.agents().filter(|(_, diary)| !diary.is_empty()).count()
}

#[test]
fn a_shared_board_is_saved_once_and_is_still_shared() {
    let bytes = watch().snapshot().unwrap().to_bytes();
    assert_eq!(bytes.windows(6).filter(|window| window == b"semper").count(), 1);
    let mut heir = moved(&watch(), &sentry());
    assert_eq!(heir.shared_board("squad").unwrap().get(&MOTTO).unwrap(), "semper vigilans");
    assert_eq!(alerted_by(&heir.shared_board("zone").unwrap(), &mut heir), 3);
}

#[test]
fn a_given_board_is_bound_by_name_and_takes_the_saved_values() {
    const SOCKET: Key<u8> = Key::transient("socket");
    let (snapshot, tree, zone) = (through_bytes(&watch()), sentry(), SharedBoard::new("zone"));
    zone.set(&ALARM, true);
    zone.set(&MOTTO, "stale".into());
    zone.set(&SOCKET, 4);
    let mut heir = Restore::new(&snapshot, [&tree]).board(&zone).into_stage().unwrap();
    assert_eq!(
        (zone.get(&ALARM), zone.get(&MOTTO), zone.get(&SOCKET)),
        (Some(false), None, Some(4))
    );
    assert_eq!(alerted_by(&zone, &mut heir), 3);
}

#[test]
fn an_import_joins_the_stages_boards_and_leaves_their_values() {
    let (snapshot, mut zone) = (through_bytes(&watch()), watch());
    let squad = zone.shared_board("squad").unwrap();
    squad.set(&MOTTO, "ours".into());
    Restore::new(&snapshot, [&sentry()]).add_to(&mut zone).unwrap();
    assert_eq!((squad.get(&MOTTO).unwrap(), alerted_by(&squad, &mut zone)), ("ours".into(), 6));
}

#[test]
fn two_boards_of_one_name_cannot_be_saved() {
    let mut stage = watch();
    let id = stage.spawn(&sentry(), Diary::new());
    stage.share_board(id, &SharedBoard::new("zone")).unwrap();
    assert_eq!(stage.snapshot(), Err(SnapshotError::DuplicateBoard("zone".into())));
}

#[test]
fn unread_messages_keep_their_order_unless_they_are_transient() {
    const WORDS: Topic<String> = Topic::new("words");
    const PINGS: Topic<u8> = Topic::transient("pings");
    let listen = on_event(&WORDS, |diary: &mut Diary, _, word| write(diary, &word));
    let pinged = on_event(&PINGS, |diary: &mut Diary, _, _| write(diary, "ping"));
    let tree = Tree::new("reader", join([forever(listen).boxed(), pinged.boxed()]));
    let (host, id) = after(0, &tree);
    ["first", "second"].into_iter().for_each(|word| host.send(id, &WORDS, word.into()).unwrap());
    host.send(id, &PINGS, 0).unwrap();
    let mut heir = moved(&host, &tree);
    tick(&mut heir, 3);
    assert_eq!(story(&mut heir), "0 first, 1 second");
}

#[test]
fn a_key_of_any_name_survives() {
    let (mut stage, id) = after(1, &sentry());
    let names = ["", "\0", "\0alarm", "#alarm", "é"];
    names.iter().for_each(|name| stage.board(id).unwrap().set(&Key::new(name), 7u8));
    stage = moved(&stage, &sentry());
    assert_eq!(names.map(|name| stage.board(id).unwrap().get(&Key::new(name))), [Some(7u8); 5]);
}
