//! Making minds from records, without changing anything else.

use std::collections::HashMap;
use std::sync::Arc;

use smallvec::SmallVec;

use super::ledger;
use super::mapping::Mapping;
use crate::driver::duties::{Duties, Errand, Next};
use crate::driver::mind::Mind;
use crate::engine::definition::Definition;
use crate::engine::extras::Extras;
use crate::engine::saved::Misfit;
use crate::engine::stop::Stop;
use crate::snapshot::Contents;
use crate::snapshot::record::{
    AgentRecord, Bytes, DutiesRecord, ExtrasRecord, LedgerRecord, NextRecord, TreeTag,
    running_nodes,
};
use crate::{AgentId, FormatError, Mailbox, RestoreError, SharedBoard};

/// A snapshot's trees and boards, bound by name to this host's.
pub(super) struct Reviver<'a> {
    contents: &'a Contents,
    /// For each of the snapshot's trees, with whether one of its name was given.
    mappings: Vec<(Mapping, bool)>,
    boards: HashMap<&'a str, SharedBoard>,
    pub(super) new_boards: Vec<SharedBoard>,
}

impl<'a> Reviver<'a> {
    /// Trees that are not among `trees` are made by `missing`. Boards that are not among `existing`
    /// are made with their saved values.
    pub(super) fn new(
        contents: &'a Contents,
        trees: &HashMap<&str, &Arc<Definition>>,
        missing: fn(&str) -> Arc<Definition>,
        existing: &HashMap<String, SharedBoard>,
    ) -> Self {
        let mappings = contents.trees.iter().map(|old| {
            let nodes = old.nodes.iter().map(|node| (node.identity, node.parent));
            match trees.get(old.name.as_str()) {
                Some(tree) => (Mapping::new(nodes, tree), true),
                None => (Mapping::new(std::iter::empty(), &missing(&old.name)), false),
            }
        });
        let (mut boards, mut new_boards) = (HashMap::<&str, SharedBoard>::new(), Vec::new());
        for (name, saved) in &contents.boards {
            let board = existing.get(name).cloned().unwrap_or_else(|| {
                let board =
                    match saved.parent.as_ref().and_then(|parent| boards.get(parent.as_str())) {
                        Some(parent) => parent.child(name.clone()),
                        None => SharedBoard::new(name.clone()),
                    };
                board.load(saved.own.clone());
                new_boards.push(board.clone());
                board
            });
            boards.insert(name, board);
        }
        Self { contents, mappings: mappings.collect(), boards, new_boards }
    }

    fn mapping(&self, agent: AgentId, tag: TreeTag) -> Result<&Mapping, RestoreError> {
        let (index, _) = self.contents.tree(tag).map_err(|cause| cause.in_agent(agent))?;
        Ok(&self.mappings[index].0)
    }

    /// The tree's name, if none of that name was given.
    fn unknown(&self, tag: TreeTag) -> Option<&str> {
        let (index, old) = self.contents.tree(tag).ok()?;
        (!self.mappings[index].1).then_some(&old.name)
    }

    pub(super) fn kept_boards(&self) -> impl Iterator<Item = SharedBoard> {
        let kept = self.contents.boards.iter().filter(|(_, saved)| saved.own.is_kept());
        kept.map(|(name, _)| self.boards[name.as_str()].clone())
    }

    /// Sends the agent home if it is on an errand, or about to go on one, whose tree was not given.
    /// Scripts build such trees as they go, and the script that awaited this one is gone.
    fn end_unknown_errand(&self, agent: AgentId, record: &mut AgentRecord<'_>) {
        let Some(duties) = &mut record.duties else { return };
        let note = |tree: &str| {
            tracing::warn!(target: "arborway", %agent, tree, "a script's tree was not given to the restore, so the agent returns to its own");
        };
        if let Some(next) = &mut duties.next
            && next.is_errand
            && self.unknown(next.tree).inspect(|tree| note(tree)).is_some()
        {
            *next = NextRecord { tree: record.tree, start_at: None, is_errand: false };
        }
        if let Some(tree) = self.unknown(record.tree)
            && let Some((home, memory)) = duties.home.take()
        {
            note(tree);
            (record.tree, record.nodes) = (home, Bytes(&[]));
            record.extras.get_or_insert_default().ledger =
                LedgerRecord { memory, ..LedgerRecord::default() };
            duties.silent.clear();
            // A start at one of the errand's own nodes is part of the errand.
            duties.next.take_if(|next| next.start_at.is_some());
            if record.stop == Some(Stop::SWITCH) && duties.next.is_none() {
                (record.stop, duties.within) = (None, None);
            }
        }
    }

    /// The first tree that the agent needs and that was not given.
    fn unknown_tree(&self, agent: AgentId, record: &AgentRecord<'_>) -> Option<RestoreError> {
        let waiting = record.duties.iter().flat_map(|duties| {
            let next = duties.next.as_ref().map(|next| next.tree);
            next.into_iter().chain(duties.home.as_ref().map(|(home, _)| *home))
        });
        let tree = std::iter::once(record.tree).chain(waiting).find_map(|tag| self.unknown(tag))?;
        Some(RestoreError::UnknownTree { agent, tree: tree.to_owned() })
    }

    /// The agent's mind. If its running nodes no longer fit or a tree is unknown, it is one that
    /// starts from the top, and comes with the reason.
    pub(super) fn mind(
        &self,
        agent: AgentId,
        mut record: AgentRecord<'_>,
    ) -> Result<(Mind, Option<RestoreError>), RestoreError> {
        self.end_unknown_errand(agent, &mut record);
        let mapping = self.mapping(agent, record.tree)?;
        let nodes: Result<SmallVec<[_; 16]>, _> = running_nodes(record.nodes.0).collect();
        let nodes = nodes.map_err(|cause| cause.in_agent(agent))?;

        let mut mind = Mind::new(&mapping.tree);
        mind.set_stop(record.stop);
        let misfit = self.unknown_tree(agent, &record).or_else(|| {
            let misfit = mapping.resume(&nodes).map(|run| *mind.parts().run = run).err()?;
            Some(self.explain(agent, record.tree, misfit))
        });
        if let Some(mut extras) = record.extras {
            if misfit.is_some() {
                let clock = record.duties.as_ref().map(|duties| duties.clock).unwrap_or_default();
                extras.ledger =
                    ledger::without_run(extras.ledger, clock.read(self.contents.header.now));
            }
            mind.parts().head.extras =
                Box::new(self.extras(agent, *extras, mapping, &mind)?).into();
        }
        if let Some(mut duties) = record.duties {
            if misfit.is_some() {
                duties.silent.clear();
            }
            mind.set_duties(Some(Box::new(self.duties(agent, *duties, mapping)?)));
        }
        Ok((mind, misfit))
    }

    fn explain(&self, agent: AgentId, tree: TreeTag, misfit: Misfit) -> RestoreError {
        match (self.contents.tree(tree), misfit) {
            (Err(cause), _) => cause.in_agent(agent),
            (Ok((_, tree)), Misfit::Place(node)) => {
                RestoreError::NodeGone { agent, path: tree.path(node) }
            }
            (Ok((_, tree)), Misfit::State(node, cause)) => {
                RestoreError::Progress { agent, path: tree.path(node), cause: cause.0 }
            }
        }
    }

    fn extras(
        &self,
        agent: AgentId,
        record: ExtrasRecord,
        mapping: &Mapping,
        mind: &Mind,
    ) -> Result<Extras, RestoreError> {
        let mut extras = Extras {
            ledger: ledger::load(record.ledger, mapping, mind).into(),
            birth: record.birth,
            rolls: record.rolls.into(),
            demands: record.demands.into(),
            is_nudged: record.is_nudged.into(),
            family: record.family.map(Box::new).into(),
            ..Extras::default()
        };
        extras.activations.get_mut().extend(record.activations);
        if record.has_news || !record.mailbox.is_empty() {
            extras.mailbox = Mailbox::load(record.mailbox, record.has_news).into();
        }
        if let Some(saved) = record.board {
            extras.board().load(saved.own);
            if let Some(parent) = saved.parent {
                let missing =
                    || FormatError::malformed("its shared board is not described").in_agent(agent);
                extras
                    .board()
                    .set_parent(Some(self.boards.get(parent.as_str()).ok_or_else(missing)?));
            }
        }
        Ok(extras)
    }

    fn duties(
        &self,
        agent: AgentId,
        record: DutiesRecord,
        mapping: &Mapping,
    ) -> Result<Duties, RestoreError> {
        let next = record.next.map(|next| {
            self.mapping(agent, next.tree).map(|mapping| Next {
                tree: Arc::clone(&mapping.tree),
                start_at: next.start_at.and_then(|node| mapping.get(node)),
                errand: next.is_errand.then_some(None),
            })
        });
        let errand = record.home.map(|(home, memory)| {
            self.mapping(agent, home).map(|mapping| Errand {
                home: Arc::clone(&mapping.tree),
                memory: ledger::load_memory(memory, mapping),
                reply: None,
            })
        });
        Ok(Duties {
            clock: record.clock,
            within: record.within,
            next: next.transpose()?,
            errand: errand.transpose()?,
            silent: mapping.carry_silent(record.silent),
            ..Duties::default()
        })
    }
}
