//! The node whose ports and scripts are being resolved.

use std::sync::Arc;

use super::{Scopes, Slot};
use crate::xml::diagnostic::Report;
use crate::xml::document::NodeDef;
use crate::xml::script;
use crate::xml::source::Text;

/// A script whose keys are resolved.
pub(crate) type Script = script::Script<Arc<Slot>>;

/// A node in the middle of a load.
pub(crate) struct Site<'a> {
    pub(crate) node: &'a NodeDef,
    pub(crate) scopes: &'a mut Scopes,
    pub(crate) report: &'a mut Report,
}

impl Site<'_> {
    pub(crate) fn compile(&mut self, source: &Text) -> Option<Script> {
        let enums = self.scopes.enums.clone();
        let compiled = Script::compile(source.as_str(), &enums, |key| self.scopes.resolve(key));
        self.report.ok_script(source, compiled)
    }
}
