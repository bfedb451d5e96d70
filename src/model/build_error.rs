//! Why a tree cannot be built.

/// How deep a tree may nest. Polling recurses, so this bounds the stack that it needs.
pub(crate) const MAX_DEPTH: u32 = 512;
/// How many nodes a tree may have.
pub(crate) const MAX_NODES: usize = 1 << 20;

/// A tree cannot be built as it is written.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{path}: {problem}")]
#[non_exhaustive]
pub struct BuildError {
    /// The path of the node at fault.
    pub path: String,
    /// What is wrong with it.
    pub problem: BuildProblem,
}

/// What is wrong with a node.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum BuildProblem {
    /// A chance is outside `0.0..=1.0`, or NaN.
    #[error("a chance must be from 0 to 1, not {0}")]
    Chance(f64),
    /// A weight is negative, infinite or NaN.
    #[error("a weight must be finite and not negative, not {0}")]
    Weight(f64),
    /// A margin of hysteresis is negative or NaN.
    #[error("a margin must not be negative or NaN, but is {0}")]
    Margin(f64),
    /// A list that needs one item for each child has another length.
    #[error("{given} weights or scores were given for {children} children")]
    #[non_exhaustive]
    Mismatch {
        /// The length of the list.
        given: usize,
        /// The number of children.
        children: usize,
    },
    /// A parallel's count is zero or more than its children.
    #[error("a count of {count} is impossible with {children} children")]
    #[non_exhaustive]
    Count {
        /// The count asked for.
        count: usize,
        /// The number of children.
        children: usize,
    },
    /// A guard stops lower priorities, but has no siblings to stop.
    #[error("a rule that stops lower priorities needs a sequence, selector or parallel above it")]
    NoComposite,
    /// A transition names a state that its `states` does not have.
    #[error("there is no state `{0}`")]
    UnknownState(String),
    /// Two states of one `states` have one name.
    #[error("there is a state `{0}` already")]
    DuplicateState(String),
    /// A `states` has no state, or a child that is neither a state nor a transition.
    #[error("`states` needs at least one state, and no children but states and transitions")]
    NotStates,
    /// A transition is not a child of a `states`.
    #[error("a transition must be directly under `states`")]
    NoStates,
    /// A transition waits for an outcome that no state is seen to end with.
    #[error("a state that is stopped has no outcome, so this transition is never taken")]
    OutcomeNeverSeen,
    /// A transition's test has a timer, which would start again with each state and after a move.
    #[error("a test's timer is not kept; give the state a `timeout`, and leave it on that outcome")]
    TimerInTransition,
    /// A transition reads a topic whose messages an earlier one may turn down, and so use up.
    #[error(
        "an earlier test uses up the messages on `{0}`; read them once, and test what they set"
    )]
    MessageUsedUp(String),
    /// A projection gives the agent and world types of the whole tree.
    #[error("a projection must give other types than the tree's own; try a newtype")]
    ProjectionToSameTypes,
    /// A limit's pool has no places, so nothing could ever pass it.
    #[error("a pool must have at least one place")]
    EmptyPool,
    /// A cue is on a node that ends at once, or in a test, so it would never be shown.
    #[error("a cue needs a node that lasts and is not a test; try `at_least` before it")]
    CueNeverShown,
    /// A cue's `Serialize` failed.
    #[error("the cue does not encode: {0}")]
    CueValue(String),
    /// Two nodes have one stable id.
    #[error("the id `{0}` is already taken")]
    DuplicateId(String),
    /// The tree nests more than 512 deep.
    #[error("the tree nests more than {MAX_DEPTH} deep")]
    TooDeep,
    /// The tree has more than 1,048,576 nodes.
    #[error("the tree has more than {MAX_NODES} nodes")]
    TooLarge,
}
