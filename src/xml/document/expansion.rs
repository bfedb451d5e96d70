//! How large each tree would be with its subtrees expanded, found by measuring each tree once.

use std::collections::HashMap;

use super::port::Port;
use super::{Document, NodeDef, TreeDef};
use crate::xml::diagnostic::{ErrorKind, Limit, Report};
use crate::xml::limits::Limits;

#[derive(Clone, Copy, Default)]
struct Size {
    nodes: usize,
    depth: usize,
    /// Each instance of a subtree has its own ports and scripts, so few nodes can still be large.
    bytes: usize,
}

impl Size {
    /// Adds `part`, which has `above` levels of nodes over it.
    fn add(&mut self, part: Self, above: usize) {
        self.nodes = self.nodes.saturating_add(part.nodes);
        self.depth = self.depth.max(part.depth + above);
        self.bytes = self.bytes.saturating_add(part.bytes);
    }

    fn check(self, limits: &Limits) -> Result<Self, ErrorKind> {
        limits.check(Limit::ExpandedNodes, self.nodes)?;
        limits.check(Limit::ExpandedDepth, self.depth)?;
        limits.check(Limit::ExpandedBytes, self.bytes)?;
        Ok(self)
    }
}

#[derive(Clone, Copy)]
enum TreeState {
    /// On the path from the tree where the search began.
    Open,
    Measured(Size),
    /// It cannot be expanded. The cause is reported where it arose, and not again for each caller.
    Refused,
}

enum SearchStep<'a> {
    Enter(&'a TreeDef),
    Leave(&'a TreeDef),
}

/// Whether every tree can be expanded. The search keeps its own stack, as calls can chain far.
pub(super) fn check(document: &Document, limits: &Limits, report: &mut Report) -> bool {
    let mut states = HashMap::new();
    let mut steps: Vec<_> = document.trees.values().rev().map(SearchStep::Enter).collect();
    while let Some(step) = steps.pop() {
        match step {
            SearchStep::Enter(tree) if states.contains_key(tree.id.as_str()) => {}
            SearchStep::Enter(tree) => {
                states.insert(tree.id.as_str(), TreeState::Open);
                steps.push(SearchStep::Leave(tree));
                let nodes = tree.root.iter().flat_map(NodeDef::walk);
                steps.extend(
                    nodes.filter_map(|(node, _)| document.callee(node)).map(SearchStep::Enter),
                );
            }
            SearchStep::Leave(tree) => {
                let size = measure(document, tree, &states, report)
                    .and_then(|size| report.ok(tree.id.span, size.check(limits)));
                states
                    .insert(tree.id.as_str(), size.map_or(TreeState::Refused, TreeState::Measured));
            }
        }
    }
    states.values().all(|state| matches!(state, TreeState::Measured(_)))
}

/// The size of a tree whose callees have all been entered.
fn measure(
    document: &Document,
    tree: &TreeDef,
    states: &HashMap<&str, TreeState>,
    report: &mut Report,
) -> Option<Size> {
    let mut size = Size::default();
    let mut expands = true;
    for (node, depth) in tree.root.iter().flat_map(NodeDef::walk) {
        size.add(Size { nodes: 1, depth, bytes: bytes(document, node) }, 0);
        let Some(callee) = document.callee(node) else {
            continue;
        };
        match states[callee.id.as_str()] {
            TreeState::Measured(part) => size.add(part, depth),
            TreeState::Refused => expands = false,
            TreeState::Open => {
                report.error(node.type_name.span, ErrorKind::RecursiveSubtree(callee.id.owned()));
                expands = false;
            }
        }
    }
    expands.then_some(size)
}

fn bytes(document: &Document, node: &NodeDef) -> usize {
    let ports = document.call_ports(node).flat_map(|Port { name, text, .. }| [name, text]);
    let scripts = node.conditions.iter().map(|(_, script)| script);
    let texts = ports.chain(scripts).chain(&node.name).chain([&node.type_name]);
    texts.map(|text| text.value.len()).sum()
}
