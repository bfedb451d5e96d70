//! A tree as plain data. Lengths of time are in frames.

use std::fmt;

use arborway::Outcome;
use arborway::node::Stops;

/// Tells a node from the others of its case, and stays the same as the case is shrunk.
pub(crate) type Tag = u16;

#[derive(Clone)]
pub(crate) struct Spec {
    pub(crate) tag: Tag,
    pub(crate) kind: Kind,
    pub(crate) children: Vec<Spec>,
    /// Which of the [static types](super::typed) it is built as, if it fits that. Otherwise each of
    /// its children is boxed.
    pub(super) shape: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    Leaf(Leaf),
    Decorator(Decorator),
    Composite(Composite),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Leaf {
    Test(Test),
    Succeed,
    Fail,
    Idle,
    /// Writes a line to the log.
    Effect(Outcome),
    SetKey(usize, bool),
    /// Logs a roll of the agent's generator, a count in the node's memory and the caught error.
    Recall,
    Recheck,
    /// Mails the stage's first agent.
    Send,
    Receive,
    /// Reads all that are waiting.
    ReceiveAll,
    Wait {
        frames: u32,
        jitter: u32,
    },
    /// Five frames if the input is on, and otherwise two.
    WaitWithInput(usize),
    /// Three frames.
    WaitFromKey,
    WaitUntil {
        test: Test,
        every: Option<u32>,
    },
    Step(Stepper),
    Cast(Cast),
    /// Records its progress after each leg of two frames.
    Patrol {
        legs: u32,
    },
    /// An async leaf with a leg on every frame.
    Stroll {
        legs: u32,
        chore: Option<Chore>,
    },
    /// Listens by its stop token, and then winds down for so long.
    Vigil {
        cleanup: u32,
    },
    /// Never ends, and does not listen.
    Deaf,
    /// A ticket, which the world answers or fails after `frames`.
    Request {
        frames: u32,
        succeeds: bool,
    },
    /// Spawns an owned agent, and waits until it has left.
    Summon {
        frames: u32,
    },
    /// As many frames as the agent's data says. It is the whole tree of a summoned agent.
    Linger,
}

/// A `step` leaf that logs each call.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stepper {
    pub(crate) frames: u32,
    pub(crate) outcome: Outcome,
    pub(crate) start_if: Option<usize>,
    pub(crate) blocked_by: Option<usize>,
    pub(crate) cancel: Option<u32>,
    pub(crate) chore: Option<Chore>,
}

/// What a busy leaf does to the nodes around it, on every other frame.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Chore {
    Toggle(usize),
    Recheck,
}

/// An async leaf: perhaps two frames in a shield, then a wait, and if stopped another.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cast {
    pub(crate) frames: u32,
    pub(crate) outcome: Outcome,
    pub(crate) cleanup: u32,
    pub(crate) is_shielded: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Test {
    /// `Key::is`, whose runs leave no trace.
    Key(usize, bool),
    /// The same by `Key::matches`, which logs them.
    KeyMatches(usize, bool),
    /// The first is on, or the second is off.
    EitherKey(usize, usize),
    Input(usize),
    /// The same, written for another world.
    Projected(usize),
    /// Async: gives the input `answer` once the input `gate` is on.
    Slow {
        gate: usize,
        answer: usize,
    },
    /// An effect that ends with an error while the input is on, and otherwise fails.
    Broken(usize),
}

/// How often a node looks again.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Pace {
    Default,
    Every(u32),
    OnDemand,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Decorator {
    Invert,
    ForceSuccess,
    ForceFailure,
    Timeout(Timeout),
    AtLeast {
        frames: u32,
        holds_failure: bool,
    },
    Cooldown(Cooldown),
    /// Of [`CHANCE`].
    Chance,
    Once {
        then_skips: bool,
    },
    FreshMemory,
    Forever,
    Repeat(Repeat),
    RepeatUntilFailure,
    /// The second child is the test.
    RepeatUntil,
    /// The rest grows from `backoff` to [`LONGEST_BACKOFF`].
    Retry {
        attempts: Option<u32>,
        backoff: u32,
    },
    /// Fails after this many checks.
    RunWhile(u32),
    /// The second child is the service.
    Service {
        every: Option<u32>,
    },
    /// On the case's one pool, of one place.
    Limit {
        fails: bool,
    },
    /// The second child is the cleanup.
    Finally,
    OnStop {
        frames: u32,
    },
    /// The second child takes over.
    OnError,
    Uninterruptible,
    Grace(u32),
    Guard(Guard),
    /// A user's own: waits, and then runs the child.
    OwnDelay(u32),
    /// A user's own: drops the child's future at a limit.
    OwnTimeout(u32),
}

pub(crate) const CHANCE: f64 = 0.7;
pub(crate) const LONGEST_BACKOFF: u32 = 5;
pub(crate) const WEIGHTS: [f64; 3] = [3.0, 1.0, 0.0];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Timeout {
    pub(crate) frames: u32,
    pub(crate) outcome: Outcome,
    pub(crate) lets_finish: bool,
    pub(crate) within: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Cooldown {
    pub(crate) frames: u32,
    pub(crate) after_child: bool,
    pub(crate) resets: bool,
    pub(crate) fails: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Repeat {
    pub(crate) laps: Option<u32>,
    pub(crate) despite_failure: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Guard {
    pub(crate) test: Test,
    pub(crate) stops: Stops,
    pub(crate) every: Option<u32>,
    pub(crate) within: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Composite {
    Sequence,
    Selector,
    KeepPlace {
        after_failure: bool,
    },
    RandomSequence,
    /// By [`WEIGHTS`], or evenly.
    RandomSelector {
        is_weighted: bool,
    },
    ReactiveSequence(Rechecks),
    ReactiveSelector(Rechecks),
    /// Picks by the number of inputs that are on.
    Switch(Rechecks),
    /// Scores each of three children by its input: a half, or nothing.
    Utility {
        rechecks: Rechecks,
        margin: f32,
    },
    /// Over two or three children.
    IfThen,
    /// Over two children.
    WhileDo,
    Parallel(Parallel),
    /// Each child is a `State`.
    States(States),
    /// The node that `States` puts over a state's body.
    State,
    /// A user's own: runs each child until one does not succeed.
    OwnSequence,
    /// A user's own: runs all to their ends, and ends as the first that did not succeed.
    OwnJoin,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Rechecks {
    pub(crate) pace: Pace,
    pub(crate) within: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct States {
    pub(crate) transitions: [Option<Transition>; 4],
    pub(crate) every: Option<u32>,
    pub(crate) within: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Transition {
    pub(crate) from: Option<usize>,
    pub(crate) to: usize,
    pub(crate) on: Trigger,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Trigger {
    Test(Test),
    Mail,
    Outcome(Outcome),
}

impl States {
    /// The transitions among `len` states, which may be fewer than they were grown for.
    pub(crate) fn among(self, len: usize) -> impl Iterator<Item = Transition> {
        self.transitions.into_iter().flatten().map(move |Transition { from, to, on }| Transition {
            from: from.map(|from| from % len),
            to: to % len,
            on,
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Parallel {
    pub(crate) goal: Goal,
    pub(crate) fail_at: Option<usize>,
    pub(crate) waits_for_all: bool,
    pub(crate) within: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Goal {
    Race,
    RaceOk,
    Join,
    TryJoin,
    Successes(usize),
}

impl Guard {
    pub(crate) fn stops_lower(self) -> bool {
        !matches!(self.stops, Stops::Nothing | Stops::Own)
    }
}

impl Spec {
    pub(crate) const fn new(kind: Kind, children: Vec<Self>) -> Self {
        Self { tag: 0, kind, children, shape: None }
    }

    pub(crate) const fn leaf(leaf: Leaf) -> Self {
        Self::new(Kind::Leaf(leaf), Vec::new())
    }

    /// Visits this node and all beneath it, parents first.
    pub(crate) fn edit(&mut self, change: &mut impl FnMut(&mut Self)) {
        change(self);
        self.children.iter_mut().for_each(|child| child.edit(change));
    }

    /// This node and all beneath it, parents first.
    pub(crate) fn nodes(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.children.iter().flat_map(Self::nodes)).collect()
    }

    pub(crate) fn awaits_mail(&self) -> bool {
        let receives = |it: &&Self| matches!(it.kind, Kind::Leaf(Leaf::Receive | Leaf::ReceiveAll));
        self.has_transition_on_mail() || self.nodes().iter().any(receives)
    }

    /// Whether this node or one beneath it does.
    pub(crate) fn has_transition_on_mail(&self) -> bool {
        self.nodes().iter().any(|node| match node.kind {
            Kind::Composite(Composite::States(rule)) => {
                rule.among(1).any(|it| matches!(it.on, Trigger::Mail))
            }
            _ => false,
        })
    }

    /// The guards at the top of this branch that need a composite to watch them, outermost first.
    pub(crate) fn watched_guards(&self) -> impl Iterator<Item = (Tag, Guard)> {
        let decorators = std::iter::successors(Some(self), |node| match node.kind {
            Kind::Decorator(_) => node.children.first(),
            _ => None,
        });
        decorators.filter_map(|node| match node.kind {
            Kind::Decorator(Decorator::Guard(guard)) if guard.stops_lower() => {
                Some((node.tag, guard))
            }
            _ => None,
        })
    }

    fn outline(&self, depth: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind: &dyn fmt::Debug = match &self.kind {
            Kind::Leaf(leaf) => leaf,
            Kind::Decorator(decorator) => decorator,
            Kind::Composite(composite) => composite,
        };
        write!(f, "{:indent$}#{} {kind:?}", "", self.tag, indent = depth * 2)?;
        self.shape.iter().try_for_each(|shape| write!(f, ", as shape {shape}"))?;
        writeln!(f)?;
        self.children.iter().try_for_each(|child| child.outline(depth + 1, f))
    }
}

impl fmt::Display for Spec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.outline(1, f)
    }
}
