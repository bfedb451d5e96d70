//! A component that has been decoded, and is not yet on its entity.
//!
//! # Invariants
//!
//! 1. A bundle's components are all pushed and written within [`insert_all`], for its one world.
#![allow(unsafe_code)]

use bevy_ecs::bundle::{BundleScratch, BundleWriter};
use bevy_ecs::component::ComponentsRegistrator;
use bevy_ecs::prelude::*;

use crate::base::codec::CodecError;

pub(super) struct Value {
    /// Its type's place in the list of those that are saved.
    pub(super) column: usize,
    component: Box<dyn AnyComponent>,
}

impl Value {
    pub(super) fn new<C: Component>(
        column: usize,
        component: C,
        encode: fn(&C, &mut Vec<u8>) -> Result<(), CodecError>,
    ) -> Self {
        Self { column, component: Box::new((component, encode)) }
    }

    pub(super) fn encode(&self, out: &mut Vec<u8>) -> Result<(), CodecError> {
        self.component.encode(out)
    }
}

trait AnyComponent: Send + Sync {
    fn encode(&self, out: &mut Vec<u8>) -> Result<(), CodecError>;

    /// # Safety
    ///
    /// As for [`BundleWriter::push_component`].
    unsafe fn push(self: Box<Self>, to: &mut BundleWriter<'_>, of: &mut ComponentsRegistrator<'_>);
}

impl<C: Component> AnyComponent for (C, fn(&C, &mut Vec<u8>) -> Result<(), CodecError>) {
    fn encode(&self, out: &mut Vec<u8>) -> Result<(), CodecError> {
        self.1(&self.0, out)
    }

    unsafe fn push(self: Box<Self>, to: &mut BundleWriter<'_>, of: &mut ComponentsRegistrator<'_>) {
        // SAFETY: the caller's promise.
        unsafe { to.push_component(of, self.0) }
    }
}

/// Inserts them as one bundle, so that an observer of one finds the others. Bevy panics if two are
/// of one type.
pub(super) fn insert_all(
    world: &mut World,
    entity: Entity,
    values: Vec<Value>,
    scratch: &mut BundleScratch,
) {
    if values.is_empty() || world.get_entity(entity).is_err() {
        return;
    }
    let (mut writer, mut types) = (scratch.writer(), world.components_registrator());
    for value in values {
        // SAFETY: it is for the world of the write below (1).
        unsafe { value.component.push(&mut writer, &mut types) }
    }
    // SAFETY: it is for the world of the pushes (1).
    unsafe { writer.write(&mut world.entity_mut(entity)) }
}
