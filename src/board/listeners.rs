//! What a recorder hears of a board.

use std::sync::Arc;

use super::value::Value;
use crate::base::codec::CodecError;

/// A value's saved form, or `None` if it is transient.
pub(crate) type Encoded = Option<Result<Vec<u8>, CodecError>>;

pub(crate) trait KeyListener: Send + Sync {
    /// Once this is false, it stays so. It may be asked under the board's lock.
    fn is_listening(&self) -> bool;

    /// The key has this value now, or none. Unless `is_change`, it had that before anyone listened.
    fn hear(&self, key: &str, value: Option<&Encoded>, is_change: bool);
}

pub(super) type Listeners = Vec<Arc<dyn KeyListener>>;

/// What a listener is told once the lock is released, since encoding is user code.
pub(super) struct Report {
    pub(super) to: Arc<dyn KeyListener>,
    pub(super) key: String,
    pub(super) value: Option<Value>,
    pub(super) is_change: bool,
}

impl Report {
    pub(super) fn deliver(&self) {
        let encoded = self.value.as_ref().map(|value| value.is_saved().then(|| value.to_bytes()));
        self.to.hear(&self.key, encoded.as_ref(), self.is_change);
    }
}
