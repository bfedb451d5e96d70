//! What a leaf does so that it can carry on after a restore.

use std::fmt;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::named_wait::{Named, moment};
use super::or_halt::raise;
use super::{Cx, in_leaf, in_tree};
use crate::base::Name;
use crate::base::codec::{CodecError, Record};
use crate::engine::context::leaf::flag;
use crate::engine::context::scope::Scope;
use crate::{AgentId, Halt, Outcome};

/// # Surviving a restore
///
/// A future cannot be saved, so after a restore an async leaf starts again from the top. These
/// helpers let it skip what it had done. What they record lasts for one run of the leaf. A record
/// that no longer decodes is a [`Halt::Error`].
///
/// ```
/// use std::time::Duration;
/// use arborway::prelude::*;
///
/// struct Mage { mana: u32, hits: u32 }
///
/// async fn fireball(cx: Cx<Mage>) -> Outcome {
///     cx.once("pay", |mage, _| mage.mana -= 10)?;
///     cx.wait_named("cast", Duration::from_secs(8)).await?;
///     cx.once("hit", |mage, _| mage.hits += 1)
/// }
/// # let mut trial = arborway::testing::Trial::new(action("fireball", fireball), Mage { mana: 10, hits: 0 });
/// # assert_eq!((trial.finish(), trial.agent().mana, trial.agent().hits), (Ok(()), 0, 1));
/// ```
impl<A: 'static, W: 'static> Cx<A, W> {
    /// Whether this run of the leaf began before a restore.
    pub fn is_restored(self) -> bool {
        in_leaf(|scope| scope.leaf.has(flag::RESUMED))
    }

    #[doc(hidden)]
    pub fn is_resumed(self) -> bool {
        self.is_restored()
    }

    /// Like [`wait`](Self::wait), but after a restore it keeps its deadline, or ends as it did
    /// before. Used again in a loop, the name starts a new wait.
    ///
    /// A loop over several names must read its [`progress`](Self::progress), and
    /// [`record`](Self::record) its place at the top of each lap. The waits of earlier laps are then
    /// not replayed.
    ///
    /// # Cancel safety
    ///
    /// A wait that was dropped, as the loser of a `select!` is, has no deadline to keep. After a
    /// restore it lets the other branches go first, and starts over if none of them is ready.
    pub fn wait_named(
        self,
        name: impl Into<Name>,
        duration: Duration,
    ) -> impl Future<Output = Outcome> + Send {
        Named::new(name.into(), duration.into())
    }

    /// Like [`with`](Self::with), but does `work` only once in this run of the leaf. From then on
    /// it gives the recorded result. A [wait](Self::wait_named) may have the same name.
    pub fn once<T: Recordable>(
        self,
        name: impl Into<Name>,
        work: impl FnOnce(&mut A, &mut W) -> T,
    ) -> Result<T, Halt> {
        self.try_once(name, |agent, world| Ok(work(agent, world)))
    }

    /// Like [`once`](Self::once), for work that can fail, such as a [spawn](Self::spawn_owned). It
    /// counts as done only when it gives `Ok`.
    pub fn try_once<T: Recordable>(
        self,
        name: impl Into<Name>,
        work: impl FnOnce(&mut A, &mut W) -> Result<T, Halt>,
    ) -> Result<T, Halt> {
        let name = name.into();
        match recall_step(&name)? {
            Some(result) => Ok(result),
            None => Ok(record_step(name, self.with(work)?)),
        }
    }

    /// Like [`try_once`](Self::try_once), for a future. One that a restore interrupts is run again.
    pub async fn once_async<T: Recordable>(
        self,
        name: impl Into<Name>,
        work: impl Future<Output = Result<T, Halt>>,
    ) -> Result<T, Halt> {
        let name = name.into();
        if let Some(result) = recall_step(&name)? {
            return Ok(result);
        }
        Ok(record_step(name, work.await?))
    }

    /// Replaces the leaf's progress, such as the index of its next waypoint.
    ///
    /// Declare the type with [`records`](crate::node::Action::records) to have a restore check it.
    pub fn record<T: Recordable>(self, progress: T) {
        in_leaf(|scope| {
            scope.leaf_records(|records| {
                match records.progress().and_then(Record::get_mut) {
                    Some(old) => *old = progress,
                    None => records.set_progress(Record::new(progress)),
                }
                records.note_record(|| moment(scope));
            });
        });
    }

    /// What was last [recorded](Self::record) in this run of the leaf.
    pub fn progress<T: Recordable>(self) -> Result<Option<T>, Halt> {
        let progress = in_leaf(|scope| {
            scope.leaf_records(|records| {
                if let Some(details) = records.existing_details() {
                    details.journal.note_read(moment(scope));
                }
                records.progress().map(Record::read)
            })
        });
        progress.transpose().map_err(|cause| misfit("the leaf's progress", &cause))
    }

    /// Lends `work` this agent's memory of this node, which outlives the node's runs and is saved.
    /// It begins as `T::default()`, and lasts until the agent switches to another tree, or a
    /// [`fresh_memory`](crate::Decorate::fresh_memory) above it starts.
    ///
    /// It works in any node's closure, by way of [`Cx::current`].
    pub fn memory<T, R>(self, work: impl FnOnce(&mut T) -> R) -> Result<R, Halt>
    where
        T: Default + Serialize + DeserializeOwned + Send + 'static,
    {
        in_tree(|scope| scope.memory(scope.acting.get(), work))
    }

    /// A key that is the same throughout this run of this leaf, on any host, and is no other's.
    ///
    /// Effects outside the game happen at least once, since a crash goes back to the last
    /// checkpoint. For exactly once, take the key, await [`checkpointed`](Self::checkpointed), and
    /// have the outside service ignore a key that it has seen.
    ///
    /// Two restores of one snapshot give the same keys, unless they are
    /// [copies](crate::Restore::as_copy).
    pub fn idempotency_key(self) -> IdempotencyKey {
        in_leaf(|scope| {
            let count = || count_activation(scope);
            let activation =
                scope.leaf_records(|it| *it.details().activation.get_or_insert_with(count));
            IdempotencyKey::new(scope, acting_identity(scope), activation)
        })
    }

    /// The epoch of the host's lease, or 0 without one. An outside service can refuse a deposed
    /// host by refusing an epoch lower than one it has seen.
    pub fn epoch(self) -> u64 {
        in_tree(|scope| scope.tick.epoch)
    }

    /// Waits until a checkpoint that holds the present state is durable. If nobody
    /// [keeps checkpoints](crate::Stage::keep_checkpoints), it ends at once.
    pub async fn checkpointed(self) -> Outcome {
        self.until_stopped(until_durable()).await?.map_err(raise)
    }
}

/// Waits until a checkpoint that holds the present state is durable.
pub(crate) fn until_durable() -> impl Future<Output = Result<(), &'static str>> + Send {
    let (mark, durable) = in_tree(|scope| (scope.tick.mark, scope.tick.durable.clone()));
    async move {
        let Some(mut durable) = durable else { return Ok(()) };
        let kept = durable.wait_for(|&kept| kept >= mark).await;
        kept.map(drop).map_err(|_| "checkpoints are no longer being kept")
    }
}

/// What snapshots know the node that is being polled by.
pub(crate) fn acting_identity(scope: &Scope<'_>) -> u64 {
    scope.agent().tree.outline.node(scope.acting.get()).identity
}

/// A number that the node which is being polled has not had before, for a key.
pub(crate) fn count_activation(scope: &Scope<'_>) -> u64 {
    scope.state().lasting(|lasting| {
        let count = lasting.activations.entry(acting_identity(scope)).or_default();
        *count = count.wrapping_add(1);
        *count
    })
}

/// What a leaf can record: any serde type that can be cloned.
pub trait Recordable: Clone + Serialize + DeserializeOwned + Send + 'static {}

impl<T: Clone + Serialize + DeserializeOwned + Send + 'static> Recordable for T {}

pub(super) fn recall_step<T: Recordable>(name: &str) -> Result<Option<T>, Halt> {
    let recorded = in_leaf(|scope| scope.leaf_records(|it| it.step(name).map(Record::read)));
    recorded.transpose().map_err(|cause| misfit(&format!("the result of `{name}`"), &cause))
}

pub(super) fn record_step<T: Recordable>(name: Name, result: T) -> T {
    let record = Record::new(result.clone());
    in_leaf(|scope| scope.leaf_records(|records| records.write_step(name, record)));
    result
}

fn misfit(what: &str, cause: &CodecError) -> Halt {
    raise(format!("{what} does not decode: {cause}"))
}

/// Names one run of one leaf of one agent, across all hosts. See [`Cx::idempotency_key`].
///
/// It displays as a short text that is fit to be a database key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct IdempotencyKey {
    origin: u64,
    #[serde(serialize_with = "as_number")]
    agent: AgentId,
    node: u64,
    activation: u64,
}

/// As an id, it would be replaced when the agent crosses a border.
fn as_number<S: serde::Serializer>(id: &AgentId, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_u64((*id).into())
}

impl IdempotencyKey {
    pub(crate) fn new(scope: &Scope<'_>, node: u64, activation: u64) -> Self {
        let birth = scope.birth();
        Self { origin: birth.origin, agent: birth.id, node, activation }
    }
}

impl fmt::Display for IdempotencyKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { origin, agent, node, activation } = self;
        write!(f, "{origin:016x}-{agent}-{node:016x}-{activation}")
    }
}
