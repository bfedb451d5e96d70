//! `select!`, `join!` and the like keep their winners and their order.

use std::sync::Mutex;

use futures::StreamExt;
use futures::stream::FuturesUnordered;

use super::*;

#[test]
fn a_branch_that_lost_stays_lost_and_its_message_is_left() {
    let tree = tree_of(async |r| {
        let answer = tokio::select! {
            word = r.receive(&WORD) => Some(word?),
            patience = frames(r, 4) => patience.map(|()| None)?,
        };
        frames(r, 6).await?;
        note(r, format!("{answer:?} {}", r.receive(&WORD).await?))
    });
    assert_eq!(told_with(&tree, words([(2, 1), (3, 2)])), "8 Some(1) 2, 8 Ok(())");
    assert_eq!(told_with(&tree, words([(6, 1)])), "10 None 1, 10 Ok(())");
}

#[test]
fn a_tie_goes_to_the_first_branch_of_a_biased_select() {
    let tree = tree_of(async |r| {
        let late = async {
            frames(r, 1).await?;
            frames(r, 2).await
        };
        let winner = tokio::select! { biased; _ = late => "first", _ = frames(r, 3) => "second" };
        frames(r, 2).await?;
        note(r, winner)
    });
    assert_eq!(told(&tree), "5 first, 5 Ok(())");
}

#[test]
fn joined_branches_end_in_the_order_that_they_did() {
    let tree = tree_of(async |r| {
        let order = Mutex::new(Vec::new());
        let arrive =
            async |name, count| frames(r, count).await.map(|()| order.lock().unwrap().push(name));
        tokio::try_join!(arrive("far", 5), arrive("near", 2), arrive("mid", 3))?;
        frames(r, 3).await?;
        note(r, order.into_inner().unwrap().join(" "))
    });
    assert_eq!(told(&tree), "8 near mid far, 8 Ok(())");
}

async fn fight(r: Script, foe: &'static str) -> Result<(&'static str, u32), Halt> {
    let health = r.with("size up", |_, _| foe.len() as u32)?;
    frames(r, 1).await?;
    frames(r, health).await.map(|()| (foe, health))
}

#[test]
fn one_helper_in_two_branches_that_are_polled_at_random_keeps_its_own_results() {
    let tree = tree_of(async |r| {
        let mut beaten = Vec::new();
        for _ in 0..8 {
            beaten.push(tokio::select! {
                won = fight(r, "troll") => won?,
                won = fight(r, "orc") => won?,
                won = fight(r, "dragon") => won?,
            });
        }
        beaten.dedup();
        note(r, format!("{beaten:?}"))
    });
    assert_eq!(told(&tree), r#"32 [("orc", 3)], 32 Ok(())"#);
}

#[test]
fn a_tie_that_was_settled_at_random_stays_as_it_was_settled() {
    let tree = tree_of(async |r| {
        let (mut kept, mut said) = (String::new(), String::new());
        for _ in 0..12 {
            let winner = tokio::select! {
                _ = async { frames(r, 1).await } => 'a',
                _ = async { frames(r, 1).await } => 'b',
            };
            kept.push(winner);
            said.push(r.with("say", |_, _| winner)?);
        }
        note(r, kept == said)
    });
    assert_eq!(told(&tree), "12 true, 12 Ok(())");
}

#[test]
fn so_does_a_closure_that_two_branches_share() {
    let tree = tree_of(async |r| {
        let fight = async |foe: &'static str| {
            let health = r.with("size up", |_, _| foe.len() as u32)?;
            let duel = Tree::new("duel", sequence((pause("fight", health), say(foe))));
            r.run(&duel).await.map(|()| (foe, health))
        };
        let won = tokio::select! { won = fight("troll") => won?, won = fight("orc") => won? };
        frames(r, 2).await?;
        note(r, format!("{won:?}"))
    });
    assert_eq!(told(&tree), r#"3 orc, 5 ("orc", 3), 5 Ok(())"#);
}

#[test]
fn too_many_such_selects_are_refused_rather_than_guessed() {
    let tree = tree_of(async |r| {
        let fight = async |foe: &'static str| {
            let health = r.with("size up", |_, _| foe.len() as u32)?;
            r.wait(FRAME * health + FRAME * u32::from(foe == "orc")).await
        };
        loop {
            tokio::select! { won = fight("troll") => won?, won = fight("orc") => won? }
        }
    });
    let refusal = Stage::restore(&through_bytes(&after(200, &tree).0), [&tree]).unwrap_err();
    assert!(refusal.to_string().ends_with("cannot be told apart; make it `biased`"), "{refusal}");
}

#[test]
fn an_unordered_set_gives_its_results_in_one_order() {
    let tree = tree_of(async |r| {
        // The first three are due within one frame, and not in the order that they began.
        let lengths = [FRAME * 3, FRAME * 5 / 2, FRAME * 3, FRAME, FRAME * 7];
        let nap = |(place, length)| async move { r.wait(length).await.map(|()| place) };
        let mut naps: FuturesUnordered<_> = lengths.into_iter().enumerate().map(nap).collect();
        let mut order = Vec::new();
        while let Some(place) = naps.next().await {
            order.push(place?);
            frames(r, u32::from(order.len() == 1)).await?;
        }
        note(r, format!("{order:?}"))
    });
    assert_eq!(told(&tree), "7 [3, 0, 1, 2, 4], 7 Ok(())");
}

#[test]
fn ten_times_the_branches_take_ten_times_the_polls() {
    let polls_for = |count: u32| {
        let polls = Arc::new(AtomicU32::new(0));
        let counter = Arc::clone(&polls);
        let tree = tree_of(async move |r| {
            let branch = |index: u32| {
                let (mut nap, counter) = (Box::pin(frames(r, 1 + index % 4)), &counter);
                std::future::poll_fn(move |task| {
                    counter.fetch_add(1, Relaxed);
                    nap.as_mut().poll(task)
                })
            };
            futures::future::try_join_all((0..count).map(branch)).await.map(drop)
        });
        assert_eq!(play(&tree, |frame| frame == 2, |_, _, _| {}), "4 Ok(())");
        polls.load(Relaxed)
    };
    let (few, many) = (polls_for(200), polls_for(2_000));
    assert!(many <= few * 10, "{few} polls, and then {many}");
}

#[test]
fn a_step_can_be_held_while_others_are_awaited() {
    let tree = tree_of(async |r| {
        let mut closing = std::pin::pin!(frames(r, 8));
        loop {
            tokio::select! { biased;
                closed = &mut closing => break closed,
                word = r.receive(&WORD) => {
                    frames(r, 3).await?;
                    note(r, word?)?;
                }
            }
        }
    });
    assert_eq!(told_with(&tree, words([(1, 1), (2, 2), (7, 3)])), "4 1, 7 2, 10 3, 10 Ok(())");
}

#[test]
fn a_call_that_keeps_waking_itself_in_a_set_does_not_hold_up_the_frame() {
    let tree = tree_of(async |r| {
        let spin = |task: &mut std::task::Context<'_>| {
            task.waker().wake_by_ref();
            std::task::Poll::<Outcome>::Pending
        };
        let mut set = FuturesUnordered::from_iter([r.call("spin", |_| std::future::poll_fn(spin))]);
        tokio::select! { ended = set.next() => ended.unwrap(), waited = frames(r, 3) => waited }
    });
    assert_eq!(told(&tree), "3 Ok(())");
}

#[test]
fn a_tie_in_a_join_that_takes_turns_does_not_depend_on_moves() {
    let tree = tree_of(async |r| {
        let grab = async |who| {
            frames(r, 2).await?;
            r.call("ask", async |_| Ok(())).await?;
            note(r, who)
        };
        tokio::try_join!(grab("ann"), grab("bob"), grab("cy")).map(drop)
    });
    assert_eq!(told(&tree), "2 ann, 2 bob, 2 cy, 2 Ok(())");
}

#[test]
fn a_biased_select_in_such_a_join_keeps_its_bias() {
    let tree = tree_of(async |r| {
        let race = async {
            let older = frames(r, 3);
            let winner =
                tokio::select! { biased; _ = frames(r, 3) => "first", _ = older => "second" };
            note(r, winner)
        };
        tokio::try_join!(race, async { frames(r, 3).await }).map(drop)
    });
    assert_eq!(told(&tree), "3 first, 3 Ok(())");
}

async fn drill(r: Script, count: u32) -> Outcome {
    r.run(&Tree::new("drill", pause("drill", count))).await
}

/// Its steps are in a box, and differ only inside their trees.
async fn squad(r: Script, name: &'static str, lengths: [u32; 2]) -> Result<&'static str, Halt> {
    futures::future::try_join_all(lengths.map(|count| drill(r, count))).await.map(|_| name)
}

#[test]
fn branches_that_only_their_random_order_tells_apart_fail_on_the_first_host() {
    let random = tree_of(async |r| {
        tokio::select! { it = squad(r, "red", [2, 3]) => it, it = squad(r, "blue", [8, 9]) => it }
            .map(drop)
    });
    let boxed = tree_of(async |r| {
        tokio::select! { it = Box::pin(drill(r, 2)) => it, it = Box::pin(drill(r, 9)) => it }
    });
    let error = r#"0 npc/script: two branches of a `select!` begin with `run("drill")`, and a replay could not tell them apart; make it `biased`"#;
    assert_eq!([told(&random), told(&boxed)], [error; 2]);
}

#[test]
fn such_branches_carry_on_if_their_order_is_not_random() {
    let tree = tree_of(async |r| {
        let (blue, red) = (|| squad(r, "blue", [4, 5]), || squad(r, "red", [2, 3]));
        let raced = tokio::select! { biased; it = blue() => it?, it = red() => it? };
        let joined = tokio::try_join!(blue(), red())?;
        let timed = tokio::select! { it = red() => it?, _ = frames(r, 9) => "late" };
        note(r, format!("{raced} {joined:?} {timed}"))
    });
    assert_eq!(told(&tree), r#"11 red ("blue", "red") red, 11 Ok(())"#);
}

#[test]
fn a_branch_that_wins_before_the_others_begin_stays_the_winner() {
    async fn approach(r: Script, distance: u32) -> Result<u32, Halt> {
        if !r.with("is near", |_, _| distance == 0)? {
            r.wait(FRAME * distance).await?;
        }
        Ok(distance)
    }
    async fn heckle(r: Script) -> Result<u32, Halt> {
        r.with("shout", |_, _| ())?;
        frames(r, 4).await.map(|()| 4)
    }
    let tree = tree_of(async |r| {
        let first = tokio::select! { it = approach(r, 0) => it?, it = heckle(r) => it? };
        let second = tokio::select! { it = approach(r, 0) => it?, it = approach(r, 7) => it? };
        frames(r, 30).await?;
        note(r, first + second)
    });
    assert_eq!(told(&tree), "30 0, 30 Ok(())");
}
