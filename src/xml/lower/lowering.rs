//! Walks the trees of a document, and has the type of each node make it.

use std::collections::HashSet;

use super::stand_in;
use crate::Tree;
use crate::engine::build::erased::TypedNode;
use crate::xml::diagnostic::{ErrorKind, Report};
use crate::xml::document::{Category, Document, External, Model, NodeDef, TreeDef};
use crate::xml::limits::Limits;
use crate::xml::node_type::{NodeType, TypeTable};
use crate::xml::port::{Ports, Scopes, Site};
use crate::xml::rule::{self, Part, nothing};

/// What to do with a node whose type is not registered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum UnknownTypes {
    #[default]
    Refuse,
    /// Stand in for those that the document has models of.
    Modelled,
    Any,
}

pub(crate) struct Lowering<'a> {
    document: &'a Document,
    types: &'a TypeTable,
    unknown_types: UnknownTypes,
    report: &'a mut Report,
    scopes: Scopes,
    follows_calls: bool,
    visited: HashSet<&'a str>,
}

/// What a name in a file stands for.
enum Meaning<'a> {
    Type(&'a NodeType),
    Model(&'a Model),
    Anything,
}

impl<'a> Lowering<'a> {
    pub(crate) fn new(
        document: &'a Document,
        types: &'a TypeTable,
        unknown_types: UnknownTypes,
        report: &'a mut Report,
    ) -> Self {
        let (scopes, visited) = (Scopes::new(&types.enums), HashSet::new());
        Self { document, types, unknown_types, report, scopes, follows_calls: false, visited }
    }

    /// Checks every tree, and builds `entry` under the name that comes with it. The tree is only
    /// worth having if the report has no errors.
    pub(crate) fn run(
        mut self,
        entry: Option<(&'a TreeDef, &str)>,
        limits: &Limits,
    ) -> Option<Tree<()>> {
        let (document, types, unknown_types) = (self.document, self.types, self.unknown_types);
        let external = |name: &str| external(name, document, types, unknown_types);
        self.follows_calls = document.check_subtrees(limits, external, self.report);
        let tree = entry.and_then(|(entry, name)| self.tree(entry, name));

        // The limits hold for each tree alone, so expanding all the others could take long.
        self.follows_calls = false;
        for other in document.trees.values() {
            if !self.visited.contains(other.id.as_str()) {
                self.scopes = Scopes::new(&types.enums);
                self.tree(other, other.id.as_str());
            }
        }
        tree
    }

    fn tree(&mut self, tree: &'a TreeDef, name: &str) -> Option<Tree<()>> {
        let built = Tree::try_new(name.to_owned(), self.body(tree));
        let built = built.map_err(|error| ErrorKind::Build(Box::new(error)));
        // What was made from a bad file has gaps, which would be blamed too.
        (!self.report.has_errors()).then(|| self.report.ok(tree.id.span, built))?
    }

    fn body(&mut self, tree: &'a TreeDef) -> Part {
        self.visited.insert(tree.id.as_str());
        tree.root.as_ref().map_or_else(nothing, |root| self.node(root))
    }

    /// This recurses, so all else is kept out of its frame.
    fn node(&mut self, node: &'a NodeDef) -> Part {
        let mut children = Vec::with_capacity(node.children.len());
        for child in &node.children {
            children.push(self.node(child));
        }
        let part = match self.document.callee(node) {
            Some(callee) if self.follows_calls => {
                self.scopes.enter(node, self.document.call_ports(node));
                let body = self.body(callee);
                rule::call(body, self.scopes.leave(node))
            }
            Some(_) => nothing(),
            None => return self.make(node, children),
        };
        self.dress(node, part, None)
    }

    #[inline(never)]
    fn make(&mut self, node: &'a NodeDef, mut children: Vec<Part>) -> Part {
        let Some(meaning) = self.meaning(node) else {
            return self.dress(node, nothing(), None);
        };
        let expected = match meaning {
            Meaning::Type(node_type) => node_type.children.clone(),
            Meaning::Model(model) => model.category.children(),
            Meaning::Anything => 0..=usize::MAX,
        };
        // The explicit form's count has been reported, if it is wrong for that.
        if node.category.is_none_or(|category| category.children().contains(&children.len())) {
            node.check_children(expected.clone(), self.report);
        }
        children.resize_with(children.len().clamp(*expected.start(), *expected.end()), nothing);

        let mut ports = Ports::new(Some(self.site(node)));
        let part = match meaning {
            Meaning::Type(node_type) => (node_type.make)(&mut ports, children),
            Meaning::Model(model) => stand_in::modelled(model, &mut ports, children),
            Meaning::Anything => stand_in::anything(&mut ports, children),
        };
        let defect = ports.finish();
        self.dress(node, part, defect)
    }

    fn meaning(&mut self, node: &NodeDef) -> Option<Meaning<'a>> {
        let (name, types) = (node.type_name.as_str(), self.types);
        if node.untyped {
            return None;
        }
        let known = types.nodes.get(name);
        if node.category == Some(Category::SubTree) {
            // If it is not something that may be called, that has been reported.
            let leaf = known.filter(|known| known.is_callable());
            if leaf.is_none()
                && self.unknown_types == UnknownTypes::Any
                && !self.document.incomplete
            {
                let kind = ErrorKind::UnknownTree(name.to_owned());
                self.report.warn(node.type_name.span, kind).suggest(name, self.document.tree_ids());
            }
            return Some(leaf.map_or(Meaning::Anything, Meaning::Type));
        }
        let own_models =
            (self.unknown_types == UnknownTypes::Modelled).then_some(&self.document.models);
        let model = types.models.get(name).map(|model| &**model).or_else(|| own_models?.get(name));
        let anything = (self.unknown_types == UnknownTypes::Any).then_some(Meaning::Anything);
        match (known, model.map(Meaning::Model).or(anything)) {
            (Some(known), Some(other)) if known.yields(node.version) && !known.fits(node) => {
                self.report.warn(node.type_name.span, ErrorKind::NotBuiltIn(name.to_owned()));
                Some(other)
            }
            (Some(known), _) => Some(Meaning::Type(known)),
            (None, None) if !self.document.incomplete => {
                let models =
                    types.models.keys().chain(own_models.into_iter().flat_map(|it| it.keys()));
                let names = types.nodes.keys().chain(models).map(|name| &**name);
                let kind = ErrorKind::UnknownNode(name.to_owned());
                let error = self.report.error(node.type_name.span, kind);
                error.suggest(name, names.chain(self.document.tree_ids()));
                None
            }
            (None, other) => other,
        }
    }

    /// Gives the node its name, its type and its conditions.
    #[inline(never)]
    fn dress(&mut self, node: &'a NodeDef, mut part: Part, defect: Option<ErrorKind>) -> Part {
        // A maker may hand back a node that is a file's already.
        if part.label().names.type_name.is_some() {
            part = rule::call(part, Vec::new());
        }
        let names = &mut part.label_mut().names;
        names.name = node.name.as_ref().map(|name| name.owned().into());
        names.type_name = Some(node.type_name.owned().into());
        names.ports = node.attributes().map(|(name, text)| (name, text.owned().into())).collect();

        let mut site = self.site(node);
        let scripts = node.conditions.iter().filter(|(_, text)| !text.as_str().is_empty());
        let scripts = scripts.filter_map(|(when, text)| Some((*when, site.compile(text)?)));
        rule::with_conditions(part, scripts.collect(), defect)
    }

    fn site<'s>(&'s mut self, node: &'s NodeDef) -> Site<'s> {
        Site { node, scopes: &mut self.scopes, report: self.report }
    }
}

fn external(
    name: &str,
    document: &Document,
    types: &TypeTable,
    unknown_types: UnknownTypes,
) -> External {
    let known = types.nodes.get(name);
    let Some(tree) = document.trees.get(name) else {
        let is_callable = unknown_types == UnknownTypes::Any
            || known.is_some_and(NodeType::is_callable)
            || types.models.get(name).is_some_and(|model| model.category == Category::SubTree);
        return if is_callable { External::Tree } else { External::Unknown };
    };
    match known.zip(tree.root.as_ref()) {
        Some((known, root)) if !known.yields(root.version) => External::NodeType,
        _ => External::Unknown,
    }
}
