//! The rules for names.

use crate::xml::diagnostic::{ErrorKind, NameError, Report};
use crate::xml::source::Text;

/// Errors repeat the names of nodes and ports, so a bound on names is a bound on their cost.
const MAX_LENGTH: usize = 256;
const FORBIDDEN: &str = r#"<>&"'/\:*?|."#;

/// What a name is the name of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NameKind {
    Type,
    Port,
    /// Editors let a tree be called anything, spaces included.
    Tree,
}

impl NameKind {
    pub(crate) fn validate(self, name: &str) -> Result<(), NameError> {
        let first = name.chars().next().ok_or(NameError::Empty)?;
        if name.len() > MAX_LENGTH {
            return Err(NameError::TooLong(MAX_LENGTH));
        }
        let is_forbidden = |&c: &char| {
            c.is_control() || (self != Self::Tree && (c.is_whitespace() || FORBIDDEN.contains(c)))
        };
        if let Some(c) = name.chars().find(is_forbidden) {
            return Err(NameError::Forbidden(c));
        }
        match (self, name) {
            (Self::Type, "Root" | "root") | (Self::Port, "name" | "ID") => Err(NameError::Reserved),
            (Self::Port, _) if !first.is_alphabetic() => Err(NameError::BadStart),
            _ => Ok(()),
        }
    }

    /// Whether `name` is valid. If not, that is reported.
    pub(super) fn check(self, name: &Text, report: &mut Report) -> bool {
        let bad = |cause| ErrorKind::BadName { name: name.owned(), cause };
        report.ok(name.span, self.validate(name.as_str()).map_err(bad)).is_some()
    }
}
