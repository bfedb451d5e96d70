//! A restore succeeds whole or changes nothing.

use arborway::{Restore, RestoreError};

use super::*;

const ALARM: Key<u32> = Key::new("alarm");

fn soldier(pool: &Pool) -> Tree<Diary> {
    Tree::new("soldier", cast(9).limit(pool))
}

fn mage(work: Branch) -> Tree<Diary> {
    Tree::new("mage", sequence([say("begin"), work]))
}

/// Two soldiers on a shared board, one of them queueing, and last a mage that is studying.
fn saved_squad() -> (Snapshot, [AgentId; 3]) {
    let (mut stage, squad, soldier) =
        (Stage::new(), SharedBoard::new("squad"), soldier(&Pool::new(1)));
    let ids =
        [&soldier, &soldier, &mage(pause("study", 9))].map(|tree| stage.spawn(tree, Diary::new()));
    squad.set(&ALARM, 1);
    stage.share_board(ids[0], &squad).unwrap();
    tick(&mut stage, 2);
    (through_bytes(&stage), ids)
}

#[test]
fn a_refusal_and_a_dry_run_leave_stage_boards_and_pools_alone() {
    let ((snapshot, ids), pool, squad) = (saved_squad(), Pool::new(1), SharedBoard::new("squad"));
    let [fitting, edited] = ["study", "sleep"].map(|name| [soldier(&pool), mage(pause(name, 9))]);
    squad.set(&ALARM, 2);
    let (mut zone, _) = after(1, &fitting[1]);
    let before = zone.snapshot().unwrap();

    let restore = |trees| Restore::new(&snapshot, trees).board(&squad);
    restore(&fitting).dry_run().unwrap();
    let refusal = restore(&edited).dry_run().unwrap_err();
    assert!(matches!(&refusal, RestoreError::NodeGone { agent, .. } if *agent == ids[2]));
    assert_eq!(restore(&edited).into_stage().unwrap_err(), refusal);
    assert_eq!(restore(&edited).add_to(&mut zone).unwrap_err(), refusal);

    assert_eq!((zone.snapshot().unwrap(), squad.get(&ALARM), pool.taken()), (before, Some(2), 0));
    assert_eq!(zone.spawn(&fitting[1], Diary::new()), ids[1], "no id was used up");
}

#[test]
fn the_repair_hook_sees_just_the_misfits_which_start_from_the_top() {
    let ((snapshot, ids), trees) =
        (saved_squad(), [soldier(&Pool::new(1)), mage(pause("sleep", 9))]);
    let repair = |diary: &mut Diary, why: &RestoreError| diary.push(why.to_string());
    let mut heir = Restore::new(&snapshot, &trees).restart_misfits(repair).into_stage().unwrap();
    tick(&mut heir, 1);
    let why = "agent 2v0 was running `mage/sequence/study`, which the tree no longer has";
    assert_eq!(
        ids.map(|id| heir.agent(id).unwrap().join(", ")),
        ["0 pay", "", &format!("0 begin, {why}, 2 begin")]
    );
}

#[test]
fn a_tree_that_is_missing_or_given_twice_is_named() {
    let ((snapshot, ids), soldier) = (saved_squad(), soldier(&Pool::new(1)));
    let refusal = Stage::restore(&snapshot, [&soldier]).unwrap_err();
    assert!(
        matches!(&refusal, RestoreError::UnknownTree { agent, tree, .. } if *agent == ids[2] && tree == "mage")
    );

    let twice = [soldier, mage(say("a")), mage(say("b"))];
    assert_eq!(
        Stage::restore(&snapshot, &twice).unwrap_err(),
        RestoreError::DuplicateName("mage".into())
    );
}

#[test]
fn a_tree_of_one_subtree_does_not_restore_into_one_of_four() {
    let of =
        |count| Tree::new("guard", sequence(vec![Tree::new("part", cast(9)).subtree(); count]));
    let refusal = Stage::restore(&through_bytes(&after(1, &of(1)).0), [&of(4)]).unwrap_err();
    assert!(
        matches!(&refusal, RestoreError::NodeGone { path, .. } if path == "guard/sequence/cast"),
        "{refusal}"
    );
}

#[test]
fn data_of_another_type_is_named() {
    let snapshot = through_bytes(&after(1, &Tree::new("idler", idle())).0);
    let refusal = Stage::<u32>::restore(&snapshot, [&Tree::new("idler", idle())]).unwrap_err();
    assert!(
        matches!(&refusal, RestoreError::AgentData { cause, .. } if cause.contains("found a list")),
        "{refusal}"
    );
}
