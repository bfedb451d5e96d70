//! Trees that a routine runs.

use arborway::observe::Census;
use arborway::testing::Trial;
use arborway::{EventKind, NodeRef};

use super::*;

#[test]
fn a_tree_is_chosen_at_run_time_and_hands_its_outcome_back() {
    let tree = tree_of(async |r| {
        let length = r.receive(&WORD).await?;
        let walk = Tree::new(
            "walk",
            sequence((pause("stride", 2), say("step"))).repeat(u32::from(length)),
        );
        r.run(&walk).await?;
        note(r, format!("{:?}", r.run(&Tree::new("trip", sequence((cast(2), fail())))).await))
    });
    assert_eq!(
        told_with(&tree, words([(1, 2)])),
        "3 step, 5 step, 5 pay, 7 hit, 7 Err(Failed), 7 Ok(())"
    );
}

#[test]
fn a_tree_that_lost_winds_down_before_the_next_begins_and_before_the_routine_ends() {
    let (first, second) = (sentry("first", 3), sentry("second", 2));
    let tree = tree_of(async move |r| {
        for post in [&first, &second] {
            tokio::select! { ended = r.run(post) => ended?, waited = frames(r, 4) => waited? }
        }
        Ok(())
    });
    assert_eq!(told(&tree), "0 first, 4 leaves, 7 left, 7 second, 8 leaves, 10 left, 10 Ok(())");
}

#[test]
fn so_does_one_in_a_section_that_ends_or_is_dropped() {
    let post = sentry("post", 3);
    let tree = tree_of(async move |r| {
        let ends = async || tokio::select! { ended = r.run(&post) => ended, waited = frames(r, 2) => waited };
        r.section("ends", ends).await?;
        note(r, "between")?;
        let dropped = r.section("dropped", async || tokio::try_join!(r.run(&post), frames(r, 90)));
        tokio::select! { ended = dropped => ended.map(drop)?, waited = frames(r, 2) => waited? }
        note(r, "last")
    });
    assert_eq!(
        told(&tree),
        "0 post, 2 leaves, 5 left, 5 between, 5 post, 7 last, 7 leaves, 10 left, 10 Ok(())"
    );
}

#[test]
fn a_tree_and_the_one_around_it_watch_one_key_on_any_board() {
    const ALARM: Key<u8> = Key::new("alarm");
    let below = |limit| ALARM.matches(move |level| *level < limit);
    let doze = Tree::new("doze", guard(below(1), idle()));
    let script = routine("script", async move |r: Script| {
        note(r, format!("{:?}", r.run(&doze).await))?;
        frames(r, 100).await
    });
    let tree = Tree::new("npc", guard(below(2), script));
    let story = told_with(&tree, |stage, id, frame| match frame {
        0 | 3 => {
            let camp = SharedBoard::new(format!("camp {frame}"));
            camp.set(&ALARM, 0);
            stage.share_board(id, &camp).unwrap();
        }
        6 | 9 => stage.shared_board("camp 3").unwrap().set(&ALARM, frame as u8 / 4),
        _ => {}
    });
    assert_eq!(story, "6 Err(Failed), 9 Err(Failed)");
}

#[test]
fn a_trees_memory_lasts_through_moves_for_one_run_of_it() {
    let bark = selector((say("bark").cooldown(FRAME * 3).fail_while_cooling(), succeed()));
    let barks = Tree::new("barks", sequence((bark, pause("breath", 1))).repeat(5));
    let tree = tree_of(async move |r| r.run(&barks).await.and(r.run(&barks).await));
    assert_eq!(told(&tree), "0 bark, 3 bark, 5 bark, 8 bark, 10 Ok(())");
}

#[test]
fn routines_nest_and_an_error_says_where_it_began() {
    let inner = Tree::new(
        "inner",
        routine("parse", async |r: Script| {
            frames(r, 2).await?;
            "x".parse::<u8>().or_error().map(drop)
        }),
    );
    let tree = tree_of(async move |r| {
        let ended = r.run(&inner).await;
        frames(r, 2).await.and(ended)
    });
    assert_eq!(told(&tree), "4 npc/script: inner/parse: invalid digit found in string");
}

fn walker() -> Tree<Diary> {
    let walk = Tree::new("walk", sequence((pause("left", 2), pause("right", 5))));
    tree_of(async move |r| r.run(&walk).await)
}

#[test]
fn events_reach_into_a_tree_and_each_start_has_its_end() {
    let mut trial = Trial::of(&walker(), Diary::new(), ());
    trial.ticks(3).migrate().tick().assert_running(["script", "right"]).force_stop().tick();
    let lines = trial.events().into_iter().map(|it| format!("{} {}", it.node, it.kind));
    let expected = [
        "npc/script started",
        "walk/sequence started",
        "walk/sequence/left started",
        "walk/sequence/left ended: succeeded",
        "walk/sequence/right started",
        "walk/sequence/right ended: stopped",
        "walk/sequence ended: stopped",
        "npc/script ended: stopped",
    ];
    assert_eq!(Vec::from_iter(lines), expected);
}

#[test]
fn a_change_of_leaf_in_a_tree_is_reported() {
    let ((mut stage, _), (sender, changes)) = (after(0, &walker()), std::sync::mpsc::channel());
    stage.add_observer(arborway::observe::Observer::new(move |event| {
        if let EventKind::LeafChanged { from, .. } = &event.kind {
            sender
                .send(format!("{:?} to {}", from.as_ref().map(NodeRef::name), event.node.name()))
                .unwrap();
        }
    }));
    tick(&mut stage, 9);
    assert_eq!(
        Vec::from_iter(changes.try_iter()),
        ["None to script", "None to left", "Some(\"left\") to right"]
    );
}

#[test]
fn timers_graces_and_the_census_reach_into_a_tree() {
    let post = sentry("post", 5);
    let running = post.clone();
    let (mut stage, id) = after(1, &tree_of(async move |r| r.run(&running).await));
    stage.set_grace(FRAME * 9);
    stage.request_stop(id).unwrap();
    tick(&mut stage, 3);
    let innermost = stage.activity(id).pop().unwrap();
    assert_eq!(innermost.node, post.find("cleanup").unwrap());
    assert_eq!((innermost.time_left, innermost.grace_left), (Some(FRAME * 3), Some(FRAME * 7)));

    let mut census = Census::new();
    stage.advance_census(&mut census, 10);
    assert_eq!(census.first_in(&innermost.node), [id]);
}

#[test]
fn a_panic_in_a_tree_or_in_its_drops_ends_that_agent_alone() {
    struct Bomb;
    impl Drop for Bomb {
        fn drop(&mut self) {
            panic!("in a drop");
        }
    }
    let holder = Tree::new(
        "holder",
        action("hold", async |cx: Cx<Diary>| {
            let _bomb = Bomb;
            cx.wait(FRAME * 100).await
        }),
    );
    let boom = Tree::new(
        "boom",
        sequence((pause("fuse", 1), effect("boom", |_: &mut Diary, _| -> () { panic!("boom") }))),
    );
    let tree = tree_of(async move |r| {
        tokio::try_join!(r.run(&holder), r.run(&holder), r.run(&boom)).map(drop)
    });
    let (mut stage, _) = after(0, &tree);
    stage.spawn(&walker(), Diary::new());
    tick(&mut stage, 8);
    let errors = stage.drain_exits().map(|(_, exit)| exit.error.map(|it| it.to_string()));
    assert_eq!(Vec::from_iter(errors), [Some("npc/script: panicked: boom".into()), None]);
}
