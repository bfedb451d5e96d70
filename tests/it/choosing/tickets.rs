//! Work that the game's own systems do.

use arborway::prelude::*;
use arborway::testing::{FRAME, Trial};
use futures::FutureExt;

type Jobs = Vec<Ticket>;

fn job() -> Boxed<(), Jobs> {
    request("job", |(): &mut (), jobs: &mut Jobs, ticket| jobs.push(ticket)).boxed()
}

fn issued(root: Boxed<(), Jobs>) -> (Trial<(), Jobs>, Ticket) {
    let mut trial = Trial::in_world(root, (), Vec::new());
    assert_eq!(trial.ticks(3).world().len(), 1);
    let ticket = trial.world_mut().remove(0);
    (trial, ticket)
}

#[test]
fn the_leaf_ends_on_the_frame_after_the_game_answers_fails_or_drops_the_ticket() {
    let replies: [(fn(Ticket), _); 3] = [
        (|ticket| ticket.answer(()).unwrap(), Ok(())),
        (|ticket| ticket.fail().unwrap(), Err(Halt::Failed)),
        (drop, Err(Halt::Failed)),
    ];
    for (reply, outcome) in replies {
        let (mut trial, ticket) = issued(job());
        assert_eq!((ticket.agent(), ticket.is_withdrawn()), (trial.stage().1, false));
        reply(ticket);
        assert_eq!(trial.tick().outcome(), Some(outcome));
    }
}

#[test]
fn either_kind_of_stop_withdraws_the_ticket() {
    for stop in [Trial::request_stop, Trial::force_stop] {
        let (mut trial, mut ticket) = issued(job());
        assert_eq!(ticket.withdrawn().now_or_never(), None);
        assert_eq!(stop(&mut trial).tick().outcome(), Some(Err(Halt::Stopped)));
        assert_eq!(ticket.withdrawn().now_or_never(), Some(()));
        assert!(ticket.fail().is_err());
    }
}

#[test]
fn a_late_answer_is_refused_and_not_credited_to_the_next_lap() {
    let (mut trial, late) = issued(job().timeout(FRAME * 5).retry(None).boxed());
    assert!(trial.ticks(3).world().len() == 1 && late.is_withdrawn());
    assert!(late.answer(()).is_err());
    assert_eq!(trial.tick().outcome(), None);
    trial.world_mut().remove(0).answer(()).unwrap();
    assert_eq!(trial.tick().outcome(), Some(Ok(())));
}

#[tokio::test(start_paused = true)]
async fn another_task_answers_a_run_with_a_value() {
    let ask = action("ask", async |cx: Cx<u32>| {
        let price = cx.request(|_, _, ticket| {
            tokio::spawn(async move {
                tokio::time::sleep(FRAME).await;
                ticket.answer(12)
            });
        });
        let price = price.await?;
        cx.with(|paid, _| *paid = price);
        Ok(())
    });
    assert_eq!(Tree::new("buyer", ask).run(0).await.agent, 12);
}
