//! A run on borrowed data.

use std::sync::mpsc;

use arborway::observe::Observer;
use arborway::prelude::*;
use arborway::{CancellationToken, Ending, EventKind};
use tokio::time::{sleep, timeout};

use super::SECOND;
use crate::support::{A, MAIL, STOPPED};

type Log = Vec<&'static str>;

struct Stall(Cx<Log, Log>);

impl Drop for Stall {
    fn drop(&mut self) {
        self.0.try_with(|player, market| [player, market].map(|log| log.push("left")));
    }
}

fn trade() -> Tree<Log, Log> {
    let haggle = action("haggle", async |cx: Cx<Log, Log>| {
        let _stall = Stall(cx);
        cx.with(|player, _| player.push("came"));
        cx.wait(SECOND * 10).await
    });
    Tree::new("trade", haggle.finally(effect("tidy", |player: &mut Log, _| player.push("tidied"))))
}

#[tokio::test(start_paused = true)]
async fn the_data_can_be_used_while_the_exit_is_kept() {
    let (mut player, mut market) = (vec!["sword"], Log::new());
    let exit = trade().run_mut_in(&mut player, &mut market).await;
    assert_eq!((player, market), (vec!["sword", "came", "left", "tidied"], vec!["left"]));
    assert_eq!((exit.outcome, exit.ending), (Ok(()), Ending::Finished));
}

#[tokio::test(start_paused = true)]
async fn dropping_it_is_a_force_stop_whose_guards_reach_agent_and_world() {
    let handler = tokio::spawn(async {
        let (mut player, mut market) = (vec!["sword"], Log::new());
        timeout(SECOND, trade().run_mut_in(&mut player, &mut market)).await.unwrap_err();
        (player, market)
    });
    assert_eq!(handler.await.unwrap(), (vec!["sword", "came", "left"], vec!["left"]));
}

#[tokio::test(start_paused = true)]
async fn a_token_stops_it_gracefully() {
    let (mut player, mut market, quit) = (Log::new(), Log::new(), CancellationToken::new());
    let run = trade().run_mut_in(&mut player, &mut market).request_stop_on(quit.clone());
    let (exit, ()) = tokio::join!(run, async {
        sleep(SECOND).await;
        quit.cancel();
    });
    assert_eq!((exit.outcome, player), (STOPPED, vec!["came", "left", "tidied"]));
}

#[tokio::test(start_paused = true)]
async fn it_has_a_board_a_mailbox_and_observers() {
    let collect = on_event(&MAIL, |gold: &mut u32, _, coins| *gold += coins);
    let tree = Tree::new("collect", sequence((wait_until(A.is(true)), collect)));
    let (mut gold, (sender, kinds)) = (1, mpsc::channel());
    let observer = Observer::new(move |event| sender.send(event.kind.clone()).unwrap());
    let run = tree.run_mut(&mut gold).add_observer(observer);
    run.board().set(&A, true);
    run.mailbox().send(&MAIL, 20).unwrap();
    assert_eq!((run.await.outcome, gold), (Ok(()), 21));
    assert_eq!(kinds.try_iter().filter(|kind| *kind == EventKind::Started).count(), 3);
}

#[tokio::test(start_paused = true)]
async fn it_is_suspended_with_a_copy_of_the_agent() {
    let earn = || effect("earn", |gold: &mut u32, _| *gold += 1);
    let tree = Tree::new("work", sequence((earn(), wait(SECOND * 2), earn())));
    let (mut gold, leave) = (0, CancellationToken::new());
    let (exit, ()) = tokio::join!(tree.run_mut(&mut gold).suspend_on(leave.clone()), async {
        sleep(SECOND).await;
        leave.cancel();
    });
    assert_eq!((gold, tree.restore(exit.snapshot().unwrap()).unwrap().await.agent), (1, 2));
}

#[tokio::test(start_paused = true)]
async fn a_panic_leaves_the_agent_with_its_owner() {
    let trip = effect("trip", |gold: &mut u32, _| -> bool {
        *gold += 1;
        panic!("tripped")
    });
    let mut gold = 7;
    let exit = Tree::new("trip", trip).run_mut(&mut gold).await;
    assert_eq!((exit.ending, gold), (Ending::Panicked, 8));
}
