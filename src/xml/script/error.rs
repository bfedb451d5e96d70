//! What can go wrong in a script, when it is compiled and when it runs.

use std::ops::Range;

use super::limits::{MAX_LENGTH, MAX_NESTING, MAX_TEXT};
use crate::xml::value::{ConvertError, ValueType};

/// Why a script does not parse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SyntaxError {
    /// It has no statement.
    #[error("it is empty")]
    Empty,
    /// It has too many bytes.
    #[error("it is longer than {MAX_LENGTH} bytes")]
    TooLong,
    /// Its parentheses, prefixes or assignments nest too deeply.
    #[error("it nests more than {MAX_NESTING} levels deep")]
    TooDeep,
    /// A character that the language has no use for.
    #[error("unexpected {0:?}")]
    UnexpectedChar(char),
    /// Text lacks its closing quote.
    #[error("this text has no closing quote")]
    UnclosedText,
    /// A number is misspelt or too large.
    #[error("this number is malformed or out of range")]
    BadNumber,
    /// An operand is missing.
    #[error("expected a number, a text, a name or `(`")]
    ExpectedValue,
    /// A `)` or the `:` of a `?` is missing.
    #[error("expected `{0}`")]
    Expected(char),
    /// Something other than a name is assigned to.
    #[error("only a name can be assigned to")]
    NotAssignable,
}

/// A syntax error, and the bytes of the script that it is about.
pub(crate) type SpannedError = (Range<usize>, SyntaxError);

/// Why a key could not be read or written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum AccessError {
    /// It has no value.
    #[error("it is not set, and only `:=` creates a key")]
    Missing,
    /// It holds something other than a number, a boolean or text, or is transient.
    #[error("it does not hold a number, a boolean or text")]
    Opaque,
    /// The value does not fit a Rust type. Holds serde's account of why.
    #[error("the value does not fit its type: {0}")]
    Refused(String),
    /// Its type cannot hold the value.
    #[error(transparent)]
    Convert(#[from] ConvertError),
}

/// Why a script failed as it ran.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum EvalError {
    /// A variable could not be read or written.
    #[error("`{name}`: {cause}")]
    Variable {
        /// Its name in the script.
        name: String,
        /// What went wrong.
        cause: AccessError,
    },
    /// A prefix operator was applied to text.
    #[error("`{0}` needs a number, not text")]
    Operand(&'static str),
    /// An operator is not defined for these types.
    #[error("`{operator}` cannot combine {left} and {right}")]
    Operands {
        /// The operator.
        operator: &'static str,
        /// The type on its left.
        left: ValueType,
        /// The type on its right.
        right: ValueType,
    },
    /// An operand or a condition has no equal in the type that was needed.
    #[error(transparent)]
    Convert(#[from] ConvertError),
    /// Joining made too long a text.
    #[error("a joined text is longer than {MAX_TEXT} bytes")]
    TextTooLong,
}
