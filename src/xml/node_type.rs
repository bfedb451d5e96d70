//! A type of node, and the table in which a registry keeps them.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::document::{Category, Model, NodeDef, Version};
use super::port::{Declared, Ports};
use super::rule::{Part, nothing};
use super::value::Enums;

/// A registry, with its agent and world forgotten.
#[derive(Clone, Default)]
pub(crate) struct TypeTable {
    pub(crate) nodes: BTreeMap<Box<str>, NodeType>,
    /// Types that are known only by their models.
    pub(crate) models: BTreeMap<Box<str>, Arc<Model>>,
    pub(crate) enums: Enums,
}

type Make = dyn Fn(&mut Ports<'_>, Vec<Part>) -> Part + Send + Sync;

#[derive(Clone)]
pub(crate) struct NodeType {
    pub(crate) origin: Origin,
    pub(crate) category: Category,
    pub(crate) children: RangeInclusive<usize>,
    /// It is always given a number of children that is in range.
    pub(crate) make: Arc<Make>,
}

/// Who defines a type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Format,
    /// The format, from version 4.
    Version4,
    Arborway,
    Game,
}

impl NodeType {
    /// Whether the author of a file of this version may have used the name for something else.
    pub(crate) fn yields(&self, version: Version) -> bool {
        self.origin == Origin::Arborway || (self.origin, version) == (Origin::Version4, Version::V3)
    }

    pub(crate) fn ports(&self) -> Vec<Declared> {
        let mut ports = Ports::new(None);
        drop((self.make)(&mut ports, vec![nothing(); *self.children.start()]));
        ports.declared
    }

    /// Whether a `SubTree` may call it, as when the game supplies that tree from code.
    pub(crate) fn is_callable(&self) -> bool {
        self.origin == Origin::Game && self.children.contains(&0)
    }

    /// Whether `node` has the children and the ports of this type.
    pub(crate) fn fits(&self, node: &NodeDef) -> bool {
        let declared = self.ports();
        let is_declared = |name| declared.iter().any(|port| port.name == name);
        self.children.contains(&node.children.len())
            && node.ports.iter().all(|port| is_declared(port.name.as_str()))
            && declared.iter().all(|port| !port.is_required || node.port(&port.name).is_some())
    }
}

impl TypeTable {
    pub(crate) fn add(
        &mut self,
        name: &str,
        origin: Origin,
        children: RangeInclusive<usize>,
        make: Arc<Make>,
    ) {
        let category = match children.end() {
            0 => Category::Action,
            1 => Category::Decorator,
            _ => Category::Control,
        };
        self.nodes.insert(name.into(), NodeType { origin, category, children, make });
    }
}
