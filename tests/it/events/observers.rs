use std::sync::mpsc::{Receiver, channel};

use arborway::observe::Observer;
use arborway::prelude::*;
use arborway::testing::FRAME;
use arborway::{Event, EventKind};
use tokio_util::sync::CancellationToken;

use super::{alarm, sentry, tick};

fn recorder() -> (Observer, Receiver<Event>) {
    let (sender, events) = channel();
    (Observer::new(move |event| _ = sender.send(event.clone())), events)
}

/// The events since the last call that are about the agent as a whole.
fn headlines(events: &Receiver<Event>) -> Vec<String> {
    let line = |event: Event| {
        let text = match &event.kind {
            EventKind::LeafChanged { from, .. } => {
                format!("{} -> {}", from.as_ref().map_or("", |from| from.name()), event.node)
            }
            kind @ (EventKind::Suspended | EventKind::Resumed) => kind.to_string(),
            _ => return None,
        };
        Some(if event.silent { text + " silently" } else { text })
    };
    events.try_iter().filter_map(line).collect()
}

#[test]
fn observers_coexist_and_each_hears_only_its_own_agents() {
    let (tree, mut stage) = (sentry(), Stage::new());
    let ids = [(); 3].map(|()| stage.spawn(&tree, ()));
    let [(all, of_all), (first, of_first), (second, of_second)] = [(); 3].map(|()| recorder());
    let all = stage.add_observer(all);
    let first = stage.add_observer(first.of([ids[1]]));
    stage.add_observer(second.of([ids[1], ids[2]]));
    let heard = |events: &Receiver<Event>| {
        let mut agents: Vec<_> = events.try_iter().map(|event| event.agent).collect();
        agents.dedup();
        agents
    };
    tick(&mut stage, 1);
    assert_eq!([&of_all, &of_first, &of_second].map(heard), [&ids[..], &ids[1..2], &ids[1..]]);

    assert!(stage.remove_observer(all) && stage.remove_observer(first));
    assert!(!stage.remove_observer(first));
    ids.iter().for_each(|&id| alarm(&stage, id, true));
    tick(&mut stage, 1);
    assert_eq!([&of_all, &of_first, &of_second].map(heard), [&[], &[], &ids[1..]]);
}

#[test]
fn what_happens_between_two_observers_leaves_no_stale_trail() {
    for is_chosen in [false, true] {
        let mut stage = Stage::new();
        let id = stage.spawn(&sentry(), ());
        let aim = |observer: Observer| if is_chosen { observer.of([id]) } else { observer };
        let early = stage.add_observer(aim(recorder().0));
        tick(&mut stage, 1);
        stage.remove_observer(early);
        alarm(&stage, id, true);
        tick(&mut stage, 5);

        let (late, events) = recorder();
        stage.add_observer(aim(late));
        tick(&mut stage, 1);
        stage.force_stop(id).unwrap();
        tick(&mut stage, 1);
        let lines = events.try_iter().map(|event| format!("{} {}", event.node.name(), event.kind));
        let ends = ["fight", "on alarm", "selector"].map(|name| format!("{name} ended: stopped"));
        assert_eq!(Vec::from_iter(lines), ends);
    }
}

#[test]
fn a_change_of_leaf_comes_once_the_old_one_has_wound_down() {
    let (mut stage, (observer, events)) = (Stage::new(), recorder());
    let id = stage.spawn(&sentry(), ());
    stage.add_observer(observer);
    tick(&mut stage, 3);
    assert_eq!(headlines(&events), [" -> sentry/selector/doze"]);
    alarm(&stage, id, true);
    tick(&mut stage, 2);
    assert_eq!(headlines(&events), [""; 0]);
    tick(&mut stage, 3);
    assert_eq!(headlines(&events), ["doze -> sentry/selector/on alarm/fight"]);
}

#[test]
fn a_pause_is_loud_and_a_move_is_silent() {
    let (tree, mut stage, (observer, events)) = (sentry(), Stage::new(), recorder());
    let id = stage.spawn(&tree, ());
    tick(&mut stage, 1);
    stage.add_observer(observer);
    stage.pause(id).unwrap();
    stage.pause(id).unwrap();
    assert_eq!(headlines(&events), ["suspended"]);
    stage.resume(id).unwrap();
    tick(&mut stage, 1);
    assert_eq!(headlines(&events), ["resumed"]);

    let snapshot = stage.snapshot().unwrap();
    stage.suspend_all();
    stage.flush(&mut ());
    assert_eq!(headlines(&events), ["suspended silently"]);

    let (mut heir, (observer, events)) = (Stage::restore(&snapshot, [&tree]).unwrap(), recorder());
    heir.add_observer(observer.of([id]));
    tick(&mut heir, 3);
    assert_eq!(headlines(&events), ["resumed silently"]);
    heir.node(id, "fight").unwrap().silently().start().unwrap();
    heir.flush(&mut ());
    let mirrored = ["suspended silently", "doze -> sentry/selector/on alarm/fight silently"];
    assert_eq!(headlines(&events), mirrored);
}

#[test]
fn a_hot_reload_is_no_suspension() {
    let (mut stage, (observer, events)) = (Stage::new(), recorder());
    stage.spawn(&sentry(), ());
    tick(&mut stage, 1);
    stage.add_observer(observer);
    assert_eq!(stage.replace_tree(&sentry()), 1);
    tick(&mut stage, 2);
    assert_eq!(events.try_iter().count(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_run_reports_its_move_and_is_never_paused() {
    let (tree, token) = (Tree::new("nap", wait(FRAME * 10)), CancellationToken::new());
    let (observer, events) = recorder();
    let run = tree.run(()).suspend_on(token.clone()).add_observer(observer);
    let (exit, ()) = tokio::join!(run, async {
        tokio::time::sleep(FRAME).await;
        token.cancel();
    });
    assert_eq!(headlines(&events), [" -> nap/wait", "suspended silently"]);

    let (observer, events) = recorder();
    let run = tree.restore(exit.snapshot().unwrap()).unwrap();
    let run = run.add_observer(observer).add_observer(Observer::pausing(|_| true));
    assert_eq!(run.running(), [tree.root()]);
    assert_eq!(run.await.outcome, Ok(()));
    assert_eq!(headlines(&events), ["resumed silently"]);
}

#[test]
fn a_breakpoint_pauses_one_agent_and_a_step_is_one_frame() {
    let tree = Tree::new("cook", sequence((wait(FRAME * 2), wait(FRAME * 5).named("boil"))));
    let mut stage = Stage::new();
    let [cook, other] = [(); 2].map(|()| stage.spawn(&tree, ()));
    let at_boil = |event: &Event| event.kind == EventKind::Started && event.node.name() == "boil";
    stage.add_observer(Observer::pausing(at_boil).of([cook]));
    let time_left = |stage: &Stage<()>| stage.activity(cook).pop().unwrap().time_left;

    tick(&mut stage, 20);
    assert_eq!(stage.drain_exits().map(|(id, _)| id).collect::<Vec<_>>(), [other]);
    assert_eq!((stage.is_paused(cook), time_left(&stage)), (true, Some(FRAME * 5)));
    stage.run_one_frame(cook).unwrap();
    stage.flush(&mut ());
    tick(&mut stage, 20);
    assert_eq!((stage.is_paused(cook), time_left(&stage)), (true, Some(FRAME * 4)));
}

#[test]
fn activity_gives_the_grace_of_what_is_stopping() {
    let mut stage = Stage::new();
    let id = stage.spawn(&sentry(), ());
    stage.set_grace(FRAME * 7);
    tick(&mut stage, 1);
    alarm(&stage, id, true);
    tick(&mut stage, 2);
    let graces: Vec<_> = stage.activity(id).iter().map(|node| node.grace_left).collect();
    assert_eq!(graces, [None, Some(FRAME * 6)]);
}
