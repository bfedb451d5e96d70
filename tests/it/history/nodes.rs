//! What is told of nodes, and why one was left for another.

use arborway::history::{Change, Recorder, note};
use arborway::prelude::*;
use arborway::xml::{Loader, Registry};

use super::{Game, over, stays};
use crate::support::{FRAME, MAIL};

#[test]
fn a_guard_s_test_is_named_with_the_way_that_it_turned() {
    let fight =
        guard(over("sees", 0), stays("fight")).stops(Stops::BothAndRestart).every(FRAME * 4);
    let mut game = Game::new(forever(selector((fight, stays("patrol")))));
    game.tick(10).set(1).tick(10).set(0).tick(10).assert_told(
        0,
        &[
            "0 spawned on tree `npc`",
            "0 test `sees` is false",
            "0 patrol started",
            "12 test `sees` is true",
            "12 patrol was pre-empted: `sees` turned true",
            "12 patrol stopped",
            "12 fight started",
            "20 test `sees` is false",
            "20 fight was pre-empted: `sees` turned false",
            "20 fight stopped",
            "20 patrol started",
        ],
    );
}

#[test]
fn a_re_check_names_only_the_condition_that_turned() {
    let flee = sequence((over("awake", 0), over("afraid", 5), stays("flee")));
    let mut game = Game::new(reactive_selector((flee, stays("graze"))));
    let story = game.set(1).tick(5).set(9).tick(1).story().to_string();
    assert!(story.contains("graze was pre-empted: `afraid` turned true\n"), "{story}");
}

#[test]
fn a_test_whose_last_answer_is_not_known_is_not_said_to_have_turned() {
    let flee = sequence((over("awake", 0), over("afraid", 5), stays("flee")));
    let mut game = Game::new(reactive_selector((flee, stays("graze"))));
    game.stage.set_recorder(None);
    game.recorder = Recorder::new(1 << 20);
    game.set(1).tick(5);
    game.stage.set_recorder(game.recorder.clone());
    let story = game.set(9).tick(1).story().to_string();
    assert!(story.contains("test `afraid` is true") && !story.contains("turned"), "{story}");
}

#[test]
fn a_reason_goes_only_with_its_own_failure() {
    let gather = action("gather", async |_: Cx<u32>| {
        let _handled = false.or_fail_because("no sage here");
        false.or_fail()
    });
    let pay = routine("pay", async |r: Routine<u32>| {
        r.call("grant", async |_| Ok(())).await?;
        r.with("take gold", |gold, _| gold.checked_sub(10))?.map(drop).or_fail_because("too poor")
    });
    let told = super::told(&Game::new(selector((gather, pay))).tick(3).story(), 0);
    let told: Vec<_> = told.iter().map(|line| &line[2..]).collect();
    assert_eq!(
        told[2..6],
        [
            "gather met a failure: no sage here",
            "gather failed",
            "pay started",
            r#"pay: step `call("grant")`"#
        ]
    );
    assert!(
        told[6].starts_with("pay: the call with key ") && told[6].ends_with(" succeeded"),
        "{told:?}"
    );
    assert_eq!(told[7..9], [r#"pay: step `with("take gold")`"#, "pay failed: too poor"]);
}

#[test]
fn a_reason_is_not_kept_for_a_later_frame() {
    let wait = routine("wait", async |r: Routine<u32>| {
        let _handled = r.timeout(FRAME, r.receive(&MAIL)).await;
        r.wait(FRAME).await.and(Err(Halt::Failed))
    });
    let expected = [
        "1 wait met a failure: a time limit ran out",
        "2 wait failed",
        "2 left the stage: its tree failed",
    ];
    Game::new(wait).tick(3).assert_told(1, &expected);
}

#[test]
fn a_file_s_re_check_names_its_condition_too() {
    let file = r#"<root BTCPP_format="4"><BehaviorTree ID="npc"><ReactiveSequence>
        <ScriptCondition name="calm" code="!alarm"/><Sleep name="doze" msec="9000"/>
        </ReactiveSequence></BehaviorTree></root>"#;
    let tree = Loader::new(Registry::new()).load_str("npc.xml", file).unwrap().tree;
    let mut game = Game::of(&tree, Recorder::new(1 << 20));
    let board = game.stage.board(game.id).unwrap();
    board.set_json("alarm", &false.into()).unwrap();
    game.tick(5);
    board.set_json("alarm", &true.into()).unwrap();
    let story = game.tick(1).story().to_string();
    assert!(story.contains("doze was pre-empted: `calm` turned false\n"), "{story}");
}

#[test]
fn a_file_s_conditions_say_which_of_them_decided() {
    let file = r#"<root BTCPP_format="4"><BehaviorTree ID="npc"><Sequence><Script code="tired := true"/>
        <Sleep name="jog" msec="9000" _skipIf="tired"/><Sleep name="nap" msec="9000" _while="tired"/>
        </Sequence></BehaviorTree></root>"#;
    let tree = Loader::new(Registry::new()).load_str("npc.xml", file).unwrap().tree;
    let mut game = Game::of(&tree, Recorder::new(1 << 20));
    game.tick(3);
    game.stage.board(game.id).unwrap().set_json("tired", &false.into()).unwrap();
    let story = game.tick(1).story().to_string();
    for line in [
        "jog: its `_skipIf` is true",
        "nap: its `_while` is false",
        "nap was pre-empted by its own condition",
    ] {
        assert_eq!(story.matches(line).count(), 1, "{story}");
    }
}

#[test]
fn states_are_entered_and_left_by_their_transitions() {
    let boss = states()
        .state("melee", stays("swing"))
        .state("enraged", stays("rampage"))
        .when("melee", over("hurt", 0), "enraged")
        .on_message("enraged", &MAIL, "melee");
    let mut game = Game::new(boss);
    game.tick(3).set(1).tick(3).set(0);
    game.stage.send(game.id, &MAIL, 7).unwrap();
    game.tick(1).assert_told(
        3,
        &[
            "3 test `hurt` is true",
            "3 melee/swing was pre-empted by `melee to enraged`: `hurt` turned true",
            "3 swing stopped",
            "3 left state melee",
            "3 entered state enraged",
            "3 rampage started",
            "5 message `mail` 7",
            "6 test `mail` is true",
            "6 enraged/rampage was pre-empted by `enraged to melee`: `mail` turned true",
            "6 rampage stopped",
            "6 left state enraged",
            "6 entered state melee",
            "6 swing started",
        ],
    );
}

#[test]
fn a_utility_s_scores_are_told_at_each_choice_and_not_at_each_look() {
    let scores = |fear: &u32, _: &()| [0.5, *fear as f32];
    let mut game = Game::new(utility(scores, (stays("eat"), stays("flee"))).every(FRAME));
    game.tick(20).set(2).tick(20).assert_told(
        0,
        &[
            "0 spawned on tree `npc`",
            "0 utility scored eat 0.5, flee 0",
            "0 eat started",
            "20 eat was pre-empted by `utility`",
            "20 eat stopped",
            "20 utility scored eat 0.5, flee 2",
            "20 flee started",
        ],
    );
}

#[test]
fn notes_reasons_and_errors_are_told_at_their_nodes() {
    let aim = action("aim", async |cx: Cx<u32>| {
        cx.next_frame().await?;
        cx.note(format_args!("range {}", 40));
        cx.next_frame().await?;
        Err(Halt::failed_because("too far"))
    });
    let shout = effect("shout", |_: &mut u32, _| {
        note("hey");
        false
    });
    let read = routine("read", async |r: Routine<u32>| {
        r.note("opening the order");
        "many".parse::<u32>().or_error().map(drop)
    });
    Game::new(selector((aim, shout, read))).tick(4).assert_told(
        1,
        &[
            "1 aim: range 40",
            "2 aim failed: too far",
            "2 shout started",
            "2 shout: hey",
            "2 shout failed",
            "2 read started",
            "2 read: opening the order",
            "2 error in read: invalid digit found in string",
            "2 left the stage: its tree ended with an error",
        ],
    );
}

#[test]
fn a_note_is_not_formatted_unless_it_is_recorded() {
    let fails = std::fmt::from_fn(|_| panic!("it was formatted"));
    note(&fails);
    let aim = effect("aim", |_: &mut u32, _| note(std::fmt::from_fn(|_| panic!("formatted"))));
    assert_eq!(arborway::testing::Trial::new(aim, 0).finish(), Ok(()));
}

#[test]
fn long_text_is_cut_and_cannot_pass_for_other_lines() {
    let rant =
        effect("rant", |_: &mut u32, _| note(format_args!("a\n\x1b[2J{}", "é".repeat(9000))));
    let story = Game::new(rant).tick(1).story().to_string();
    let line = story.lines().find(|line| line.contains("rant: ")).unwrap();
    assert!(line.contains(r"a\n\u{1b}[2Jéé") && line.ends_with("é…") && line.len() < 600, "{line}");
}

#[test]
fn a_panic_and_an_error_in_a_test_have_their_text() {
    let test = condition("broken", |data: &u32, _| *data == 0 || panic!("no map"));
    let story = Game::new(guard(test, stays("walk"))).tick(3).set(1).tick(1).story().to_string();
    assert!(story.contains("error in broken: panicked: no map\n"), "{story}");
    assert!(story.ends_with("left the stage: it panicked\n"), "{story}");

    let test = effect("odd", |data: &mut u32, _| (*data == 0).or_error());
    let story = Game::new(guard(test, stays("walk"))).tick(3).set(1).tick(1).story().to_string();
    assert!(story.contains("error in odd: a requirement does not hold\n"), "{story}");
}

#[test]
fn each_kind_of_stop_is_named() {
    let stubborn = stays("cast").uninterruptible().timeout(FRAME).stop_within(FRAME);
    let mut game = Game::new(selector((stubborn, stays("rest"))));
    game.tick(4);
    game.stage.pause(game.id).unwrap();
    game.tick(1);
    game.stage.force_stop(game.id).unwrap();
    game.tick(1).assert_told(
        1,
        &[
            "1 cast was asked to stop by `cast's timeout`: a time limit ran out",
            "2 the grace period under cast's timeout ran out",
            "2 cast stopped",
            "2 rest started",
            "3 paused",
            "5 resumed",
            "5 rest stopped",
            "5 left the stage: it had a ForceStop",
        ],
    );
}

#[test]
fn a_decorator_that_waits_or_refuses_is_notable() {
    let blast = wait(FRAME).named("blast").cooldown(FRAME * 50);
    let mut game = Game::new(forever(selector((stays("taunt").chance(0.0), blast))));
    let expected = ["1 blast succeeded", "1 taunt's chance failed", "1 blast's cooldown started"];
    game.tick(3).assert_told(1, &expected);
}

#[test]
fn a_service_is_told_of_though_the_tree_is_not_walked() {
    let sense = effect("sense", |data: &mut u32, _| *data > 0);
    let mut game = Game::new(stays("stand").service(sense));
    let expected =
        ["1 sense failed", r#"8 ("sense failed" came 7 more times)"#, "9 sense succeeded"];
    game.tick(9).set(1).tick(1).assert_told(1, &expected);
}

#[test]
fn a_tree_that_a_routine_runs_is_part_of_the_story() {
    let errand = Tree::new("errand", sequence((wait(FRAME * 2).named("walk"), stays("knock"))));
    let quest = routine("quest", async move |r: Routine<u32>| r.run(&errand).await);
    let mut game = Game::new(quest);
    game.tick(4);
    game.stage.request_stop(game.id).unwrap();
    let story = game.tick(2).story();
    let inner = story.entries.iter().filter(|it| it.is_notable).filter_map(|entry| {
        entry.node.as_ref().filter(|node| node.tree_name() == "errand").map(|_| entry.to_string())
    });
    let expected = ["walk started", "walk succeeded", "knock started", "knock stopped"];
    assert_eq!(inner.collect::<Vec<_>>(), expected);
}

#[test]
fn laps_that_change_nothing_are_counted() {
    let mut game = Game::new(forever(selector((over("hungry", 0), succeed().named("yawn")))));
    game.tick(1000).set(1).tick(1).assert_told(
        1,
        &[
            "1 hungry failed",
            "1 yawn succeeded",
            r#"999 ("hungry failed" and what followed came 998 more times)"#,
            "1000 hungry succeeded",
        ],
    );
    assert!(game.recorder.used_bytes() < 2000, "{}", game.recorder.used_bytes());
}

#[test]
fn a_lap_of_several_frames_is_folded_only_if_it_is_quick() {
    let laps = |frames| {
        let lap =
            sequence((wait(FRAME * frames).named("left"), wait(FRAME * frames).named("right")));
        let story = Game::new(forever(lap)).tick(1001).story();
        let counts = story.entries.iter().filter_map(|entry| match entry.change {
            Change::Repeated { times, .. } => Some(times),
            _ => None,
        });
        counts.collect::<Vec<_>>()
    };
    assert_eq!((laps(1), laps(100)), (vec![499], vec![]));
}

#[test]
fn a_very_wide_tree_is_told_whole() {
    let wide: Vec<_> = (0..5000).map(|_| wait(FRAME).boxed()).collect();
    let story = Game::new(join(wide)).tick(2).story();
    let count =
        |change: fn(&Change) -> bool| story.entries.iter().filter(|it| change(&it.change)).count();
    assert_eq!(count(|it| *it == Change::Started), 5001);
    assert_eq!(count(|it| matches!(it, Change::Ended { outcome: Ok(()), .. })), 5001);
}
