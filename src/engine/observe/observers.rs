//! Who is told of events.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};

use super::span::CurrentSpan;
use super::watchdog::Watchdog;
use crate::model::noted_agents::NotedAgents;
use crate::{AgentId, Event, EventKind, NodeRef};

/// A function that is called with events, in the middle of the tick that causes them.
///
/// Only the agents that are observed pay for it. Snapshots leave observers out.
///
/// ```
/// use arborway::observe::Observer;
/// use arborway::{EventKind, prelude::*, testing::FRAME};
///
/// let tree = Tree::new("wolf", sequence((succeed(), idle().named("lurk"))));
/// let mut stage = Stage::new();
/// let pack = [(); 3].map(|()| stage.spawn(&tree, ()));
///
/// let (sender, paths) = std::sync::mpsc::channel();
/// let observer = Observer::new(move |event| {
///     if let EventKind::LeafChanged { .. } = event.kind {
///         sender.send(event.node.path()).unwrap();
///     }
/// });
/// let id = stage.add_observer(observer.of([pack[1]]));
/// stage.tick(&mut (), FRAME);
/// stage.remove_observer(id);
/// assert_eq!(Vec::from_iter(paths), ["wolf/sequence/lurk"]);
/// ```
#[must_use = "an observer is told nothing until it is added to a stage or a run"]
pub struct Observer {
    /// Answers whether to pause the agent.
    tell: Box<dyn FnMut(&Event) -> bool + Send>,
    /// `None` is everyone.
    chosen: Option<BTreeSet<AgentId>>,
    is_for_nodes_only: bool,
}

impl Observer {
    /// Is told of every kind of event, of every agent.
    pub fn new(mut tell: impl FnMut(&Event) + Send + 'static) -> Self {
        Self::pausing(move |event| {
            tell(event);
            false
        })
    }

    /// A breakpoint: like [`new`](Self::new), but if `should_pause` says so the agent is
    /// [paused](crate::Stage::pause) at the end of that poll. A run is never paused.
    #[doc(alias = "breakpoint")]
    pub fn pausing(should_pause: impl FnMut(&Event) -> bool + Send + 'static) -> Self {
        Self { tell: Box::new(should_pause), chosen: None, is_for_nodes_only: false }
    }

    /// Observes only these agents, and leaves the others at full speed.
    pub fn of(mut self, agents: impl IntoIterator<Item = AgentId>) -> Self {
        self.chosen = Some(agents.into_iter().collect());
        self
    }

    /// Leaves out the events that are about the agent as a whole: `LeafChanged`, and those that have
    /// an [`agent_change`](Event::agent_change).
    pub fn nodes_only(mut self) -> Self {
        self.is_for_nodes_only = true;
        self
    }

    pub(crate) fn chosen(&self) -> Option<&BTreeSet<AgentId>> {
        self.chosen.as_ref()
    }

    /// An observer of the same events, which tells `keep` of them instead.
    pub(crate) fn stand_in(&self, keep: impl FnMut(&Event) + Send + 'static) -> Self {
        let (chosen, is_for_nodes_only) = (self.chosen.clone(), self.is_for_nodes_only);
        Self { chosen, is_for_nodes_only, ..Self::new(keep) }
    }

    /// Answers whether to pause the agent.
    pub(crate) fn tell(&mut self, event: &Event) -> bool {
        (self.tell)(event)
    }

    fn wants(&self, event: &Event) -> bool {
        let is_about_agent =
            matches!(event.kind, EventKind::LeafChanged { .. }) || event.agent_change().is_some();
        !(is_about_agent && self.is_for_nodes_only)
            && self.chosen().is_none_or(|chosen| chosen.contains(&event.agent))
    }
}

impl fmt::Debug for Observer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Observer").field("chosen", &self.chosen).finish_non_exhaustive()
    }
}

/// Names an observer, to [remove](crate::Stage::remove_observer) it. No two stages give the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObserverId(u64);

/// All who look on at one driver.
#[derive(Default)]
pub(crate) struct Observers {
    list: RefCell<Vec<(ObserverId, Observer)>>,
    pub(crate) watchdog: Option<Watchdog>,
    span: RefCell<Option<CurrentSpan>>,
    /// Whether an observer wants the agent that is being polled to be paused.
    pub(crate) wants_pause: Cell<bool>,
    /// Set under a run, which has no way to end a pause.
    pub(crate) never_pause: bool,
    /// Agents that have been restored, and not yet reported as such.
    pub(crate) arrivals: Vec<AgentId>,
    /// Kept only for a driver that takes them.
    pub(crate) pauses: Option<PauseNotes>,
}

#[derive(Default)]
pub(crate) struct PauseNotes {
    /// Agents whose pause may have begun or ended.
    pub(crate) changed: NotedAgents,
    /// Those that the game has told to pause, whether or not they were paused already.
    pub(crate) told: NotedAgents,
}

impl Observers {
    #[inline]
    pub(crate) fn note_pause_change(&self, id: AgentId) {
        self.pauses.iter().for_each(|pauses| pauses.changed.note(id));
    }

    pub(crate) fn add(&mut self, observer: Observer) -> ObserverId {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let id = ObserverId(NEXT.fetch_add(1, Ordering::Relaxed));
        self.list.get_mut().push((id, observer));
        id
    }

    pub(crate) fn remove(&mut self, id: ObserverId) -> Option<Observer> {
        let list = self.list.get_mut();
        Some(list.remove(list.iter().position(|&(known, _)| known == id)?).1)
    }

    #[cfg(feature = "bevy")]
    pub(crate) fn all_chosen(&self) -> Vec<AgentId> {
        let list = self.list.borrow();
        list.iter().filter_map(|(_, it)| it.chosen()).flatten().copied().collect()
    }

    pub(crate) fn want_everyone(&self) -> bool {
        self.watchdog.is_some() || self.list.borrow().iter().any(|(_, it)| it.chosen.is_none())
    }

    pub(crate) fn have_chosen(&self, agent: AgentId) -> bool {
        let list = self.list.borrow();
        list.iter().filter_map(|(_, it)| it.chosen()).any(|chosen| chosen.contains(&agent))
    }

    /// Whatever runs from now on is the doing of `node`.
    ///
    /// Nodes report only when they are entered and when they end. So the thread is handed from node
    /// to node, and spans do not nest.
    pub(crate) fn hand_thread_to(&self, agent: AgentId, node: NodeRef, is_traced: bool) {
        self.release_thread();
        if is_traced {
            // At the highest level, so that no filter that lets a line through drops its context.
            let span = tracing::error_span!(target: "arborway", "node", %agent, node = node.path());
            self.span.replace(Some(CurrentSpan::enter(span)));
        }
        if let Some(watchdog) = &self.watchdog {
            watchdog.hand_to(agent, node);
        }
    }

    pub(crate) fn release_thread(&self) {
        self.span.take();
        if let Some(watchdog) = &self.watchdog {
            watchdog.release();
        }
    }

    /// Tells the observers, oldest first, and the log if the agent is traced.
    pub(crate) fn tell(&self, event: &Event, is_traced: bool) {
        if is_traced {
            let Event { agent, frame, node, kind, silent, .. } = event;
            let what = event.agent_change().map_or_else(|| kind.to_string(), |it| it.to_string());
            tracing::debug!(target: "arborway", %agent, node = node.path(), frame, silent, "{what}");
        }
        for (_, observer) in self.list.borrow_mut().iter_mut() {
            if observer.wants(event) && observer.tell(event) {
                self.wants_pause.set(true);
            }
        }
    }
}
