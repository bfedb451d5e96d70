//! Which version of the format a file is in.

use super::Condition;
use crate::xml::diagnostic::{ErrorKind, Report};
use crate::xml::read::Element;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Version {
    V3 = 3,
    V4 = 4,
}

impl Version {
    /// The version of the file whose top element is `root`.
    ///
    /// Version 3 has no `BTCPP_format`, but version 4 does not insist on one. Without it, a file
    /// is judged by its words, and failing that is like the file that includes it, or else old.
    pub(super) fn of(root: &mut Element, includer: Option<Self>, report: &mut Report) -> Self {
        if let Some(format) = root.take("BTCPP_format") {
            return if format.as_str().trim() == "3" { Self::V3 } else { Self::V4 };
        }
        let mut trees = root.children.iter().filter(|child| child.tag.as_str() == "BehaviorTree");
        let version = trees.find_map(Self::betrayed_by).or(includer).unwrap_or(Self::V3);
        report.warn(root.tag.span, ErrorKind::MissingFormat(version as u8));
        version
    }

    /// Goes only by words that a game would not also choose for its own nodes, as it might `Sleep`.
    fn betrayed_by(element: &Element) -> Option<Self> {
        let by_tag = match element.tag.as_str() {
            "SubTreePlus" | "SequenceStar" => Some(Self::V3),
            "SequenceWithMemory" | "Script" | "ScriptCondition" => Some(Self::V4),
            _ => None,
        };
        let mut names = element.attributes.iter().map(|attribute| attribute.name.as_str());
        let by_attribute = |name| match name {
            "__shared_blackboard" | "__autoremap" => Some(Self::V3),
            "_autoremap" => Some(Self::V4),
            _ => Condition::named(name).map(|_| Self::V4),
        };
        by_tag
            .or_else(|| names.find_map(by_attribute))
            .or_else(|| element.children.iter().find_map(Self::betrayed_by))
    }
}
