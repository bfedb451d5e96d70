//! A sequence whose place outlives its run.

use super::serial::{Form, InOrder, Serial, Start};
use crate::node::kit::*;

impl<C: Children> Node<Serial<InOrder, false>, C> {
    /// After it has been stopped, begins its next run at the child that it was in. That child
    /// starts again from its own beginning. A run that ends by itself leaves no place.
    ///
    /// The place is the agent's, and is saved. It lasts until the agent switches to another tree,
    /// or a [`fresh_memory`](Decorate::fresh_memory) above it starts.
    ///
    /// ```
    /// # use arborway::{prelude::*, testing::{Trial, stand_in}};
    /// let round = sequence(["gate", "well", "barn"].map(|post| stand_in(post).frames(3)));
    /// let noise = condition("noise", |noise: &bool, _| *noise);
    /// let sentry = reactive_selector((if_then(noise, stand_in("look")), round.keep_place()));
    /// let mut trial = Trial::new(forever(sentry), false);
    /// *trial.ticks(4).agent_mut() = true;
    /// *trial.tick().agent_mut() = false;
    /// trial.tick().assert_running(["well"]);
    /// ```
    #[doc(alias = "SequenceWithMemory", alias = "resume")]
    pub fn keep_place(self) -> KeepPlace<C> {
        self.map_rule(|_| Serial::new(Resuming { after_stop: true, after_failure: false }))
    }
}

/// The node made by [`keep_place`](Node::keep_place).
pub type KeepPlace<C> = Node<Serial<Resuming, false>, C>;

impl<C> KeepPlace<C> {
    /// Also begins at a child that has failed or ended with an error, as a file's
    /// `SequenceWithMemory` does.
    pub fn after_failure_too(mut self) -> Self {
        self.rule.form.after_failure = true;
        self
    }
}

#[derive(Clone)]
pub struct Resuming {
    pub(crate) after_stop: bool,
    pub(crate) after_failure: bool,
}

/// Where the next run begins, as the node's memory has it.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(untagged)]
enum Place {
    Index(usize),
    /// With the child's identity, by which it is found after an edit has moved it.
    Child(usize, u64),
}

impl Default for Place {
    fn default() -> Self {
        Self::Index(0)
    }
}

fn identity(node: NodeView<'_>, index: usize, scope: &Scope<'_>) -> u64 {
    scope.agent().tree.outline.branch_identity(node.child(index).id())
}

impl Form for Resuming {
    type State = ();
    type Order = ();

    const KINDS: [&'static str; 2] = InOrder::KINDS;
    const IS_IN_ORDER: bool = false;
    const RESUMES: bool = true;

    fn first(&self, _: (&mut (), &mut ()), start: Start<'_>) -> Result<Option<usize>, Halt> {
        let Start { node, scope, len, is_probe } = start;
        if !is_probe && node.running_child().is_some() {
            return Ok(Some(0));
        }
        let index = match scope.memory(node.id(), |place: &mut Place| *place)? {
            Place::Index(index) => index,
            Place::Child(index, wanted) => {
                let mut children = (index..len).chain(0..index.min(len));
                children.find(|&child| identity(node, child, scope) == wanted).unwrap_or(index)
            }
        };
        // A place past the end is left over from before an edit.
        Ok((len > 0).then_some(if index < len { index } else { 0 }))
    }

    fn note_place(
        &self,
        index: usize,
        polled: Poll<Outcome>,
        node: NodeView<'_>,
        scope: &Scope<'_>,
    ) {
        let keeps = match polled {
            Poll::Pending => self.after_stop,
            Poll::Ready(Ok(()) | Err(Halt::Skipped)) => false,
            Poll::Ready(Err(_)) => self.after_failure,
        };
        let new = keeps.then(|| Place::Child(index, identity(node, index, scope)));
        // A memory that does not decode is reported at the next start.
        _ = scope.memory(node.id(), |place| *place = new.unwrap_or_default());
    }
}
