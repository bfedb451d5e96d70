//! Trees from files.

mod composites;
mod conditions;
mod decorators;
mod errors;
mod keys;
mod own_nodes;
mod rechecks;
mod registry;
mod reload;
mod states;
mod tuning;

use std::fmt::Write;

use arborway::testing::{Trial, stand_in};
use arborway::xml::{LoadError, Loader, Registry};
use arborway::{EventKind, Halt, NodeRef, Outcome, Tree};
use serde_json::{Value, json};

const FRAMES: u64 = 12;

/// Leaves that end as `S`, `F`, `K` (skipped) and `E` (error) after `t` frames, or as `R` never.
/// Each takes `c` frames to stop.
fn registry() -> Registry<()> {
    let outcomes = [Ok(()), Err(Halt::Failed), Err(Halt::Skipped), Err(Halt::Error)];
    let leaves = outcomes.map(|outcome| (letter(outcome), Some(outcome)));
    leaves.into_iter().chain([("R", None)]).fold(Registry::new(), |registry, (tag, outcome)| {
        registry.leaf(tag, move |ports| {
            let leaf = stand_in(tag).frames(ports.constant("t", 0)).cleanup(ports.constant("c", 0));
            outcome.map_or(leaf.clone().never_ends(), |outcome| leaf.ends_with(outcome))
        })
    })
}

fn letter(outcome: Outcome) -> &'static str {
    match outcome {
        Ok(()) => "S",
        Err(Halt::Failed) => "F",
        Err(Halt::Skipped) => "K",
        Err(Halt::Error) => "E",
        Err(_) => "stopped",
    }
}

/// A file whose main tree is `node`. It may go on to close that tree and open others.
fn file(node: &str) -> String {
    format!(
        "<root BTCPP_format='4' main_tree_to_execute='Main'>\n\
         <BehaviorTree ID='Main'>\n{node}\n</BehaviorTree></root>"
    )
}

/// Ends one tree of a [`file`], and begins another.
fn next_tree(id: &str) -> String {
    format!("</BehaviorTree><BehaviorTree ID='{id}'>")
}

#[track_caller]
fn load(registry: Registry<()>, text: &str) -> Tree<()> {
    Loader::new(registry).load_str("test.xml", text).unwrap_or_else(|error| panic!("{error}")).tree
}

/// The warnings of a file that loads, as they are shown.
#[track_caller]
fn warnings(registry: Registry<()>, node: &str) -> Vec<String> {
    let loaded = Loader::new(registry).load_str("test.xml", &file(node)).unwrap();
    loaded.warnings.iter().map(ToString::to_string).collect()
}

fn refusal(text: &str) -> LoadError {
    Loader::new(registry()).load_str("test.xml", text).unwrap_err()
}

/// A run of up to [`FRAMES`] frames, which must be the same with a migration before any of them.
struct Case {
    tree: Tree<()>,
    writes: Vec<(u64, &'static str, Value)>,
    stop: Option<u64>,
}

#[track_caller]
fn case(node: &str) -> Case {
    Case::of(load(registry(), &file(node)))
}

#[track_caller]
fn old_case(node: &str) -> Case {
    Case::of(load(registry(), &file(node).replace("BTCPP_format='4'", "BTCPP_format='3'")))
}

impl Case {
    fn of(tree: Tree<()>) -> Self {
        Self { tree, writes: Vec::new(), stop: None }
    }

    fn set(mut self, frame: u64, key: &'static str, value: impl Into<Value>) -> Self {
        self.writes.push((frame, key, value.into()));
        self
    }

    fn stop(mut self, frame: u64) -> Self {
        self.stop = Some(frame);
        self
    }

    /// Checks the runs of the stand-ins, and the tree's end. `a0` began and ended on frame 0,
    /// `a0-2` ended on frame 2, `a0!1-2` was asked to stop on frame 1, and `a0-` is still running.
    #[track_caller]
    fn gives(self, expected: &str) -> Self {
        assert_eq!(self.result().0, expected);
        self
    }

    #[track_caller]
    fn leaves(self, board: Value) -> Self {
        assert_eq!(self.result().1, board);
        self
    }

    #[track_caller]
    fn result(&self) -> (String, Value) {
        let result = self.play(None);
        for frame in 0..FRAMES {
            assert_eq!(self.play(Some(frame)), result, "migrating before frame {frame}");
        }
        result
    }

    fn play(&self, migration: Option<u64>) -> (String, Value) {
        let mut trial = Trial::of(&self.tree, (), ());
        for frame in 0..FRAMES {
            for (_, key, value) in self.writes.iter().filter(|(at, ..)| *at == frame) {
                trial.board().set_json(key, value).unwrap();
            }
            if self.stop == Some(frame) {
                trial.request_stop();
            }
            if migration == Some(frame) {
                trial.migrate();
            }
            trial.tick();
        }
        let board = trial.board();
        let values = board.keys().into_iter().map(|key| (key.clone(), json!(board.get_json(&key))));
        (timeline(&trial), values.collect())
    }
}

fn is_stand_in(node: &NodeRef) -> bool {
    node.is_leaf() && node.kind().len() == 1
}

fn timeline(trial: &Trial<()>) -> String {
    let events = trial.events();
    let events: Vec<_> = events.iter().filter(|event| !event.silent).collect();
    let mut text = String::new();
    for (index, start) in events.iter().enumerate() {
        if start.kind != EventKind::Started || !is_stand_in(&start.node) {
            continue;
        }
        write!(text, "{}{}", start.node.name(), start.frame).unwrap();
        let mut end = "-".to_owned();
        for later in events[index..].iter().filter(|event| event.node == start.node) {
            match later.kind {
                EventKind::StopRequested(_) => write!(text, "!{}", later.frame).unwrap(),
                EventKind::Ended(_) => {
                    end = if later.frame == start.frame {
                        String::new()
                    } else {
                        format!("-{}", later.frame)
                    };
                    break;
                }
                _ => {}
            }
        }
        write!(text, "{end} ").unwrap();
    }
    match trial.outcome() {
        Some(outcome) => format!("{text}=> {} on {}", letter(outcome), trial.frame()),
        None => format!("{text}=> running"),
    }
}
