//! What a user's own composite wants of its children.

use std::task::Waker;

use crate::Outcome;

/// How things stand between a user's composite and one of its children.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Port {
    /// Nobody awaits the child. If it is running, it has to stop.
    #[default]
    Idle,
    /// The child is to begin, once those that are stopping have ended.
    Wanted,
    Running,
    Ended(Outcome),
    /// The child was running when the composite's future began, and can be awaited again.
    Restored,
}

#[derive(Default)]
pub(crate) struct Ports {
    /// Each with the waker of a combinator that awaits the child.
    ports: Vec<(Port, Option<Waker>)>,
    /// The children that the node has to begin or to stop, in any order and with repeats.
    pub(crate) unsettled: Vec<usize>,
    running: usize,
}

impl Ports {
    pub(crate) fn reset(&mut self, ports: impl Iterator<Item = Port>) {
        self.ports.clear();
        self.ports.extend(ports.map(|port| (port, None)));
        self.unsettled.clear();
        self.running = 0;
    }

    pub(crate) fn get(&self, child: usize) -> Option<Port> {
        Some(self.ports.get(child)?.0)
    }

    pub(crate) fn is_any_running(&self) -> bool {
        self.running > 0
    }

    pub(crate) fn set(&mut self, child: usize, new: Port) {
        let (port, waker) = &mut self.ports[child];
        let old = std::mem::replace(port, new);
        self.running += usize::from(new == Port::Running);
        self.running -= usize::from(old == Port::Running);
        match new {
            Port::Idle | Port::Wanted if old != new => self.unsettled.push(child),
            Port::Ended(_) => waker.take().into_iter().for_each(Waker::wake),
            _ => {}
        }
    }

    /// Has `waker` woken when the child ends.
    pub(crate) fn await_with(&mut self, child: usize, waker: &Waker) {
        self.ports[child].1 = Some(waker.clone());
    }
}
