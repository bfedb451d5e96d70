//! Code that has changed since its journal was written.

use arborway::RestoreError;

use super::*;

/// A routine that takes these steps: a number is a wait, and a word is written down.
fn doing(steps: &'static str) -> Tree<Diary> {
    tree_of(async move |r| {
        for step in steps.split(' ') {
            match step.parse() {
                Ok(count) => frames(r, count).await?,
                Err(_) => r.with(step, |diary, _| write(diary, step))?,
            }
        }
        Ok(())
    })
}

/// Moves to `new` after three frames of `old`, and plays on. A misfit gives its cause.
fn deploy(old: &Tree<Diary>, new: &Tree<Diary>) -> Result<String, String> {
    let snapshot = through_bytes(&after(3, old).0);
    let (tried, restored) =
        (Restore::new(&snapshot, [new]).dry_run(), Stage::restore(&snapshot, [new]));
    assert_eq!(tried.err(), restored.as_ref().err().cloned());
    match restored {
        Ok(mut stage) => {
            tick(&mut stage, 30);
            Ok(story(&mut stage))
        }
        Err(RestoreError::Progress { path, cause, .. }) if path == "npc/script" => Err(cause),
        Err(other) => panic!("{other}"),
    }
}

#[test]
fn what_lies_ahead_can_change_freely_and_a_deadline_stands() {
    let story = deploy(&doing("greet 1 pay 5 bow"), &doing("greet 9 pay 1 wave 2 leave"));
    assert_eq!(story.unwrap(), "0 greet, 1 pay, 6 wave, 8 leave");
}

#[test]
fn any_change_to_what_lies_behind_is_a_misfit_that_names_the_step() {
    for (new, cause) in [
        ("greet rewrad 1 pay 5", r#"now does `with("rewrad")` where it did `with("reward")`"#),
        ("reward greet 1 pay 5", r#"now does `with("reward")` where it did `with("greet")`"#),
        ("greet 1 pay 5", r#"now does `wait` where it did `with("reward")`"#),
        ("greet reward 1 tip pay 5", r#"now does `with("tip")` where it did `with("pay")`"#),
        ("greet reward 1 pay", "no longer does `wait` where it did"),
        ("greet", r#"no longer does `with("reward")` where it did"#),
    ] {
        let refusal = deploy(&doing("greet reward 1 pay 5"), &doing(new));
        assert_eq!(refusal, Err(format!("the routine {cause}")), "{new}");
    }
}

#[test]
fn so_is_a_change_to_what_is_awaited_or_to_a_results_type() {
    let race = tree_of(async |r| {
        tokio::select! { _ = frames(r, 1) => {}, _ = r.receive(&WORD) => {} }
        frames(r, 9).await
    });
    let held = tree_of(async |r| {
        let mut word = std::pin::pin!(r.receive(&WORD));
        word.as_mut().await.map(drop)
    });
    let join = tree_of(async |r| tokio::try_join!(frames(r, 1), r.receive(&WORD)).map(drop));
    let first = tree_of(
        async |r| tokio::select! { it = frames(r, 1) => it, _ = r.receive(&WORD) => Ok(()) },
    );
    let wider = tree_of(async |r| tokio::try_join!(r.receive(&WORD), frames(r, 1)).map(drop));
    assert_eq!(deploy(&race, &join).unwrap_err(), "the routine no longer does `wait` where it did");
    assert_eq!(
        deploy(&join, &first).unwrap_err(),
        r#"the routine no longer awaits `receive("word")` as it did"#
    );
    assert!(deploy(&held, &wider).unwrap_err().starts_with("the routine now does `wait` before"));

    let number = tree_of(async |r| r.with("loot", |_, _| 5).map(drop).and(frames(r, 9).await));
    let text =
        tree_of(async |r| r.with("loot", |_, _| String::new()).map(drop).and(frames(r, 9).await));
    assert!(
        deploy(&number, &text)
            .unwrap_err()
            .starts_with(r#"the result of `with("loot")` does not decode"#)
    );
}

#[test]
fn a_function_that_panics_in_its_replay_is_a_misfit() {
    let broken = tree_of(async |_| panic!("oops"));
    assert_eq!(deploy(&doing("9"), &broken).unwrap_err(), "the routine panicked: oops");
}

#[test]
fn a_misfit_can_start_again_and_winds_down_first_at_a_reload() {
    let (mut stage, _) = after(3, &doing("pay 9"));
    let (snapshot, new) = (through_bytes(&stage), doing("charge 1"));
    let repair = |diary: &mut Diary, _: &_| diary.push("refund".into());
    let mut heir = Restore::new(&snapshot, [&new]).restart_misfits(repair).into_stage().unwrap();
    stage.replace_tree(&new);
    [&mut stage, &mut heir].into_iter().for_each(|stage| tick(stage, 3));
    assert_eq!(
        [story(&mut stage), story(&mut heir)],
        ["0 pay, 3 charge", "0 pay, refund, 3 charge"]
    );
}

fn versioned(latest: u32) -> Tree<Diary> {
    tree_of(async move |r| {
        let version = r.version("gift", latest)?;
        if version >= 1 {
            r.with("gift", |diary, _| write(diary, "gift"))?;
        }
        frames(r, 5).await?;
        note(r, version)
    })
}

#[test]
fn a_version_tells_old_agents_from_new() {
    assert_eq!(deploy(&doing("5"), &versioned(2)).unwrap(), "5 0");
    assert_eq!(deploy(&versioned(1), &versioned(2)).unwrap(), "0 gift, 5 1");
    assert_eq!(told(&versioned(2)), "0 gift, 5 2, 5 Ok(())");
    let refusal = r#"`version("gift")` was 2, and this code knows only up to 1"#;
    assert_eq!(deploy(&versioned(2), &versioned(1)).unwrap_err(), refusal);

    let once = moved(&after(3, &doing("5")).0, &versioned(1));
    let mut twice = moved(&once, &versioned(2));
    tick(&mut twice, 3);
    assert_eq!(story(&mut twice), "5 0");
}

#[test]
fn a_finished_section_can_be_rewritten_and_a_running_one_cannot() {
    let quest = |step: &'static str, length| {
        tree_of(async move |r| {
            r.section("intro", async || r.with(step, |_, _| ()).and(frames(r, length).await))
                .await?;
            frames(r, 5).await?;
            note(r, step)
        })
    };
    assert_eq!(deploy(&quest("old", 1), &quest("new", 1)).unwrap(), "6 new");
    assert!(deploy(&quest("old", 9), &quest("new", 9)).unwrap_err().contains(r#"`with("old")`"#));
}

#[test]
fn a_running_tree_can_be_edited_as_any_tree_can() {
    let running = |name, steps: Vec<Branch>| {
        let walk = Tree::new(name, sequence(steps));
        tree_of(async move |r| r.run(&walk).await)
    };
    let old = running("walk", vec![pause("stride", 5)]);
    let edited = running("walk", vec![say("skipped"), pause("stride", 1), say("there")]);
    assert_eq!(deploy(&old, &edited).unwrap(), "5 there");
    assert_eq!(
        deploy(&old, &running("walk", vec![pause("hop", 5)])).unwrap_err(),
        r#"in `run("walk")`, it was running `walk/sequence/stride`, which the tree no longer has"#
    );
    assert!(deploy(&old, &running("ride", vec![pause("stride", 5)])).unwrap_err().contains("ride"));
}

#[test]
fn branches_that_have_moved_in_the_source_are_told_apart_by_their_names_and_durations() {
    async fn nap(r: Script, count: u32) -> Result<u32, Halt> {
        frames(r, count).await.map(|()| count)
    }
    let old =
        tree_of(async |r| note(r, tokio::select! { it = nap(r, 9) => it?, it = nap(r, 5) => it? }));
    let new = tree_of(async |r| {
        let padding = [0u8; 64];
        let winner = tokio::select! { it = nap(r, 9) => it?, it = nap(r, 5) => it? };
        note(r, winner + u32::from(padding[0]))
    });
    (0..20).for_each(|_| assert_eq!(deploy(&old, &new).unwrap(), "5 5"));
}

/// Runs a race at each of many laps, and then says who won.
macro_rules! racing {
    (|$r:ident| $($select:tt)+) => {
        tree_of(async |$r| {
            let mut winners = Vec::new();
            for _ in 0..30 {
                winners.push(tokio::select! { $($select)+ });
            }
            winners.dedup();
            frames($r, 9).await?;
            note($r, winners.join(" "))
        })
    };
}

async fn nap(r: Script, count: u32) -> Outcome {
    r.wait(FRAME * count).await
}

async fn walk(r: Script, count: u32) -> Outcome {
    r.run(&Tree::new("walk", sequence((0..count).map(|_| pause("step", 1)).collect::<Vec<_>>())))
        .await
}

#[test]
fn a_race_keeps_its_winner_when_its_durations_are_tuned_or_its_arms_swapped() {
    let old = racing!(|r| _ = nap(r, 0) => "short", _ = nap(r, 9) => "long");
    let tuned = racing!(|r| _ = nap(r, 3) => "short", _ = nap(r, 10) => "long");
    let biased = racing!(|r| biased; _ = nap(r, 3) => "short", _ = nap(r, 10) => "long");
    let direct = racing!(|r| biased; _ = frames(r, 0) => "short", _ = frames(r, 9) => "long");
    let swapped = racing!(|r| biased; _ = frames(r, 9) => "long", _ = frames(r, 0) => "short");
    for (old, new) in [(&old, &tuned), (&old, &biased), (&direct, &swapped)] {
        assert_eq!(deploy(old, new).unwrap(), "9 short");
    }
}

#[test]
fn a_race_of_one_helper_keeps_its_winner_or_is_a_misfit() {
    async fn moved(r: Script, count: u32) -> Outcome {
        r.run(&Tree::new(
            "walk",
            sequence((0..count).map(|_| pause("step", 1)).collect::<Vec<_>>()),
        ))
        .await
    }
    async fn grown(r: Script, count: u32) -> Outcome {
        let supplies = [1_u8; 400];
        walk(r, count).await.map(|()| _ = std::hint::black_box(supplies))
    }
    let old = racing!(|r| _ = walk(r, 0) => "near", _ = walk(r, 9) => "far");
    let new = racing!(|r| _ = moved(r, 0) => "near", _ = moved(r, 9) => "far");
    assert_eq!(deploy(&old, &new).unwrap(), "9 near");

    let new = racing!(|r| _ = grown(r, 0) => "near", _ = grown(r, 9) => "far");
    assert!(deploy(&old, &new).unwrap_err().ends_with("since the edit cannot be told apart"));
    let old = racing!(|r| biased; _ = walk(r, 9) => "far", _ = walk(r, 0) => "near");
    let new = racing!(|r| biased; _ = grown(r, 9) => "far", _ = grown(r, 0) => "near");
    assert_eq!(deploy(&old, &new).unwrap(), "9 near");
}
