//! The blackboards of subtrees, flattened on to the agent's one board.
//!
//! A key of the top tree keeps its name, so Rust and files meet on it. A subtree's own key is
//! prefixed with the calls that lead to it, as in `#Patrol/Walk/goal`. Remaps are followed here,
//! once, and cost nothing at run time.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::Slot;
use crate::base::random::fold;
use crate::engine::context::private_keys::PrivateKey;
use crate::xml::document::{Binding, NodeDef, Port, Sharing};
use crate::xml::key::{KeyRef, KeyScope};
use crate::xml::value::Enums;

/// What the names of subtrees' own keys begin with, on an agent's board.
pub const SUBTREE_KEY_MARK: char = '#';

/// A longer prefix is replaced by its hash, or names would grow with the depth of the calls.
const MAX_PREFIX: usize = 128;

pub(crate) struct Scopes {
    pub(crate) enums: Enums,
    slots: HashMap<String, Arc<Slot>>,
    top: CallScope,
    /// The subtrees that the node being lowered is in, outermost first.
    calls: Vec<CallScope>,
}

#[derive(Default)]
struct CallScope {
    prefix: String,
    /// The keys that the call's ports remap, or give a literal.
    ports: HashMap<Box<str>, Arc<Slot>>,
    autoremaps: bool,
    /// The keys that are the call's own.
    private: Vec<PrivateKey>,
    /// How many calls of each label this tree has made so far.
    labels: HashMap<Box<str>, usize>,
}

impl Scopes {
    pub(crate) fn new(enums: &Enums) -> Self {
        Self {
            enums: enums.clone(),
            slots: HashMap::new(),
            top: CallScope::default(),
            calls: Vec::new(),
        }
    }

    pub(crate) fn resolve(&mut self, key: KeyRef<'_>) -> Arc<Slot> {
        let mut owner = &mut self.top;
        for call_scope in self.calls.iter_mut().rev().filter(|_| key.scope == KeyScope::Local) {
            if let Some(slot) = call_scope.ports.get(key.name) {
                return Arc::clone(slot);
            }
            if !call_scope.autoremaps || key.name.starts_with('_') {
                owner = call_scope;
                break;
            }
        }
        let entry = self.slots.entry(format!("{}{}", owner.prefix, key.name));
        Arc::clone(entry.or_insert_with_key(|name| {
            let slot = Slot::new(name.clone(), None, &self.enums);
            owner.private.extend((!owner.prefix.is_empty()).then(|| slot.as_private()));
            slot
        }))
    }

    /// The same for a key that a port names, and so makes.
    pub(crate) fn resolve_for_port(&mut self, key: KeyRef<'_>) -> Arc<Slot> {
        let slot = self.resolve(key);
        slot.is_named_by_port.store(true, Ordering::Relaxed);
        slot
    }

    /// Whether `key`, which resolved to `slot`, is the present tree's own.
    pub(crate) fn is_local(&self, key: KeyRef<'_>, slot: &Slot) -> bool {
        slot.name.strip_prefix(&self.calls.last().unwrap_or(&self.top).prefix) == Some(key.name)
    }

    /// Moves into the tree that `call` calls.
    pub(crate) fn enter<'a>(&mut self, call: &NodeDef, ports: impl Iterator<Item = &'a Port>) {
        if call.sharing == Sharing::Everything {
            return;
        }
        let prefix = self.next_prefix(call.name.as_ref().unwrap_or(&call.type_name).as_str());
        let mut private = Vec::new();
        let bind = |port: &Port| {
            let slot = match port.binding() {
                Binding::Key(key) => self.resolve_for_port(key),
                Binding::Literal(_) => {
                    let name = format!("{prefix}{}", port.name.as_str());
                    let slot = Slot::new(name, Some(port), &self.enums);
                    private.push(slot.as_private());
                    slot
                }
            };
            (port.name.value.clone(), slot)
        };
        let (ports, autoremaps) = (ports.map(bind).collect(), call.sharing == Sharing::Autoremap);
        self.calls.push(CallScope { prefix, ports, autoremaps, private, labels: HashMap::new() });
    }

    /// Moves out again, and gives the keys that were the call's own.
    pub(crate) fn leave(&mut self, call: &NodeDef) -> Vec<PrivateKey> {
        let left = self.calls.pop_if(|_| call.sharing != Sharing::Everything);
        left.map(|left| left.private).unwrap_or_default()
    }

    fn next_prefix(&mut self, label: &str) -> String {
        let caller = self.calls.last_mut().unwrap_or(&mut self.top);
        let earlier =
            caller.labels.entry(label.into()).and_modify(|count| *count += 1).or_default();
        let twin = if *earlier == 0 { String::new() } else { format!("[{earlier}]") };
        // So that no label can spell another call's path.
        let label = label.replace('\\', r"\\").replace('/', r"\/").replace('[', r"\[");
        let above = caller.prefix.strip_prefix(SUBTREE_KEY_MARK).unwrap_or_default();
        match format!("{SUBTREE_KEY_MARK}{above}{label}{twin}/") {
            long if long.len() > MAX_PREFIX => format!("{SUBTREE_KEY_MARK}{:x}/", fold(0, &long)),
            prefix => prefix,
        }
    }
}
