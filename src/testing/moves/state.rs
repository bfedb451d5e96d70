//! What is compared after each frame.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::difference::Finding;
use super::text::{LISTS_TOO, SETS_AND_MAPS, same_but_for_order};
use crate::base::codec::{decode, encode};
use crate::base::json::readable;
use crate::testing::trial::Trial;
use crate::{AgentId, Board, Event};

/// A hash set of two has one chance in 2³² of keeping its order through so many loads.
const RELOADS: usize = 32;

/// It holds no part of a tree, since each play may build its own.
pub(super) struct State {
    outcome: String,
    error: Option<String>,
    /// The trial's own agent.
    id: AgentId,
    /// Each one's data, as it is saved.
    agents: BTreeMap<AgentId, Vec<u8>>,
    /// As JSON, by what a message calls each key.
    keys: BTreeMap<String, String>,
    world: String,
    /// Those of this frame.
    events: Vec<String>,
}

impl State {
    pub(super) fn of<A: Serialize + Send, W>(trial: &mut Trial<A, W>, world: String) -> Self {
        let save = |data: &A| {
            encode(data).unwrap_or_else(|cause| panic!("an agent cannot be saved: {cause}"))
        };
        let (stage, id) = trial.stage();
        let (mut agents, mut keys) = (BTreeMap::new(), BTreeMap::new());
        for (other, data) in stage.agents().filter(|&(other, _)| other != id) {
            agents.insert(other, save(data));
            let board = stage.board(other).expect("the agent is on the stage");
            add_keys(&board, &format!("the board of agent {other}"), &mut keys);
        }
        agents.insert(id, save(trial.agent()));
        add_keys(trial.board(), "the board", &mut keys);

        let outcome = trial.outcome().map_or("still running".into(), |it| format!("{it:?}"));
        let error = trial.error().map(ToString::to_string);
        let describe = |event: &Event| format!("{} {}", event.node.path(), event.kind);
        let events = trial.last_events().iter().map(describe).collect();
        Self { outcome, error, id, agents, keys, world, events }
    }

    pub(super) fn has_events(&self) -> bool {
        !self.events.is_empty()
    }

    pub(super) fn differences<A: Serialize + DeserializeOwned>(&self, new: &Self) -> Vec<Finding> {
        let mut findings = Vec::new();
        let mut note = |what: &str, texts: [Option<&String>; 2]| {
            if texts[0] != texts[1] {
                let texts = texts.map(|text| text.map_or("none", |text| text).to_owned());
                findings.push(Finding::Changed(what.to_owned(), texts));
            }
        };
        let both = [self, new];
        note("the outcome", both.map(|it| Some(&it.outcome)));
        note("the error", both.map(|it| it.error.as_ref()));
        for (id, saved) in changes(&self.agents, &new.agents) {
            let [old, new] = saved.map(|bytes| bytes.map(|bytes| json_text(readable(bytes))));
            let is_reordered = matches!((&old, &new), (Some(old), Some(new))
                if same_but_for_order(old, new, LISTS_TOO));
            if !(is_reordered && saved[0].is_some_and(|bytes| has_hash_set::<A>(bytes))) {
                let what = if *id == self.id { "the agent".into() } else { format!("agent {id}") };
                note(&what, [old.as_ref(), new.as_ref()]);
            }
        }
        if !same_but_for_order(&self.world, &new.world, SETS_AND_MAPS) {
            note("the world", both.map(|it| Some(&it.world)));
        }
        changes(&self.keys, &new.keys).for_each(|(key, values)| note(key, values));
        let alike = self.events.iter().zip(&new.events).take_while(|(old, new)| old == new).count();
        note("the next event", both.map(|it| it.events.get(alike)));
        findings
    }
}

/// Adds the saved keys of an agent's board, which messages call `name`, and of its ancestors.
fn add_keys(board: &Board, name: &str, keys: &mut BTreeMap<String, String>) {
    let mut add = |board: &Board, name: &str| {
        for key in board.keys() {
            if let Some(value) = board.get_json(&key) {
                keys.insert(format!("key `{key}` of {name}"), json_text(value));
            }
        }
    };
    add(board, name);
    for shared in successors(board.parent(), |shared| shared.parent()) {
        add(&shared, &format!("the shared board `{}`", shared.name()));
    }
}

/// Another crate can have `serde_json` keep maps in the order that they came in.
fn json_text(mut value: serde_json::Value) -> String {
    value.sort_all_objects();
    value.to_string()
}

/// The entries that are not the same in both maps.
fn changes<'a, K: Ord, V: PartialEq>(
    old: &'a BTreeMap<K, V>,
    new: &'a BTreeMap<K, V>,
) -> impl Iterator<Item = (&'a K, [Option<&'a V>; 2])> {
    let keys = old.keys().filter(|key| old.get(key) != new.get(key));
    let added = new.keys().filter(|key| !old.contains_key(key));
    let changed: BTreeSet<_> = keys.chain(added).collect();
    changed.into_iter().map(|key| (key, [old.get(key), new.get(key)]))
}

/// A saved set looks like a list. What gives it away is that its order changes from load to load.
fn has_hash_set<A: Serialize + DeserializeOwned>(saved: &[u8]) -> bool {
    let reload = || Some(readable(&encode(&decode::<A>(saved).ok()?).ok()?));
    let first = reload();
    (0..RELOADS).any(|_| reload() != first)
}
