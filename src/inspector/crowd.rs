//! The crowd view: how many agents are in each node.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use serde::{Deserialize, Serialize};

use super::agent::label_of;
use super::error::RequestError;
use super::search::parse_id;
use super::shape::{ShapeId, Shapes, walk};
use super::state::RouterState;
use super::status::{Seconds, StageStatus};
use crate::AgentId;
use crate::base::lock;
use crate::observe::Census;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct CrowdQuery {
    known: BTreeSet<ShapeId>,
    /// The node whose agents are to be named.
    node: Option<(ShapeId, usize)>,
    /// Limits the whole answer to the agents after this one.
    after: Option<String>,
    /// The agents that the page has been told of, and wants the labels of.
    listed: Vec<String>,
}

#[derive(Serialize)]
pub(super) struct CrowdView {
    status: StageStatus,
    shapes: Shapes,
    trees: BTreeMap<ShapeId, TreeCounts>,
    uncounted: usize,
    is_complete: bool,
    /// Of the oldest count.
    age: Seconds,
    named: Vec<String>,
    /// What the game calls the agents that the page has listed.
    labels: BTreeMap<String, String>,
    /// Whether there may be more than are named.
    is_page_full: bool,
}

#[derive(Default, Serialize)]
struct TreeCounts {
    agents: usize,
    /// Only those that have any.
    nodes: BTreeMap<usize, usize>,
}

pub(super) async fn view<A: Send + 'static, W: 'static>(
    State(RouterState { shared, .. }): State<RouterState<A, W>>,
    Json(query): Json<CrowdQuery>,
) -> Result<Json<CrowdView>, RequestError> {
    let (after, own) = (query.after.as_deref().map(parse_id).transpose()?, Arc::clone(&shared));
    let listed = query.listed.iter().take(Census::MAX_NAMED).map(|id| parse_id(id));
    let listed: Vec<_> = listed.collect::<Result<_, _>>()?;
    let counted = shared.link.call(move |stage| {
        let labels =
            listed.into_iter().filter_map(|id| Some((id.to_string(), label_of(stage, id)?)));
        let labels = labels.collect();
        let mut census_state = lock(&own.census_state);
        let census = match after {
            Some(id) => census_state.list(stage, id),
            None => census_state.advance(stage),
        };
        Ok((StageStatus::of(stage), labels, census))
    });
    let (status, labels, (census, began)) = counted.await?;

    let mut shapes = Shapes::beyond(query.known);
    let (mut trees, mut named) = (BTreeMap::<_, TreeCounts>::new(), BTreeSet::<AgentId>::new());
    for (root, agents) in census.trees() {
        let id = shapes.id_of(&root);
        let counts = trees.entry(id).or_default();
        counts.agents += agents;
        for node in walk(root).filter(|node| census.agents_in(node) > 0) {
            *counts.nodes.entry(node.index()).or_default() += census.agents_in(&node);
            if query.node == Some((id, node.index())) {
                named.extend(census.first_in(&node));
            }
        }
    }
    Ok(Json(CrowdView {
        status,
        shapes,
        trees,
        uncounted: census.uncounted(),
        is_complete: census.is_complete(),
        age: began.elapsed().into(),
        labels,
        is_page_full: named.len() >= Census::MAX_NAMED,
        named: named.iter().take(Census::MAX_NAMED).map(AgentId::to_string).collect(),
    }))
}
