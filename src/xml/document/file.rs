//! The `root` element of one file.

use super::name::NameKind;
use super::node::check_count;
use super::{Model, NodeDef, TreeDef, Version};
use crate::xml::diagnostic::{ErrorKind, Report};
use crate::xml::limits::Limits;
use crate::xml::read::Element;
use crate::xml::source::{Span, Text};

const SECTIONS: [&str; 3] = ["BehaviorTree", "include", "TreeNodesModel"];
/// The ID of a tree that has none.
const UNNAMED: &str = "BehaviorTree";

#[derive(Debug)]
pub(super) struct ParsedFile {
    pub(super) top: Span,
    pub(super) version: Version,
    pub(super) main: Option<Text>,
    /// The path of each include, or `None` for one that has been reported as unusable.
    pub(super) includes: Vec<Option<Text>>,
    pub(super) trees: Vec<TreeDef>,
    pub(super) models: Vec<Model>,
}

impl ParsedFile {
    pub(super) fn read(
        mut root: Element,
        includer: Option<Version>,
        limits: &Limits,
        report: &mut Report,
    ) -> Option<Self> {
        if root.tag.as_str() != "root" {
            report
                .error(root.tag.span, ErrorKind::ExpectedRoot)
                .suggest(root.tag.as_str(), ["root"]);
            return None;
        }
        let mut file = Self {
            top: root.tag.span,
            version: Version::of(&mut root, includer, report),
            main: root.take_filled("main_tree_to_execute"),
            includes: Vec::new(),
            trees: Vec::new(),
            models: Vec::new(),
        };
        let is_sole = root.children.len() == 1;
        let mut has_models = false;
        for element in root.children {
            match element.tag.as_str() {
                "BehaviorTree" => file.trees.extend(tree(element, is_sole, file.version, report)),
                "include" => file.includes.push(include(element, report)),
                "TreeNodesModel" => {
                    if std::mem::replace(&mut has_models, true) {
                        report.error(element.tag.span, ErrorKind::RepeatedModels);
                    }
                    let models = element.children.into_iter();
                    file.models.extend(models.filter_map(|it| Model::read(it, limits, report)));
                }
                other => {
                    let kind = ErrorKind::Ignored(other.to_owned());
                    report.warn(element.tag.span, kind).suggest(other, SECTIONS);
                }
            }
        }
        Some(file)
    }
}

fn tree(
    mut element: Element,
    is_sole: bool,
    version: Version,
    report: &mut Report,
) -> Option<TreeDef> {
    let id = if is_sole {
        element.take_filled("ID").or(Some(Text { value: UNNAMED.into(), span: element.tag.span }))
    } else {
        element.require("ID", report)
    };
    check_count(&element.tag, element.children.len(), 1..=1, report);
    let nodes = element.children.into_iter().map(|child| NodeDef::read(child, version, report));
    // Surplus children are read too, for their errors.
    let root = nodes.reduce(|first, _| first);
    Some(TreeDef { id: id.filter(|id| NameKind::Tree.check(id, report))?, root })
}

fn include(mut element: Element, report: &mut Report) -> Option<Text> {
    if let Some(package) = element.take("ros_pkg") {
        report.error(package.span, ErrorKind::RosPackage);
        return None;
    }
    element.require("path", report)
}
