//! The tags of the nodes that the format does not have.

use super::*;

#[test]
fn guards_stop_by_their_rule() {
    let test = "<ScriptCondition code='a'/>";
    for guard in [
        "<Guard if='a' stops='both_and_restart' stop_within_msec='10'><R name='g'/></Guard>"
            .to_owned(),
        format!(
            "<GuardedBy stops='both_and_restart' stop_within_msec='10'>{test}<R name='g'/></GuardedBy>"
        ),
    ] {
        case(&format!("<Fallback>{guard}<R c='5'/></Fallback>"))
            .set(0, "a", 0)
            .set(2, "a", 1)
            .set(6, "a", 0)
            .gives("R0!2-3 g3!6-6 R6- => running");
    }
    case("<Guard if='a' every_msec='50'><R/></Guard>")
        .set(0, "a", 1)
        .set(1, "a", 0)
        .gives("R0!5-5 => F on 5");
}

#[test]
fn waits() {
    case("<WaitUntil if='a'/>").set(0, "a", 0).set(3, "a", 1).gives("=> S on 3");
    case("<WaitUntilSuccess every_msec='50'><ScriptCondition code='a'/></WaitUntilSuccess>")
        .set(0, "a", 0)
        .set(3, "a", 1)
        .gives("=> S on 5");
    case("<WaitUntilStopped/>").stop(4).gives("=> stopped on 4");
    case("<AtLeast msec='40'><S/></AtLeast>").gives("S0 => S on 4");
    let (nap, _) = case("<RandomSleep msec='55' jitter_msec='14'/>").result();
    assert!((5..=7).any(|frame| nap == format!("=> S on {frame}")), "{nap}");
}

#[test]
fn races_and_joins() {
    let of = |tag| case(&format!("<{tag}><F t='1'/><S t='3'/></{tag}>"));
    of("Race").gives("F0-1 S0!1-1 => F on 1");
    of("RaceOk").gives("F0-1 S0-3 => S on 3");
    of("Join").gives("F0-1 S0-3 => F on 3");
    of("TryJoin").gives("F0-1 S0!1-1 => F on 1");
}

#[test]
fn choices() {
    case("<RandomSelector weights='0;1'><R/><S/></RandomSelector>").gives("S0 => S on 0");
    let (order, _) = case("<RandomSequence><S/><K/></RandomSequence>").result();
    assert!(["S0 K0 => S on 0", "K0 S0 => S on 0"].contains(&&*order), "{order}");
    case("<Fallback><Chance probability='0'><R/></Chance><Chance probability='1'><S/></Chance></Fallback>")
        .gives("S0 => S on 0");
    case("<Utility scores='fear * 2, 3' margin='1' every_msec='0'><S/><R/></Utility>")
        .set(0, "fear", 1)
        .set(2, "fear", 2)
        .set(4, "fear", 3)
        .gives("R0!4-4 S4 => S on 4");
}

#[test]
fn loops_and_cooldowns() {
    case("<Forever><Cooldown msec='50'><F/></Cooldown></Forever>").gives("F0 F5 F10 => running");
    case("<Forever><Cooldown msec='50' after_child='true'><S t='2'/></Cooldown></Forever>")
        .gives("S0-2 S7-9 => running");
    case("<RepeatUntilFailure><F/></RepeatUntilFailure>").gives("F0 => S on 0");
    let test = "<ScriptCondition code='a'/>";
    case(&format!("<WhileDo>{test}<S t='2'/></WhileDo>"))
        .set(0, "a", 1)
        .set(3, "a", 0)
        .gives("S0-2 S2-4 => S on 4");
    case(&format!("<RepeatUntil><S t='2'/>{test}</RepeatUntil>"))
        .set(0, "a", 0)
        .set(3, "a", 1)
        .gives("S0-2 S2-4 => S on 4");
    case("<Service every_msec='50'><R/><S/></Service>").gives("S0 R0- S5 S10 => running");
}

#[test]
fn cleanups_and_masks() {
    case("<Finally><F/><S t='1'/></Finally>").gives("F0 S0-1 => F on 1");
    case("<OnStop><R/><S t='1'/></OnStop>").stop(2).gives("R0!2-2 S2-3 => stopped on 3");
    case("<OnStop><F/><S/></OnStop>").gives("F0 => F on 0");
    case("<OnError><Script code='unset'/><S/></OnError>").gives("S0 => S on 0");
    case("<Uninterruptible><S t='4'/></Uninterruptible>").stop(1).gives("S0-4 => stopped on 4");
    case("<Grace msec='20'><R c='9'/></Grace>").stop(1).gives("R0!1-3 => stopped on 3");
}

#[test]
fn a_pool_has_a_tag_of_its_own() {
    for (ports, expected) in
        [("", "S0-2 F2 => F on 2"), ("fail_when_full='true'", "S0-2 => F on 2")]
    {
        let text = file(&format!("<Join><Slot><S t='2'/></Slot><Slot {ports}><F/></Slot></Join>"));
        let tree = load(registry().pool("Slot", &arborway::node::Pool::new(1)), &text);
        Case::of(tree).gives(expected);
    }
}

#[test]
fn a_file_can_have_other_uses_for_these_names() {
    case(&format!("<Guard/>{}<S/>", next_tree("Guard"))).gives("S0 => S on 0");
    let text = file("<Cooldown seconds='3'><Race/></Cooldown>");
    let loaded = Loader::new(registry()).allow_unknown().load_str("test.xml", &text).unwrap();
    assert_eq!(loaded.warnings.len(), 2);
    Case::of(loaded.tree).gives("=> S on 0");
}
