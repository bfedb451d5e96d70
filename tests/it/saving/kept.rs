//! The game's own shared boards: keeping them, and meeting their restored namesakes.

use arborway::{Restore, ShardedStage, WorldView};

use super::*;

const ALARM: Key<bool> = Key::new("alarm");
const KILLS: Key<u32> = Key::new("kills");
const NEW: Key<u32> = Key::new("new");

fn wolf() -> Tree<Diary> {
    Tree::new("wolf", sequence([wait_until(ALARM.is(true)).boxed(), say("howl"), idle().boxed()]))
}

/// As each process makes at its start.
fn pack() -> SharedBoard {
    let pack = SharedBoard::new("forest").child("pack");
    pack.parent().unwrap().set(&ALARM, false);
    pack.set(&KILLS, 0);
    pack
}

fn join_pack(stage: &mut Stage<Diary>, pack: &SharedBoard) -> AgentId {
    let id = stage.spawn(&wolf(), Diary::new());
    stage.share_board(id, pack).unwrap();
    id
}

/// One wolf, whose pack has 7 kills, restored and asleep.
fn heir() -> Stage<Diary> {
    let (mut host, pack) = (Stage::new(), pack());
    join_pack(&mut host, &pack);
    pack.set(&KILLS, 7);
    let mut heir = moved(&host, &wolf());
    tick(&mut heir, 2);
    heir
}

fn howls(stage: &mut Stage<Diary>) -> usize {
    tick(stage, 2);
    stage.agents().filter(|(_, diary)| !diary.is_empty()).count()
}

#[test]
fn the_games_board_and_its_restored_namesake_become_one() {
    let (mut heir, pack) = (heir(), pack());
    let restored = heir.shared_board("pack").unwrap();
    let mut kills = restored.observe(&KILLS);
    join_pack(&mut heir, &pack);
    assert_eq!(pack.get(&KILLS), Some(7));

    pack.set(&ALARM, true);
    assert_eq!(howls(&mut heir), 2);
    pack.set(&KILLS, 8);
    restored.set(&NEW, 1);
    assert_eq!((restored.get(&KILLS), pack.get(&NEW)), (Some(8), Some(1)));
    assert!(futures::FutureExt::now_or_never(kills.changed()).is_some());
    assert_eq!(moved(&heir, &wolf()).shared_board("pack").unwrap().keys(), ["kills", "new"]);
}

#[test]
fn a_leaf_can_bring_the_board_too() {
    for is_for_itself in [true, false] {
        let (mut heir, pack) = (heir(), pack());
        let shared = pack.clone();
        let enlist = action("enlist", async move |cx: Cx<Diary>| {
            let id = if is_for_itself { cx.id() } else { cx.spawn(&wolf(), Diary::new())? };
            cx.share_board(id, &shared);
            cx.until_stopped(std::future::pending()).await
        });
        heir.spawn(&Tree::new("scout", enlist), Diary::new());
        tick(&mut heir, 1);
        assert_eq!((pack.get(&KILLS), heir.snapshot().err()), (Some(7), None));
    }
}

#[test]
fn a_new_builds_keys_stay_but_those_of_lost_frames_go() {
    let pack = pack();
    pack.set(&NEW, 1);
    heir().keep_board(&pack);
    assert_eq!((pack.get(&KILLS), pack.get(&NEW)), (Some(7), Some(1)));

    pack.set(&KILLS, 9);
    heir().keep_board(&pack);
    assert_eq!((pack.get(&KILLS), pack.get(&NEW)), (Some(7), None));
}

#[test]
fn an_imported_board_gives_way_to_the_zones_own() {
    let (mut zone, pack) = (Stage::new(), pack());
    Restore::new(&through_bytes(&heir()), [&wolf()]).add_to(&mut zone).unwrap();
    join_pack(&mut zone, &pack);
    pack.set(&ALARM, true);
    assert_eq!((pack.get(&KILLS), howls(&mut zone)), (Some(0), 2));
    zone.snapshot().unwrap();
}

#[test]
fn a_board_beneath_its_own_namesake_makes_no_circle() {
    let mut heir = heir();
    let inner = heir.shared_board("pack").unwrap().child("pack");
    let id = join_pack(&mut heir, &inner);
    assert_eq!(heir.board(id).unwrap().get(&NEW), None);
    assert!(heir.snapshot().is_err());
}

#[test]
fn a_kept_board_needs_no_agent_and_stays_kept_until_it_is_let_go() {
    let (mut stage, pack) = (Stage::<Diary>::new(), pack());
    stage.keep_board(&pack);
    pack.set(&ALARM, true);
    let mut stage = moved(&moved(&stage, &wolf()), &wolf());
    assert_eq!(stage.shared_board("forest").unwrap().get(&ALARM), Some(true));
    assert_eq!(stage.shared_board("pack").unwrap().keys(), ["kills"]);

    assert!(stage.stop_keeping_board("pack").is_some());
    assert!(moved(&stage, &wolf()).shared_board("pack").is_none());
}

#[test]
fn chosen_agents_take_no_kept_board_along() {
    let mut stage = Stage::new();
    stage.keep_board(&pack());
    let id = stage.spawn(&wolf(), Diary::new());
    assert!(!stage.snapshot_of([id]).unwrap().to_json().contains("pack"));
}

#[test]
fn any_shard_can_keep_a_board_and_bring_it() {
    let (mut host, old) = (ShardedStage::<(), ()>::new(3), pack());
    host.shards_mut()[1].keep_board(&old);
    host.shards_mut()[2].keep_board(&old);
    old.set(&KILLS, 7);
    let none: [&Tree<(), WorldView<()>>; 0] = [];
    let (mut heir, pack) =
        (ShardedStage::restore(&host.snapshot().unwrap(), none).unwrap(), pack());
    heir.shards_mut()[2].keep_board(&pack);
    assert_eq!(pack.get(&KILLS), Some(7));
    heir.snapshot().unwrap();
}

#[test]
fn a_kept_board_of_format_1_is_still_kept() {
    let snapshot = Snapshot::from_bytes(include_bytes!("golden/v1.kept.snapshot")).unwrap();
    let stage = moved(&Stage::restore(&snapshot, [&wolf()]).unwrap(), &wolf());
    assert_eq!(stage.shared_board("pack").unwrap().get(&KILLS), Some(7));
}

#[test]
fn a_board_that_another_zone_is_playing_keeps_its_values() {
    let (mut other_zone, pack) = (Stage::<Diary>::new(), pack());
    let forest = pack.parent().unwrap();
    other_zone.keep_board(&forest.child("herd"));
    forest.set(&ALARM, true);
    forest.set(&NEW, 1);
    let mut heir = heir();
    heir.keep_board(&pack);
    assert_eq!((pack.get(&KILLS), pack.get(&NEW), howls(&mut heir)), (Some(7), Some(1), 1));
}
