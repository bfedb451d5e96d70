//! The file, and the command that reads it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use arborway::FormatError;
use arborway::history::{History, HistoryError, Recorder, Story, note};
use arborway::migration::{Border, Zone};
use arborway::prelude::*;
use arborway::xml::{Loader, Registry};
use fastrand::Rng;

use super::{Game, over, stays};
use crate::support::{A, FRAME, MAIL};

/// A recording with every kind of record.
fn eventful() -> Recorder {
    const COUNT: Key<u64> = Key::new("count");
    const HANDLE: Key<u8> = Key::transient("handle");
    let aim = effect("aim", |_: &mut u32, _| Err(Halt::failed_because("too far")));
    let choose = utility(|_: &u32, _: &()| [0.25, 0.5], (stays("eat"), aim));
    let boss = states()
        .state("calm", choose)
        .state("angry", stays("cast").uninterruptible().timeout(FRAME).stop_within(FRAME))
        .state("spent", forever(effect("pant", |_: &mut u32, _| note("phew"))))
        .when("calm", over("hurt", 0), "angry")
        .on_outcome("angry", Err(Halt::Failed), "spent")
        .on_message("spent", &MAIL, "calm");
    let boss = Tree::new("boss", boss);
    let load = |msec: u32| {
        let tree =
            format!(r#"<BehaviorTree ID="clerk"><Sleep name="nap" msec="{msec}"/></BehaviorTree>"#);
        let file = format!(r#"<root BTCPP_format="4">{tree}</root>"#);
        Loader::new(Registry::new()).load_str("clerk.xml", &file).unwrap().tree
    };
    let clerk = load(9000);
    let broken = Tree::new(
        "broken",
        effect("read", |_: &mut u32, _| "x".parse::<u8>().or_error().map(drop)),
    );
    let counter = action("count", async |cx: Cx<u32>| {
        loop {
            cx.set(&COUNT, cx.frame());
            cx.note(cx.frame());
            cx.next_frame().await?;
        }
    });
    let counter = Tree::new("counter", counter);

    let mut game = Game::of(&boss, Recorder::new(32 << 10));
    game.stage.set_labels(|data| format!("Number {data}"));
    let (squad, id) = (SharedBoard::new("squad"), game.id);
    squad.set(&A, false);
    game.stage.share_board(id, &squad).unwrap();
    let [clerk_id, ..] =
        [(&clerk, 7), (&counter, 8), (&broken, 9)].map(|(tree, data)| game.stage.spawn(tree, data));
    game.tick(2).stage.send(id, &MAIL, 1).unwrap();
    game.set(1).tick(20).set(0).stage.send(id, &MAIL, 2).unwrap();
    squad.set(&A, true);
    squad.set(&Key::<String>::new("map"), "#".repeat(2000));
    game.stage.replace_tree(&load(8000));
    game.stage.board(id).unwrap().set(&HANDLE, 0);
    game.tick(2).stage.pause(id).unwrap();
    game.tick(1).stage.resume(id).unwrap();
    game.stage.switch_tree(id, &clerk).unwrap();
    let snapshot = game.tick(1).stage.snapshot().unwrap();
    game.stage = Stage::restore(&snapshot, [&clerk, &counter]).unwrap();
    game.stage.set_recorder(game.recorder.clone());
    game.stage.set_labels(|data| format!("Number {data}"));
    let (zone, mut east) = (|name| Zone::new(name).unwrap(), Stage::new());
    let mut out = Border::new(zone("west"), &mut game.stage, [&clerk], |_, _, _| {});
    let mut into = Border::new(zone("east"), &mut east, [&clerk], |_, _, it| it.refuse("shut"));
    game.stage.send_to_zone([clerk_id], &zone("east"), &mut ()).unwrap();
    into.receive(&out.outgoing(&mut game.stage, &mut ())[0].1, &mut east, &mut ()).unwrap();
    out.receive(&into.outgoing(&mut east, &mut ())[0].1, &mut game.stage, &mut ()).unwrap();
    game.tick(2000).stage.set_recorder(None);
    game.recorder
}

fn golden(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/history/golden").join(name)
}

fn stories(history: &History) -> String {
    history.agents().map(|(id, _)| abridged(&history.story(id).unwrap())).collect()
}

/// Of a long story, the two ends.
fn abridged(story: &Story) -> String {
    let text = story.to_string();
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    if lines.len() < 100 {
        text
    } else {
        [&lines[..8], &lines[lines.len() - 2..]].concat().concat()
    }
}

/// The file is never written again. The text beside it changes only with the wording.
#[test]
fn a_file_of_format_1_reads_as_it_did() {
    if !golden("v1.history").exists() && std::env::var_os("ARBORWAY_NEW_GOLDEN").is_some() {
        eventful().save(golden("v1.history")).unwrap();
    }
    let told = stories(&History::load(golden("v1.history")).unwrap());
    assert_eq!(told, fs::read_to_string(golden("v1.txt")).unwrap_or_else(|_| panic!("{told}")));
}

#[test]
fn a_file_tells_what_the_recorder_does() {
    let recorder = eventful();
    let history = History::from_bytes(&recorder.history().to_bytes().unwrap()).unwrap();
    let live: String =
        history.agents().map(|(id, _)| abridged(&recorder.story(id).unwrap())).collect();
    assert_eq!((history.agents().count(), stories(&history)), (5, live));
}

#[test]
fn damage_is_named() {
    let whole = fs::read(golden("v1.history")).unwrap();
    let refusal = |bytes: &[u8]| match History::from_bytes(bytes) {
        Err(HistoryError::Format(cause)) => cause,
        other => panic!("{other:?}"),
    };
    assert!(matches!(refusal(&whole[..500]), FormatError::Truncated { .. }));
    assert_eq!(
        refusal(&Stage::<()>::new().snapshot().unwrap().to_bytes()),
        FormatError::WrongMagic
    );
    let mut changed = whole.clone();
    changed[100] ^= 1;
    assert_eq!(refusal(&changed), FormatError::Corrupt);
    changed = whole;
    changed[8] = 2;
    assert_eq!(refusal(&resealed(changed)), FormatError::Version { found: 2 });
}

fn resealed(mut bytes: Vec<u8>) -> Vec<u8> {
    let (body, checksum) = bytes.split_last_chunk_mut::<4>().unwrap();
    *checksum = crc32fast::hash(body).to_le_bytes();
    bytes
}

#[test]
fn no_bytes_behind_a_good_checksum_cause_a_panic() {
    let (whole, mut rng) = (fs::read(golden("v1.history")).unwrap(), Rng::with_seed(1));
    let (mut read, mut refused) = (0, 0);
    for _ in 0..1500 {
        let mut bytes = whole.clone();
        for _ in 0..rng.usize(1..4) {
            // The trees and the short stories come first.
            let place = rng.usize(20..2500);
            bytes[place] = [rng.u8(..), rng.u8(..8), 0xff][rng.usize(..3)];
        }
        let Ok(history) = History::from_bytes(&resealed(bytes)) else { continue };
        for (id, _) in history.agents().take(2) {
            match history.story(id) {
                Ok(story) => read += usize::from(!story.to_string().is_empty()),
                Err(_) => refused += 1,
            }
        }
    }
    assert!(read > 100 && refused > 100, "{read} {refused}");
}

#[test]
fn an_error_has_the_recording_saved_and_an_ordinary_end_does_not() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("crash.history");
    let play = |root: Boxed<u32>| {
        let mut game = Game::new(root);
        game.stage.set_recorder(game.recorder.clone().save_on_error(&path).unwrap());
        game.tick(2).id
    };
    play(fail().boxed());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    let id = play(effect("read", |_: &mut u32, _| false.or_error()).boxed());
    let story = History::load(&path).unwrap().story(id).unwrap().to_string();
    assert!(story.contains("error in read: a requirement does not hold"), "{story}");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);

    for bad in [folder.path().join("missing/crash.history"), folder.path().to_owned()] {
        let refused = Recorder::new(1 << 20).save_on_error(&bad).unwrap_err();
        assert!(matches!(refused, HistoryError::File { path, .. } if path == bad));
    }
}

#[test]
fn an_index_alone_finds_the_last_agent_that_had_it() {
    let tree = Tree::new("arrow", succeed());
    let mut game = Game::of(&tree, Recorder::new(1 << 20));
    let second = game.tick(1).stage.spawn(&tree, 0);
    let history = game.tick(1).recorder.history();
    assert_eq!(second.to_string(), "0v1");
    let found = ["0", "0v0", " 0v1 ", "1", ""].map(|text| history.find(text));
    assert_eq!(history.find_all("0"), [game.id, second]);
    assert_eq!(found, [Some(second), Some(game.id), Some(second), None, None]);
}

#[test]
fn the_command_lists_agents_and_prints_a_story() {
    let call = |file: &str, flags: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_arborway"));
        let output = command.arg("history").arg(golden(file)).args(flags).output().unwrap();
        let text = if output.status.success() { output.stdout } else { output.stderr };
        (output.status.code().unwrap(), String::from_utf8(text).unwrap())
    };
    let (code, list) = call("v1.history", &[]);
    assert!(
        code == 0
            && list.starts_with("5 agents, saved at 20")
            && list.contains("\n1v0 \"Number 7\"\n"),
        "{list}"
    );

    let history = History::load(golden("v1.history")).unwrap();
    let visits =
        history.find_all("number 7").into_iter().map(|id| history.story(id).unwrap().to_string());
    let visits: Vec<_> = visits.collect();
    assert_eq!(call("v1.history", &["--agent", "1v0"]), (0, visits[0].clone()));
    for agent in ["1", "number 7"] {
        assert_eq!(
            (visits.len(), call("v1.history", &["--agent", agent])),
            (2, (0, visits.concat()))
        );
    }
    let (plain, all) =
        (call("v1.history", &["--agent", "0"]).1, call("v1.history", &["--agent", "0", "--all"]).1);
    assert!(all.contains("states started") && !plain.contains("states started"));

    let failure = |file, flags| Some(call(file, flags)).filter(|(code, _)| *code == 1).unwrap().1;
    assert!(failure("v1.history", &["--agent", "99"]).contains("no agent \"99\" is recorded"));
    assert!(failure("v1.txt", &[]).contains("v1.txt`: the data is of another kind"));
    assert!(failure("none", &[]).contains("none`: No such file"));
}
