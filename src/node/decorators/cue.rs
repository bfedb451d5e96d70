//! A value for clients, while a child runs.

use crate::CueKey;
use crate::base::codec::{self, CodecError};
use crate::engine::context::scope::with_current;
use crate::model::cue::CueRun;
use crate::node::kit::*;

#[derive(Clone)]
pub struct Showing {
    key: &'static str,
    value: Result<Vec<u8>, CodecError>,
}

fits_any!(Showing);

impl Showing {
    pub(crate) fn new<T: Serialize>(key: &CueKey<T>, value: &T) -> Self {
        Self { key: key.name(), value: codec::encode(value) }
    }
}

/// The node owns one while it shows its cue, so that the end is noted however the node is dropped.
struct Shown;

impl Drop for Shown {
    #[inline]
    fn drop(&mut self) {
        with_current(|scope| scope.map(Scope::note_cue_change));
    }
}

/// The child is pending. One that ends in the poll that began it is never shown.
#[inline(never)]
fn show(run: &mut Option<CueRun>, node: &mut NodeMut<'_>, scope: &Scope<'_>) {
    let is_new = run.is_none();
    node.owned(|| Shown);
    let run = run.get_or_insert_with(|| scope.cue_run(None));
    if run.expect_end(end_of_child(node.view(), 0)) || is_new {
        scope.note_cue_change();
    }
}

impl Rule for Showing {
    type State = Option<CueRun>;

    const SHAPE: Shape = Shape::Decorator;
    const MAY_HALT: bool = false;

    fn kind(&self) -> &'static str {
        "cue"
    }

    fn bind(&mut self, binder: &mut Binder, _: usize) {
        binder.keep_owned(const { OwnedType::of::<Shown>() });
        match &self.value {
            Ok(value) => binder.show_cue(self.key, value),
            Err(cause) => binder.refuse(BuildProblem::CueValue(cause.to_string())),
        }
    }

    #[inline]
    fn poll(&self, run: &mut Self::State, node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        let polled = node.poll(0);
        match polled {
            Poll::Pending => show(run, &mut node.block, node.turn.scope),
            // Here it is cheaper than as part of the node's end.
            Poll::Ready(_) => node.block.drop_owned(),
        }
        polled
    }

    fn stop(
        &self,
        run: &mut Self::State,
        node: &mut Active<'_>,
        request: Request,
    ) -> Poll<Outcome> {
        let wound_down = node.pass_on(request);
        if wound_down.is_pending() {
            show(run, &mut node.block, node.turn.scope);
        }
        wound_down.map(stopped)
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        node.child(0)
    }

    fn resumed(&self, node: &mut NodeMut<'_>, _: &[u8]) -> Result<(), CodecError> {
        if node.state::<Self::State>().is_some() {
            node.owned(|| Shown);
        }
        Ok(())
    }
}
