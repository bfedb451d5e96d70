//! A leaf's own cues.

use std::time::Duration;

use serde::Serialize;

use super::{Cx, in_tree};
use crate::CueKey;
use crate::base::codec;
use crate::engine::context::leaf::flag;
use crate::engine::context::scope::Scope;
use crate::engine::state::own_cues::{Repeat, Setting};
use crate::model::cue::CueSource;

/// # Cues
impl<A: 'static, W: 'static> Cx<A, W> {
    /// Shows `value` to clients until the leaf ends or sets another. It takes the place of a
    /// [cue](crate::Decorate::cue) of that key which the leaf was built with.
    ///
    /// Each call begins a new [run](crate::Cue::run), unless it repeats the value that is shown and
    /// the leaf has not slept since. So a leaf may call it on every frame, and an action that starts
    /// again after a move keeps its cue. The cue's end is that of the
    /// [named wait](Self::wait_named) that the leaf is in, if there is one.
    ///
    /// ```
    /// # use arborway::{prelude::*, testing::FRAME};
    /// const SPEED: CueKey<u32> = CueKey::new("speed");
    ///
    /// let walk = step("walk", |speed: &mut u32, _, _: Step| {
    ///     Cx::<u32>::current().set_cue(&SPEED, *speed);
    ///     Progress::Running
    /// });
    /// let mut stage = Stage::new();
    /// let wolf = stage.spawn(&Tree::new("wolf", walk), 3);
    /// (0..2).for_each(|_| stage.tick(&mut (), FRAME));
    /// assert_eq!((stage.cues(wolf, &SPEED)[0].value, stage.cue_changes().count()), (3, 0));
    /// ```
    ///
    /// # Panics
    ///
    /// In a node that ends at once, such as an `effect`, whose cue nobody would see. If the value's
    /// `Serialize` fails.
    pub fn set_cue<T: Serialize>(self, key: &CueKey<T>, value: T) {
        in_tree(|scope| set_cue(scope, key, &value, None, repeat(scope)));
    }

    /// Like [`set_cue`](Self::set_cue), for work that is expected to take `length`. That sets the
    /// cue's [end](crate::Cue::ends), though it is shown for as long as any other.
    pub fn set_cue_for<T: Serialize>(self, key: &CueKey<T>, value: T, length: Duration) {
        in_tree(|scope| set_cue(scope, key, &value, Some(length), repeat(scope)));
    }
}

fn repeat(scope: &Scope<'_>) -> Repeat {
    let is_behind = scope.leaf.is_polling()
        && scope.leaf.has(flag::RESUMED)
        && scope.leaf_records(|records| {
            records.existing_details().is_some_and(|it| it.journal.has_wait_to_resume())
        });
    if is_behind { Repeat::SameRun } else { Repeat::SameRunIfAwake }
}

pub(crate) fn set_cue<T: Serialize>(
    scope: &Scope<'_>,
    key: &CueKey<T>,
    value: &T,
    length: Option<Duration>,
    repeat: Repeat,
) {
    let (key, node) = (key.name(), scope.agent().tree.outline.node(scope.acting.get()));
    assert!(
        matches!(node.cues, CueSource::Own),
        "the cue `{key}` would never be shown; set it in a leaf that lasts, such as a `step`, an `action` or a `routine`"
    );
    let value = codec::encode(value)
        .unwrap_or_else(|cause| panic!("the cue `{key}` does not encode: {cause}"));
    let run = scope.cue_run(length.map(Into::into));
    scope.set_own_cue(key, Setting { value, run, repeat });
}
