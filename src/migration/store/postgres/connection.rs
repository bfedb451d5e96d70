//! Carrying out commands on one connection.
//!
//! A command reads the zone's row, applies the rules here, and writes the row back unless another has
//! done so meanwhile. Each statement commits by itself, so a frozen process holds no lock. A checkpoint
//! goes ahead to a row of its own, so renewals never wait for its bytes.

use futures::future::{select_ok, try_join5};
use tokio::task::AbortHandle;
use tokio_postgres::{Client, Statement};

use super::failure::Failure;
use super::schema;
use super::url::Settings;
use crate::FormatError;
use crate::migration::Checkpoint;
use crate::migration::store::nonce::nonce;
use crate::migration::store::time::millis;
use crate::migration::store::{Command, Stamp, ZoneState};

/// A commit must wait for the disk and for any synchronous replica, whatever the role's default. The
/// last keeps statements that were given up from piling up behind a commit that waits for ever.
const SESSION: &str = "
    SELECT set_config('synchronous_commit', 'on', false)
        WHERE current_setting('synchronous_commit') <> 'remote_apply';
    SET default_transaction_isolation = 'read committed';
    SET lock_timeout = '5s';
";

const READ: &str = "
    SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint, revision, state
    FROM (SELECT) AS always LEFT JOIN arborway_zones ON zone = $1";

const CREATE: &str = "INSERT INTO arborway_zones VALUES ($1, 1, $2) ON CONFLICT DO NOTHING";

const UPDATE: &str = "
    UPDATE arborway_zones SET revision = revision + 1, state = $2 WHERE zone = $1 AND revision = $3";

const UPLOAD: &str = "INSERT INTO arborway_checkpoints VALUES ($1, $2, $3, $4)";

const DISCARD: &str = "DELETE FROM arborway_checkpoints WHERE id = $1";

/// No checkpoint up to this one's stamp can be accepted any more, so all those go.
const ADOPT: &str = "
    WITH updated AS (
        UPDATE arborway_zones SET revision = revision + 1, state = $2, checkpoint = $4
        WHERE zone = $1 AND revision = $3 RETURNING 1
    ), deleted AS (
        DELETE FROM arborway_checkpoints
        WHERE zone = $1 AND stamp <= $5 AND id <> $4 AND EXISTS (SELECT FROM updated)
    )
    SELECT FROM updated";

const LOAD: &str = "
    SELECT bytes FROM arborway_zones JOIN arborway_checkpoints ON id = checkpoint
    WHERE arborway_zones.zone = $1";

pub(super) struct Connection {
    client: Client,
    read: Statement,
    update: Statement,
    upload: Statement,
    adopt: Statement,
    load: Statement,
    _driver: AbortOnDrop,
}

/// Left alone, the driver would wait for the answer to a request that was given up.
struct AbortOnDrop(AbortHandle);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl Connection {
    pub(super) async fn open(settings: &Settings) -> Result<Self, Failure> {
        // Only the primary succeeds.
        let tries = settings.servers.iter().map(|it| Box::pin(it.connect(settings.tls.clone())));
        let (client, driver) = select_ok(tries).await?.0;
        let driver = AbortOnDrop(tokio::spawn(driver).abort_handle());
        client.batch_execute(SESSION).await?;
        schema::ensure(&client).await?;
        let prepare = |sql| client.prepare(sql);
        let all = try_join5(
            prepare(READ),
            prepare(UPDATE),
            prepare(UPLOAD),
            prepare(ADOPT),
            prepare(LOAD),
        );
        let (read, update, upload, adopt, load) = all.await?;
        Ok(Self { client, read, update, upload, adopt, load, _driver: driver })
    }

    pub(super) fn is_closed(&self) -> bool {
        self.client.is_closed()
    }

    pub(super) async fn load(&self, zone: &str) -> Result<Option<Vec<u8>>, Failure> {
        let row = self.client.query_opt(&self.load, &[&zone]).await?;
        Ok(row.map(|row| row.try_get(0)).transpose()?)
    }

    pub(super) async fn apply(&self, zone: &str, command: &Command) -> Result<ZoneState, Failure> {
        let mut uploaded = None;
        loop {
            let (now, revision, mut before) = self.read(zone).await?;
            let mut after = before.clone();
            let accepted = after.apply(command, now);
            let _ = before.apply(&Command::Inspect, now);
            let text = serde_json::to_string(&after).expect("the state is plain data");
            let changed = match (accepted, uploaded, revision) {
                (Some(checkpoint), None, _) => {
                    uploaded = Some(self.upload(zone, checkpoint).await?);
                    continue;
                }
                (Some(checkpoint), Some(id), _) => {
                    let stamp = sortable(checkpoint.stamp());
                    self.client
                        .execute(&self.adopt, &[&zone, &text, &revision, &id, &stamp])
                        .await?
                }
                (None, Some(id), _) => {
                    uploaded = None;
                    self.client.execute(DISCARD, &[&id]).await?;
                    continue;
                }
                (None, None, _) if !must_commit(command, &before, &after) => return Ok(before),
                (None, None, None) => self.client.execute(CREATE, &[&zone, &text]).await?,
                (None, None, _) => {
                    self.client.execute(&self.update, &[&zone, &text, &revision]).await?
                }
            };
            if changed > 0 {
                return Ok(after);
            }
        }
    }

    /// The server's clock, and the row's revision and state.
    async fn read(&self, zone: &str) -> Result<(u64, Option<i64>, ZoneState), Failure> {
        let row = self.client.query_one(&self.read, &[&zone]).await?;
        let state = row.try_get::<_, Option<&str>>(2)?.map(serde_json::from_str).transpose();
        let state = state.map_err(FormatError::malformed)?.unwrap_or_default();
        Ok((row.try_get::<_, i64>(0)?.cast_unsigned(), row.try_get(1)?, state))
    }

    async fn upload(&self, zone: &str, checkpoint: &Checkpoint) -> Result<i64, Failure> {
        let (id, stamp) = (nonce().cast_signed(), sortable(checkpoint.stamp()));
        self.client.execute(&self.upload, &[&id, &zone, &stamp, &checkpoint.as_bytes()]).await?;
        Ok(id)
    }
}

/// `before` is the state as it stands, with the seats that have lapsed taken out.
fn must_commit(command: &Command, before: &ZoneState, after: &ZoneState) -> bool {
    match *command {
        // A primary that has restarted shows commits that no replica has. A new one waits for those too.
        Command::Write { ref checkpoint, .. } => after.saved_stamp() == Some(checkpoint.stamp()),
        Command::Claim { owner, .. } | Command::Accept { owner, .. } if after.is_holder(owner) => {
            true
        }
        // A standby asks far more often than its seat needs, and would get in the holder's way.
        Command::Claim { owner, ttl, .. } if before.is_standby(owner) => {
            let expiry = |state: &ZoneState| state.standby.as_ref().map_or(0, |seat| seat.expires);
            !(expiry(before)..=expiry(before).saturating_add(millis(ttl) / 10))
                .contains(&expiry(after))
        }
        _ => after != before,
    }
}

/// The server has no unsigned numbers.
fn sortable(stamp: Stamp) -> Vec<u8> {
    [stamp.epoch, stamp.serial].map(u64::to_be_bytes).concat()
}
