//! Changing which nodes are running, with no user code.

use crate::Halt;
use crate::engine::context::turn::{Turn, with_value};
use crate::engine::walk::entry::{NodeSlot, Nodes};
use crate::engine::walk::saving::{SavedNode, load};
use crate::engine::walk::{poll, wide};
use crate::model::node_id::NodeId;
use crate::model::stop::{Order, Silent};

pub(super) fn make_silent_changes(nodes: &mut Nodes<'_>, turn: Turn<'_>, changes: &[Silent]) {
    // A start takes the orders off its nodes as it is given. So any that they have now came after
    // it, and outlast it.
    let outline = &turn.agent().tree.outline;
    let started = changes.iter().filter_map(|it| it.started()).flat_map(|it| outline.up_from(it));
    let later: Vec<_> = started.filter_map(|node| Some((node, turn.order_for(node)?))).collect();
    for &change in changes {
        turn.agent().cells.header().note_wake();
        with_value(&turn.is_silent, true, || change_silently(nodes, turn, change));
    }
    for (node, order) in later {
        if nodes.running(node).is_some() && turn.order_for(node).is_none() {
            turn.state().tables(|tables| tables.orders.insert(node, order));
        }
    }
}

fn change_silently(nodes: &mut Nodes<'_>, turn: Turn<'_>, change: Silent) {
    match change {
        Silent::Start(node) => restart_at(nodes.root(), node, turn),
        Silent::StartInBranch(node) => {
            let is_parallel =
                |id: &NodeId| nodes.running(*id).is_some_and(|it| it.node().is_parallel);
            let parallel = turn.agent().tree.outline.up_from(node).skip(1).find(is_parallel);
            let Some(mut parallel) = parallel.and_then(|id| nodes.running(id)) else {
                return restart_at(nodes.root(), node, turn);
            };
            let branch = (0..parallel.view().len())
                .find(|&index| parallel.child_node(index).span.contains(node));
            if let Some(branch) = branch {
                restart_at(parallel.child(branch), node, turn);
                wide::forget(parallel);
            }
        }
        Silent::End(node, outcome) => {
            if let Some(mut running) = nodes.running(node) {
                let entry = running.node();
                turn.acting.set(node);
                running.restart();
                poll::dropped(&mut running, entry, outcome, &turn);
            }
            turn.state().tables(|tables| tables.orders.insert(node, Order::End(outcome)));
        }
    }
}

/// Ends `top`, and has it begin again at `target`.
fn restart_at(mut top: NodeSlot<'_>, target: NodeId, turn: Turn<'_>) {
    let (entry, outline) = (top.node(), &turn.agent().tree.outline);
    top.reborrow().end();
    if load(top.reborrow(), &[SavedNode { node: target, state: None }]).is_err() {
        top.end();
    }
    turn.report_ends(entry.span, Err(Halt::Suspended));
    poll::forget_run(entry, &turn);
    let path: Vec<_> = outline.up_from(target).collect();
    for &node in path.iter().rev() {
        turn.state().in_tables(|tables| tables.orders.remove(node));
        turn.entered(node, true);
    }
}
