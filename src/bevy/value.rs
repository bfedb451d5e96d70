//! A component that has been decoded, and is not yet on its entity.
//!
//! # Invariants
//!
//! 1. A bundle's components are all pushed and written within [`insert_all`], for its one world.
#![allow(unsafe_code)]

use bevy_ecs::bundle::{BundleScratch, BundleWriter};
use bevy_ecs::component::ComponentsRegistrator;
use bevy_ecs::prelude::*;

pub(super) struct Value(Box<dyn AnyComponent>);

impl Value {
    pub(super) fn new(component: impl Component) -> Self {
        Self(Box::new(component))
    }
}

trait AnyComponent {
    /// # Safety
    ///
    /// As for [`BundleWriter::push_component`].
    unsafe fn push(self: Box<Self>, to: &mut BundleWriter<'_>, of: &mut ComponentsRegistrator<'_>);
}

impl<C: Component> AnyComponent for C {
    unsafe fn push(self: Box<Self>, to: &mut BundleWriter<'_>, of: &mut ComponentsRegistrator<'_>) {
        // SAFETY: the caller's promise.
        unsafe { to.push_component(of, *self) }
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
        unsafe { value.0.push(&mut writer, &mut types) }
    }
    // SAFETY: it is for the world of the pushes (1).
    unsafe { writer.write(&mut world.entity_mut(entity)) }
}
