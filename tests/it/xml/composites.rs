//! The format's control nodes.

use super::*;

#[test]
fn a_sequence_resumes_passes_over_skips_and_ends_at_a_failure() {
    for tag in ["Sequence", "AsyncSequence", "SequenceWithMemory"] {
        case(&format!("<{tag}><S/><K/><S t='2'/><F/><R/></{tag}>"))
            .gives("S0 K0 S0-2 F2 => F on 2");
        case(&format!("<{tag}><S t='1'/><K t='1'/></{tag}>")).gives("S0-1 K1-2 => S on 2");
        case(&format!("<{tag}><K/><K t='1'/></{tag}>")).gives("K0 K0-1 => K on 1");
    }
}

#[test]
fn a_fallback_ends_at_a_success() {
    for tag in ["Fallback", "AsyncFallback", "ManualSelector"] {
        case(&format!("<{tag}><F/><K/><S t='2'/><R/></{tag}>")).gives("F0 K0 S0-2 => S on 2");
        case(&format!("<{tag}><F/><K/></{tag}>")).gives("F0 K0 => F on 0");
        case(&format!("<{tag}><K/><K/></{tag}>")).gives("K0 K0 => K on 0");
    }
}

fn twice(tag: &str, second: &str) -> String {
    format!(
        "<RetryUntilSuccessful num_attempts='2'><Timeout msec='30'>\
         <{tag}><S/>{second}</{tag}></Timeout></RetryUntilSuccessful>"
    )
}

#[test]
fn only_a_sequence_with_memory_keeps_its_place() {
    let (fails, hangs) = ("<F t='1'/>", "<R/>");
    case(&twice("Sequence", fails)).gives("S0 F0-1 S1 F1-2 => F on 2");
    case(&twice("SequenceWithMemory", fails)).gives("S0 F0-1 F1-2 => F on 2");
    case(&twice("SequenceWithMemory", hangs)).gives("S0 R0!3-3 R3!6-6 => F on 6");
    case("<Repeat num_cycles='2'><SequenceWithMemory><S/><S name='b' t='1'/></SequenceWithMemory></Repeat>")
        .gives("S0 b0-1 S1 b1-2 => S on 2");
}

#[test]
fn a_halt_resets_the_sequence_star_of_version_3() {
    old_case(&twice("SequenceStar", "<F t='1'/>")).gives("S0 F0-1 F1-2 => F on 2");
    old_case(&twice("SequenceStar", "<R/>")).gives("S0 R0!3-3 S3 R3!6-6 => F on 6");
}

#[test]
fn reactive_nodes_look_again_and_stop_the_old_branch_first() {
    case("<ReactiveSequence><ScriptCondition code='ok'/><R c='2'/></ReactiveSequence>")
        .set(0, "ok", true)
        .set(3, "ok", false)
        .gives("R0!3-5 => F on 5");
    case(
        "<ReactiveFallback><Sequence><ScriptCondition code='foe'/><S t='1'/></Sequence>\
         <R c='2'/></ReactiveFallback>",
    )
    .set(0, "foe", false)
    .set(3, "foe", true)
    .gives("R0!3-5 S5-6 => S on 6");
    case("<ReactiveFallback><K/><K/></ReactiveFallback>").gives("K0 K0 => K on 0");
}

#[test]
fn any_instant_leaf_is_a_test() {
    case("<ReactiveFallback><F/><S t='3'/></ReactiveFallback>").gives("F0 S0-3 => S on 3");
    case("<ReactiveSequence><Script code='n += 1'/><S t='3'/></ReactiveSequence>")
        .set(0, "n", 0)
        .leaves(json!({"n": 4}));
}

#[test]
fn a_parallel_ends_at_a_threshold_and_halts_the_rest() {
    let parallel = |ports, children| case(&format!("<Parallel {ports}>{children}</Parallel>"));
    parallel("", "<S t='1'/><S t='3'/>").gives("S0-1 S0-3 => S on 3");
    parallel("", "<F t='1'/><R c='2'/>").gives("F0-1 R0!1-3 => F on 3");
    parallel("success_count='1'", "<S/><R/>").gives("S0 => S on 0");
    parallel("success_count='-2'", "<S t='1'/><R/><S t='2'/>").gives("S0-1 R0!2-2 S0-2 => S on 2");
    parallel("success_count='2' failure_count='-1'", "<F/><F t='1'/><R/>")
        .gives("F0 F0-1 R0!1-1 => F on 1");
    parallel("", "<K/><S t='1'/>").gives("K0 S0-1 => S on 1");
    parallel("success_count='2'", "<K/><S/><S t='1'/>").gives("K0 S0 S0-1 => S on 1");
    parallel("success_count='1'", "<K/><K/>").gives("K0 K0 => K on 0");
    parallel("", "<R c='1'/><E t='1'/>").gives("R0!1-2 E0-1 => E on 2");
    parallel("success_count='{n}'", "<R/><S t='1'/>").set(0, "n", 1).gives("R0!1-1 S0-1 => S on 1");
    parallel("success_count='{n}'", "<R/><R/>").set(0, "n", 3).gives("=> E on 0");
    old_case("<Parallel success_threshold='1' failure_threshold='2'><F/><S t='1'/></Parallel>")
        .gives("F0 S0-1 => S on 1");
}

#[test]
fn every_threshold_for_up_to_three_children() {
    let outcome = |node: String| Trial::of(&load(registry(), &file(&node)), (), ()).finish();
    let verdict = |succeeds| if succeeds { Ok(()) } else { Err(Halt::Failed) };
    for len in 1..=3 {
        for failing in 0..1u32 << len {
            let fails = |index: i32| failing >> index & 1 == 1;
            let child = |index| format!("<{} t='{index}'/>", if fails(index) { "F" } else { "S" });
            let children: String = (0..len).map(child).collect();
            let spellings = |count: i32| [count, count - len - 1];
            for (max, spelling) in (0..=len).flat_map(|max| spellings(max).map(|it| (max, it))) {
                let node =
                    format!("<ParallelAll max_failures='{spelling}'>{children}</ParallelAll>");
                assert_eq!(
                    outcome(node.clone()),
                    verdict((failing.count_ones() as i32) < max),
                    "{node}"
                );
            }
            for (wins, losses) in (1..=len).flat_map(|wins| (1..=len).map(move |it| (wins, it))) {
                // It succeeds if the last success that it needs comes before too many failures.
                let last = (0..len).filter(|&index| !fails(index)).nth(wins as usize - 1);
                let succeeds = last.is_some_and(|last| last + 1 - wins < losses);
                for (s, f) in spellings(wins).into_iter().zip(spellings(losses)) {
                    let node = format!(
                        "<Parallel success_count='{s}' failure_count='{f}'>{children}</Parallel>"
                    );
                    assert_eq!(outcome(node.clone()), verdict(succeeds), "{node}");
                }
            }
        }
    }
}

#[test]
fn parallel_all_waits_for_every_child() {
    case("<ParallelAll max_failures='1'><F/><S t='2'/></ParallelAll>").gives("F0 S0-2 => F on 2");
    case("<ParallelAll><K/><K t='1'/></ParallelAll>").gives("K0 K0-1 => K on 1");
}

#[test]
fn if_then_else_decides_once() {
    case("<IfThenElse><ScriptCondition code='a'/><S t='3'/><F/></IfThenElse>")
        .set(0, "a", 1)
        .set(1, "a", 0)
        .gives("S0-3 => S on 3");
    case("<IfThenElse><F t='1'/><R/><S/></IfThenElse>").gives("F0-1 S1 => S on 1");
    case("<IfThenElse><F/><R/></IfThenElse>").gives("F0 => F on 0");
    case("<IfThenElse><K/><R/><R/></IfThenElse>").gives("K0 => E on 0");
}

#[test]
fn while_do_else_follows_its_condition_and_is_no_loop() {
    let node = "<WhileDoElse><ScriptCondition code='a'/><R c='2'/><S t='2'/></WhileDoElse>";
    case(node).set(0, "a", 1).set(2, "a", 0).gives("R0!2-4 S4-6 => S on 6");
    case(node).set(0, "a", 0).set(1, "a", 1).gives("S0!1-1 R1- => running");
    case("<WhileDoElse><ScriptCondition code='a'/><R/></WhileDoElse>")
        .set(0, "a", 1)
        .set(2, "a", 0)
        .gives("R0!2-2 => F on 2");
}

#[test]
fn a_running_condition_halts_nothing() {
    case("<WhileDoElse><S name='c' t='2'/><S t='5'/><R/></WhileDoElse>")
        .gives("c0-2 S2-7 => S on 7");
    case("<WhileDoElse><Sequence><S name='c' t='2'/></Sequence><S t='5'/><R/></WhileDoElse>")
        .gives("c0-2 S2-7 c3-5 c6!7-7 => S on 7");
}

#[test]
fn a_switch_takes_the_first_match_or_the_last_child() {
    let node = "<Switch4 variable='{v}' case_1='red' case_2='2' case_3='0.5' case_4='{other}'>\
                <S name='a'/><S name='b'/><S name='c'/><S name='d'/><S name='z'/></Switch4>";
    let values = [json!("red"), json!(2), json!("2"), json!(0.50000001), json!(7), json!([1])];
    for (value, child) in values.into_iter().zip("abbcdz".chars()) {
        case(node).set(0, "other", 7).set(0, "v", value).gives(&format!("{child}0 => S on 0"));
    }
    case(node).gives("z0 => S on 0");
}

#[test]
fn every_switch_chooses_again() {
    for cases in 2..=6 {
        let ports: String = (1..=cases).map(|case| format!(" case_{case}='{case}'")).collect();
        let others = "<R c='1'/>".repeat(cases - 1);
        case(&format!("<Switch{cases} variable='{{v}}'{ports}>{others}<S/><F/></Switch{cases}>"))
            .set(0, "v", 1)
            .set(3, "v", cases)
            .gives("R0!3-4 S4 => S on 4");
    }
}

#[test]
fn try_catch_fails_even_after_its_catch() {
    case("<TryCatch><S/><K/><R/></TryCatch>").gives("S0 K0 => S on 0");
    case("<TryCatch><S/><F t='1'/><R/><S name='c' t='1'/></TryCatch>")
        .gives("S0 F0-1 c1-2 => F on 2");
    case("<TryCatch><E/><S/></TryCatch>").gives("E0 => E on 0");
}

#[test]
fn catch_on_halt_gives_the_catch_one_tick() {
    let node = |flag, first| {
        case(&format!("<TryCatch catch_on_halt='{flag}'>{first}<R name='c' c='2'/></TryCatch>"))
    };
    node(false, "<R c='1'/>").stop(2).gives("R0!2-3 => stopped on 3");
    node(true, "<R c='1'/>").stop(2).gives("R0!2-3 c3!3-5 => stopped on 5");
    node(true, "<F/>").stop(2).gives("F0 c0!2-4 => stopped on 4");
}
