//! Scripts and subtrees on the agent's board.

use arborway::{Key, SharedBoard};

use super::*;

fn script(code: &str) -> String {
    format!("<Script code=\"{code}\"/>")
}

/// Calls a subtree that is one script.
fn call(ports: &str, code: &str) -> Case {
    case(&format!("<SubTree ID='Sub' {ports}/>{}{}", next_tree("Sub"), script(code)))
}

#[test]
fn a_script_succeeds_and_a_script_condition_decides() {
    case(&script("a := 2; b := a * 1.25; 0")).gives("=> S on 0").leaves(json!({"a": 2, "b": 2.5}));
    case("<ScriptCondition code='1 < 2 && 2 < 3'/>").gives("=> S on 0");
    case("<ScriptCondition code='3 < 2 < 4'/>").gives("=> F on 0");
    case(&script("a = 1")).gives("=> E on 0");
}

#[test]
fn a_number_stays_a_number_and_text_stays_text() {
    case(&script("n := 1; n = '7'; t := 'a'; t = 3; r := 0.5; r = 2; half := 1; half /= 2"))
        .leaves(json!({"n": 7, "t": "3", "r": 2.0, "half": 0.5}));
    case(&script("n := 1; n = 'many'")).gives("=> E on 0").leaves(json!({"n": 1}));
}

#[test]
fn a_key_of_rust_keeps_its_type() {
    const AMMO: Key<u8> = Key::new("ammo");
    for (code, outcome, ammo) in
        [("ammo *= 2", "S", 20), ("ammo *= 30", "E", 10), ("ammo /= 4", "E", 10)]
    {
        let mut trial = Trial::of(&load(registry(), &file(&script(code))), (), ());
        assert_eq!(letter(trial.set(&AMMO, 10).finish()), outcome, "{code}");
        assert_eq!(trial.board().try_get(&AMMO), Ok(Some(ammo)));
    }
}

#[test]
fn set_blackboard_writes_or_copies_as_the_entry_s_type() {
    let set = |value| case(&format!("<SetBlackboard output_key='to' value='{value}'/>"));
    set("42").gives("=> S on 0").leaves(json!({"to": "42"}));
    set("42").set(0, "to", 1).leaves(json!({"to": 42}));
    set("{from}").set(0, "from", json!([1, 2])).leaves(json!({"from": [1, 2], "to": [1, 2]}));
    set("{from}").set(0, "from", Value::Null).gives("=> F on 0");
    set("{from}").gives("=> F on 0");
}

#[test]
fn unset_blackboard_reaches_only_the_local_scope() {
    let unset = "<UnsetBlackboard key='a'/>";
    case(unset).set(0, "a", 1).gives("=> S on 0").leaves(json!({}));
    case(unset).gives("=> S on 0");
    let sub = next_tree("Sub");
    case(&format!("<SubTree ID='Sub' a='{{a}}'/>{sub}{unset}"))
        .set(0, "a", 1)
        .leaves(json!({"a": 1}));
    case(&format!("<SubTree ID='Sub' a='1'/>{sub}<Sequence>{unset}{}</Sequence>", script("a")))
        .gives("=> E on 0");
}

#[test]
fn a_subtree_sees_only_what_is_remapped() {
    call("", "a").set(0, "a", 1).gives("=> E on 0");
    call("", "a := 2").set(0, "a", 1).leaves(json!({"a": 1, "#Sub/a": 2}));
    call("x=' {a} ' b='{=}'", "x += 1; b := x").set(0, "a", 1).leaves(json!({"a": 2, "b": 2}));
    call("", "@b := @a").set(0, "a", 1).leaves(json!({"a": 1, "b": 1}));
    call("i='1' r='1.5' t='one'", "@i := i; @r := r; @t := t")
        .leaves(json!({"i": 1, "r": 1.5, "t": "one"}));
}

#[test]
fn autoremap_forwards_all_but_literals_and_underscores() {
    call("_autoremap='true' own='1'", "new := a; _private := 1; own += 1")
        .set(0, "a", 5)
        .leaves(json!({"a": 5, "new": 5, "#Sub/_private": 1, "#Sub/own": 2}));
}

#[test]
fn each_instance_keeps_its_own_board_between_runs() {
    let calls = "<SubTree ID='Sub' n='0' out='{a}'/><Sub n='10' out='{b}'/>";
    let count = script("n += 1; out := n");
    case(&format!(
        "<Repeat num_cycles='3'><Sequence>{calls}</Sequence></Repeat>{}{count}",
        next_tree("Sub")
    ))
    .leaves(json!({"a": 3, "b": 13, "#Sub/n": 3, "#Sub[1]/n": 13}));
}

#[test]
fn a_remap_is_read_when_the_subtree_runs_and_through_every_level() {
    let (find, strike) = (script("enemy := 'orc'"), script("@struck := foe"));
    case(&format!(
        "<Sequence>{find}<SubTree ID='A' target='{{enemy}}'/></Sequence>{}\
         <SubTree ID='B' _autoremap='1'/>{}<SubTree ID='C' foe='{{target}}'/>{}{strike}",
        next_tree("A"),
        next_tree("B"),
        next_tree("C"),
    ))
    .leaves(json!({"enemy": "orc", "struck": "orc"}));
}

#[test]
fn a_subtree_passes_its_status_on_and_has_its_caller_s_conditions() {
    for leaf in ["S", "F", "K"] {
        case(&format!("<SubTree ID='Sub' _skipIf='a'/>{}<{leaf} t='1'/>", next_tree("Sub")))
            .set(0, "a", 0)
            .gives(&format!("{leaf}0-1 => {leaf} on 1"));
    }
}

#[test]
fn a_subtree_s_model_supplies_defaults() {
    let model = "<TreeNodesModel><SubTree ID='Sub'><input_port name='n' default='4'/></SubTree></TreeNodesModel></root>";
    let text = file(&format!("<SubTree ID='Sub'/>{}{}", next_tree("Sub"), script("@out := n")));
    Case::of(load(registry(), &text.replace("</root>", model))).leaves(json!({"out": 4}));
}

#[test]
fn version_3_remaps_by_bare_names() {
    let copy = format!("{}<SetBlackboard output_key='to' value='{{from}}'/>", next_tree("Sub"));
    let call = |call| old_case(&format!("{call}{copy}"));
    call("<SubTree ID='Sub' from='a' to='b'/>").set(0, "a", 1).leaves(json!({"a": 1, "b": 1}));
    call("<SubTree ID='Sub' __shared_blackboard='true'/>")
        .set(0, "from", 1)
        .leaves(json!({"from": 1, "to": 1}));
    call("<SubTreePlus ID='Sub' __autoremap='1' from='7'/>").leaves(json!({"to": "7"}));
}

#[test]
fn a_write_to_a_shared_board_wakes_a_subtree() {
    const ALARM: Key<bool> = Key::new("alarm");
    let tree = load(
        registry(),
        &file(&format!("<SubTree ID='Sub' a='{{alarm}}'/>{}<R _while='!a'/>", next_tree("Sub"))),
    );
    let (squad, mut trial) = (SharedBoard::new("squad"), Trial::of(&tree, (), ()));
    squad.set(&ALARM, false);
    let (stage, agent) = trial.stage();
    stage.share_board(agent, &squad).unwrap();
    assert_eq!(trial.ticks(5).outcome(), None);
    squad.set(&ALARM, true);
    assert_eq!(trial.tick().outcome(), Some(Err(Halt::Skipped)));
}

#[test]
fn a_port_that_reads_text_does_not_make_its_key_text() {
    let say = registry().leaf("Say", |ports| {
        let (text, heard) = (ports.input::<String>("text"), ports.output::<String>("heard"));
        arborway::node::effect("say", move |(): &mut (), _| text.get().map(|it| heard.set(it)))
    });
    let node = "<Sequence><Script code='a := 10; b := 9'/><ScriptCondition code='a > b'/>\
                <Say text='{a}' heard='{said}'/><Say text='{b}'/><Script code='a -= 1'/></Sequence>";
    Case::of(load(say, &file(node)))
        .gives("=> S on 0")
        .leaves(json!({"a": 9, "b": 9, "said": "10"}));
}

#[test]
fn a_port_makes_its_key_so_that_a_plain_assignment_works() {
    case("<Sequence><Script code='n = 2'/><Repeat num_cycles='{n}'><S t='1'/></Repeat></Sequence>")
        .gives("S0-1 S1-2 => S on 2");
    case("<Script code='n = 2'/>").gives("=> E on 0");
}

#[test]
fn a_loop_over_a_key_that_is_not_set_is_an_error_unless_it_waits() {
    case("<LoopInt queue='{q}' value='{v}'><S/></LoopInt>").gives("=> E on 0");
    case("<LoopInt queue='{q}' value='{v}' if_empty='RUNNING'><S/></LoopInt>")
        .set(3, "q", json!([7]))
        .gives("S3 => running");
}
