//! What holds of every node, as far as an observer can tell.

use std::collections::BTreeMap;

use arborway::{AgentId, Event, EventKind, NodeRef};

/// The kinds of node that run several children at once. Of the generator's own, only a join does.
const CONCURRENT: [&str; 6] = ["race", "race_ok", "join", "try_join", "parallel", "service"];

/// The nodes that are running, and whether each has been asked to stop.
#[derive(Default)]
struct Running(BTreeMap<(AgentId, usize), bool>);

pub(super) fn check(events: &[Event]) -> Result<(), String> {
    let mut running = Running::default();
    for event in events {
        running.follow(event).map_err(|problem| format!("{problem}: {event:?}"))?;
    }
    running.0.keys().next().map_or(Ok(()), |node| Err(format!("{node:?} never ends")))
}

impl Running {
    fn follow(&mut self, Event { agent, node, kind, .. }: &Event) -> Result<(), &'static str> {
        let key = |node: &NodeRef| (*agent, node.index());
        let has_a_running_child =
            |node: &NodeRef| node.children().any(|it| self.0.contains_key(&key(&it)));
        match kind {
            EventKind::Started => {
                if let Some(parent) = node.parent() {
                    let is_stopping =
                        self.0.get(&key(&parent)).ok_or("it starts outside its parent")?;
                    let is_concurrent =
                        CONCURRENT.contains(&parent.kind()) || parent.name() == "at once";
                    ensure(
                        is_concurrent || !has_a_running_child(&parent),
                        "it overlaps a sibling",
                    )?;
                    ensure(!is_stopping || is_cleanup(node, &parent), "it starts after a stop")?;
                }
                ensure(self.0.insert(key(node), false).is_none(), "it starts twice")
            }
            EventKind::Ended(_) => {
                ensure(!has_a_running_child(node), "it ends before its child")?;
                ensure(self.0.remove(&key(node)).is_some(), "it ends twice")
            }
            EventKind::StopRequested(_) => {
                ensure(self.0.insert(key(node), true).is_some(), "it is asked while not running")
            }
            _ => Ok(()),
        }
    }
}

fn is_cleanup(node: &NodeRef, parent: &NodeRef) -> bool {
    ["finally", "on_stop"].contains(&parent.kind())
        && parent.children().last().as_ref() == Some(node)
}

fn ensure(holds: bool, problem: &'static str) -> Result<(), &'static str> {
    holds.then_some(()).ok_or(problem)
}
