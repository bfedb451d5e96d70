//! The nodes of a tree.

use std::ops::RangeInclusive;

use super::name::NameKind;
use super::port::{Port, Syntax};
use super::{Condition, Version};
use crate::base::Name;
use crate::xml::diagnostic::{ErrorKind, Report, nearest};
use crate::xml::read::{Attribute, Element};
use crate::xml::source::Text;
use crate::xml::value::Enums;

/// The kind of a node, as the tag of the explicit form or of a model gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Category {
    Action,
    Condition,
    Control,
    Decorator,
    SubTree,
}

impl Category {
    /// In the order of the variants.
    pub(super) const TAGS: [(&str, Self); 6] = [
        ("Action", Self::Action),
        ("Condition", Self::Condition),
        ("Control", Self::Control),
        ("Decorator", Self::Decorator),
        ("SubTree", Self::SubTree),
        ("SubTreePlus", Self::SubTree),
    ];

    pub(super) fn tagged(tag: &str) -> Option<Self> {
        Self::TAGS.iter().find(|(name, _)| *name == tag).map(|&(_, category)| category)
    }

    pub(crate) fn tag(self) -> &'static str {
        Self::TAGS[self as usize].0
    }

    /// How many children its nodes take.
    pub(crate) fn children(self) -> RangeInclusive<usize> {
        match self {
            Self::Action | Self::Condition | Self::SubTree => 0..=0,
            Self::Decorator => 1..=1,
            Self::Control => 1..=usize::MAX,
        }
    }

    /// The rules that its `ID` follows.
    pub(super) fn name_kind(self) -> NameKind {
        if self == Self::SubTree { NameKind::Tree } else { NameKind::Type }
    }
}

/// How much of its caller's blackboard a subtree sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sharing {
    /// The keys that its ports remap.
    Remapped,
    /// Also all others, but for those that start with `_`.
    Autoremap,
    /// It has no blackboard of its own.
    Everything,
}

impl Sharing {
    fn named(attribute: &str) -> Option<Self> {
        match attribute {
            "_autoremap" | "__autoremap" => Some(Self::Autoremap),
            "__shared_blackboard" => Some(Self::Everything),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub(crate) struct NodeDef {
    /// The tag of the compact form, or the `ID` of the explicit one.
    pub(crate) type_name: Text,
    /// `None` in the compact form.
    pub(crate) category: Option<Category>,
    /// The label of this instance.
    pub(crate) name: Option<Text>,
    pub(crate) ports: Vec<Port>,
    /// Scripts that are yet to be compiled, in the order of [`Condition`].
    pub(crate) conditions: Vec<(Condition, Text)>,
    /// Means something only if this node calls a subtree.
    pub(crate) sharing: Sharing,
    pub(crate) children: Vec<NodeDef>,
    pub(crate) version: Version,
    /// Whether its type is missing or no valid name. That has been reported: do not look it up.
    pub(crate) untyped: bool,
}

impl NodeDef {
    pub(crate) fn port(&self, name: &str) -> Option<&Port> {
        self.ports.iter().find(|port| port.name.as_str() == name)
    }

    /// Its ports and then its conditions, each with the text that the file gives.
    pub(crate) fn attributes(&self) -> impl Iterator<Item = (Name, &Text)> {
        let ports = self.ports.iter().map(|port| (port.name.owned().into(), &port.text));
        ports.chain(self.conditions.iter().filter_map(|(condition, script)| {
            let (name, _) = Condition::ATTRIBUTES.into_iter().find(|(_, it)| it == condition)?;
            Some((name.into(), script))
        }))
    }

    /// Whether it has an `expected` number of children. If not, that is reported.
    pub(crate) fn check_children(
        &self,
        expected: RangeInclusive<usize>,
        report: &mut Report,
    ) -> bool {
        check_count(&self.type_name, self.children.len(), expected, report)
    }

    /// This node and all beneath it in document order, each with its depth from 1.
    pub(crate) fn walk(&self) -> impl Iterator<Item = (&Self, usize)> {
        let mut pending = vec![(self, 1)];
        std::iter::from_fn(move || {
            let (node, depth) = pending.pop()?;
            pending.extend(node.children.iter().rev().map(|child| (child, depth + 1)));
            Some((node, depth))
        })
    }

    pub(super) fn read(mut element: Element, version: Version, report: &mut Report) -> Self {
        let children = std::mem::take(&mut element.children);
        let mut node = Self::read_tag(element, version, report);
        node.children.reserve_exact(children.len());
        for child in children {
            node.children.push(Self::read(child, version, report));
        }
        if let Some(category) = node.category {
            node.check_children(category.children(), report);
        }
        node
    }

    /// Apart from [`read`](Self::read), to keep the frames of its recursion small.
    fn read_tag(mut element: Element, version: Version, report: &mut Report) -> Self {
        let category = Category::tagged(element.tag.as_str());
        let syntax = match (category, version) {
            _ if element.tag.as_str() == "SubTreePlus" => Syntax::SubTreePlus,
            (Some(Category::SubTree), Version::V3) => Syntax::BareKey,
            (Some(Category::SubTree), Version::V4) => Syntax::SubTree,
            _ => Syntax::Node(version),
        };
        let type_name = if category.is_some() {
            element.require("ID", report)
        } else {
            if let Some(id) = element.take("ID") {
                report.error(id.span, ErrorKind::UnexpectedId(element.tag.owned()));
            }
            Some(element.tag.clone())
        };
        let rules = category.map_or(NameKind::Type, Category::name_kind);
        let mut node = Self {
            untyped: !type_name.as_ref().is_some_and(|name| rules.check(name, report)),
            name: element.take_filled("name"),
            type_name: type_name.unwrap_or(element.tag),
            category,
            ports: Vec::new(),
            conditions: Vec::new(),
            sharing: Sharing::Remapped,
            children: Vec::new(),
            version,
        };
        for attribute in element.attributes {
            node.add(attribute, syntax, report);
        }
        node.conditions.sort_by_key(|&(condition, _)| condition);
        node
    }

    fn add(&mut self, Attribute { name, value }: Attribute, syntax: Syntax, report: &mut Report) {
        if let Some(condition) = Condition::named(name.as_str()) {
            self.conditions.push((condition, value));
        } else if let Some(sharing) = Sharing::named(name.as_str()) {
            let flag = Port { name, text: value, syntax };
            if flag.parse(&Enums::default(), report) == Some(true) {
                self.sharing = self.sharing.max(sharing);
            }
        } else if name.as_str().starts_with('_') {
            // The format ignores these, which would let `_skipif` pass in silence.
            let known =
                Condition::ATTRIBUTES.map(|(name, _)| name).into_iter().chain(["_autoremap"]);
            if let Some(meant) = nearest(name.as_str(), known) {
                report
                    .warn(name.span, ErrorKind::Ignored(name.owned()))
                    .suggest(name.as_str(), [meant]);
            }
        } else if NameKind::Port.check(&name, report) {
            self.ports.push(Port { name, text: value, syntax });
        }
    }
}

pub(super) fn check_count(
    parent: &Text,
    found: usize,
    expected: RangeInclusive<usize>,
    report: &mut Report,
) -> bool {
    let fits = expected.contains(&found);
    if !fits {
        report.error(parent.span, ErrorKind::ChildCount { node: parent.owned(), expected, found });
    }
    fits
}
