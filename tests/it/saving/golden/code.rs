//! The golden stage's trees from code: between them, every kind of node in mid-run.

use std::cell::Cell;

use arborway::Ticket;
use arborway::testing::stand_in;

use super::*;

pub(super) const OWN: Key<u8> = Key::new("own");
pub(super) const SHARED: Key<String> = Key::new("shared");
pub(super) const WORDS: Topic<String> = Topic::new("words");

thread_local! {
    static UNANSWERED: Cell<Option<Ticket>> = const { Cell::new(None) };
}

/// Each tree's name and root, and the diary of its agent by frame 20.
pub(super) fn parts() -> Vec<(&'static str, Branch, &'static str)> {
    let (cx, pool) = (Cx::<Diary>::current(), Pool::new(1));
    let then = |first: Branch, word| sequence([first, say(word)]).boxed();
    let nap = |frames, word| then(pause("nap", frames), word);
    let late = || condition("late", move |_: &Diary, _| cx.frame() >= 2).boxed();
    let any = |first: Branch, second: Branch| selector([first, second]).boxed();
    let (idle, fail) = (idle().boxed(), fail().boxed());

    let count = step("count", |_: &mut Diary, _, step: Step<'_, u32>| {
        *step.state = step.state.saturating_add(1);
        if *step.state == 6 { Progress::Done(Ok(())) } else { Progress::Running }
    });
    let six_checks = idle.clone().run_while(
        |_: &Diary, _| 6,
        |_, _, left: &mut u32| {
            *left = left.saturating_sub(1);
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
        cx.caught_error().map(|error| write(diary, &error.to_string())).is_some()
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
    let ask = request("ask", |_: &mut Diary, _, ticket: Ticket| UNANSWERED.set(Some(ticket)));
    let parallels = race([race_ok([try_join([nap(5, "a"), say("b")]).boxed()]).boxed()]);
    let in_turn =
        composite("in turn", [nap(1, "a"), nap(4, "b")], async |cx: Cx<Diary>, children| {
            cx.once_async("first", children.run(0)).await?;
            children.run(1).await
        });
    let farewell = idle.clone().on_stop(async |cx: Cx<Diary>| {
        cx.wait_named("bow", FRAME * 4).await?;
        cx.once("say", |diary, _| write(diary, "bye"))
    });
    let until = |frame| condition("until", move |_: &Diary, _| cx.frame() < frame).boxed();
    let maps = nap(5, "a").force_failure().force_success();
    let odds =
        random_selector([nap(2, "a"), nap(2, "b"), nap(2, "c")].map(|it| it.invert().boxed()));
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
            sequence([say("a").run_once().boxed(), nap(4, "b").run_once().boxed()])
                .repeat(2)
                .boxed(),
            "0 a, 4 b",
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
        ("request", any(ask.timeout(FRAME * 5).boxed(), say("a")), "5 a"),
        ("parallels", parallels.boxed(), "0 b, 5 a"),
        ("own composite", in_turn.boxed(), "1 a, 5 b"),
        ("on stop", farewell.timeout(FRAME).boxed(), "5 bye"),
        ("maps", then(maps.boxed(), "b"), "5 a, 5 b"),
        ("odds", odds.boxed(), "2 a, 4 b, 6 c"),
        ("jitter", then(wait(FRAME * 9).jitter(FRAME * 4).boxed(), "up"), "10 up"),
        ("forever", forever(nap(4, "a")).timeout(FRAME * 9).boxed(), "4 a, 8 a"),
        (
            "until failure",
            sequence([nap(4, "a"), until(5)]).repeat_until_failure().boxed(),
            "4 a, 8 a",
        ),
        ("until", nap(4, "a").repeat_until(until(5).invert()).boxed(), "4 a, 8 a"),
        (
            "while it holds",
            any(reactive_sequence([until(5), idle.clone()]).boxed(), say("a")),
            "5 a",
        ),
        ("stand-in", then(stand_in("double").frames(5).boxed(), "a"), "5 a"),
        ("with an id", nap(5, "up").id("nap").boxed(), "5 up"),
        ("twins", sequence([pause("nap", 2), pause("nap", 2), say("up")]).boxed(), "4 up"),
        ("owner", summon.boxed(), "6 Some(Ok(())) Some(Ok(()))"),
        ("boards", then(keys.boxed(), "found"), "4 found"),
        ("mail", read().repeat(2).boxed(), "3 first, 3 second"),
        ("paused", nap(5, "up"), "8 up"),
        ("interval", say("a").repeat(3).boxed(), "0 a, 3 a, 6 a"),
        ("stopping", cast(50), fizzle),
        ("hurried", cast(50), "0 pay"),
        ("started", then(idle.clone(), "b"), "3 b"),
        ("ended", then(idle.clone(), "b"), "3 b"),
        ("to end silently", then(idle.clone(), "b"), "4 b"),
        ("ended silently", then(idle.clone(), "b"), "4 b"),
        ("rechecked", react().on_demand().boxed(), "3 hi"),
        (
            "on an errand",
            sequence([say("a").run_once().boxed(), nap(2, "b")]).boxed(),
            "0 a, 5 errand, 7 b",
        ),
        ("immigrant", nap(6, "up"), "5 up"),
    ]
}

/// Lives for a frame for each line of its diary.
pub(super) fn add() -> Tree<Diary> {
    Tree::new("add", wait_with(|diary: &Diary, _| FRAME * diary.len() as u32))
}
