//! Setting and deleting keys from the page.

use serde::Deserialize;
use serde_json::Value;

use super::boards::MAX_KEYS;
use super::error::RequestError;
use super::fit::{self, Misfit};
use super::text::abridged;
use crate::Board;
use crate::base::codec::CodecError;

const MAX_REASON_BYTES: usize = 300;

/// What the user means by a write. A request that has none writes as [`Board::set_json`] does.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Intent {
    /// A key that is there gets another value of its type.
    Change,
    /// Likewise, even if the value only may be of its type.
    Insist,
    /// A key that is not there is made.
    Add,
}

pub(super) fn set(
    board: &Board,
    key: &str,
    json: &str,
    intent: Option<Intent>,
) -> Result<(), RequestError> {
    let is_printable = !key.is_empty() && !key.contains(char::is_control);
    match (board.is_set(key), intent) {
        (false, Some(Intent::Change | Intent::Insist)) => return Err(no_such_key(key)),
        (true, Some(Intent::Add)) => return Err(refusal(key, Misfit::wrong("is there already"))),
        (false, _) if !is_printable || board.keys().len() >= MAX_KEYS => {
            return Err(RequestError::BadKey);
        }
        _ => {}
    }
    let mut value = serde_json::from_str(json)?;
    if let Some(intent @ (Intent::Change | Intent::Insist)) = intent {
        match check(board, key, &mut value) {
            Err(Misfit { is_certain: false, .. }) if intent == Intent::Insist => {}
            checked => checked.map_err(|misfit| refusal(key, misfit))?,
        }
    }
    let written = board.set_json(key, &value);
    written.map_err(|error| refusal(key, explain(board, key, &value, &error.cause)))
}

pub(super) fn delete(board: &Board, key: &str) -> Result<(), RequestError> {
    board.is_set(key).then(|| board.unset(key)).ok_or_else(|| no_such_key(key))
}

/// Asks the key's Rust type if that is known, and otherwise goes by the value that is there.
fn check(board: &Board, key: &str, value: &mut Value) -> Result<(), Misfit> {
    match board.check_type(key, value) {
        Some(checked) => checked.map_err(|CodecError(cause)| explain(board, key, value, &cause)),
        None => board.get_json(key).map_or(Ok(()), |held| fit::conform(value, &held)),
    }
}

fn explain(board: &Board, key: &str, value: &Value, cause: &str) -> Misfit {
    match board.get_json(key) {
        Some(held) => fit::explain(value, &held, cause),
        None => Misfit::wrong("is transient, so only the game can set it"),
    }
}

fn no_such_key(key: &str) -> RequestError {
    RequestError::NoSuchKey(abridged(key.to_owned(), MAX_REASON_BYTES))
}

fn refusal(key: &str, Misfit { reason, is_certain }: Misfit) -> RequestError {
    let text = abridged(format!("key `{key}` {reason}"), MAX_REASON_BYTES);
    if is_certain { RequestError::WrongValue(text) } else { RequestError::DoubtfulValue(text) }
}
