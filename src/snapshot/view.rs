//! A snapshot as JSON, for people.

use std::time::Duration;

use serde_json::{Map, Value, json};

use super::Snapshot;
use super::record::{AgentRecord, MemoryRecord, Values, running_nodes};
use crate::FormatError;
use crate::base::envelope;
use crate::base::json::readable;
use crate::base::time::Time;
use crate::engine::state::mark::Mark;

impl Snapshot {
    /// What is in it, as indented JSON. It needs neither the trees nor the agents' type.
    ///
    /// The view is for debugging: it cannot be restored, and its layout may change.
    pub fn to_json(&self) -> String {
        let (contents, header) = (&self.0, &self.0.header);
        let boards = contents.boards.iter().map(|(name, board)| (name.clone(), board_view(board)));
        let agent = |(id, body)| {
            let record = AgentRecord::decode(id, body).map_err(|error| error.to_string());
            let view = record
                .and_then(|record| self.agent_view(&record).map_err(|error| error.to_string()));
            let mut view = view.unwrap_or_else(|error| json!({ "unreadable": error }));
            view["id"] = id.to_string().into();
            view
        };
        let mut view = json!({
            "format": envelope::VERSION,
            "frames": header.frames,
            "seconds": seconds(header.now),
            "epoch": header.epoch,
            "seed": header.seed,
            "whole_stage": header.is_whole,
            "trees": contents.trees.iter().map(|tree| json!({ "name": tree.name, "nodes": tree.nodes.len() })).collect::<Value>(),
            "shared_boards": boards.collect::<Map<_, _>>(),
            "agents": contents.slots.agents().map(agent).collect::<Value>(),
        });
        for (to, parties) in &contents.crossings.leaving {
            let agents = parties.iter().map(|(_, party)| u64::from(party.agents));
            view["leaving_for"][to.as_str()] = agents.sum::<u64>().into();
        }
        format!("{view:#}")
    }

    fn agent_view(&self, record: &AgentRecord<'_>) -> Result<Value, FormatError> {
        let (_, tree) = self.0.tree(record.tree)?;
        let running: Vec<_> = running_nodes(record.nodes.0)
            .map(|node| Ok(node?.0))
            .collect::<Result<_, FormatError>>()?;
        // A path names the nodes above it too, so only the innermost are listed.
        let is_innermost = |at: &usize| {
            let next = running.get(at + 1).and_then(|next| tree.nodes.get(next.index()));
            next.is_none_or(|next| next.parent != Some(running[*at]))
        };
        let paths = (0..running.len()).filter(is_innermost).map(|at| tree.path(running[at]));
        let mut view = json!({
            "tree": tree.name,
            "data": readable(record.data.0),
            "running": paths.collect::<Value>(),
        });
        if let Some(stop) = record.stop {
            view["stop"] = json!(stop);
        }
        if record.controls.as_ref().is_some_and(|controls| controls.clock.is_paused()) {
            view["paused"] = true.into();
        }
        let Some(extras) = &record.extras else {
            return Ok(view);
        };
        if let Some(board) = &extras.board {
            view["board"] = board_view(board);
        }
        for (topic, messages) in &extras.mailbox {
            view["messages"][topic] = messages.iter().map(|message| readable(message)).collect();
        }
        for (node, memory) in &extras.tables.memory {
            let part = match memory {
                MemoryRecord::Cues(_) => "cues",
                MemoryRecord::Findings(_) => "findings",
                MemoryRecord::Mark(_) | MemoryRecord::User(_) => "memory",
            };
            view[part][tree.path(*node)] = match memory {
                MemoryRecord::Mark(Mark::ReadyAt(time)) => {
                    json!({ "ready_at_seconds": seconds(*time) })
                }
                MemoryRecord::Mark(mark) => json!(mark),
                MemoryRecord::Findings(findings) => json!(findings),
                MemoryRecord::User(value) => readable(value),
                MemoryRecord::Cues(cues) => {
                    cues.iter().map(|cue| (cue.key.to_string(), readable(&cue.value))).collect()
                }
            };
        }
        if let Some(family) = &extras.family {
            view["owner"] = family.owner.map(|id| id.to_string()).into();
            view["owns"] = family.owned.iter().map(ToString::to_string).collect();
        }
        Ok(view)
    }
}

fn board_view(board: &Values) -> Value {
    let values = board.own.values.iter().map(|(key, value)| (key.clone(), readable(value)));
    json!({ "parent": board.parent, "values": values.collect::<Map<_, _>>() })
}

fn seconds(time: Time) -> f64 {
    Duration::from(time).as_secs_f64()
}
