//! Reads a crate's modules: what each defines, imports and mentions.

use std::collections::{BTreeMap, BTreeSet};

use syn::{Ident, Item, ItemMod};

use super::mentions::{Mentions, Segments, is_test_only};

/// Gives the text of a file, if there is one.
pub(super) type Read<'a> = &'a dyn Fn(&str) -> Option<String>;

/// A crate's modules, by their paths from its root.
pub(super) type Modules = BTreeMap<Segments, Module>;

pub(super) struct Module {
    pub(super) file: String,
    /// The names of its items, other than modules.
    pub(super) defined: BTreeSet<String>,
    pub(super) mentions: Mentions,
}

/// Follows the `mod` declarations from `root`, leaving out those that are only for tests.
pub(super) fn load(root: &str, read: Read<'_>) -> Modules {
    let mut loader = Loader { read, modules: Modules::new() };
    let (folder, _) = root.rsplit_once('/').unwrap();
    loader.file(&[], &[root.to_owned()], folder);
    loader.modules
}

struct Loader<'a> {
    read: Read<'a>,
    modules: Modules,
}

impl Loader<'_> {
    /// Loads the first of `candidates` that exists. Its children's files are in `folder`.
    fn file(&mut self, path: &[String], candidates: &[String], folder: &str) {
        let found = candidates.iter().find_map(|file| Some((file, (self.read)(file)?)));
        let (file, text) = found.unwrap_or_else(|| panic!("none of {candidates:?} exists"));
        let parsed = syn::parse_file(&text).unwrap_or_else(|error| panic!("{file}: {error}"));
        self.module(path, file, folder, &parsed.items);
    }

    fn module(&mut self, path: &[String], file: &str, folder: &str, items: &[Item]) {
        for item in items {
            match item {
                Item::Mod(child) if !is_test_only(&child.attrs) => {
                    self.child(path, file, folder, child);
                }
                _ => {}
            }
        }
        let defined = items.iter().filter_map(name_of).map(Ident::to_string).collect();
        let module = Module { file: file.to_owned(), defined, mentions: Mentions::of(items) };
        self.modules.insert(path.to_vec(), module);
    }

    fn child(&mut self, parent: &[String], file: &str, folder: &str, child: &ItemMod) {
        let path = [parent, &[child.ident.to_string()]].concat();
        let folder = format!("{folder}/{}", child.ident);
        match &child.content {
            Some((_, items)) => self.module(&path, file, &folder, items),
            None => {
                self.file(&path, &[format!("{folder}.rs"), format!("{folder}/mod.rs")], &folder)
            }
        }
    }
}

fn name_of(item: &Item) -> Option<&Ident> {
    match item {
        Item::Const(item) => Some(&item.ident),
        Item::Enum(item) => Some(&item.ident),
        Item::Fn(item) => Some(&item.sig.ident),
        Item::Macro(item) => item.ident.as_ref(),
        Item::Static(item) => Some(&item.ident),
        Item::Struct(item) => Some(&item.ident),
        Item::Trait(item) => Some(&item.ident),
        Item::Type(item) => Some(&item.ident),
        Item::Union(item) => Some(&item.ident),
        _ => None,
    }
}
