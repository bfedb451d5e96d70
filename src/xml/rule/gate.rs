//! Decorators that go by the board to let their child run, and perhaps to stop it.

use std::sync::Arc;

use super::{Look, Part, names, over};
use crate::engine::context::plan::Levels;
use crate::node::kit::*;
use crate::xml::literal::Status;
use crate::xml::port::{Input, Script, Slot};

pub(crate) enum Admission {
    Enter,
    /// Until one of the keeper's keys changes.
    Wait,
    End(Outcome),
}

impl From<Status> for Admission {
    fn from(status: Status) -> Self {
        match status.into() {
            Poll::Ready(outcome) => Self::End(outcome),
            Poll::Pending => Self::Wait,
        }
    }
}

pub(crate) trait Keeper: Send + Sync + 'static {
    /// The keys whose changes can end a wait, or change a re-check.
    fn keys(&self) -> Vec<&Arc<Slot>>;

    fn admit(&self, look: Look<'_>) -> Result<Admission, Halt>;

    fn rechecks(&self) -> bool {
        false
    }

    /// Whether the running child may go on. If not, it is stopped.
    fn recheck(&self, look: Look<'_>) -> Result<Admission, Halt> {
        self.admit(look)
    }

    /// The child has ended by itself, or was not let in.
    fn ended(&self, _: Look<'_>, outcome: Outcome) -> Outcome {
        outcome
    }

    /// The child has ended after a stop request.
    fn halted(&self, _: Look<'_>) -> Outcome {
        Ok(())
    }
}

pub(crate) fn gate(keeper: impl Keeper, child: Vec<Part>) -> Part {
    let pace = Pace::keys(names(keeper.keys()));
    over(Gate { keeper: Arc::new(keeper), pace }, child)
}

#[derive(Clone)]
struct Gate {
    keeper: Arc<dyn Keeper>,
    pace: Pace,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct State {
    look: LastLook,
    is_waiting: bool,
    /// How the node will end, once its child has stopped.
    verdict: Option<Outcome>,
}

impl Gate {
    /// Stops the running child if a re-check objects to it, and gives how the node then ends.
    /// `None` is to carry on, with the child or without.
    fn recheck(&self, state: &mut State, mut node: Active<'_>) -> Poll<Option<Outcome>> {
        let State { look, verdict, .. } = state;
        let objection = |node: &mut Active<'_>| {
            *verdict = match self.keeper.recheck(Look::of(node)) {
                Ok(Admission::Enter) => return None,
                Ok(Admission::Wait) => None,
                Ok(Admission::End(outcome)) => Some(outcome),
                // Blamed now, so that the cause is in any snapshot that is taken meanwhile.
                Err(_) => Some(Err(node.blame(node.span()))),
            };
            Some(if *verdict == Some(Err(Halt::Error)) {
                StopCause::Error
            } else {
                StopCause::Guard
            })
        };
        if ready!(self.pace.recheck(look, &mut node, &Setting::ENDLESS, objection)).is_none() {
            return Poll::Ready(None);
        }
        Poll::Ready(self.keeper.halted(Look::of(&node)).err().map(Err).or(*verdict))
    }

    fn sleep(&self, state: &mut State, node: &Active<'_, impl Dispatch>) -> Poll<Outcome> {
        self.pace.sleep(state.look, Levels::NONE, node.turn);
        Poll::Pending
    }
}

impl Rule for Gate {
    type State = State;

    const SHAPE: Shape = Shape::Decorator;

    fn kind(&self) -> &'static str {
        "gate"
    }

    fn bind(&mut self, binder: &mut Binder, _: usize) {
        binder.bind_pace(&mut self.pace);
    }

    fn poll(&self, state: &mut State, node: &mut Active<'_, impl Dispatch>) -> Poll<Outcome> {
        let rechecks = self.keeper.rechecks();
        // A reload may have taken the re-check away in the middle of its stop.
        let is_watched = node.running().is_some() && (rechecks || node.own_request().is_some());
        if is_watched && let Some(outcome) = ready!(self.recheck(state, node.untyped())) {
            return Poll::Ready(outcome);
        }
        if node.running().is_none() {
            if state.is_waiting && !self.pace.take_look(&mut state.look, node.turn) {
                return self.sleep(state, node);
            }
            if rechecks {
                self.pace.note_look(&mut state.look, node.turn);
            }
            let admission = self.keeper.admit(Look::of(node))?;
            state.is_waiting = matches!(admission, Admission::Wait);
            match admission {
                Admission::Enter if !rechecks => state.look.forget_keys(),
                Admission::Enter => {}
                Admission::Wait => return self.sleep(state, node),
                Admission::End(outcome) => {
                    return self.keeper.ended(Look::of(node), outcome).into();
                }
            }
        }
        match node.poll(0) {
            Poll::Pending if rechecks => self.sleep(state, node),
            polled => polled.map(|outcome| self.keeper.ended(Look::of(node), outcome)),
        }
    }

    fn stop(&self, state: &mut State, node: &mut Active<'_>, request: Request) -> Poll<Outcome> {
        state.look.forget_keys();
        ready!(node.pass_on(request));
        let halted = self.keeper.halted(Look::of(node));
        if halted.is_err() {
            node.report_failed_cleanup(node.id());
        }
        Poll::Ready(halted.and(Err(Halt::Stopped)))
    }

    fn probe(&self, node: Probe<'_>) -> Poll<Outcome> {
        let outcome = match self.keeper.admit(Look::probing(&node))? {
            Admission::Enter => ready!(node.child(0)),
            Admission::Wait => return Poll::Pending,
            Admission::End(outcome) => outcome,
        };
        Poll::Ready(self.keeper.ended(Look::probing(&node), outcome))
    }
}

/// `Precondition`: a script that is checked on the way in.
pub(crate) struct Precondition {
    pub(crate) test: Script,
    pub(crate) otherwise: Input<Status>,
}

impl Keeper for Precondition {
    fn keys(&self) -> Vec<&Arc<Slot>> {
        self.test.keys().chain(self.otherwise.slot()).collect()
    }

    fn admit(&self, look: Look<'_>) -> Result<Admission, Halt> {
        Ok(if look.holds(&self.test)? { Admission::Enter } else { self.otherwise.get()?.into() })
    }
}

/// Version 3's `BlackboardCheckInt` and its like: two values that must stay equal.
pub(crate) struct Equality<T> {
    pub(crate) values: [Input<T>; 2],
    pub(crate) otherwise: Input<Status>,
}

impl<T: crate::xml::PortValue> Keeper for Equality<T> {
    fn keys(&self) -> Vec<&Arc<Slot>> {
        self.values.iter().filter_map(Input::slot).chain(self.otherwise.slot()).collect()
    }

    /// A value that cannot be read is equal to nothing.
    fn admit(&self, look: Look<'_>) -> Result<Admission, Halt> {
        let values = || self.values.each_ref().map(Input::try_get);
        let are_equal =
            look.ask(|| Ok(matches!(values(), [Ok(Some(a)), Ok(Some(b))] if a == b)))?;
        Ok(if are_equal { Admission::Enter } else { self.otherwise.get()?.into() })
    }

    fn rechecks(&self) -> bool {
        true
    }
}
