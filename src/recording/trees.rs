//! The outlines of the trees that were run, so that a history can be read with no game.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hash::{DefaultHasher, Hasher};

use serde::{Deserialize, Serialize};

use super::step::{TreeId, append};
use crate::FormatError;
use crate::base::envelope::take_record;
use crate::model::build_error::{MAX_DEPTH, MAX_NODES};
use crate::model::cue::CueSource;
use crate::model::node_id::{NodeId, Span};
use crate::model::outline::{Names, NodeInfo, Outline, Role, STATE};

/// What a known tree takes beyond its bytes.
const TREE_COST: usize = 128;

/// A tree is its name, and then these, parents first. They are part of the file's format.
#[derive(Serialize, Deserialize)]
struct StoredNode<'a> {
    role: StoredRole,
    is_state: bool,
    descendants: u32,
    kind: &'a str,
    name: Option<&'a str>,
    ordinal: Option<u32>,
    #[serde(with = "postcard::fixint::le")]
    identity: u64,
    ports: Vec<(&'a str, &'a str)>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum StoredRole {
    Leaf,
    Decorator,
    Helper,
    Composite,
}

pub(super) fn id_of(outline: &Outline) -> TreeId {
    TreeId(*outline.fingerprint.get_or_init(|| {
        let mut hasher = DefaultHasher::new();
        hasher.write(&encode(outline));
        hasher.finish()
    }))
}

/// About what it would take, without the work of encoding it.
pub(super) fn rough_size(outline: &Outline) -> usize {
    outline.nodes.len() * 32 + TREE_COST
}

fn encode(outline: &Outline) -> Vec<u8> {
    let mut bytes = Vec::new();
    append(&outline.name, &mut bytes);
    for node in &outline.nodes {
        let role = match node.role {
            Role::Leaf => StoredRole::Leaf,
            _ if node.names.is_helper => StoredRole::Helper,
            Role::Decorator => StoredRole::Decorator,
            Role::Composite => StoredRole::Composite,
        };
        let stored = StoredNode {
            role,
            is_state: node.kind == STATE,
            descendants: node.span.descendants().len(),
            kind: node.type_name(),
            name: node.names.name.as_deref(),
            ordinal: node.ordinal,
            identity: node.identity,
            ports: node.names.ports.iter().map(|(name, text)| (&**name, &**text)).collect(),
        };
        append(&stored, &mut bytes);
    }
    bytes
}

pub(super) fn decode(bytes: &[u8]) -> Result<Outline, FormatError> {
    let misshapen = || FormatError::malformed("a tree's nodes do not nest");
    let (name, mut rest): (String, _) = take_record(bytes)?;
    let (mut nodes, mut above) = (Vec::<NodeInfo>::new(), Vec::<Span>::new());
    while !rest.is_empty() {
        let stored: StoredNode<'_>;
        (stored, rest) = take_record(rest)?;
        let start = NodeId(nodes.len() as u32);
        let end = start.0.checked_add(stored.descendants).filter(|&last| last < MAX_NODES as u32);
        let span = Span { start, end: NodeId(end.ok_or_else(misshapen)? + 1) };
        while above.pop_if(|outer| outer.end <= start).is_some() {}
        let fits = above.last().map_or(nodes.is_empty(), |outer| span.end <= outer.end);
        let needs_child = matches!(stored.role, StoredRole::Decorator | StoredRole::Helper);
        // Helpers come on top of the depth that a game can build.
        if !fits || above.len() > 2 * MAX_DEPTH as usize || needs_child && stored.descendants == 0 {
            return Err(misshapen());
        }
        nodes.push(info(&stored, above.last().map(|outer| outer.start), span));
        above.push(span);
    }
    let is_whole = nodes.first().is_some_and(|root| root.span.end.index() == nodes.len());
    is_whole.then(|| Outline::new(name.into(), nodes)).ok_or_else(misshapen)
}

fn info(stored: &StoredNode<'_>, parent: Option<NodeId>, span: Span) -> NodeInfo {
    let owned = |text: &str| text.to_owned().into();
    let names = Names {
        name: stored.name.map(owned),
        type_name: Some(owned(stored.kind)),
        ports: stored.ports.iter().map(|&(name, text)| (owned(name), owned(text))).collect(),
        is_helper: stored.role == StoredRole::Helper,
        ..Names::default()
    };
    let role = match stored.role {
        StoredRole::Leaf => Role::Leaf,
        StoredRole::Decorator | StoredRole::Helper => Role::Decorator,
        StoredRole::Composite => Role::Composite,
    };
    let kind = if stored.is_state { STATE } else { "" };
    let StoredNode { ordinal, identity, .. } = *stored;
    NodeInfo { kind, role, names, parent, span, ordinal, identity, cues: CueSource::None }
}

/// The trees that some subject's turns are in.
#[derive(Default)]
pub(super) struct KnownTrees {
    /// Each with the number of those subjects.
    by_id: HashMap<TreeId, (Box<[u8]>, usize)>,
    pub(super) size: usize,
}

impl KnownTrees {
    /// Counts one more user.
    pub(super) fn hold(&mut self, outline: &Outline) {
        let (_, users) = self.by_id.entry(id_of(outline)).or_insert_with(|| {
            let bytes = encode(outline);
            self.size += bytes.len() + TREE_COST;
            (bytes.into(), 0)
        });
        *users += 1;
    }

    pub(super) fn release(&mut self, tree: TreeId) {
        if let Entry::Occupied(mut known) = self.by_id.entry(tree) {
            known.get_mut().1 -= 1;
            if known.get().1 == 0 {
                self.size -= known.remove().0.len() + TREE_COST;
            }
        }
    }

    pub(super) fn get(&self, tree: TreeId) -> Option<&[u8]> {
        self.by_id.get(&tree).map(|(bytes, _)| &**bytes)
    }
}
