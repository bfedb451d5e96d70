//! Having the scope, which serves many agents in turn, mistake one for another.

use std::fmt::Debug;
use std::future::poll_fn;
use std::task::Poll;

use super::*;

/// More than two words of the schedule.
const CROWD: usize = 140;

type Log = Vec<AgentId>;

/// Logs its id on every frame, and checks that it is lent its own data and can read its neighbours'.
fn walker<A: PartialEq + Debug + Send + 'static>(data_of: fn(AgentId) -> A) -> Tree<A, Log> {
    let walk = action("walk", async move |cx: Cx<A, Log>| {
        let id = cx.id();
        loop {
            cx.with(|own, log| {
                assert_eq!((cx.id(), &*own), (id, &data_of(id)));
                assert!((&raw const *own).is_aligned());
                for other in [-1, 1].map(|step| u64::from(id).wrapping_add_signed(step).into()) {
                    cx.peek(other, |theirs| assert_eq!(*theirs, data_of(other)));
                }
                log.push(id);
            });
            cx.next_frame().await?;
        }
    });
    Tree::new("walker", walk)
}

fn each_is_polled_once_a_frame<A: PartialEq + Debug + Send + 'static>(data_of: fn(AgentId) -> A) {
    // Its leaf has the walker's number, and a state of another type.
    let other = step("other", |_: &mut A, log: &mut Log, _: Step<'_, [u64; 4]>| {
        log.push(Cx::<A, Log>::current().id());
        Progress::Running
    });
    let (walker, other) = (walker(data_of), Tree::new("other", other));
    let (mut stage, mut log) = (Stage::new(), Log::new());
    let spawn = |stage: &mut Stage<A, Log>, tree| {
        let id = stage.spawn(tree, data_of(0.into()));
        *stage.agent_mut(id).unwrap() = data_of(id);
        id
    };
    let ids: Vec<_> = (0..CROWD)
        .map(|at| spawn(&mut stage, if at % 30 == 9 { &other } else { &walker }))
        .collect();
    for frame in 0..8 {
        match frame {
            3 => [1, 63, 64, 100, CROWD - 1]
                .iter()
                .for_each(|&at| stage.force_stop(ids[at]).unwrap()),
            5 => (0..3).for_each(|_| _ = spawn(&mut stage, &walker)),
            _ => {}
        }
        log.clear();
        stage.tick(&mut log, FRAME);
        assert!(stage.drain_exits().all(|(_, exit)| exit.ending == Ending::Forced), "{frame}");
        assert_eq!(log, stage.agents().map(|(id, _)| id).collect::<Log>(), "frame {frame}");
    }
}

#[test]
fn each_agent_is_lent_its_own_data_whatever_its_layout() {
    #[derive(Debug, PartialEq)]
    #[repr(align(256))]
    struct Aligned(u64);

    each_is_polled_once_a_frame(|_| ());
    each_is_polled_once_a_frame(|id| u64::from(id) % 3 == 0);
    each_is_polled_once_a_frame(|id| char::from(u64::from(id) as u8));
    each_is_polled_once_a_frame(|id| id.to_string());
    each_is_polled_once_a_frame(|id| Aligned(id.into()));
}

#[test]
fn what_one_agent_does_in_the_midst_of_its_neighbours_befalls_it_alone() {
    type Deed = fn(Cx<u32>);
    let deeds: [(Deed, Option<Ending>); 5] = [
        (|_| panic!("boom"), Some(Ending::Panicked)),
        (|cx| cx.with(|_, _| panic!("boom")), Some(Ending::Panicked)),
        (|cx| cx.force_stop(cx.id()), Some(Ending::Forced)),
        (|cx| (0..CROWD).for_each(|_| _ = cx.spawn(&Tree::new("add", idle()), 0)), None),
        (|_| finish(wait(FRAME * 2), ()), None),
    ];
    for ((deed, ending), doer) in deeds.into_iter().flat_map(|it| [(it, 5), (it, 63), (it, 64)]) {
        let count = action("count", async move |cx: Cx<u32>| {
            loop {
                cx.with(|frames, _| *frames += 1);
                if (cx.frame(), cx.id()) == (3, doer.into()) {
                    deed(cx);
                }
                cx.next_frame().await?;
            }
        });
        let (mut stage, tree) = (Stage::new(), Tree::new("count", count));
        let ids: Vec<_> = (0..CROWD).map(|_| stage.spawn(&tree, 0)).collect();
        tick(&mut stage, 6);
        let left: Vec<_> =
            stage.drain_exits().map(|(id, exit)| (id, exit.ending, exit.agent)).collect();
        assert_eq!(left, Vec::from_iter(ending.map(|ending| (doer.into(), ending, 4))));
        assert!(ids.iter().filter_map(|&id| stage.agent(id)).all(|&frames| frames == 6));
    }
}

#[test]
fn each_agent_is_given_its_own_waker() {
    let kept = Arc::new(Mutex::new(Vec::new()));
    let keep = Arc::clone(&kept);
    let leaf = action("busy, then asleep", async move |cx: Cx<u32>| {
        for _ in 0..3 {
            cx.next_frame().await?;
        }
        let waker = poll_fn(|task| Poll::Ready(task.waker().clone())).await;
        keep.lock().unwrap().push(waker);
        cx.next_frame().await?;
        poll_fn(|_| {
            cx.with(|polls, _| *polls += 1);
            Poll::Pending
        })
        .await
    });
    let (mut stage, tree) = (Stage::new(), Tree::new("tree", leaf));
    (0..CROWD).for_each(|_| _ = stage.spawn(&tree, 0));
    tick(&mut stage, 6);
    kept.lock().unwrap().iter().step_by(3).for_each(|waker| waker.wake_by_ref());
    tick(&mut stage, 2);
    let polls: Vec<_> = stage.agents().map(|(_, &polls)| polls).collect();
    assert_eq!(polls, (0..CROWD).map(|at| 1 + u32::from(at % 3 == 0)).collect::<Vec<_>>());
}
