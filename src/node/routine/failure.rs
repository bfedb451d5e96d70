//! Why a routine cannot go on.

use super::nesting::MAX_NESTING;
use crate::base::codec::CodecError;

/// The most steps, and bytes, that a routine or one section of it can have in its journal.
pub(super) const MAX_STEPS: u32 = 1 << 16;
pub(super) const MAX_BYTES: usize = 4 << 20;

/// Steps are named as they display.
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error(
        "the routine awaits a future that its journal cannot see; put that inside `r.call`, or use a method of `r`"
    )]
    ForeignFuture,
    #[error(
        "{0} is inside the closure of another step, which a replay skips; do it before or after"
    )]
    InsideStep(String),
    #[error(
        "the journal is full at {0}, with {MAX_STEPS} steps or {MAX_BYTES} bytes; write a loop with `r.laps`, put a long part in `r.section`, or do work of every frame in `r.run`"
    )]
    Full(String),
    #[error("{0} nests more than {MAX_NESTING} sections and trees deep")]
    TooDeep(String),
    #[error("the result of {0} cannot be journalled: {1}")]
    Unsaveable(String, CodecError),
    #[error("a step was awaited outside the routine or section that began it")]
    Strayed,
    #[error(
        "two branches of a `select!` begin with {0}, and a replay could not tell them apart; make it `biased`"
    )]
    Alike(String),

    #[error("the routine now does {does} where it did {did}")]
    OtherStep { does: String, did: String },
    #[error("the routine now does {0} before the point that it had reached; see `r.version`")]
    NewStep(String),
    #[error("the routine no longer does {0} where it did")]
    MissingStep(String),
    #[error("the routine no longer awaits {0} as it did")]
    OtherAwait(String),
    #[error("the routine now awaits more than it did, after {0}")]
    NewAwait(String),
    #[error("the result of {0} does not decode: {1}")]
    OtherResult(String, CodecError),
    #[error("{0} was {1}, and this code knows only up to {2}")]
    NewerVersion(String, u32, u32),
    #[error("in {0}, {1}")]
    InTree(String, String),
    #[error("the routine panicked: {0}")]
    Panicked(String),
    #[error(
        "two branches of a `select!` began with {0} in a random order, and since the edit cannot be told apart"
    )]
    EditedTwins(String),
    #[error("two branches of a `select!` cannot be told apart; make it `biased`")]
    WrongGuess,
    #[error("the journal is malformed")]
    Malformed,
}
