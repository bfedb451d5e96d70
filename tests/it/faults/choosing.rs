//! Branches that ran too often, too seldom or by the wrong count.

use std::fmt::Debug;
use std::sync::{Arc, Mutex};

use arborway::prelude::*;
use tracing::field::Field;
use tracing::span;

use crate::support::*;

fn remote_ok() -> Branch {
    act("remote ok", |cx| cx.wait(FRAME * 2))
}

#[test]
fn reactive_thrash() {
    let scenario = Scenario::new(guard(remote_ok(), ok("work", 100))).frames(200);
    scenario.play().tells("2 start work, 102 done work").ends(102, Ok(()));
}

#[derive(Clone, Default)]
struct Warnings(Arc<Mutex<Vec<String>>>);

impl tracing::Subscriber for Warnings {
    fn enabled(&self, metadata: &tracing::Metadata<'_>) -> bool {
        *metadata.level() == tracing::Level::WARN
    }

    fn event(&self, event: &tracing::Event<'_>) {
        let mut text = String::new();
        event.record(&mut |_: &Field, value: &dyn Debug| text += &format!("{value:?} "));
        self.0.lock().unwrap().push(text);
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

#[test]
fn reactive_thrash_is_warned_of_once_with_its_cure() {
    let warnings = Warnings::default();
    // With only one subscriber, tracing would let another thread's lack of one silence the warning.
    let _second = tracing::Dispatch::new(Warnings::default());
    let scenario = Scenario::new(reactive_sequence(vec![remote_ok(), ok("work", 100)]));
    tracing::subscriber::with_default(warnings.clone(), || scenario.play());
    let [warning] = &warnings.0.lock().unwrap()[..] else { panic!("not exactly one warning") };
    assert!(warning.contains("`guard`") && warning.contains("tree/reactive_sequence"), "{warning}");
}

#[test]
fn observer_re_entrancy() {
    let guarded = |key: Key<bool>, name| {
        guard(key.is(true), long(name, 0)).stops(Stops::BothAndRestart).boxed()
    };
    let probed = |key, name| sequence(vec![flag(key), long(name, 0)]).boxed();
    let trees = [
        selector(vec![guarded(A, "a"), guarded(B, "b"), long("idle", 0)]).boxed(),
        reactive_selector(vec![probed(A, "a"), probed(B, "b"), long("idle", 0)]).boxed(),
    ];
    for tree in trees {
        let record = Scenario::new(tree).at(3, Cue::Set(B, true)).at(3, Cue::Set(A, true)).play();
        record.tells("0 start idle, 3 stop idle, 3 clean idle, 3 start a");
    }
}

#[test]
fn lost_wake_up_across_scopes() {
    for driver in Driver::BOTH {
        let join_squad = act("join", async |cx| {
            let army = SharedBoard::new("army");
            army.set(&A, false);
            cx.share_board(cx.id(), &army.child("squad"));
            tokio::spawn(async move {
                tokio::time::sleep(FRAME * 3).await;
                army.set(&A, true);
            });
            Ok(())
        });
        let alarm = guard(A.is(true), said("fight")).stops(Stops::LowerAndRestart).boxed();
        let tree = sequence(vec![join_squad, selector(vec![alarm, long("idle", 0)]).boxed()]);
        let record = Scenario::new(tree).play_on(driver);
        let words: Vec<_> = record.lines.iter().map(|(_, text)| text).collect();
        assert_eq!(words, ["start idle", "stop idle", "clean idle", "fight"]);
    }
}

#[test]
fn guard_starvation() {
    let lap = || sequence(vec![said("x"), said("y")]).boxed();
    let loops = [
        while_do(flag(A), lap()).boxed(),
        guard(flag(A), forever(lap()).boxed()).boxed(),
        guard(A.is(true), forever(lap()).boxed()).boxed(),
    ];
    for tree in loops {
        let record = Scenario::new(tree).at(0, Cue::Set(A, true)).at(2, Cue::Set(A, false)).play();
        assert_eq!(record.tells("0 x, 0 y, 1 x, 1 y").end.unwrap().0, 2);
    }
}

#[test]
fn double_execution() {
    let children = || vec![guard(flag(A), ok("walk", 2)).boxed(), ok("bark", 2)];
    for tree in [selector(children()).boxed(), reactive_selector(children()).boxed()] {
        play(tree).tells("0 start bark, 2 done bark").ends(2, Ok(()));
    }
}

#[test]
fn reset_destroys_definition() {
    let cooled = ok("c", 1).cooldown(FRAME * 2).boxed();
    let round = join(vec![cooled, sequence(vec![ok("a", 1), ok("b", 2)]).boxed()]).boxed();
    let record = play(round.repeat(3));
    for (line, first) in
        [("start c", 0), ("done c", 1), ("start a", 0), ("start b", 1), ("done b", 3)]
    {
        assert_eq!(record.ends(9, Ok(())).frames_of(line), [first, first + 3, first + 6]);
    }
}

#[test]
fn threshold_off_by_one() {
    let all = parallel(1, vec![ends("a", 1, FAILED), ok("b", 2)]).fail_at(1).wait_for_all();
    play(all).tells("0 start a, 0 start b, 1 done a, 2 done b").ends(2, FAILED);

    for len in 1..=3 {
        for pattern in 0..1 << len {
            // Child `i` ends on frame `i + 1`.
            let wins = |index: usize| pattern >> index & 1 == 1;
            let child =
                |index| ends("child", index as u32 + 1, if wins(index) { Ok(()) } else { FAILED });
            for (successes, failures) in (1..=len).flat_map(|s| (1..=len).map(move |f| (s, f))) {
                let verdict = |ended: usize| {
                    let won = (0..ended).filter(|&index| wins(index)).count();
                    let has_lost = ended - won >= failures || won + len - ended < successes;
                    if has_lost { Some(FAILED) } else { (won >= successes).then_some(Ok(())) }
                };
                let (frame, outcome) =
                    (1..=len).find_map(|ended| Some((ended, verdict(ended)?))).unwrap();
                let node =
                    parallel(successes, (0..len).map(child).collect::<Vec<_>>()).fail_at(failures);
                play(node.clone()).ends(frame as u64, outcome);
                play(node.wait_for_all()).ends(len as u64, verdict(len).unwrap());
            }
        }
    }
}

#[test]
fn state_lifetime_unclear() {
    // The cooldown is the agent's, so leaving the branch and returning is no way round it.
    let hit = said("hit").cooldown(FRAME * 500).fail_while_cooling().boxed();
    let fight = forever(selector(vec![hit, ok("chase", 50)]).boxed()).boxed();
    let tree = forever(
        sequence(vec![wait_until(A.is(false)).boxed(), guard(A.is(false), fight).boxed()]).boxed(),
    );
    let away = Scenario::new(tree).at(100, Cue::Set(A, true)).at(200, Cue::Set(A, false));
    assert_eq!(away.frames(600).play().frames_of("hit"), [0, 500]);
}

#[test]
fn bound_too_early() {
    const ENEMY: Key<u32> = Key::new("enemy");

    let attack = Tree::new("attack", if_then(ENEMY.is(7).boxed(), said("attack")));
    let find = sequence(vec![ok("find", 2), ENEMY.set_to(7).boxed()]).boxed();
    play(sequence(vec![find, attack.subtree()])).tells("0 start find, 2 done find, 2 attack");
}

#[test]
fn non_determinism_of_random_nodes() {
    let bark = random_selector(["a", "b", "c"].map(said).to_vec()).boxed();
    let tree = forever(sequence(vec![bark, wait(FRAME * 3).jitter(FRAME * 2).boxed()]).boxed());
    for driver in Driver::BOTH {
        let story = |seed| Scenario::new(tree.clone()).seed(seed).play_on(driver).story();
        assert_eq!(story(1), story(1));
        assert_ne!(story(1), story(2));
    }
}

#[test]
fn non_determinism_of_races() {
    let sleeper = |name| {
        act(name, async move |_| {
            tokio::time::sleep(FRAME).await;
            note(name);
            Ok(())
        })
    };
    let waiter = |name| sequence(vec![wait(FRAME).boxed(), said(name)]).boxed();
    for rivals in [["a", "b"].map(waiter), ["a", "b"].map(sleeper)] {
        let record = Scenario::new(race(rivals.to_vec()).boxed().repeat(1000)).frames(1001).play();
        assert_eq!((record.frames_of("a").len(), record.frames_of("b").len()), (1000, 0));
    }
}
