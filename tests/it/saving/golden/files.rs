//! The golden stage's trees from files: between them, every built-in tag in mid-run.

use arborway::xml::{Loader, Registry};

use super::*;

/// Each tree's name and root, and the diary of its agent by frame 20. A frame is 10 ms.
const PARTS: &[(&str, &str, &str)] = &[
    (
        "Memory",
        "<RetryUntilSuccessful num_attempts='3'><SequenceWithMemory><Say text='a'/><Inverter><Nap t='2'/></Inverter></SequenceWithMemory></RetryUntilSuccessful>",
        "0 a, 2 up, 4 up, 6 up",
    ),
    (
        "Parallel",
        "<Parallel success_count='2'><Say text='a'/><Nap t='5'/><WaitUntilStopped/></Parallel>",
        "0 a, 5 up",
    ),
    (
        "ParallelAll",
        "<Fallback><ParallelAll><AlwaysFailure/><Nap t='5'/></ParallelAll><Say text='a'/></Fallback>",
        "5 up, 5 a",
    ),
    (
        "IfThenElse",
        "<IfThenElse><Say text='a'/><Nap t='5'/><Say text='b'/></IfThenElse>",
        "0 a, 5 up",
    ),
    (
        "WhileDoElse",
        "<Join><Flip/><WhileDoElse><ScriptCondition code='on'/><Cast/><Say text='a'/></WhileDoElse></Join>",
        "0 pay, 8 fizzle, 8 a",
    ),
    (
        "Switch",
        "<Join><Flip/><Switch2 variable='{n}' case_1='1' case_2='2'><Cast/><Say text='a'/><Say text='b'/></Switch2></Join>",
        "0 pay, 8 fizzle, 8 a",
    ),
    (
        "Reactive",
        "<Join><Flip/><ReactiveFallback><ScriptCondition code='!on'/><ReactiveSequence><AlwaysSuccess/><Cast/></ReactiveSequence></ReactiveFallback></Join>",
        "0 pay, 8 fizzle",
    ),
    (
        "Repeat",
        "<Repeat num_cycles='3'><ForceSuccess><ForceFailure><Nap t='2'/></ForceFailure></ForceSuccess></Repeat>",
        "2 up, 4 up, 6 up",
    ),
    (
        "Timeout",
        "<Timeout msec='90'><KeepRunningUntilFailure><Nap t='4'/></KeepRunningUntilFailure></Timeout>",
        "4 up, 8 up",
    ),
    ("Delay", "<Delay delay_msec='50'><Say text='a'/></Delay>", "5 a"),
    (
        "Gates",
        "<Precondition if='true'><BlackboardCheckInt value_A='1' value_B='1'><Nap t='5'/></BlackboardCheckInt></Precondition>",
        "5 up",
    ),
    (
        "Waiting",
        "<Join><Flip/><Precondition if='!on' else='RUNNING'><Say text='a'/></Precondition></Join>",
        "5 a",
    ),
    (
        "TryCatch",
        "<Fallback><TryCatch><AlwaysFailure/><Nap t='5'/></TryCatch><Say text='a'/></Fallback>",
        "5 up, 5 a",
    ),
    (
        "RunOnce",
        "<Repeat num_cycles='2'><Sequence><RunOnce><Say text='a'/></RunOnce><RunOnce><Nap t='4'/></RunOnce></Sequence></Repeat>",
        "0 a, 4 up",
    ),
    (
        "Loop",
        "<LoopInt queue='7;8;9' value='{item}'><Sequence><Sleep msec='20'/><Tell key='item'/></Sequence></LoopInt>",
        "2 7, 4 8, 6 9",
    ),
    (
        "Skip",
        "<Join><Flip/><Repeat num_cycles='2'><SkipUnlessUpdated entry='same'><Nap t='3'/></SkipUnlessUpdated></Repeat></Join>",
        "3 up",
    ),
    (
        "Update",
        "<Join><Flip/><Repeat num_cycles='2'><WaitValueUpdate entry='same'><Say text='a'/></WaitValueUpdate></Repeat></Join>",
        "0 a, 5 a",
    ),
    (
        "Updated",
        "<Join><Flip/><Repeat num_cycles='3'><Sequence><Fallback><WasEntryUpdated entry='same'/><Say text='stale'/></Fallback><Sleep msec='40'/></Sequence></Repeat></Join>",
        "4 stale",
    ),
    (
        "SubTree",
        "<Sequence><SubTree ID='Sum' name='call' total='{total}'/><Tell key='total'/></Sequence>",
        "5 3.5",
    ),
    (
        "Scripts",
        "<Join><Flip/><Sequence><ForceSuccess><Cast _while='on' _onHalted='n := 9'/></ForceSuccess><Tell key='n'/></Sequence></Join>",
        "0 pay, 8 fizzle, 8 9",
    ),
    (
        "Guards",
        "<Join><Flip/><GuardedBy><AlwaysSuccess/><Guard if='on'><Cast/></Guard></GuardedBy></Join>",
        "0 pay, 8 fizzle",
    ),
    (
        "Waits",
        "<Sequence><Join><Flip/><WaitUntil if='!on'/><WaitUntilSuccess every_msec='70'><ScriptCondition code='!on'/></WaitUntilSuccess></Join><Say text='a'/></Sequence>",
        "7 a",
    ),
    (
        "Random",
        "<RandomSequence><Nap t='4'/><Nap t='5'/><Say text='a'/></RandomSequence>",
        "5 up, 9 up, 9 a",
    ),
    (
        "Dice",
        "<RandomSelector><Sequence><RandomSleep msec='70' jitter_msec='30'/><Say text='a'/></Sequence></RandomSelector>",
        "8 a",
    ),
    (
        "Races",
        "<Race><RaceOk><TryJoin><Say text='a'/><Nap t='5'/></TryJoin></RaceOk></Race>",
        "0 a, 5 up",
    ),
    (
        "Utility",
        "<Utility scores='2, 1'><Inverter><Say text='a'/></Inverter><Nap t='5'/></Utility>",
        "0 a, 5 up",
    ),
    (
        "Cooldown",
        "<Repeat num_cycles='2'><Cooldown msec='50'><Say text='a'/></Cooldown></Repeat>",
        "0 a, 5 a",
    ),
    (
        "AtLeast",
        "<Sequence><Grace msec='10'><Uninterruptible><Chance probability='1'><AtLeast msec='50'><Say text='a'/></AtLeast></Chance></Uninterruptible></Grace><Say text='b'/></Sequence>",
        "0 a, 5 b",
    ),
    (
        "Loops",
        "<Timeout msec='90'><Forever><RepeatUntilFailure><RepeatUntil><WhileDo><AlwaysSuccess/><Nap t='4'/></WhileDo><AlwaysFailure/></RepeatUntil></RepeatUntilFailure></Forever></Timeout>",
        "4 up, 8 up",
    ),
    (
        "Cleanups",
        "<Finally><Timeout msec='10'><OnStop><OnError><WaitUntilStopped/><AlwaysSuccess/></OnError><Nap t='4'/></OnStop></Timeout><Say text='a'/></Finally>",
        "5 up, 5 a",
    ),
    (
        "Service",
        "<OnError><Service every_msec='40'><Sleep msec='90'/><Say text='a'/></Service><AlwaysSuccess/></OnError>",
        "0 a, 4 a, 8 a",
    ),
];

/// It keeps a script's value of each type in keys of its own, across the snapshot.
const SUM: &str = "<BehaviorTree ID='Sum'><Sequence>\
    <Script code=\"whole := 3; half := 0.5; word := 'yes'; sure := true\"/><Sleep msec='50'/>\
    <Script code=\"total := sure &amp;&amp; word == 'yes' ? whole + half : 0\"/>\
    </Sequence></BehaviorTree>";

fn registry() -> Registry<Diary> {
    let cx = Cx::<Diary>::current();
    // Sets `on` and `n` at once and otherwise on frame 5, and `same` both times alike.
    let flip = move |on: bool| {
        effect("set", move |_: &mut Diary, _| {
            cx.board().set(&Key::new("on"), on);
            cx.board().set(&Key::new("n"), 2 - i64::from(on));
            cx.board().set(&Key::new("same"), 1_i64);
        })
    };
    Registry::new()
        .leaf("Flip", move |_| sequence((flip(true), pause("nap", 5), flip(false))))
        .leaf("Cast", |_| cast(50))
        .leaf("Nap", |ports| sequence([pause("nap", ports.constant("t", 0)), say("up")]))
        .leaf("Say", |ports| {
            let text = ports.constant("text", String::new());
            effect("say", move |diary: &mut Diary, _| write(diary, &text))
        })
        .leaf("Tell", move |ports| {
            let key = ports.constant("key", String::new());
            effect("tell", move |diary: &mut Diary, _| {
                write(diary, &cx.board().get_json(&key).unwrap_or_default().to_string());
            })
        })
}

pub(super) fn parts() -> impl Iterator<Item = (Tree<Diary>, &'static str)> {
    let loader = Loader::new(registry());
    PARTS.iter().map(move |&(name, root, diary)| {
        let file = format!(
            "<root BTCPP_format='4' main_tree_to_execute='{name} file'>\
             <BehaviorTree ID='{name} file'>{root}</BehaviorTree>{SUM}</root>"
        );
        let loaded = loader.load_str("golden.xml", &file);
        (loaded.unwrap_or_else(|error| panic!("{error}")).tree, diary)
    })
}
