//! On generated trees with a cue on every node: cues change nothing else, every change is told, and a
//! move makes no difference.

use std::collections::BTreeMap;

use super::*;
use crate::generate::{self, Call, Case, FLAGS, GRACE, SHOWN, Size, Spec, Trees, World, seeds};
use crate::saving::kit::through_bytes;

type Shown = BTreeMap<AgentId, Vec<Cue<String>>>;

/// For each frame, what the leaves did and what was shown afterwards.
fn play(case: &Case, has_cues: bool, moves: impl Fn(usize) -> bool) -> Vec<(String, Shown)> {
    let (trees, mut world) = match has_cues {
        true => (Trees::with_cues(&case.trees), World::with_own_cues()),
        false => (Trees::new(&case.trees), World::default()),
    };
    let (mut stage, squad) = (Stage::with_seed(case.seed), SharedBoard::new("squad"));
    stage.set_grace(FRAME * GRACE);
    squad.set(&FLAGS[0], false);
    let mut client = Shown::new();
    let frame = |(frame, script): (usize, &Vec<generate::Cue>)| {
        if moves(frame) && !script.iter().any(|it| matches!(it, generate::Cue::Flush)) {
            let snapshot = through_bytes(&stage);
            stage = Restore::new(&snapshot, &trees.0).board(&squad).into_stage().unwrap();
        }
        script.iter().for_each(|it| _ = it.give(&mut stage, &mut world, &trees, &squad));
        world.work(frame as u64);
        stage.tick(&mut world, FRAME);

        client.extend(stage.cue_changes().map(|id| (id, stage.cues(id, &SHOWN))));
        client.retain(|_, cues| !cues.is_empty());
        let all = stage.agents().map(|(id, _)| (id, stage.cues(id, &SHOWN)));
        let all: Shown = all.filter(|(_, cues)| !cues.is_empty()).collect();
        assert_eq!(client, all, "{case}a change in frame {frame} was not told");
        let deeds = world.take_log().into_iter().filter(|line| !line.is_of_a_future());
        (format!("{:?}", deeds.map(|it| (it.agent, it.tag, it.deed)).collect::<Vec<_>>()), all)
    };
    case.script.iter().enumerate().map(frame).collect()
}

fn case(seed: u64) -> Case {
    let mut case = Case::new(seed, Size { trees: 3, agents: 3, frames: 48 });
    // As for any restore: see `saving::property`.
    if case.trees.iter().any(Spec::awaits_mail) {
        case.keep_cues(|it| !matches!(it, generate::Cue::To(_, Call::Interval(_))));
    }
    case
}

fn difference<T: PartialEq + std::fmt::Debug>(a: &[T], b: &[T]) -> Option<String> {
    let frame = (0..a.len()).find(|&frame| a[frame] != b[frame])?;
    Some(format!("frame {frame} should be {:?}\nand is {:?}", a[frame], b[frame]))
}

fn check(cases: impl Iterator<Item = Case>, fault: impl Fn(&Case) -> Option<String>) {
    for case in cases {
        if fault(&case).is_some() {
            let case = case.shrink(|case| fault(case).is_some());
            panic!("{case}{}", fault(&case).unwrap());
        }
    }
}

#[test]
fn cues_change_nothing_that_leaves_do() {
    // An order picks its node by its place among all.
    let without_orders = |mut case: Case| {
        case.keep_cues(|it| !matches!(it, generate::Cue::To(_, Call::Order { .. })));
        case
    };
    check(seeds(40).map(case).map(without_orders), |case| {
        let deeds = |has_cues| play(case, has_cues, |_| false).into_iter().map(|it| it.0).collect();
        let [plain, cued]: [Vec<_>; 2] = [false, true].map(deeds);
        difference(&plain, &cued)
    });
}

#[test]
fn cues_are_the_same_after_moves() {
    check(seeds(40).map(case), |case| {
        let unmoved = play(case, true, |_| false);
        let moved = |every: usize| play(case, true, |frame| frame % every == 0);
        [1, 5].into_iter().find_map(|every| difference(&unmoved, &moved(every)))
    });
}
