//! Making agents from records, without changing anything else.

use std::collections::HashMap;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::driver::agent::Agent;
use crate::driver::agent::controls::{HomeTree, Instructions, NextTree};
use crate::engine::build::tree::Definition;
use crate::engine::state::agent::{AgentState, Lasting};
use crate::engine::state::exits::AwaitedExits;
use crate::engine::walk::saving::Misfit;
use crate::model::stop::Stop;
use crate::snapshot::Contents;
use crate::snapshot::record::{
    AgentRecord, Bytes, ControlsRecord, ExtrasRecord, NextRecord, TablesRecord, TreeTag,
    running_nodes,
};
use crate::tree_state::mapping::Mapping;
use crate::tree_state::tables;
use crate::{AgentId, FormatError, Mailbox, RestoreError, SharedBoard};

/// A snapshot's trees and boards, bound by name to this host's.
pub(in crate::driver) struct Reviver<'a> {
    contents: &'a Contents,
    /// For each of the snapshot's trees, with whether one of its name was given.
    mappings: Vec<(Mapping, bool)>,
    boards: HashMap<&'a str, SharedBoard>,
    pub(in crate::driver) new_boards: Vec<SharedBoard>,
}

impl<'a> Reviver<'a> {
    /// Trees that are not among `trees` are made by `missing`. Boards that are not among `existing`
    /// are made with their saved values.
    pub(in crate::driver) fn new(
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

    pub(in crate::driver) fn kept_boards(&self) -> impl Iterator<Item = SharedBoard> {
        let kept = self.contents.boards.iter().filter(|(_, saved)| saved.own.is_kept());
        kept.map(|(name, _)| self.boards[name.as_str()].clone())
    }

    /// Sends the agent home if it is on a temporary tree, or about to go on one, that was not given.
    /// Scripts build such trees as they go, and the script that awaited this one is gone.
    fn end_unknown_script(&self, agent: AgentId, record: &mut AgentRecord<'_>) {
        let Some(controls) = &mut record.controls else { return };
        let note = |tree: &str| {
            tracing::warn!(target: "arborway", %agent, tree, "a script's tree was not given to the restore, so the agent returns to its own");
        };
        if let Some(next) = &mut controls.next
            && next.is_temporary
            && self.unknown(next.tree).inspect(|tree| note(tree)).is_some()
        {
            *next = NextRecord { tree: record.tree, start_at: None, is_temporary: false };
        }
        if let Some(tree) = self.unknown(record.tree)
            && let Some((home, memory)) = controls.home.take()
        {
            note(tree);
            (record.tree, record.nodes) = (home, Bytes(&[]));
            record.extras.get_or_insert_default().tables =
                TablesRecord { memory, ..TablesRecord::default() };
            controls.silent.clear();
            // A start at one of the temporary tree's own nodes is part of it.
            controls.next.take_if(|next| next.start_at.is_some());
            if record.stop == Some(Stop::SWITCH) && controls.next.is_none() {
                (record.stop, controls.within) = (None, None);
            }
        }
    }

    /// The first tree that the agent needs and that was not given.
    fn unknown_tree(&self, agent: AgentId, record: &AgentRecord<'_>) -> Option<RestoreError> {
        let waiting = record.controls.iter().flat_map(|controls| {
            let next = controls.next.as_ref().map(|next| next.tree);
            next.into_iter().chain(controls.home.as_ref().map(|(home, _)| *home))
        });
        let tree = std::iter::once(record.tree).chain(waiting).find_map(|tag| self.unknown(tag))?;
        Some(RestoreError::UnknownTree { agent, tree: tree.to_owned() })
    }

    /// The agent. If its running nodes no longer fit or a tree is unknown, it is one that
    /// starts from the top, and comes with the reason.
    pub(in crate::driver) fn agent(
        &self,
        id: AgentId,
        mut record: AgentRecord<'_>,
    ) -> Result<(Agent, Option<RestoreError>), RestoreError> {
        self.end_unknown_script(id, &mut record);
        let mapping = self.mapping(id, record.tree)?;
        let nodes: Result<SmallVec<[_; 16]>, _> = running_nodes(record.nodes.0).collect();
        let nodes = nodes.map_err(|cause| cause.in_agent(id))?;

        let block = match self.unknown_tree(id, &record) {
            Some(unknown) => Err(unknown),
            None => mapping.resume(&nodes).map_err(|misfit| self.explain(id, record.tree, misfit)),
        };
        let (mut agent, misfit) = match block {
            Ok(block) => (Agent { block, state: AgentState::default(), controls: None }, None),
            Err(misfit) => (Agent::new(&mapping.tree), Some(misfit)),
        };
        agent.set_stop(record.stop);
        if let Some(mut controls) = record.controls {
            if misfit.is_some() {
                controls.silent.clear();
            }
            *agent.clock_mut() = controls.clock;
            let told = self.instructions(id, controls, mapping)?;
            if !told.is_blank() {
                *agent.instruct() = told;
            }
        }
        if let Some(mut extras) = record.extras {
            if misfit.is_some() {
                let now = agent.clock().read(self.contents.header.now);
                extras.tables = tables::without_run(extras.tables, now);
            }
            self.load_extras(id, extras, mapping, &mut agent)?;
        }
        if !record.exits.is_empty() {
            agent.state.exits(|exits| *exits = AwaitedExits::load(record.exits));
        }
        Ok((agent, misfit))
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

    /// Makes only those parts of the agent that have something in them.
    fn load_extras(
        &self,
        id: AgentId,
        record: ExtrasRecord,
        mapping: &Mapping,
        agent: &mut Agent,
    ) -> Result<(), RestoreError> {
        let ExtrasRecord {
            tables,
            board,
            mailbox,
            has_news,
            birth,
            rolls,
            demands,
            wants_full_poll,
            activations,
            family,
        } = record;
        let is_bare = board.is_none() && tables.is_blank();
        agent.load_tables(tables, mapping);
        let state = &mut agent.state;
        if let Some(saved) = board {
            let missing =
                || FormatError::malformed("its shared board is not described").in_agent(id);
            let parent =
                saved.parent.map(|name| self.boards.get(name.as_str()).ok_or_else(missing));
            let parent = parent.transpose()?;
            state.set_shared_board(parent);
            if parent.is_none() || saved.own != Default::default() {
                state.own_board(|_| {}).load(saved.own);
            }
        }
        if has_news || !mailbox.is_empty() {
            state.extras().mailbox.get_or_init(|| Mailbox::load(mailbox, has_news));
        }
        if birth.is_some() || family.is_some() || !activations.is_empty() {
            let activations = activations.into_iter().collect();
            state.lasting(|lasting| {
                *lasting = Lasting { birth, activations, family, refusal: None }
            });
        }
        if is_bare || wants_full_poll || (rolls, demands) != (0, 0) {
            let extras = state.extras();
            extras.was_saved.set(is_bare);
            extras.rolls.set(rolls);
            extras.demands.set(demands);
            extras.wants_full_poll.set(wants_full_poll);
        }
        Ok(())
    }

    fn instructions(
        &self,
        id: AgentId,
        record: ControlsRecord,
        mapping: &Mapping,
    ) -> Result<Instructions, RestoreError> {
        let next = record.next.map(|next| {
            self.mapping(id, next.tree).map(|mapping| NextTree {
                tree: Arc::clone(&mapping.tree),
                start_at: next.start_at.and_then(|node| mapping.get(node)),
                script: next.is_temporary.then_some(None),
            })
        });
        let home = record.home.map(|(home, memory)| {
            self.mapping(id, home).map(|mapping| HomeTree {
                tree: Arc::clone(&mapping.tree),
                memory: tables::load_memory(memory, mapping),
                reply: None,
            })
        });
        Ok(Instructions {
            within: record.within,
            next: next.transpose()?,
            home: home.transpose()?,
            silent: mapping.carry_silent(record.silent),
            ..Instructions::default()
        })
    }
}
