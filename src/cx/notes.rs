//! A leaf's own words, for the recorder.

use std::fmt::Display;

use crate::Halt;
use crate::engine::context::scope::{Scope, reveal, with_current};
use crate::model::node_id::NodeId;
use crate::recording::step::{Step, abridged};

/// Adds a line to the [story](crate::history::Story) of the agent whose node is running. It works in
/// any node's code, closures included.
///
/// Unless the stage has a recorder it does nothing, and `text` is not formatted, so pass
/// `format_args!`. The first 512 bytes are kept.
///
/// ```
/// use arborway::history::{Recorder, note};
/// use arborway::{prelude::*, testing::FRAME};
///
/// let aim = effect("aim", |range: &mut u32, _| note(format_args!("the nearest is {range} m away")));
/// let (mut stage, recorder) = (Stage::new(), Recorder::new(1 << 20));
/// stage.set_recorder(recorder.clone());
/// let archer = stage.spawn(&Tree::new("archer", aim), 40);
/// stage.tick(&mut (), FRAME);
/// assert!(recorder.story(archer).unwrap().to_string().contains("aim: the nearest is 40 m away"));
/// ```
pub fn note(text: impl Display) {
    record(text, |node, text| Step::Note(node, text));
}

impl Halt {
    /// [`Halt::Failed`], with a reason for the agent's [story](crate::history::Story). The reason is
    /// formatted only if the stage has a recorder.
    ///
    /// ```
    /// use arborway::{history::Recorder, prelude::*, testing::FRAME};
    ///
    /// let cast = action("cast", async |cx: Cx<u32>| {
    ///     let left = cx.with(|mana, _| mana.checked_sub(10));
    ///     let left = left.ok_or_else(|| Halt::failed_because("too little mana"))?;
    ///     cx.with(|mana, _| *mana = left);
    ///     Ok(())
    /// });
    /// let (mut stage, recorder) = (Stage::new(), Recorder::new(1 << 20));
    /// stage.set_recorder(recorder.clone());
    /// let mage = stage.spawn(&Tree::new("mage", cast), 3);
    /// stage.tick(&mut (), FRAME);
    /// assert!(recorder.story(mage).unwrap().to_string().contains("cast failed: too little mana"));
    /// ```
    #[must_use = "the node fails only if it returns this"]
    pub fn failed_because(reason: impl Display) -> Self {
        record(reason, |node, text| Step::Reason(node, text));
        Self::Failed
    }
}

/// A failure with no reason must not be given that of an earlier one, which was handled.
#[cold]
pub(crate) fn fail_with_no_reason() -> Halt {
    reveal(|| {
        with_current(|scope| {
            let has_reason =
                |it: &&Scope<'_>| it.tape().is_some_and(|tape| tape.has_reason(it.agent().id));
            scope
                .filter(has_reason)
                .inspect(|scope| scope.record(Step::Reason(scope.acting.get(), "")));
        });
    });
    Halt::Failed
}

fn record(text: impl Display, step: fn(NodeId, &str) -> Step<'_>) {
    // A routine's own code has the scope hidden.
    reveal(|| {
        with_current(|scope| {
            if let Some(scope) = scope.filter(|scope| scope.tape().is_some()) {
                scope.record(step(scope.acting.get(), &abridged(text)));
            }
        });
    });
}
