//! The cost of a load grows with the tree, and no faster. This is a binary of its own because it
//! replaces the allocator. `--nocapture` shows the figures, and the times, which are not judged.

use std::time::Instant;

use arborway::xml::{Loader, Registry};

fn repeat(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

/// One long sequence, with keys and scripts of its own for each leaf.
fn wide(nodes: usize) -> String {
    let leaf = |n| format!("<Sleep msec='{{k{n}}}' _skipIf='k{n} > 5'/>\n");
    format!("<BehaviorTree ID='Main'><Sequence>{}</Sequence></BehaviorTree>", repeat(nodes, leaf))
}

/// Many trees, each called once.
fn many_trees(nodes: usize) -> String {
    let calls = repeat(nodes / 2, |n| format!("<SubTree ID='T{n}' a='{{k{n}}}'/>\n"));
    let tree = |n| format!("<BehaviorTree ID='T{n}'><Script code='b := a'/></BehaviorTree>\n");
    format!(
        "<BehaviorTree ID='Main'><Sequence>{calls}</Sequence></BehaviorTree>{}",
        repeat(nodes / 2, tree)
    )
}

/// One tree, called many times.
fn many_calls(nodes: usize) -> String {
    let calls = "<SubTree ID='T' a='1'/>\n".repeat(nodes / 2);
    let tree = "<BehaviorTree ID='T'><Script code='b := a'/></BehaviorTree>";
    format!("<BehaviorTree ID='Main'><Sequence>{calls}</Sequence></BehaviorTree>{tree}")
}

#[test]
fn ten_times_the_nodes_cost_about_ten_times_as_much() {
    let loader = Loader::<()>::new(Registry::new()).tree("Main");
    let shapes: [(_, fn(_) -> _); 3] =
        [("wide", wide), ("many trees", many_trees), ("many calls", many_calls)];
    for (name, shape) in shapes {
        let [small, large] = [1_000, 10_000].map(|nodes| {
            let text = format!("<root BTCPP_format='4'>{}</root>", shape(nodes));
            let load = || drop(loader.load_str("scale.xml", &text).unwrap());
            let cost = allocation_counter::measure(load);
            let timed = (0..3).map(|_| Instant::now()).inspect(|_| load());
            let time = timed.map(|start| start.elapsed()).min().unwrap();
            println!(
                "{name}, {nodes} nodes: {time:.1?}, {} allocations, peak {} bytes",
                cost.count_total, cost.bytes_max
            );
            [cost.count_total, cost.bytes_total, cost.bytes_max]
        });
        // Lists and tables double as they grow, so one may have just done so.
        for (small, large) in small.into_iter().zip(large) {
            assert!(large <= 14 * small, "{name}: from {small} to {large}");
        }
    }
}
