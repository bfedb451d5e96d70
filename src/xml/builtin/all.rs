//! Gathers the tables of built-in types.

use std::sync::Arc;

use super::{arborway, format};
use crate::xml::node_type::{Origin, TypeTable};

pub(crate) fn types() -> TypeTable {
    let mut types = TypeTable::default();
    let tables = [
        (Origin::Format, format::COMMON),
        (Origin::Version4, format::VERSION_4),
        (Origin::Arborway, arborway::ALL),
    ];
    for (origin, table) in tables {
        for (names, children, make) in table {
            names
                .iter()
                .for_each(|name| types.add(name, origin, children.clone(), Arc::new(*make)));
        }
    }
    types
}
