//! An awaited tree is suspended by a token, and resumed elsewhere.

use arborway::{Ending, Restore, RestoreError};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::*;

fn mage() -> Tree<Diary> {
    Tree::new("mage", cast(8).finally(say("rest")))
}

/// Half a frame keeps the suspension clear of the run's own timers.
async fn suspended_in_mid_cast() -> Exit<Diary> {
    let token = CancellationToken::new();
    let run = tokio::spawn(mage().run(Diary::new()).frame_period(FRAME).suspend_on(token.clone()));
    sleep(FRAME * 5 / 2).await;
    token.cancel();
    run.await.unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_suspended_run_waits_out_only_what_was_left() {
    let exit = suspended_in_mid_cast().await;
    assert_eq!((exit.outcome, exit.ending), (Err(Halt::Suspended), Ending::Suspended));
    assert_eq!(exit.agent, ["0 pay"], "no cleanup runs");
    let bytes = exit.snapshot().unwrap().to_bytes();

    sleep(FRAME * 1000).await;
    let began = Instant::now();
    let run = mage().restore(&Snapshot::from_bytes(&bytes).unwrap()).unwrap();
    let exit = run.frame_period(FRAME).await;
    assert_eq!((exit.outcome, began.elapsed()), (Ok(()), FRAME * 11 / 2));
    assert_eq!(exit.agent, ["0 pay", "8 hit", "8 rest"]);
    assert_eq!(exit.snapshot(), Err(arborway::SnapshotError::NotSuspended));
}

#[tokio::test(start_paused = true)]
async fn a_suspended_run_can_go_on_on_a_stage() {
    let exit = suspended_in_mid_cast().await;
    let mut stage = Stage::restore(exit.snapshot().unwrap(), [&mage()]).unwrap();
    tick(&mut stage, 6);
    assert_eq!(story(&mut stage), "0 pay, 8 hit, 8 rest");
}

#[tokio::test(start_paused = true)]
async fn one_agent_of_a_stage_can_be_awaited_even_if_it_was_paused() {
    let tree = mage();
    let mut stage = Stage::new();
    let [_, id] = [(); 2].map(|()| stage.spawn(&tree, Diary::new()));
    tick(&mut stage, 3);
    stage.pause(id).unwrap();
    let both = stage.snapshot().unwrap();
    assert_eq!(tree.restore(&both).unwrap_err(), RestoreError::NotOneAgent(2));
    tick(&mut stage, 20);

    let (one, began) = (stage.snapshot_of([id]).unwrap(), Instant::now());
    let run = Restore::new(&one, [&tree]).into_run(()).unwrap();
    let exit = tokio::time::timeout(FRAME * 99, run).await.unwrap();
    assert_eq!((exit.outcome, exit.agent.len(), began.elapsed()), (Ok(()), 3, FRAME * 6));
}
