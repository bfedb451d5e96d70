//! The format's decorators, and its leaves that do not write keys.

use super::*;

fn around(tag: &str, ports: &str, child: &str) -> Case {
    case(&format!("<{tag} {ports}>{child}</{tag}>"))
}

#[test]
fn maps_change_only_success_and_failure() {
    for (tag, outcomes) in [("Inverter", "FSK"), ("ForceSuccess", "SSK"), ("ForceFailure", "FFK")] {
        for (child, outcome) in "SFK".chars().zip(outcomes.chars()) {
            around(tag, "", &format!("<{child} t='1'/>"))
                .gives(&format!("{child}0-1 => {outcome} on 1"));
        }
    }
}

#[test]
fn repeat_counts_successes() {
    around("Repeat", "num_cycles='3'", "<S t='1'/>").gives("S0-1 S1-2 S2-3 => S on 3");
    around("Repeat", "num_cycles='{n}'", "<S/>").set(0, "n", "2").gives("S0 S1 => S on 1");
    around("Repeat", "num_cycles='0'", "<F/>").gives("=> S on 0");
    around("Repeat", "num_cycles='-1'", "<S t='5'/>").gives("S0-5 S5-10 S10- => running");
    around("Repeat", "num_cycles='3'", "<F/>").gives("F0 => F on 0");
    around("Repeat", "num_cycles='3'", "<K/>").gives("K0 => K on 0");
    around("Repeat", "num_cycles='{n}'", "<S/>").gives("=> E on 0");
}

#[test]
fn retry_counts_attempts() {
    for tag in ["RetryUntilSuccessful", "RetryUntilSuccesful"] {
        around(tag, "num_attempts='2'", "<F t='1'/>").gives("F0-1 F1-2 => F on 2");
        around(tag, "num_attempts='0'", "<S/>").gives("=> F on 0");
        around(tag, "num_attempts='-1'", "<F t='6'/>").gives("F0-6 F6- => running");
        around(tag, "num_attempts='2'", "<S/>").gives("S0 => S on 0");
        around(tag, "num_attempts='2'", "<K/>").gives("K0 => K on 0");
    }
}

#[test]
fn a_halt_clears_the_count() {
    let laps = "<Timeout msec='30'><Repeat num_cycles='2'><S t='2'/></Repeat></Timeout>";
    around("RetryUntilSuccessful", "num_attempts='2'", laps)
        .gives("S0-2 S2!3-3 S3-5 S5!6-6 => F on 6");
}

#[test]
fn keep_running_ends_only_with_a_failure() {
    around("KeepRunningUntilFailure", "", "<K _failureIf='done'/>")
        .set(0, "done", false)
        .set(3, "done", true)
        .gives("K0 K1 K2 => F on 3");
    around("KeepRunningUntilFailure", "", "<S t='6'/>").gives("S0-6 S6- => running");
}

#[test]
fn a_timeout_halts_its_child_and_fails() {
    around("Timeout", "msec='30'", "<R c='2'/>").gives("R0!3-5 => F on 5");
    around("Timeout", "msec='{t}'", "<S t='3'/>").set(0, "t", 30).gives("S0-3 => S on 3");
    around("Timeout", "msec='0'", "<S t='9'/>").gives("S0-9 => S on 9");
}

#[test]
fn delay_and_sleep_let_time_pass() {
    around("Delay", "delay_msec='30'", "<F t='1'/>").gives("F3-4 => F on 4");
    around("Delay", "delay_msec='0'", "<S/>").gives("S0 => S on 0");
    around("Delay", "delay_msec='30'", "<S/>").stop(2).gives("=> stopped on 2");
    case("<Sleep msec='{t}'/>").set(0, "t", 40).set(1, "t", 90).gives("=> S on 4");
    case("<Sleep msec='0'/>").gives("=> S on 0");
    case("<AlwaysSuccess/>").gives("=> S on 0");
    case("<AlwaysFailure/>").gives("=> F on 0");
}

#[test]
fn run_once_then_skips_or_remembers() {
    let thrice = |child| around("RetryUntilSuccessful", "num_attempts='3'", child);
    thrice("<RunOnce><F/></RunOnce>").gives("F0 => K on 1");
    thrice("<RunOnce then_skip='false'><F/></RunOnce>").gives("F0 => F on 2");
    thrice("<Timeout msec='10'><RunOnce><R/></RunOnce></Timeout>")
        .gives("R0!1-1 R1!2-2 R2!3-3 => F on 3");
}

#[test]
fn a_precondition_is_checked_only_on_entry() {
    let node = |ports| around("Precondition", ports, "<S t='2'/>");
    node("if='a'").set(0, "a", 1).set(1, "a", 0).gives("S0-2 => S on 2");
    node("if='0'").gives("=> F on 0");
    node("if='0' else='SUCCESS'").gives("=> S on 0");
    node("if='0' else='SKIPPED'").gives("=> K on 0");
    node("if='a' else='RUNNING'").set(0, "a", 0).set(4, "a", 1).gives("S4-6 => S on 6");
}

#[test]
fn loops_run_the_child_for_each_item() {
    let cases = [
        ("LoopInt", "1;2;3", "123", json!(3)),
        ("LoopBool", "true;0;TRUE", "101", json!(true)),
        ("LoopDouble", "json:[0.5,1,2.5]", "0.512.5", json!(2.5)),
        ("LoopString", "a;b;c", "abc", json!("c")),
    ];
    for (tag, queue, joined, last) in cases {
        around(tag, &format!("queue='{queue}' value='{{v}}'"), "<S t='1' _post='all = all .. v'/>")
            .set(0, "all", "")
            .gives("S0-1 S1-2 S2-3 => S on 3")
            .leaves(json!({"all": joined, "v": last}));
    }
    around("LoopInt", "queue='1;2'", "<F/>").gives("F0 => F on 0");
    around("LoopInt", "queue='1;2' if_empty='FAILURE'", "<S/>").gives("S0 S1 => F on 2");
}

#[test]
fn a_list_on_the_board_is_consumed_and_a_literal_is_copied() {
    let twice = |queue| {
        around(
            "Repeat",
            "num_cycles='2'",
            &format!("<LoopInt queue='{queue}'><S t='1'/></LoopInt>"),
        )
    };
    twice("{q}").set(0, "q", json!([1, 2])).gives("S0-1 S1-2 => S on 2").leaves(json!({"q": []}));
    twice("{q}").set(0, "q", "1;2").gives("S0-1 S1-2 S2-3 S3-4 => S on 4");
    twice("1;2").gives("S0-1 S1-2 S2-3 S3-4 => S on 4");
    around("LoopInt", "queue='{q}' if_empty='RUNNING'", "<S/>")
        .set(3, "q", json!([1]))
        .gives("S3 => running");
}

#[test]
fn any_write_counts_as_an_update() {
    let nodes = [
        "<SkipUnlessUpdated entry='k'><S/></SkipUnlessUpdated>",
        "<WaitValueUpdate entry='{k}'><S/></WaitValueUpdate>",
        "<Sequence><WasEntryUpdated entry='k'/><S/></Sequence>",
    ];
    for node in nodes {
        around("Forever", "", node)
            .set(2, "k", 1)
            .set(5, "k", 1)
            .set(7, "k", 2)
            .gives("S2 S5 S7 => running");
    }
    case(nodes[0]).gives("=> K on 0");
    case(nodes[2]).gives("=> F on 0");
}

#[test]
fn an_update_that_a_recheck_finds_is_not_lost() {
    let node = "<ReactiveFallback><Sequence><WasEntryUpdated entry='k'/><S t='1'/></Sequence>\
                <R c='2'/></ReactiveFallback>";
    case(node).set(3, "k", 1).gives("R0!3-5 S5-6 => S on 6");
}

#[test]
fn a_blackboard_check_holds_while_its_child_runs() {
    let cases = [
        ("Int", json!(1), json!(2)),
        ("Double", json!(1.0), json!(1.5)),
        ("String", json!("1"), json!("a")),
        ("Bool", json!(true), json!(false)),
    ];
    for (kind, equal, other) in cases {
        let tag = format!("BlackboardCheck{kind}");
        let node =
            |more| old_case(&format!("<{tag} value_A='{{a}}' value_B='1' {more}><R/></{tag}>"));
        node("").set(0, "a", equal).set(3, "a", other).gives("R0!3-3 => F on 3");
        node("return_on_mismatch='SUCCESS'").gives("=> S on 0");
    }
}
