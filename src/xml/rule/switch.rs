//! `Switch2` to `Switch6`.

use std::sync::Arc;

use super::{Look, Part, names, over};
use crate::node::composites::choice::{Choosing, Picker};
use crate::node::kit::*;
use crate::xml::port::Operand;
use crate::xml::value::Enums;

/// `operands` is the variable, and then the cases.
pub(crate) fn switch(operands: Arc<[Operand]>, enums: Enums, children: Vec<Part>) -> Part {
    let pace = Pace::keys(names(operands.iter().filter_map(Operand::slot)));
    over(Choosing::new(Cases { operands, enums }, pace), children)
}

#[derive(Clone)]
struct Cases {
    operands: Arc<[Operand]>,
    enums: Enums,
}

impl Picker for Cases {
    type State = ();

    const KIND: &'static str = "switch";

    fn pick(
        &self,
        (): &(),
        node: NodeId,
        scope: &Scope<'_>,
        _: Option<usize>,
    ) -> Result<usize, Halt> {
        let board = Look::new(node, scope).board();
        let mut values = self.operands.iter().map(|operand| operand.get(board));
        let found = values.next().flatten().and_then(|variable| {
            values.position(|case| case.is_some_and(|case| case.matches(&variable, &self.enums)))
        });
        Ok(found.unwrap_or(self.operands.len() - 1))
    }
}
