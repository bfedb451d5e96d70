//! The game's own types, and their ports.

use arborway::prelude::*;
use arborway::xml::{ErrorKind, PortError};
use serde::{Deserialize, Serialize};

use super::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Point {
    x: f32,
    y: f32,
}

const GOAL: Key<Point> = Key::new("goal");

fn game() -> Registry<()> {
    registry()
        .enumerate([("FAST", 3)])
        .leaf("Shift", |ports| {
            let (from, to) = (ports.input::<Point>("from"), ports.output("to"));
            let by = ports.input_or("by", 1_u8);
            ports.describe("metres & <more>");
            action("shift", async move |cx: Cx<()>| {
                cx.next_frame().await?;
                let Point { x, y } = from.get()?;
                to.set(Point { x: x + f32::from(by.get()?), y });
                Ok(())
            })
        })
        .condition("Spend", |ports| {
            let (coins, left) = ports.inout::<u32>("coins");
            effect("spend", move |(): &mut (), _| {
                left.set(coins.get()?.checked_sub(1).or_fail()?);
                Ok(())
            })
        })
        .decorator("Twice", |_, child| child.repeat(2))
        .composite("Backwards", |_, children| {
            sequence(children.into_iter().rev().collect::<Vec<_>>())
        })
}

fn trial(node: &str) -> Trial<()> {
    Trial::of(&load(game(), &file(node)), (), ())
}

#[test]
fn ports_take_literals_defaults_and_keys() {
    for (ports, x) in [
        ("from='1;2'", 2.0),
        ("from='{goal}' by=''", 6.0),
        ("from='json:{\"x\":0,\"y\":2}' by='FAST'", 3.0),
    ] {
        let mut trial = trial(&format!("<Shift {ports} to='{{goal}}'/>"));
        trial.set(&GOAL, Point { x: 5.0, y: 2.0 }).finish().unwrap();
        assert_eq!(trial.board().get(&GOAL), Some(Point { x, y: 2.0 }), "{ports}");
    }
}

#[test]
fn text_on_the_board_becomes_the_port_s_type() {
    let mut trial = trial(
        "<Sequence><SetBlackboard output_key='goal' value='1;2'/><Shift from='{goal}'/></Sequence>",
    );
    assert_eq!(
        (trial.finish(), trial.board().get(&GOAL)),
        (Ok(()), Some(Point { x: 1.0, y: 2.0 }))
    );
}

#[test]
fn a_port_s_type_binds_scripts_across_a_restore() {
    let spend = |code| {
        Case::of(load(
            game(),
            &file(&format!(
                "<Sequence><Script code='coins = FAST'/><Spend coins='{{=}}'/><S t='2' _post='{code}'/></Sequence>"
            )),
        ))
    };
    spend("coins *= 2").gives("S0-2 => S on 2").leaves(json!({"coins": 4}));
    spend("coins -= 3").gives("S0-2 => E on 2").leaves(json!({"coins": 2}));
}

#[test]
fn a_key_that_is_not_set_is_an_error_that_names_it() {
    let mut trial = trial("<Shift name='step' from='{nowhere}'/>");
    assert_eq!(trial.finish(), Err(Halt::Error));
    let error = trial.error().unwrap();
    assert_eq!(error.node().path(), "Main/step");
    assert_eq!(error.cause().unwrap().downcast_ref::<PortError>().unwrap().key, "nowhere");
}

#[test]
fn the_game_has_decorators_and_composites() {
    let node = "<Decorator ID='Twice'><Control ID='Backwards'><S t='1'/><Action ID='K'/></Control></Decorator>";
    Case::of(load(game(), &file(node))).gives("K0 S0-1 K1 S1-2 => S on 2");
}

#[test]
fn files_and_code_nest_both_ways() {
    let inner = load(registry(), &file("<S t='1' _post='n := 1'/>"));
    let coded = Tree::new("coded", inner.subtree().repeat(2));
    let registry = registry().leaf("Coded", move |_| coded.subtree());
    Case::of(load(registry, &file("<SubTree ID='Coded'/>")))
        .gives("S0-1 S1-2 => S on 2")
        .leaves(json!({"n": 1}));
}

#[test]
fn a_file_s_tree_runs_as_a_future_too() {
    let tree = load(game(), &file("<Sequence><Sleep msec='500'/><Shift from='1;2'/></Sequence>"));
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
    assert_eq!(runtime.unwrap().block_on(async { tree.run(()).await }).outcome, Ok(()));
}

#[test]
fn two_types_cannot_share_a_key() {
    let text = file(&format!(
        "<Sequence><Spend coins='{{a}}'/><Sub p='{{a}}'/></Sequence>{}<Shift from='{{p}}'/>",
        next_tree("Sub")
    ));
    let error = Loader::new(game()).load_str("test.xml", &text).unwrap_err();
    assert!(
        matches!(error.errors()[0].kind(), ErrorKind::TypeClash { key, earlier: "u32", .. } if key == "a")
    );
}

#[test]
fn the_palette_declares_the_game_s_types_to_tools() {
    let palette = game().palette();
    for line in [
        "<Condition ID=\"Spend\">\n      <inout_port name=\"coins\" type=\"unsigned int\">",
        "<input_port name=\"by\" type=\"u8\" default=\"1\">metres &amp; &lt;more&gt;</input_port>",
        "<Decorator ID=\"Guard\">\n      <input_port name=\"if\">",
        "<Control ID=\"Backwards\">",
    ] {
        assert!(palette.contains(line), "{line} is not in {palette}");
    }
    assert!(!palette.contains("\"Sequence\""));

    let models = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&models, palette).unwrap();
    let tool = Loader::<()>::new(Registry::new().models(&models).unwrap());
    let errors =
        |node| tool.load_str("test.xml", &file(node)).err().map_or(0, |it| it.errors().len());
    assert_eq!(errors("<Twice><Guard if='1'><Spend coins='3'/></Guard></Twice>"), 0);
    assert_eq!(errors("<Twice><Spend coins='-3'/><Shift form='1;2'/></Twice>"), 3);
}
