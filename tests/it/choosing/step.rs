//! Leaves that do a little on each frame.

use arborway::prelude::*;
use arborway::testing::FRAME;

use crate::scene::*;

/// Adds one to the agent on each call, and is done on its `calls`th.
fn advance(calls: u32) -> impl Fn(&mut u32, &mut (), Step<u32>) -> Progress + Clone {
    move |total, (), step| {
        assert_eq!((step.is_start, step.dt), (*step.state == 0, FRAME));
        *total += 1;
        *step.state += 1;
        if *step.state == calls { Progress::Done(Ok(())) } else { Progress::Running }
    }
}

#[test]
fn its_state_is_fresh_for_each_run() {
    assert_eq!(
        scene(step("walk", advance(3)).repeat(2)).expect("walk@0..2, walk@2..4 => ok@4").agent,
        6
    );
}

#[test]
fn it_steps_once_a_frame_however_often_the_agent_is_polled() {
    let restless = action("restless", async |_: Cx<u32>| {
        let mut polls = 0;
        std::future::poll_fn(|task| {
            polls += 1;
            if polls < 5 {
                task.waker().wake_by_ref();
            }
            std::task::Poll::Pending
        })
        .await
    });
    assert_eq!(scene(join((step("walk", advance(99)), restless))).play().agent, 20);
}

#[test]
fn while_it_is_blocked_it_starts_over_and_has_nothing_to_cancel() {
    let blocked = step("queue", |starts: &mut u32, _, step: Step<u32>| {
        assert!(step.is_start && std::mem::replace(step.state, 1) == 0);
        *starts += 1;
        Progress::Blocked
    });
    let blocked = blocked.on_cancel(|_, _, _| unreachable!("it never began"));
    assert_eq!(scene(blocked).stop(4).expect("queue@0..4! => stopped@4").agent, 4);
}

#[test]
fn its_start_test_is_asked_only_at_the_start() {
    let walk = |until| step("walk", advance(5)).start_if(move |_, _| frame() < until);
    assert_eq!(scene(walk(0)).expect("walk@0 => failed@0").agent, 0);
    scene(walk(1)).expect("walk@0..4 => ok@4");
}

#[test]
fn a_cancel_takes_the_place_of_the_step_and_may_take_frames() {
    let walk = || {
        step("walk", advance(99)).on_cancel(|total, _, step| {
            *total += 100;
            *step.state -= 1;
            if *step.state == 0 { Progress::Done(Ok(())) } else { Progress::Running }
        })
    };
    assert_eq!(scene(walk()).stop(3).expect("walk@0..5! => stopped@5").agent, 303);
    assert_eq!(scene(walk().grace(FRAME)).stop(3).expect("walk@0..4! => stopped@4").agent, 203);
    assert_eq!(scene(step("walk", advance(99))).stop(3).expect("walk@0..3! => stopped@3").agent, 3);
}
