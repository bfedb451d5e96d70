//! States in files.

use super::*;

/// The states `one` and `two`, with leaves of the same names, and `transitions`.
fn machine(one: &str, two: &str, transitions: &str) -> String {
    format!(
        "<States><State name='one'><{one} name='one'/></State>\n\
         <State name='two'><{two} name='two'/></State>\n{transitions}</States>"
    )
}

#[test]
fn a_script_a_test_or_an_outcome_takes_a_transition() {
    for transition in [
        "<Transition from='one' to='two' if='hurt'/>",
        "<Transition from='' to='two' if='hurt' message='' outcome=''/>",
        "<TransitionWhen to='two'><ScriptCondition code='hurt'/></TransitionWhen>",
    ] {
        case(&machine("R c='2'", "S t='1'", transition))
            .set(0, "hurt", false)
            .set(3, "hurt", true)
            .set(4, "hurt", false)
            .gives("one0!3-5 two5-6 => S on 6");
    }
    case(&machine("F", "R", "<Transition to='two' outcome='FAILURE'/>"))
        .gives("one0 two1- => running");
}

#[test]
fn a_message_of_any_type_takes_a_transition_even_after_a_move() {
    let tree = load(registry(), &file(&machine("R", "R", "<Transition to='two' message='wipe'/>")));
    let mut trial = Trial::of(&tree, (), ());
    trial.ticks(3).send(&arborway::Topic::new("wipe"), "all dead".to_owned()).migrate();
    trial.tick().assert_running(["two"]);
}

#[test]
fn a_bad_name_is_shown_on_its_line() {
    let said = refusal(&file(&machine("R", "R", "<Transition to='twoo' if='1'/>"))).to_string();
    for part in ["there is no state `twoo`", "test.xml:5:17", "did you mean `two`?"] {
        assert!(said.contains(part), "{said}");
    }
}

#[test]
fn other_mistakes_are_refused() {
    let with = |child| machine("R", "R", child);
    for (node, problem) in [
        (with("<State><S/></State>"), "`State` needs the port `name`"),
        (with("<State name='one'><S/></State>"), "there is a state `one` already"),
        (with("<S/>"), "no children but states and transitions"),
        (with("<Transition to='two'/>"), "exactly one of"),
        (with("<Transition to='two' if='1' outcome='SUCCESS'/>"), "exactly one of"),
        (with("<Transition to='two' outcome='RUNNING'/>"), "bad value for `outcome`"),
        (with("<Transition to='two' if='1' _skipIf='1'/>"), "takes no conditions"),
        (with("<TransitionWhen to='two'><Sleep msec='5'/></TransitionWhen>"), "timer"),
        ("<Sequence><Transition to='a' if='1'/></Sequence>".into(), "directly under `states`"),
    ] {
        let said = refusal(&file(&node)).to_string();
        assert!(said.contains(problem), "{said}");
    }
}

#[test]
fn fresh_memory_clears_gates_and_the_keys_of_subtrees() {
    let fight = format!(
        "<Repeat num_cycles='2'><FreshMemory><Sequence><RunOnce><S/></RunOnce><Count n='0'/>\
         <Cooldown msec='900'><S name='nova' t='1'/></Cooldown></Sequence></FreshMemory></Repeat>\
         {}<Script code='n += 1; @last := n'/>",
        next_tree("Count")
    );
    case(&fight).gives("S0 nova0-1 S1 nova1-2 => S on 2").leaves(json!({"last": 1, "#Count/n": 1}));
}
