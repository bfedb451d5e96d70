//! A tree that a routine runs: a block and tables of its own, on the same agent.

use std::mem;
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;
use std::task::{Poll, Waker};

use serde::{Deserialize, Serialize};

use crate::base::codec::{self, CodecError};
use crate::base::time::{Nanos, Time};
use crate::base::unwind::catch;
use crate::base::wakers::{Subscriber, TaskId};
use crate::engine::build::erased::TypedNode;
use crate::engine::build::tree::{Block, Definition, Root};
use crate::engine::context::agent::AgentRef;
use crate::engine::context::scope::{Scope, reveal, with_current};
use crate::engine::context::turn::{Turn, hook, with_value};
use crate::engine::state::tables::{NodeTables, Target};
use crate::engine::walk::entry::{Nodes, TreeView};
use crate::engine::walk::poll;
use crate::engine::walk::saving::{Misfit, save_running, visit_running};
use crate::model::node_id::NodeId;
use crate::model::node_map::NodeMap;
use crate::model::stop::{Request, StopCause};
use crate::snapshot::record::{
    Bytes, NodeRecord, TablesRecord, TreeRecord, TreeTag, running_nodes,
};
use crate::tree_state::mapping::Mapping;
use crate::tree_state::tables;
use crate::{Halt, Outcome, TreeError};

pub(super) struct Subtree {
    block: Block,
    /// They take the place of the agent's while the subtree has its turn.
    tables: NodeTables,
    /// What boards know it by.
    id: TaskId,
    stop: Option<Asker>,
    /// Whether it has yet to begin, or to hear of its stop.
    pub(super) has_news: bool,
    /// When it is to be polled next.
    pub(super) wake_at: Time,
}

/// Who has asked a subtree to stop.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Asker {
    /// Whoever asked the routine, and keeps the deadline.
    Above,
    Routine,
}

#[derive(Serialize, Deserialize)]
struct SavedSubtree<'a> {
    stop: Option<Asker>,
    /// Nodes that the rest does not speak of are blank, or left off the end.
    nodes: Vec<NodeRecord>,
    #[serde(borrow)]
    running: Bytes<'a>,
    tables: Option<TablesRecord>,
}

impl Subtree {
    pub(super) fn new(tree: &Arc<Definition>) -> Self {
        Self::of(Block::new(tree), NodeTables::default(), None)
    }

    fn of(block: Block, tables: NodeTables, stop: Option<Asker>) -> Self {
        let tables = NodeTables { has_other_trees: true, ..tables };
        Self { block, tables, id: TaskId::new(), stop, has_news: true, wake_at: Time::NEVER }
    }

    pub(super) fn view(&self) -> TreeView<'_> {
        let outline = self.block.layout().outline();
        TreeView { outline, root: self.block.root(), tables: Some(&self.tables), depth: 0 }
    }

    pub(super) fn has_begun(&self) -> bool {
        self.block.root().is_running()
    }

    /// The first request stands. Says whether this is it.
    pub(super) fn ask(&mut self, asker: Asker) -> bool {
        let is_first = self.stop.is_none();
        if is_first {
            (self.stop, self.has_news) = (Some(asker), true);
        }
        is_first
    }

    /// Gives the tree a turn. `above` is the request that the routine has had.
    pub(super) fn poll(
        &mut self,
        outer: Turn<'_>,
        above: Option<Request>,
    ) -> Poll<(Outcome, Option<TreeError>)> {
        // A board that one tree made later would not know of the keys that the other watches.
        let trees = [outer.agent().tree, &self.block.layout().tree.info];
        if trees.iter().any(|tree| !tree.watched_keys.is_empty()) {
            outer.agent().own_board();
        }
        if let Some(board) = outer.state().existing_own_board().filter(|_| !self.has_begun()) {
            // Like the rest of its memory, the keys of its files' subtrees last for one run.
            let all = self.block.root().node().span;
            self.block.layout().tree.info.private_keys.unset_in(all, board);
        }
        let (stop, is_fresh) = (self.stop, mem::take(&mut self.has_news));
        let above = above.map(|request| Request { is_fresh, ..request.for_another_tree() });
        let polled = self.enter(&outer, outer.waker, |root, nodes, turn| {
            let walk = || walk(root, nodes, turn, stop, above);
            let polled = catch(walk).unwrap_or_else(|panic| {
                turn.leaf.leave();
                turn.report_panic(turn.acting.get());
                panic.resume()
            });
            let Poll::Ready(outcome) = polled else {
                return Continue(turn.plan.finish(turn.agent()).time());
            };
            close(nodes, turn, outcome);
            let fault = turn.take_fault(nodes.root_node().span);
            let error = |(node, cause)| TreeError::new(turn.agent().node_ref(node), cause);
            ControlFlow::<_, Time>::Break((outcome, fault.map(error)))
        });
        match polled {
            Break(end) => Poll::Ready(end),
            Continue(time) => {
                self.wake_at = time;
                Poll::Pending
            }
        }
    }

    /// Runs `work` on the tree, in a scope of its own within `outer`.
    fn enter<T>(
        &mut self,
        outer: &Scope<'_>,
        waker: &Waker,
        work: impl FnOnce(&Root, &mut Nodes<'_>, Turn<'_>) -> T,
    ) -> T {
        if !outer.is_observed() {
            self.tables.started = None;
        } else if self.tables.started.is_none() {
            let started = self.tables.started.insert(NodeMap::default());
            visit_running(self.block.root(), &mut |node| _ = started.insert(node.id(), ()));
        }
        let (cells, root, mut nodes) = self.block.split();
        let subscriber = Subscriber::Task(self.id, waker);
        let agent = AgentRef { cells, tree: &root.info, subscriber, ..*outer.agent() };
        let mut swap_tables = || {
            agent.state.tables(|tables| {
                tables.has_other_trees = true;
                mem::swap(tables, &mut self.tables);
            })
        };
        swap_tables();
        let result = outer.nest(&agent, |scope| {
            scope.record_nodes();
            work(root, &mut nodes, Turn { scope, waker })
        });
        swap_tables();
        result.unwrap_or_else(|panic| panic.resume())
    }

    pub(super) fn save(&self) -> Result<Vec<u8>, CodecError> {
        let outline = self.block.layout().outline();
        let at_node = |(node, cause)| CodecError(format!("`{}`: {cause}", outline.path(node)));
        let running = save_running(self.block.root()).map_err(at_node)?;
        let mut tables = tables::save(&self.block, &self.tables).map_err(at_node)?;
        tables::save_plain(&self.block, &mut tables);
        let mut nodes = Vec::new();
        let mut describe = |node: NodeId| {
            nodes.resize(nodes.len().max(node.index() + 1), NodeRecord::default());
            nodes[node.index()] = NodeRecord::of(outline, node);
        };
        visit_running(self.block.root(), &mut |node| describe(node.id()));
        tables.idle_nodes().for_each(describe);
        let tables = Some(tables).filter(|tables| !tables.is_blank());
        let saved = SavedSubtree { stop: self.stop, nodes, running: Bytes(&running), tables };
        let mut bytes = Vec::new();
        codec::append_compactly(&saved, &mut bytes).map(|()| bytes)
    }

    /// Carries on in `tree`, which may have been edited.
    pub(super) fn load(bytes: &[u8], tree: &Arc<Definition>) -> Result<Self, CodecError> {
        let saved: SavedSubtree<'_> = codec::read_compactly(bytes)?;
        let name = tree.outline().name.to_string();
        let old = TreeRecord { tag: TreeTag::default(), name, nodes: saved.nodes };
        old.check().map_err(CodecError::new)?;
        let running: Result<Vec<_>, _> = running_nodes(saved.running.0).collect();
        let mapping = Mapping::new(old.nodes.iter().map(|it| (it.identity, it.parent)), tree);
        let explain = |misfit| match misfit {
            Misfit::Place(node) => {
                format!("it was running `{}`, which the tree no longer has", old.path(node))
            }
            Misfit::State(node, cause) => format!("`{}` does not fit: {cause}", old.path(node)),
        };
        let block = mapping.resume(&running.map_err(CodecError::new)?);
        let block = block.map_err(|misfit| CodecError(explain(misfit)))?;
        let tables = saved.tables.and_then(|record| tables::load(&block, record, &mapping));
        let mut subtree = Self::of(block, tables.unwrap_or_default(), saved.stop);
        subtree.has_news = !subtree.has_begun();
        Ok(subtree)
    }
}

/// Nothing says why a subtree is polled, so it is always walked.
fn walk(
    root: &Root,
    nodes: &mut Nodes<'_>,
    turn: Turn<'_>,
    stop: Option<Asker>,
    above: Option<Request>,
) -> Poll<Outcome> {
    turn.agent().cells.header().note_wake();
    if turn.state().has_orders() {
        turn.hooks.update(|hooks| hooks | hook::FULL_POLL);
    }
    let stopped = match (stop, above) {
        (None, _) if turn.is_hooked() => return poll::poll(nodes.root(), turn),
        (None, _) => return root.node.poll(nodes.root(), turn),
        (Some(Asker::Above), Some(request)) => {
            with_value(&turn.request, above, || poll::stop(nodes.root(), turn, request))
        }
        (Some(_), _) => {
            let request = Request::new(StopCause::Parent, None);
            let stop = |request| poll::stop(nodes.root(), turn, request);
            turn.wind_down(Target::Tree, request, Nanos::ENDLESS, stop).map(drop)
        }
    };
    stopped.map(|()| Err(Halt::Stopped))
}

/// Drops what is left of the tree's run.
fn close(nodes: &mut Nodes<'_>, turn: Turn<'_>, outcome: Outcome) {
    let dropped = catch(|| nodes.root().end());
    turn.agent().unwatch_all(false);
    turn.end_own_cues(nodes.root_node().span);
    turn.report_ends(nodes.root_node().span, outcome);
    dropped.unwrap_or_else(|panic| panic.resume());
}

impl Drop for Subtree {
    fn drop(&mut self) {
        let close = |scope: &Scope<'_>| {
            let outcome = Err(if scope.is_silent.get() { Halt::Suspended } else { Halt::Stopped });
            self.enter(scope, Waker::noop(), |_, nodes, turn| close(nodes, turn, outcome));
        };
        reveal(|| with_current(|scope| scope.map(close)));
    }
}
