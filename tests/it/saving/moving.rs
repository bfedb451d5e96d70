//! Leaves and agents that move in mid-action.

use arborway::{Ending, IdempotencyKey, Restore, SnapshotError};
use serde::Deserialize;

use super::*;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Monster {
    mana: u32,
    hit_after: Vec<u128>,
}

/// The boss pays 10 mana, summons two adds, and hits 8 frames later.
fn boss_trees() -> [Tree<Monster>; 2] {
    let add = Tree::new("add", idle());
    let summoned = add.clone();
    let ritual = async move |cx: Cx<Monster>| {
        cx.once("pay", |boss, _| boss.mana -= 10)?;
        for name in ["left hand", "right hand"] {
            cx.try_once(name, |_, _| cx.spawn_owned(&summoned, Monster::default()))?;
        }
        cx.wait_named("cast", FRAME * 8).await?;
        cx.once("hit", |boss, _| boss.hit_after.push(cx.now().as_millis()))
    };
    [Tree::new("boss", sequence((action("ritual", ritual), idle()))), add]
}

fn lair(frames: u32) -> (Stage<Monster>, AgentId) {
    let mut stage = Stage::new();
    let boss = stage.spawn(&boss_trees()[0], Monster { mana: 100, ..Monster::default() });
    tick(&mut stage, frames);
    (stage, boss)
}

/// The cast began on the first frame, when the boss's clock read 10 ms.
fn after_one_ritual() -> Monster {
    Monster { mana: 90, hit_after: vec![90] }
}

#[test]
fn a_boss_pays_once_and_summons_once_whichever_frame_its_stage_moves_on() {
    for frame in 0..12 {
        let (host, boss) = lair(frame);
        let mut heir = Stage::restore(&through_bytes(&host), &boss_trees()).unwrap();
        tick(&mut heir, 12);
        assert_eq!((heir.agent(boss), heir.len()), (Some(&after_one_ritual()), 3), "{frame}");

        heir.request_stop(boss).unwrap();
        tick(&mut heir, 1);
        assert!(heir.is_empty(), "the adds are still the boss's");
    }
}

#[test]
fn a_boss_takes_its_adds_and_its_clock_into_a_populated_stage() {
    let trees = boss_trees();
    for (frame, zone_frames) in [(3, 0), (3, 50), (8, 1), (11, 11)] {
        let ((mut home, boss), mut zone) = (lair(frame), Stage::new());
        let bystander = home.spawn(&trees[1], Monster::default());
        let locals = [0; 4].map(|_| zone.spawn(&trees[1], Monster::default()));
        tick(&mut zone, zone_frames);

        let party = Snapshot::from_bytes(&home.snapshot_of([boss]).unwrap().to_bytes()).unwrap();
        let ids = Restore::new(&party, &trees).add_to(&mut zone).unwrap();
        home.suspend(boss).unwrap();
        home.flush(&mut ());
        let endings: Vec<_> = home.drain_exits().map(|(_, exit)| exit.ending).collect();
        assert_eq!(endings, [Ending::Suspended; 3]);
        assert!(home.agents().map(|(id, _)| id).eq([bystander]));

        tick(&mut zone, 12);
        assert_eq!((ids.len(), zone.len()), (3, 7));
        assert_eq!(zone.agent(ids[&boss]), Some(&after_one_ritual()));
        zone.request_stop(ids[&boss]).unwrap();
        tick(&mut zone, 1);
        assert!(zone.agents().map(|(id, _)| id).eq(locals));
    }
}

#[test]
fn only_an_agent_that_is_staying_can_be_chosen() {
    let (mut home, boss) = lair(1);
    home.suspend(boss).unwrap();
    assert_eq!(home.snapshot_of([boss]), Err(SnapshotError::Suspending(boss)));
    home.flush(&mut ());
    assert!(matches!(home.snapshot_of([boss]), Err(SnapshotError::NoSuchAgent(_))));
}

#[test]
fn an_heir_gives_out_the_ids_that_the_host_would_have() {
    let tree = Tree::new("idler", idle());
    let mut host = Stage::new();
    let ids = [0, 1, 2, 3].map(|n| host.spawn(&tree, n));
    [ids[2], ids[0]].into_iter().for_each(|id| host.force_stop(id).unwrap());
    tick(&mut host, 1);
    let mut heir = moved(&host, &tree);
    assert_eq!([0; 3].map(|n| heir.spawn(&tree, n)), [0; 3].map(|n| host.spawn(&tree, n)));
    assert_eq!(heir.agent(ids[0]), None);
}

#[test]
fn an_idempotency_key_and_the_generator_travel_with_their_agent() {
    type Seen = Vec<(IdempotencyKey, f64)>;
    let loot = async |cx: Cx<Seen>| {
        cx.idempotency_key();
        cx.wait_named("open", FRAME * 2).await?;
        cx.with(|seen, _| seen.push((cx.idempotency_key(), cx.random())));
        Ok(())
    };
    let tree = Tree::new("looter", forever(action("loot", loot)));
    let (mut home, mut zone) = (Stage::with_seed(1), Stage::with_seed(2));
    let (id, local) = (home.spawn(&tree, Seen::new()), zone.spawn(&tree, Seen::new()));
    tick(&mut home, 4);
    let snapshot = home.snapshot_of([id]).unwrap();
    let new = Restore::new(&snapshot, [&tree]).add_to(&mut zone).unwrap()[&id];
    [&mut home, &mut zone].into_iter().for_each(|stage| tick(stage, 3));

    let seen = zone.agent(new).unwrap();
    assert_eq!((seen.len(), Some(seen)), (3, home.agent(id)));
    assert!(seen[0].0 != seen[1].0 && seen[0].0 != zone.agent(local).unwrap()[0].0);
}

#[test]
fn an_open_ticket_is_issued_again() {
    let ask = request("path", |_: &mut u32, desk: &mut Vec<Ticket>, ticket| desk.push(ticket));
    let tree = Tree::new("walker", ask);
    let (mut host, mut desk) = (Stage::new(), Vec::new());
    let id = host.spawn(&tree, 0);
    host.tick(&mut desk, FRAME);
    let mut heir = moved(&host, &tree);
    drop(host);
    (0..3).for_each(|_| heir.tick(&mut desk, FRAME));

    let [old, new] = desk.try_into().unwrap();
    assert!(old.is_withdrawn() && new.agent() == id);
    new.answer(()).unwrap();
    heir.tick(&mut Vec::new(), FRAME);
    assert_eq!(heir.drain_exits().next().unwrap().1.outcome, Ok(()));
}

#[test]
fn a_leaf_that_was_winding_down_has_its_stop_and_the_rest_of_its_grace() {
    let tree = Tree::new("mage", cast(50));
    for (grace, frames_left, ending, told) in
        [(9, 2, Ending::Stopped, "0 pay, 5 fizzle"), (2, 1, Ending::GraceExpired, "0 pay")]
    {
        let (mut host, id) = after(2, &tree);
        host.request_stop_within(id, FRAME * grace).unwrap();
        tick(&mut host, 2);
        let mut heir = moved(&host, &tree);
        tick(&mut heir, frames_left - 1);
        assert_eq!(heir.len(), 1);
        tick(&mut heir, 1);
        let (_, exit) = heir.drain_exits().next().unwrap();
        assert_eq!((exit.ending, exit.agent.join(", ")), (ending, told.into()));
    }
}

#[test]
fn a_plain_wait_starts_over_in_a_leaf_that_knows_it_is_restored() {
    let nap = async |cx: Cx<Diary>| {
        cx.with(|diary, _| write(diary, if cx.is_restored() { "resume" } else { "begin" }));
        cx.wait(FRAME * 4).await
    };
    let tree = Tree::new("napper", action("nap", nap).repeat(2));
    let mut heir = moved(&after(3, &tree).0, &tree);
    tick(&mut heir, 9);
    assert_eq!(story(&mut heir), "0 begin, 3 resume, 7 begin");
}

#[test]
fn a_leaf_that_had_not_begun_is_not_resumed() {
    let look = action("look", async |cx: Cx<Diary>| {
        cx.once("tell", |diary, _| write(diary, &cx.is_restored().to_string()))
    });
    let tree = Tree::new("scout", look);
    let (mut host, id) = after(0, &tree);
    host.node(id, "look").unwrap().silently().start().unwrap();
    host.flush(&mut ());
    let mut heir = moved(&host, &tree);
    heir.resume(id).unwrap();
    tick(&mut heir, 1);
    assert_eq!(story(&mut heir), "0 false");
}

#[test]
fn a_drop_guard_can_tell_a_suspension() {
    struct Claim;
    impl Drop for Claim {
        fn drop(&mut self) {
            let cx = Cx::<Diary>::current();
            cx.try_with(|diary, _| {
                write(diary, if cx.is_suspending() { "keep" } else { "release" })
            });
        }
    }
    let hold = action("hold", async |cx: Cx<Diary>| {
        let _claim = Claim;
        cx.wait(FRAME * 99).await
    });
    let tree = Tree::new("holder", hold.finally(say("clean up")));
    for (is_suspended, told) in [(true, "0 keep"), (false, "0 release")] {
        let (mut stage, id) = after(1, &tree);
        if is_suspended { stage.suspend(id) } else { stage.force_stop(id) }.unwrap();
        stage.flush(&mut ());
        assert_eq!(story(&mut stage), told);
    }
}

#[test]
fn agents_that_share_a_definition_each_keep_their_own_progress() {
    let patrol = async |cx: Cx<Diary>| {
        for waypoint in cx.progress()?.unwrap_or(0)..4 {
            cx.record(waypoint);
            cx.wait_named("walk", FRAME * 3).await?;
            cx.with(|diary, _| write(diary, &format!("at {waypoint}")));
        }
        Ok(())
    };
    let tree = Tree::new("guard", sequence((action("patrol", patrol), idle())));
    let (mut host, first) = after(6, &tree);
    let second = host.spawn(&tree, Diary::new());
    tick(&mut host, 5);
    let mut heir = moved(&host, &tree);
    tick(&mut heir, 10);
    assert_eq!(heir.agent(first).unwrap(), &["3 at 0", "6 at 1", "9 at 2", "12 at 3"]);
    assert_eq!(heir.agent(second).unwrap(), &["9 at 0", "12 at 1", "15 at 2", "18 at 3"]);
}

#[test]
fn a_cooldown_outlives_its_run_and_a_restore() {
    let hit = say("hit").cooldown(FRAME * 5).fail_while_cooling();
    let tree = Tree::new("wolf", forever(selector([hit.boxed(), pause("chase", 1)])));
    let mut heir = moved(&after(2, &tree).0, &tree);
    tick(&mut heir, 9);
    assert_eq!(story(&mut heir), "0 hit, 5 hit, 10 hit");
}

#[test]
fn random_choices_and_waits_are_the_same_with_and_without_a_restore() {
    let lap = |word| sequence([wait(FRAME * 3).jitter(FRAME * 2).boxed(), say(word)]).boxed();
    let tree = Tree::new("gambler", forever(random_selector(vec![lap("heads"), lap("tails")])));
    let mut heir = after(0, &tree).0;
    for _ in 0..60 {
        heir = moved(&heir, &tree);
        tick(&mut heir, 1);
    }
    let told = story(&mut heir);
    assert!(told.contains("heads") && told.contains("tails"));
    assert_eq!(told, story(&mut after(60, &tree).0));
}

#[test]
fn a_childs_result_beats_its_composites_timer_on_the_frame_of_a_restore() {
    let limit = async |cx: Cx<Diary>, child: Child| {
        tokio::select! {
            biased;
            outcome = child.run() => outcome,
            _ = cx.wait_named("limit", FRAME * 3) => Err(Halt::Failed),
        }
    };
    let tree = Tree::new("mage", cast(3).decorate("limit", limit));
    let mut heir = moved(&after(3, &tree).0, &tree);
    tick(&mut heir, 1);
    assert_eq!(story(&mut heir), "0 pay, 3 hit");
}
