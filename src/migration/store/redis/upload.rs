//! Sending a large checkpoint ahead of its script.
//!
//! Redis does one thing at a time, and a script copies its arguments several times over. So the
//! bytes go to a key of their own in pieces, with other zones' renewals served in between, and the
//! script only renames that key.

use redis::aio::MultiplexedConnection;
use redis::{Cmd, RedisResult, cmd};

use super::connections::PATIENCE;
use crate::migration::background::BACKGROUND;
use crate::migration::store::nonce::nonce;
use crate::migration::store::time::millis;

/// The most that is sent in one command.
pub(super) const PIECE: usize = 1 << 20;

/// A key that is deleted on drop, if it has not been renamed. After a crash it lapses.
pub(super) struct Upload {
    pub(super) key: String,
    connection: MultiplexedConnection,
}

impl Upload {
    pub(super) async fn send(
        connection: MultiplexedConnection,
        stem: &str,
        bytes: &[u8],
    ) -> RedisResult<Self> {
        // A name of its own, so that pieces of a try that was given up cannot get in.
        let mut upload = Self { key: format!("{stem}:upload:{:x}", nonce()), connection };
        let Self { key, connection } = &mut upload;
        let lifetime = millis(PATIENCE * 2);
        cmd("SET").arg(&*key).arg("").arg("PX").arg(lifetime).exec_async(connection).await?;
        // The last piece first, so that the server makes room once.
        for (index, piece) in bytes.chunks(PIECE).enumerate().rev() {
            cmd("SETRANGE").arg(&*key).arg(index * PIECE).arg(piece).exec_async(connection).await?;
        }
        Ok(upload)
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        let (delete, mut connection) = (Cmd::del(&self.key), self.connection.clone());
        let delete = async move { delete.exec_async(&mut connection).await };
        BACKGROUND.spawn(async { tokio::time::timeout(PATIENCE, delete).await });
    }
}
