//! The node types that files can name.

use std::fmt;
use std::marker::PhantomData;
use std::path::Path;
use std::sync::Arc;

use super::document::{self, Category};
use super::node_type::{NodeType, Origin, TypeTable};
use super::palette::Palette;
use super::port::{PortValue, Ports};
use super::rule::{Part, nothing, only, part};
use super::{LoadError, builtin};
use crate::CueKey;
use crate::engine::build::erased::TypedNode;
use crate::engine::build::fits::Types;
use crate::node::{Behavior, Boxed, Decorate, Pool};

/// The node types that files can name: the format's, arborway's, and those that the game adds.
///
/// A type is a function that makes an ordinary node. It is called for each use in a file, and asks
/// for the [`Ports`] that it needs. A later type replaces an earlier one of the same name.
///
/// ```
/// use arborway::prelude::*;
/// use arborway::testing::Trial;
/// use arborway::xml::{Loader, Registry};
///
/// let registry = Registry::new().leaf("Eat", |ports| {
///     let bites = ports.input_or("bites", 1);
///     effect("eat", move |hunger: &mut u32, _| bites.get().map(|bites| *hunger -= bites))
/// });
/// let file = r#"<root BTCPP_format="4"><BehaviorTree><Eat bites="3"/></BehaviorTree></root>"#;
/// let wolf = Loader::new(registry).load_str("wolf.xml", file)?.tree;
/// assert_eq!(*Trial::of(&wolf, 10, ()).tick().agent(), 7);
/// # Ok::<(), arborway::xml::LoadError>(())
/// ```
#[must_use]
pub struct Registry<A, W = ()> {
    pub(super) types: TypeTable,
    agent_and_world: Types<A, W>,
}

impl<A: 'static, W: 'static> Registry<A, W> {
    /// A registry of the built-in types.
    pub fn new() -> Self {
        Self { types: builtin::types(), agent_and_world: PhantomData }
    }

    /// Adds a type with no children. Its node may be a whole [subtree](crate::Tree::subtree).
    #[doc(alias = "action")]
    pub fn leaf<N: Behavior<A, W>>(
        self,
        name: &str,
        make: impl Fn(&mut Ports<'_>) -> N + Send + Sync + 'static,
    ) -> Self {
        self.add(name, Category::Action, move |ports, _| part(make(ports)))
    }

    /// Like [`leaf`](Self::leaf), for one that editors should show as a condition.
    pub fn condition<N: Behavior<A, W>>(
        self,
        name: &str,
        make: impl Fn(&mut Ports<'_>) -> N + Send + Sync + 'static,
    ) -> Self {
        self.add(name, Category::Condition, move |ports, _| part(make(ports)))
    }

    /// Adds a type with one child.
    pub fn decorator<N: Behavior<A, W>>(
        self,
        name: &str,
        make: impl Fn(&mut Ports<'_>, Boxed<A, W>) -> N + Send + Sync + 'static,
    ) -> Self {
        self.add(name, Category::Decorator, move |ports, children| {
            part(make(ports, Boxed::from_erased(only(children).erase())))
        })
    }

    /// Adds a type that [limits](Decorate::limit) its one child to the places of `pool`. It has
    /// the port `fail_when_full`.
    #[doc(alias = "limit")]
    pub fn pool(self, name: &str, pool: &Pool) -> Self {
        let pool = pool.clone();
        self.add(name, Category::Decorator, move |ports, children| {
            let limit = only(children).limit(&pool);
            part(if ports.constant("fail_when_full", false) {
                limit.fail_when_full()
            } else {
                limit
            })
        })
    }

    /// Adds a type that shows a [cue](Decorate::cue) of `key` while its one child runs. Its port
    /// `value` takes a literal, which is checked at load.
    pub fn cue<T: PortValue>(self, name: &str, key: &CueKey<T>) -> Self {
        let key = *key;
        self.add(name, Category::Decorator, move |ports, children| {
            match ports.fixed("value", None) {
                Some(value) => part(only(children).cue(&key, value)),
                None => nothing(),
            }
        })
    }

    /// Adds a type with one child or more.
    #[doc(alias = "control")]
    pub fn composite<N: Behavior<A, W>>(
        self,
        name: &str,
        make: impl Fn(&mut Ports<'_>, Vec<Boxed<A, W>>) -> N + Send + Sync + 'static,
    ) -> Self {
        self.add(name, Category::Control, move |ports, children| {
            let typed = children.into_iter().map(|child| Boxed::from_erased(child.erase()));
            part(make(ports, typed.collect()))
        })
    }

    /// Names integers, for scripts and ports. In a script such a name hides a key.
    #[doc(alias = "enum")]
    pub fn enumerate<'a>(mut self, names: impl IntoIterator<Item = (&'a str, i64)>) -> Self {
        names.into_iter().for_each(|(name, value)| self.types.enums.insert(name, value));
        self
    }

    /// Declares the types in a file's `TreeNodesModel`, for tools that have no game to ask.
    ///
    /// Their ports and children are checked. Such a leaf succeeds at once, and such a parent runs
    /// as a sequence. They replace no type that is registered.
    pub fn models(mut self, path: impl AsRef<Path>) -> Result<Self, LoadError> {
        let (document, report) = document::DocumentLoader::default().load_path(path.as_ref());
        report.finish()?;
        let models = document.subtree_models.into_iter().chain(document.models);
        self.types.models.extend(models.map(|(id, model)| (id, Arc::new(model))));
        Ok(self)
    }

    /// The game's types and arborway's, as the file of models that Groot's palette imports.
    #[doc(alias = "writeTreeNodesModelXML")]
    pub fn palette(&self) -> String {
        Palette(&self.types).to_string()
    }

    fn add(
        mut self,
        name: &str,
        category: Category,
        make: impl Fn(&mut Ports<'_>, Vec<Part>) -> Part + Send + Sync + 'static,
    ) -> Self {
        let (origin, children, make) = (Origin::Game, category.children(), Arc::new(make));
        self.types.nodes.insert(name.into(), NodeType { origin, category, children, make });
        self
    }
}

impl<A: 'static, W: 'static> Default for Registry<A, W> {
    fn default() -> Self {
        Self::new()
    }
}

impl<A, W> Clone for Registry<A, W> {
    fn clone(&self) -> Self {
        Self { types: self.types.clone(), agent_and_world: PhantomData }
    }
}

impl<A, W> fmt::Debug for Registry<A, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.types.nodes.keys()).finish()
    }
}
