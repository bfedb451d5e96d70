//! Files that are refused, and includes.

use std::fs;

use arborway::xml::{ErrorKind, Limit};

use super::*;

#[test]
fn an_error_shows_its_line_and_the_near_name() {
    assert_eq!(
        refusal(&file("  <Sequense><S/></Sequense>")).to_string(),
        "error: there is no node type `Sequense`\n --> test.xml:3:4\n  |\n\
         3 |   <Sequense><S/></Sequense>\n  |    ^^^^^^^^\n  = did you mean `Sequence`?"
    );
}

#[test]
fn all_errors_come_at_once_even_from_trees_that_are_not_run() {
    let lines = [
        ("<Sequence><Slep/>", "there is no node type `Slep`"),
        ("<Sleep msec='1' mesc='1'/>", "`Sleep` has no port `mesc`"),
        ("<Repeat><S/></Repeat>", "`Repeat` needs the port `num_cycles`"),
        ("<Sleep msec='-1'/>", "bad value for `msec`"),
        ("<Inverter/>", "`Inverter` takes exactly one child, but has 0"),
        ("<S _while='1 +'/>", "bad script"),
        ("<SubTree ID='Nowhere'/>", "there is no tree `Nowhere`"),
        ("<Parallel success_count='2'><S/></Parallel>", "a count of 2 is impossible"),
        ("<Chance probability='2'><S/></Chance>", "a chance must be from 0 to 1"),
        ("<Cooldown msec='1' after_child='{t}'><S/></Cooldown>", "it cannot be a key"),
        (
            "<Utility scores='1, 2'><S/></Utility></Sequence>",
            "2 weights or scores were given for 1",
        ),
        ("</BehaviorTree><BehaviorTree ID='Unused'><Nope/>", "there is no node type `Nope`"),
    ];
    let error = refusal(&file(&lines.map(|(line, _)| line).join("\n")));
    assert_eq!(error.errors().len(), lines.len(), "{error}");
    for ((found, (_, message)), line) in error.errors().iter().zip(lines).zip(3..) {
        assert!(found.kind().to_string().contains(message), "{found}");
        assert_eq!(found.location().unwrap().line, line);
    }
}

#[test]
fn a_guard_needs_siblings_to_stop() {
    let error = refusal(&file("<Guard if='1' stops='lower'><S/></Guard>"));
    assert!(matches!(error.errors()[0].kind(), ErrorKind::Build(it) if it.path == "Main/Guard"));
}

#[test]
fn trees_that_recur_or_multiply_are_refused() {
    let error = refusal(&file("<SubTree ID='Main'/>"));
    assert!(matches!(error.errors()[0].kind(), ErrorKind::RecursiveSubtree(_)));

    let double = |n| format!("<Sequence><T{n}/><T{n}/></Sequence>{}", next_tree(&format!("T{n}")));
    let error = refusal(&file(&((0..60).map(double).collect::<String>() + "<S/>")));
    assert!(matches!(
        error.errors()[0].kind(),
        ErrorKind::LimitExceeded { limit: Limit::ExpandedNodes, .. }
    ));
}

#[test]
fn the_deepest_tree_loads_and_runs() {
    let nest = |depth| {
        file(&format!(
            "{}<S t='1'/>{}",
            "<Sequence _while='1'>".repeat(depth),
            "</Sequence>".repeat(depth)
        ))
    };
    let mut trial = Trial::of(&load(registry(), &nest(253)), (), ());
    assert_eq!(trial.tick().migrate().finish(), Ok(()));
    assert!(matches!(refusal(&nest(254)).errors()[0].kind(), ErrorKind::LimitExceeded { .. }));
}

#[test]
fn includes_are_relative_and_the_outer_main_tree_wins() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("sub")).unwrap();
    let write = |name, main, include: &str, node| {
        let text = format!(
            "<root BTCPP_format='4' main_tree_to_execute='{main}'>\n{include}\
             <BehaviorTree ID='{main}'>{node}</BehaviorTree></root>"
        );
        fs::write(folder.path().join(name), text).unwrap();
    };
    let load = |name| Loader::new(registry()).load(folder.path().join(name));
    write("a.xml", "A", "<include path='sub/b.xml'/>", "<Inverter><B/></Inverter>");
    write("sub/b.xml", "B", "<include path='c.xml'/>", "<C/>");
    write("sub/c.xml", "C", "", "<S/>");
    Case::of(load("a.xml").unwrap().tree).gives("S0 => F on 0");
    Case::of(load("sub/b.xml").unwrap().tree).gives("S0 => S on 0");

    for (include, message) in [
        ("<include path='b.xml'/>", "cycle"),
        ("<include/>", "`path`"),
        ("<include path='../a.xml'/>", "outside"),
    ] {
        write("sub/c.xml", "C", include, "<S/>");
        let error = load("sub/b.xml").unwrap_err();
        let at = error.errors()[0].location().unwrap();
        assert!(
            error.to_string().contains(message) && at.file.ends_with("c.xml") && at.line == 2,
            "{error}"
        );
    }
}

#[test]
fn a_port_that_was_left_empty_is_an_error_only_if_its_node_runs() {
    for unfinished in
        ["<SetBlackboard output_key='' value='1'/>", "<Sleep msec=''/>", "<Script code=''/>"]
    {
        let tree = |first| format!("<Fallback>{first}{unfinished}</Fallback>");
        let warned = warnings(registry(), &tree("<S/>"));
        assert!(warned.len() == 1 && warned[0].contains("is empty"), "{warned:?}");
        case(&tree("<S/>")).gives("S0 => S on 0");
        case(&tree("<F/>")).gives("F0 => E on 0");
    }
}

#[test]
fn a_halt_script_that_fails_is_reported() {
    let tree = load(registry(), &file("<Timeout msec='10'><R _onHalted='n = nothing'/></Timeout>"));
    let mut trial = Trial::of(&tree, (), ());
    assert_eq!(trial.finish(), Err(Halt::Failed));
    let causes = trial.events().into_iter().filter_map(|event| match event.kind {
        EventKind::CleanupFailed { cause, .. } => Some(cause),
        _ => None,
    });
    assert!(matches!(&causes.collect::<Vec<_>>()[..], [cause] if cause.contains("nothing")));
}
