//! Hot reload: a save and a restore of one agent's tree, in place.

use std::mem;
use std::sync::Arc;

use super::controls::NextTree;
use super::state::{Agent, TurnStart};
use crate::Halt;
use crate::base::unwind::catch;
use crate::driver::exit::End;
use crate::engine::build::tree::{Block, Definition};
use crate::engine::context::private_keys::Parting;
use crate::engine::context::scope::Loan;
use crate::engine::walk::saving::save_running;
use crate::model::ending::Ending;
use crate::model::node_id::NodeId;
use crate::recording::step::Beginning;
use crate::snapshot::record::{TablesRecord, running_nodes};
use crate::tree_state::mapping::Mapping;
use crate::tree_state::tables::save_plain;

impl Agent {
    /// Moves on to the mapping's tree or, if the running nodes do not fit, orders a switch to it.
    /// If dropping the old nodes panics, `None` is returned and `end` is set.
    #[cold]
    pub(super) fn reload(
        &mut self,
        mapping: &Arc<Mapping>,
        loan: &mut Loan<'_, '_>,
        start: TurnStart<'_>,
        end: &mut Option<End>,
    ) -> Option<()> {
        let old_tree = Arc::clone(self.tree());
        self.replace_waiting_trees(|tree| {
            Arc::ptr_eq(tree, &old_tree).then(|| Arc::clone(mapping))
        });
        // Serde runs the user's code here, in no leaf's poll. A panic in it is a misfit.
        let Ok(Some((block, tables))) = catch(|| self.in_tree(mapping)) else {
            if self.stop().is_none() {
                // A temporary tree that starts again at one of its nodes is still temporary.
                let start_at = self.instruct().home.is_some().then_some(NodeId::ROOT);
                let next = NextTree { tree: Arc::clone(&mapping.tree), start_at, script: None };
                self.switch(next, loan.tick().now);
            }
            return Some(());
        };
        // To observers the nodes carry on, so the old ones are dropped without events.
        let _ =
            self.in_scope(loan, (start.id, start.subscriber), |tree| tree.turn.is_silent.set(true));
        *end = Some(End::new(Ending::Suspended, Err(Halt::Suspended)));
        self.close(loan, start, None, end);
        end.take_if(|end| end.ending != Ending::Panicked)?;
        let stop = self.stop();
        self.block = block;
        self.unset_private_keys(&old_tree, &mapping.tree, Parting::Edited);
        self.set_stop(stop);
        drop(self.state.in_tables(|tables| Some(mem::take(tables))));
        self.load_tables(tables, mapping);
        self.record_tree(start.id, loan.tick(), Beginning::Reloaded);
        let silent = &mut self.instruct().silent;
        *silent = mapping.carry_silent(mem::take(silent));
        Some(())
    }

    /// The agent's block, rebuilt for the mapping's tree, and its tables as they were.
    fn in_tree(&self, mapping: &Mapping) -> Option<(Block, TablesRecord)> {
        let saved = save_running(self.block.root()).ok()?;
        let nodes: Vec<_> = running_nodes(&saved).collect::<Result<_, _>>().ok()?;
        let mut tables = self.save_tables().ok()?;
        save_plain(&self.block, &mut tables);
        Some((mapping.resume(&nodes).ok()?, tables))
    }

    /// Replaces the trees that the agent is to switch or return to.
    pub(in crate::driver) fn replace_waiting_trees(
        &mut self,
        mut mapping_from: impl FnMut(&Arc<Definition>) -> Option<Arc<Mapping>>,
    ) {
        let Some(told) = self.instructions_mut() else { return };
        if let Some(next) = &mut told.next
            && let Some(mapping) = mapping_from(&next.tree)
        {
            next.tree = Arc::clone(&mapping.tree);
            next.start_at = next.start_at.and_then(|node| mapping.get(node));
        }
        if let Some(home) = &mut told.home
            && let Some(mapping) = mapping_from(&home.tree)
        {
            let old = mem::replace(&mut home.tree, Arc::clone(&mapping.tree));
            home.memory = mapping.carry(mem::take(&mut home.memory).into_vec()).collect();
            self.unset_private_keys(&old, &mapping.tree, Parting::Edited);
        }
    }
}
