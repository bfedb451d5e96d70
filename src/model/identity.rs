//! What tells nodes apart: in paths for people, and in snapshots across edits of the tree.
//!
//! A node's identity is a hash of its stable id, or else of its parent's identity, its kind and
//! name, and its place among its twins and their number. Decorators are left out of that line, so
//! that adding one moves nothing; each is identified by the node that it wraps instead. All of
//! this is part of the snapshot format.

use std::collections::HashMap;
use std::hash::Hash;

use super::node_id::NodeId;
use super::outline::{NodeInfo, Outline, Role};
use crate::base::random::{draw, fold};

/// The kind of a user's own decorator.
pub(crate) const OWN_DECORATOR: &str = "decorate";

/// Fills in every node's ordinal and identity.
pub(crate) fn assign(outline: &mut Outline) {
    identify_siblings(outline, 0, &[NodeId::ROOT]);
    for id in outline.ids() {
        let children: Vec<_> = outline.children(id).collect();
        let labels: Vec<_> = children.iter().map(|&c| outline.node(c).label()).collect();
        for (&child, (ordinal, twins)) in children.iter().zip(number_twins(&labels)) {
            outline.nodes[child.index()].ordinal = (twins > 1).then_some(ordinal);
        }
        let node = outline.node(id);
        // The wrapped child was identified along with its decorator.
        let wrapped = usize::from(node.role == Role::Decorator);
        identify_siblings(outline, node.identity, &children[wrapped..]);
    }
}

fn identify_siblings(outline: &mut Outline, parent: u64, siblings: &[NodeId]) {
    let cores: Vec<_> = siblings.iter().map(|&id| outline.core(id)).collect();
    // Counted from the inside, since new decorators are mostly added at the end of a chain.
    let chain = |index: usize| (siblings[index].0..=cores[index].0).rev().map(NodeId);
    // A node's path begins at the nearest id, which may be on one of its decorators.
    let places = (0..siblings.len()).map(|index| {
        let mut nodes = chain(index).map(|id| outline.node(id));
        let above = nodes.find(|node| node.names.stable_id.is_some()).map_or(parent, own_hash);
        draw(above, own_hash(outline.node(cores[index])))
    });
    let places: Vec<_> = places.collect();
    for (index, (ordinal, twins)) in number_twins(&places).into_iter().enumerate() {
        let among_twins = u64::from(twins) << 32 | u64::from(ordinal);
        let core = set(outline, cores[index], draw(places[index], among_twins));

        let decorators = chain(index).skip(1);
        let kinds: Vec<_> =
            decorators.clone().map(|id| decorator_hash(core, outline.node(id))).collect();
        for ((id, kind), (ordinal, _)) in decorators.zip(&kinds).zip(number_twins(&kinds)) {
            set(outline, id, draw(*kind, ordinal.into()));
        }
    }
}

/// Users' own decorators are all of one kind, so their names tell them apart. Other names are left
/// out, since a guard's holds its test's numbers.
fn decorator_hash(core: u64, node: &NodeInfo) -> u64 {
    let hash = fold(core, kind(node));
    if node.kind == OWN_DECORATOR { fold(hash, node.label()) } else { hash }
}

fn kind(node: &NodeInfo) -> &str {
    if node.names.is_helper { node.kind } else { node.type_name() }
}

/// What a node is by itself, wherever it stands.
fn own_hash(node: &NodeInfo) -> u64 {
    match &node.names.stable_id {
        Some(id) => fold(fold(1, kind(node)), id),
        None => fold(fold(2, kind(node)), node.label()),
    }
}

fn set(outline: &mut Outline, id: NodeId, by_path: u64) -> u64 {
    let node = &mut outline.nodes[id.index()];
    node.identity = match node.names.stable_id {
        Some(_) => own_hash(node),
        None => by_path,
    };
    node.identity
}

/// For each item, how many equal ones come before it, and how many there are in all.
fn number_twins<T: Hash + Eq>(items: &[T]) -> Vec<(u32, u32)> {
    let mut counts = HashMap::<&T, u32>::new();
    let mut count = |item| {
        let count = counts.entry(item).or_default();
        *count += 1;
        *count - 1
    };
    let ordinals: Vec<_> = items.iter().map(&mut count).collect();
    let totals = items.iter().map(|item| counts[item]);
    ordinals.into_iter().zip(totals).collect()
}
