//! Pre- and post-conditions.

use super::*;

const LOG: &str =
    r#"_onSuccess="log += 's'" _onFailure="log += 'f'" _post="log += 'p'" _onHalted="log += 'h'""#;

fn logged(node: &str) -> Case {
    case(&format!("<{node} {LOG}/>")).set(0, "log", "")
}

#[test]
fn preconditions_are_tried_in_order_and_keep_the_node_from_running() {
    logged("R _skipIf='1' _successIf='1' _failureIf='1'")
        .gives("=> F on 0")
        .leaves(json!({"log": "fp"}));
    logged("R _while='0' _skipIf='1' _successIf='1'")
        .gives("=> S on 0")
        .leaves(json!({"log": "sp"}));
    logged("R _skipIf='1' _while='unset'").gives("=> K on 0").leaves(json!({"log": ""}));
    logged("R _while='0'").gives("=> K on 0").leaves(json!({"log": ""}));
}

#[test]
fn postconditions_follow_the_outcome() {
    logged("S t='1'").leaves(json!({"log": "sp"}));
    logged("F t='1'").leaves(json!({"log": "fp"}));
    logged("K").leaves(json!({"log": ""}));
    logged("R c='2'").stop(1).gives("R0!1-3 => stopped on 3").leaves(json!({"log": "h"}));
}

#[test]
fn only_while_is_checked_again_and_it_skips() {
    logged("R c='2' _while='a'")
        .set(0, "a", 1)
        .set(3, "a", 0)
        .set(4, "a", 1)
        .gives("R0!3-5 => K on 5")
        .leaves(json!({"log": "h", "a": 1}));
    case("<S t='4' _failureIf='a' _skipIf='a'/>")
        .set(0, "a", 0)
        .set(1, "a", 1)
        .gives("S0-4 => S on 4");
}

#[test]
fn a_halt_during_a_wind_down_runs_on_halted_once() {
    logged("R c='3' _while='a'")
        .set(0, "a", 1)
        .set(1, "a", 0)
        .stop(2)
        .leaves(json!({"log": "h", "a": 0}));
}

#[test]
fn a_script_that_fails_is_an_error_of_its_node() {
    let tree = load(registry(), &file("<Sequence><S/><S t='9' c='2' _while='a > 0'/></Sequence>"));
    let mut trial = Trial::of(&tree, (), ());
    trial.board().set_json("a", &json!(1)).unwrap();
    trial.tick().board().unset("a");
    assert_eq!((trial.tick().migrate().finish(), trial.frame()), (Err(Halt::Error), 3));
    let error = trial.error().unwrap().to_string();
    assert!(error.starts_with("Main/Sequence/S[1]: `a`: it is not set"), "{error}");
}

#[test]
fn conditions_add_no_node_that_anyone_sees() {
    let tree =
        load(registry(), &file("<Sequence _while='1'><R name='go' _skipIf='0'/></Sequence>"));
    let mut trial = Trial::of(&tree, (), ());
    let started: Vec<_> = trial.tick().events().iter().map(|event| event.node.path()).collect();
    assert_eq!(started, ["Main/Sequence", "Main/Sequence/go"]);
    let (stage, agent) = trial.stage();
    assert_eq!(stage.running(agent), [tree.root(), tree.find("go").unwrap()]);
    assert_eq!(tree.find("go").unwrap().parent(), Some(tree.root()));
    assert_eq!(arborway::draw::text(tree.root()).to_string(), "Sequence\n└─ go (R)\n");
    let view = stage.snapshot().unwrap().to_json();
    assert!(view.contains("\"Main/Sequence/go\""), "{view}");
}
