//! Conditions and effects that are Bevy systems.

use std::borrow::Cow;
use std::marker::PhantomData;

use bevy_ecs::prelude::*;
use bevy_ecs::system::{ReadOnlySystemParam, SystemParam, SystemState};

use super::Actor;
use crate::model::outcome::Answer;
use crate::node::{effect, lent_condition};
use crate::{Behavior, Cx, Halt, IntoOutcome, OrHalt, Outcome};

/// A [`condition`](crate::node::condition) that is a read-only system. Guards and reactive nodes run
/// it again and again, and disturb nothing by that.
///
/// The system may take `In<Entity>` first, which is the tree's [target](super::Target). It returns
/// `bool` or `Result<bool>`. An error, or a missing resource, ends the tree with [`Halt::Error`]. A
/// system that Bevy would skip, as for a `Single` with no match, fails.
///
/// All agents share its `Local`s and message readers. `Changed` and the like tell each of them what
/// has changed since the last turn in which it ran any system.
///
/// ```
/// use arborway::bevy::{spawn_task, system_condition};
/// use arborway::prelude::*;
/// use bevy_ecs::prelude::*;
/// # #[derive(Component)] struct Health(u32);
/// # #[derive(Component, Clone)] struct Flee;
/// # #[derive(Component, Clone)] struct Graze;
///
/// fn is_hurt(In(deer): In<Entity>, health: Query<&Health>) -> Result<bool> {
///     Ok(health.get(deer)?.0 < 30)
/// }
///
/// let flee = sequence((system_condition("hurt?", is_hurt), spawn_task("flee", Flee)));
/// let deer = Tree::new("deer", forever(reactive_selector((flee, spawn_task("graze", Graze)))));
/// ```
pub fn system_condition<M: 'static, F>(
    name: impl Into<Cow<'static, str>>,
    system: F,
) -> impl Behavior<Actor, World>
where
    F: SystemParamFunction<M, In: LeafInput, Out: TestOutput, Param: ReadOnlySystemParam + 'static>,
    F: Clone,
{
    lent_condition(name.into(), move |actor, world| run(system.clone(), actor, world))
}

/// An [`effect`] that is a system. Its commands have been applied when the leaf ends.
///
/// It returns `()`, `bool` or an [`Outcome`], or one of those in a Bevy `Result`, and is otherwise
/// like a [`system_condition`].
///
/// ```
/// use arborway::bevy::system_effect;
/// use bevy_ecs::prelude::*;
/// # #[derive(Component)] struct Health(u32);
///
/// let heal = system_effect("heal", |In(me): In<Entity>, mut health: Query<&mut Health>| -> Result {
///     health.get_mut(me)?.0 += 5;
///     Ok(())
/// });
/// ```
pub fn system_effect<M: 'static, F>(
    name: impl Into<Cow<'static, str>>,
    system: F,
) -> impl Behavior<Actor, World>
where
    F: SystemParamFunction<M, In: LeafInput, Out: LeafOutput, Param: 'static> + Clone,
{
    effect(name.into(), move |actor, world| run(system.clone(), actor, world))
}

/// The parameters of the system `F`. They are kept in the world, since a tree may serve several.
#[derive(Resource)]
struct Parameters<F: 'static, P: SystemParam + 'static>(
    /// `None` while it runs.
    Option<Box<SystemState<P>>>,
    PhantomData<fn(F)>,
);

fn run<M: 'static, F>(mut system: F, actor: &mut Actor, world: &mut World) -> Outcome
where
    F: SystemParamFunction<M, In: LeafInput, Out: LeafOutput, Param: 'static>,
{
    let kept = world.get_resource_mut::<Parameters<F, F::Param>>().and_then(|mut it| it.0.take());
    let mut state = kept.unwrap_or_else(|| Box::new(SystemState::new(world)));
    // Or only the first agent to ask would see a change.
    let frame = Cx::<Actor, World>::current().frame();
    state.meta_mut().set_last_run(actor.look(frame, world.change_tick()));
    let outcome = match state.get_mut(world) {
        Ok(parameters) => system.run(F::In::of(actor.target()), parameters).into_outcome(),
        Err(invalid) if invalid.skipped => Err(Halt::Failed),
        Err(invalid) => Err(invalid).or_error(),
    };
    state.apply(world);
    world.get_resource_or_insert_with(|| Parameters::<F, _>(None, PhantomData)).0 = Some(state);
    outcome
}

#[diagnostic::on_unimplemented(message = "a leaf's system takes `In<Entity>` or no input")]
trait LeafInput: SystemInput {
    fn of(target: Entity) -> Self::Inner<'static>;
}

impl LeafInput for () {
    fn of(_: Entity) {}
}

impl LeafInput for In<Entity> {
    fn of(target: Entity) -> Entity {
        target
    }
}

#[diagnostic::on_unimplemented(
    message = "an effect's system returns `()`, `bool` or `Outcome`, or a Bevy `Result` of one"
)]
trait LeafOutput {
    fn into_outcome(self) -> Outcome;
}

macro_rules! plain_outputs {
    ($($type:ty),+) => {$(
        impl LeafOutput for $type {
            fn into_outcome(self) -> Outcome {
                Answer::into_outcome(self)
            }
        }
    )+};
}

plain_outputs!((), bool, Outcome);

impl<T: IntoOutcome> LeafOutput for Result<T> {
    fn into_outcome(self) -> Outcome {
        // A `BevyError` is no `Error`, and its text ends with a line break.
        Answer::into_outcome(
            self.map_err(|error| error.to_string().trim_end().to_owned()).or_error()?,
        )
    }
}

#[diagnostic::on_unimplemented(message = "a condition's system returns `bool` or `Result<bool>`")]
trait TestOutput: LeafOutput {}

impl TestOutput for bool {}
impl TestOutput for Result<bool> {}
