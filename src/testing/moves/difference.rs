//! What a check found, and what to do about it.

use std::fmt;

use super::text::excerpts;

const AFTER_A_MOVE: &str = "\
After a move, an `action` starts again from the top. Do what must happen once in `cx.once`, wait \
with `cx.wait_named`, and keep a message with `cx.once_async`; or write the leaf as a `routine` or \
a `step`. A field that is not saved is lost, and a ticket is issued again: answer it in \
`answer_at`, and leave it out with `compare_world`.";

const REFUSED: &str = "\
Agents, keys and messages must load as they were saved. If a tree is missing, give it to \
`other_trees`.";

const BY_ITSELF: &str = "\
No move is to blame. Have each play start with its own agent, world and shared boards, and look for \
a real clock, a thread, dice other than `cx.random`, a `select!` that is not `biased`, or the order \
of a hash map or set.";

/// The first way in which a play differed from the one that never moved. It displays as a report,
/// with advice. See [`MoveCheck`](crate::testing::MoveCheck).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Difference {
    /// The frame in which it showed.
    pub frame: u64,
    /// The frames after which the play had moved. There are none if the tree is not deterministic
    /// by itself.
    pub moves: Vec<u64>,
    /// The paths of the leaves that were running at the last move.
    pub(super) running: Vec<String>,
    pub(super) findings: Vec<Finding>,
}

#[derive(Clone, Debug)]
pub(super) enum Finding {
    /// What changed, as it is in the first play and as it is in this one.
    Changed(String, [String; 2]),
    Panic(String),
    /// Why the move could not be made.
    Refusal(String),
}

impl Difference {
    /// The same, once its moves have turned out not to be the cause.
    pub(super) fn by_chance(&self) -> Self {
        Self { moves: Vec::new(), running: Vec::new(), ..self.clone() }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { frame, moves, running, findings } = self;
        match moves[..] {
            [] => write!(f, "the tree is not deterministic: two plays with the same inputs differ"),
            [after] => write!(f, "the tree does not survive a move after frame {after}"),
            [first, .., last] => {
                write!(f, "the tree does not survive a move after each of frames {first} to {last}")
            }
        }?;
        if !running.is_empty() {
            write!(f, ", while running {}", running.join(", "))?;
        }
        let (plays, mut advice) = match moves[..] {
            [] => (["first play:", "later play:"], BY_ITSELF),
            _ => (["unmoved:", "moved:  "], AFTER_A_MOVE),
        };
        for finding in findings {
            match finding {
                Finding::Changed(what, texts) => {
                    write!(f, "\nin frame {frame}, {what} differs")?;
                    for (play, text) in plays.iter().zip(excerpts(texts)) {
                        write!(f, "\n  {play} {text}")?;
                    }
                }
                Finding::Panic(message) => write!(f, "\nin frame {frame}, it panicked: {message}")?,
                Finding::Refusal(cause) => {
                    write!(f, "\nthe move failed: {cause}")?;
                    advice = REFUSED;
                }
            }
        }
        write!(f, "\n{advice}")
    }
}
