//! Saving a ledger, and loading it for a tree that may have been edited.

use std::collections::BTreeSet;

use super::mapping::Mapping;
use crate::base::codec::{CodecError, Stored};
use crate::base::time::Time;
use crate::driver::mind::Mind;
use crate::engine::extras::{Ledger, Mark, Memory};
use crate::engine::fault::{Cause, Faults};
use crate::engine::stop::{Order, Request, Stopping, Stops};
use crate::model::label::NodeId;
use crate::model::node_map::NodeMap;
use crate::snapshot::record::{FaultRecord, LedgerRecord, MemoryRecord};

/// A node's state or memory could not be encoded.
pub(super) type Unsaveable = (NodeId, CodecError);

pub(super) fn save(ledger: &Ledger, mind: &Mind) -> Result<LedgerRecord, Unsaveable> {
    fn copy<T: Copy>(map: &NodeMap<T>) -> Vec<(NodeId, T)> {
        map.iter().map(|(node, value)| (node, *value)).collect()
    }
    let fault = |(node, cause): &(NodeId, Cause)| {
        (*node, (!matches!(cause, Cause::Unstated)).then(|| cause.to_string()))
    };
    let faults = ledger.faults.as_deref();
    let mut unreported = Vec::new();
    if let Some(trail) = &ledger.trail {
        mind.survey(|node, _| unreported.extend(trail.get(node).is_none().then_some(node)));
    }
    Ok(LedgerRecord {
        unreported,
        tree_stop: ledger.stops.tree,
        node_stops: copy(&ledger.stops.nodes),
        child_stops: copy(&ledger.stops.children),
        orders: copy(&ledger.orders),
        sensors: ledger.sensors.iter().map(|(node, sensor)| (node, sensor.saved())).collect(),
        rising: faults.iter().flat_map(|faults| &faults.rising).map(fault).collect(),
        caught: faults.and_then(|faults| faults.caught.as_ref()).map(fault),
        memory: save_memory(&ledger.memory)?,
    })
}

pub(super) fn save_memory(
    memory: &NodeMap<Memory>,
) -> Result<Vec<(NodeId, MemoryRecord)>, Unsaveable> {
    let save = |(node, memory): (NodeId, &Memory)| {
        let record = match memory {
            Memory::Mark(mark) => Ok(MemoryRecord::Mark(*mark)),
            Memory::User(stored) => stored.to_bytes()?.map(MemoryRecord::User),
        };
        Some(record.map(|record| (node, record)).map_err(|cause| (node, cause)))
    };
    memory.iter().filter_map(save).collect()
}

/// `mind` already has the new tree and run state.
pub(super) fn load(record: LedgerRecord, mapping: &Mapping, mind: &Mind) -> Ledger {
    // Stops and orders hold only for running nodes. Those of an async test end with it.
    let mut running = Vec::new();
    let has_stops = !record.node_stops.is_empty() || !record.child_stops.is_empty();
    if has_stops || !record.orders.is_empty() || !record.unreported.is_empty() {
        mind.survey(|node, _| running.push(node));
    }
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
    Ledger {
        stops: Stops {
            tree: record.tree_stop.map(stopping),
            nodes: stops(record.node_stops),
            children: stops(record.child_stops),
        },
        orders: mapping
            .carry(record.orders)
            .filter(|(node, _)| is_running(node))
            .map(order)
            .collect(),
        sensors: mapping.carry(record.sensors).collect(),
        faults: has_faults.then(|| Box::new(faults)),
        trail: (!unreported.is_empty()).then(|| reported.collect()),
        memory: load_memory(record.memory, mapping),
    }
}

/// What is left of a ledger when its run is given up at `now`: only what outlives runs.
pub(super) fn without_run(record: LedgerRecord, now: Time) -> LedgerRecord {
    let mut memory = record.memory;
    for (_, memory) in &mut memory {
        if let MemoryRecord::Mark(Mark::ReadyAfterRun(length)) = *memory {
            *memory = MemoryRecord::Mark(Mark::ReadyAt(now.after(length)));
        }
    }
    LedgerRecord { memory, ..LedgerRecord::default() }
}

pub(super) fn load_memory(
    records: Vec<(NodeId, MemoryRecord)>,
    mapping: &Mapping,
) -> NodeMap<Memory> {
    let load = |(node, record)| match record {
        MemoryRecord::Mark(mark) => (node, Memory::Mark(mark)),
        MemoryRecord::User(bytes) => (node, Memory::User(Stored::Encoded(bytes))),
    };
    mapping.carry(records).map(load).collect()
}
