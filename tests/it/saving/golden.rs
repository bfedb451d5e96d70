//! Format 1, as it was first written. These files must open for ever, so never write them again.
//!
//! They hold [`stage`]: the snapshot after three frames, and the delta of the fourth. Between them
//! its agents have every kind of node state and every field of a record.

use std::collections::BTreeMap;
use std::pin::Pin;

use arborway::observe::Observer;
use arborway::{Delta, Replica, Restore};
use futures::FutureExt;

use super::*;

const SNAPSHOT: &[u8] = include_bytes!("golden/v1.snapshot");
const DELTA: &[u8] = include_bytes!("golden/v1.delta");

const OWN: Key<u8> = Key::new("own");
const SHARED: Key<String> = Key::new("shared");
const WORDS: Topic<String> = Topic::new("words");

/// Each tree's name and root, and the diary of its agent by frame 20.
fn cast_list() -> Vec<(&'static str, Branch, &'static str)> {
    let (cx, pool) = (Cx::<Diary>::current(), Pool::new(1));
    let then = |first: Branch, word| sequence([first, say(word)]).boxed();
    let nap = |frames, word| then(pause("nap", frames), word);
    let late = || condition("late", move |_: &Diary, _| cx.frame() >= 2).boxed();
    let any = |first: Branch, second: Branch| selector([first, second]).boxed();
    let (idle, fail) = (idle().boxed(), fail().boxed());

    let count = step("count", |_: &mut Diary, _, step: Step<'_, u32>| {
        *step.state += 1;
        if *step.state == 6 { Progress::Done(Ok(())) } else { Progress::Running }
    });
    let six_checks = idle.clone().run_while(
        |_: &Diary, _| 6,
        |_, _, left: &mut u32| {
            *left -= 1;
            if *left == 0 { Progress::Done(Ok(())) } else { Progress::Running }
        },
    );
    let notes = action("notes", async |cx: Cx<Diary>| {
        let key = cx.once("key", |_, _| cx.idempotency_key())?;
        cx.once("record", |_, _| cx.record(7u32))?;
        cx.wait_named("over", FRAME).await?;
        cx.wait_named("pending", FRAME * 3).await?;
        let text = format!("{:?} {}", cx.progress::<u32>()?, key == cx.idempotency_key());
        cx.once("tell", |diary, _| write(diary, &text))
    });
    let memory = effect("remember", move |diary: &mut Diary, _| {
        cx.memory(|laps: &mut u32| write(diary, &std::mem::replace(laps, 9).to_string()))
    });
    let error =
        || composite("broken", [say("never")], |_: Cx<Diary>, children| children.run(9)).boxed();
    let blame = effect("blame", move |diary: &mut Diary, _| {
        write(diary, &cx.caught_error().unwrap().to_string())
    });
    let impatient = cast(50).decorate("impatient", async |cx: Cx<Diary>, child: Child| {
        tokio::select! {
            biased;
            outcome = child.run() => outcome,
            outcome = cx.wait_named("limit", FRAME * 2) => outcome,
        }
    });
    let summon = action("summon", async |cx: Cx<Diary>| {
        let [brief, lasting] = [("brief", 0), ("lasting", 4)].map(|(name, frames)| {
            cx.once(name, |_, _| cx.spawn_owned(&add(), vec![String::new(); frames]))
        });
        let text = format!("{:?} {:?}", cx.exit_of(lasting??).await?, cx.exit_of(brief??).await?);
        cx.once("tell", |diary, _| write(diary, &text))
    });
    let read = || on_event(&WORDS, |diary: &mut Diary, _, word| write(diary, &word)).boxed();
    let keys = sequence([pause("nap", 4), OWN.is(1).boxed(), SHARED.is("ours".into()).boxed()]);
    let shuffle = random_sequence([nap(2, "a"), nap(2, "b"), nap(2, "c")]);
    let stateless = nap(5, "up").chance(1.0).grace(FRAME).uninterruptible().invert();
    let watch = guard(late(), say("hi")).stops(Stops::LowerAndRestart).every(FRAME * 4);
    let react = || reactive_selector([then(late(), "hi"), idle.clone()]);
    let pick = move |_: &Diary, _: &()| usize::from(cx.frame() >= 2);
    let best = utility(
        |_: &Diary, _| [2.0, 1.0],
        [sequence([say("a"), fail.clone()]).boxed(), nap(5, "b")],
    );
    let fizzle = "0 pay, 5 fizzle";
    vec![
        ("wait", nap(5, "up"), "5 up"),
        ("action", cast(5), "0 pay, 5 hit"),
        ("step", then(count.boxed(), "up"), "5 up"),
        ("notes", notes.boxed(), "4 Some(7) true"),
        ("memory", sequence([memory.boxed(), pause("nap", 4)]).repeat(2).boxed(), "0 0, 4 9"),
        ("timeout", cast(50).timeout(FRAME * 2).boxed(), fizzle),
        ("at least", then(say("a").at_least(FRAME * 5).boxed(), "b"), "0 a, 5 b"),
        ("cooldown", say("a").cooldown(FRAME * 5).repeat(2).boxed(), "0 a, 5 a"),
        (
            "cooldown after",
            nap(4, "a").cooldown(FRAME * 2).after_child().repeat(2).boxed(),
            "4 a, 10 a",
        ),
        (
            "once",
            sequence([say("a").once().boxed(), nap(4, "b")]).repeat(2).boxed(),
            "0 a, 4 b, 8 b",
        ),
        (
            "retry",
            say("a").invert().retry(3).backoff(FRAME * 4, FRAME * 99).boxed(),
            "0 a, 4 a, 12 a",
        ),
        ("run while", then(six_checks.boxed(), "up"), "5 up"),
        ("service", pause("nap", 9).service(say("a")).every(FRAME * 4).boxed(), "0 a, 4 a, 8 a"),
        (
            "limit",
            join([nap(4, "a"), say("b")].map(|turn| turn.limit(&pool).boxed())).boxed(),
            "4 a, 4 b",
        ),
        ("finally", any(fail.clone().finally(nap(5, "a")).boxed(), say("b")), "5 a, 5 b"),
        (
            "rising",
            join([cast(50), sequence([pause("nap", 2), error()]).boxed()])
                .on_error(say("a"))
                .boxed(),
            "0 pay, 5 fizzle, 5 a",
        ),
        (
            "caught",
            error().on_error(sequence([pause("nap", 5), blame.boxed()])).boxed(),
            "5 caught/on_error/broken: child 9 is not one of this node's",
        ),
        (
            "parallel",
            then(parallel(2, [say("a"), pause("nap", 5), idle.clone()]).boxed(), "b"),
            "0 a, 5 b",
        ),
        ("shuffle", shuffle.repeat(2).boxed(), "2 a, 4 c, 6 b, 8 c, 10 b, 12 a"),
        ("reactive", react().every(FRAME * 4).boxed(), "4 hi"),
        ("switch", switch(pick, [idle.clone(), say("hi")]).every(FRAME * 4).boxed(), "4 hi"),
        ("utility", best.every(FRAME).boxed(), "0 a, 5 b"),
        (
            "own guard",
            any(guard(late().invert(), idle.clone()).every(FRAME * 4).boxed(), say("hi")),
            "4 hi",
        ),
        ("lower guard", any(watch.boxed(), idle.clone()), "4 hi"),
        ("wait until", then(wait_until(late()).every(FRAME * 4).boxed(), "hi"), "4 hi"),
        ("own decorator", impatient.boxed(), fizzle),
        ("stateless", if_then(succeed(), while_do(succeed(), stateless)).boxed(), "5 up"),
        ("owner", summon.boxed(), "6 Some(Ok(())) Some(Ok(()))"),
        ("boards", then(keys.boxed(), "found"), "4 found"),
        ("mail", read().repeat(2).boxed(), "3 first, 3 second"),
        ("paused", nap(5, "up"), "8 up"),
        ("interval", say("a").repeat(3).boxed(), "2 a, 5 a, 8 a"),
        ("stopping", cast(50), fizzle),
        ("hurried", cast(50), "0 pay"),
        ("started", then(idle.clone(), "b"), "3 b"),
        ("ended", then(idle.clone(), "b"), "3 b"),
        ("to end silently", then(idle.clone(), "b"), "4 b"),
        ("ended silently", then(idle.clone(), "b"), "4 b"),
        ("rechecked", react().on_demand().boxed(), "3 hi"),
        (
            "on an errand",
            sequence([say("a").once().boxed(), nap(2, "b")]).boxed(),
            "0 a, 5 errand, 7 b",
        ),
        ("immigrant", nap(6, "up"), "5 up"),
    ]
}

/// Lives for a frame for each line of its diary.
fn add() -> Tree<Diary> {
    Tree::new("add", wait_with(|diary: &Diary, _| FRAME * diary.len() as u32))
}

/// The trees of the cast, and then those of adds and of the errand.
fn trees() -> Vec<Tree<Diary>> {
    let errand = Tree::new("errand", sequence([pause("go", 4), say("errand")]));
    let cast = cast_list().into_iter().map(|(name, root, _)| Tree::new(name, root));
    cast.chain([add(), errand]).collect()
}

/// The stage after three frames, and the script that has sent an agent on an errand.
fn stage() -> (Stage<Diary>, Pin<Box<impl Future>>) {
    let (mut stage, mut trees) = (Stage::with_seed(7), trees());
    let (errand, immigrant) = (trees.pop().unwrap(), trees.remove(trees.len() - 2));
    trees.pop();
    let ids: BTreeMap<_, _> =
        trees.iter().map(|tree| (tree.name(), stage.spawn(tree, Diary::new()))).collect();
    let abroad = through_bytes(&after(1, &immigrant).0);
    Restore::new(&abroad, [&immigrant]).import_into(&mut stage).unwrap();
    let squad = SharedBoard::new("zone").child("squad");
    squad.parent().unwrap().set(&SHARED, "ours".into());
    stage.share_board(ids["boards"], &squad).unwrap();
    stage.board(ids["boards"]).unwrap().set(&OWN, 1);
    stage.set_interval(ids["interval"], FRAME * 3).unwrap();
    stage.set_epoch(5);
    stage.add_observer(Observer::new(|_| {}).nodes_only());
    tick(&mut stage, 1);

    let (handle, runner) = (stage.handle(), ids["on an errand"]);
    let mut script = Box::pin(async move { handle.run_on(runner, &errand).await });
    assert!(script.as_mut().now_or_never().is_none());
    stage.pause(ids["paused"]).unwrap();
    tick(&mut stage, 1);
    stage.request_stop(ids["stopping"]).unwrap();
    stage.node(ids["ended silently"], "idle").unwrap().silently().end(Ok(())).unwrap();
    tick(&mut stage, 1);

    for word in ["first", "second"] {
        stage.send(ids["mail"], &WORDS, word.into()).unwrap();
    }
    stage.request_stop_within(ids["hurried"], FRAME).unwrap();
    stage.node(ids["started"], "b").unwrap().start().unwrap();
    stage.node(ids["ended"], "idle").unwrap().end(Ok(())).unwrap();
    stage.node(ids["to end silently"], "idle").unwrap().silently().end(Ok(())).unwrap();
    stage.recheck(ids["rechecked"]).unwrap();
    (stage, script)
}

/// Ends every pause after the fourth frame, plays on, and checks every diary.
#[track_caller]
fn carries_on(mut stage: Stage<Diary>) {
    let behind = 4 - stage.frames() as u32;
    tick(&mut stage, behind);
    let ids: Vec<_> = stage.agents().map(|(id, _)| id).collect();
    ids.into_iter().for_each(|id| stage.resume(id).unwrap());
    tick(&mut stage, 16);
    assert!(stage.is_empty(), "every agent has finished");
    let diaries: BTreeMap<_, _> =
        stage.drain_exits().map(|(id, exit)| (u64::from(id), exit.agent.join(", "))).collect();
    let differs = |(id, (name, _, told)): (u64, (_, _, &str))| {
        let found = diaries.get(&id);
        // Those that leave on the fourth frame are no longer in the delta's stage.
        let has_left = behind == 0 && told.rsplit(", ").all(|line| line.starts_with("3 "));
        (!has_left && found.is_none_or(|found| found != told)).then_some((name, found))
    };
    assert_eq!((0..).zip(cast_list()).filter_map(differs).collect::<Vec<_>>(), []);
}

#[test]
fn the_stage_that_was_saved_has_these_diaries_without_a_move() {
    let (stage, _script) = stage();
    carries_on(stage);
}

#[test]
fn a_snapshot_of_format_1_carries_on() {
    let snapshot = Snapshot::from_bytes(SNAPSHOT).unwrap();
    assert_eq!((snapshot.frames(), snapshot.now(), snapshot.epoch()), (3, FRAME * 3, 5));
    carries_on(Stage::restore(&snapshot, &trees()).unwrap());
}

#[test]
fn a_delta_of_format_1_carries_on() {
    let mut replica = Replica::new(Snapshot::from_bytes(SNAPSHOT).unwrap());
    replica.apply(&Delta::from_bytes(DELTA).unwrap()).unwrap();
    carries_on(replica.wake(&trees()).unwrap());
}
