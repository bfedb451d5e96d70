//! Collects the paths that one module's code spells out.

use std::collections::BTreeSet;

use proc_macro2::{Spacing, TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, Item, Meta, UseTree, Visibility};

/// A path, such as `["super", "port", "Port"]`.
pub(super) type Segments = Vec<String>;

/// The keys of `#[serde(..)]` whose strings name functions or types.
const SERDE_PATHS: &[&str] = &[
    "default",
    "deserialize_with",
    "from",
    "into",
    "serialize_with",
    "skip_serializing_if",
    "try_from",
];

#[derive(Default)]
pub(super) struct Mentions {
    /// The paths in its code and in its private `use` items. Re-exports are not among them.
    pub(super) paths: BTreeSet<Segments>,
    /// Each name that a `use` of any visibility brings in, with the path that it stands for.
    pub(super) aliases: Vec<(String, Segments)>,
    /// What comes before the `*` of each glob.
    pub(super) globs: Vec<Segments>,
    /// The variables in scope during the visit, which hide items of the same name.
    variables: Vec<String>,
}

pub(super) fn is_test_only(attrs: &[Attribute]) -> bool {
    attrs.iter().any(|attr| match &attr.meta {
        Meta::List(list) => list.path.is_ident("cfg") && list.tokens.to_string() == "test",
        _ => false,
    })
}

impl Mentions {
    pub(super) fn of(items: &[Item]) -> Self {
        let mut mentions = Self::default();
        items.iter().for_each(|item| mentions.visit_item(item));
        mentions
    }

    fn add(&mut self, path: Segments) {
        if !matches!(&path[..], [name] if self.variables.contains(name)) {
            self.paths.insert(path);
        }
    }

    fn add_use(&mut self, tree: &UseTree, mut path: Segments, private: bool) {
        let (name, alias) = match tree {
            UseTree::Path(tree) => {
                path.push(tree.ident.to_string());
                return self.add_use(&tree.tree, path, private);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|it| self.add_use(it, path.clone(), private));
            }
            UseTree::Glob(_) => {
                // This counts only if it is an enum, since naming a module is no import.
                self.paths.extend(private.then(|| path.clone()));
                return self.globs.push(path);
            }
            UseTree::Name(tree) => (&tree.ident, None),
            UseTree::Rename(tree) => (&tree.ident, Some(tree.rename.to_string())),
        };
        if name != "self" {
            path.push(name.to_string());
        }
        self.paths.extend(private.then(|| path.clone()));
        self.aliases.push((alias.unwrap_or_else(|| path.last().unwrap().clone()), path));
    }

    /// Picks out what looks like a path from a macro's tokens, which have no fixed grammar.
    fn add_tokens(&mut self, tokens: TokenStream, prefix: &[String]) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let punct = |at: usize, wanted: char| match tokens.get(at) {
            Some(TokenTree::Punct(it)) if it.as_char() == wanted => Some(it.spacing()),
            _ => None,
        };
        let mut path = prefix.to_vec();
        for (at, token) in tokens.iter().enumerate() {
            let follows = |back, c| at >= back && punct(at - back, c).is_some();
            match token {
                TokenTree::Ident(name) => {
                    let is_member = follows(1, '.') && !follows(2, '.');
                    let is_parameter = follows(1, '$') && name != "crate";
                    path.push(name.to_string());
                    match punct(at + 1, ':') {
                        _ if is_member || is_parameter => {}
                        Some(Spacing::Joint) => continue,
                        // The name of a field or an argument.
                        Some(Spacing::Alone) if path.len() == 1 => {}
                        _ => self.add(path),
                    }
                }
                TokenTree::Punct(it) if it.as_char() == ':' => continue,
                TokenTree::Group(group) => self.add_tokens(group.stream(), &path),
                // What ends a path such as `Port::<T>`.
                _ if path.len() > prefix.len() => self.add(path),
                _ => {}
            }
            path = prefix.to_vec();
        }
    }

    fn add_serde_paths(&mut self, tokens: TokenStream) {
        let tokens: Vec<_> = tokens.into_iter().map(|token| token.to_string()).collect();
        for setting in tokens.windows(3).filter(|it| it[1] == "=") {
            let value = setting[2].trim_matches('"').split('<').next().unwrap();
            let path = value.split_terminator("::").map(str::to_owned);
            if setting[0] == "with" {
                self.add(path.clone().chain(["serialize".to_owned()]).collect());
                self.add(path.chain(["deserialize".to_owned()]).collect());
            } else if SERDE_PATHS.contains(&&*setting[0]) {
                self.add(path.collect());
            }
        }
    }

    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = self.variables.len();
        visit(self);
        self.variables.truncate(outer);
    }
}

impl Visit<'_> for Mentions {
    // A child module has mentions of its own.
    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        if !is_test_only(&item.attrs) && item.leading_colon.is_none() {
            self.add_use(&item.tree, Vec::new(), matches!(item.vis, Visibility::Inherited));
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.leading_colon.is_none() {
            self.add(path.segments.iter().map(|it| it.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        self.add_tokens(call.tokens.clone(), &[]);
    }

    fn visit_attribute(&mut self, attr: &Attribute) {
        match &attr.meta {
            Meta::List(list) if list.path.is_ident("serde") => {
                self.add_serde_paths(list.tokens.clone());
            }
            _ => {}
        }
    }

    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        let name = pattern.ident.to_string();
        if name.starts_with(char::is_uppercase) {
            self.add(vec![name]);
        } else {
            self.variables.push(name);
        }
        visit::visit_pat_ident(self, pattern);
    }

    // The value comes first, since `let port = port()` calls the function.
    fn visit_local(&mut self, local: &syn::Local) {
        local.init.iter().for_each(|init| self.visit_local_init(init));
        self.visit_pat(&local.pat);
    }

    fn visit_item(&mut self, item: &Item) {
        self.scoped(|this| visit::visit_item(this, item));
    }

    fn visit_impl_item(&mut self, item: &syn::ImplItem) {
        self.scoped(|this| visit::visit_impl_item(this, item));
    }

    fn visit_trait_item(&mut self, item: &syn::TraitItem) {
        self.scoped(|this| visit::visit_trait_item(this, item));
    }

    fn visit_block(&mut self, block: &syn::Block) {
        self.scoped(|this| visit::visit_block(this, block));
    }

    fn visit_expr_closure(&mut self, closure: &syn::ExprClosure) {
        self.scoped(|this| visit::visit_expr_closure(this, closure));
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        self.scoped(|this| visit::visit_arm(this, arm));
    }
}
