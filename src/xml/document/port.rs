//! What the text of a port means.

use serde::de::DeserializeOwned;

use super::Version;
use crate::xml::diagnostic::{ErrorKind, Report};
use crate::xml::key::KeyRef;
use crate::xml::literal;
use crate::xml::source::Text;
use crate::xml::value::{Enums, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binding<'a> {
    Literal(&'a str),
    Key(KeyRef<'a>),
}

/// The rules that a port is read by, which depend on what it is a port of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Syntax {
    /// An ordinary node's, where a bare `=` is `{=}`.
    Node(Version),
    /// A subtree's, in version 4.
    SubTree,
    /// A `SubTreePlus`'s, whose literals stay text.
    SubTreePlus,
    /// A subtree's in version 3, where all text names a key.
    BareKey,
}

/// A port, and the text that was given for it.
#[derive(Clone, Debug)]
pub(crate) struct Port {
    pub(crate) name: Text,
    pub(crate) text: Text,
    pub(super) syntax: Syntax,
}

impl Port {
    /// What the text means. `{=}` has become the port's own name.
    pub(crate) fn binding(&self) -> Binding<'_> {
        let text = self.text.as_str();
        let bare_key = match self.syntax {
            Syntax::Node(_) => text == "=",
            Syntax::SubTree | Syntax::SubTreePlus => false,
            Syntax::BareKey => !text.is_empty(),
        };
        if bare_key || self.braced().is_some() {
            Binding::Key(self.key())
        } else {
            Binding::Literal(text)
        }
    }

    /// The key that it names with or without braces, for ports such as `output_key` and `entry`.
    pub(crate) fn key(&self) -> KeyRef<'_> {
        let key = KeyRef::parse(self.braced().unwrap_or(self.text.as_str()));
        if key.name == "=" { KeyRef { name: self.name.as_str(), ..key } } else { key }
    }

    /// Its text as a literal of type `T`. With `None`, the report has an error.
    pub(crate) fn parse<T: DeserializeOwned>(
        &self,
        enums: &Enums,
        report: &mut Report,
    ) -> Option<T> {
        let bad = |cause| ErrorKind::BadLiteral { port: self.name.owned(), cause };
        report.ok(self.text.span, literal::parse(self.text.as_str(), enums).map_err(bad))
    }

    /// Its text as the literal that a subtree's blackboard starts with.
    pub(crate) fn initial_value(&self) -> Value {
        match self.syntax {
            Syntax::SubTreePlus => Value::Text(self.text.as_str().into()),
            _ => Value::infer(self.text.as_str()),
        }
    }

    fn braced(&self) -> Option<&str> {
        let mut text = self.text.as_str().trim();
        if !matches!(self.syntax, Syntax::Node(Version::V4) | Syntax::SubTree) {
            // Version 3 also writes `${key}`.
            text = text.strip_prefix('$').unwrap_or(text);
        }
        text.strip_prefix('{')?.strip_suffix('}').filter(|key| !key.is_empty())
    }
}
