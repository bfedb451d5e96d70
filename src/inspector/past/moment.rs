//! What each node was doing just after an entry, found by playing the story up to it.

use std::collections::BTreeMap;
use std::iter;

use serde::Serialize;

use crate::history::{Change, Entry};
use crate::inspector::shape::root_of;
use crate::inspector::text::abridged;
use crate::{Halt, NodeRef, Outcome};

const MAX_REASON_BYTES: usize = 400;

#[derive(Clone, Copy, Hash, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum NodeState {
    Running,
    Stopping,
    Succeeded,
    Failed,
    Stopped,
    Skipped,
    Error,
}

impl NodeState {
    /// `None` for a node that was dropped silently.
    pub(super) fn after(outcome: Outcome) -> Option<Self> {
        match outcome {
            Ok(()) => Some(Self::Succeeded),
            Err(Halt::Failed) => Some(Self::Failed),
            Err(Halt::Stopped) => Some(Self::Stopped),
            Err(Halt::Skipped) => Some(Self::Skipped),
            Err(Halt::Error) => Some(Self::Error),
            Err(Halt::Suspended) => None,
        }
    }

    pub(super) fn answering(answer: bool) -> Self {
        if answer { Self::Succeeded } else { Self::Failed }
    }

    fn is_active(self) -> bool {
        matches!(self, Self::Running | Self::Stopping)
    }
}

#[derive(Clone, Hash, Serialize)]
pub(super) struct NodeStatus {
    state: NodeState,
    /// An error's text, or the reason for a failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    /// The frame in which an error began here.
    #[serde(skip)]
    fault: Option<u64>,
}

pub(super) struct TreeMoment {
    pub(super) root: NodeRef,
    /// By index. Only those that have done anything.
    pub(super) nodes: BTreeMap<usize, NodeStatus>,
}

impl TreeMoment {
    fn has(&self, node: &NodeRef) -> bool {
        std::sync::Arc::ptr_eq(&self.root.outline, &node.outline)
    }
}

#[derive(Default)]
pub(super) struct Moment {
    /// The agent's own comes first.
    pub(super) trees: Vec<TreeMoment>,
    /// The breakpoint that holds it, or how it left.
    pub(super) stopped_by: Option<String>,
}

impl Moment {
    pub(super) fn after(entries: &[Entry]) -> Self {
        let mut moment = Self::default();
        entries.iter().for_each(|entry| moment.follow(entry));
        let last = entries.last().and_then(|entry| entry.node.as_ref());
        let is_over = |tree: &mut TreeMoment| {
            !last.is_some_and(|node| tree.has(node))
                && !tree.nodes.values().any(|it| it.state.is_active())
        };
        moment.trees.extract_if(moment.trees.len().min(1).., is_over).for_each(drop);
        moment
    }

    fn follow(&mut self, entry: &Entry) {
        match &entry.change {
            Change::Breakpoint => self.stopped_by = Some(entry.to_string()),
            Change::Resumed => self.stopped_by = None,
            Change::Left { .. } => {
                self.stopped_by = Some(entry.to_string());
                self.end_all();
            }
            _ => {}
        }
        let Some(node) = &entry.node else { return };
        match &entry.change {
            Change::Spawned
            | Change::Restored
            | Change::RecordingBegan
            | Change::Switched
            | Change::Reloaded => {
                self.end_all();
                let place = self.place_of(node);
                self.trees.swap(0, place);
                self.stopped_by = None;
            }
            Change::Running | Change::Started => _ = self.set(node, NodeState::Running, None),
            Change::StopRequested { reason, .. } => {
                // A story names the leaf. Those above it stop too, up to where the asker is.
                let holds_asker =
                    |above: &NodeRef| reason.by.as_ref().is_some_and(|by| above.contains(by));
                let above = iter::successors(node.parent(), NodeRef::parent);
                for node in iter::once(node.clone()).chain(above.take_while(|it| !holds_asker(it)))
                {
                    self.set(&node, NodeState::Stopping, None);
                }
            }
            Change::Error(text) => {
                self.set(node, NodeState::Error, Some(text)).fault = Some(entry.frame)
            }
            Change::Ended { outcome, reason } => {
                self.end(node, entry.frame, NodeState::after(*outcome), reason.as_ref());
            }
            Change::Answered { answer, reason } => {
                self.end(node, entry.frame, Some(NodeState::answering(*answer)), reason.as_ref());
            }
            _ => {}
        }
    }

    fn place_of(&mut self, node: &NodeRef) -> usize {
        self.trees.iter().position(|tree| tree.has(node)).unwrap_or_else(|| {
            self.trees.push(TreeMoment { root: root_of(node), nodes: BTreeMap::new() });
            self.trees.len() - 1
        })
    }

    fn nodes_beside(&mut self, node: &NodeRef) -> &mut BTreeMap<usize, NodeStatus> {
        let place = self.place_of(node);
        &mut self.trees[place].nodes
    }

    fn set(&mut self, node: &NodeRef, state: NodeState, why: Option<&String>) -> &mut NodeStatus {
        let reason = why.map(|text| abridged(text.clone(), MAX_REASON_BYTES));
        let status = NodeStatus { state, reason, fault: None };
        self.nodes_beside(node).entry(node.index()).insert_entry(status).into_mut()
    }

    /// The end that follows a node's own error does not hide it.
    fn end(&mut self, node: &NodeRef, frame: u64, state: Option<NodeState>, why: Option<&String>) {
        let nodes = self.nodes_beside(node);
        let fault = nodes.get(&node.index()).and_then(|it| it.fault);
        match state {
            _ if fault == Some(frame) => {}
            Some(NodeState::Error) if fault.is_some() => {}
            Some(state) => _ = self.set(node, state, why),
            None => _ = nodes.remove(&node.index()),
        }
    }

    fn end_all(&mut self) {
        self.trees.iter_mut().for_each(|tree| tree.nodes.retain(|_, it| !it.state.is_active()));
    }
}
