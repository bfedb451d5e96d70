//! Stops, and cleanups that survive a move.

use arborway::{Ending, StopCause};

use super::*;

#[test]
fn a_stop_is_reported_once_and_its_cleanup_survives_a_move() {
    let tree = tree_of(async |r| {
        let waits = tokio::join!(frames(r, 3), frames(r, 50), r.receive(&WORD));
        note(r, format!("{waits:?}"))?;
        frames(r, 4).await?;
        note(r, "cleaned")
    });
    assert_eq!(
        told_with(&tree, stop_at(5)),
        "5 (Ok(()), Err(Stopped), Err(Stopped)), 9 cleaned, 9 Err(Stopped)"
    );
}

#[test]
fn a_shield_leaves_the_stop_for_the_next_step() {
    let walk = Tree::new("walk", sequence((pause("stride", 3), say("there"))));
    let tree = tree_of(async move |r| {
        let shielded = r.shield(async { frames(r, 4).await.and(r.run(&walk).await) }).await;
        note(r, format!("{shielded:?} {:?} {:?}", frames(r, 9).await, frames(r, 1).await))
    });
    assert_eq!(
        told_with(&tree, stop_at(2)),
        "7 there, 8 Ok(()) Err(Stopped) Ok(()), 8 Err(Stopped)"
    );
}

#[test]
fn a_stop_goes_into_sections_and_trees_and_comes_back_once_they_have_wound_down() {
    let (post, bow) =
        (sentry("post", 3), Tree::new("bow", sequence((pause("bow", 2), say("bowed")))));
    let tree = tree_of(async move |r| {
        let ended = r.section("duty", async || r.run(&post).await).await;
        note(r, format!("{ended:?}"))?;
        r.run(&bow).await
    });
    assert_eq!(
        told_with(&tree, stop_at(2)),
        "0 post, 2 leaves, 5 left, 5 Err(Stopped), 7 bowed, 7 Err(Stopped)"
    );
}

#[test]
fn a_leaf_in_a_tree_is_told_why_it_is_stopped() {
    let why = effect("why", |diary: &mut Diary, _| {
        let reason = Cx::<Diary>::current().stop_reason().unwrap();
        write(diary, &format!("{:?} {:?}", reason.cause, reason.by));
    });
    let inner = Tree::new("inner", idle().finally(why));
    let script = routine("script", async move |r: Script| {
        tokio::select! { ended = r.run(&inner) => ended?, waited = frames(r, 2) => waited? }
        r.run(&inner).await
    });
    let tree = Tree::new("npc", sequence((succeed(), succeed(), script.timeout(FRAME * 5))));
    let (parent, timeout) = (StopCause::Parent, StopCause::Timeout);
    assert_eq!(told(&tree), format!("2 {parent:?} None, 5 {timeout:?} None, 5 Err(Failed)"));
}

#[test]
fn a_tree_that_outlasts_the_grace_period_is_dropped_with_the_routine() {
    let post = sentry("post", 10_000);
    let (mut stage, id) = after(1, &tree_of(async move |r| r.run(&post).await));
    stage.set_grace(FRAME * 3);
    stage.request_stop(id).unwrap();
    tick(&mut stage, 4);
    let (_, exit) = stage.drain_exits().next().unwrap();
    assert_eq!(
        (exit.ending, exit.agent.join(", ")),
        (Ending::GraceExpired, "0 post, 1 leaves".into())
    );
}

struct Guard(Script, &'static str);

impl Drop for Guard {
    fn drop(&mut self) {
        let _ = note(self.0, self.1);
    }
}

fn guarded() -> Tree<Diary> {
    tree_of(async |r| {
        let _outer = Guard(r, "outer");
        drop(Guard(r, "early"));
        let held = r.section("held", async || {
            let _inner = Guard(r, "lost");
            frames(r, 100).await
        });
        tokio::select! { held = held => held?, waited = frames(r, 2) => waited? }
        frames(r, 5).await
    })
}

#[test]
fn drop_guards_act_once_at_a_force_stop_too_and_not_at_a_suspension() {
    assert_eq!(told(&guarded()), "0 early, 2 lost, 7 outer, 7 Ok(())");
    let force = |stage: &mut Stage<Diary>, id, frame| (frame == 1).then(|| stage.force_stop(id));
    let forced = told_with(&guarded(), |stage, id, frame| _ = force(stage, id, frame));
    assert_eq!(forced, "0 early, 1 lost, 1 outer, 1 Err(Stopped)");

    let (mut stage, id) = after(1, &guarded());
    stage.replace_tree(&guarded());
    tick(&mut stage, 1);
    stage.suspend(id).unwrap();
    tick(&mut stage, 1);
    assert_eq!(story(&mut stage), "0 early");
}
