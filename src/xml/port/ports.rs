//! Declaring a node's ports, and checking the file against them.

use std::any::TypeId;
use std::fmt::{self, Display};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use serde::de::Error as _;

use super::{Input, Operand, Output, PortType, PortValue, Script, Site, Slot};
use crate::xml::diagnostic::ErrorKind;
use crate::xml::document::{Binding, Direction, Port, Version};
use crate::xml::literal::{self, LiteralError};
use crate::xml::source::Text;
use crate::xml::value::{Enums, Value};

/// The ports of one node in a file. To ask for a port is to declare it.
///
/// Mistakes in the file are collected for the [`LoadError`](crate::xml::LoadError), so every method
/// gives a value, and the node that is made from a bad one is never run.
pub struct Ports<'a> {
    /// `None` while a type is only being described.
    site: Option<Site<'a>>,
    pub(crate) declared: Vec<Declared>,
    takes_any: bool,
    /// The first port that the node needs, and that the file has left empty.
    left_empty: Option<ErrorKind>,
}

pub(crate) struct Declared {
    pub(crate) name: String,
    pub(crate) direction: Direction,
    pub(crate) port_type: Option<PortType>,
    pub(crate) default: Option<String>,
    pub(crate) is_required: bool,
    pub(crate) description: String,
}

impl<'a> Ports<'a> {
    /// A port to read, which the file must give.
    pub fn input<T: PortValue>(&mut self, name: &str) -> Input<T> {
        let input = self.loose(name, None);
        self.claim::<T>(name, input.slot());
        input
    }

    /// A port to read, which has this value if the file leaves it out or empty.
    pub fn input_or<T: PortValue>(&mut self, name: &str, default: T) -> Input<T> {
        let input = self.loose(name, Some(default));
        self.claim::<T>(name, input.slot());
        input
    }

    /// A port to write, which the file may leave out. It names a key, with or without braces.
    pub fn output<T: PortValue>(&mut self, name: &str) -> Output<T> {
        let (output, slot) = self.loose_output(name);
        self.claim::<T>(name, slot.as_ref());
        note_write::<T>(slot.as_ref());
        output
    }

    /// A port to read and write, which the file must give. Writes to a literal go nowhere.
    pub fn inout<T: PortValue>(&mut self, name: &str) -> (Input<T>, Output<T>) {
        let input = self.input(name);
        self.amend(|port| port.direction = Direction::InOut);
        note_write::<T>(input.slot());
        let output = Output::new(input.slot());
        (input, output)
    }

    /// A port whose value is needed at load, and so cannot be a key.
    pub fn constant<T: PortValue>(&mut self, name: &str, default: T) -> T {
        self.fixed(name, Some(default.clone())).unwrap_or(default)
    }

    /// Describes the port that was asked for last, for the [palette](crate::xml::Registry::palette).
    pub fn describe(&mut self, description: &str) {
        self.amend(|port| port.description = description.to_owned());
    }

    /// Refuses the file, because of what it gives for the port `name`.
    pub fn refuse(&mut self, name: &str, why: impl Display) {
        let cause = LiteralError::custom(why);
        self.error(name, ErrorKind::BadLiteral { port: name.to_owned(), cause });
    }

    /// Lets the file give ports that were not asked for, as for a node that stands in for another.
    pub fn allow_any(&mut self) {
        self.takes_any = true;
    }

    pub(crate) fn new(site: Option<Site<'a>>) -> Self {
        Self { site, declared: Vec::new(), takes_any: false, left_empty: None }
    }

    /// Reports the ports that nobody asked for. Gives why the node cannot run, if it cannot.
    pub(crate) fn finish(self) -> Option<ErrorKind> {
        let Site { node, report, scopes } = self.site?;
        let known = || self.declared.iter().map(|port| port.name.as_str());
        for port @ Port { name, .. } in &node.ports {
            if let Binding::Key(key) = port.binding() {
                scopes.resolve_for_port(key);
            }
            if !self.takes_any && !known().any(|known| known == name.as_str()) {
                let (node, port) = (node.type_name.owned(), name.owned());
                let error = report.error(name.span, ErrorKind::UnknownPort { node, port });
                error.suggest(name.as_str(), known().chain(["name"]));
            }
        }
        self.left_empty
    }

    /// `None` while a type is only being described.
    pub(crate) fn site(&mut self) -> Option<&mut Site<'a>> {
        self.site.as_mut()
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.given(name).is_some()
    }

    pub(crate) fn is_version_3(&self) -> bool {
        self.site.as_ref().is_some_and(|site| site.node.version == Version::V3)
    }

    /// An input that converts what it reads, and so puts no type on its key.
    pub(crate) fn loose<T: PortValue>(&mut self, name: &str, default: Option<T>) -> Input<T> {
        let shown = default.as_ref().map(literal::spell);
        let port = self.declare(name, Direction::Input, Some(PortType::of::<T>()), shown);
        let Some((port, site)) = port.zip(self.site.as_mut()) else {
            return Input::literal(default);
        };
        match port.binding() {
            Binding::Key(key) => {
                let slot = site.scopes.resolve(key);
                // It is no error, since the subtree may write the key before it reads it.
                if let Some((at, cause)) = slot.bad_literal::<T>() {
                    site.report.warn(at, ErrorKind::BadLiteral { port: key.name.into(), cause });
                }
                Input::key(slot)
            }
            Binding::Literal("") if literal::parse::<T>("", &site.scopes.enums).is_err() => {
                self.note_empty(port);
                Input::literal(None)
            }
            Binding::Literal(_) => Input::literal(port.parse(&site.scopes.enums, site.report)),
        }
    }

    pub(crate) fn loose_output<T: PortValue>(
        &mut self,
        name: &str,
    ) -> (Output<T>, Option<Arc<Slot>>) {
        let port = self.declare(name, Direction::Output, Some(PortType::of::<T>()), Some(None));
        let slot =
            port.and_then(|port| Some(self.site.as_mut()?.scopes.resolve_for_port(port.key())));
        (Output::new(slot.as_ref()), slot)
    }

    pub(crate) fn enums(&self) -> Enums {
        self.site.as_ref().map(|site| site.scopes.enums.clone()).unwrap_or_default()
    }

    /// A literal, which the file must give unless there is a default.
    pub(crate) fn fixed<T: PortValue>(&mut self, name: &str, default: Option<T>) -> Option<T> {
        let input = self.loose(name, default);
        if input.slot().is_some() {
            self.refuse(name, "it is needed at load, so it cannot be a key");
        }
        input.as_literal().cloned()
    }

    pub(crate) fn operand(&mut self, name: &str) -> Operand {
        let binding = self.declare(name, Direction::Input, None, None).map(Port::binding);
        match binding.zip(self.site.as_mut()) {
            Some((Binding::Key(key), site)) => Operand::Key(site.scopes.resolve(key)),
            Some((Binding::Literal(text), _)) => Operand::Literal(Value::Text(text.into())),
            None => Operand::Literal(Value::Int(0)),
        }
    }

    /// A port that names a key, with or without braces, and whether that is the node's tree's own.
    pub(crate) fn key(&mut self, name: &str) -> Option<(Arc<Slot>, bool)> {
        let key = self.filled(name)?.key();
        if key.name.is_empty() {
            self.refuse(name, "it must name a key");
        }
        let scopes = &mut self.site.as_mut()?.scopes;
        let slot = scopes.resolve_for_port(key);
        let is_local = scopes.is_local(key, &slot);
        Some((slot, is_local))
    }

    pub(crate) fn script(&mut self, name: &str) -> Option<Script> {
        let port = self.filled(name)?;
        self.site.as_mut()?.compile(&port.text)
    }

    /// A script that the file may leave out.
    pub(crate) fn optional_script(&mut self, name: &str) -> Option<Script> {
        let port = self.declare(name, Direction::Input, None, Some(None))?;
        self.site.as_mut()?.compile(&port.text)
    }

    /// A port that the file must give, unless it has left that empty.
    fn filled(&mut self, name: &str) -> Option<&'a Port> {
        let port = self.declare(name, Direction::Input, None, None)?;
        if port.text.as_str().is_empty() {
            self.note_empty(port);
            return None;
        }
        Some(port)
    }

    /// Editors save every port, even those of a node that is not finished.
    fn note_empty(&mut self, port: &Port) {
        let Some(Site { node, report, .. }) = &mut self.site else { return };
        let kind = ErrorKind::EmptyPort { node: node.type_name.owned(), port: port.name.owned() };
        report.warn(port.name.span, kind.clone());
        self.left_empty.get_or_insert(kind);
    }

    /// Scripts with commas between them.
    pub(crate) fn scripts(&mut self, name: &str) -> Option<Vec<Script>> {
        let text = &self.filled(name)?.text;
        let (site, mut start) = (self.site.as_mut()?, 0);
        let compile = |part: &str| {
            let span = site.report.span_within(text, start..start + part.len());
            start += part.len() + 1;
            site.compile(&Text { value: part.into(), span })
        };
        // Finding each part's place takes a pass over the text.
        text.as_str().splitn(MAX_SCRIPTS, ',').map(compile).collect()
    }

    /// The text that the file gives for a port.
    pub(crate) fn text(&self, name: &str) -> &'a str {
        self.given(name).map_or("", |port| port.text.as_str())
    }

    /// Declares a port, and finds it in the file. `default` is `None` for one that is required,
    /// and otherwise has the text of its default, if there is any.
    pub(crate) fn declare(
        &mut self,
        name: &str,
        direction: Direction,
        port_type: Option<PortType>,
        default: Option<Option<String>>,
    ) -> Option<&'a Port> {
        let (is_required, default) = (default.is_none(), default.flatten());
        let (port, description) = (name.to_owned(), String::new());
        self.declared.push(Declared {
            name: port,
            direction,
            port_type,
            default,
            is_required,
            description,
        });
        let node = self.site.as_ref()?.node;
        if is_required && !self.has(name) {
            let (node, port) = (node.type_name.owned(), name.to_owned());
            self.error(name, ErrorKind::MissingPort { node, port });
        }
        // Editors save a port that was left blank as empty text.
        self.given(name).filter(|port| is_required || !port.text.as_str().is_empty())
    }

    fn given(&self, name: &str) -> Option<&'a Port> {
        self.site.as_ref()?.node.port(name)
    }

    fn amend(&mut self, change: impl FnOnce(&mut Declared)) {
        self.declared.last_mut().map(change);
    }

    /// Puts the port's type on its key. Text converts to any type, so it clashes with no later one.
    fn claim<T: PortValue>(&mut self, name: &str, slot: Option<&Arc<Slot>>) {
        let (Some(slot), later) = (slot, PortType::of::<T>()) else { return };
        let earlier = slot.port_type.get_or_init(|| later);
        if earlier.id != later.id && earlier.id != TypeId::of::<String>() {
            let key = slot.name.to_string();
            self.error(
                name,
                ErrorKind::TypeClash { key, earlier: earlier.name, later: later.name },
            );
        }
    }

    fn error(&mut self, name: &str, kind: ErrorKind) {
        if let Some(Site { node, report, .. }) = &mut self.site {
            report.error(node.port(name).map_or(node.type_name.span, |port| port.text.span), kind);
        }
    }
}

fn note_write<T: PortValue>(slot: Option<&Arc<Slot>>) {
    if let Some(slot) = slot.filter(|_| TypeId::of::<T>() == TypeId::of::<String>()) {
        slot.is_written_as_text.store(true, Ordering::Relaxed);
    }
}

/// How many scripts one port can list.
const MAX_SCRIPTS: usize = 256;

impl fmt::Debug for Ports<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.declared.iter().map(|port| &port.name)).finish()
    }
}
