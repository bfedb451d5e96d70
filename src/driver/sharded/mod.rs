//! One crowd, ticked on several threads.

mod handle;
mod observing;
mod output;
mod relay;
mod saving;
mod tick;
mod view;
mod workers;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

pub use self::handle::ShardedHandle;
use self::output::ShardOutput;
use self::relay::Relay;
pub use self::view::WorldView;
use self::workers::Workers;
use super::stage::inbox::Inbox;
use super::stage::requests::{ExitWatchers, Place};
use super::stage::{Figures, Stage};
use crate::base::current_shard::{MAX_SHARDS, Round};
use crate::{AgentId, Exit, LifelongId, Tree};

type Shard<A, W, C> = Stage<A, WorldView<W, C>>;
type Job<A, W, C> = Box<dyn FnOnce(&mut ShardedStage<A, W, C>) + Send>;

/// Agents of type `A` in a fixed number of shards, which are ticked on several threads. Leaves read
/// a world of type `W`, and leave commands of type `C` for the game.
///
/// The result depends on the number of shards, and never on the number of threads.
///
/// Each shard is a [`Stage`]. To stop, pause, switch or send to an agent, use
/// [its shard](Self::shard_of_mut), and to do so to everyone, [each shard](Self::shards_mut).
///
/// ```
/// use std::sync::Arc;
/// use arborway::{ShardedStage, WorldView, prelude::*, testing::FRAME};
///
/// struct Meadow { grass: u32 }
/// struct Bite;
///
/// let graze = effect("graze", |_: &mut (), meadow: &mut WorldView<Meadow, Bite>| {
///     if meadow.grass > 0 {
///         meadow.push_command(Bite);
///     }
/// });
/// let sheep = Tree::new("sheep", forever(graze));
///
/// let (mut stage, mut meadow) = (ShardedStage::new(8), Arc::new(Meadow { grass: 1000 }));
/// let flock: Vec<_> = (0..100).map(|_| stage.spawn(&sheep, ())).collect();
/// stage.shard_of_mut(flock[7]).pause(flock[7]).unwrap();
/// for Bite in stage.tick(&meadow, FRAME) {
///     Arc::get_mut(&mut meadow).unwrap().grass -= 1;
/// }
/// assert_eq!(meadow.grass, 901);
/// ```
///
/// # Between shards
///
/// Within a shard, all is as on a stage. What one shard does reaches the others at the merge that
/// ends the tick, where the shards are taken in order.
///
/// - A write to a [`SharedBoard`](crate::SharedBoard) is readable at once in its own shard, and in
///   others after the merge. The last shard's write stands.
/// - [`Board::update`](crate::Board::update) of a shared key stays atomic. It waits until the
///   earlier shards have ended their tick, so it costs the tick its parallelism.
/// - Messages, stops and exits cross at the merge. [`Cx::peek`](crate::Cx::peek) does not cross.
/// - A [`Pool`](crate::node::Pool)'s places are taken and given up at the merge.
///
/// Anything else that leaves share, such as a lock or a channel of the game's own, is as orderly as
/// the game makes it.
#[doc(alias = "parallel", alias = "threads")]
pub struct ShardedStage<A: 'static, W: 'static, C: 'static = ()> {
    /// At least one.
    shards: Vec<Shard<A, W, C>>,
    outputs: Vec<ShardOutput<C>>,
    round: Arc<Round>,
    workers: Workers,
    pub(super) exits: Vec<(AgentId, Exit<A>)>,
    /// Those that watch from another shard.
    exit_watchers: ExitWatchers,
    relays: Vec<Relay>,
    inbox: Inbox<Job<A, W, C>>,
    /// Only those of ticks. The shards count the rest.
    figures: Figures,
}

impl<A: Send + 'static, W: Send + Sync + 'static, C: Send + 'static> ShardedStage<A, W, C> {
    /// An empty stage, with a seed of 0, and from 1 to 256 shards. A few for each core of the
    /// largest host keep all threads busy.
    pub fn new(shards: usize) -> Self {
        Self::with_seed(shards, 0)
    }

    /// Like [`new`](Self::new), with a [seed](Stage::with_seed).
    pub fn with_seed(shards: usize, seed: u64) -> Self {
        let (count, origin) = (shards.clamp(1, MAX_SHARDS), crate::base::random::fresh());
        let shard = |_| {
            let mut shard = Stage::with_seed(seed);
            // A snapshot has one for all.
            shard.tick.origin = origin;
            shard
        };
        Self::of((0..count).map(shard).collect())
    }

    /// Takes charge of stages that are empty, or have the ids of their places already.
    pub(in crate::driver) fn of(mut shards: Vec<Shard<A, W, C>>) -> Self {
        let count = shards.len();
        for (number, shard) in shards.iter_mut().enumerate() {
            shard.requests.place = Place { number, count };
        }
        Self {
            shards,
            outputs: (0..count).map(|_| ShardOutput::default()).collect(),
            round: Round::new(count),
            workers: Workers::for_each_core(count),
            exits: Vec::new(),
            exit_watchers: ExitWatchers::default(),
            relays: Vec::new(),
            inbox: Inbox::new(),
            figures: Figures::default(),
        }
    }

    /// Sets how many threads tick the shards, the caller's included: from 1 to one for each shard.
    /// By default there is one for each core. They are started by the next tick, and then kept.
    pub fn set_threads(&mut self, threads: usize) {
        let threads = threads.clamp(1, self.shards.len());
        if threads != self.workers.size() {
            self.workers = Workers::new(threads);
        }
    }

    /// Adds an agent to the first of the shards that have the fewest. To keep agents together, as
    /// those that [peek](crate::Cx::peek) at each other, spawn them on a [shard](Self::shards_mut).
    pub fn spawn(&mut self, tree: &Tree<A, WorldView<W, C>>, agent: A) -> AgentId {
        let emptiest = self.shards.iter_mut().min_by_key(|shard| shard.len());
        emptiest.expect("there is always a shard").spawn(tree, agent)
    }

    /// The shards, by [number](AgentId::shard).
    pub fn shards(&self) -> &[Stage<A, WorldView<W, C>>] {
        &self.shards
    }

    /// The shards, to change. Leave each in its place, and leave ticking to [`tick`](Self::tick).
    pub fn shards_mut(&mut self) -> &mut [Stage<A, WorldView<W, C>>] {
        &mut self.shards
    }

    /// The shard to ask about this agent. For an id from elsewhere it is one that has no such agent.
    pub fn shard_of(&self, id: AgentId) -> &Stage<A, WorldView<W, C>> {
        &self.shards[id.shard() % self.shards.len()]
    }

    /// Like [`shard_of`](Self::shard_of), to change.
    pub fn shard_of_mut(&mut self, id: AgentId) -> &mut Stage<A, WorldView<W, C>> {
        let number = id.shard() % self.shards.len();
        &mut self.shards[number]
    }

    /// How many agents there are, in all shards.
    pub fn len(&self) -> usize {
        self.shards.iter().map(Stage::len).sum()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.shards.iter().all(Stage::is_empty)
    }

    /// How many ticks there have been, which is also the number of the next frame.
    pub fn frames(&self) -> u64 {
        self.first().frames()
    }

    /// The game time of the last tick: the sum of every `dt`.
    pub fn now(&self) -> Duration {
        self.first().now()
    }

    /// The id that an agent keeps wherever it goes.
    pub fn lifelong_id(&self, id: AgentId) -> Option<LifelongId> {
        self.shard_of(id).lifelong_id(id)
    }

    /// The id of the agent that has this lifelong id, in whichever shard.
    pub fn find(&self, id: LifelongId) -> Option<AgentId> {
        self.shards.iter().find_map(|shard| shard.find(id))
    }

    /// An agent's data.
    pub fn agent(&self, id: AgentId) -> Option<&A> {
        self.shard_of(id).agent(id)
    }

    /// An agent's data, to change.
    pub fn agent_mut(&mut self, id: AgentId) -> Option<&mut A> {
        self.shard_of_mut(id).agent_mut(id)
    }

    /// Every agent, in the order of their ids.
    pub fn agents(&self) -> impl Iterator<Item = (AgentId, &A)> {
        self.shards.iter().flat_map(Stage::agents)
    }

    /// Every agent, to change.
    pub fn agents_mut(&mut self) -> impl Iterator<Item = (AgentId, &mut A)> {
        self.shards.iter_mut().flat_map(Stage::agents_mut)
    }

    /// Takes the exits of the agents that have left, by tick and then by shard. The shards
    /// themselves keep none.
    pub fn drain_exits(&mut self) -> impl ExactSizeIterator<Item = (AgentId, Exit<A>)> {
        self.exits.drain(..)
    }

    /// The shard that speaks for all, where they agree.
    pub(in crate::driver) fn first(&self) -> &Shard<A, W, C> {
        &self.shards[0]
    }

    /// A stage in another's place would give out that one's ids.
    pub(in crate::driver) fn assert_in_place(&self) {
        for (number, shard) in self.shards.iter().enumerate() {
            let is_in_place = shard.requests.place == Place { number, count: self.shards.len() };
            assert!(is_in_place, "shard {number} was replaced; move agents by snapshots instead");
        }
    }
}

impl<A, W, C> fmt::Debug for ShardedStage<A, W, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ShardedStage")
            .field("shards", &self.shards)
            .field("threads", &self.workers.size())
            .finish_non_exhaustive()
    }
}
