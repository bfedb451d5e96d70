//! A rest between runs.

use crate::node::kit::*;

/// The node made by [`Decorate::cooldown`].
pub type Cooldown<C> = Node<Cooling, (C,)>;

impl<C> Node<Cooling, C> {
    /// Counts from when the child ends, in any way, instead of from when it starts.
    pub fn after_child(mut self) -> Self {
        self.rule.starts_after_child = true;
        self
    }

    /// Cancels the cooldown if the child fails.
    pub fn reset_on_failure(mut self) -> Self {
        self.rule.resets_on_failure = true;
        self
    }

    /// Fails while it cools, instead of waiting, so that a selector goes on to its next child.
    pub fn fail_while_cooling(mut self) -> Self {
        self.rule.waits = false;
        self
    }
}

#[derive(Clone)]
pub struct Cooling {
    length: Setting<Nanos>,
    starts_after_child: bool,
    resets_on_failure: bool,
    waits: bool,
}

impl Cooling {
    pub(crate) fn new(length: Setting<Nanos>) -> Self {
        Self { length, starts_after_child: false, resets_on_failure: false, waits: true }
    }
}

fits_any!(Cooling);

/// When the cooldown is over, if it is not yet.
fn cooling_until(mark: Option<Mark>, now: Time) -> Option<Time> {
    match mark? {
        Mark::ReadyAt(time) if time > now => Some(time),
        _ => None,
    }
}

impl Rule for Cooling {
    /// The time being waited for. The cooldown itself is in the agent's memory.
    type State = Option<Time>;

    const SHAPE: Shape = Shape::Decorator;

    fn kind(&self) -> &'static str {
        "cooldown"
    }

    fn bind(&mut self, binder: &mut Binder, _: usize) {
        binder.keep_mark();
    }

    fn poll(
        &self,
        waiting: &mut Option<Time>,
        node: &mut Active<'_, impl Dispatch>,
    ) -> Poll<Outcome> {
        if node.running().is_none() {
            *waiting = cooling_until(node.mark().get(), node.now);
            match *waiting {
                Some(_) if !self.waits => return Poll::Ready(Err(Halt::Failed)),
                Some(time) => {
                    node.wake_at(time);
                    return Poll::Pending;
                }
                None => {
                    let mark = Mark::ReadyAfterRun(self.length.get(node.id(), node)?);
                    let mark =
                        if self.starts_after_child { mark } else { mark.after_run(node.now) };
                    node.mark().set(Some(mark));
                }
            }
        }
        let outcome = ready!(node.poll(0));
        if outcome == Err(Halt::Skipped) || self.resets_on_failure && outcome == Err(Halt::Failed) {
            node.mark().set(Some(Mark::ReadyAt(Time::ZERO)));
        } else if self.starts_after_child {
            // In case the length can no longer be read.
            node.mark().update(|mark| Some(mark?.after_run(node.now)));
            let length = self.length.get(node.id(), node)?;
            node.mark().set(Some(Mark::ReadyAt(node.now.after(length))));
        }
        Poll::Ready(outcome)
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        match cooling_until(node.mark().get(), node.scope.now) {
            Some(_) if self.waits => Poll::Pending,
            Some(_) => Poll::Ready(Err(Halt::Failed)),
            None => node.child(0),
        }
    }

    fn deadline(&self, waiting: Option<Time>, _: NodeView<'_>) -> Option<Time> {
        waiting
    }
}
