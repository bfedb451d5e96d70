//! A host's restoring of its own checkpoints, to find what would stop an heir.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::task;
use tokio::time::Instant;

use crate::base::codec::CodecError;
use crate::base::codec::round_trip::{self, Sample};
use crate::base::lock;
use crate::migration::save::{catching, split};
use crate::migration::{Checkpoint, Save, SaveError, Tenure, TrialRestore};
use crate::{Restore, RestoreError, Tree};

type Open<A, W> = fn(&Checkpoint, &[Tree<A, W>], &[Sample], &mut Duration) -> Result<(), SaveError>;

pub(super) struct Trials<A, W> {
    /// Those that the game's restore is given.
    trees: Vec<Tree<A, W>>,
    period: Duration,
    schedule: Mutex<Schedule>,
    open: Open<A, W>,
}

enum Schedule {
    First,
    Running,
    EndedAt(Instant),
}

impl<A: Send + 'static, W: 'static> Trials<A, W> {
    pub(super) fn new(trees: Vec<Tree<A, W>>, period: Duration) -> Self
    where
        A: Serialize + DeserializeOwned,
        W: Serialize + DeserializeOwned,
    {
        Self { trees, period, schedule: Mutex::new(Schedule::First), open: open::<A, W> }
    }

    pub(super) fn is_due(&self) -> bool {
        lock(&self.schedule).is_due(self.period)
    }

    /// Tries a durable checkpoint on the blocking pool, unless an earlier one has taken its turn.
    ///
    /// `running` are the trees that its agents were on. They stand in for those of their names,
    /// which a hot reload may have outdated.
    pub(super) fn start(
        self: Arc<Self>,
        checkpoint: Checkpoint,
        running: Vec<Tree<A, W>>,
        samples: Vec<Sample>,
        tenure: Tenure,
    ) {
        match &mut *lock(&self.schedule) {
            schedule if schedule.is_due(self.period) => *schedule = Schedule::Running,
            _ => return,
        }
        task::spawn_blocking(move || {
            let running: HashMap<_, _> = running.iter().map(|tree| (tree.name(), tree)).collect();
            let mut trees = self.trees.clone();
            if names_differ(&trees) {
                trees = trees
                    .iter()
                    .map(|it| (*running.get(it.name()).unwrap_or(&it)).clone())
                    .collect();
            }
            let mut took = Duration::ZERO;
            let result =
                catching(|| (self.open)(&checkpoint, &trees, &samples, &mut took)).flatten();
            *lock(&self.schedule) = Schedule::EndedAt(Instant::now());
            tenure.note_trial(TrialRestore { frame: checkpoint.frame(), took, result });
        });
    }
}

impl Schedule {
    fn is_due(&self, period: Duration) -> bool {
        match self {
            Self::First => true,
            Self::Running => false,
            Self::EndedAt(then) => then.elapsed() >= period,
        }
    }
}

/// If they do not, the restore must see them as they are, and refuse.
fn names_differ<A, W>(trees: &[Tree<A, W>]) -> bool {
    let mut by_name = HashMap::new();
    trees
        .iter()
        .all(|tree| by_name.insert(tree.name(), tree.root()).is_none_or(|it| it == tree.root()))
}

/// Does what an heir would, noting how long that `took`, and then checks what an heir would not
/// notice.
fn open<A, W>(
    checkpoint: &Checkpoint,
    trees: &[Tree<A, W>],
    samples: &[Sample],
    took: &mut Duration,
) -> Result<(), SaveError>
where
    A: Serialize + DeserializeOwned + Send + 'static,
    W: Serialize + DeserializeOwned + 'static,
{
    let began = std::time::Instant::now();
    let Save { snapshot, .. } = Save::<W>::from_bytes(checkpoint.payload())?;
    let mut misfit = None;
    let note = |_: &mut A, error: &RestoreError| {
        // The trees are the agents' own, so this one is winding down on a tree that was replaced.
        if !matches!(error, RestoreError::NodeGone { .. }) {
            misfit.get_or_insert_with(|| error.clone());
        }
    };
    Restore::new(&snapshot, trees).restart_misfits(note).dry_run()?;
    *took = began.elapsed();
    misfit.map_or(Ok(()), Err)?;

    round_trip::check::<W>(split(checkpoint.payload())?.1)?;
    snapshot.check_data::<A>()?;
    samples.iter().try_for_each(|sample| {
        let type_name = sample.type_name;
        sample.check().map_err(|CodecError(cause)| SaveError::Value { type_name, cause })
    })
}
