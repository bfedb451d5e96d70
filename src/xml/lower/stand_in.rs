//! Nodes that take the place of the game's, where there is no game.

use crate::node::sequence;
use crate::testing::stand_in;
use crate::xml::cpp::CPP_TYPES;
use crate::xml::document::Model;
use crate::xml::port::Ports;
use crate::xml::rule::{Part, part};

pub(super) fn anything(ports: &mut Ports<'_>, children: Vec<Part>) -> Part {
    ports.allow_any();
    succeeding(children)
}

/// Checks the ports against a model. Its defaults may be C++ expressions, and are not read.
pub(super) fn modelled(model: &Model, ports: &mut Ports<'_>, children: Vec<Part>) -> Part {
    for port in &model.ports {
        let name = port.name.as_str();
        let is_given = ports.declare(name, port.direction, None, Some(None)).is_some();
        let type_name = port.type_name.as_ref().filter(|_| is_given).map_or("", |it| it.as_str());
        if let Some(cpp) = CPP_TYPES.iter().find(|cpp| cpp.names.contains(&type_name)) {
            (cpp.check)(ports, name, port.direction);
        }
    }
    succeeding(children)
}

fn succeeding(children: Vec<Part>) -> Part {
    if children.is_empty() { part(stand_in("")) } else { part(sequence(children)) }
}
