//! What a replay could not repeat is an error on the first host.

use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokio::sync::{Mutex, oneshot};

use super::*;

const FOREIGN: &str = "npc/script: the routine awaits a future that its journal cannot see; \
    put that inside `r.call`, or use a method of `r`";

fn ends(tree: &Tree<Diary>) -> String {
    play(tree, |_| false, |_, _, _| {})
}

#[tokio::test]
async fn a_foreign_future_is_an_error_in_the_frame_that_awaits_it() {
    async fn after_a_frame(r: Script, foreign: impl Future) -> Outcome {
        frames(r, 1).await?;
        foreign.await;
        frames(r, 5).await
    }
    let hour = Duration::from_secs(3_600);
    let trees = [
        tree_of(move |r| after_a_frame(r, tokio::time::sleep(hour))),
        tree_of(|r| after_a_frame(r, std::future::pending::<()>())),
        tree_of(|r| after_a_frame(r, tokio::task::yield_now())),
        tree_of(move |r| after_a_frame(r, tokio::time::timeout(hour, frames(r, 9)))),
        // These two are ready at once.
        tree_of(|r| after_a_frame(r, async { *Mutex::new(1).lock().await })),
        tree_of(|r| {
            let (sender, receiver) = oneshot::channel();
            sender.send(1).unwrap();
            after_a_frame(r, receiver)
        }),
    ];
    for (index, tree) in trees.iter().enumerate() {
        assert_eq!(ends(tree), format!("1 {FOREIGN}"), "tree {index}");
    }
}

#[test]
fn one_beside_a_set_of_steps_is_an_error_as_soon_as_it_moves_the_routine_on() {
    let token = arborway::CancellationToken::new();
    let seen = token.clone();
    let tree = tree_of(async move |r| {
        let mut set = FuturesUnordered::from_iter([frames(r, 9)]);
        tokio::select! { _ = set.next() => Ok(()), () = seen.cancelled() => note(r, "cancelled") }
    });
    let cancel = |_: &mut _, _, frame| {
        if frame == 3 {
            token.cancel();
        }
    };
    assert_eq!(play(&tree, |_| false, cancel), format!("3 {FOREIGN}"));
}

#[test]
fn a_cx_works_only_inside_a_step() {
    let direct = tree_of(async |_| {
        Cx::<Diary>::current().with(|diary, _| diary.clear());
        Ok(())
    });
    assert!(ends(&direct).starts_with("0 npc/script: panicked: a routine used a `Cx`"));
    let within = tree_of(async |r| note(r, r.with("id", |_, _| Cx::<Diary>::current().id())?));
    assert_eq!(told(&within), "0 0v0, 0 Ok(())");
}

#[test]
fn a_step_inside_another_is_an_error() {
    let trees = [
        tree_of(async |r| r.with("outer", |_, _| r.random().is_ok()).map(drop)),
        tree_of(async |r| r.call("outer", async |_| r.random()).await.map(drop)),
    ];
    for tree in &trees {
        assert!(
            ends(tree).starts_with("0 npc/script: `random` is inside the closure of another step")
        );
    }
}

#[test]
fn a_result_that_would_not_come_back_as_it_is_is_an_error() {
    let tree = tree_of(async |r| r.with("take", |_, _| Some(())).map(drop));
    let error = "0 npc/script: the result of `with(\"take\")` cannot be journalled: `Some(())`";
    assert!(ends(&tree).starts_with(error));
}

#[test]
fn a_routine_that_ignores_its_error_still_ends_with_it() {
    let tree = tree_of(async |r| {
        loop {
            let _ = r.with("take", |_, _| Some(()));
            let _ = frames(r, 0).await;
        }
    });
    assert!(ends(&tree).contains("cannot be journalled"));
}

#[test]
fn a_routine_is_no_use_outside_its_function() {
    let tree = tree_of(async |r| {
        r.run(&Tree::new("inner", effect("cheat", move |_: &mut Diary, _| r.random().map(drop))))
            .await
    });
    assert!(ends(&tree).contains("a `Routine` was used outside its function"));
}
