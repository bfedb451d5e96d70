//! Reaching an agent as a type that it is not, through a projection.

use super::*;

#[derive(Default)]
struct Npc {
    name: String,
    pack: Vec<u64>,
}

fn pack(npc: &mut Npc) -> &mut Vec<u64> {
    &mut npc.pack
}

#[test]
fn a_handle_for_the_part_is_refused_outside_the_projection() {
    let inside = effect("fill", |pack: &mut Vec<u64>, _| pack.push(1));
    let outside = action("reach", async |_: Cx<Npc>| {
        panics(|| Cx::<Vec<u64>>::current().with(|pack, _| pack.push(2))).or_fail()
    });
    assert_eq!(finish(sequence((inside.project_agent(pack), outside)), Npc::default()).pack, [1]);
}

#[test]
fn the_whole_and_the_part_are_never_lent_together() {
    let both = action("both", async |part: Cx<Vec<u64>>| {
        let whole = Cx::<Npc>::current();
        assert!(panics(|| part.with(|_, _| whole.with(|npc, _| npc.pack.clear()))));
        assert!(panics(|| whole.with(|_, _| part.with(|pack, _| pack.clear()))));
        assert!(panics(|| Cx::<String>::current().with(|name, _| name.push('x'))));
        Ok(())
    });
    let npc = finish(both.project_agent(pack), Npc { pack: vec![7], ..Npc::default() });
    assert_eq!((npc.pack, npc.name), (vec![7], String::new()));
}

#[test]
fn the_projection_cannot_reach_the_agent_that_it_is_lent() {
    let push = effect("push", |pack: &mut Vec<u64>, _| pack.push(1));
    let greedy = push.project_agent(|npc: &mut Npc| {
        assert!(panics(|| Cx::<Npc>::current().with(|npc, _| npc.pack = Vec::new())));
        &mut npc.pack
    });
    assert_eq!(finish(greedy, Npc::default()).pack, [1]);
}

#[test]
fn a_part_that_has_moved_is_found_again() {
    let add = step("add", |last: &mut u64, _, step: Step<'_, u8>| {
        (*last, *step.state) = (*last + 1, *step.state + 1);
        if *step.state == 3 { Progress::Done(Ok(())) } else { Progress::Running }
    });
    let last = add.project_agent(|npc: &mut Npc| npc.pack.last_mut().unwrap());
    let grow = effect("grow", |npc: &mut Npc, _| npc.pack = [&npc.pack[..], &[0]].concat());
    assert_eq!(finish(race((forever(grow), last)), Npc::default()).pack, [1, 1, 1]);
}

#[test]
fn a_guard_that_is_dropped_from_above_reaches_its_own_part() {
    struct Mark(u64);

    impl Drop for Mark {
        fn drop(&mut self) {
            Cx::<u64>::current().with(|part, _| *part = self.0);
        }
    }

    let marking = |index: usize| {
        let hold = action("hold", async move |_: Cx<u64>| {
            let _mark = Mark(index as u64 + 1);
            std::future::pending().await
        });
        hold.project_agent(move |npc: &mut Npc| &mut npc.pack[index])
    };
    let cut = join([0, 1].map(marking)).timeout(FRAME).stop_within(std::time::Duration::ZERO);
    let npc = Npc { pack: vec![0, 0], ..Npc::default() };
    assert_eq!(finish(cut.force_success(), npc).pack, [1, 2]);
}
