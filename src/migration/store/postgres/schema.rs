//! The tables, which the store makes on its first connection.

use tokio_postgres::Client;
use tokio_postgres::error::SqlState;

use super::failure::Failure;
use crate::FormatError;

const VERSION: i32 = 1;

/// It is one transaction, under a lock, since processes that start together all try it.
const CREATE: &str = "
    SELECT pg_advisory_xact_lock(hashtext('arborway'));
    CREATE TABLE IF NOT EXISTS arborway_checkpoints (
        id bigint PRIMARY KEY,
        zone text NOT NULL,
        stamp bytea NOT NULL,
        bytes bytea NOT NULL
    );
    ALTER TABLE arborway_checkpoints ALTER bytes SET STORAGE EXTERNAL;
    CREATE INDEX IF NOT EXISTS arborway_checkpoints_zone ON arborway_checkpoints (zone);
    CREATE TABLE IF NOT EXISTS arborway_zones (
        zone text PRIMARY KEY,
        revision bigint NOT NULL,
        state text NOT NULL,
        checkpoint bigint
    ) WITH (fillfactor = 50);
    CREATE TABLE IF NOT EXISTS arborway_version AS SELECT 1 AS version;
";

pub(super) async fn ensure(client: &Client) -> Result<(), Failure> {
    // Looking first lets a role do without the privilege to make tables, once they are there.
    let read = || client.query_one("SELECT max(version) FROM arborway_version", &[]);
    let row = match read().await {
        Err(error) if error.code() == Some(&SqlState::UNDEFINED_TABLE) => {
            client.batch_execute(CREATE).await?;
            read().await?
        }
        row => row?,
    };
    match row.try_get(0)? {
        Some(VERSION) => Ok(()),
        Some(found) => Err(FormatError::Version { found: i32::cast_unsigned(found) }.into()),
        None => Err(FormatError::malformed("`arborway_version` is empty").into()),
    }
}
