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
use crate::migration::compressed::expand;
use crate::migration::save::{catching, split};
use crate::migration::{Checkpoint, Save, SaveError, Tenure, TrialRestore};
use crate::{Restore, RestoreError, SnapshotError, Stage, Tree};

type Open<A, W> =
    dyn Fn(&Checkpoint, &Subject<A, W>, &mut Duration) -> Result<(), SaveError> + Send + Sync;

/// What is noted with a checkpoint that is to be tried.
pub(super) struct Subject<A, W> {
    /// The trees that an heir would have.
    pub(super) listed: Vec<Tree<A, W>>,
    /// Those that the agents were on.
    pub(super) running: Vec<Tree<A, W>>,
    pub(super) samples: Vec<Sample>,
}

pub(crate) struct Trials<A, W> {
    /// Those that the game's restore is given.
    trees: Vec<Tree<A, W>>,
    period: Duration,
    schedule: Mutex<Schedule>,
    open: Box<Open<A, W>>,
}

enum Schedule {
    First,
    Running,
    EndedAt(Instant),
}

impl<A: Send + 'static, W: 'static> Trials<A, W> {
    /// The game saves its world as a `Saved`, and `check` tries whatever in that is still encoded.
    pub(crate) fn new<Saved>(
        trees: Vec<Tree<A, W>>,
        period: Duration,
        check: impl Fn(&Saved) -> Result<(), SaveError> + Send + Sync + 'static,
    ) -> Arc<Self>
    where
        A: Serialize + DeserializeOwned,
        Saved: Serialize + DeserializeOwned,
    {
        let open: Box<Open<A, W>> =
            Box::new(move |checkpoint, subject, took| open(checkpoint, subject, took, &check));
        Arc::new(Self { trees, period, schedule: Mutex::new(Schedule::First), open })
    }

    /// If a trial is due, the trees for it.
    pub(super) fn due_trees(&self, stage: &Stage<A, W>) -> Option<Vec<Tree<A, W>>> {
        let trees = || self.trees.iter().map(|tree| stage.after_reloads(tree)).collect();
        lock(&self.schedule).is_due(self.period).then(trees)
    }

    /// Tries a durable checkpoint on the blocking pool, unless an earlier one has taken its turn.
    pub(super) fn start(
        self: Arc<Self>,
        checkpoint: Checkpoint,
        subject: Subject<A, W>,
        tenure: Tenure,
    ) {
        match &mut *lock(&self.schedule) {
            schedule if schedule.is_due(self.period) => *schedule = Schedule::Running,
            _ => return,
        }
        task::spawn_blocking(move || {
            let mut took = Duration::ZERO;
            let result = catching(|| (self.open)(&checkpoint, &subject, &mut took)).flatten();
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

/// Does what an heir would, noting how long that `took`, and then checks what an heir would not
/// notice.
fn open<A, W, Saved>(
    checkpoint: &Checkpoint,
    Subject { listed, running, samples }: &Subject<A, W>,
    took: &mut Duration,
    check: impl Fn(&Saved) -> Result<(), SaveError>,
) -> Result<(), SaveError>
where
    A: Serialize + DeserializeOwned + Send + 'static,
    W: 'static,
    Saved: Serialize + DeserializeOwned,
{
    let began = std::time::Instant::now();
    let save = expand(checkpoint.payload())?;
    let Save { snapshot, world } = Save::from_bytes(&save)?;
    check(&world)?;
    let mut misfit = None;
    let note = |_: &mut A, error: &RestoreError| {
        // Such an agent is winding down on a tree that was replaced. Other causes are found below.
        if !matches!(error, RestoreError::NodeGone { .. }) {
            misfit.get_or_insert_with(|| error.clone());
        }
    };
    Restore::new(&snapshot, listed).restart_misfits(note).dry_run()?;
    *took = began.elapsed();
    misfit.map_or(Ok(()), Err)?;

    let listed: HashMap<_, _> = listed.iter().map(|tree| (tree.name(), tree.root())).collect();
    let is_other = |tree: &&Tree<A, W>| listed.get(tree.name()) != Some(&tree.root());
    if let Some(tree) = running.iter().find(is_other) {
        return Err(SnapshotError::DuplicateTree(tree.name().to_owned()).into());
    }

    round_trip::check::<Saved>(split(&save)?.1)?;
    snapshot.check_data::<A>()?;
    samples.iter().try_for_each(|sample| {
        let type_name = sample.type_name;
        sample.check().map_err(|CodecError(cause)| SaveError::Value { type_name, cause })
    })
}
