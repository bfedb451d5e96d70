//! Turning a heap of nodes into a tree: numbering them, checking them and linking guards.

mod transitions;

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::sync::Arc;

use super::shape::Shape;
use crate::base::Name;
use crate::engine::context::agent::TreeInfo;
use crate::engine::context::plan::Levels;
use crate::engine::context::private_keys::{PrivateKey, PrivateKeys};
use crate::engine::context::projection::{Projection, Projections};
use crate::engine::recheck::pace::Pace;
use crate::engine::recheck::test::Test;
use crate::engine::recheck::transition::Transition;
use crate::engine::recheck::watcher::Watcher;
use crate::engine::state::block::{Layout, Link, Needs, OwnedType, PlainType};
use crate::engine::state::wide;
use crate::engine::walk::active::Concurrency;
use crate::engine::walk::entry::{AnyRule, Entry};
use crate::model::build_error::{BuildError, BuildProblem, MAX_DEPTH, MAX_NODES};
use crate::model::cue::CueSource;
use crate::model::identity;
use crate::model::node_id::{NodeId, Span};
use crate::model::outline::{Names, NodeInfo, Outline, Role};

/// Visits each node once, parents first.
#[derive(Default)]
pub(crate) struct Binder {
    /// All three are by id.
    nodes: Vec<NodeInfo>,
    needs: Vec<Needs>,
    drafts: Vec<Draft>,
    /// The nodes that are open, with the number of children that each has so far.
    open: Vec<(NodeId, usize)>,
    /// Guards that are looking for a composite, in tree order.
    watchers: Vec<Watcher>,
    /// Transitions that their parents have yet to take, in tree order.
    transitions: Vec<Transition>,
    /// The leaves that wait for a message, in tree order.
    readers: Vec<Reader>,
    private_keys: Vec<(NodeId, PrivateKey)>,
    watched_keys: Vec<Name>,
    /// The keys read so far, and the number of nodes that depend on nothing else.
    keys: Vec<Name>,
    pure_nodes: usize,
    /// Those two counts where the test that is being bound began, innermost last.
    tests: Vec<(NodeId, usize, usize)>,
    problem: Option<(NodeId, BuildProblem)>,
}

struct Reader {
    node: NodeId,
    topic: Name,
    is_for_transition: bool,
}

/// An [`Entry`] in the making.
#[derive(Default)]
struct Draft {
    rule: Option<Box<dyn AnyRule>>,
    test: Option<NodeId>,
    watched_tests: Vec<NodeId>,
    projection: Option<Projection>,
    /// Whether it runs code that may take time, and which no probe can run.
    runs_user_code: bool,
    may_be_tried: bool,
    has_mark: bool,
    has_task: bool,
    is_instant: bool,
    is_wide: bool,
    is_parallel: bool,
    /// Whether it is polled with a waker other than the agent's.
    is_below_wide: bool,
    is_in_test: bool,
    saves_owned: bool,
}

/// # For nodes
impl Binder {
    pub(crate) fn open(
        &mut self,
        names: &Names,
        kind: &'static str,
        shape: Shape,
        children: usize,
    ) {
        let (id, parent) = (NodeId(self.nodes.len() as u32), self.open.last().map(|it| it.0));
        let is_concurrent = shape.concurrency() == Concurrency::Any;
        let span = Span { start: id, end: id };
        let (role, names) = (shape.role(), names.clone());
        let (ordinal, identity, cues) = (None, 0, CueSource::None);
        self.nodes.push(NodeInfo { kind, role, names, parent, span, ordinal, identity, cues });

        let is_wide = is_concurrent && children > wide::THRESHOLD;
        self.needs.push(Needs { parent, is_concurrent, has_records: is_wide, ..Needs::default() });
        let above = parent.map(|parent| &self.drafts[parent.index()]);
        let is_below_wide = above.is_some_and(|above| above.is_wide || above.is_below_wide);
        let is_in_test = above.is_some_and(|above| above.is_in_test || above.test == Some(id));
        let is_parallel = is_concurrent;
        self.drafts.push(Draft {
            is_wide,
            is_parallel,
            is_below_wide,
            is_in_test,
            ..Draft::default()
        });

        self.open.push((id, 0));
        if self.open.len() > MAX_DEPTH as usize {
            self.refuse(BuildProblem::TooDeep);
        } else if self.nodes.len() > MAX_NODES {
            self.refuse(BuildProblem::TooLarge);
        }
    }

    /// The next node is the test of the one being bound.
    pub(crate) fn begin_test(&mut self) {
        let test = NodeId(self.nodes.len() as u32);
        self.draft().test = Some(test);
        self.tests.push((test, self.pure_nodes, self.keys.len()));
    }

    pub(crate) fn close(
        &mut self,
        rule: Box<dyn AnyRule>,
        state: PlainType,
        saved: Option<OwnedType>,
    ) {
        let id = self.current();
        let needs = &mut self.needs[id.index()];
        (needs.state, needs.owned) = (Some(state), saved.or(needs.owned));
        (self.draft().rule, self.draft().saves_owned) = (Some(rule), saved.is_some());
        self.leave();
    }

    /// Adds a leaf that has no rule, and for which the tree is refused.
    pub(crate) fn refuse_leaf(&mut self, names: &Names, kind: &'static str, problem: BuildProblem) {
        self.open(names, kind, Shape::Leaf, 0);
        self.refuse(problem);
        self.leave();
    }

    fn leave(&mut self) {
        let id = self.current();
        self.nodes[id.index()].span.end = NodeId(self.nodes.len() as u32);
        // A guard looks for its composite through decorators, but only from the child they wrap.
        match self.nodes[id.index()].role {
            Role::Decorator => self.refuse_watchers(self.nodes[id.index() + 1].span.end),
            Role::Leaf | Role::Composite => self.refuse_watchers(id),
        }
        self.open.pop();
        if let Some((_, siblings)) = self.open.last_mut() {
            let rising = self.watchers.iter_mut().rev();
            for watcher in rising.take_while(|watcher| watcher.guard() >= id) {
                watcher.branch = *siblings;
                self.drafts[id.index()].watched_tests.push(watcher.test.id);
            }
            *siblings += 1;
        }
    }

    /// Lays the tree out. `tree` is given what the tree knows of itself.
    pub(crate) fn finish<T>(
        mut self,
        name: Name,
        tree: impl FnOnce(TreeInfo) -> T,
    ) -> Result<Layout<Entry, T>, BuildError> {
        self.refuse_watchers(NodeId::ROOT);
        if let Some(orphan) = self.transitions.first() {
            self.problem.get_or_insert((orphan.node, BuildProblem::NoStates));
        }
        let projections = self.projections();
        self.private_keys.sort_by_key(|&(call, _)| call);
        let mut outline = Outline::new(name, self.nodes);
        identity::assign(&mut outline);
        if let Some((node, problem)) = self.problem.or_else(|| duplicate_id(&outline)) {
            return Err(BuildError { path: outline.path(node), problem });
        }
        let marked: Box<[_]> =
            outline.ids().filter(|id| self.drafts[id.index()].has_mark).collect();
        let mut levels_with_more = BTreeSet::new();
        let entry = |id: NodeId, levels: Range<usize>| {
            let (draft, span) =
                (std::mem::take(&mut self.drafts[id.index()]), outline.node(id).span);
            let marks_before = |node| marked.partition_point(|&marked| marked < node);
            let is_direct = !draft.is_wide && !draft.is_below_wide && !draft.is_in_test;
            // A test that is under way is not saved.
            let [saves_owned, saves_records] =
                [draft.saves_owned, draft.has_task].map(|it| it && !draft.is_in_test);
            levels_with_more.extend((saves_owned || saves_records).then_some(levels.start));
            Entry {
                rule: draft.rule.expect("every node has been closed"),
                span,
                level: if is_direct { bits(levels.start..levels.start + 1) } else { Levels::NONE },
                levels: bits(levels),
                marks: marks_before(span.start)..marks_before(span.end),
                test: draft.test,
                watched_tests: draft.watched_tests.into(),
                is_wide: draft.is_wide,
                is_parallel: draft.is_parallel,
                is_instant: draft.is_instant,
                may_be_tried: draft.may_be_tried,
                saves_owned,
                saves_records,
            }
        };
        Ok(Layout::new(&self.needs, marked.len(), entry).of(tree(TreeInfo {
            outline: Arc::new(outline),
            watched_keys: self.watched_keys.into(),
            marked_nodes: marked,
            levels_with_more: levels_with_more.into_iter().collect(),
            projections,
            private_keys: PrivateKeys(self.private_keys),
        })))
    }

    /// A node that asks for the tree's own types is lent the whole, so no projection may give those.
    fn projections(&mut self) -> Projections {
        let own = self.drafts.iter().map(|draft| draft.projection.clone());
        let projections = Projections::new(self.nodes.iter().map(|node| node.parent).zip(own));
        let is_hidden = |(node, draft): &(u32, &Draft)| {
            let outermost = || projections.over(NodeId(*node)).last().map(|(_, it)| it.from);
            draft.projection.as_ref().is_some_and(|own| Some(own.to) == outermost())
        };
        if let Some((node, _)) = (0..).zip(&self.drafts).find(is_hidden) {
            self.problem.get_or_insert((NodeId(node), BuildProblem::ProjectionToSameTypes));
        }
        projections
    }

    fn draft(&mut self) -> &mut Draft {
        let id = self.current();
        &mut self.drafts[id.index()]
    }

    fn split_watchers(&mut self, from: NodeId) -> Vec<Watcher> {
        let at = self.watchers.partition_point(|w| w.guard() < from);
        self.watchers.split_off(at)
    }

    fn refuse_watchers(&mut self, from: NodeId) {
        if let Some(orphan) = self.split_watchers(from).first() {
            let problem = (orphan.guard(), BuildProblem::NoComposite);
            self.problem.get_or_insert(problem);
        }
    }
}

/// # For rules
impl Binder {
    /// The node being bound.
    pub(crate) fn current(&self) -> NodeId {
        self.open.last().map_or(NodeId::ROOT, |&(id, _)| id)
    }

    /// Reports a problem with the node being bound. The first problem stands.
    pub(crate) fn refuse(&mut self, problem: BuildProblem) {
        self.refuse_node(self.current(), problem);
    }

    /// The children of the node being bound.
    pub(crate) fn children(&self) -> impl Iterator<Item = NodeId> {
        let within = |id: NodeId| (id.index() < self.nodes.len()).then_some(id);
        let first = within(NodeId(self.current().0 + 1));
        std::iter::successors(first, move |child| within(self.node(*child).span.end))
    }

    pub(crate) fn node(&self, id: NodeId) -> &NodeInfo {
        &self.nodes[id.index()]
    }

    /// Reports a problem with a node that has been bound.
    pub(crate) fn refuse_node(&mut self, node: NodeId, problem: BuildProblem) {
        self.problem.get_or_insert((node, problem));
    }

    /// Declares that the node being bound depends on nothing but its children and these keys.
    pub(crate) fn depends_only_on(&mut self, keys: &[Name]) {
        self.pure_nodes += 1;
        self.keys.extend_from_slice(keys);
    }

    /// Declares that the rule's `at_once` always gives an outcome.
    pub(crate) fn ends_at_once(&mut self) {
        self.draft().is_instant = true;
    }

    /// Declares that a node whose children can run at once has only one branch at a time.
    #[cfg(feature = "xml")]
    pub(crate) fn runs_one_branch(&mut self) {
        self.draft().is_parallel = false;
    }

    /// Gives the node a mark, which outlasts its runs.
    pub(crate) fn keep_mark(&mut self) {
        self.draft().has_mark = true;
    }

    /// Gives the node an owned value that is not saved.
    pub(crate) fn keep_owned(&mut self, owned: OwnedType) {
        let id = self.current();
        self.needs[id.index()].owned = Some(owned);
    }

    /// Gives the node a future, and records beside it.
    pub(crate) fn keep_task(&mut self, future: OwnedType) {
        self.keep_owned(future);
        self.allow_own_cues();
        self.draft().has_task = true;
        let id = self.current();
        self.needs[id.index()].has_records = true;
    }

    /// Lets the node's user code set cues.
    pub(crate) fn allow_own_cues(&mut self) {
        let id = self.current();
        self.nodes[id.index()].cues = CueSource::Own;
        self.draft().runs_user_code = true;
    }

    /// Has the decorator show a cue while its child runs.
    pub(crate) fn show_cue(&mut self, key: &'static str, value: &[u8]) {
        let id = self.current();
        if self.draft().is_in_test || self.drafts[id.index() + 1].is_instant {
            self.refuse(BuildProblem::CueNeverShown);
        }
        self.nodes[id.index()].cues = CueSource::Fixed { key, value: value.into() };
    }

    /// Has the nodes beneath this decorator lent what `projection` gives.
    pub(crate) fn project(&mut self, projection: &Projection) {
        self.draft().projection = Some(projection.clone());
    }

    /// Declares a key that belongs to this call of a subtree.
    pub(crate) fn own_key(&mut self, key: &PrivateKey) {
        self.private_keys.push((self.current(), key.clone()));
    }

    /// Declares that the composite may try a user's node in one of its earlier children by running
    /// it, beside the child that is running. Only if it has such a node do they get room for that.
    #[cfg(feature = "xml")]
    pub(crate) fn try_by_running(&mut self) {
        let (id, last) = (self.current(), self.children().last().map_or(0, NodeId::index));
        for draft in self.drafts.iter_mut().take(last).skip(id.index() + 1) {
            if draft.runs_user_code && !draft.is_in_test {
                (draft.may_be_tried, draft.has_mark) = (true, true);
                self.needs[id.index()].is_concurrent = true;
            }
        }
    }

    /// Numbers the keys that the node's pace watches.
    pub(crate) fn bind_pace(&mut self, pace: &mut Pace) {
        if let Pace::Tuned(_, node) = pace {
            *node = self.current();
        }
        let Pace::Keys(keys) = pace else { return };
        let is_below_wide = self.draft().is_below_wide;
        let known = &mut self.watched_keys;
        let mut bit = |name: &Name| {
            let place = known.iter().position(|known| known == name).unwrap_or(known.len());
            let bit = 1u16.checked_shl(place as u32).filter(|_| !is_below_wide)?;
            known.extend((place == known.len()).then(|| name.clone()));
            Some(bit)
        };
        let bits = keys.names.iter().try_fold(0, |bits, name| Some(bits | bit(name)?));
        keys.watch = bits.ok_or(self.current());
    }

    /// Completes the node's test, which has just been bound.
    pub(crate) fn bind_test(&mut self, test: &mut Test) {
        let (id, pure_nodes, keys) = self.tests.pop().expect("the node has a test");
        let is_pure = self.nodes.len() - id.index() == self.pure_nodes - pure_nodes;
        (test.id, test.guard) = (id, self.current());
        test.is_instant = self.drafts[id.index()].is_instant;
        self.needs[id.index()].link = if test.is_instant { Link::InstantTest } else { Link::Test };
        test.pace = match &test.interval {
            Some(interval) => Pace::every(interval.clone()),
            None if is_pure => Pace::keys(self.keys[keys..].into()),
            None => Pace::EVERY_FRAME,
        };
        self.bind_pace(&mut test.pace);
    }

    /// Has the nearest composite above watch a guard's test while other branches run.
    pub(crate) fn watch(&mut self, test: &Test, restarts: bool) {
        // An outer guard is bound after the inner ones, but comes before them in tree order.
        let at = self.watchers.partition_point(|w| w.guard() < test.guard);
        self.watchers.insert(at, Watcher { test: test.clone(), branch: 0, restarts });
    }

    /// Takes the guards of this composite's branches.
    pub(crate) fn adopt_watchers(&mut self) -> Box<[Watcher]> {
        let (composite, watchers) = (self.current(), self.split_watchers(self.current()));
        watchers.iter().for_each(|it| self.needs[it.test.id.index()].parent = Some(composite));
        watchers.into()
    }
}

/// Those of `levels` that have a bit.
fn bits(levels: Range<usize>) -> Levels {
    let below = |level: usize| 1u64.unbounded_shl(level.min(32) as u32) - 1;
    Levels((below(levels.end) & !below(levels.start)) as u32)
}

fn duplicate_id(outline: &Outline) -> Option<(NodeId, BuildProblem)> {
    let mut taken = HashSet::new();
    outline.ids().find_map(|node| {
        let id = outline.node(node).names.stable_id.as_ref()?;
        (!taken.insert(id)).then(|| (node, BuildProblem::DuplicateId(id.to_string())))
    })
}
