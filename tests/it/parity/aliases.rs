//! Other libraries' names find ours in the documentation's search.

use std::fs;
use std::path::Path;

/// Each of their names, and the item of ours that it should lead to.
const NAMES: &str = "
    Sequence:sequence Fallback:selector Invert:invert AlwaysSucceed:succeed AlwaysFail:fail
    Wait:wait Forever:forever While:repeat_until_failure While:while_do IfThen:if_then
    spawn:request trigger:request BehaveTimeout:timeout

    Action:action START:step UPDATE:step CANCEL:on_cancel BLOCKED:Blocked PROGRESS:Running
    SUCCESS:Done FAILED:Done WaitUntilStopped:idle Condition:guard Cooldown:cooldown
    TimeMin:at_least TimeMax:timeout Inverter:invert Random:chance Repeater:repeat
    RepeatUntil:repeat_until Service:service WaitForCondition:wait_until Blackboard:Board
    BlackboardCondition:matches BlackboardQuery:query Selector:selector Parallel:parallel
    ONE:race_ok RequestStop:request_stop ForceStop:force_stop Pause:pause
    NONE:Nothing SELF:Own LOWER_PRIORITY:Lower BOTH:Both IMMEDIATE_RESTART:BothAndRestart
    LOWER_PRIORITY_IMMEDIATE_RESTART:LowerAndRestart

    Start:step IsInProgress:step Tick:step Complete:step Condition:condition Idle:idle
    Optional:force_success All:race While:run_while RepeatUntilSuccess:retry
    RunningActionChanged:add_observer

    ERROR:Error Init:run_once Process:step Succeeder:force_success
";

fn read_source(directory: &Path, source: &mut String) {
    for path in fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            read_source(&path, source);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            *source += &fs::read_to_string(path).unwrap();
        }
    }
}

/// The search ignores case and underscores.
fn fold(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}

/// The name of the function, type or variant that a line declares.
fn declared(line: &str) -> Option<&str> {
    let mut words = line.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words.find(|word| !["", "pub", "async", "const", "fn", "struct", "enum"].contains(word))
}

#[test]
fn each_name_is_ours_too_or_is_an_alias() {
    let mut source = String::new();
    read_source(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &mut source);

    let (mut found, mut aliases) = (Vec::new(), Vec::new());
    for line in source.lines().map(str::trim) {
        if line.starts_with("#[doc(alias") {
            aliases.extend(line.split('"').skip(1).step_by(2));
        } else if let Some(item) = declared(line).filter(|_| !line.starts_with(['#', '/'])) {
            found.extend(aliases.drain(..).chain([item]).map(|name| (fold(name), item)));
        }
    }
    let names = NAMES.split_whitespace().map(|pair| pair.split_once(':').unwrap());
    let missing: Vec<_> =
        names.filter(|&(theirs, ours)| !found.contains(&(fold(theirs), ours))).collect();
    assert_eq!(missing, []);
}
