//! A tree with no boxed node, which has to compile under the default recursion limit.

use std::time::Duration;

use arborway::NodeRef;
use arborway::prelude::*;

const SECOND: Duration = Duration::from_secs(1);

/// A leaf of a type of its own.
macro_rules! count {
    () => {
        action("count", async |cx: Cx<u32>| {
            cx.wait(SECOND).await?;
            cx.with(|count, _| *count += 1);
            Ok(())
        })
    };
}

/// Thirty nodes around `$inner`, which is two levels down, with twelve leaves that count.
macro_rules! tier {
    ($inner:expr) => {
        sequence((
            condition("awake", |_: &u32, _| true),
            selector((
                condition("hurt", |_: &u32, _| false),
                effect("miss", |_: &mut u32, _| false),
                count!(),
            )),
            race((count!(), wait(SECOND * 2), idle())),
            join((count!(), count!(), count!())),
            count!().timeout(SECOND * 2),
            count!().repeat(1),
            race_ok((fail(), count!())),
            count!().force_success(),
            guard(succeed(), succeed()),
            try_join((count!(), count!(), $inner)),
            count!(),
        ))
    };
}

fn size_and_depth(node: NodeRef) -> (usize, usize) {
    let below = node.children().map(size_and_depth);
    below.fold((1, 1), |(size, depth), child| (size + child.0, depth.max(child.1 + 1)))
}

#[tokio::test(start_paused = true)]
async fn a_tree_of_150_nodes_12_deep_is_spawned() {
    let tree = Tree::new("large", tier!(tier!(tier!(tier!(tier!(fail().invert()))))));
    let (size, depth) = size_and_depth(tree.root());
    assert!(size >= 150 && depth == 12, "{size} nodes, {depth} deep");
    let exit = tokio::spawn(tree.run(0)).await.unwrap();
    assert_eq!((exit.outcome, exit.agent), (Ok(()), 5 * 12));
}
