//! Children that a node goes back to while another is running.

use arborway::prelude::*;

use super::*;

const CHANGED: &str = "<ScriptCondition code='is_new := goal != seen; seen := goal; is_new'/>";

fn with_a_new_goal(node: &str) -> Case {
    case(node).set(0, "goal", 1).set(0, "seen", 1).set(2, "goal", 2)
}

#[test]
fn what_a_re_check_found_stands() {
    with_a_new_goal(&format!(
        "<ReactiveSequence><Inverter>{CHANGED}</Inverter><R c='2'/></ReactiveSequence>"
    ))
    .gives("R0!2-4 => F on 4");
    with_a_new_goal(&format!(
        "<ReactiveFallback><Sequence>{CHANGED}<S name='plan' t='1'/></Sequence><R c='2'/></ReactiveFallback>"
    ))
    .gives("R0!2-4 plan4-5 => S on 5");
    with_a_new_goal(&format!("<WhileDoElse>{CHANGED}<S/><R c='2'/></WhileDoElse>"))
        .gives("R0!2-4 S4 => S on 4");
}

#[test]
fn a_script_that_a_re_check_ran_is_not_run_again() {
    case("<ReactiveSequence><Script code='n += 1'/><ScriptCondition code='n &lt; 3'/><R/></ReactiveSequence>")
        .set(0, "n", 0)
        .gives("R0!2-2 => F on 2")
        .leaves(json!({"n": 3}));
}

#[test]
fn a_node_that_would_end_at_once_pre_empts_nothing() {
    for instant in [
        "<Sleep msec='0'/>",
        "<Delay delay_msec='0'><AlwaysSuccess/></Delay>",
        "<Repeat num_cycles='1'><AlwaysSuccess/></Repeat>",
        "<RunOnce _skipIf='!go'><AlwaysSuccess/></RunOnce>",
        "<Inverter><LoopInt queue='1;2' value='{v}'><AlwaysFailure/></LoopInt></Inverter>",
    ] {
        case(&format!("<ReactiveSequence>{instant}<S t='5'/></ReactiveSequence>"))
            .set(0, "go", false)
            .set(2, "go", true)
            .gives("S0-5 => S on 5");
    }
}

#[test]
fn nor_does_a_game_s_own_node_that_ends_at_once() {
    const ON: Key<bool> = Key::new("on");
    let registry = || {
        registry()
            .decorator("Logged", |_, child| {
                child.decorate("log", async |_: Cx<()>, child: Child| child.run().await)
            })
            .leaf("IsOn", |_| action("is on", async |cx: Cx<()>| cx.get(&ON).unwrap().or_fail()))
    };
    for test in ["<Logged><ScriptCondition code='on'/></Logged>", "<IsOn/>"] {
        let tree = file(&format!("<ReactiveSequence>{test}<S t='5' c='1'/></ReactiveSequence>"));
        let case = || Case::of(load(registry(), &tree)).set(0, "on", true);
        case().gives("S0-5 => S on 5");
        case().set(3, "on", false).gives("S0!3-4 => F on 4");
    }
}

#[test]
fn a_skipped_child_is_tried_again_while_its_parallel_runs() {
    let when_low = |node| case(node).set(0, "low", false).set(2, "low", true);
    when_low("<Parallel success_count='1'><R/><S _skipIf='!low'/></Parallel>")
        .gives("R0!2-2 S2 => S on 2");
    when_low("<Parallel success_count='2'><S name='a'/><S _skipIf='!low'/></Parallel>")
        .gives("a0 S2 => S on 2");
    when_low("<ParallelAll><S t='4'/><F _skipIf='!low'/></ParallelAll>").gives("S0-4 F2 => F on 4");
}

#[test]
fn what_an_inner_re_check_found_stands_under_an_outer_one() {
    let inner = format!(
        "<ReactiveFallback><Sequence>{CHANGED}<S t='1'/></Sequence><R c='2'/></ReactiveFallback>"
    );
    for outer in [
        format!("<ReactiveSequence><AlwaysSuccess/>{inner}</ReactiveSequence>"),
        format!("<WhileDoElse><AlwaysSuccess/>{inner}</WhileDoElse>"),
    ] {
        with_a_new_goal(&outer).gives("R0!2-4 S4-5 => S on 5");
    }
}

#[test]
fn a_command_that_its_branch_uses_up_starts_that_branch() {
    let obey = "<Sequence><Script code='goal = 1'/><S/></Sequence>";
    for gated in [
        format!(
            "<Switch2 variable='{{goal}}' case_1='2' case_2='9'>{obey}<AlwaysFailure/><AlwaysFailure/></Switch2>"
        ),
        format!("<BlackboardCheckInt value_A='{{goal}}' value_B='2'>{obey}</BlackboardCheckInt>"),
        format!("<Guard if='goal == 2'>{obey}</Guard>"),
        format!(
            "<GuardedBy><Inverter><ScriptCondition code='goal == 1'/></Inverter>{obey}</GuardedBy>"
        ),
        format!("<Precondition if='goal == 2' else='FAILURE'>{obey}</Precondition>"),
    ] {
        with_a_new_goal(&format!("<ReactiveFallback>{gated}<R c='2'/></ReactiveFallback>"))
            .gives("R0!2-4 S4 => S on 4");
    }
}

#[test]
fn fresh_memory_is_fresh_for_each_re_check_and_keeps_what_the_last_one_wrote() {
    let under_a_re_check = |body: &str| {
        let call = "<FreshMemory><Part n='0'/></FreshMemory>";
        format!("<ReactiveFallback>{call}<R c='2'/></ReactiveFallback>{}{body}", next_tree("Part"))
    };
    case(&under_a_re_check("<ScriptCondition code='n += 1; n > 2'/>")).gives("R0- => running");
    with_a_new_goal(&under_a_re_check(
        "<Sequence><ScriptCondition code='n = @goal; n == 2'/><S t='1'/><ScriptCondition code='n == 2'/></Sequence>",
    ))
    .gives("R0!2-4 S4-5 => S on 5");
}

#[test]
fn a_node_that_keeps_watch_sees_what_the_re_check_wrote_after_it() {
    let obey = "<Sequence><Script code='goal = 1'/><S t='5'/></Sequence>";
    for gated in [
        format!(
            "<Switch2 variable='{{goal}}' case_1='2' case_2='9'>{obey}<AlwaysFailure/><AlwaysFailure/></Switch2>"
        ),
        format!("<Guard if='goal == 2'>{obey}</Guard>"),
        format!("<Sequence _while='goal == 2'>{obey}</Sequence>"),
    ] {
        with_a_new_goal(&format!("<ReactiveFallback>{gated}<R/></ReactiveFallback>"))
            .gives("R0!2-2 S2!3-3 R3- => running");
    }
}
