//! Resolves each path that a file mentions to the file that defines the item.
//!
//! Only paths count. A method call names no file, so it is not seen, even if the method's `impl`
//! block is in a different file from its type.

use std::collections::BTreeSet;

use super::mentions::Segments;
use super::modules::{self, Modules, Read};

/// The file `from` uses the item `name`, which the file `to` defines.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Import {
    pub(super) from: String,
    pub(super) to: String,
    pub(super) name: String,
}

/// Every import between two files of the crate whose root file is `root`, in order.
pub(super) fn of_crate(root: &str, read: Read<'_>) -> Vec<Import> {
    let modules = modules::load(root, read);
    let mut resolver = Resolver { modules: &modules, pending: Vec::new() };
    let mut imports = BTreeSet::new();
    for (at, module) in &modules {
        for target in module.mentions.paths.iter().flat_map(|path| resolver.path(at, path)) {
            if let Target::Item { file, name } = target
                && file != module.file
            {
                imports.insert(Import { from: module.file.clone(), to: file, name });
            }
        }
    }
    imports.into_iter().collect()
}

enum Target {
    Module(Segments),
    Item { file: String, name: String },
}

struct Resolver<'a> {
    modules: &'a Modules,
    /// The names being looked up, each after its module's path. Globs may lead back to them.
    pending: Vec<Segments>,
}

impl Resolver<'_> {
    /// What `path` means in the module `at`: nothing if it is from another crate, and several
    /// things if, say, a function and a module share the name.
    fn path(&mut self, at: &[String], path: &[String]) -> Vec<Target> {
        let mut targets = vec![Target::Module(at.to_vec())];
        for segment in path {
            let mut next = Vec::new();
            for target in targets {
                match target {
                    Target::Module(module) => next.extend(self.name(&module, segment)),
                    // The rest of the path is a variant or an associated item of this type.
                    Target::Item { ref name, .. } if name.starts_with(char::is_uppercase) => {
                        next.push(target);
                    }
                    Target::Item { .. } => {}
                }
            }
            targets = next;
        }
        targets
    }

    fn name(&mut self, at: &[String], name: &str) -> Vec<Target> {
        match name {
            "crate" => return vec![Target::Module(Vec::new())],
            "self" => return vec![Target::Module(at.to_vec())],
            "super" => return vec![Target::Module(at[..at.len().saturating_sub(1)].to_vec())],
            _ => {}
        }
        let full = [at, &[name.to_owned()]].concat();
        let module = &self.modules[at];
        let mut targets = Vec::new();
        if self.modules.contains_key(&full) {
            targets.push(Target::Module(full.clone()));
        }
        if module.defined.contains(name) {
            targets.push(Target::Item { file: module.file.clone(), name: name.to_owned() });
        }
        if self.pending.contains(&full) {
            return targets;
        }

        self.pending.push(full);
        let mut hides_globs = !targets.is_empty();
        for (_, path) in module.mentions.aliases.iter().filter(|(alias, _)| alias == name) {
            hides_globs = true;
            targets.extend(self.path(at, path));
        }
        if !hides_globs {
            for glob in &module.mentions.globs {
                for source in self.path(at, glob) {
                    if let Target::Module(source) = source {
                        targets.extend(self.name(&source, name));
                    }
                }
            }
        }
        self.pending.pop();
        targets
    }
}
