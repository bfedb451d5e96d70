//! The node model that Groot's palette reads.

use std::fmt::{self, Write};

use quick_xml::escape::escape;

use super::cpp::CPP_TYPES;
use super::document::Direction;
use super::node_type::{Origin, TypeTable};
use super::port::{Declared, PortType};

fn type_name(port_type: PortType) -> &'static str {
    let in_cpp = CPP_TYPES.iter().find(|cpp| (cpp.id)() == port_type.id);
    in_cpp.map_or(port_type.name, |cpp| cpp.names[0])
}

/// The types that Groot does not know by itself.
pub(super) struct Palette<'a>(pub(super) &'a TypeTable);

impl fmt::Display for Palette<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<root BTCPP_format=\"4\">\n  <TreeNodesModel>\n")?;
        for (id, node_type) in &self.0.nodes {
            if let Origin::Game | Origin::Arborway = node_type.origin {
                let tag = node_type.category.tag();
                writeln!(f, "    <{tag} ID=\"{}\">", escape(&**id))?;
                node_type.ports().iter().try_for_each(|port| write_port(port, f))?;
                writeln!(f, "    </{tag}>")?;
            }
        }
        f.write_str("  </TreeNodesModel>\n</root>\n")
    }
}

fn write_port(port: &Declared, out: &mut impl Write) -> fmt::Result {
    let tag = match port.direction {
        Direction::Input => "input_port",
        Direction::Output => "output_port",
        Direction::InOut => "inout_port",
    };
    write!(out, "      <{tag} name=\"{}\"", escape(&port.name))?;
    if let Some(port_type) = port.port_type {
        write!(out, " type=\"{}\"", escape(type_name(port_type)))?;
    }
    if let Some(default) = &port.default {
        write!(out, " default=\"{}\"", escape(default))?;
    }
    writeln!(out, ">{}</{tag}>", escape(&port.description))
}
