//! Which transitions lead from each state, and where to.

use std::collections::{HashMap, HashSet};

use crate::engine::recheck::test::Test;
use crate::engine::recheck::transition::{Transition, Trigger};
use crate::model::outline::Role;
use crate::model::outline::STATE;
use crate::node::kit::*;

/// States and transitions are known by their index among the children.
#[derive(Default)]
pub(super) struct Table {
    pub(super) first_state: usize,
    /// As they were written.
    routes: Vec<Route>,
    /// By child, and then for any state: which of `routes` lead from it.
    from: Vec<Vec<u32>>,
    from_any: Vec<u32>,
    /// By child, the topics that transitions in it or beneath it wait for.
    topics: Vec<Vec<Name>>,
}

/// A transition whose states have been found.
pub(super) struct Route {
    pub(super) node: NodeId,
    pub(super) child: usize,
    pub(super) to: usize,
    pub(super) trigger: Trigger,
}

impl Route {
    pub(super) fn test(&self) -> Option<&Test> {
        if let Trigger::Test(test) = &self.trigger { Some(test) } else { None }
    }
}

/// Whether `node` is a state, perhaps under a file's conditions.
fn is_state(binder: &Binder, node: NodeId) -> bool {
    let info = binder.node(node);
    info.kind == STATE || info.role == Role::Decorator && is_state(binder, NodeId(node.0 + 1))
}

/// A test that turns a message down has used it up, so a second one on its topic would miss it.
fn refuse_lost_messages(transitions: &[Transition], binder: &mut Binder) {
    // The topics of such tests so far: with the state that each leads from, and alone.
    let (mut from_state, mut from_some) = (HashSet::new(), HashSet::new());
    for Transition { node, from, takes_any_message, .. } in transitions {
        let topics: Vec<_> = binder.transition_topics(*node).cloned().collect();
        let is_taken = |topic: &&Name| match from {
            Some(_) => {
                [from, &None].iter().any(|&from| from_state.contains(&((*topic).clone(), from)))
            }
            None => from_some.contains(*topic),
        };
        if let Some(topic) = topics.iter().find(is_taken) {
            binder.refuse_node(*node, BuildProblem::MessageUsedUp(topic.to_string()));
        }
        for topic in topics.into_iter().filter(|_| !takes_any_message) {
            from_state.insert((topic.clone(), from));
            from_some.insert(topic);
        }
    }
}

impl Table {
    /// Takes the transitions of the node being bound. Those that name no state are refused.
    pub(super) fn bind(
        binder: &mut Binder,
        mut adjust: impl FnMut(&mut Test, &mut Binder),
    ) -> Self {
        let (children, transitions): (Vec<_>, _) =
            (binder.children().collect(), binder.adopt_transitions());
        let mut states = HashMap::new();
        for (index, &child) in children.iter().enumerate() {
            let name = binder.node(child).label().to_owned();
            if is_state(binder, child) {
                if states.insert(name.clone(), index).is_some() {
                    binder.refuse_node(child, BuildProblem::DuplicateState(name));
                }
            } else if transitions.binary_search_by_key(&child, |it| it.node).is_err() {
                binder.refuse(BuildProblem::NotStates);
            }
        }
        let first_state = states.values().copied().min();
        first_state.is_none().then(|| binder.refuse(BuildProblem::NotStates));
        let topics = |&child| binder.transition_topics(child).cloned().collect();
        let mut table = Self {
            first_state: first_state.unwrap_or(0),
            from: vec![Vec::new(); children.len()],
            topics: children.iter().map(topics).collect(),
            ..Self::default()
        };

        refuse_lost_messages(&transitions, binder);
        for Transition { node, from, to, mut trigger, .. } in transitions {
            let mut find = |name: Name| {
                let unknown =
                    || binder.refuse_node(node, BuildProblem::UnknownState(name.to_string()));
                states.get(&*name).copied().ok_or_else(unknown)
            };
            let (Ok(from), Ok(to)) = (from.map(&mut find).transpose(), find(to)) else { continue };
            if let Trigger::Test(test) = &mut trigger {
                // A test that waits for a message is not polled anyway.
                if binder.transition_topics(node).next().is_none() {
                    adjust(test, binder);
                }
            }
            let list = from.map_or(&mut table.from_any, |from| &mut table.from[from]);
            list.push(table.routes.len() as u32);
            let child = children.partition_point(|&child| child < node);
            table.routes.push(Route { node, child, to, trigger });
        }
        table
    }

    /// The transitions that lead from `state`, as they were written.
    pub(super) fn routes(&self, state: usize) -> impl Iterator<Item = &Route> {
        let any = self.from_any.iter().filter(move |&&it| self.routes[it as usize].to != state);
        let (mut own, mut any) = (self.from[state].iter().peekable(), any.peekable());
        std::iter::from_fn(move || {
            let is_own = own.peek().is_some_and(|own| any.peek().is_none_or(|any| own < any));
            let index = if is_own { own.next() } else { any.next() };
            Some(&self.routes[*index? as usize])
        })
    }

    pub(super) fn tests(&self, state: usize) -> impl Iterator<Item = &Test> {
        self.routes(state).filter_map(Route::test)
    }

    pub(super) fn on_outcome(&self, state: usize, outcome: Outcome) -> Option<&Route> {
        self.routes(state).find(|it| matches!(it.trigger, Trigger::Outcome(on) if on == outcome))
    }

    pub(super) fn find(&self, transition: NodeId) -> Option<&Route> {
        Some(&self.routes[self.routes.binary_search_by_key(&transition, |it| it.node).ok()?])
    }

    /// The topics on which a message can take a transition while the node is in `state`.
    pub(super) fn topics(&self, state: usize) -> impl Iterator<Item = &Name> {
        self.routes(state).map(|it| it.child).chain([state]).flat_map(|child| &self.topics[child])
    }
}
