//! Hot reload: a save and a restore of one agent's tree, in place.

use std::mem;
use std::sync::Arc;

use super::capture::save_nodes;
use super::ledger;
use super::mapping::Mapping;
use crate::base::time::Time;
use crate::base::unwind::catch;
use crate::driver::duties::Next;
use crate::driver::mind::Mind;
use crate::engine::definition::Definition;
use crate::model::label::NodeId;
use crate::snapshot::record::running_nodes;

impl Mind {
    /// Moves on to the mapping's tree, and gives back what is left of the old one to be dropped. If
    /// the running nodes do not fit, it orders a switch instead.
    #[cold]
    pub(in crate::driver) fn reload(&mut self, mapping: &Arc<Mapping>, now: Time) -> Option<Mind> {
        let old_tree = Arc::clone(self.tree());
        self.replace_waiting_trees(|tree| {
            Arc::ptr_eq(tree, &old_tree).then(|| Arc::clone(mapping))
        });
        // Serde runs the user's code here, in no leaf's poll. A panic in it is a misfit.
        let Ok(Some(mut other)) = catch(|| self.in_tree(mapping)) else {
            if self.stop().is_none() {
                let tree = Arc::clone(&mapping.tree);
                // An errand that starts again at one of its nodes is still that errand.
                let start_at = self.duties().errand.is_some().then_some(NodeId::ROOT);
                self.switch(Next { tree, start_at, errand: None }, now);
            }
            return None;
        };
        mem::swap(&mut self.parts().head.tree, &mut other.parts().head.tree);
        mem::swap(self.parts().run, other.parts().run);
        if let Some(extras) = self.extras.get() {
            extras.ledger.swap(&other.extras().ledger);
        }
        // To observers the nodes carry on, so the old ones are dropped without events.
        other.extras().ledger.borrow_mut().trail = Some(Default::default());
        let silent = &mut self.duties().silent;
        *silent = mapping.carry_silent(mem::take(silent));
        Some(other)
    }

    /// This mind's run state and ledger, rebuilt for the mapping's tree.
    fn in_tree(&self, mapping: &Mapping) -> Option<Mind> {
        let mut saved = Vec::new();
        save_nodes(self, &mut saved).ok()?;
        let nodes: Vec<_> = running_nodes(&saved).collect::<Result<_, _>>().ok()?;
        let mut mind = Mind::new(&mapping.tree);
        *mind.parts().run = mapping.resume(&nodes).ok()?;
        if let Some(extras) = self.extras.get() {
            let record = ledger::save(&extras.ledger.borrow(), self).ok()?;
            let ledger = ledger::load(record, mapping, &mind);
            mind.extras().ledger.replace(ledger);
        }
        Some(mind)
    }

    /// Replaces the trees that the agent is to switch or return to.
    pub(in crate::driver) fn replace_waiting_trees(
        &mut self,
        mut mapping_from: impl FnMut(&Arc<Definition>) -> Option<Arc<Mapping>>,
    ) {
        let Some(duties) = self.existing_duties_mut() else { return };
        if let Some(next) = &mut duties.next
            && let Some(mapping) = mapping_from(&next.tree)
        {
            next.tree = Arc::clone(&mapping.tree);
            next.start_at = next.start_at.and_then(|node| mapping.get(node));
        }
        if let Some(errand) = &mut duties.errand
            && let Some(mapping) = mapping_from(&errand.home)
        {
            errand.home = Arc::clone(&mapping.tree);
            errand.memory = mapping.carry(mem::take(&mut errand.memory).into_vec()).collect();
        }
    }
}
