//! The components, resources and other values that a game has listed, and how each is stored.

use std::any::TypeId;
use std::sync::Arc;

use bevy_ecs::component::ComponentMutability;
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use bevy_ecs::resource::IS_RESOURCE;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::codec::{self, CodecError};
use crate::bevy::columns::{Column, decode_mapped};
use crate::bevy::entity_map::EntityMap;
use crate::migration::SaveError;

type Done = Result<(), CodecError>;

/// The place of the column that every zone has.
const NAME: usize = 0;

#[derive(Clone)]
pub(in crate::bevy) struct Parts {
    pub(super) columns: Vec<Column>,
    /// For each of those.
    pub(super) roles: Vec<Role>,
    pub(super) values: Vec<ValuePart>,
    pub(super) discarded: Vec<&'static str>,
}

/// Whether a component makes its entity one of the zone's. The highest role that any has decides.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Unlisted,
    Listed,
    Marker,
}

/// A resource, or what the game saves by itself.
#[derive(Clone)]
pub(super) struct ValuePart {
    pub(super) name: &'static str,
    pub(super) save: Arc<Save>,
    pub(super) check: fn(&[u8]) -> Done,
    pub(super) load: Load,
}

type Save = dyn Fn(&mut World) -> Result<Option<Vec<u8>>, CodecError> + Send + Sync;
type LoadOwn = dyn Fn(&mut World, &[u8], &mut EntityHashMap<Entity>) -> Done + Send + Sync;

#[derive(Clone)]
pub(super) enum Load {
    /// It is given bytes whose entities have been replaced.
    Resource(fn(&mut World, Option<&[u8]>, &EntityMap) -> Done),
    Own(Arc<LoadOwn>),
}

impl Parts {
    pub(in crate::bevy) fn new() -> Self {
        let (columns, roles) = (vec![Column::of::<Name>("bevy::Name")], vec![Role::Unlisted]);
        Self { columns, roles, values: Vec::new(), discarded: Vec::new() }
    }

    pub(in crate::bevy) fn add_component<C>(&mut self, name: &'static str)
    where
        C: Component + Serialize + DeserializeOwned,
    {
        // Of a relationship's two sides, only the list is mutable.
        assert!(
            C::relationship_accessor().is_none() || !C::Mutability::MUTABLE,
            "Bevy makes `{name}` from the other side of its relationship; list that one"
        );
        match TypeId::of::<C>() == TypeId::of::<Name>() {
            true => self.roles[NAME] = Role::Listed,
            false => self.add_column(Column::of::<C>(name), Role::Listed),
        }
    }

    pub(in crate::bevy) fn add_marker<C: Component + Default>(&mut self, name: &'static str) {
        self.add_column(Column::of_marker::<C>(name), Role::Marker);
    }

    /// A resource compiles as a component, and would not be saved as one.
    pub(in crate::bevy) fn assert_components(&self, world: &mut World) {
        for Column { name, register, .. } in &self.columns {
            let id = register(world);
            let info = world.components().get_info(id).expect("it was just registered");
            assert!(
                info.required_components().iter_ids().all(|required| required != IS_RESOURCE),
                "`{name}` is a resource; list it with `resource`"
            );
        }
    }

    pub(in crate::bevy) fn add_resource<R>(&mut self, name: &'static str)
    where
        R: Resource + Serialize + DeserializeOwned,
    {
        self.add_value(ValuePart {
            name,
            save: Arc::new(|world| world.get_resource::<R>().map(codec::encode).transpose()),
            check: |bytes| codec::decode::<R>(bytes).map(drop),
            load: Load::Resource(|world, bytes, map| {
                match bytes {
                    Some(bytes) => world.insert_resource(decode_mapped::<R>(bytes, Some(map))?),
                    None => _ = world.remove_resource::<R>(),
                }
                Ok(())
            }),
        });
    }

    pub(in crate::bevy) fn add_own<T: Serialize + DeserializeOwned>(
        &mut self,
        name: &'static str,
        save: impl Fn(&mut World) -> T + Send + Sync + 'static,
        load: impl Fn(&mut World, T, &mut EntityHashMap<Entity>) + Send + Sync + 'static,
    ) {
        self.add_value(ValuePart {
            name,
            save: Arc::new(move |world| codec::encode(&save(world)).map(Some)),
            check: |bytes| codec::decode::<T>(bytes).map(drop),
            load: Load::Own(Arc::new(move |world, bytes, map| {
                codec::decode(bytes).map(|saved| load(world, saved, map))
            })),
        });
    }

    pub(in crate::bevy) fn discard(&mut self, name: &'static str) {
        self.assert_free(name);
        self.discarded.push(name);
    }

    fn add_column(&mut self, column: Column, role: Role) {
        self.assert_free(column.name);
        if let Some(known) = self.columns.iter().find(|known| known.type_id == column.type_id) {
            panic!("one component is listed as both `{}` and `{}`", known.name, column.name);
        }
        self.columns.push(column);
        self.roles.push(role);
    }

    fn add_value(&mut self, part: ValuePart) {
        self.assert_free(part.name);
        self.values.push(part);
    }

    fn assert_free(&self, name: &str) {
        let names =
            self.columns.iter().map(|it| &it.name).chain(self.values.iter().map(|it| &it.name));
        assert!(
            names.chain(&self.discarded).all(|known| *known != name),
            "`{name}` is listed twice"
        );
    }

    /// The place of the column of this name, unless it is discarded.
    pub(super) fn find_column(&self, name: &str) -> Result<Option<usize>, SaveError> {
        self.unless_unknown(name, self.columns.iter().position(|it| it.name == name))
    }

    pub(super) fn find_value(&self, name: &str) -> Result<Option<&ValuePart>, SaveError> {
        self.unless_unknown(name, self.values.iter().find(|it| it.name == name))
    }

    fn unless_unknown<T>(&self, name: &str, found: Option<T>) -> Result<Option<T>, SaveError> {
        match found {
            None if !self.discarded.contains(&name) => Err(SaveError::UnknownPart(name.to_owned())),
            found => Ok(found),
        }
    }
}
