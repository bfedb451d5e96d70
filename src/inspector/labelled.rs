//! Inspecting a stage whose agents an engine knows by names of its own.

use tokio::sync::{mpsc, oneshot};

use super::Inspector;
use super::any_stage::AnyStage;
use super::link::StageJob;
use crate::observe::{Census, Figures};
use crate::{AgentId, Stage};

pub(crate) trait Labels<A> {
    fn label(&self, agent: &A) -> String;

    /// Whether `text` names the agent. Of several that it does, the page shows the nearest.
    fn distance(&self, agent: &A, text: &str) -> Option<u8>;
}

/// The page's calls, for the engine to answer. The link limits how many there are.
pub(crate) struct Calls<A, W>(mpsc::UnboundedReceiver<(StageJob<A, W>, oneshot::Sender<()>)>);

impl<A: Send + 'static, W: 'static> Inspector<A, W> {
    pub(crate) fn attach_labelled(&self) -> Calls<A, W> {
        let (sender, receiver) = mpsc::unbounded_channel();
        self.shared.link.point_at(sender, |sender, job| async move {
            let (done, is_done) = oneshot::channel();
            let _ = sender.send((job, done));
            is_done.await
        });
        Calls(receiver)
    }
}

impl<A: Send + 'static, W: 'static> Calls<A, W> {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Answers those that are waiting, and none that come meanwhile.
    pub(crate) fn answer(&mut self, stage: &mut Stage<A, W>, labels: &dyn Labels<A>) {
        for _ in 0..self.0.len() {
            let Ok((job, _done)) = self.0.try_recv() else { break };
            job(&mut Labelled { stage, labels });
        }
    }
}

struct Labelled<'a, A: 'static, W: 'static> {
    stage: &'a mut Stage<A, W>,
    labels: &'a dyn Labels<A>,
}

impl<A: Send, W> AnyStage<A, W> for Labelled<'_, A, W> {
    fn stage_of(&mut self, _: AgentId) -> &mut Stage<A, W> {
        self.stage
    }

    fn stages(&self) -> &[Stage<A, W>] {
        std::slice::from_ref(&*self.stage)
    }

    fn stages_mut(&mut self) -> &mut [Stage<A, W>] {
        std::slice::from_mut(&mut *self.stage)
    }

    fn frames(&self) -> u64 {
        self.stage.frames()
    }

    fn figures(&self) -> Figures {
        self.stage.figures()
    }

    fn advance_census(&self, census: &mut Census, limit: usize) {
        self.stage.advance_census(census, limit);
    }

    fn label(&self, id: AgentId) -> Option<String> {
        self.stage.label(id).or_else(|| Some(self.labels.label(self.stage.agent(id)?)))
    }

    fn search(&self, text: &str) -> Option<Option<AgentId>> {
        let distance = |(id, agent)| Some((self.labels.distance(agent, text)?, id));
        let nearest = self.stage.agents().filter_map(distance).min();
        Some(nearest.map(|(_, id)| id))
    }
}
