//! bt-tree.

use arborway::EventKind;
use arborway::prelude::*;
use arborway::testing::{FRAME, Trial};

use crate::scene::*;

#[test]
fn one_tree_is_shared_and_each_agent_has_typed_data() {
    #[derive(Debug, PartialEq)]
    struct Miner {
        speed: u32,
        ore: u32,
    }
    let tree =
        Tree::new("miner", forever(effect("dig", |miner: &mut Miner, _| miner.ore += miner.speed)));
    let mut stage = Stage::new();
    let ids = [1, 10].map(|speed| stage.spawn(&tree, Miner { speed, ore: 0 }));
    (0..3).for_each(|_| stage.tick(&mut (), FRAME));
    assert_eq!(ids.map(|id| stage.agent(id).unwrap().ore), [3, 30]);
}

#[test]
fn an_actions_start_may_refuse_and_counts_as_a_condition_in_a_re_check() {
    let attack = step("attack", |swings: &mut u32, _, _: Step| {
        *swings += 1;
        if *swings < 3 { Progress::Running } else { Progress::Done(Ok(())) }
    });
    let root = reactive_selector((attack.start_if(|_, _| frame() == 4), long("patrol")));
    assert_eq!(scene(root).expect("attack@0, patrol@0..4!, attack@4..6 => ok@6").agent, 3);
}

#[test]
fn condition_sequence_a_selector_that_re_checks_and_idle() {
    let root = reactive_selector((
        sequence([during(3..), succeeds("draw", 1), succeeds("shoot", 1)]),
        idle(),
    ));
    scene(root).expect("idle@0..3!, draw@3..4, shoot@4..5 => ok@5");
}

#[test]
fn a_selector_carries_on_past_a_one_shot_action_that_fails() {
    let play = |succeeds_at, lower: Branch| {
        let attempt = effect("try", move |tries: &mut u32, _| {
            *tries += 1;
            frame() == succeeds_at
        });
        scene(guard(attempt.invert(), lower.invert()).invert())
    };
    assert_eq!(play(3, long("walk")).expect("walk@0..3! => ok@3").agent, 4);
    assert_eq!(play(9, succeeds("walk", 2)).expect("walk@0..2 => ok@2").agent, 3);
    assert_eq!(play(9, fails("walk", 2)).expect("walk@0..2 => failed@2").agent, 3);
}

#[test]
fn optional_cannot_fail_and_all_ends_with_any_child() {
    let root =
        sequence((fails("taunt", 1).force_success(), race([long("walk"), succeeds("reload", 2)])));
    scene(root).expect("taunt@0..1, walk@1..3!, reload@1..3 => ok@3");
}

#[test]
fn while_has_data_for_each_run_and_its_check_gives_the_result() {
    let for_three_frames = |outcome| {
        let check = move |_: &u32, _: &(), since: &mut u64| {
            if frame() < *since + 3 { Progress::Running } else { Progress::Done(outcome) }
        };
        lingering("chase", 1).run_while(|_: &u32, _| frame(), check)
    };
    scene(for_three_frames(Ok(())).repeat(2)).expect("chase@0..4!, chase@4..8! => ok@8");
    scene(for_three_frames(Err(Halt::Failed))).expect("chase@0..4! => failed@4");
}

#[test]
fn repeat_until_success_is_bounded_or_not_and_can_back_off() {
    let attempt = || sequence([succeeds("try", 1), during(3..)]);
    scene(attempt().retry(None)).expect("try@0..1, try@1..2, try@2..3 => ok@3");
    scene(attempt().retry(2)).expect("try@0..1, try@1..2 => failed@2");
    scene(fails("try", 0).retry(4).backoff(FRAME * 2, FRAME * 5))
        .expect("try@0, try@2, try@6, try@11 => failed@11");
}

#[test]
fn each_node_has_data_of_its_own_for_each_agent() {
    let tally = step("tally", |_: &mut u32, seen: &mut Vec<u32>, step: Step<u32>| {
        *step.state += 1;
        seen.push(*step.state);
        Progress::Running
    });
    let (mut stage, mut seen) = (Stage::new(), Vec::new());
    let tree = Tree::new("twins", join([tally.clone(), tally]));
    for _ in 0..2 {
        stage.spawn(&tree, 0);
        stage.tick(&mut seen, FRAME);
    }
    assert_eq!(seen, [1, 1, 2, 2, 1, 1]);
}

#[test]
fn it_re_evaluates_at_an_interval_or_on_demand_while_the_action_ticks_each_frame() {
    let root = || {
        let walk = step("walk", |paces: &mut u32, _, _: Step| {
            *paces += 1;
            Progress::Running
        });
        reactive_selector((during(1..), walk)).every(FRAME * 25)
    };
    assert_eq!(scene(root()).frames(30).expect("walk@0..25! => ok@25").agent, 25);

    let mut trial = Trial::new(root(), 0);
    let (stage, id) = trial.ticks(5).stage();
    stage.recheck(id).unwrap();
    assert_eq!((trial.finish(), *trial.agent()), (Ok(()), 5));
}

#[test]
fn hooks_update_the_blackboard_reset_the_tree_and_report_the_running_path() {
    let root = sequence([succeeds("wake", 1), long("work")]).service(count("sense"));
    let mut trial = Trial::new(root, 0);
    let (stage, id) = trial.ticks(3).stage();
    stage.switch_tree(id, &stage.tree(id).unwrap()).unwrap();
    let events = trial.tick().events();
    let starts = events
        .iter()
        .filter(|event| event.kind == EventKind::Started && event.node.kind() == "stand_in");
    let paths: Vec<_> = starts.map(|event| event.node.path()).collect();
    assert_eq!(
        paths,
        ["wake", "work", "wake"].map(|leaf| format!("trial/service/sequence/{leaf}"))
    );
    assert_eq!(*trial.agent(), 4);
}

#[test]
fn a_child_is_picked_at_run_time() {
    let errand =
        switch(|errands: &u32, _| *errands as usize, [succeeds("fetch", 1), succeeds("carry", 1)]);
    let root = sequence((errand.on_demand(), count("done"))).repeat(None);
    scene(root).expect("fetch@0..1, done@1, carry@1..2, done@2 => failed@2");
}
