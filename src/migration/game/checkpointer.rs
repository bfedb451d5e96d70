//! Taking a stage's checkpoints for a host.

use std::sync::Arc;

use serde::Serialize;

use super::copies::{Copies, LentCopy};
use super::trial::{Subject, Trials};
use crate::base::codec::round_trip::with_samples;
use crate::driver::playable::{Salvage, Shards};
use crate::migration::compressed::compress;
use crate::migration::{Host, Receipt, Save, SaveError};
use crate::{Checkpoints, SnapshotError};

pub(crate) struct Checkpointer<A, View> {
    copies: Copies<A>,
    checkpoints: Checkpoints,
    pub(crate) trials: Option<Arc<Trials<A, View>>>,
}

/// A checkpoint that has its agents, and awaits the world of the same frame.
pub(crate) struct Draft<A: Serialize, View> {
    frames: u64,
    copy: LentCopy<A>,
    copied: Result<(), SnapshotError>,
    name_clash: Option<SnapshotError>,
    checkpoints: Checkpoints,
    trial: Option<DueTrial<A, View>>,
}

type DueTrial<A, View> = (Arc<Trials<A, View>>, Subject<A, View>);

impl<A: Serialize + Send + 'static, View: 'static> Checkpointer<A, View> {
    pub(crate) fn new(checkpoints: Checkpoints) -> Self {
        Self { copies: Copies::new(), checkpoints, trials: None }
    }

    /// Copies the agents, and ends those that cannot be saved.
    pub(crate) fn copy<World>(
        &self,
        host: &Host,
        (stage, world): (&mut impl Shards<A, World, View>, &mut World),
        clone: Option<fn(&A) -> A>,
    ) -> Draft<A, View> {
        let first = &stage.stages()[0];
        let frames = first.frames();
        let trials = self.trials.clone().and_then(|it| Some((it.due_trees(first)?, it)));
        let mut copy = self.copies.lend(clone);
        let mut save = || stage.salvage(world, &mut copy.agents);
        let (Salvage { copied, ended, name_clash, trees }, samples) =
            if trials.is_some() { with_samples(save) } else { (save(), Vec::new()) };
        host.tenure().note_unsaveable(&ended);
        let trial =
            trials.map(|(listed, trials)| (trials, Subject { listed, running: trees, samples }));
        Draft { frames, copy, copied, name_clash, checkpoints: self.checkpoints.clone(), trial }
    }
}

impl<A: Serialize + Send + 'static, View: 'static> Draft<A, View> {
    /// Has the host encode, compress and write it, off this thread.
    pub(crate) fn submit(
        self,
        host: &Host,
        world: Result<impl Serialize + Send + 'static, SaveError>,
    ) -> Receipt {
        let Self { frames, copy, copied, mut name_clash, checkpoints, trial } = self;
        let (mark, tenure) = (copy.agents.mark(), host.tenure());
        let on_durable = move |checkpoint| {
            mark.into_iter().for_each(|mark| checkpoints.confirm(mark));
            if let Some((trials, subject)) = trial {
                trials.start(checkpoint, subject, tenure);
            }
        };
        let tenure = host.tenure();
        let encode = move || {
            let snapshot = copied.and_then(|()| copy.encode(&mut name_clash));
            tenure.note_name_clash(name_clash);
            Ok::<_, SaveError>(compress(&Save::new(snapshot?, world?).to_bytes()?)?)
        };
        host.submit(frames, encode, on_durable)
    }
}
