//! A tree as plain data. Lengths of time are in frames.

use arborway::Outcome;
use arborway::node::Stops;

#[derive(Clone, Debug)]
pub(crate) enum Spec {
    Leaf(Leaf),
    Decorated(Decorator, Box<Spec>),
    /// Over two children it is built from a tuple, and otherwise from a `Vec`.
    Composite(Composite, Vec<Spec>),
}

#[derive(Clone, Debug)]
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
    Wait {
        frames: u32,
        jitter: u32,
    },
    WaitWithInput(usize),
    WaitFromKey,
    WaitUntil {
        test: Test,
        every: Option<u32>,
    },
    Step {
        frames: u32,
        outcome: Outcome,
        start_if: Option<usize>,
        blocked_by: Option<usize>,
        cancel: Option<u32>,
    },
    /// A named wait, inside a shield or not, and another to wind down.
    Cast {
        frames: u32,
        outcome: Outcome,
        cleanup: u32,
        is_shielded: bool,
    },
    /// Records its progress after each leg of two frames.
    Patrol {
        legs: u32,
    },
    /// Never ends, and does not listen.
    Deaf,
    /// A ticket, which the world answers or fails after `frames`.
    Request {
        frames: u32,
        succeeds: bool,
    },
    /// Spawns an owned agent that lives for `frames`, and waits until it has left.
    Summon {
        frames: u32,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Test {
    Key(usize, bool),
    EitherKey(usize, usize),
    Input(usize),
    /// Async: gives the input `answer` once the input `gate` is on.
    Slow {
        gate: usize,
        answer: usize,
    },
    /// Ends with an error while the input is on, and otherwise fails.
    Broken(usize),
}

/// How often a node looks again.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Pace {
    Default,
    Every(u32),
    OnDemand,
}

#[derive(Clone, Debug)]
pub(crate) enum Decorator {
    Invert,
    ForceSuccess,
    ForceFailure,
    Timeout {
        frames: u32,
        outcome: Outcome,
        lets_finish: bool,
        within: Option<u32>,
    },
    AtLeast {
        frames: u32,
        holds_failure: bool,
    },
    Cooldown {
        frames: u32,
        after_child: bool,
        resets: bool,
        fails: bool,
    },
    Chance,
    Once {
        then_skips: bool,
    },
    Forever,
    Repeat {
        laps: Option<u32>,
        despite_failure: bool,
    },
    RepeatUntilFailure,
    RepeatUntil(Test),
    Retry {
        attempts: Option<u32>,
        backoff: u32,
    },
    /// Fails after this many checks.
    RunWhile(u32),
    Service {
        service: Box<Spec>,
        every: Option<u32>,
    },
    /// On the case's one pool, of one place.
    Limit {
        fails: bool,
    },
    Finally(Box<Spec>),
    OnStop {
        frames: u32,
    },
    OnError(Box<Spec>),
    Uninterruptible,
    Grace(u32),
    Guard {
        test: Test,
        stops: Stops,
        every: Option<u32>,
        within: Option<u32>,
    },
    /// A user's own: waits, and then runs the child.
    OwnDelay(u32),
    /// A user's own: drops the child's future at a limit.
    OwnTimeout(u32),
}

#[derive(Clone, Debug)]
pub(crate) enum Composite {
    Sequence,
    Selector,
    RandomSequence,
    RandomSelector {
        is_weighted: bool,
    },
    Reactive {
        selects: bool,
        pace: Pace,
        within: Option<u32>,
    },
    /// Picks by the number of inputs that are on.
    Switch {
        pace: Pace,
        within: Option<u32>,
    },
    /// Scores each of three children by its input.
    Utility {
        pace: Pace,
        margin: f32,
    },
    /// Over two or three children.
    IfThen,
    /// Over two children.
    WhileDo,
    Parallel {
        kind: Parallel,
        fail_at: Option<usize>,
        waits_for_all: bool,
        within: Option<u32>,
    },
    /// A user's own sequence.
    OwnSequence,
    /// A user's own join.
    OwnJoin,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Parallel {
    Race,
    RaceOk,
    Join,
    TryJoin,
    Successes(usize),
}

impl Decorator {
    /// Its second child.
    fn branch(&self) -> Option<&Spec> {
        match self {
            Self::Service { service: branch, .. }
            | Self::Finally(branch)
            | Self::OnError(branch) => Some(branch),
            _ => None,
        }
    }
}

impl Spec {
    pub(crate) fn awaits_mail(&self) -> bool {
        match self {
            Self::Leaf(leaf) => matches!(leaf, Leaf::Receive),
            Self::Decorated(decorator, child) => {
                child.awaits_mail() || decorator.branch().is_some_and(Self::awaits_mail)
            }
            Self::Composite(_, children) => children.iter().any(Self::awaits_mail),
        }
    }

    /// Whether it is a guard that needs its composite to watch it.
    fn stops_lower(&self) -> bool {
        matches!(self, Self::Decorated(Decorator::Guard { stops, .. }, _) if !matches!(stops, Stops::Nothing | Stops::Own))
    }

    /// Trees that are one step simpler, for shrinking a case that fails.
    pub(crate) fn simpler(&self) -> Vec<Self> {
        match self {
            Self::Leaf(Leaf::Idle) => Vec::new(),
            Self::Leaf(_) => vec![Self::Leaf(Leaf::Idle)],
            Self::Decorated(decorator, child) => {
                let wrap = |child| Self::Decorated(decorator.clone(), Box::new(child));
                let mut simpler = vec![Self::Leaf(Leaf::Idle), (**child).clone()];
                simpler.extend(decorator.branch().cloned());
                simpler.extend(child.simpler().into_iter().map(wrap));
                simpler
            }
            Self::Composite(composite, children) => {
                let mut simpler = children.clone();
                simpler.retain(|child| !child.stops_lower());
                for (index, child) in children.iter().enumerate() {
                    simpler.extend(child.simpler().into_iter().map(|child| {
                        let mut children = children.clone();
                        children[index] = child;
                        Self::Composite(composite.clone(), children)
                    }));
                }
                simpler
            }
        }
    }
}
