//! Finding the cues that an agent shows.

use super::state::Agent;
use crate::AgentId;
use crate::engine::context::tick::Tick;
use crate::model::cue::{CueRun, CueSource};
use crate::model::node_id::NodeId;

/// A cue as its node holds it.
pub(in crate::driver) struct Found<'a> {
    pub(in crate::driver) key: &'a str,
    pub(in crate::driver) value: &'a [u8],
    pub(in crate::driver) run: CueRun,
}

impl Agent {
    /// Visits them, parents first.
    pub(in crate::driver) fn visit_cues(&self, mut visit: impl FnMut(Found<'_>)) {
        self.visit_all_running(|tree, node| {
            let own =
                |node: NodeId| tree.tables.and_then(|it| it.cues.get(node)).into_iter().flatten();
            let info = tree.outline.node(node.id());
            match &info.cues {
                CueSource::None => {}
                CueSource::Own => own(node.id()).for_each(|cue| {
                    visit(Found {
                        key: &cue.key,
                        value: &cue.value,
                        run: cue.run.of_node(info.identity),
                    });
                }),
                CueSource::Fixed { key, value } => {
                    let is_replaced = own(tree.outline.core(node.id())).any(|cue| cue.key == *key);
                    if let Some(run) = node.state::<Option<CueRun>>().filter(|_| !is_replaced) {
                        visit(Found { key, value, run: run.of_node(info.identity) });
                    }
                }
            }
        });
    }

    /// Has any cues that it shows count as changed, though none of its nodes has begun or ended.
    pub(in crate::driver) fn note_cues(&self, id: AgentId, tick: &Tick) {
        self.visit_cues(|_| tick.cue_changes.note(id));
    }
}
