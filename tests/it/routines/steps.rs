//! Each kind of step is done once, and gives the same result after a move.

use std::sync::Mutex;

use super::*;

#[test]
fn a_loop_and_a_helper_that_is_called_twice_do_each_step_once() {
    async fn pay(r: Script, amount: usize) -> Result<usize, Halt> {
        note(r, format!("pay {amount}"))?;
        frames(r, 2).await?;
        r.with("count", |diary, _| diary.len() * amount)
    }
    let tree = tree_of(async |r| {
        for wave in 0..3 {
            note(r, format!("wave {wave}"))?;
            frames(r, 3).await?;
        }
        note(r, pay(r, 10).await? + pay(r, 100).await?)
    });
    assert_eq!(
        told(&tree),
        "0 wave 0, 3 wave 1, 6 wave 2, 9 pay 10, 11 pay 100, 13 540, 13 Ok(())"
    );
}

#[test]
fn a_message_that_was_read_is_kept_and_the_next_is_left_for_later() {
    let tree = tree_of(async |r| {
        let first = r.receive(&WORD).await?;
        frames(r, 6).await?;
        note(r, format!("{first} then {}", r.receive(&WORD).await?))
    });
    assert_eq!(told_with(&tree, words([(2, 7), (4, 9)])), "8 7 then 9, 8 Ok(())");
}

#[test]
fn the_clock_dice_and_keys_give_what_they_gave() {
    const TARGET: Key<Option<u8>> = Key::new("target");
    let tree = tree_of(async |r| {
        let (began, roll, unset) = (r.now()?, r.random()?, r.get(&TARGET)?);
        r.set(&TARGET, None)?;
        let empty = r.get(&TARGET)?;
        frames(r, 2).await?;
        r.set(&TARGET, Some(3))?;
        frames(r, 2).await?;
        let (took, is_new) = (r.now()? - began, r.random()? != roll);
        note(r, format!("{took:?} {is_new} {unset:?} {empty:?} {:?} {roll}", r.get(&TARGET)?))
    });
    assert!(told(&tree).starts_with("4 40ms true None Some(None) Some(Some(3)) 0."));
}

#[test]
fn a_summoner_has_one_imp_however_often_it_moves_or_is_reloaded() {
    let imp = Tree::new("imp", on_event(&WORD, |_: &mut Diary, _, word| word == 1));
    let boss = || {
        let imp = imp.clone();
        tree_of(async move |r| {
            let id = r.spawn_owned(&imp, Diary::new())?;
            frames(r, 6).await?;
            r.send(id, &WORD, 2)?;
            let exit = r.exit_of(id).await?;
            note(r, format!("{exit:?} {:?}", r.send(id, &WORD, 1)))
        })
    };
    let (mut stage, id) = after(1, &boss());
    for _ in 0..3 {
        stage = Stage::restore(&through_bytes(&stage), [&boss(), &imp]).unwrap();
        tick(&mut stage, 1);
        stage.replace_tree(&boss());
        tick(&mut stage, 1);
    }
    assert_eq!(stage.drain_exits().count(), 1);
    stage = Stage::restore(&through_bytes(&stage), [&boss(), &imp]).unwrap();
    assert_eq!(stage.agents().map(|(id, _)| id).collect::<Vec<_>>(), [id]);
    tick(&mut stage, 1);
    assert_eq!(story(&mut stage), "7 Some(Err(Failed)) Err(Failed)");
}

#[test]
fn an_answer_between_two_ticks_is_kept_and_a_ticket_without_one_is_issued_again() {
    let tickets = Arc::new(Mutex::new(Vec::<Ticket<u32>>::new()));
    let desk = Arc::clone(&tickets);
    let tree = tree_of(async move |r| {
        let ask = || r.request("path", |_, _, ticket| desk.lock().unwrap().push(ticket));
        note(r, format!("{:?} {:?}", ask().await, ask().await))
    });
    let next = || tickets.lock().unwrap().pop().unwrap();
    let (host, _) = after(1, &tree);
    let (mut stage, old) = (moved(&host, &tree), next());
    drop(host);
    assert!(old.is_withdrawn());
    tick(&mut stage, 1);
    next().answer(12).unwrap();
    stage = moved(&stage, &tree);
    tick(&mut stage, 1);
    next().fail().unwrap();
    stage = moved(&moved(&stage, &tree), &tree);
    tick(&mut stage, 1);
    assert_eq!(story(&mut stage), "3 Ok(12) Err(Failed)");
    assert!(tickets.lock().unwrap().is_empty());
}

#[test]
fn a_snapshot_does_not_disturb_a_ticket() {
    let desk = Arc::new(Mutex::new(None::<Ticket<u32>>));
    let slot = Arc::clone(&desk);
    let tree = tree_of(async move |r| {
        note(r, r.request("path", |_, _, ticket| *slot.lock().unwrap() = Some(ticket)).await?)
    });
    let (mut stage, _) = after(1, &tree);
    stage.snapshot().unwrap();
    tick(&mut stage, 1);
    desk.lock().unwrap().take().unwrap().answer(5).unwrap();
    stage.snapshot().unwrap();
    tick(&mut stage, 1);
    assert_eq!(story(&mut stage), "2 5");
}

#[test]
fn the_cause_of_an_error_outlasts_a_move_during_the_cleanup() {
    let tree = tree_of(async |r| {
        let parsed = r.call("parse", async |_| "x".parse::<u8>().or_error()).await;
        frames(r, 3).await?;
        parsed.map(drop)
    });
    assert_eq!(told(&tree), "3 npc/script: invalid digit found in string");
}

#[test]
fn a_loop_that_takes_no_time_yields_a_frame_after_128_steps() {
    let tree = tree_of(async |r| {
        for _ in 0..300 {
            frames(r, 0).await?;
        }
        r.laps("count", 0, async |n: u32| Ok(if n < 300 { Continue(n + 1) } else { Break(()) }))
            .await
    });
    assert_eq!(told(&tree), "4 Ok(())");
}

#[test]
fn a_waiting_routine_is_not_polled_even_while_its_tree_or_its_sibling_is_busy() {
    let polls = Arc::new(AtomicU32::new(0));
    let busy = || step("busy", |_: &mut Diary, _, _: Step| Progress::Running);
    let (counter, patrol) = (Arc::clone(&polls), Tree::new("patrol", busy()));
    let script = routine("script", async move |r: Script| {
        let mut all = std::pin::pin!(async {
            tokio::select! {
                ended = r.run(&patrol) => ended,
                word = r.receive(&WORD) => note(r, word?),
                waited = frames(r, 1_000) => waited,
            }
        });
        std::future::poll_fn(|task| {
            counter.fetch_add(1, Relaxed);
            all.as_mut().poll(task)
        })
        .await
    });
    let (mut stage, id) = after(1, &Tree::new("npc", race((busy(), script))));
    let at_first = polls.load(Relaxed);
    tick(&mut stage, 100);
    assert_eq!(polls.load(Relaxed), at_first);
    stage.send(id, &WORD, 4).unwrap();
    tick(&mut stage, 1);
    assert_eq!(story(&mut stage), "101 4");

    let (mut stage, _) = after(2, &tree_of(|r| frames(r, 100)));
    tick(&mut stage, 1);
    assert_eq!(stage.figures().polls, 0);
}

#[tokio::test(start_paused = true)]
async fn an_awaited_routine_is_suspended_and_carries_on() {
    let walk = Tree::new("walk", sequence((pause("stride", 4), say("there"))));
    let tree = tree_of(async move |r| {
        note(r, "off")?;
        r.run(&walk).await?;
        let slept = r
            .call("nap", async |_| {
                tokio::time::sleep(FRAME * 2).await;
                Ok(())
            })
            .await;
        note(r, format!("{slept:?}"))
    });
    let token = arborway::CancellationToken::new();
    let run = tokio::spawn(tree.run(Diary::new()).frame_period(FRAME).suspend_on(token.clone()));
    tokio::time::sleep(FRAME * 2).await;
    token.cancel();
    let exit =
        tree.restore(run.await.unwrap().snapshot().unwrap()).unwrap().frame_period(FRAME).await;
    let said: Vec<_> = exit.agent.iter().map(|line| line.split_once(' ').unwrap().1).collect();
    assert_eq!(said, ["off", "there", "Ok(())"]);
}

#[tokio::test]
async fn a_restore_works_in_a_task_that_has_spent_its_budget() {
    let tree = tree_of(async |r| {
        tokio::select! { waited = frames(r, 1) => waited?, word = r.receive(&WORD) => word.map(drop)? }
        frames(r, 2).await
    });
    let (stage, _) = after(2, &tree);
    while tokio::task::coop::has_budget_remaining() {
        tokio::task::consume_budget().await;
    }
    let mut heir = moved(&stage, &tree);
    tick(&mut heir, 2);
    assert_eq!(heir.drain_exits().next().unwrap().1.outcome, Ok(()));
}
