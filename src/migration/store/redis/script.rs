//! The arguments and reply of `rules.lua`.

use std::sync::LazyLock;
use std::time::Duration;

use redis::{FromRedisValue, Script, ScriptInvocation, Value};

use crate::migration::Advert;
use crate::migration::store::{Command, OwnerId, Saved, Seat, Stamp, ZoneState, millis};

static RULES: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("rules.lua")));

/// Some centuries. Redis rejects an expiry that overflows, and would do so in mid-script.
const MAX_TTL: u64 = 1 << 44;

/// The call that carries out `command` on the keys that begin with `stem`.
pub(super) fn invocation(stem: &str, command: &Command) -> ScriptInvocation<'static> {
    let (no_ttl, no_stamp) = (Duration::ZERO, Stamp::default());
    let (name, owner, ttl, stamp) = match *command {
        Command::Inspect => ("inspect", OwnerId::from(0), no_ttl, no_stamp),
        Command::Claim { owner, ttl, .. } => ("claim", owner, ttl, no_stamp),
        Command::Renew { owner, epoch, ttl } => ("renew", owner, ttl, Stamp::new(epoch, 0)),
        Command::Write { owner, ref checkpoint } => ("write", owner, no_ttl, checkpoint.stamp()),
        Command::Offer { owner, stamp, ttl } => ("offer", owner, ttl, stamp),
        Command::Withdraw { owner, stamp } => ("withdraw", owner, no_ttl, stamp),
        Command::Accept { owner, offer, ttl } => ("accept", owner, ttl, offer),
        Command::Leave { owner } => ("leave", owner, no_ttl, no_stamp),
    };
    let (frame, data) = match command {
        Command::Claim { advert, .. } => (0, advert.as_str().as_bytes()),
        Command::Write { checkpoint, .. } => (checkpoint.frame(), checkpoint.as_bytes()),
        _ => (0, &[][..]),
    };
    let mut call = RULES.prepare_invoke();
    for key in ["zone", "holder", "standby", "checkpoint"] {
        call.key(format!("{stem}:{key}"));
    }
    call.arg(name)
        .arg(format!("{:032x}", u128::from(owner)))
        .arg(millis(ttl).min(MAX_TTL))
        .arg(stamp.epoch)
        .arg(format!("{:020}", stamp.serial))
        .arg(frame)
        .arg(data);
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
