//! What holds on every case, whatever the interpreter says, as far as leaves can tell.

use std::collections::BTreeMap;

use arborway::AgentId;

use super::play::Played;
use crate::generate::spec::{Composite, Decorator, Kind, Spec, Tag, Test};
use crate::generate::{Case, Deed, Line};

/// Where each node of a case is.
pub(super) struct Atlas(BTreeMap<Tag, Place>);

struct Place {
    kind: Kind,
    /// The parent, and which of its children this is.
    parent: Option<(Tag, usize)>,
}

impl Atlas {
    pub(super) fn new(case: &Case) -> Self {
        let mut atlas = Self(BTreeMap::new());
        case.trees.iter().for_each(|tree| atlas.add(tree, None));
        atlas
    }

    fn add(&mut self, node: &Spec, parent: Option<(Tag, usize)>) {
        self.0.insert(node.tag, Place { kind: node.kind, parent });
        for (index, child) in node.children.iter().enumerate() {
            self.add(child, Some((node.tag, index)));
        }
    }

    /// The way up from what logs under `tag`. The cleanup of an `on_stop` is its second child.
    fn above(&self, tag: Tag) -> impl Iterator<Item = (Tag, Kind, usize)> {
        let first = match self.0[&tag].kind {
            Kind::Decorator(Decorator::OnStop { .. }) => Some((tag, 1)),
            _ => self.0[&tag].parent,
        };
        std::iter::successors(first, |(parent, _)| self.0[parent].parent)
            .map(|(parent, index)| (parent, self.0[&parent].kind, index))
    }

    /// Whether the future under `tag` is a leaf, and not a test or a user's own node.
    pub(super) fn is_leaf(&self, tag: Tag) -> bool {
        tag != Test::TAG
            && matches!(
                self.0[&tag].kind,
                Kind::Leaf(_) | Kind::Decorator(Decorator::OnStop { .. })
            )
    }

    fn is_masked(&self, tag: Tag) -> bool {
        self.above(tag).any(|(_, kind, index)| match kind {
            Kind::Decorator(Decorator::Finally | Decorator::OnStop { .. }) => index == 1,
            kind => matches!(kind, Kind::Decorator(Decorator::Uninterruptible)),
        })
    }

    /// Whether `line` may be logged while the leaf `other` is running.
    fn may_overlap(&self, line: &Line, other: Tag) -> bool {
        let is_shared = |fork: Tag| self.above(other).any(|(tag, ..)| tag == fork);
        match self.above(line.tag).find(|(tag, ..)| is_shared(*tag)).map(|(_, kind, _)| kind) {
            Some(Kind::Composite(Composite::Parallel(_) | Composite::OwnJoin)) => true,
            Some(Kind::Decorator(Decorator::Service { .. })) => true,
            Some(Kind::Composite(Composite::ReactiveSequence(_))) => is_effect(line.deed),
            _ => false,
        }
    }
}

fn is_effect(deed: Deed) -> bool {
    matches!(deed, Deed::Effect | Deed::Recall { .. })
}

fn is_start(deed: Deed) -> bool {
    is_effect(deed)
        || matches!(deed, Deed::Step { is_start: true, .. } | Deed::Job)
        || matches!(deed, Deed::Reached("pay" | "doze" | "tidy", _))
}

pub(super) fn check(played: &Played, atlas: &Atlas) -> Result<(), String> {
    futures_end_once_and_branches_never_overlap(played, atlas)?;
    nothing_starts_after_a_stop(played, atlas)
}

fn futures_end_once_and_branches_never_overlap(
    played: &Played,
    atlas: &Atlas,
) -> Result<(), String> {
    let mut open: Vec<(AgentId, Tag)> = Vec::new();
    for line in played.lines().chain(&played.aftermath) {
        let place = open.iter().position(|future| *future == (line.agent, line.tag));
        match (line.deed, place) {
            (Deed::Opened, Some(_)) if line.tag != Test::TAG => {
                return Err(format!("{line:?} comes before the node's last future is dropped"));
            }
            (Deed::Opened, _) => open.push((line.agent, line.tag)),
            (Deed::Dropped, None) => return Err(format!("{line:?} drops a future twice")),
            (Deed::Dropped, Some(place)) => _ = open.remove(place),
            _ => {}
        }
        let overlaps = |&&(agent, tag): &&(AgentId, Tag)| {
            agent == line.agent
                && tag != line.tag
                && atlas.is_leaf(tag)
                && !atlas.may_overlap(line, tag)
        };
        if !matches!(line.deed, Deed::Dropped | Deed::Tested)
            && atlas.is_leaf(line.tag)
            && let Some((_, old)) = open.iter().find(overlaps)
        {
            return Err(format!("{line:?} comes before #{old} has ended"));
        }
    }
    open.first().map_or(Ok(()), |future| Err(format!("{future:?} is never dropped")))
}

fn nothing_starts_after_a_stop(played: &Played, atlas: &Atlas) -> Result<(), String> {
    for &(earlier, agent) in &played.stops {
        let mut later = played.lines().skip(earlier);
        let is_late =
            |line: &&Line| line.agent == agent && is_start(line.deed) && !atlas.is_masked(line.tag);
        if let Some(line) = later.find(is_late) {
            return Err(format!("{line:?} comes after a stop"));
        }
    }
    Ok(())
}
