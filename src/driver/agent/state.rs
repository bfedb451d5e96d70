//! What a driver holds for one agent, beside its data.

use std::sync::Arc;

use super::controls::{Controls, Instructions};
use super::polling::{Due, TreeTurn};
use crate::base::time::Time;
use crate::base::unwind::Panic;
use crate::base::wakers::Subscriber;
use crate::driver::tokens::Tokens;
use crate::engine::build::tree::{Block, Definition};
use crate::engine::context::agent::AgentRef;
use crate::engine::context::scope::Loan;
use crate::engine::context::turn::Turn;
use crate::engine::state::agent::AgentState;
use crate::engine::walk::entry::{NodeView, TreeView};
use crate::engine::walk::saving::{Unsaveable, visit_all_running, visit_running};
use crate::model::clock::Clock;
use crate::model::stop::Stop;
use crate::snapshot::record::TablesRecord;
use crate::tree_state::mapping::Mapping;
use crate::tree_state::tables;
use crate::{AgentId, NodeRef};

pub(in crate::driver) struct Agent {
    pub(in crate::driver) block: Block,
    pub(in crate::driver) state: AgentState,
    pub(in crate::driver) controls: Option<Box<Controls>>,
}

/// Whose turn it is, and why.
#[derive(Clone, Copy)]
pub(in crate::driver) struct TurnStart<'a> {
    pub(in crate::driver) id: AgentId,
    pub(in crate::driver) subscriber: Subscriber<'a>,
    pub(in crate::driver) due: Due,
    /// Off between frames, when instructions are carried out but no tree begins.
    pub(in crate::driver) is_frame: bool,
}

impl Agent {
    pub(in crate::driver) fn new(tree: &Arc<Definition>) -> Self {
        Self { block: Block::new(tree), state: AgentState::default(), controls: None }
    }

    #[inline(always)]
    pub(in crate::driver) fn tree(&self) -> &Arc<Definition> {
        self.block.layout()
    }

    /// The agent as its own leaves see it.
    pub(in crate::driver) fn as_ref<'a>(
        &'a self,
        id: AgentId,
        subscriber: Subscriber<'a>,
    ) -> AgentRef<'a> {
        let (cells, tree) = (self.block.cells(), &self.tree().tree.info);
        AgentRef { id, state: &self.state, cells, tree, subscriber }
    }

    /// Runs `work` on the present tree, within the scope.
    #[inline(always)]
    pub(super) fn in_scope<T>(
        &mut self,
        loan: &mut Loan<'_, '_>,
        (id, subscriber): (AgentId, Subscriber<'_>),
        work: impl FnOnce(TreeTurn<'_>) -> T,
    ) -> Result<T, Panic> {
        let (cells, root, nodes) = self.block.split();
        let agent = || AgentRef { id, state: &self.state, cells, tree: &root.info, subscriber };
        loan.enter(
            &agent(),
            #[inline(always)]
            |scope| {
                let turn = Turn { scope, waker: subscriber.waker() };
                work(TreeTurn { root, nodes, agent: agent(), turn })
            },
        )
    }

    #[inline(always)]
    pub(in crate::driver) fn stop(&self) -> Option<Stop> {
        self.block.cells().header().stop.get()
    }

    pub(in crate::driver) fn set_stop(&mut self, stop: Option<Stop>) {
        self.block.cells().header().stop.set(stop);
        self.block.cells().header().set_plain(false);
    }

    /// Whether the agent is on its way out.
    #[inline]
    pub(in crate::driver) fn is_leaving(&self) -> bool {
        self.stop().is_some_and(|stop| stop != Stop::SWITCH)
    }

    pub(in crate::driver) fn clock(&self) -> Clock {
        self.controls.as_ref().map(|controls| controls.clock).unwrap_or_default()
    }

    fn controls_mut(&mut self) -> &mut Controls {
        self.block.cells().header().set_plain(false);
        self.controls.get_or_insert_default()
    }

    pub(in crate::driver) fn clock_mut(&mut self) -> &mut Clock {
        &mut self.controls_mut().clock
    }

    /// Ends a pause, if there is one.
    pub(in crate::driver) fn resume_clock(&mut self, now: Time) {
        self.controls.iter_mut().for_each(|controls| controls.clock.resume(now));
    }

    pub(in crate::driver) fn tokens(&mut self) -> &mut Tokens {
        &mut self.controls.get_or_insert_default().tokens
    }

    #[inline(always)]
    pub(in crate::driver) fn instructions(&self) -> Option<&Instructions> {
        self.controls.as_ref()?.instructions.as_deref()
    }

    pub(in crate::driver) fn instructions_mut(&mut self) -> Option<&mut Instructions> {
        self.controls.as_mut()?.instructions.as_deref_mut()
    }

    /// The agent's instructions, made on first need.
    pub(in crate::driver) fn instruct(&mut self) -> &mut Instructions {
        self.controls_mut().instructions.get_or_insert_default()
    }

    /// All but what [`tables::save_plain`] adds.
    pub(in crate::driver) fn save_tables(&self) -> Result<TablesRecord, Unsaveable> {
        let saved = self.state.in_tables(|tables| Some(tables::save(&self.block, tables)));
        saved.unwrap_or_else(|| Ok(TablesRecord::default()))
    }

    /// The agent already has the new block, and blank tables.
    pub(in crate::driver) fn load_tables(&self, record: TablesRecord, mapping: &Mapping) {
        if let Some(loaded) = tables::load(&self.block, record, mapping) {
            self.state.tables(|tables| *tables = loaded);
        }
    }

    /// Visits the running nodes, parents first.
    pub(in crate::driver) fn visit_running<'a>(&'a self, mut visit: impl FnMut(NodeView<'a>)) {
        visit_running(self.block.root(), &mut visit);
    }

    /// The same, through the trees that its routines run too.
    pub(in crate::driver) fn visit_all_running(
        &self,
        mut visit: impl FnMut(TreeView<'_>, NodeView<'_>),
    ) {
        let (outline, root) = (self.tree().outline(), self.block.root());
        let tables = self.state.existing_tables();
        visit_all_running(
            TreeView { outline, root, tables: tables.as_deref(), depth: 0 },
            &mut visit,
        );
    }

    /// The nodes that the agent is in, parents first.
    pub(in crate::driver) fn running(&self) -> Vec<NodeRef> {
        let mut nodes = Vec::new();
        self.visit_all_running(|tree, node| nodes.extend(tree.shown(node)));
        // A helper reports its child's name, so the repeat is dropped.
        nodes.dedup();
        nodes
    }
}
