//! What is kept when there is not room for everything.

use arborway::history::{Change, HistoryError, Recorder, note};
use arborway::prelude::*;

use super::{Game, over, stays, told};
use crate::support::FRAME;

const BUDGET: usize = 32 << 10;
const PLACE: Key<u64> = Key::new("place");

/// Says something new on every frame.
fn chatter() -> Boxed<u32> {
    let chat = action("chat", async |cx: Cx<u32>| {
        loop {
            note(format_args!("it is frame {}", cx.frame()));
            cx.next_frame().await?;
        }
    });
    chat.boxed()
}

fn sentry() -> Boxed<u32> {
    selector((guard(over("sees", 0), stays("fight")).stops(Stops::BothAndRestart), stays("patrol")))
        .boxed()
}

#[test]
fn a_gap_is_marked_and_what_was_running_is_still_known() {
    let mut game =
        Game::of(&Tree::new("npc", join((stays("stand"), chatter()))), Recorder::new(BUDGET));
    let story = game.tick(5000).story();
    let (told, cut) = (told(&story, 0), story.entries[0].frame);
    assert!((3000..4500).contains(&cut), "{cut}");
    let start = ["(what came before this was not kept)", "stand is running", "chat is running"];
    assert_eq!(told[..3], start.map(|line| format!("{cut} {line}")));
    let rest: Vec<_> =
        (cut + 1..5000).map(|frame| format!("{frame} chat: it is frame {frame}")).collect();
    assert_eq!(told[3..], rest);
    assert!(game.recorder.used_bytes() <= BUDGET);
}

#[test]
fn a_noisy_agent_loses_its_own_past_even_to_those_who_come_later() {
    let mut game = Game::of(&Tree::new("noisy", chatter()), Recorder::new(BUDGET));
    game.tick(3000);
    game.id = game.stage.spawn(&Tree::new("npc", sentry()), 0);
    for turn in 0..200 {
        game.set(turn % 2).tick(70);
    }
    let told = told(&game.story(), 0);
    assert_eq!(told[0], "2999 spawned on tree `npc`");
    assert_eq!(told.iter().filter(|line| line.contains("was pre-empted")).count(), 199);
}

#[test]
fn a_noisy_key_loses_its_own_past_and_not_its_agent_s() {
    let mut game = Game::of(&Tree::new("npc", sentry()), Recorder::new(BUDGET));
    let board = game.stage.board(game.id).unwrap();
    for frame in 0..10_000 {
        board.set(&PLACE, frame);
        game.set((frame == 5).into()).tick(1);
    }
    let told = told(&game.story(), 0);
    assert!(told.contains(&"5 patrol was pre-empted: `sees` turned true".to_owned()), "{told:?}");
    assert!(
        told[told.len() - 2].ends_with("(earlier writes of `place` were not kept)"),
        "{told:?}"
    );
}

#[test]
fn those_that_have_left_make_way_oldest_first() {
    let mut game = Game::of(&Tree::new("npc", sentry()), Recorder::new(BUDGET));
    let mut spawn = |number| {
        let id = game.stage.spawn(&Tree::new(format!("arrow {number}"), succeed()), 0);
        game.tick(1);
        id
    };
    let arrows: Vec<_> = (0..2000).map(&mut spawn).collect();
    assert!(matches!(game.recorder.story(arrows[0]), Err(HistoryError::NoSuchAgent(_))));
    let last = game.recorder.story(arrows[1999]).unwrap();
    assert_eq!(last.entries[0].to_string(), "spawned on tree `arrow 1999`");
    assert_eq!(game.story().entries[0].change, Change::Spawned);
}

#[test]
fn the_trees_of_those_that_have_left_make_way_too() {
    let mut game = Game::of(&Tree::new("npc", sentry()), Recorder::new(BUDGET));
    for number in 0..100 {
        let leaves: Vec<_> = (0..60)
            .map(|leaf| succeed().named(format!("quest {number}, part {leaf}")).boxed())
            .collect();
        game.id = game.stage.spawn(&Tree::new("quest", sequence(leaves)), 0);
        assert!(game.tick(1).story().to_string().contains("part 59 succeeded"), "{number}");
    }
    assert_eq!(game.recorder.history().unrecorded(), 0);
}

#[test]
fn a_move_with_a_full_budget_ends_no_story() {
    let tree = Tree::new("npc", chatter());
    let mut game = Game::of(&tree, Recorder::new(4 * BUDGET));
    (1..50).for_each(|_| _ = game.stage.spawn(&tree, 0));
    let snapshot = game.tick(700).stage.snapshot().unwrap();
    game.stage.suspend_all();
    game.stage.flush(&mut ());
    game.stage = Stage::restore(&snapshot, [&tree]).unwrap();
    game.stage.set_recorder(game.recorder.clone());
    for (id, _) in game.stage.agents() {
        let story = game.recorder.story(id).unwrap().to_string();
        assert!(
            story.contains("it is frame 699") && story.contains("was restored here"),
            "{story}"
        );
    }
}

#[test]
fn many_quiet_keys_do_not_crowd_out_what_the_agent_does() {
    let tree = Tree::new("npc", sentry());
    let mut game = Game::of(&tree, Recorder::new(4 * BUDGET));
    let ids: Vec<_> = (0..30).map(|_| game.stage.spawn(&tree, 0)).collect();
    for board in game.tick(1).stage.agents().map(|(id, _)| id).collect::<Vec<_>>() {
        let board = game.stage.board(board).unwrap();
        (0..30).for_each(|key| board.set(&Key::named(format!("key {key}")), 1));
    }
    game.stage.agents_mut().for_each(|(_, data)| *data = 1);
    game.tick(1);
    let stories: Vec<_> =
        ids.iter().map(|&id| game.recorder.story(id).unwrap().to_string()).collect();
    assert!(stories.iter().all(|story| story.contains("patrol was pre-empted")));
    assert!(stories.iter().any(|story| story.contains("(some of its keys were not kept)")));
}

#[test]
fn two_stages_that_keep_taking_one_recorder_do_not_grow_it() {
    let (recorder, mut stages) = (Recorder::new(BUDGET), [Stage::<u32>::new(), Stage::new()]);
    (0..20_000).for_each(|turn| stages[turn % 2].set_recorder(recorder.clone()));
    assert!(recorder.history().to_bytes().unwrap().len() < 16 << 10);
}

#[test]
fn agents_that_there_is_no_room_for_are_counted() {
    for budget in [0, BUDGET] {
        let tree = Tree::new("npc", sentry());
        let mut game = Game::of(&tree, Recorder::new(budget));
        (1..500).for_each(|_| _ = game.stage.spawn(&tree, 0));
        let history = game.tick(3).recorder.history();
        let recorded = history.agents().count();
        assert_eq!(recorded as u64 + history.unrecorded(), 500);
        assert!(recorded >= budget / 1024 && game.recorder.used_bytes() <= budget, "{recorded}");
    }
}

#[test]
fn one_agent_s_story_has_a_limit_whatever_the_budget() {
    let rant = effect("rant", |count: &mut u32, _| {
        *count += 1;
        note(format_args!("{count:500}"));
    });
    let mut game = Game::of(&Tree::new("npc", forever(rant)), Recorder::new(usize::MAX));
    (0..6000).for_each(|_| game.stage.tick(&mut (), FRAME));
    assert!(game.recorder.used_bytes() < 2200 << 10);
    assert!(matches!(game.story().entries[0].change, Change::Gap { .. }));
}
