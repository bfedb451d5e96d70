//! Saving what an agent keeps by node, and loading it for a tree that may have been edited.

use std::collections::BTreeSet;
use std::mem;

use super::mapping::Mapping;
use crate::base::codec::Stored;
use crate::base::codec::ids::rename_in;
use crate::base::time::Time;
use crate::engine::build::tree::Block;
use crate::engine::state::mark::Mark;
use crate::engine::state::own_cues::OwnCue;
use crate::engine::state::tables::{Faults, Finding, NodeTables, Stops};
use crate::engine::walk::saving::{Unsaveable, visit_running};
use crate::model::node_id::NodeId;
use crate::model::node_map::NodeMap;
use crate::model::outline::Role;
use crate::model::stop::{Order, Request, Stopping};
use crate::model::tree_error::Cause;
use crate::snapshot::record::{FaultRecord, MemoryRecord, TablesRecord};

/// What a node keeps from one run to the next, apart from any block.
pub(crate) enum Memory {
    Mark(Mark),
    User(Stored),
}

fn marks(block: &Block) -> impl Iterator<Item = (NodeId, Mark)> {
    let marks = block.layout().tree.info.marked_nodes.iter().zip(block.cells().marks());
    marks.filter_map(|(&node, mark)| Some((node, mark.get()?)))
}

/// Adds what is in the plain part of a block: the marks, and the sensors that composites keep.
pub(crate) fn save_plain(block: &Block, record: &mut TablesRecord) {
    let outline = block.layout().outline();
    visit_running(block.root(), &mut |node| {
        for test in node.tests().filter(|_| outline.node(node.id()).role == Role::Composite) {
            let sensor = test.sensor().and_then(|sensor| sensor.get());
            record.sensors.extend(outline.node(test.id()).parent.zip(sensor));
        }
    });
    record.sensors.sort_unstable_by_key(|&(guard, _)| guard);
    record.memory.extend(marks(block).map(|(node, mark)| (node, MemoryRecord::Mark(mark))));
    record.memory.sort_by_key(|&(node, _)| node);
}

fn save_user(node: NodeId, stored: &Stored) -> Option<Result<(NodeId, MemoryRecord), Unsaveable>> {
    Some(stored.to_bytes()?.map(|it| (node, MemoryRecord::User(it))).map_err(|it| (node, it)))
}

pub(crate) fn save_memory(
    memory: &NodeMap<Memory>,
) -> Result<Vec<(NodeId, MemoryRecord)>, Unsaveable> {
    let save = |(node, memory): (NodeId, &Memory)| match memory {
        Memory::Mark(mark) => Some(Ok((node, MemoryRecord::Mark(*mark)))),
        Memory::User(stored) => save_user(node, stored),
    };
    memory.iter().filter_map(save).collect()
}

pub(crate) fn load_memory(
    records: Vec<(NodeId, MemoryRecord)>,
    mapping: &Mapping,
) -> NodeMap<Memory> {
    let load = |(node, record)| match record {
        MemoryRecord::Mark(mark) => Some((node, Memory::Mark(mark))),
        MemoryRecord::User(bytes) => Some((node, Memory::User(Stored::encoded(rename_in(bytes))))),
        MemoryRecord::Cues(_) | MemoryRecord::Findings(_) => None,
    };
    mapping.carry(records).filter_map(load).collect()
}

/// The cues of those nodes that are running, which a restart is not.
fn load_cues(
    block: &Block,
    records: &mut [(NodeId, MemoryRecord)],
    mapping: &Mapping,
) -> NodeMap<Vec<OwnCue>> {
    let load = |(old, record): &mut (NodeId, MemoryRecord)| {
        let MemoryRecord::Cues(cues) = record else { return None };
        let node = mapping.get(*old).filter(|&node| block.root().find(node).is_running())?;
        Some((node, mem::take(cues).into_iter().map(OwnCue::restored).collect()))
    };
    let cues: NodeMap<_> = records.iter_mut().filter_map(load).collect();
    block.cells().header().set_own_cues(!cues.is_empty());
    cues
}

fn load_findings(
    records: &mut [(NodeId, MemoryRecord)],
    mapping: &Mapping,
) -> NodeMap<Vec<Finding>> {
    let load = |(old, record): &mut (NodeId, MemoryRecord)| {
        let MemoryRecord::Findings(findings) = record else { return None };
        Some((mapping.get(*old)?, mem::take(findings)))
    };
    records.iter_mut().filter_map(load).collect()
}

/// What is left of the tables when their run is given up at `now`: only what outlives runs.
pub(crate) fn without_run(record: TablesRecord, now: Time) -> TablesRecord {
    let mut memory = record.memory;
    memory.retain(|(_, memory)| !matches!(memory, MemoryRecord::Findings(_)));
    for (_, memory) in &mut memory {
        if let MemoryRecord::Mark(mark) = memory {
            *mark = mark.after_run(now);
        }
    }
    TablesRecord { memory, ..TablesRecord::default() }
}

/// Takes all that the nodes keep from run to run.
pub(crate) fn take_memory(block: &Block, tables: NodeTables) -> NodeMap<Memory> {
    let user = tables.memory.into_vec().into_iter();
    let user = user.map(|(node, stored)| (node, Memory::User(stored)));
    marks(block).map(|(node, mark)| (node, Memory::Mark(mark))).chain(user).collect()
}

/// Puts the marks in the block, and gives the rest, which belongs in the tables.
pub(crate) fn put_marks(block: &Block, memory: NodeMap<Memory>) -> NodeMap<Stored> {
    let marked = &block.layout().tree.info.marked_nodes;
    let put = |(node, memory)| match memory {
        Memory::Mark(mark) => {
            block.cells().marks()[marked.binary_search(&node).ok()?].set(Some(mark));
            None
        }
        Memory::User(stored) => Some((node, stored)),
    };
    memory.into_vec().into_iter().filter_map(put).collect()
}

/// All but what [`save_plain`] adds.
pub(crate) fn save(block: &Block, tables: &NodeTables) -> Result<TablesRecord, Unsaveable> {
    fn copy<T: Copy>(map: &NodeMap<T>) -> Vec<(NodeId, T)> {
        map.iter().map(|(node, value)| (node, *value)).collect()
    }
    let fault = |(node, cause): &(NodeId, Cause)| {
        (*node, (!matches!(cause, Cause::Unstated)).then(|| cause.to_string()))
    };
    let (faults, mut unreported) = (tables.faults.as_deref(), Vec::new());
    if let Some(started) = &tables.started {
        visit_running(block.root(), &mut |it| {
            unreported.extend(Some(it.id()).filter(|&id| started.get(id).is_none()))
        });
    }
    let memory = tables.memory.iter().filter_map(|(node, stored)| save_user(node, stored));
    let cues = tables.cues.iter().map(|(node, cues)| Ok((node, MemoryRecord::Cues(cues.clone()))));
    let findings = tables.findings.iter();
    let findings = findings.map(|(node, found)| Ok((node, MemoryRecord::Findings(found.clone()))));
    Ok(TablesRecord {
        unreported,
        tree_stop: tables.stops.tree,
        node_stops: copy(&tables.stops.nodes),
        child_stops: copy(&tables.stops.children),
        orders: copy(&tables.orders),
        sensors: Vec::new(),
        rising: faults.iter().flat_map(|faults| &faults.rising).map(fault).collect(),
        caught: faults.and_then(|faults| faults.caught.as_ref()).map(fault),
        memory: memory.chain(cues).chain(findings).collect::<Result<_, _>>()?,
    })
}

/// Completes a block whose nodes have just been loaded, and gives its tables unless they are blank.
pub(crate) fn load(
    block: &Block,
    mut record: TablesRecord,
    mapping: &Mapping,
) -> Option<NodeTables> {
    let cues = load_cues(block, &mut record.memory, mapping);
    let findings = load_findings(&mut record.memory, mapping);
    let memory = put_marks(block, load_memory(mem::take(&mut record.memory), mapping));
    let root = block.root();
    for (guard, sensor) in mapping.carry(mem::take(&mut record.sensors)) {
        // A guard that is no longer watched has a sensor of its own.
        let guard = root.find(guard);
        let test = guard.node().test.filter(|_| guard.tests().next().is_none());
        test.and_then(|test| root.find(test).sensor()).inspect(|kept| kept.set(Some(sensor)));
    }
    if record.is_blank() {
        let is_needed = !memory.is_empty() || !cues.is_empty();
        return is_needed.then(|| NodeTables { memory, cues, ..NodeTables::default() });
    }

    // Findings wait for a stop, so there are none in a blank record.
    // Stops and orders hold only for running nodes. Those of an async test end with it.
    let mut running = Vec::new();
    visit_running(root, &mut |node| running.push(node.id()));
    let is_running = |node: &NodeId| running.binary_search(node).is_ok();
    let request =
        |request: Request| Request { by: request.by.and_then(|by| mapping.get(by)), ..request };
    let stopping = |stopping: Stopping| Stopping { request: request(stopping.request), ..stopping };
    let stops = |old| {
        let stops = mapping.carry(old).filter(|(node, _)| is_running(node));
        stops.map(|(node, old)| (node, stopping(old))).collect()
    };
    let order = |(node, order)| match order {
        Order::Stop(old) => (node, Order::Stop(request(old))),
        Order::End(_) => (node, order),
    };
    let fault = |(node, message): FaultRecord| {
        Some((mapping.get(node)?, message.map_or(Cause::Unstated, Cause::given)))
    };
    let unreported: BTreeSet<_> =
        record.unreported.iter().filter_map(|&old| mapping.get(old)).collect();
    let reported = running.iter().filter(|node| !unreported.contains(node)).map(|&node| (node, ()));
    let has_faults = !record.rising.is_empty() || record.caught.is_some();
    let faults = Faults {
        rising: record.rising.into_iter().filter_map(fault).collect(),
        caught: record.caught.and_then(fault),
        stated: NodeMap::default(),
    };
    let stops = Stops {
        tree: record.tree_stop.map(stopping),
        nodes: stops(record.node_stops),
        children: stops(record.child_stops),
    };
    let orders = mapping.carry(record.orders).filter(|(node, _)| is_running(node)).map(order);
    Some(NodeTables {
        stops,
        orders: orders.collect(),
        faults: has_faults.then(|| Box::new(faults)),
        started: (!unreported.is_empty()).then(|| reported.collect()),
        memory,
        cues,
        findings,
        ..NodeTables::default()
    })
}
