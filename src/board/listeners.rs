//! What a recorder hears of a board.

use std::sync::Arc;

use super::value::Value;
use crate::base::codec::CodecError;

/// A value's saved form, or `None` if it is transient.
pub(crate) type Encoded = Option<Result<Vec<u8>, CodecError>>;

pub(crate) trait KeyListener: Send + Sync {
    /// Once this is false, it stays so. It may be asked under the board's lock.
    fn is_listening(&self) -> bool;

    /// Equal for two that report to the same recording.
    fn recording(&self) -> (usize, u64);

    /// The key has this value now, or none. Unless `is_change`, it had that before anyone listened. A
    /// later report of the board's has a higher `number`, though it may be heard first.
    fn hear(&self, key: &str, value: Option<&Encoded>, is_change: bool, number: u64);
}

#[derive(Default)]
pub(super) struct Listeners {
    pub(super) all: Vec<Arc<dyn KeyListener>>,
    pub(super) reports: u64,
}

/// What a listener is told once the lock is released, since encoding is user code.
pub(super) struct Report {
    pub(super) to: Arc<dyn KeyListener>,
    pub(super) key: String,
    pub(super) value: Option<Value>,
    pub(super) is_change: bool,
    pub(super) number: u64,
}

impl Report {
    pub(super) fn deliver(&self) {
        let encoded = self.value.as_ref().map(|value| value.is_saved().then(|| value.to_bytes()));
        self.to.hear(&self.key, encoded.as_ref(), self.is_change, self.number);
    }
}
