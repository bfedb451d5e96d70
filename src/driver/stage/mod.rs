//! Many agents, stepped by the game.

mod boards;
pub(super) mod border;
mod census;
mod control;
mod cues;
mod due;
#[cfg(feature = "bevy")]
mod embedded;
mod figures;
mod handle;
pub(super) mod inbox;
#[cfg(feature = "inspector")]
pub(crate) mod inspecting;
pub(super) mod known_boards;
mod labels;
mod lender;
mod look_ahead;
mod node_control;
mod observing;
mod rate;
pub(super) mod recording;
pub(super) mod requests;
pub(crate) mod saving;
mod schedule;
mod slots;
mod tick;

use std::collections::HashMap;
use std::fmt;
use std::sync::Weak;
use std::time::Duration;

use self::border::BorderState;
pub use self::census::Census;
pub use self::figures::Figures;
pub use self::handle::StageHandle;
pub use self::inbox::HandleError;
use self::inbox::Inbox;
use self::known_boards::KnownBoards;
pub use self::node_control::{ControlError, NodeControl};
pub use self::observing::Activity;
pub use self::rate::FixedRate;
use self::requests::Requests;
use self::schedule::Schedule;
use self::slots::{Occupant, Slot};
use super::agent::Agent;
use super::tokens::Tokens;
use crate::base::Name;
use crate::engine::build::tree::{Definition, Serial};
use crate::engine::context::tick::Tick;
use crate::model::stop::Stop;
use crate::{AgentId, Exit, LifelongId, Mailbox, NoSuchAgent, NodeRef, SendError, Topic, Tree};

/// For how many slots and exits a stage keeps room, however few agents it has.
const ROOM_KEPT: usize = 1024;

type Job<A, W> = Box<dyn FnOnce(&mut Stage<A, W>, &mut W) + Send>;
type Labeller<A> = Box<dyn Fn(&A) -> String + Send + Sync>;

/// Many agents of type `A`, on any number of trees, stepped by the game in a world of type `W`.
///
/// A stage is `Send`, and needs no runtime unless its leaves do. Each [`tick`](Self::tick) polls the
/// agents that are due, in the order of their ids. One that is waiting costs nothing.
///
/// Its methods have no world to lend, so a stop or a switch takes effect at the start of the next
/// tick, or at a [`flush`](Self::flush). Dropping it is a ForceStop of every agent, with no world.
///
/// ```
/// use std::time::Duration;
/// use arborway::prelude::*;
///
/// let graze = effect("graze", |meals: &mut u32, grass: &mut u32| {
///     *grass -= 1;
///     *meals += 1;
/// });
/// let sheep = Tree::new("sheep", forever(sequence((graze, wait(Duration::from_secs(1))))));
///
/// let (mut stage, mut grass) = (Stage::new(), 1000);
/// let flock: Vec<_> = (0..100).map(|_| stage.spawn(&sheep, 0)).collect();
/// for _ in 0..30 {
///     stage.tick(&mut grass, Duration::from_millis(100));
/// }
/// assert_eq!((stage.agent(flock[0]), grass), (Some(&3), 700));
///
/// stage.request_stop_all();
/// stage.flush(&mut grass);
/// assert!(stage.drain_exits().all(|(_, exit)| exit.outcome == Err(Halt::Stopped)));
/// ```
pub struct Stage<A: 'static, W: 'static = ()> {
    /// Dropped first, so that a script whose agent goes with the stage finds the stage gone.
    inbox: Inbox<Job<A, W>>,
    pub(super) slots: Vec<Slot<A>>,
    len: usize,
    pub(super) schedule: Schedule,
    pub(super) requests: Requests<A>,
    pub(super) boards: KnownBoards,
    /// The first shard has it for all.
    pub(super) border: BorderState,
    /// The last tree of each name that was given to `replace_tree`, and when.
    reloaded: HashMap<Name, (Weak<Definition>, Serial)>,
    pub(super) tick: Tick,
    /// The ticks so far.
    pub(super) frames: u64,
    pub(super) exits: Vec<(AgentId, Exit<A>)>,
    /// As of the last tick. Later ones gather in `tick`.
    cue_changes: Vec<AgentId>,
    tokens: Tokens,
    /// The stop that a token has called for, which holds for later agents too.
    closing: Option<Stop>,
    /// Whether all its agents have been suspended at once, and none has come since.
    pub(crate) is_suspended: bool,
    pub(super) figures: Figures,
    labeller: Option<Labeller<A>>,
}

impl<A: Send + 'static, W: 'static> Stage<A, W> {
    /// An empty stage, with a seed of 0.
    pub fn new() -> Self {
        Self::with_seed(0)
    }

    /// An empty stage. Each agent's generator follows from `seed` and its id, so the same seed and
    /// inputs give the same run.
    pub fn with_seed(seed: u64) -> Self {
        Self {
            inbox: Inbox::new(),
            slots: Vec::new(),
            len: 0,
            schedule: Schedule::default(),
            requests: Requests::default(),
            boards: KnownBoards::default(),
            border: BorderState::default(),
            reloaded: HashMap::new(),
            // Before the first tick it is no frame that a tick will have.
            tick: Tick { seed, frame: u64::MAX, ..Tick::default() },
            frames: 0,
            exits: Vec::new(),
            cue_changes: Vec::new(),
            tokens: Tokens::default(),
            closing: None,
            is_suspended: false,
            figures: Figures::default(),
            labeller: None,
        }
    }

    /// Adds an agent, whose tree begins on the next tick.
    pub fn spawn(&mut self, tree: &Tree<A, W>, agent: A) -> AgentId {
        let id = self.reserve();
        self.tick.lifelong_ids.note_spawn(id);
        self.place(id, Agent::new(&tree.definition), agent);
        id
    }

    /// The id that an agent keeps wherever it goes.
    pub fn lifelong_id(&self, id: AgentId) -> Option<LifelongId> {
        self.get(id).ok().map(|_| self.tick.lifelong_ids.get(self.tick.origin, id))
    }

    /// The id on this stage of the agent that has this lifelong id. It takes constant time.
    pub fn find(&self, id: LifelongId) -> Option<AgentId> {
        self.tick.lifelong_ids.find(self.tick.origin, id, |id| self.get(id).is_ok())
    }

    /// How many agents are on the stage.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// How many ticks there have been, which is also the number of the next frame.
    pub fn frames(&self) -> u64 {
        self.frames
    }

    /// The game time of the last tick: the sum of every `dt`.
    pub fn now(&self) -> Duration {
        self.tick.now.into()
    }

    /// An agent's data.
    pub fn agent(&self, id: AgentId) -> Option<&A> {
        Some(&self.get(id).ok()?.data)
    }

    /// An agent's data, to change. That wakes nobody: for that, use its board or a message.
    pub fn agent_mut(&mut self, id: AgentId) -> Option<&mut A> {
        Some(&mut self.get_mut(id).ok()?.data)
    }

    /// Every agent, in the order of their ids.
    pub fn agents(&self) -> impl Iterator<Item = (AgentId, &A)> {
        self.iter().map(|(id, agent)| (id, &agent.data))
    }

    /// Every agent, to change.
    pub fn agents_mut(&mut self) -> impl Iterator<Item = (AgentId, &mut A)> {
        self.iter_mut().map(|(id, agent)| (id, &mut agent.data))
    }

    /// Takes the exits of the agents that have left, oldest first. They are kept until taken, and
    /// are not in snapshots. Any that the iterator does not reach are dropped with it.
    pub fn drain_exits(&mut self) -> impl ExactSizeIterator<Item = (AgentId, Exit<A>)> {
        self.exits.drain(..)
    }

    /// The tree that an agent is running.
    pub fn tree(&self, id: AgentId) -> Option<Tree<A, W>> {
        Some(Tree::from_definition(self.get(id).ok()?.agent.tree().clone()))
    }

    /// The nodes that an agent is in, parents first. It is empty if the agent is not there.
    pub fn running(&self, id: AgentId) -> Vec<NodeRef> {
        self.get(id).map(|it| it.agent.running()).unwrap_or_default()
    }

    /// An agent's mailbox, to send to from anywhere.
    pub fn mailbox(&self, id: AgentId) -> Option<Mailbox> {
        Some(self.tick.mailbox_of(id, &self.get(id).ok()?.agent.state).clone())
    }

    /// Sends an agent a message, which wakes it if it is waiting on that topic.
    pub fn send<T: Send + 'static>(
        &self,
        id: AgentId,
        topic: &Topic<T>,
        message: T,
    ) -> Result<(), SendError<T>> {
        match self.get(id) {
            Ok(it) => self.tick.mailbox_of(id, &it.agent.state).send(topic, message),
            Err(_) => Err(SendError::Gone(message)),
        }
    }

    /// Sends a message to each agent that `to` picks. Returns how many had room for it.
    pub fn broadcast<T: Clone + Send + 'static>(
        &self,
        topic: &Topic<T>,
        message: &T,
        mut to: impl FnMut(AgentId, &A) -> bool,
    ) -> usize {
        let picked = self.agents().filter(|&(id, agent)| to(id, agent));
        picked.filter(|&(id, _)| self.send(id, topic, message.clone()).is_ok()).count()
    }

    /// The stage's counters, which are always kept.
    #[doc(alias = "metrics", alias = "stats")]
    pub fn figures(&self) -> Figures {
        Figures {
            agents: self.len,
            in_transit: self.border.agents(),
            preemptions: self.tick.preemptions.get(),
            expired_graces: self.tick.expired_graces.get(),
            ..self.figures
        }
    }

    /// Sets the grace period, which is 5 seconds of game time by default.
    pub fn set_grace(&mut self, period: Duration) {
        self.tick.grace = period.into();
    }

    /// Whether a panic in user code, once it has ended that agent, goes on out of
    /// [`tick`](Self::tick). By default it does not. Turn it on if a half-changed world is worse
    /// than a crash.
    pub fn set_propagate_panics(&mut self, propagate: bool) {
        self.tick.passes_panics_on = propagate;
    }
}

impl<A: 'static, W: 'static> Stage<A, W> {
    pub(super) fn get(&self, id: AgentId) -> Result<&Occupant<A>, NoSuchAgent> {
        let slot = self.slots.get(id.index());
        slot.and_then(|slot| slot.get(id)).ok_or(NoSuchAgent(id))
    }

    fn get_mut(&mut self, id: AgentId) -> Result<&mut Occupant<A>, NoSuchAgent> {
        let slot = self.slots.get_mut(id.index());
        slot.and_then(|slot| slot.get_mut(id)).ok_or(NoSuchAgent(id))
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (AgentId, &Occupant<A>)> {
        let slots = self.slots.iter().enumerate();
        slots.filter_map(|(index, slot)| Some((slot.id(index), slot.occupant()?)))
    }

    fn iter_mut(&mut self) -> impl Iterator<Item = (AgentId, &mut Occupant<A>)> {
        let slots = self.slots.iter_mut().enumerate();
        slots.filter_map(|(index, slot)| Some((slot.id(index), slot.occupant_mut()?)))
    }

    pub(super) fn reserve(&mut self) -> AgentId {
        self.requests.reserve(|index| Some(self.slots.get(index)?.generation()))
    }

    /// Frees reserved slots that will not be filled after all, if it is given them in order.
    pub(super) fn unreserve(&mut self, id: AgentId) {
        if id.index() == self.slots.len() {
            self.push_slot(id.generation, false);
        }
        self.free_slot(id.index());
    }

    /// Appends a slot, as it was in a snapshot or for an id that was reserved.
    pub(super) fn push_slot(&mut self, generation: u32, is_free: bool) {
        self.slots.push(Slot::Empty(generation));
        self.schedule.grow(self.slots.len());
        self.requests.vacancies.get_mut().grow(self.slots.len());
        if is_free {
            self.free_slot(self.slots.len() - 1);
        }
    }

    fn free_slot(&mut self, index: usize) {
        if self.slots[index].is_vacant() {
            self.requests.vacancies.get_mut().free(index);
        }
    }

    /// Gives back what a crowd took, once the crowd is small. It changes no id.
    fn shrink(&mut self) {
        let plenty = 4 * self.len.max(ROOM_KEPT);
        if self.exits.is_empty() && self.exits.capacity() > plenty {
            self.exits.shrink_to(ROOM_KEPT);
        }
        if self.slots.len() > plenty {
            // Wakers come in groups of 64, and a late wake must find its slot if it finds its group.
            let last = self.slots.iter().rposition(|slot| !slot.is_vacant());
            let len = (last.unwrap_or(0) + 1).next_multiple_of(64);
            if len < self.slots.len() {
                let shed = self.slots.drain(len..).map(|slot| slot.generation());
                self.requests.vacancies.get_mut().shed(shed);
                self.requests.spawns.get_mut().shrink_to(ROOM_KEPT);
                self.slots.shrink_to_fit();
                self.schedule.shrink(len);
                self.tick.lifelong_ids.shrink(len);
            }
        }
    }

    /// Fills a reserved slot. Reserved slots past the end are filled in order.
    pub(super) fn place(&mut self, id: AgentId, agent: Agent, data: A) {
        self.boards.note_user(id, &agent);
        if id.index() == self.slots.len() {
            self.push_slot(id.generation, false);
        }
        self.slots[id.index()].fill(agent, data);
        self.len += 1;
        if self.tick.tape.is_some() {
            self.record_newcomer(id);
        }
        self.is_suspended = self.closing == Some(Stop::Suspend);
        // A late wake-up of the slot's last agent must not start this one a frame early.
        self.schedule.spend_turn(id.index());
        self.schedule.wake(id.index());
        if let Some(stop) = self.closing {
            let _ = self.stop(id, stop);
        }
    }
}

impl<A: Send + 'static, W: 'static> Default for Stage<A, W> {
    fn default() -> Self {
        Self::new()
    }
}

impl<A, W> fmt::Debug for Stage<A, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stage")
            .field("agents", &self.len)
            .field("frames", &self.frames)
            .finish_non_exhaustive()
    }
}
