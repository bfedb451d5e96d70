//! Sections, laps and the journal's limits.

use super::*;

fn size_after(frames: u32, tree: &Tree<Diary>) -> usize {
    after(frames, tree).0.snapshot().unwrap().to_bytes().len()
}

async fn dawdle(r: Script, steps: u32) -> Result<u32, Halt> {
    let mut sum = 0;
    for step in 0..steps {
        frames(r, 1).await?;
        sum += r.with("count", |_, _| step)?;
    }
    Ok(sum)
}

#[test]
fn a_finished_section_shrinks_to_its_result() {
    let tree = tree_of(async |r| {
        let sums = tokio::try_join!(r.section("long", async || dawdle(r, 30).await), dawdle(r, 2))?;
        frames(r, 5).await?;
        note(r, format!("{sums:?}"))
    });
    assert_eq!(told(&tree), "35 (435, 1), 35 Ok(())");
    assert!(size_after(32, &tree) + 400 < size_after(30, &tree));
}

#[test]
fn laps_hand_their_state_on_and_keep_no_past() {
    let counting = |laps: u32| {
        tree_of(async move |r| {
            let lap = async |(done, sum): (u32, u32)| {
                let sum = sum + dawdle(r, 3).await?;
                Ok(if done + 1 < laps { Continue((done + 1, sum)) } else { Break(sum) })
            };
            note(r, r.laps("rounds", (0, 0), lap).await?)
        })
    };
    assert_eq!(told(&counting(4)), "12 12, 12 Ok(())");
    let (young, old) =
        (size_after(2, &counting(u32::MAX)), size_after(100_001, &counting(u32::MAX)));
    assert!(old < young + 24, "{young} bytes, and then {old}");
}

#[test]
fn a_full_journal_ends_the_routine_with_an_error_that_says_what_to_use() {
    let spin = tree_of(async |r| {
        loop {
            r.with("tally", |_, _| ())?;
        }
    });
    let hoard = tree_of(async |r| {
        loop {
            r.with("tally", |_, _| "x".repeat(1 << 20))?;
        }
    });
    for tree in [spin, hoard] {
        let error = play(&tree, |_| false, |_, _, _| {});
        assert!(
            error.starts_with("0 npc/script: the journal is full at `with(\"tally\")`"),
            "{error}"
        );
        assert!(error.contains("`r.laps`") && error.contains("`r.section`"));
    }
}

#[test]
fn a_journal_at_its_limit_is_restored() {
    let tree = tree_of(async |r| {
        (1..1 << 16).try_for_each(|_| r.with("tally", |_, _| ()))?;
        frames(r, 1).await
    });
    assert_eq!(play(&tree, |_| true, |_, _, _| {}), "1 Ok(())");
}

#[test]
fn a_routine_that_runs_itself_is_refused_before_the_stack_is_gone() {
    fn endless() -> Tree<Diary> {
        tree_of(async |r| {
            frames(r, 1).await?;
            r.run(&endless()).await
        })
    }
    let error = play(&endless(), |_| true, |_, _, _| {});
    assert!(
        error.ends_with("`run(\"npc\")` nests more than 32 sections and trees deep"),
        "{error}"
    );
    assert!(error.starts_with("33 "));
}

#[test]
fn a_guard_that_a_section_captured_is_not_dropped_again() {
    struct Lock(Script);

    impl Drop for Lock {
        fn drop(&mut self) {
            let _ = note(self.0, "unlocked");
        }
    }

    let tree = tree_of(async |r| {
        let lock = Arc::new(Lock(r));
        r.section("locked", async move || frames(lock.0, 2).await).await?;
        frames(r, 3).await
    });
    assert_eq!(told(&tree), "2 unlocked, 5 Ok(())");
}
