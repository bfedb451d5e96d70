//! What outlives a node's run: an agent's own state, and what agents share.

use std::cell::{Cell, RefCell, RefMut};
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::time::Duration;

use arborway::{AgentId, Outcome};

use super::dice::Dice;
use super::interval::Dt;
use super::orders::Running;
use super::pool::Pool;
use super::scope::Defer;
use super::sensor::Sensor;
use crate::generate::spec::{Spec, Tag};
use crate::generate::{FEW, Line};
use crate::support::{Driver, FRAME};

const MOST_UNREAD: usize = 64;
const DEFAULTS: [bool; FEW] = [false, false, true];

pub(super) struct World {
    pub(super) driver: Driver,
    pub(super) seed: u64,
    /// The frame and its length. A flush belongs to the frame before it.
    pub(super) frame: Cell<u64>,
    pub(super) frame_length: Cell<Duration>,
    /// How often a run is polled in this frame, even if nothing wakes it.
    pub(super) least_polls: Cell<u32>,
    pub(super) inputs: [Cell<bool>; FEW],
    pub(super) is_cursed: Cell<bool>,
    /// Whether the case has come to something that the rules do not settle.
    pub(super) has_given_up: Cell<bool>,
    pub(super) log: RefCell<Vec<Line>>,
    pub(super) pool: RefCell<Pool>,
    /// The last agent that each place of the stage was given to.
    pub(super) places: RefCell<Vec<Rc<Agent>>>,
}

pub(super) struct Agent {
    pub(super) id: AgentId,
    pub(super) owner: Option<AgentId>,
    /// The agent's data.
    pub(super) deeds: Cell<u32>,
    pub(super) time_paused: Cell<Duration>,
    /// How often it has been polled.
    pub(super) polls: Cell<u64>,
    /// Whether something has come that it was waiting for.
    pub(super) is_woken: Cell<bool>,
    /// Whether that was a demand or an order, or a message. These do not wait for its turn.
    pub(super) is_hurried: Cell<bool>,
    pub(super) has_news: Cell<bool>,
    pub(super) dt: Cell<Dt>,
    pub(super) running: Running,
    /// Each branch that is winding down holds a clone.
    pub(super) wind_downs: Rc<()>,
    pub(super) dice: Dice,
    pub(super) keys: RefCell<[Rc<Key>; FEW]>,
    pub(super) mail: RefCell<VecDeque<u32>>,
    pub(super) awaits_mail: Cell<bool>,
    /// How many leaves wait for a message, and whether one has come while any did, however long ago.
    pub(super) readers: Cell<u32>,
    pub(super) has_had_news: Cell<bool>,
    /// Whether its async leaves have yet to start again after a restore.
    pub(super) is_restored: Cell<bool>,
    /// How many re-checks have been demanded, and whether a leaf did so in this poll.
    pub(super) demands: Cell<u32>,
    pub(super) has_just_demanded: Cell<bool>,
    pub(super) has_caught: Cell<bool>,
    pub(super) memory: RefCell<BTreeMap<Tag, Memory>>,
    pub(super) sensors: RefCell<BTreeMap<Tag, Sensor>>,
    pub(super) exit: Cell<Option<Outcome>>,
}

#[derive(Default)]
pub(super) struct Key {
    /// To write a key's default is a change too, if it was not set.
    value: Cell<Option<bool>>,
    /// How often the value has changed.
    changes: Cell<u32>,
    /// How many tests sleep until it does. One that has yet to see the last change is awake.
    watchers: Cell<u32>,
}

impl Key {
    pub(super) fn set_to(value: bool) -> Self {
        Self { value: Cell::new(Some(value)), ..Self::default() }
    }

    /// Returns whether that wakes a test.
    fn note_change(&self) -> bool {
        self.changes.update(|changes| changes + 1);
        self.watchers.take() > 0
    }
}

/// Has a change of a key wake the agent.
pub(super) struct Watch {
    key: Rc<Key>,
    seen: u32,
}

impl Watch {
    pub(super) fn has_news(&self) -> bool {
        self.key.changes.get() != self.seen
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.key.watchers.update(|watchers| watchers - u32::from(!self.has_news()));
    }
}

/// What a node remembers until the agent switches to another tree.
#[derive(Default)]
pub(super) struct Memory {
    pub(super) cools_until: Duration,
    pub(super) first_result: Option<Outcome>,
    pub(super) recalls: u32,
    /// The child at which a sequence that keeps its place begins.
    pub(super) place: usize,
}

impl World {
    pub(super) fn new(driver: Driver, seed: u64) -> Self {
        Self {
            driver,
            seed,
            frame: Cell::default(),
            frame_length: Cell::default(),
            least_polls: Cell::default(),
            inputs: Default::default(),
            is_cursed: Cell::default(),
            has_given_up: Cell::default(),
            log: RefCell::default(),
            pool: RefCell::default(),
            places: RefCell::default(),
        }
    }

    /// Ends the trace before this frame.
    pub(super) fn give_up(&self) {
        self.has_given_up.set(true);
    }

    pub(super) fn input(&self, input: usize) -> bool {
        self.inputs[input].get()
    }

    pub(super) fn agents(&self) -> Vec<Rc<Agent>> {
        self.places.borrow().iter().filter(|agent| agent.exit.get().is_none()).cloned().collect()
    }

    pub(super) fn agent(&self, id: AgentId) -> Option<Rc<Agent>> {
        self.agents().into_iter().find(|agent| agent.id == id)
    }

    /// Gives a new agent the first place that is free, in that place's next generation.
    pub(super) fn admit(&self, deeds: u32, owner: Option<AgentId>) -> Rc<Agent> {
        let mut places = self.places.borrow_mut();
        let free = places.iter().position(|agent| agent.exit.get().is_some());
        let id = free.map_or(places.len() as u64, |free| u64::from(places[free].id) + (1 << 32));
        let agent = Rc::new(Agent {
            id: id.into(),
            owner,
            deeds: Cell::new(deeds),
            time_paused: Cell::default(),
            polls: Cell::default(),
            is_woken: Cell::default(),
            is_hurried: Cell::default(),
            has_news: Cell::default(),
            dt: Cell::default(),
            running: Running::default(),
            wind_downs: Rc::default(),
            dice: Dice::new(self.seed, id),
            keys: RefCell::default(),
            mail: RefCell::default(),
            awaits_mail: Cell::default(),
            readers: Cell::default(),
            has_had_news: Cell::default(),
            is_restored: Cell::default(),
            demands: Cell::default(),
            has_just_demanded: Cell::default(),
            has_caught: Cell::default(),
            memory: RefCell::default(),
            sensors: RefCell::default(),
            exit: Cell::default(),
        });
        match free {
            Some(free) => places[free] = Rc::clone(&agent),
            None => places.push(Rc::clone(&agent)),
        }
        agent
    }

    /// The stage's clock, which has had this frame's step. A run's starts from zero.
    pub(super) fn now(&self) -> Duration {
        FRAME * self.frame.get() as u32
            + self.frame_length.get() * u32::from(self.driver == Driver::Stage)
    }
}

impl Agent {
    pub(super) fn begin_poll(&self) {
        self.polls.update(|polls| polls + 1);
        self.is_woken.set(false);
        self.is_hurried.set(false);
        self.has_news.set(false);
        self.is_restored.set(false);
        self.has_just_demanded.set(false);
    }

    pub(super) fn demand(&self) {
        self.demands.update(|demands| demands + 1);
        self.is_hurried.set(true);
    }

    /// A leaf's demand.
    pub(super) fn recheck(&self) {
        self.demand();
        self.has_just_demanded.set(true);
    }

    pub(super) fn key(&self, key: usize) -> bool {
        self.keys.borrow()[key].value.get().unwrap_or(DEFAULTS[key])
    }

    pub(super) fn watch(&self, key: usize) -> Watch {
        let key = Rc::clone(&self.keys.borrow()[key]);
        key.watchers.update(|watchers| watchers + 1);
        Watch { seen: key.changes.get(), key }
    }

    pub(super) fn set_key(&self, key: usize, value: bool) {
        let key = &self.keys.borrow()[key];
        if key.value.replace(Some(value)) != Some(value) && key.note_change() {
            self.is_woken.set(true);
        }
    }

    /// A restore changes nothing, except that tests on keys look again, and that a message does not
    /// hurry the agent before its next poll.
    pub(super) fn restore(&self) {
        self.is_restored.set(true);
        self.keys.borrow().iter().for_each(|key| _ = key.note_change());
    }

    /// Returns whether there was room.
    pub(super) fn deliver(&self, message: u32) -> bool {
        let has_room = self.mail.borrow().len() < MOST_UNREAD;
        if has_room {
            self.mail.borrow_mut().push_back(message);
            self.is_woken.update(|is_woken| is_woken | self.awaits_mail.take());
            if self.readers.get() > 0 && !self.is_restored.get() {
                self.has_news.set(true);
                self.has_had_news.set(true);
            }
        }
        has_room
    }

    /// Clears what `top` and the nodes beneath it remember.
    pub(super) fn forget(&self, top: &Spec) {
        top.nodes().iter().for_each(|node| _ = self.memory.borrow_mut().remove(&node.tag));
    }

    /// Waits among the readers of mail, until the guard is dropped.
    pub(super) fn listen(&self) -> impl Drop {
        self.readers.update(|readers| readers + 1);
        Defer(|| self.readers.update(|readers| readers - 1))
    }

    pub(super) fn read_mail(&self) -> Option<u32> {
        let message = self.mail.borrow_mut().pop_front();
        self.awaits_mail.update(|awaits| awaits || message.is_none());
        message
    }

    pub(super) fn memory(&self, node: Tag) -> RefMut<'_, Memory> {
        RefMut::map(self.memory.borrow_mut(), |memory| memory.entry(node).or_default())
    }
}
