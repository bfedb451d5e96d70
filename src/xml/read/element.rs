//! The elements that a file is read into.

use crate::xml::diagnostic::{ErrorKind, Report};
use crate::xml::source::Text;

/// An XML element. Trees of them are never deeper than [`Limit::Nesting`](crate::xml::Limit::Nesting)
/// allows, so it is safe to recurse over one.
#[derive(Debug)]
pub(crate) struct Element {
    pub(crate) tag: Text,
    pub(crate) attributes: Vec<Attribute>,
    pub(crate) children: Vec<Element>,
}

#[derive(Clone, Debug)]
pub(crate) struct Attribute {
    pub(crate) name: Text,
    pub(crate) value: Text,
}

impl Element {
    /// Removes an attribute and returns its value.
    pub(crate) fn take(&mut self, name: &str) -> Option<Text> {
        let index = self.attributes.iter().position(|it| it.name.as_str() == name)?;
        Some(self.attributes.remove(index).value)
    }

    /// As [`take`](Self::take), where an empty value is as good as none.
    pub(crate) fn take_filled(&mut self, name: &str) -> Option<Text> {
        self.take(name).filter(|text| !text.value.is_empty())
    }

    /// As [`take_filled`](Self::take_filled), where none is an error.
    pub(crate) fn require(&mut self, attribute: &'static str, report: &mut Report) -> Option<Text> {
        let value = self.take_filled(attribute);
        if value.is_none() {
            let element = self.tag.owned();
            report.error(self.tag.span, ErrorKind::MissingAttribute { element, attribute });
        }
        value
    }
}
