//! The arguments and reply of `rules.lua`.

use std::sync::LazyLock;
use std::time::Duration;

use redis::{FromRedisValue, Script, ScriptInvocation, Value};

use super::upload::Upload;
use crate::migration::Advert;
use crate::migration::store::time::millis;
use crate::migration::store::{Command, OwnerId, Saved, Seat, Stamp, ZoneState};

static RULES: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("rules.lua")));

/// Some centuries. Redis rejects an expiry that overflows, and would do so in mid-script.
const MAX_TTL: u64 = 1 << 44;

/// The call that carries out `command` on the keys that begin with `stem`. A write's bytes go with
/// it, unless they are in `upload`.
pub(super) fn invocation(
    stem: &str,
    command: &Command,
    upload: Option<&Upload>,
) -> ScriptInvocation<'static> {
    let (no_ttl, no_stamp) = (Duration::ZERO, Stamp::default());
    let (name, owner, ttl, stamp) = match *command {
        Command::Inspect => ("inspect", OwnerId::from(0), no_ttl, no_stamp),
        Command::Claim { owner, ttl, .. } => ("claim", owner, ttl, no_stamp),
        Command::Renew { owner, epoch, ttl } => ("renew", owner, ttl, Stamp::new(epoch, 0)),
        Command::Write { owner, ref checkpoint } => {
            (upload.map_or("write", |_| "write-uploaded"), owner, no_ttl, checkpoint.stamp())
        }
        Command::Offer { owner, stamp, ttl } => ("offer", owner, ttl, stamp),
        Command::Withdraw { owner, stamp } => ("withdraw", owner, no_ttl, stamp),
        Command::Accept { owner, offer, ttl } => ("accept", owner, ttl, offer),
        Command::Leave { owner } => ("leave", owner, no_ttl, no_stamp),
    };
    let mut call = RULES.prepare_invoke();
    for key in ["zone", "holder", "standby", "checkpoint"] {
        call.key(format!("{stem}:{key}"));
    }
    call.key(upload.map_or_else(|| format!("{stem}:upload"), |upload| upload.key.clone()));
    call.arg(name)
        .arg(format!("{:032x}", u128::from(owner)))
        .arg(millis(ttl).min(MAX_TTL))
        .arg(stamp.epoch)
        .arg(format!("{:020}", stamp.serial));
    match (command, upload) {
        (Command::Claim { advert, .. }, _) => call.arg(0).arg(advert.as_str()),
        (Command::Write { checkpoint, .. }, None) => {
            call.arg(checkpoint.frame()).arg(checkpoint.as_bytes())
        }
        (Command::Write { checkpoint, .. }, Some(_)) => call.arg(checkpoint.frame()),
        _ => &mut call,
    };
    call
}

type RawSeat = Option<(String, String, u64)>;
type RawState = ((u64, u64), RawSeat, RawSeat, bool, Option<(u64, u64, u64)>);

/// Reads the script's reply, unless it is malformed.
pub(super) fn state(reply: Value) -> Option<ZoneState> {
    let ((epoch, serial), holder, standby, offered, saved) =
        RawState::from_redis_value(reply).ok()?;
    let seat = |raw: RawSeat| {
        let Some((owner, advert, expires)) = raw else {
            return Some(None);
        };
        let owner = u128::from_str_radix(&owner, 16).ok()?;
        Some(Some(Seat::new(owner.into(), Advert::new(advert).ok()?, expires)))
    };
    Some(ZoneState {
        stamp: Stamp::new(epoch, serial),
        holder: seat(holder)?,
        standby: seat(standby)?,
        offered,
        saved: saved.map(|(epoch, serial, frame)| Saved::new(Stamp::new(epoch, serial), frame)),
    })
}
