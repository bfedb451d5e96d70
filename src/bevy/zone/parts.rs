//! The components, resources and other values that a game has listed, and how each is stored.

use std::any::TypeId;
use std::sync::Arc;

use bevy_ecs::component::ComponentId;
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::codec::{self, CodecError, UNIT};
use crate::bevy::entity_map::EntityMap;
use crate::bevy::value::Value;
use crate::migration::SaveError;

type Done = Result<(), CodecError>;

/// The place of the column that every zone has.
pub(super) const NAME: usize = 0;

#[derive(Clone)]
pub(in crate::bevy) struct Parts {
    pub(super) columns: Vec<Column>,
    pub(super) values: Vec<ValuePart>,
    pub(super) discarded: Vec<&'static str>,
}

/// One type of component.
#[derive(Clone)]
pub(super) struct Column {
    pub(super) name: &'static str,
    type_id: TypeId,
    pub(super) role: Role,
    pub(super) register: fn(&mut World) -> ComponentId,
    /// It appends nothing if the entity has none.
    pub(super) encode: fn(EntityRef<'_>, &mut Vec<u8>) -> Done,
    /// Takes its own place, and bytes whose entities have been replaced.
    pub(super) decode: fn(usize, &[u8], Option<&EntityMap>) -> Result<Value, CodecError>,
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

pub(super) fn part_error(name: &str, CodecError(cause): CodecError) -> SaveError {
    SaveError::Part { name: name.to_owned(), cause }
}

impl Column {
    fn of<C: Component + Serialize + DeserializeOwned>(name: &'static str, role: Role) -> Self {
        Self {
            name,
            type_id: TypeId::of::<C>(),
            role,
            register: World::register_component::<C>,
            encode: |entity, out| {
                entity.get::<C>().map_or(Ok(()), |it| codec::encode_into(it, out))
            },
            decode: |column, bytes, map| {
                Ok(Value::new(column, decode_mapped::<C>(bytes, map)?, codec::encode_into))
            },
        }
    }

    pub(super) fn error(&self, entity: Entity, CodecError(cause): CodecError) -> SaveError {
        part_error(self.name, CodecError(format!("on entity {entity}: {cause}")))
    }
}

fn decode_mapped<C: Component + DeserializeOwned>(
    bytes: &[u8],
    map: Option<&EntityMap>,
) -> Result<C, CodecError> {
    let mut component = codec::decode(bytes)?;
    map.into_iter().for_each(|mut map| C::map_entities(&mut component, &mut map));
    Ok(component)
}

fn append_unit(out: &mut Vec<u8>) -> Done {
    out.extend_from_slice(UNIT);
    Ok(())
}

impl Parts {
    pub(in crate::bevy) fn new() -> Self {
        let columns = vec![Column::of::<Name>("bevy::Name", Role::Unlisted)];
        Self { columns, values: Vec::new(), discarded: Vec::new() }
    }

    pub(in crate::bevy) fn add_component<C>(&mut self, name: &'static str)
    where
        C: Component + Serialize + DeserializeOwned,
    {
        match TypeId::of::<C>() == TypeId::of::<Name>() {
            true => self.columns[NAME].role = Role::Listed,
            false => self.add_column(Column::of::<C>(name, Role::Listed)),
        }
    }

    pub(in crate::bevy) fn add_marker<C: Component + Default>(&mut self, name: &'static str) {
        self.add_column(Column {
            name,
            type_id: TypeId::of::<C>(),
            role: Role::Marker,
            register: World::register_component::<C>,
            encode: |entity, out| entity.get::<C>().map_or(Ok(()), |_| append_unit(out)),
            decode: |column, _, _| Ok(Value::new(column, C::default(), |_, out| append_unit(out))),
        });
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

    fn add_column(&mut self, column: Column) {
        self.assert_free(column.name);
        if let Some(known) = self.columns.iter().find(|known| known.type_id == column.type_id) {
            panic!("one component is listed as both `{}` and `{}`", known.name, column.name);
        }
        self.columns.push(column);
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
