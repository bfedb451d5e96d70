//! `TreeNodesModel`: the node types and subtrees that a file declares.

use super::Category;
use super::name::NameKind;
use super::port::{Port, Syntax};
use crate::xml::diagnostic::{ErrorKind, Limit, Report};
use crate::xml::limits::Limits;
use crate::xml::read::Element;
use crate::xml::source::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    Input,
    Output,
    InOut,
}

#[derive(Debug)]
pub(crate) struct PortModel {
    pub(crate) name: Text,
    pub(crate) direction: Direction,
    /// The name of a C++ type, as it was written.
    pub(crate) type_name: Option<Text>,
    /// The port as it is when a node leaves it out.
    pub(crate) default: Option<Port>,
}

#[derive(Debug)]
pub(crate) struct Model {
    pub(crate) id: Text,
    pub(crate) category: Category,
    pub(crate) ports: Vec<PortModel>,
}

impl Model {
    pub(super) fn read(mut element: Element, limits: &Limits, report: &mut Report) -> Option<Self> {
        let Some(category) = Category::tagged(element.tag.as_str()) else {
            let warning = report.warn(element.tag.span, ErrorKind::Ignored(element.tag.owned()));
            warning.suggest(element.tag.as_str(), Category::TAGS.map(|(tag, _)| tag));
            return None;
        };
        let id =
            element.require("ID", report).filter(|id| category.name_kind().check(id, report))?;
        let ports = element.children.into_iter();
        let ports: Vec<_> = ports.filter_map(|port| PortModel::read(port, report)).collect();
        report.ok(id.span, limits.check(Limit::Attributes, ports.len()))?;
        Some(Self { id, category, ports })
    }
}

impl PortModel {
    fn read(mut element: Element, report: &mut Report) -> Option<Self> {
        let direction = match element.tag.as_str() {
            "input_port" => Direction::Input,
            "output_port" => Direction::Output,
            "inout_port" | "bidirectional_port" => Direction::InOut,
            // Editors keep their own things here, such as `MetadataFields`.
            _ => return None,
        };
        let name = element.require("name", report)?;
        // Editors list a subtree's `_autoremap` or `__shared_blackboard` among its ports.
        if name.as_str().starts_with('_') || !NameKind::Port.check(&name, report) {
            return None;
        }
        let default = element.take("default");
        Some(Self {
            default: default.map(|text| Port { name: name.clone(), text, syntax: Syntax::SubTree }),
            name,
            direction,
            type_name: element.take_filled("type"),
        })
    }
}
