//! The `arborway` command.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

const ERRAND: &str = r#"<root BTCPP_format="4"><BehaviorTree ID="Errand">
<Sequence><Script code="n := 1"/><Go name="walk" to="well" _while="!tired"/><SubTree ID="Rest"/></Sequence>
</BehaviorTree><BehaviorTree ID="Rest"><Sleep msec="20" _post="own := 1"/></BehaviorTree></root>"#;

const MODELS: &str = r#"<root BTCPP_format="4"><TreeNodesModel>
<Action ID="Go"><input_port name="to" type="std::string"/></Action></TreeNodesModel></root>"#;

const RUN: &str = "run errand.xml --leaf Go=success@5+2 --set 0:tired=false --json";

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("errand.xml", ERRAND);
        folder.write("models.xml", MODELS);
        folder
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    /// Checks the exit code, and gives the output, or else the complaint.
    #[track_caller]
    fn call(&self, code: i32, arguments: &str) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_arborway"));
        let output =
            command.args(arguments.split_whitespace()).current_dir(&self.0).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        assert_eq!(output.status.code(), Some(code), "{arguments}\n{err}");
        if code == 0 { out } else { err }
    }
}

#[test]
fn check_knows_the_game_s_nodes_by_their_models() {
    let folder = Folder::new();
    assert!(folder.call(1, "check errand.xml").contains("errand.xml:2:35"));
    folder.call(0, "check errand.xml models.xml --models models.xml");
    folder.call(0, "check errand.xml --allow-unknown");
    folder.write("slip.xml", ERRAND.replace("to=", "too="));
    let complaint = folder.call(1, "check slip.xml missing.xml errand.xml --models models.xml");
    for part in ["did you mean `to`?", "missing.xml", "2 of 3 files"] {
        assert!(complaint.contains(part), "{complaint}");
    }
}

#[test]
fn bad_calls_end_with_2() {
    let folder = Folder::new();
    assert!(folder.call(0, "--help").contains("snapshot"));
    for flag in [
        "--leaf Go",
        "--leaf Go=maybe",
        "--leaf Go=success@x",
        "--set a=1",
        "--set x:a=1",
        "--dt 10",
        "--frames -1",
    ] {
        folder.call(2, &format!("run errand.xml {flag}"));
    }
    for call in ["", "check", "fly", "draw errand.xml --format png"] {
        folder.call(2, call);
    }
}

#[test]
fn run_prints_a_line_for_each_event() {
    let expected = r#"{"frame":0,"node":"Sequence","event":"start"}
{"frame":0,"node":"Script","event":"start"}
{"frame":0,"node":"Script","event":"end","outcome":"success"}
{"frame":0,"node":"walk","event":"start"}
{"frame":3,"node":"walk","event":"stop_requested"}
{"frame":5,"node":"walk","event":"end","outcome":"stopped"}
{"frame":5,"node":"Rest","event":"start"}
{"frame":5,"node":"Sleep","event":"start"}
{"frame":7,"node":"Sleep","event":"end","outcome":"success"}
{"frame":7,"node":"Rest","event":"end","outcome":"success"}
{"frame":7,"node":"Sequence","event":"end","outcome":"success"}
{"frame":7,"event":"exit","outcome":"success","blackboard":{"n":1,"tired":true,"who":"me"}}
"#;
    assert_eq!(
        Folder::new().call(0, &format!("{RUN} --set 3:tired=true --set 1:who=me")),
        expected
    );
}

#[test]
fn flags_act_just_before_their_frame_and_a_migration_changes_nothing() {
    let folder = Folder::new();
    for (flags, frame, outcome) in [
        ("", 7, "success"),
        ("--dt 20ms", 6, "success"),
        ("--frames 4", 3, "running"),
        ("--request-stop 2", 4, "stopped"),
        ("--request-stop 2 --force-stop 3", 3, "stopped"),
        ("--request-stop 0", 0, "stopped"),
        ("--set 2:tired=[]", 4, "error"),
        ("--tree Rest", 2, "success"),
    ] {
        let trace = folder.call(0, &format!("{RUN} {flags}"));
        assert!(
            trace.contains(&format!(r#"{{"frame":{frame},"event":"exit","outcome":"{outcome}""#)),
            "{flags}\n{trace}"
        );
        for at in 0..=frame {
            let moved = folder.call(0, &format!("{RUN} {flags} --migrate {at}"));
            let event = format!("{{\"frame\":{at},\"event\":\"migrate\"}}\n");
            assert_eq!(
                (moved.matches(&event).count(), moved.replace(&event, "")),
                (1, trace.clone()),
                "{flags} {at}"
            );
        }
    }
}

#[test]
fn the_seed_decides_the_random_nodes() {
    let folder = Folder::new();
    folder.write("dice.xml", "<root><BehaviorTree><Forever><RandomSelector><A/><B/></RandomSelector></Forever></BehaviorTree></root>");
    let run =
        |seed| folder.call(0, &format!("run dice.xml --allow-unknown --frames 30 --seed {seed}"));
    assert_eq!(run(1), run(1));
    assert_ne!(run(1), run(2));
}

#[test]
fn the_timeline_and_the_drawings_are_for_people() {
    let folder = Folder::new();
    assert_eq!(
        folder.call(0, "run errand.xml --tree Rest --allow-unknown"),
        "    0  Sleep: start\n    2  Sleep: success\n    2  exit: success\n         own = 1\n"
    );
    assert_eq!(
        folder.call(0, "draw errand.xml"),
        "Sequence\n├─ Script\n├─ walk (Go)\n└─ Rest\n   └─ Sleep\n"
    );
    assert!(folder.call(0, "draw errand.xml --format mermaid").starts_with("flowchart"));
    assert!(folder.call(0, "draw errand.xml --format dot").starts_with("digraph"));
}

#[test]
fn snapshot_shows_what_a_run_saved() {
    let folder = Folder::new();
    folder.call(0, &format!("{RUN} --frames 2 --save saved"));
    assert!(folder.call(0, "snapshot saved").contains("Errand/Sequence/walk"));
    folder.call(1, "snapshot errand.xml");
    folder.call(1, "snapshot missing");
}

#[test]
fn includes_reach_one_folder_up_unless_told_otherwise() {
    let folder = Folder::new();
    let including = |path| format!("<root BTCPP_format='4'><include path='{path}'/></root>");
    folder.write("a/near.xml", including("../models.xml"));
    folder.write("a/b/far.xml", including("../../models.xml"));
    // So that no repository around the temporary folder counts.
    folder.write("a/b/.git", "");
    assert!(folder.call(1, "check a/b/far.xml").contains("outside"));
    folder.call(0, "check a/b/far.xml --root .");
    folder.call(0, "check a/near.xml");
    folder.call(1, "check a/near.xml --root a");
}

#[test]
fn files_as_people_save_them_run_the_same() {
    let folder = Folder::new();
    let text = ERRAND.replace("walk", "flâner").replace("!tired", "!tired && n");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
    };
    let latin1 = format!("<?xml version='1.0' encoding='ISO-8859-1'?>{text}");
    folder.write("errand.xml", text.replace("&&", "&amp;&amp;"));
    let clean = folder.call(0, RUN);
    let saved: [Vec<u8>; 4] = [
        format!("\u{feff}<!-- a -->\n{text}").replace('\n', "\r\n").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        latin1.chars().map(|c| c as u8).collect(),
    ];
    for bytes in saved {
        folder.write("errand.xml", bytes);
        assert_eq!(folder.call(0, RUN), clean);
    }
}

#[test]
fn a_project_that_only_includes_trees_has_the_one_that_nothing_calls() {
    let folder = Folder::new();
    folder.write("game.btproj", r#"<root BTCPP_format="4"><include path="errand.xml"/></root>"#);
    assert!(folder.call(0, "draw game.btproj --allow-unknown").contains("walk"));
    assert_eq!(folder.call(0, &RUN.replace("errand.xml", "game.btproj")), folder.call(0, RUN));
}
