//! What the game calls its agents, for people to read.

use super::Stage;
use crate::AgentId;
use crate::base::unwind::catch;
use crate::recording::step::cut;

impl<A: Send + 'static, W: 'static> Stage<A, W> {
    /// Names agents for debugging: the inspector and a [history](crate::history) show each agent's
    /// label, and find it by that.
    ///
    /// The inspector asks each time, so a label may follow data that changes. A recorder asks as an
    /// agent comes and goes. Labels need not be unique. A snapshot does not hold the function,
    /// so set it again after a restore.
    ///
    /// ```
    /// use arborway::prelude::*;
    ///
    /// struct Npc { name: &'static str, level: u8 }
    ///
    /// let mut stage: Stage<Npc> = Stage::new();
    /// stage.set_labels(|npc| format!("{}, level {}", npc.name, npc.level));
    /// ```
    pub fn set_labels(&mut self, label: impl Fn(&A) -> String + Send + Sync + 'static) {
        self.labeller = Some(Box::new(label));
        if self.tick.tape.is_some() {
            self.iter().for_each(|(id, _)| self.record_label(id));
        }
    }
}

impl<A: 'static, W: 'static> Stage<A, W> {
    /// A panic in the game's function costs only the label. The panic hook has reported it.
    pub(super) fn record_label(&self, id: AgentId) {
        if let Some(tape) = self.tick.tape_of(id)
            && let Ok(Some(label)) = catch(|| self.label(id))
        {
            tape.set_label(id, cut(&label));
        }
    }

    /// `None` if the stage has no labels, or no such agent. It runs user code.
    pub(crate) fn label(&self, id: AgentId) -> Option<String> {
        Some(self.labeller.as_ref()?(&self.get(id).ok()?.data))
    }

    /// Every agent's label, in the order of their ids, if the stage has labels.
    #[cfg(feature = "inspector")]
    pub(crate) fn labels(&self) -> Option<impl Iterator<Item = (AgentId, String)>> {
        let label = self.labeller.as_ref()?;
        Some(self.iter().map(move |(id, agent)| (id, label(&agent.data))))
    }
}
