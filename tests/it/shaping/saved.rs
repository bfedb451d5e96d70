//! A golden snapshot of what states, tuning, kept places and files' re-checks store.

use arborway::xml::{Loader, Registry};

use super::*;
use crate::saving::golden;

/// It is saved after three frames, while `slow` winds down for a change that was reported once.
const FILE: &str = r#"<root BTCPP_format="4"><BehaviorTree ID="file"><Join>
  <Fallback>
    <ReactiveSequence>
      <ScriptCondition code="was := a; a := false; !was"/>
      <Slow/>
    </ReactiveSequence>
    <Add n="100000"/>
  </Fallback>
  <Parallel success_count="2">
    <Sleep msec="20"/>
    <Add n="1000000" _skipIf="!b"/>
  </Parallel>
</Join></BehaviorTree></root>"#;

fn add(number: u32) -> Branch {
    effect("add", move |total: &mut u32, _| *total += number).boxed()
}

fn tree() -> Tree<u32> {
    let leaving = states().state("one", lingering("a", 3)).state("two", add(1)).when(
        "one",
        during(2..3),
        "two",
    );
    let between = states()
        .state("one", succeeds("b", 2))
        .state("two", succeed())
        .state("three", add(10))
        .on_outcome("one", Ok(()), "two")
        .on_outcome("two", Ok(()), "three");
    let round = sequence((add(100), succeeds("c", 3), add(1000))).keep_place();
    let resumed = selector((guard(during(2..4).invert(), round), wait(FRAME * 2).force_failure()));
    let weights = |_: &u32, (): &()| if frame() == 0 { [1.0, 1e9, 0.0] } else { [0.0, 0.0, 1.0] };
    let weighed = random_selector((add(10_000), fails("d", 4), long("e"))).weights_with(weights);
    let registry = Registry::new()
        .leaf("Slow", |_| lingering("slow", 3))
        .leaf("Add", |ports| add(ports.constant("n", 0)));
    let file = Loader::new(registry).load_str("file.xml", FILE).unwrap().tree;
    Tree::new("npc", join((leaving, between, resumed.retry(2), weighed, file.subtree())))
}

fn saved() -> arborway::Snapshot {
    let mut trial = Trial::of(&tree(), 0, ());
    trial.set(&A, false).set(&B, false).ticks(2).set(&A, true).tick();
    trial.stage().0.snapshot().unwrap()
}

#[test]
fn each_branch_carries_on_and_adds_its_digit_once() {
    for snapshot in [golden::file("v1.shaping.snapshot", saved), saved()] {
        let mut stage = Stage::restore(&snapshot, [&tree()]).unwrap();
        stage.board(snapshot.ids().next().unwrap()).unwrap().set(&B, true);
        (0..6).for_each(|_| stage.tick(&mut (), FRAME));
        let (_, exit) = stage.drain_exits().next().unwrap();
        assert_eq!((exit.outcome, exit.agent), (Ok(()), 1_111_111));
    }
}
