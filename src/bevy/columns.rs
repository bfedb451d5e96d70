//! The types of component that are saved, and making an entity's what they were.

use std::any::TypeId;

use bevy_ecs::bundle::BundleScratch;
use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::entity_map::EntityMap;
use super::value::{Value, insert_all};
use crate::base::codec::{self, CodecError, UNIT};
use crate::migration::SaveError;

/// An entity's components, each with the place of its column, in that order.
pub(super) type Encoded = Vec<(usize, Vec<u8>)>;

/// One type of component.
#[derive(Clone, Copy)]
pub(super) struct Column {
    pub(super) name: &'static str,
    pub(super) type_id: TypeId,
    pub(super) register: fn(&mut World) -> ComponentId,
    /// It appends nothing if the entity has none.
    pub(super) encode: fn(EntityRef<'_>, &mut Vec<u8>) -> Result<(), CodecError>,
    /// It leaves in the bytes what this very value encodes as, which for a hash map may be another order.
    pub(super) decode: fn(&mut Vec<u8>, Option<&EntityMap>) -> Result<Value, CodecError>,
}

impl Column {
    pub(super) fn of<C: Component + Serialize + DeserializeOwned>(name: &'static str) -> Self {
        Self {
            name,
            type_id: TypeId::of::<C>(),
            register: World::register_component::<C>,
            encode: |entity, out| {
                entity.get::<C>().map_or(Ok(()), |it| codec::encode_into(it, out))
            },
            decode: |bytes, map| {
                let component = decode_mapped::<C>(bytes, map)?;
                bytes.clear();
                codec::encode_into(&component, bytes).map(|()| Value::new(component))
            },
        }
    }

    /// Only its presence is saved.
    pub(super) fn of_marker<C: Component + Default>(name: &'static str) -> Self {
        Self {
            name,
            type_id: TypeId::of::<C>(),
            register: World::register_component::<C>,
            encode: |entity, out| {
                out.extend_from_slice(if entity.contains::<C>() { UNIT } else { &[] });
                Ok(())
            },
            decode: |_, _| Ok(Value::new(C::default())),
        }
    }

    pub(super) fn error(&self, entity: Entity, CodecError(cause): CodecError) -> SaveError {
        part_error(self.name, CodecError(format!("on entity {entity}: {cause}")))
    }
}

pub(super) fn part_error(name: &str, CodecError(cause): CodecError) -> SaveError {
    SaveError::Part { name: name.to_owned(), cause }
}

/// The entities that `bytes` write as such have been replaced. `map` is for any others.
pub(super) fn decode_mapped<C: Component + DeserializeOwned>(
    bytes: &[u8],
    map: Option<&EntityMap>,
) -> Result<C, CodecError> {
    let mut component = codec::decode(bytes)?;
    map.into_iter().for_each(|mut map| C::map_entities(&mut component, &mut map));
    Ok(component)
}

/// This build's columns, each with whether one save has it. If so, an entity that lacks it there had none.
pub(super) struct Columns(pub(super) Vec<(Column, bool)>);

impl Columns {
    /// Leaves out a component that does not encode.
    pub(super) fn encode(&self, entity: EntityRef<'_>) -> Encoded {
        let encode = |(place, (column, _)): (usize, &(Column, bool))| {
            let mut bytes = Vec::new();
            let encoded = (column.encode)(entity, &mut bytes);
            (encoded.is_ok() && !bytes.is_empty()).then_some((place, bytes))
        };
        self.0.iter().enumerate().filter_map(encode).collect()
    }

    /// Inserts, as one bundle, those of `saved` that the entity does not have as they are, and removes
    /// those that it should not have. Says whether it changed anything.
    pub(super) fn put_right(
        &self,
        (world, entity): (&mut World, Entity),
        saved: &mut Encoded,
        map: Option<&EntityMap>,
        scratch: &mut BundleScratch,
    ) -> Result<bool, SaveError> {
        let Ok(present) = world.get_entity(entity) else { return Ok(false) };
        let (mut saved, mut bytes) = (saved.iter_mut().peekable(), Vec::new());
        let (mut missing, mut extra) = (Vec::new(), Vec::new());
        for (place, (column, is_in_save)) in self.0.iter().enumerate() {
            bytes.clear();
            let encoded = (column.encode)(present, &mut bytes);
            match saved.next_if(|it| it.0 == place) {
                Some((_, saved)) if encoded.is_ok() && *saved == bytes => {}
                Some((_, saved)) => missing
                    .push((column.decode)(saved, map).map_err(|it| column.error(entity, it))?),
                None if *is_in_save && encoded.is_ok() && !bytes.is_empty() => extra.push(column),
                None => {}
            }
        }
        let has_changed = !missing.is_empty() || !extra.is_empty();
        insert_all(world, entity, missing, scratch);
        for column in extra {
            let id = (column.register)(world);
            world.get_entity_mut(entity).into_iter().for_each(|mut it| _ = it.remove_by_id(id));
        }
        Ok(has_changed)
    }
}
