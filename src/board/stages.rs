//! The stages that a shared board has been given to.

use std::sync::{Arc, Mutex, PoisonError, Weak};

/// Which other stages a shared board has been given to.
#[derive(Clone, Copy)]
pub(crate) enum OtherStages {
    None,
    Gone,
    Live,
}

#[derive(Default)]
pub(super) struct Stages(Mutex<Known>);

#[derive(Default)]
struct Known {
    latest: Option<Weak<()>>,
    #[expect(clippy::box_collection, reason = "few boards have two stages, and a box is one word")]
    earlier: Option<Box<Vec<Weak<()>>>>,
}

impl Stages {
    /// Adds the stage that holds `stage`, and forgets those that are gone.
    pub(super) fn note(&self, stage: &Arc<()>) -> OtherStages {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (stage, mut any_gone) = (Arc::downgrade(stage), false);
        let mut is_other_and_live = |other: &Weak<()>| {
            let is_gone = other.strong_count() == 0;
            any_gone |= is_gone;
            !is_gone && !other.ptr_eq(&stage)
        };
        known.earlier.iter_mut().for_each(|earlier| earlier.retain(&mut is_other_and_live));
        if let Some(other) = known.latest.take().filter(is_other_and_live) {
            known.earlier.get_or_insert_default().push(other);
        }
        known.earlier.take_if(|earlier| earlier.is_empty());
        known.latest = Some(stage);
        match (&known.earlier, any_gone) {
            (Some(_), _) => OtherStages::Live,
            (None, true) => OtherStages::Gone,
            (None, false) => OtherStages::None,
        }
    }
}
